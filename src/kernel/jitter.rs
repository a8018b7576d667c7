//! Changing tone and colour. The formulas are part of the plan format.

use fearless_simd::{dispatch, prelude::*};

use super::curve::Curve;
use super::lanes::{Band, map_bands};
use super::level::level;
use crate::pixels::PixelFormat;

/// Degrees from a primary colour to the next secondary one.
const SEXTANT: f32 = 60.0;

/// Keeps a division by the chroma of a grey finite. The quotient is then multiplied by 0.
const TINY: f32 = 1e-18;

/// Full saturation stops this short, so that no rounding takes a channel below 0.
const ALMOST_ALL: f32 = 1.0 - 4.0 * f32::EPSILON;

/// One draw of colour jitter. All are factors but `hue`, which is in degrees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jitter {
    pub hue: f32,
    pub saturation: f32,
    pub brightness: f32,
    pub contrast: f32,
    pub gamma: f32,
    /// The value that stays as it is, along with all above it.
    pub air: Option<f32>,
}

/// Jitter made ready for one pixel type: a curve for each value, and then a change in HSV.
#[derive(Debug)]
pub(crate) struct Recolouring {
    curve: Option<Curve>,
    hsv: Option<Hsv>,
}

impl Recolouring {
    pub fn new(jitter: Jitter, format: PixelFormat, white: f32) -> Self {
        let in_colour = format.colors() == 3;
        let (in_curve, in_hsv) = match jitter.air {
            None if in_colour => (1.0, jitter.brightness),
            _ => (jitter.brightness, 1.0),
        };
        let bent = Jitter {
            brightness: in_curve,
            ..jitter
        };
        let bends = [bent.brightness, bent.contrast, bent.gamma] != [1.0; 3];
        let top = jitter.air.unwrap_or(white);
        let hsv = Hsv {
            sextants: (jitter.hue / SEXTANT).rem_euclid(6.0),
            saturation: jitter.saturation,
            value: in_hsv,
            white,
        };
        let tints = in_colour && [hsv.sextants, hsv.saturation, hsv.value] != [0.0, 1.0, 1.0];
        Self {
            curve: bends
                .then(|| Curve::new(format.depth(), top, jitter.air.is_some(), |t| bent.curve(t))),
            hsv: tints.then_some(hsv),
        }
    }

    pub fn apply(&self, row: &mut [u8], format: PixelFormat) {
        if let Some(curve) = &self.curve {
            curve.apply(row, format);
        }
        if let Some(hsv) = self.hsv {
            dispatch!(level(), simd => map_bands(simd, row, format, #[inline(always)] |rgb, _, _| hsv.apply(simd, rgb)));
        }
    }
}

impl Jitter {
    /// Gamma, contrast and brightness, for a fraction of air or else of white.
    fn curve(self, fraction: f32) -> f32 {
        let pivot = if self.air.is_some() { 1.0 } else { 0.5 };
        let bent = libm::powf(fraction, self.gamma);
        let spread = (pivot + self.contrast * (bent - pivot)).clamp(0.0, 1.0);
        match self.air {
            // The full gain in the dark, and none at air.
            Some(_) => self.brightness * spread / (1.0 + (self.brightness - 1.0) * spread),
            None => (self.brightness * spread).min(1.0),
        }
    }
}

/// A turn of the hue, from 0 to 6, and gains on saturation and value.
#[derive(Clone, Copy, Debug)]
struct Hsv {
    sextants: f32,
    saturation: f32,
    value: f32,
    white: f32,
}

impl Hsv {
    /// Hue is held times the chroma, which saves the division of a conversion to HSV.
    #[inline(always)]
    fn apply<S: Simd>(self, simd: S, [red, green, blue]: Band<S>) -> Band<S> {
        let value = red.max(green).max(blue);
        let chroma = value - red.min(green).min(blue);
        let new_value = (value * self.value).min(value.max(self.white));
        // The belt is grey, and so are whole datasets that are stored in colour.
        if chroma.simd_eq(0.0).all_true() {
            return [new_value; 3];
        }
        let third = chroma + chroma;
        let half = third + chroma;
        let from_blue = red - green - third;
        let from_green = value.simd_eq(green).select(blue - red + third, from_blue);
        let turned = value.simd_eq(red).select(green - blue, from_green) + chroma * self.sextants;
        let hue = turned.simd_gt(half).select(turned - half - half, turned);

        let new_chroma = (chroma * self.saturation).min(value.max(chroma) * ALMOST_ALL);
        let gain = new_chroma * new_value / (chroma * value).max(TINY);
        let zero = S::f32s::splat(simd, 0.0);
        let mut channels = [hue, hue - third, hue + third];
        for channel in &mut channels {
            // A channel is full within a sextant of its primary, and lowest from two away. The
            // distance from the opposite hue measures that the same way round both ends.
            let from_opposite = (channel.abs() - half).abs();
            let darkness = (third - from_opposite).max(zero).min(chroma);
            *channel = new_value - darkness * gain;
        }
        channels
    }
}
