//! The pixels of items.

use super::scalar::lesser;
use crate::pixels::luma;

/// One pixel of an item: three transmissions, then how much of the pixel is the item's.
///
/// Transmissions are stored as their square roots, which keeps detail in steel.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Texel([u8; 4]);

impl Texel {
    /// Nothing of the item.
    pub const BLANK: Self = Self([255, 255, 255, 0]);

    /// From values between 0 and 1.
    pub fn new(transmission: [f32; 3], cover: f32) -> Self {
        let [red, green, blue] = transmission.map(f32::sqrt);
        Self([red, green, blue, cover].map(|value| (value * 255.0 + 0.5) as u8))
    }

    /// With the luma of its colour.
    pub fn grey(self) -> Self {
        let Self([root, ..]) = Self::new([luma(self.transmission()); 3], 0.0);
        Self([root, root, root, self.0[3]])
    }

    pub fn transmission(self) -> [f32; 3] {
        [0, 1, 2].map(|lane| transmission(self.0[lane].into()))
    }
}

/// From a stored square root. 255 gives exactly 1, so that a blank texel changes nothing.
#[inline(always)]
pub(super) fn transmission(root: f32) -> f32 {
    const FULL: f32 = 255.0 * 255.0;
    1.0 - (FULL - root * root) * (1.0 / FULL)
}

/// How metallic a pixel of an item is, from 0 to 1. Scanners draw metal dark in red.
#[inline(always)]
pub(crate) fn metal(red_transmission: f32) -> f32 {
    /// Steel that passes this fraction of the red is as blue as steel gets.
    const SOLID: f32 = 0.3;
    lesser((1.0 - red_transmission) * (1.0 / (1.0 - SOLID)), 1.0)
}
