//! Self Patch Mixup.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Counts, Fraction, Fractions, checked};
use super::patch::Patch;
use super::patch_size::anywhere;
use super::{InPlace, PatchSize, Transform, WhiteUse, has_pixels};
use crate::Result;
use crate::geometry::{BBox, FreeSpace, Rect, Size, scaled};
use crate::kernel::Blend;
use crate::plan::{Drawn, Needs, Op, Scene};
use crate::random::Draws;
use crate::sample::{Bag, Object};

/// A patch that does not fit takes at least this fraction of the largest size that does. The
/// largest alone would fix its position.
const LEAST_OF_LARGEST: f32 = 0.5;

/// Self Patch Mixup: blends patches of the background into other places, objects included.
///
/// A source shares no pixel with a box, or with what is left of a dropped object, and is uniform
/// over all such positions. If the drawn size
/// fits nowhere, the patch keeps its shape and takes between half and all of the largest size that
/// does; the plan records that. Patches are painted in order, and labels never change.
///
/// The defaults are the paper's: 1 to 5 patches, α 0.1 to 0.3, and 0.6 to 0.8 of each side.
///
/// ```
/// use bgmix::{Blend, PatchSize, prelude::*};
///
/// let spm = SelfPatchMixup::default()
///     .with_patches(2..=3)?
///     .with_size(PatchSize::sides(0.2..=0.4)?)
///     .with_blend(Blend::Transmit);
/// let boxes = [BBox::from_xyxy(10.0, 10.0, 40.0, 30.0)?];
/// let plan = spm.apply(&mut image::RgbImage::new(90, 60), &boxes, &mut Seed::new(1).rng(0, 0))?;
/// assert!(plan.ops.len() >= 2);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelfPatchMixup {
    patches: Counts,
    alpha: Fractions,
    size: PatchSize,
    blend: Blend,
    content_aware: bool,
    protect: Protect,
    source: PatchSource,
    feather: Fraction,
    max_occlusion: Fraction,
}

/// The pixels that a background source avoids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Protect {
    /// Every pixel that a box touches.
    #[default]
    Boxes,
    /// An object's mask where it has one, and otherwise its box.
    Masks,
}

/// Where Self Patch Mixup takes its patches from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PatchSource {
    /// The image's own background: 70.1 AP in the paper, against 68.4 without augmentation.
    #[default]
    Background,
    /// The background of a donor image: no gain in the paper (68.4 AP).
    OtherImage,
    /// The objects' boxes, whose copies get no label: **harmful** in the paper (59.5 AP).
    Foreground,
}

impl Default for SelfPatchMixup {
    fn default() -> Self {
        Self {
            patches: Counts([1, 5]),
            alpha: Fractions([0.1, 0.3]),
            size: PatchSize::default_sides(0.6, 0.8),
            blend: Blend::Alpha,
            content_aware: false,
            protect: Protect::Boxes,
            source: PatchSource::Background,
            feather: Fraction(0.0),
            max_occlusion: Fraction(1.0),
        }
    }
}

impl SelfPatchMixup {
    /// Sets the number of patches.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_patches(self, patches: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            patches: checked("patches", patches)?,
            ..self
        })
    }

    /// Sets a patch's weight in the blend.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_alpha(self, alpha: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            alpha: checked("alpha", alpha)?,
            ..self
        })
    }

    /// Sets the size of patches.
    pub fn with_size(self, size: PatchSize) -> Self {
        Self { size, ..self }
    }

    /// Sets how patches are blended.
    pub fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Keeps sources and destinations in the bag, off the empty belt.
    pub fn with_content_aware(self, content_aware: bool) -> Self {
        Self {
            content_aware,
            ..self
        }
    }

    /// Softens the edges: a patch reaches its full weight this fraction of its shorter side in.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_feather(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            feather: checked("feather", fraction)?,
            ..self
        })
    }

    /// Sets the most of an object's contrast that this and earlier capped steps may take together.
    /// 1 is no cap.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_max_occlusion(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            max_occlusion: checked("max_occlusion", fraction)?,
            ..self
        })
    }

    /// Sets what sources avoid.
    pub fn with_protect(self, protect: Protect) -> Self {
        Self { protect, ..self }
    }

    /// Sets where patches come from.
    pub fn with_source(self, source: PatchSource) -> Self {
        Self { source, ..self }
    }

    fn protected(&self, objects: &[Object], size: Size) -> Vec<Rect> {
        match self.protect {
            Protect::Boxes => objects
                .iter()
                .filter_map(|object| object.bbox.pixels(size))
                .collect(),
            Protect::Masks => objects
                .iter()
                .flat_map(|object| object.spans(size).into_owned())
                .map(|span| span.rect())
                .collect(),
        }
    }

    /// Where sources lie, and their image unless it is the scene's.
    fn sources(
        &self,
        scene: &mut Scene<'_>,
        belt: &[Rect],
        draws: &mut Draws<'_>,
    ) -> Result<(Sources, Option<Drawn>)> {
        let size = scene.size();
        let boxes = |scene: &Scene<'_>| pixels_of(scene.boxes(), size).collect::<Vec<_>>();
        Ok(match self.source {
            PatchSource::Foreground => (Sources::Objects(boxes(scene)), None),
            PatchSource::Background => {
                let mut avoided = scene
                    .objects()
                    .map_or_else(|| boxes(scene), |objects| self.protected(objects, size));
                avoided.extend(pixels_of(scene.remains().iter().copied(), size));
                avoided.extend(belt);
                (Sources::Free(FreeSpace::new(size, avoided)), None)
            }
            PatchSource::OtherImage => {
                let Some((key, donor)) = scene.draw_donor(draws, |_| true)? else {
                    return Ok((Sources::Objects(Vec::new()), None));
                };
                let size = donor.image.size();
                let mut avoided = self.protected(&donor.objects, size);
                avoided.extend(pixels_of(donor.image.remains.iter().copied(), size));
                if self.content_aware {
                    avoided.extend(Bag::find(donor.image.view(), &donor.boxes(), None).belt);
                }
                (
                    Sources::Free(FreeSpace::new(size, avoided)),
                    Some((key, donor)),
                )
            }
        })
    }
}

enum Sources {
    Free(FreeSpace),
    Objects(Vec<Rect>),
}

fn pixels_of(boxes: impl Iterator<Item = BBox>, size: Size) -> impl Iterator<Item = Rect> {
    boxes.filter_map(move |bbox| bbox.pixels(size))
}

/// A source for a patch of the wanted size, which must also fit in `bag` if there is one.
fn draw_source(
    space: &FreeSpace,
    bag: Option<&FreeSpace>,
    wanted: Size,
    draws: &mut Draws<'_>,
) -> Option<Rect> {
    let largest =
        space.shrink_to_fit(bag.map_or(Some(wanted), |bag| bag.shrink_to_fit(wanted))?)?;
    let size = if largest == wanted {
        wanted
    } else {
        scaled(largest, draws.real(LEAST_OF_LARGEST, 1.0).into())
    };
    space.place(size, draws)
}

impl Transform for SelfPatchMixup {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "self_patch_mixup") {
            return Ok(());
        }
        let size = scene.size();
        let belt = self.content_aware.then(|| scene.bag().belt);
        let (sources, donor) = self.sources(scene, belt.as_deref().unwrap_or_default(), draws)?;
        let bag = belt.map(|belt| FreeSpace::new(size, belt));
        for _ in 0..self.patches.draw(draws) {
            let drawn = match &sources {
                Sources::Objects(boxes) => draws.pick(boxes).map(|&from| (from, from.size())),
                Sources::Free(space) => {
                    let wanted = self.size.draw(size, draws);
                    draw_source(space, bag.as_ref(), wanted, draws).map(|from| (from, wanted))
                }
            };
            let Some((from, wanted)) = drawn else {
                scene.skip(match (sources, bag) {
                    (Sources::Objects(_), _) => {
                        "self_patch_mixup: there is no object to take a patch from"
                    }
                    (_, None) => "self_patch_mixup: no background pixel is left",
                    (_, Some(_)) => "self_patch_mixup: no background pixel is left in the bag",
                });
                break;
            };
            let in_bag = bag.as_ref().and_then(|bag| bag.place(from.size(), draws));
            let to = in_bag.unwrap_or_else(|| anywhere(from.size(), size, draws));
            let shrunk_from = (from.size() != wanted).then_some(wanted);
            let patch = Patch {
                to,
                alpha: self.alpha.draw(draws),
                blend: self.blend,
            };
            let alpha = patch.capped_alpha(scene, self.max_occlusion, |own, [x, y]| match &donor {
                Some((_, donor)) => donor.image.view().rgb(from.x + x, from.y + y),
                None => own.rgb(from.x + x, from.y + y),
            });
            let Some(alpha) = alpha else { continue };
            let image = donor.as_ref().map(|(key, _)| key.clone());
            let op = Op::SelfPatch {
                from,
                to,
                alpha,
                blend: self.blend,
                shrunk_from,
                image,
            };
            patch.paint(scene, op, self.feather)?;
        }
        Ok(())
    }

    fn needs(&self) -> Needs {
        if self.source == PatchSource::OtherImage {
            Needs::Bank
        } else {
            Needs::Pixels
        }
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(self.blend == Blend::Transmit)
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("self_patch_mixup", self)
    }
}

impl InPlace for SelfPatchMixup {}
