//! Operations as data, and painting them.
//!
//! A transform settles every random choice and hands [`Op`]s to a [`Scene`], which paints and
//! records them. The record is a [`Plan`], and replaying it takes the same path.

mod figure;
mod labels;
mod op;
mod paint;
mod project;
mod scene;

use serde::{Deserialize, Serialize};

pub(crate) use figure::Figure;
use op::is_default;
pub use op::{Op, PowerFusion};
pub use project::luminance_loss;
pub(crate) use project::pose;
pub use scene::Scene;
pub(crate) use scene::check_white_level;

use crate::geometry::{Affine, BBox, Size};
use crate::pixels::AsCanvas;
use crate::sample::{Bank, Sample};
use crate::{Error, Result};

/// The version of the plan format, blend formulas included, that this release writes.
pub const PLAN_VERSION: u32 = 1;

/// What a transform or an operation takes, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// Only pixels: it keeps size and labels, and so works in place on any image.
    #[default]
    Pixels,
    /// A [`Sample`], since it changes size or labels.
    Sample,
    /// A [`Sample`] and a [`Bank`] of second images.
    Bank,
}

/// Everything that a transform did to one image.
///
/// ```
/// use bgmix::prelude::*;
///
/// let original = image::RgbImage::from_pixel(80, 60, [250, 200, 120].into());
/// let mut first = original.clone();
/// let mut second = original;
/// let plan = ColorPatchMixup::default().apply(&mut first, &[], &mut Seed::new(7).rng(0, 0))?;
///
/// let stored = serde_json::to_string(&plan)?;
/// serde_json::from_str::<Plan>(&stored)?.apply(&mut second)?;
/// assert_eq!(first, second);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Plan {
    /// The format's version.
    pub version: u32,
    /// The image's width before the first operation.
    pub width: u32,
    /// The image's height before the first operation.
    pub height: u32,
    /// The value of white, where it is not the pixel type's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub white_level: Option<f32>,
    /// The operations, in order.
    pub ops: Vec<Op>,
    /// The objects that the operations removed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub dropped: Vec<Dropped>,
    /// Why something that was drawn was left out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skipped: Vec<String>,
}

/// An object that an operation removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dropped {
    /// The operation's index in the plan.
    pub op: usize,
    /// The object's class.
    pub class: u32,
    /// Its box before the operation.
    pub bbox: BBox,
    /// What happened to it.
    pub reason: DropReason,
    /// The share of it that was left.
    pub visible: f32,
}

/// Why an object was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DropReason {
    /// It fell outside the image.
    Cropped,
    /// It was erased.
    Erased,
    /// Another object was pasted over it.
    Covered,
}

impl Plan {
    /// A plan for an image of this size.
    pub fn new([width, height]: Size, ops: Vec<Op>) -> Self {
        Self {
            version: PLAN_VERSION,
            width,
            height,
            white_level: None,
            ops,
            dropped: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// Replays a plan that keeps size and labels. After an error the image is untouched.
    pub fn apply(&self, image: &mut (impl AsCanvas + ?Sized)) -> Result<()> {
        let mut scene = Scene::in_place(image.as_canvas()?, &[]);
        self.prepare(&mut scene)?;
        self.ops
            .iter()
            .enumerate()
            .try_for_each(|(index, op)| scene.check(op, index))?;
        self.ops.iter().try_for_each(|op| scene.paint_checked(op))
    }

    /// Replays any plan; `bank` holds the second images that it names. After an error the sample
    /// is untouched.
    pub fn apply_sample(&self, sample: &mut Sample, bank: Option<&Bank>) -> Result<()> {
        let mut scene = Scene::owning(sample.clone(), bank);
        self.prepare(&mut scene)?;
        self.ops.iter().try_for_each(|op| scene.paint(op.clone()))?;
        scene.finish_into(sample).map(drop)
    }

    fn prepare(&self, scene: &mut Scene<'_>) -> Result<()> {
        if self.version != PLAN_VERSION {
            return Err(Error::invalid(
                "plan",
                format!(
                    "its version is {}; this release paints version {PLAN_VERSION}",
                    self.version
                ),
            ));
        }
        let [width, height] = scene.size();
        if [width, height] != [self.width, self.height] {
            return Err(Error::invalid(
                "plan",
                format!(
                    "it is for an image of {}×{}, not {width}×{height}",
                    self.width, self.height
                ),
            ));
        }
        self.white_level
            .map_or(Ok(()), |level| scene.set_white_level(level))
    }

    /// Maps a box in the output, such as a detection, back to the original image, and clips it.
    /// `None` if it lies wholly outside, as on padding.
    pub fn to_original(&self, bbox: BBox) -> Option<BBox> {
        self.motion_from(0)
            .inverse()
            .bbox(bbox)
            .clipped([self.width, self.height])
    }

    /// Where the operations from this index on move the image's points.
    pub(crate) fn motion_from(&self, first: usize) -> Affine {
        let mut map = Affine::IDENTITY;
        let mut size = [self.width, self.height];
        for (index, op) in self.ops.iter().enumerate() {
            if let Some((step, next)) = labels::motion(op, size) {
                (map, size) = (if index < first { map } else { map.then(step) }, next);
            }
        }
        map
    }
}
