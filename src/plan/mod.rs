//! Operations as data, and painting them.
//!
//! A transform settles every random choice and hands [`Op`]s to a [`Scene`], which paints and
//! records them. The record is a [`Plan`], and replaying it takes the same path.

pub(crate) mod air;
mod check;
mod collage;
mod composite;
mod custom;
mod donor;
mod labels;
mod lazy_scan;
mod lower;
pub(crate) mod occlusion;
mod op;
mod paste;
mod project;
mod resampled_labels;
mod scene;
mod tone;
mod version_1;
mod warp;
mod white;

use serde::{Deserialize, Serialize};

pub use custom::register_operation;
pub(crate) use donor::Drawn;
pub(crate) use lazy_scan::LazyScan;
use lower::Step;
use op::is_default;
pub use op::{Op, PowerFusion};
pub(crate) use project::pose;
pub use project::{ItemOutline, luminance_loss};
pub use scene::Scene;

use crate::geometry::{Affine, BBox, Size};
use crate::pixels::AsCanvas;
use crate::sample::{Bank, Object, Sample};
use crate::{Error, Result};

/// The version of the plan format, blend formulas included, that this release writes. It replays
/// all earlier ones too.
pub const PLAN_VERSION: u32 = 2;

/// What a transform or an operation needs, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Needs {
    /// Only pixels: it keeps size and labels, and so works in place on any image.
    #[default]
    Pixels,
    /// A [`Sample`], since it changes size or labels.
    Sample,
    /// A [`Sample`] and a [`Bank`] of donor images.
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
    /// The value of white, where it was stated.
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
    /// For each projection, how its item was cut out or which stored one it is, so that a replay
    /// does not depend on the cutter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outlines: Vec<ItemOutline>,
}

/// What a plan may have changed; see [`Plan::changes`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changes {
    /// Any pixel.
    pub pixels: bool,
    /// The image's size, or where its points lie.
    pub geometry: bool,
    /// Any box or mask, or the list of objects.
    pub labels: bool,
}

/// An object that an operation removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Dropped {
    /// The operation's index in the plan.
    pub op: usize,
    /// The object's class.
    pub class: u32,
    /// Its box before the operation.
    pub bbox: BBox,
    /// What happened to it.
    pub reason: DropReason,
    /// The fraction of it that was left, all cuts counted in.
    pub visible: f32,
}

impl Dropped {
    /// The scene fills in the operation's index.
    fn new(object: &Object, bbox: BBox, reason: DropReason) -> Self {
        Self {
            op: 0,
            class: object.class,
            bbox,
            reason,
            visible: object.visible.fraction(),
        }
    }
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
    /// Resizing left no pixel of what cuts had spared.
    Shrunk,
    /// A user's transform dropped it.
    Removed,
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
            outlines: Vec::new(),
        }
    }

    /// Replays a plan that keeps size and labels, on the image that it was drawn for.
    ///
    /// # Errors
    ///
    /// If the plan does not fit the image, which is then untouched, or a user's operation fails.
    pub fn apply(&self, image: &mut (impl AsCanvas + ?Sized)) -> Result<()> {
        Scene::in_place(image, &[], |scene| self.apply_in_place(scene))
    }

    /// Not generic, so that it is compiled once and in this crate.
    fn apply_in_place<'a>(&'a self, scene: &mut Scene<'a>) -> Result<()> {
        self.prepare(scene)?;
        let ops = || self.ops.iter().enumerate();
        // The first operation is checked before anything is painted in any case.
        for (index, op) in ops().skip(1) {
            scene.with_step(op, index, |_, _| Ok(()))?;
        }
        ops().try_for_each(|(index, op)| scene.with_step(op, index, Scene::run))
    }

    /// Replays any plan; `bank` holds the donor images that it names.
    ///
    /// # Errors
    ///
    /// If the plan does not fit the sample, or a donor is missing. The sample is then untouched.
    pub fn apply_sample(&self, sample: &mut Sample, bank: Option<&Bank>) -> Result<()> {
        let mut scene = Scene::owning(sample.clone(), bank);
        self.prepare(&mut scene)?;
        self.ops.iter().try_for_each(|op| scene.paint(op.clone()))?;
        scene.finish_into(sample).map(drop)
    }

    fn prepare<'a>(&'a self, scene: &mut Scene<'a>) -> Result<()> {
        let Self {
            version,
            width,
            height,
            ..
        } = *self;
        if !(1..=PLAN_VERSION).contains(&version) {
            let cause =
                format!("its version is {version}; this release paints 1 to {PLAN_VERSION}");
            return Err(Error::invalid("plan", cause));
        }
        let size = scene.size();
        if size != [width, height] {
            let cause = format!(
                "it is for an image of {width}×{height}, not {}×{}",
                size[0], size[1]
            );
            return Err(Error::invalid("plan", cause));
        }
        scene.replay(self)
    }

    /// What the operations may have changed. What is not marked is just as it was.
    ///
    /// ```
    /// use bgmix::{Op, Plan};
    ///
    /// assert!(Plan::new([40, 30], vec![Op::HorizontalFlip {}]).changes().geometry);
    /// assert!(!Plan::new([40, 30], vec![Op::QuarterTurn { turns: 0 }]).changes().pixels);
    /// ```
    pub fn changes(&self) -> Changes {
        let mut changes = Changes::default();
        for step in self.steps() {
            match step {
                Step::Warp(warp) => {
                    changes.geometry |= !warp.is_identity();
                    changes.pixels |= !warp.is_identity();
                    changes.labels |= !warp.is_identity() || warp.clips();
                }
                Step::Resample(_) | Step::Mosaic(_) => {
                    changes = Changes {
                        pixels: true,
                        geometry: true,
                        labels: true,
                    };
                }
                Step::Tone(_) => changes.pixels = true,
                Step::Composite(composite) => {
                    changes.pixels = true;
                    changes.labels |= composite.needs() > Needs::Pixels;
                }
                Step::Label(_) | Step::Unlabel(_) => changes.labels = true,
            }
        }
        changes
    }

    /// Maps a box in the output, such as a detection, back to the original image. It is clipped to
    /// the part of the original that the output shows: `None` if it lies wholly on padding.
    pub fn to_original(&self, bbox: BBox) -> Option<BBox> {
        let steps: Vec<Step<'_>> = self.steps().collect();
        let mut bbox = bbox;
        for (map, size) in steps.iter().rev().filter_map(Step::motion) {
            bbox = map.inverse().bbox(bbox.clipped(size)?);
        }
        bbox.clipped([self.width, self.height])
    }

    /// Where the points of the original image lie in the output: the two rows of an affine map's
    /// matrix. Pixel `(0, 0)` covers the unit square.
    ///
    /// ```
    /// let flip = bgmix::Plan::new([40, 30], vec![bgmix::Op::HorizontalFlip {}]);
    /// assert_eq!(flip.matrix(), [[-1.0, 0.0, 40.0], [0.0, 1.0, 0.0]]);
    /// ```
    pub fn matrix(&self) -> [[f64; 3]; 2] {
        let maps = self.steps().filter_map(|step| Some(step.motion()?.0));
        maps.fold(Affine::IDENTITY, Affine::then).0
    }

    /// For each operation, the rectangle that it copied within the image and the one that it
    /// blended into, if any, as they lie in the output.
    #[cfg(feature = "preview")]
    pub(crate) fn patches(&self) -> Vec<[Option<BBox>; 2]> {
        let mut patches: Vec<[Option<BBox>; 2]> = Vec::new();
        for step in self.steps() {
            if let Step::Composite(composite) = &step {
                patches.push(composite.patch().map(|rect| rect.map(BBox::from)));
            } else if let Some((map, size)) = step.motion() {
                for bbox in patches.as_flattened_mut() {
                    *bbox = bbox.and_then(|bbox| map.bbox(bbox).clipped(size));
                }
            }
        }
        patches
    }

    /// The operations as steps, each for the size that those before it leave.
    fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.ops.iter().scan([self.width, self.height], |size, op| {
            let step = op.lower_unchecked(*size);
            *size = step.motion().map_or(*size, |(_, size)| size);
            Some(step)
        })
    }
}
