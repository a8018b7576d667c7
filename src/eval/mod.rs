//! Scoring detections: COCO AP, and the share of threats found at a given false-alarm rate.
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

mod coco;
mod results;
mod screening;
mod table;

use serde::Serialize;

pub use coco::Coco;
pub use results::read_results;
pub use screening::Screening;

use crate::dataset::{Class, Split};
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
}

impl Detection {
    /// A detection without a mask.
    pub fn new(bbox: BBox, class: u32, score: f64) -> Self {
        Self {
            bbox,
            class,
            score,
            mask: None,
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
    /// The mean over splits, which is the PIDray paper's "overall".
    pub mean: Coco,
    /// All splits' images scored as one set.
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
    /// The shares of harmless bags that may raise an alarm. Default: 1%, 5% and 10%.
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
    /// Scores one set of images.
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
        objects
            .chain(detections)
            .try_for_each(|(what, class, score, mask)| match () {
                () if class as usize >= classes => Err(format!(
                    "{what} has class {class}, but there are only {classes}"
                )),
                () if !score.is_finite() => Err(format!("{what} has the score {score}")),
                () if self.masks && mask.is_none() => {
                    Err(format!("{what} has no mask, so masks cannot be scored"))
                }
                () => Ok(()),
            })
    }

    /// Scores splits, each with a list of detections for each of its images, in order.
    pub fn evaluate(
        &self,
        classes: &[Class],
        splits: &[(&Split, &[Vec<Detection>])],
    ) -> Result<Evaluation> {
        let mut scored = Vec::new();
        let mut all = Vec::new();
        for &(split, detections) in splits {
            let here =
                |cause: String| Error::invalid(format_args!("split {}", split.name()), cause);
            if detections.len() != split.records().len() {
                return Err(here(format!(
                    "it has {} images, but there are detections for {}",
                    split.records().len(),
                    detections.len()
                )));
            }
            let mut images: Vec<_> = split.records().iter().zip(detections).collect();
            // pycocotools breaks ties of score by image id.
            images.sort_by_key(|(record, _)| &record.id);
            let images: Vec<_> = images
                .into_iter()
                .map(|(record, detections)| Labelled {
                    size: record.size,
                    objects: &record.objects,
                    detections,
                })
                .collect();
            scored.push(SplitScores {
                name: split.name().to_owned(),
                scores: self
                    .score(classes, &images)
                    .map_err(|error| here(error.to_string()))?,
            });
            all.extend(images);
        }
        let pooled = match &scored[..] {
            [] => return Err(Error::invalid("evaluation", "there is no split to score")),
            [only] => only.scores.clone(),
            _ => self.score(classes, &all)?,
        };
        let mean = Coco::mean(&Vec::from_iter(
            scored.iter().map(|split| &split.scores.coco),
        ));
        Ok(Evaluation {
            classes: classes.iter().map(|class| class.name.clone()).collect(),
            splits: scored,
            mean,
            pooled,
        })
    }
}
