//! How much of the beam each pixel of a window takes.

use super::{BLUE, RED, Rejection, Window};
use crate::geometry::bits::{Bits, Run};

/// The fraction of the window that is darker than what counts as clear. Most of it may be clutter.
const CLEAR: f32 = 0.8;
/// The fraction of the box that is lighter than the item's densest part. The rest may be specks.
const DENSEST: f32 = 0.99;
/// A smaller loss than this is noise, or a fold of cloth.
pub(super) const FAINTEST: f32 = 0.12;
/// Red and blue of a grey scan differ by less than this fraction, also after lossy compression.
const GREY: f32 = 0.02;
/// Smoothing at most doubles a pixel's loss, so that an item does not bleed onto clear ground.
const MOST_GAIN: f32 = 2.0;
/// The ground is read just past this many pixels from a shape, which its blurred edge takes up.
pub(super) const BLUR: usize = 2;
/// The quantile that passes over clutter on either side.
pub(super) const MEDIAN: f32 = 0.5;
/// A quantile needs no more values than this.
const SAMPLES: usize = 2000;

/// One channel of a window, as the fraction of the beam that is lost.
pub(super) struct Density {
    /// From 0 where the window is clear to 1 where it is opaque.
    pub loss: Vec<f32>,
    /// The loss of the densest matter in the box.
    pub peak: f32,
    /// The pixels in the box.
    pub boxed: Bits,
    /// The pixels in the image.
    pub seen: Bits,
    /// Whether the scan shows materials as colours.
    pub in_colour: bool,
}

impl Density {
    pub fn new(window: &Window, channel: usize) -> Result<Self, Rejection> {
        let size = window.size.map(|side| side as usize);
        let seen = Bits::select(size, &window.pixels, Option::is_some);
        let boxed = label(window).and(&seen);

        let level = |at: usize| window.pixels[at].map_or(0.0, |rgb| rgb[channel]);
        let clear = quantile(&seen, level, CLEAR).ok_or(Rejection::TooSmall)?;
        if clear <= 0.0 {
            return Err(Rejection::TooFaint);
        }
        let lost = |rgb: [f32; 3]| (1.0 - rgb[channel].max(0.0) / clear).max(0.0);
        let raw = Vec::from_iter(window.pixels.iter().map(|pixel| pixel.map_or(0.0, lost)));
        let mut loss = smooth(&raw, size[0]);
        for (loss, raw) in loss.iter_mut().zip(raw) {
            *loss = loss.min(MOST_GAIN * raw);
        }

        let peak = quantile(&boxed, |at| loss[at], DENSEST).ok_or(Rejection::TooSmall)?;
        if peak < FAINTEST {
            return Err(Rejection::TooFaint);
        }
        let in_colour = is_in_colour(window);
        Ok(Self {
            loss,
            peak,
            boxed,
            seen,
            in_colour,
        })
    }

    /// The pixels that lose more than `threshold`.
    pub fn above(&self, threshold: f32) -> Bits {
        Bits::select(self.boxed.size(), &self.loss, |&loss| loss > threshold)
    }

    /// The sum over a mask of some function of the loss.
    pub fn sum(&self, mask: &Bits, value: impl Fn(f32) -> f32) -> f32 {
        mask.pixels().map(|at| value(self.loss[at])).sum()
    }

    /// The loss of the ground around a shape, and how much more the shape loses on average.
    pub fn ground_and_contrast(&self, shape: &Bits) -> Option<(f32, f32)> {
        let ground = quantile(&self.ring(shape), |at| self.loss[at], MEDIAN)?;
        let mean = self.sum(shape, |loss| loss) / shape.area().max(1) as f32;
        Some((ground, mean - ground))
    }

    /// A line around a shape that shows what it lies on.
    pub fn ring(&self, shape: &Bits) -> Bits {
        let ring = shape.grown(BLUR + 1).without(&shape.grown(BLUR));
        ring.and(&self.seen)
    }
}

/// The value that `fraction` of a mask's pixels stay below; `None` if it has none.
pub(super) fn quantile(mask: &Bits, value: impl Fn(usize) -> f32, fraction: f32) -> Option<f32> {
    let step = mask.area() / SAMPLES + 1;
    let mut values = Vec::from_iter(mask.pixels().step_by(step).map(value));
    let last = values.len().checked_sub(1)?;
    let rank = (last as f32 * fraction) as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// Half of each pixel and half of its four neighbours: enough against noise, and thin blades stay.
pub(super) fn smooth(values: &[f32], width: usize) -> Vec<f32> {
    let mut smooth = values.to_vec();
    for at in width..values.len() - width {
        let across = values[at - 1] + values[at + 1];
        let down = values[at - width] + values[at + width];
        smooth[at] = values[at] / 2.0 + (across + down) / 8.0;
    }
    smooth
}

fn label(window: &Window) -> Bits {
    let size = window.size.map(|side| side as usize);
    let [x, y, width, height] = window.label.map(|value| value as usize);
    let xs = x..size[0].min(x + width);
    let ys = y..size[1].min(y + height);
    Bits::from_runs(size, ys.map(|y| Run { y, xs: xs.clone() }))
}

fn is_in_colour(window: &Window) -> bool {
    let step = window.pixels.len() / SAMPLES + 1;
    let samples = || window.pixels.iter().step_by(step).flatten();
    let tint: f32 = samples().map(|rgb| (rgb[RED] - rgb[BLUE]).abs()).sum();
    let level: f32 = samples().map(|rgb| rgb[RED]).sum();
    tint > GREY * level
}
