//! Noise that grows with a pixel's loss of the beam. The formula is part of the plan format.
//!
//! A pixel's deviate is a hash of the seed and its place, so rows can be made in any order.

use fearless_simd::{dispatch, prelude::*};

use super::lanes::{Band, counting, map_bands};
use super::level::level;
use crate::pixels::PixelFormat;

/// The multipliers of Wellons' `lowbias32` hash.
const MULTIPLIERS: [u32; 2] = [0x7feb_352d, 0x846c_a68b];

/// The mean and standard deviation of the sum of four random bytes, which is nearly normal.
const SUM_MEAN: f32 = 510.0;
const SUM_DEVIATION: f32 = 147.8;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grain {
    pub seed: u32,
    /// The standard deviation, as a fraction of a value's distance from air.
    pub strength: f32,
    pub air: f32,
}

impl Grain {
    pub fn apply(self, row: &mut [u8], y: u32, format: PixelFormat) {
        let are_energies = format.energies().is_some();
        dispatch!(level(), simd => {
            let row_key = hash(simd, splat(simd, self.seed) + hash(simd, splat(simd, y)));
            map_bands(simd, row, format, #[inline(always)] |values, x, band| {
                self.add(simd, values, row_key + x as u32, are_energies.then_some(band))
            });
        });
    }

    /// A picture's channels share a deviate, which keeps its hue. Each energy has its own.
    #[inline(always)]
    fn add<S: Simd>(
        self,
        simd: S,
        mut values: Band<S>,
        key: S::u32s,
        band: Option<usize>,
    ) -> Band<S> {
        let keys = key + counting(simd).bitcast::<S::u32s>();
        let gain = self.strength / SUM_DEVIATION;
        let shared = deviates(simd, keys) * gain;
        let air = S::f32s::splat(simd, self.air);
        for (lane, value) in values.iter_mut().enumerate() {
            let deviates = match band {
                Some(band) => deviates(simd, keys + (((3 * band + lane) as u32) << 16)) * gain,
                None => shared,
            };
            let noisy = (*value + deviates * (air - *value)).max(0.0).min(air);
            *value = value.simd_lt(air).select(noisy, *value);
        }
        values
    }
}

#[inline(always)]
fn splat<S: Simd>(simd: S, value: u32) -> S::u32s {
    S::u32s::splat(simd, value)
}

#[inline(always)]
fn hash<S: Simd>(_: S, key: S::u32s) -> S::u32s {
    let key = (key ^ (key >> 16)) * MULTIPLIERS[0];
    let key = (key ^ (key >> 15)) * MULTIPLIERS[1];
    key ^ (key >> 16)
}

/// With a mean of 0, and a standard deviation of [`SUM_DEVIATION`].
#[inline(always)]
fn deviates<S: Simd>(simd: S, keys: S::u32s) -> S::f32s {
    const EVEN: u32 = 0x00ff_00ff;
    let bytes = hash(simd, keys);
    let pairs = (bytes & EVEN) + (bytes >> 8 & EVEN);
    let sums: S::i32s = ((pairs & 0xffff) + (pairs >> 16)).bitcast();
    sums.to_float::<S::f32s>() - SUM_MEAN
}
