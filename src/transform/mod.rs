//! The transforms, and the compositors that combine them.

mod background_mixup;
mod color_patch;
mod compose;
mod copy_paste;
mod crop;
mod erasing;
mod flip;
mod mixup;
mod pad;
pub(crate) mod param;
mod patch_size;
mod resize;
mod self_patch;
mod threat_projection;

use std::fmt::Debug;

use rand::Rng;

pub use background_mixup::BackgroundMixup;
pub use color_patch::{ColorPatchMixup, Colors};
pub use compose::{MAX_DEPTH, Pipeline, RandomChoice, Sequence, Sometimes, WhiteLevel};
pub use copy_paste::CopyPaste;
pub use crop::RandomCrop;
pub use erasing::RandomErasing;
pub use flip::{HorizontalFlip, QuarterTurn, VerticalFlip};
pub use mixup::Mixup;
pub use pad::{Pad, Position};
pub use param::MAX_COUNT;
pub use patch_size::PatchSize;
pub use resize::Resize;
pub use self_patch::{PatchSource, Protect, SelfPatchMixup};
pub use threat_projection::ThreatProjection;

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
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()>;

    /// The most that any draw takes. It is checked before anything is painted, so that a missing
    /// bank shows on the first call rather than on a rare one.
    fn needs(&self) -> Needs {
        Needs::Pixels
    }

    /// How many compositors deep the transform is.
    fn depth(&self) -> usize {
        0
    }

    /// Transforms an image and its labels.
    fn apply_sample(&self, sample: &mut Sample, rng: &mut (impl Rng + ?Sized)) -> Result<Plan>
    where
        Self: Sized,
    {
        run_on_sample(self, sample, None, &mut &mut *rng)
    }

    /// Transforms an image and its labels, with second images from `bank`.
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
    fn with_probability(self, probability: f32) -> Result<Sometimes<Self>>
    where
        Self: Sized,
    {
        Sometimes::new(self, probability)
    }

    /// States the value of white, such as 4095 for a scanner that fills 12 of 16 bits.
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
    fn apply(
        &self,
        image: &mut (impl AsCanvas + ?Sized),
        boxes: &[BBox],
        rng: &mut (impl Rng + ?Sized),
    ) -> Result<Plan> {
        let mut scene = Scene::in_place(image.as_canvas()?, boxes);
        run(self, &mut scene, &mut &mut *rng)?;
        Ok(scene.into_plan())
    }
}

pub(crate) fn run(
    transform: &dyn Transform,
    scene: &mut Scene<'_>,
    rng: &mut dyn Rng,
) -> Result<()> {
    scene
        .require(transform.needs())
        .map_err(|cause| Error::invalid("transform", cause))?;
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
