//! Signs that a shape is more or less than the item.

use super::density::{BLUR, Density, FAINTEST};
use super::shapes::Shape;
use crate::geometry::bits::Bits;

/// A smaller shape has no outline to judge.
const LEAST_AREA: usize = 12;
/// Dense matter within so many pixels of a shape is likely to touch it somewhere.
const NEIGHBOURHOOD: usize = 6;
/// Matter with this fraction of the item's contrast is clutter, or a part that the shape has lost.
const NOTICEABLE: f32 = 0.4;
/// Where two things meet, they leave notches of up to twice so many pixels across.
const NOTCH: usize = 4;
/// The outline of a plain shape is up to so many times as long as its diagonal.
const PLAIN_OUTLINE: f32 = 2.2;
/// Labels are commonly drawn larger than their item by this fraction.
const COMMON_SLACK: f32 = 0.15;
/// A part with less than this fraction of the item's contrast is light.
const LIGHT: f32 = 0.75;

/// Each is 0 for a plain item that lies alone in a tight box. Those that count pixels are square
/// roots, because the first few such pixels say the most.
pub(super) struct Flaws {
    /// Pixels of dense matter that the shape was cut loose from.
    pub severed: f32,
    /// Pixels outside the box, for the outline's length.
    pub overhang: f32,
    /// Pixels of noticeable matter nearby, for the outline's length.
    pub crowded: f32,
    /// The fraction of the box's loss that lies outside the shape.
    pub left_over: f32,
    /// How much more room there is on one side than on the other, for the box's longer side.
    pub off_centre: f32,
    /// The fraction of the box that the shape fails to span, the better way, past the common slack.
    pub short: f32,
    /// How much longer the outline is than a plain shape's, in diagonals.
    pub winding: f32,
    /// Pixels in notches, for the outline's length.
    pub notched: f32,
    /// The fraction of the rim that is light. It is 0 in grey, where an item's own plastic shows
    /// too.
    pub mixed: f32,
}

/// How a shape sits in its box, in pixels.
pub(super) struct Fit {
    pub size: [f32; 2],
    pub box_size: [f32; 2],
    /// The room left and right of the shape, then above and below it.
    pub gaps: [[f32; 2]; 2],
}

impl Fit {
    pub fn of(mask: &Bits, boxed: &Bits) -> Option<Self> {
        let inner = mask.bounds()?;
        let outer = boxed.bounds()?;
        let gaps = [0, 1].map(|axis| {
            let before = inner[axis].start.saturating_sub(outer[axis].start);
            let after = outer[axis].end.saturating_sub(inner[axis].end);
            [before as f32, after as f32]
        });
        let size = inner.map(|range| range.len() as f32);
        let box_size = outer.map(|range| range.len() as f32);
        Some(Self {
            size,
            box_size,
            gaps,
        })
    }

    pub fn diagonal(&self) -> f32 {
        let [width, height] = self.size;
        (width * width + height * height).sqrt()
    }
}

impl Flaws {
    /// `None` if the shape does not stand out from the ground around it.
    pub fn of(shape: &Shape, density: &Density) -> Option<Self> {
        let Shape { mask, dense, .. } = shape;
        if mask.area() < LEAST_AREA {
            return None;
        }
        let (ground, contrast) = density.ground_and_contrast(mask)?;
        if contrast < FAINTEST {
            return None;
        }

        let inner = mask.shrunk(1);
        let outline = count(&mask.without(&inner));
        let for_outline = |pixels: &Bits| (count(pixels) / outline).sqrt();
        let next = mask.grown(1).without(mask);
        let blurred = mask.grown(BLUR);
        let nearby = mask.grown(NEIGHBOURHOOD).without(&blurred);
        let threshold = shape.threshold.min(ground + NOTICEABLE * contrast);
        let neighbours = density.sum(&nearby, |loss| f32::from(loss > threshold));
        let rest = density.boxed.without(&blurred);
        let own_loss = contrast * count(mask);
        let other_loss = density.sum(&rest, |loss| (loss - ground).max(0.0));

        // The outline itself is blurred, so it is light on any item.
        let rim = inner.without(&mask.shrunk(BLUR));
        let light = density.sum(&rim, |loss| f32::from(loss - ground < LIGHT * contrast));
        let mixed = (light / count(&rim).max(1.0)).sqrt();

        let fit = Fit::of(mask, &density.boxed)?;
        let [across, down] = fit.gaps.map(|[before, after]| (before - after).abs());
        let [wide, high] = [0, 1].map(|axis| fit.size[axis] / fit.box_size[axis]);
        Some(Self {
            severed: count(&next.and(dense)).sqrt(),
            overhang: for_outline(&mask.without(&density.boxed)),
            crowded: (neighbours / outline).sqrt(),
            left_over: other_loss / (other_loss + own_loss),
            off_centre: across.max(down) / fit.box_size[0].max(fit.box_size[1]),
            short: (1.0 - COMMON_SLACK - wide.max(high)).max(0.0),
            winding: (outline / fit.diagonal() - PLAIN_OUTLINE).max(0.0),
            notched: for_outline(&mask.closed(NOTCH).without(mask)),
            mixed: if density.in_colour { mixed } else { 0.0 },
        })
    }
}

fn count(mask: &Bits) -> f32 {
    mask.area() as f32
}
