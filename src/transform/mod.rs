//! The transforms, and the compositors that combine them.

mod affine;
mod background_mixup;
mod box_rule;
mod color_jitter;
mod color_patch;
mod compose;
mod copy_paste;
mod crop;
mod erasing;
mod flip;
mod mixup;
mod mosaic;
mod noise;
mod occlude;
mod overlay;
mod pad;
pub(crate) mod param;
mod patch;
mod patch_size;
mod placement;
mod resize;
mod self_patch;
mod threat_projection;
mod white_level;

use std::fmt::Debug;

use rand::Rng;
use serde::Serialize;
use serde_json::Value;

pub use affine::Affine;
pub use background_mixup::BackgroundMixup;
pub use box_rule::BoxRule;
pub use color_jitter::ColorJitter;
pub use color_patch::{ColorPatchMixup, Colors};
pub use compose::{MAX_DEPTH, Pipeline, RandomChoice, Sequence, Sometimes};
pub use copy_paste::CopyPaste;
pub use crop::RandomCrop;
pub use erasing::RandomErasing;
pub use flip::{HorizontalFlip, QuarterTurn, VerticalFlip};
pub use mixup::Mixup;
pub use mosaic::Mosaic;
pub use noise::Noise;
pub use occlude::Occlude;
pub use overlay::Overlay;
pub use pad::{Pad, Position};
pub use param::MAX_COUNT;
pub use patch_size::PatchSize;
pub use resize::Resize;
pub use self_patch::{PatchSource, Protect, SelfPatchMixup};
pub use threat_projection::ThreatProjection;
pub use white_level::{WhiteLevel, WhiteUse};

use crate::geometry::BBox;
use crate::pixels::{AsCanvas, PixelFormat, Scan};
use crate::plan::{Needs, Plan, Scene};
use crate::random::Draws;
use crate::sample::{Bank, Sample};
use crate::{Error, Result};

/// An augmentation: it draws its random choices, and has a [`Scene`] paint them.
///
/// Write [`draw`](Self::draw), and yours composes with all of this crate's:
///
/// ```
/// use bgmix::prelude::*;
/// use bgmix::{Blend, Draws, Op, Rect, Scene};
///
/// /// A dead detector element: one dark row across the scan.
/// #[derive(Debug)]
/// struct DeadRow;
///
/// impl Transform for DeadRow {
///     fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> bgmix::Result<()> {
///         let [width, height] = scene.size();
///         let to = Rect::new(0, draws.below(height.into()) as u32, width, 1);
///         scene.paint(Op::ColorPatch { to, color: [0; 3], alpha: 1.0, blend: Blend::Alpha })
///     }
/// }
///
/// let either = RandomChoice::new([DeadRow.boxed(), SelfPatchMixup::default().boxed()])?;
/// let plan = either.apply(&mut image::RgbImage::new(40, 30), &[], &mut Seed::new(1).rng(0, 0))?;
/// assert!(!plan.ops.is_empty());
/// # Ok::<(), bgmix::Error>(())
/// ```
pub trait Transform: Debug + Send + Sync {
    /// Draws operations and paints them. All randomness must come from `draws`.
    ///
    /// # Errors
    ///
    /// If an operation cannot be painted.
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()>;

    /// Whether any draw may need a sample or a bank. This is checked before anything is painted, so
    /// that a missing bank shows on the first call rather than on a rare one.
    fn needs(&self) -> Needs {
        Needs::Pixels
    }

    /// Whether any draw depends on the white level. If so, a level that is in doubt is an error on
    /// the first call rather than on a rare one.
    fn white_use(&self) -> WhiteUse {
        WhiteUse::Unused
    }

    /// The transform as a config, with all defaults written out.
    ///
    /// # Errors
    ///
    /// For a user's transform, unless it came from a config or implements this method.
    fn to_config(&self) -> Result<Value> {
        let cause = "it has no config; build it from one, or implement `Transform::to_config`";
        Err(Error::invalid(std::any::type_name::<Self>(), cause))
    }

    /// How many compositors deep the transform is.
    fn depth(&self) -> usize {
        0
    }

    /// Transforms an image and its labels.
    ///
    /// # Errors
    ///
    /// If the transform needs a bank, the boxes are normalised, or the white level is in doubt. If
    /// a later step fails, the sample is left as the earlier ones made it.
    fn apply_sample(&self, sample: &mut Sample, rng: &mut (impl Rng + ?Sized)) -> Result<Plan>
    where
        Self: Sized,
    {
        run_on_sample(self, sample, None, &mut &mut *rng)
    }

    /// Transforms an image and its labels, with donor images from `bank`.
    ///
    /// # Errors
    ///
    /// As for [`apply_sample`](Self::apply_sample), or if the bank has nothing to give.
    fn apply_with(
        &self,
        sample: &mut Sample,
        bank: &Bank,
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Plan>
    where
        Self: Sized,
    {
        run_on_sample(self, sample, Some(bank), &mut &mut *rng)
    }

    /// Applies the transform only with this probability.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    fn with_probability(self, probability: f32) -> Result<Sometimes<Self>>
    where
        Self: Sized,
    {
        Sometimes::new(self, probability)
    }

    /// States the value of white, such as 4095 for a scanner that fills 12 of 16 bits. A
    /// [`Scan`] or a [`Source`](crate::Source) can state its own instead.
    ///
    /// # Errors
    ///
    /// Unless the level is positive and finite, and agrees with any that the transform states.
    fn with_white_level(self, level: f32) -> Result<WhiteLevel<Self>>
    where
        Self: Sized,
    {
        WhiteLevel::new(self, level)
    }

    /// Erases the type, for a compositor's list.
    fn boxed(self) -> Pipeline
    where
        Self: Sized + 'static,
    {
        Pipeline::new(self)
    }
}

/// A transform that can keep size and labels, and so works on a borrowed image.
///
/// The others have no `apply`, so that labels cannot silently go stale:
///
/// ```compile_fail,E0599
/// use bgmix::prelude::*;
///
/// HorizontalFlip.apply(&mut image::RgbImage::new(4, 4), &[], &mut Seed::new(0).rng(0, 0));
/// ```
///
/// A compositor that holds such a transform returns an error before it paints anything.
pub trait InPlace: Transform + Sized {
    /// Transforms the pixels where they are, and returns what was done.
    ///
    /// # Errors
    ///
    /// If the transform needs a sample, the boxes are normalised, or the white level is in doubt.
    fn apply(
        &self,
        image: &mut (impl AsCanvas + ?Sized),
        boxes: &[BBox],
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Plan> {
        Scene::in_place(image, boxes, |scene| {
            run(self, scene, &mut &mut *rng)?;
            Ok(scene.take_plan())
        })
    }
}

impl<T: Transform + ?Sized> Transform for Box<T> {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        (**self).draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        (**self).needs()
    }

    fn white_use(&self) -> WhiteUse {
        (**self).white_use()
    }

    fn to_config(&self) -> Result<Value> {
        (**self).to_config()
    }

    fn depth(&self) -> usize {
        (**self).depth()
    }
}

/// Like a [`Pipeline`], it refuses a bare image if it could change size or labels.
impl InPlace for Box<dyn Transform> {}

/// Checks all that a call can be checked for before anything is drawn.
pub(crate) fn prepare(transform: &dyn Transform, scene: &mut Scene<'_>) -> Result<()> {
    scene
        .require(transform.needs())
        .map_err(|cause| Error::invalid("transform", cause))?;
    crate::kernel::check_level()?;
    scene.check_boxes()?;
    if transform.needs() == Needs::Bank {
        scene.note_colour();
    }
    match transform.white_use() {
        WhiteUse::Unused => Ok(()),
        WhiteUse::Needed => scene.check_white(),
        WhiteUse::Stated(level) => scene.set_white_level(level),
    }
}

fn run(transform: &dyn Transform, scene: &mut Scene<'_>, rng: &mut dyn Rng) -> Result<()> {
    prepare(transform, scene)?;
    transform.draw(scene, &mut Draws::new(rng))
}

/// If a step fails, the sample is left as the steps before it made it, labels in step with pixels.
fn run_on_sample(
    transform: &dyn Transform,
    sample: &mut Sample,
    bank: Option<&Bank>,
    rng: &mut dyn Rng,
) -> Result<Plan> {
    let placeholder = Sample {
        image: Scan::scratch([0, 0], PixelFormat::RGB8),
        objects: Vec::new(),
    };
    let mut scene = Scene::owning(std::mem::replace(sample, placeholder), bank);
    let outcome = run(transform, &mut scene, rng);
    let plan = scene.finish_into(sample)?;
    outcome.map(|()| plan)
}

/// Whether there is anything to paint on. If not, the plan says so.
fn has_pixels(scene: &mut Scene<'_>, name: &str) -> bool {
    let empty = scene.size().contains(&0);
    if empty {
        scene.skip(format!("{name}: the image has no pixels"));
    }
    !empty
}

/// The config of a transform of this type, whose fields are its keys.
fn config_of(kind: &str, keys: &impl Serialize) -> Result<Value> {
    let mut keys = plain_value(keys)?.as_object().cloned().unwrap_or_default();
    keys.retain(|_, value| !value.is_null());
    keys.insert("type".into(), kind.into());
    Ok(keys.into())
}

/// A config with one more key.
fn config_with(mut config: Value, key: &str, value: f32) -> Result<Value> {
    let Some(keys) = config.as_object_mut() else {
        return Err(Error::invalid(
            "config",
            format!("{config} is not a transform"),
        ));
    };
    keys.insert(key.into(), plain_value(&value)?);
    Ok(config)
}

/// By way of text, since `to_value` would turn an `f32` of 0.1 into 0.10000000149011612.
fn plain_value(value: &impl Serialize) -> Result<Value> {
    let value = serde_json::to_string(value).and_then(|text| serde_json::from_str(&text));
    value.map_err(|cause| Error::invalid("config", cause))
}
