//! Things that lie on an item: its outline does not show them, but its colour does.

use super::density::{MEDIAN, quantile, smooth};
use super::{RED, Window};
use crate::geometry::bits::Bits;

/// So many pixels inside the outline, the item's own edge no longer shows.
const INSET: usize = 3;
/// An edge is a mark if it is so many times as steep as the item's usual texture.
const STANDS_OUT: f32 = 4.0;
/// What a mark must add to that, as a fraction of the ground's level, so that noise is none.
const NOISE: f32 = 0.04;

/// The number of pixels within the shape where its colour changes abruptly; 0 in a grey scan.
pub(super) fn count(window: &Window, shape: &Bits, ground: [f32; 3]) -> usize {
    let width = shape.size()[0];
    let tint = |rgb: [f32; 3]| brightest(rgb) - rgb[RED];
    let tints = Vec::from_iter(window.pixels.iter().map(|pixel| pixel.map_or(0.0, tint)));
    let tints = smooth(&smooth(&tints, width), width);
    let level = brightest(ground);
    let rise = |at: usize, step: usize| {
        let after = (at + step).min(tints.len() - 1);
        (tints[after] - tints[at.saturating_sub(step)]) / level
    };
    let slope = |at: usize| {
        let [across, down] = [1, width].map(|step| rise(at, step));
        (across * across + down * down).sqrt()
    };
    let inside = shape.shrunk(INSET);
    let usual = quantile(&inside, slope, MEDIAN).unwrap_or(0.0);
    let is_mark = |&at: &usize| slope(at) > STANDS_OUT * usual + NOISE;
    inside.pixels().filter(is_mark).count()
}

fn brightest([red, green, blue]: [f32; 3]) -> f32 {
    red.max(green).max(blue)
}
