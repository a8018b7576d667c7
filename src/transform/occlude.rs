//! Clutter on top of labelled items.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Counts, Factors, Fraction, Fractions, checked};
use super::{InPlace, Transform, has_pixels};
use crate::Result;
use crate::geometry::{FreeSpace, Mask, Rect, Size, Span, span};
use crate::pixels::View;
use crate::plan::occlusion::{Allowance, darkness};
use crate::plan::{Op, Scene};
use crate::random::Draws;
use crate::sample::Clutter;

/// Clutter stays this many pixels off a box, which the object's blurred edge may pass.
const MARGIN: u32 = 3;

/// The least side of the window in which clutter is sought. A smaller one holds no object.
const LEAST_SIDE: u32 = 24;

/// The point at which clutter and item meet is drawn from this many of each one's pixels.
const ANCHORS: u64 = 32;

/// Of the item's, only the darkest quarter count.
const DARK_DIVISOR: usize = 4;

/// Cuts clutter out of the bag, and multiplies it over labelled items. Labels never change.
///
/// A piece is a connected thing that is denser than its surroundings, taken from outside all boxes.
/// By default there are 1 or 2, with an α of 0.6 to 1, which is lowered where an item would lose
/// more than half its contrast.
///
/// ```
/// use bgmix::{prelude::*, synthetic::Bags};
///
/// let bag = Bags::new(1, [400, 320], Seed::new(1))?.load(0)?;
/// let mut image = bag.image.to_rgb8();
/// Occlude::default().apply(&mut image, &bag.boxes(), &mut Seed::new(1).rng(0, 0))?;
/// assert_ne!(image, bag.image.to_rgb8());
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Occlude {
    patches: Counts,
    size: Factors,
    alpha: Fractions,
    max_occlusion: Fraction,
}

impl Default for Occlude {
    fn default() -> Self {
        Self {
            patches: Counts([1, 2]),
            size: Factors([0.8, 1.6]),
            alpha: Fractions([0.6, 1.0]),
            max_occlusion: Fraction(0.5),
        }
    }
}

impl Occlude {
    /// Sets the number of pieces.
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

    /// Sets the most that a piece measures, relative to the longer side of the item's box.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_size(self, size: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            size: checked("size", size)?,
            ..self
        })
    }

    /// Sets a piece's weight.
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

    /// Finds a piece for an item with these pixels, and the move that puts it over them.
    fn draw_piece(
        &self,
        scene: &mut Scene<'_>,
        free: &FreeSpace,
        item: &[Span],
        draws: &mut Draws<'_>,
    ) -> Option<(Clutter, [i32; 2])> {
        let [width, height] = span::bounds(item)?.size();
        let side = (width.max(height) as f32 * self.size.draw(draws)) as u32;
        let window = free.shrink_to_fit([side.max(LEAST_SIDE); 2])?;
        let clutter = Clutter::draw(scene.view(), free, window, draws)?;
        let from = *draws.pick(&span::spread(&clutter.shape, ANCHORS))?;
        let to = dark_pixel(scene.view(), item, draws)?;
        Some((
            clutter,
            [0, 1].map(|axis| to[axis] as i32 - from[axis] as i32),
        ))
    }
}

/// One of the darker pixels of an item. Much of a knife's box is not knife.
fn dark_pixel(image: View<'_>, item: &[Span], draws: &mut Draws<'_>) -> Option<[u32; 2]> {
    let red = |&[x, y]: &[u32; 2]| image.rgb(x, y).map_or(0.0, |[red, ..]| red);
    let mut pixels = span::spread(item, ANCHORS);
    pixels.sort_by(|a, b| red(a).total_cmp(&red(b)));
    draws
        .pick(&pixels[..pixels.len().div_ceil(DARK_DIVISOR)])
        .copied()
}

/// The image less its objects, with or without a label.
fn background(scene: &Scene<'_>) -> FreeSpace {
    let size = scene.size();
    let boxes = scene.boxes().chain(scene.remains().iter().copied());
    let taken = boxes.filter_map(|bbox| with_margin(bbox.pixels(size)?, size));
    FreeSpace::new(size, taken.collect())
}

fn with_margin(rect: Rect, [width, height]: Size) -> Option<Rect> {
    Rect::between(
        rect.x.saturating_sub(MARGIN),
        rect.y.saturating_sub(MARGIN),
        width.min(rect.right().saturating_add(MARGIN)),
        height.min(rect.bottom().saturating_add(MARGIN)),
    )
}

impl Transform for Occlude {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "occlude") {
            return Ok(());
        }
        let allowance = Allowance::of(scene, self.max_occlusion.0);
        let items = Vec::from_iter(
            allowance
                .pixels()
                .iter()
                .filter(|pixels| !pixels.is_empty()),
        );
        let free = background(scene);
        for _ in 0..self.patches.draw(draws) {
            let Some(item) = draws.pick(&items) else {
                scene.skip("occlude: there is no object to cover");
                break;
            };
            let Some((clutter, shift)) = self.draw_piece(scene, &free, item, draws) else {
                scene.skip("occlude: no clutter was found outside the boxes");
                continue;
            };

            let image = scene.view();
            let ground = image.format().rgb_of(&clutter.ground);
            let covered = span::shift(&clutter.shape, shift.map(i64::from), image.size());
            let losses = allowance.losses(&covered, |pixel| {
                let [x, y] = [0, 1].map(|axis| pixel[axis].wrapping_sub_signed(shift[axis]));
                darkness(image.rgb(x, y), ground)
            });
            let Some(alpha) = allowance.spend(scene, self.alpha.draw(draws), &losses) else {
                scene.skip("occlude: an object has lost max_occlusion of its contrast already");
                continue;
            };
            scene.paint(Op::Occlude {
                shape: Mask::from_spans(clutter.shape),
                shift,
                ground: clutter.ground,
                alpha,
            })?;
        }
        Ok(())
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("occlude", self)
    }
}

impl InPlace for Occlude {}
