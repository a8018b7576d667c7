//! A factor for each channel, which brings one scan's air to another's.

use fearless_simd::dispatch;

use super::level::level;
use super::scalar::{lesser, round};
use super::vector::BLOCK;
use crate::pixels::{Channel, Depth, PixelFormat};

#[derive(Clone, Debug)]
pub(crate) struct Gain {
    depth: Depth,
    /// For each value of a block.
    factors: [f32; BLOCK],
}

impl Gain {
    /// The factors that take each channel but alpha from one value to another, unless all are 1.
    pub fn between(from: &[f32], to: &[f32], format: PixelFormat) -> Option<Self> {
        let factor = |value: usize| {
            let channel = format.stored_index(value % format.channels());
            from.get(channel)
                .zip(to.get(channel))
                .map_or(1.0, |(from, to)| to / from)
        };
        (from != to).then(|| Self {
            depth: format.depth(),
            factors: std::array::from_fn(factor),
        })
    }

    /// `row` starts with a whole pixel. Integers stop at their type's largest value.
    pub fn apply(&self, row: &mut [u8]) {
        let whole = |value: f32| round(lesser(value, self.depth.white()));
        match self.depth {
            Depth::U8 => dispatch!(level(), _ => self.scale(row, |value| whole(value) as u8)),
            Depth::U16 => dispatch!(level(), _ => self.scale(row, |value| whole(value) as u16)),
            Depth::F32 => dispatch!(level(), _ => self.scale(row, |value| value)),
        }
    }

    #[inline(always)]
    fn scale<T: Channel>(&self, row: &mut [u8], narrow: impl Fn(f32) -> T) {
        let mut blocks = row.chunks_exact_mut(size_of::<[T; BLOCK]>());
        for block in &mut blocks {
            let mut values: [T; BLOCK] = bytemuck::pod_read_unaligned(block);
            for (value, factor) in values.iter_mut().zip(&self.factors) {
                *value = narrow((*value).into() * factor);
            }
            block.copy_from_slice(bytemuck::bytes_of(&values));
        }
        let rest = blocks.into_remainder().chunks_exact_mut(size_of::<T>());
        for (bytes, factor) in rest.zip(&self.factors) {
            let scaled = narrow(bytemuck::pod_read_unaligned::<T>(bytes).into() * factor);
            bytes.copy_from_slice(bytemuck::bytes_of(&scaled));
        }
    }
}
