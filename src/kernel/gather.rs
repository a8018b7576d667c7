//! Resampling one row with byte shuffles.
//!
//! Every row of an image is resampled alike, so the shuffles are worked out once. The same tables
//! mirror, reorder channels and split them into planes at no further cost.

use fearless_simd::prelude::*;

use super::arithmetic::Arithmetic;
use super::blend::WIDEST;
use super::remap::RowOrder;

/// The bytes past a row's end that [`Gather::run`] may read from its input or write to its output.
pub(super) const SLACK: usize = 2 * WIDEST;

/// One output row or column, as a mix of two in the input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tap {
    pub near: u32,
    pub far: u32,
    pub weight: f32,
}

/// One vector of output, shuffled from two adjacent vectors of input.
struct Step {
    from: u32,
    to: u32,
}

pub(super) struct Gather {
    steps: Vec<Step>,
    /// For each step, the shuffle of the near values; then, if any are mixed, the shuffle of the
    /// far values and two vectors of weights.
    tables: Vec<u8>,
    mixes: bool,
}

impl Gather {
    /// Tables for vectors of `lanes` bytes, and input rows that start at column `left`.
    #[inline(always)]
    pub fn new<T: Arithmetic>(
        columns: &[Tap],
        left: u32,
        pixel_bytes: usize,
        order: RowOrder<'_>,
        lanes: usize,
    ) -> Self {
        let size = size_of::<T>();
        let mixes = columns.iter().any(|tap| tap.near != tap.far);
        let (table_count, reach) = (if mixes { 4 } else { 1 }, (2 * lanes / pixel_bytes) as u32);
        let expected = (columns.len() * order.channels.len() * size).div_ceil(lanes) * 3 / 2;
        let (mut steps, mut all_tables, mut to) =
            (Vec::with_capacity(expected), Vec::with_capacity(expected * table_count * lanes), 0);
        for plane in order.by_plane() {
            let mut rest = columns;
            while let [first, ..] = rest {
                // Take as many pixels as fill one vector and lie within two. Taps run one way.
                let ends = |tap: &Tap| {
                    (
                        first.near.min(first.far).min(tap.near).min(tap.far),
                        first.near.max(first.far).max(tap.near).max(tap.far),
                    )
                };
                let most = &rest[..rest.len().min(lanes / size / plane.len())];
                let (taken, after) = rest.split_at(most.partition_point(|tap| ends(tap).1 - ends(tap).0 < reach));
                let (low, _) = ends(&taken[taken.len() - 1]);

                let mut tables = [[0; WIDEST]; 4];
                for (offset, &channel) in plane.iter().enumerate() {
                    for (tap, index) in taken.iter().zip((offset..).step_by(plane.len())) {
                        let source =
                            |x: u32, byte: usize| ((x - low) as usize * pixel_bytes + channel * size + byte) as u8;
                        (0..size).for_each(|byte| tables[0][index * size + byte] = source(tap.near, byte));
                        if mixes {
                            (0..size).for_each(|byte| tables[1][index * size + byte] = source(tap.far, byte));
                            T::put_weight(&mut tables[2..], index, tap.weight);
                        }
                    }
                }
                tables[..table_count].iter().for_each(|table| all_tables.extend_from_slice(&table[..lanes]));
                steps.push(Step { from: (low - left) * pixel_bytes as u32, to });
                (rest, to) = (after, to + (taken.len() * plane.len() * size) as u32);
            }
        }
        Self { steps, tables: all_tables, mixes }
    }

    #[inline(always)]
    pub fn run<S: Simd, T: Arithmetic>(&self, simd: S, input: &[u8], output: &mut [u8]) {
        let lanes = S::u8s::LEN;
        if self.mixes {
            for (step, tables) in self.steps.iter().zip(self.tables.chunks_exact(4 * lanes)) {
                let window = &input[step.from as usize..][..2 * lanes];
                let (near, far) =
                    (shuffle(simd, window, vector(simd, tables, 0)), shuffle(simd, window, vector(simd, tables, 1)));
                T::lerp(simd, near, far, [vector(simd, tables, 2), vector(simd, tables, 3)])
                    .store_slice(&mut output[step.to as usize..][..lanes]);
            }
        } else {
            for (step, table) in self.steps.iter().zip(self.tables.chunks_exact(lanes)) {
                let window = &input[step.from as usize..][..2 * lanes];
                shuffle(simd, window, vector(simd, table, 0)).store_slice(&mut output[step.to as usize..][..lanes]);
            }
        }
    }
}

/// The `index`th vector of some bytes.
#[inline(always)]
pub(super) fn vector<S: Simd>(simd: S, bytes: &[u8], index: usize) -> S::u8s {
    S::u8s::from_slice(simd, &bytes[index * S::u8s::LEN..][..S::u8s::LEN])
}

#[inline(always)]
fn shuffle<S: Simd>(simd: S, window: &[u8], table: S::u8s) -> S::u8s {
    vector(simd, window, 0).concat_swizzle_dyn(vector(simd, window, 1), table)
}
