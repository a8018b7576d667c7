//! Scoring detections: COCO AP, and the fraction of threats found at a given false-alarm rate.
//!
//! ```
//! use bgmix::eval::{Detection, Evaluator, Labelled};
//! use bgmix::{BBox, Object, dataset::Class};
//!
//! let knife = BBox::from_xyxy(10.0, 10.0, 60.0, 40.0)?;
//! let objects = [Object::new(knife, 0)];
//! let detections = [Detection::new(knife, 0, 0.9)];
//! let image = Labelled { size: [100, 100], objects: &objects, detections: &detections };
//!
//! let scores = Evaluator::default().score(&Class::numbered(["Knife"]), &[image])?;
//! assert!(scores.coco.ap.is_some_and(|ap| ap > 0.999));
//! # Ok::<(), bgmix::Error>(())
//! ```

mod category_ids;
mod coco;
mod results;
mod screening;
mod splits;
mod table;

use serde::Serialize;

pub use category_ids::CategoryIds;
pub use coco::Coco;
pub use results::{Results, read_results};
pub use screening::Screening;

use crate::dataset::Class;
use crate::{BBox, Error, Mask, Object, Result, Size};

/// Something that a detector found, in the original image's pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    /// Its box.
    pub bbox: BBox,
    /// Its class, as an index into the dataset's classes.
    pub class: u32,
    /// How sure the detector is; higher is surer.
    pub score: f64,
    /// Its pixels, for mask AP.
    pub mask: Option<Mask>,
    /// The area that sorts it by size, if not that of the box or mask that is compared. A results
    /// file sets it as pycocotools does.
    pub area: Option<f64>,
}

impl Detection {
    /// A detection without a mask.
    pub fn new(bbox: BBox, class: u32, score: f64) -> Self {
        Self {
            bbox,
            class,
            score,
            mask: None,
            area: None,
        }
    }
}

/// One image's truth and detections.
#[derive(Clone, Copy, Debug)]
pub struct Labelled<'a> {
    /// The image's size.
    pub size: Size,
    /// What is in it.
    pub objects: &'a [Object],
    /// What was found in it.
    pub detections: &'a [Detection],
}

/// The scores of one set of images, each from 0 to 1.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// The number of images.
    pub images: usize,
    /// COCO's figures.
    #[serde(flatten)]
    pub coco: Coco,
    /// One for each false-alarm rate; none unless there are bags both with and without threats.
    pub screening: Vec<Screening>,
}

/// The scores of several splits. It displays as the papers' table.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The names of the classes.
    pub classes: Vec<String>,
    /// Each split's name and scores.
    pub splits: Vec<SplitScores>,
    /// The scores of the subsets that lie in those splits.
    pub subsets: Vec<SplitScores>,
    /// The mean over splits, which is the PIDray paper's "overall". A split that lies in another
    /// is left out.
    pub mean: Coco,
    /// All splits' images scored as one set, each once.
    pub pooled: Scores,
}

/// One split's scores.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SplitScores {
    /// The split's name.
    pub name: String,
    /// Its scores.
    #[serde(flatten)]
    pub scores: Scores,
}

/// What to score.
#[derive(Clone, Debug)]
pub struct Evaluator {
    /// Whether COCO's figures compare masks rather than boxes. Default: false.
    pub masks: bool,
    /// The fractions of harmless bags that may raise an alarm. Default: 1%, 5% and 10%.
    pub false_alarm_rates: Vec<f64>,
}

impl Default for Evaluator {
    fn default() -> Self {
        Self {
            masks: false,
            false_alarm_rates: vec![0.01, 0.05, 0.1],
        }
    }
}

impl Evaluator {
    /// Scores one set of images. Difficult objects are ignored, and so are their detections.
    ///
    /// # Errors
    ///
    /// If a rate, class or score is out of range, or if masks are scored and one is missing.
    pub fn score(&self, classes: &[Class], images: &[Labelled<'_>]) -> Result<Scores> {
        if let Some(rate) = self
            .false_alarm_rates
            .iter()
            .find(|rate| !(0.0..=1.0).contains(*rate))
        {
            return Err(Error::invalid(
                "false-alarm rate",
                format!("{rate} is outside 0..=1"),
            ));
        }
        for (index, image) in images.iter().enumerate() {
            self.check(image, classes.len())
                .map_err(|cause| Error::invalid(format_args!("image {index}"), cause))?;
        }
        let coco =
            crate::threads::pool(0)?.install(|| coco::score(images, classes.len(), self.masks))?;
        Ok(Scores {
            images: images.len(),
            coco,
            screening: screening::score(images, &self.false_alarm_rates),
        })
    }

    fn check(&self, image: &Labelled<'_>, classes: usize) -> Result<(), String> {
        crate::geometry::check_size(image.size)?;
        let objects = image
            .objects
            .iter()
            .map(|object| ("an object", object.class, 0.0, &object.mask));
        let detections = image
            .detections
            .iter()
            .map(|found| ("a detection", found.class, found.score, &found.mask));
        for (what, class, score, mask) in objects.chain(detections) {
            if class as usize >= classes {
                return Err(format!(
                    "{what} has class {class}, but there are only {classes}"
                ));
            } else if !score.is_finite() {
                return Err(format!("{what} has the score {score}"));
            } else if self.masks && mask.is_none() {
                return Err(format!("{what} has no mask, so masks cannot be scored"));
            }
        }
        Ok(())
    }
}
