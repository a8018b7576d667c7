//! Resampling one row with byte shuffles.
//!
//! Every row of an image is resampled alike, so the shuffles are worked out once. The same tables
//! mirror, and choose channels.

use fearless_simd::prelude::*;

use super::arithmetic::Arithmetic;

use super::prefetch::prefetch;
use super::vector::{WIDEST, vector};

/// The bytes past a row's end that [`Gather::run`] may read from its input or write to its output.
pub(super) const SLACK: usize = 4 * WIDEST;

/// The bytes within which a level shuffles cheaply. AVX2's vectors are two such *blocks*.
const fn block_len(lanes: usize) -> usize {
    if lanes == WIDEST { WIDEST } else { 16 }
}

/// One output row or column, as a mix of two in the input.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tap {
    pub near: u32,
    pub far: u32,
    pub weight: f32,
}

impl Tap {
    /// For a point of a side of this length, between pixel centres.
    pub fn at(point: f64, side: u32) -> Self {
        let at = (point - 0.5).clamp(0.0, f64::from(side - 1));
        let near = at as u32;
        let weight = at - f64::from(near);
        Self {
            near,
            far: near + u32::from(weight > 0.0),
            weight: weight as f32,
        }
    }

    /// The lowest and highest index that the taps from this one to `last` read. Taps run one way.
    pub fn range_to(&self, last: &Self) -> (u32, u32) {
        let indices = [self.near, self.far, last.near, last.far];
        indices
            .into_iter()
            .fold((u32::MAX, 0), |(low, high), index| {
                (low.min(index), high.max(index))
            })
    }
}

/// One block of output, shuffled from two adjacent blocks of input.
#[derive(Clone, Copy)]
struct Step {
    from: u32,
    to: u32,
}

pub(super) struct Gather {
    steps: Vec<Step>,
    /// For each vector of steps, the shuffle of the near values; then, if any are mixed, the shuffle
    /// of the far values and two vectors of weights.
    tables: Vec<u8>,
    mixes: bool,
}

impl Gather {
    /// Tables for vectors of `lanes` bytes, and input rows that start at column `left`. `channels`
    /// has the input channel of each output channel.
    pub fn new<T: Arithmetic>(
        columns: &[Tap],
        left: u32,
        pixel_bytes: usize,
        channels: &[usize],
        lanes: usize,
    ) -> Self {
        let block = block_len(lanes);
        let out_pixel = channels.len() * size_of::<T>();
        let per_block = block / out_pixel;
        let reach = (2 * block / pixel_bytes) as u32;
        let mixes = columns.iter().any(|tap| tap.near != tap.far);
        let table_count = if mixes { 4 } else { 1 };
        // Where each byte of an output pixel lies in its input pixel.
        let bytes_of = |&channel: &usize| channel * size_of::<T>()..(channel + 1) * size_of::<T>();
        let offsets = Vec::from_iter(channels.iter().flat_map(bytes_of));

        let mut steps = Vec::with_capacity(columns.len() / per_block + 2);
        let mut all_tables = Vec::with_capacity(steps.capacity() * table_count * block);
        let mut rest = columns;
        while !rest.is_empty() {
            let mut tables = [[0; WIDEST]; 4];
            for start in (0..lanes).step_by(block) {
                let to = ((columns.len() - rest.len()) * out_pixel) as u32;
                let (taken, low) = take_block(&mut rest, per_block, reach).unwrap_or((&[], left));
                steps.push(Step {
                    from: (low - left) * pixel_bytes as u32,
                    to,
                });
                for (tap, at) in taken.iter().zip((start..).step_by(out_pixel)) {
                    let [near, far] = [tap.near, tap.far].map(|x| (x - low) as usize * pixel_bytes);
                    for (byte, offset) in (at..).zip(&offsets) {
                        tables[0][byte] = (near + offset) as u8;
                        tables[1][byte] = (far + offset) as u8;
                    }
                    for value in (at / size_of::<T>()..)
                        .take(channels.len())
                        .filter(|_| mixes)
                    {
                        T::put_weight(&mut tables[2..], value, tap.weight);
                    }
                }
            }
            for table in &tables[..table_count] {
                all_tables.extend_from_slice(&table[..lanes]);
            }
        }
        Self {
            steps,
            tables: all_tables,
            mixes,
        }
    }

    /// `later` are two rows to fetch meanwhile. A scan that is not freshly decoded would otherwise
    /// keep the loop before this one waiting for memory.
    #[inline(always)]
    pub fn run<S: Simd, T: Arithmetic>(
        &self,
        simd: S,
        input: &[u8],
        later: [*const u8; 2],
        output: &mut [u8],
    ) {
        if self.mixes {
            self.run_as::<S, T, 4>(simd, input, later, output);
        } else {
            self.run_as::<S, T, 1>(simd, input, later, output);
        }
    }

    #[inline(always)]
    fn run_as<S: Simd, T: Arithmetic, const TABLES: usize>(
        &self,
        simd: S,
        input: &[u8],
        later: [*const u8; 2],
        output: &mut [u8],
    ) {
        let lanes = S::u8s::LEN;
        let block = block_len(lanes);
        let steps = self.steps.chunks_exact(lanes / block);
        for (steps, tables) in steps.zip(self.tables.chunks_exact(TABLES * lanes)) {
            for row in later {
                prefetch(simd, row.wrapping_add(steps[0].from as usize));
            }
            let mut windows = [S::u8s::splat(simd, 0); 2];
            for (index, step) in steps.iter().enumerate() {
                let (first, second) = input[step.from as usize..][..2 * block].split_at(block);
                windows[0].as_mut_slice()[index * block..][..block].copy_from_slice(first);
                windows[1].as_mut_slice()[index * block..][..block].copy_from_slice(second);
            }
            let mut values = shuffle::<S>(windows, vector(simd, tables, 0));
            if TABLES > 1 {
                let far = shuffle::<S>(windows, vector(simd, tables, 1));
                values = T::lerp(
                    simd,
                    values,
                    far,
                    [vector(simd, tables, 2), vector(simd, tables, 3)],
                );
            }
            // A block's junk end is overwritten by the next.
            for (step, values) in steps.iter().zip(values.as_slice().chunks_exact(block)) {
                output[step.to as usize..][..block].copy_from_slice(values);
            }
        }
    }
}

/// Takes up to `most` taps that lie within `reach` pixels, and tells the first of those pixels.
fn take_block<'a>(taps: &mut &'a [Tap], most: usize, reach: u32) -> Option<(&'a [Tap], u32)> {
    let first = *taps.first()?;
    let in_reach = |tap: &Tap| matches!(first.range_to(tap), (low, high) if high - low < reach);
    let count = 1 + taps[..taps.len().min(most)].iter().rposition(in_reach)?;
    let taken = taps.split_off(..count)?;
    Some((taken, first.range_to(&taken[count - 1]).0))
}

/// Each block of the result comes from the same block of the two windows.
#[inline(always)]
fn shuffle<S: Simd>([first, second]: [S::u8s; 2], table: S::u8s) -> S::u8s {
    let block = block_len(S::u8s::LEN);
    if block == S::u8s::LEN {
        return first.concat_swizzle_dyn(second, table);
    }
    let within = table & (block as u8 - 1);
    table.simd_eq(within).select(
        first.swizzle_dyn_within_blocks(within),
        second.swizzle_dyn_within_blocks(within),
    )
}
