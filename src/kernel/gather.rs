//! Resampling one row with byte shuffles.
//!
//! Every row of an image is resampled alike, so the shuffles are worked out once. The same tables
//! mirror, reorder channels and split them into planes.

use fearless_simd::prelude::*;

use super::arithmetic::Arithmetic;
use super::row_order::RowOrder;
use super::vector::{WIDEST, vector};

/// The bytes past a row's end that [`Gather::run`] may read from its input or write to its output.
pub(super) const SLACK: usize = 4 * WIDEST;

/// Stands for a number of planes that is known only at run time. Energies are too rare to be worth
/// loops of their own.
const ANY: usize = 0;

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

/// One vector of output, shuffled from two adjacent vectors of input.
struct Step {
    from: u32,
    /// The offset within a plane.
    to: u32,
}

pub(super) struct Gather {
    steps: Vec<Step>,
    /// For each step, the shuffle of the near values; then, if any are mixed, the shuffle of the
    /// far values and two vectors of weights.
    tables: Vec<u8>,
    mixes: bool,
    planes: usize,
    /// The bytes of one plane in a vector, and in a row.
    section: usize,
    plane_len: usize,
}

impl Gather {
    /// Tables for vectors of `lanes` bytes, and input rows that start at column `left`.
    pub fn new<T: Arithmetic>(
        columns: &[Tap],
        left: u32,
        pixel_bytes: usize,
        order: RowOrder<'_>,
        lanes: usize,
    ) -> Self {
        let size = size_of::<T>();
        let planes = order.planes();
        let mixes = columns.iter().any(|tap| tap.near != tap.far);
        let per_vector = lanes / size / order.channels.len();
        let in_plane = order.channels.len() / planes;
        let table_count = if mixes { 4 } else { 1 };
        let reach = (2 * lanes / pixel_bytes) as u32;
        let mut steps = Vec::with_capacity(columns.len().div_ceil(per_vector));
        let mut all_tables = Vec::with_capacity(steps.capacity() * table_count * lanes);
        let mut rest = columns;
        while let [first, ..] = rest {
            // Take as many pixels as fill one vector and lie within two.
            let in_reach =
                |tap: &Tap| matches!(first.range_to(tap), (low, high) if high - low < reach);
            let (taken, after) =
                rest.split_at(rest[..rest.len().min(per_vector)].partition_point(in_reach));
            let (low, _) = first.range_to(&taken[taken.len() - 1]);

            let mut tables = [[0; WIDEST]; 4];
            for (position, &channel) in order.channels.iter().enumerate() {
                let start = if order.planar {
                    position * per_vector
                } else {
                    position
                };
                for (tap, index) in taken.iter().zip((start..).step_by(in_plane)) {
                    let source = |x: u32, byte: usize| {
                        ((x - low) as usize * pixel_bytes + channel * size + byte) as u8
                    };
                    (0..size)
                        .for_each(|byte| tables[0][index * size + byte] = source(tap.near, byte));
                    if mixes {
                        (0..size).for_each(|byte| {
                            tables[1][index * size + byte] = source(tap.far, byte)
                        });
                        T::put_weight(&mut tables[2..], index, tap.weight);
                    }
                }
            }
            tables[..table_count]
                .iter()
                .for_each(|table| all_tables.extend_from_slice(&table[..lanes]));
            let to = (columns.len() - rest.len()) * in_plane * size;
            steps.push(Step {
                from: (low - left) * pixel_bytes as u32,
                to: to as u32,
            });
            rest = after;
        }
        let section = per_vector * size;
        let plane_len = columns.len() * in_plane * size;
        Self {
            steps,
            tables: all_tables,
            mixes,
            planes,
            section,
            plane_len,
        }
    }

    #[inline(always)]
    pub fn run<S: Simd, T: Arithmetic>(&self, simd: S, input: &[u8], output: &mut [u8]) {
        match (self.planes, self.mixes) {
            (1, false) => self.run_as::<S, T, 1, 1>(simd, input, output),
            (1, true) => self.run_as::<S, T, 1, 4>(simd, input, output),
            (3, false) => self.run_as::<S, T, 3, 1>(simd, input, output),
            (3, true) => self.run_as::<S, T, 3, 4>(simd, input, output),
            (_, false) => self.run_as::<S, T, ANY, 1>(simd, input, output),
            (_, true) => self.run_as::<S, T, ANY, 4>(simd, input, output),
        }
    }

    #[inline(always)]
    fn run_as<S: Simd, T: Arithmetic, const PLANES: usize, const TABLES: usize>(
        &self,
        simd: S,
        input: &[u8],
        output: &mut [u8],
    ) {
        let planes = if PLANES == ANY { self.planes } else { PLANES };
        // Whole vectors are stored, so the planes lie a vector apart until all are written.
        let lanes = S::u8s::LEN;
        let stride = self.plane_len + S::u8s::LEN;
        let next_plane = S::u8s::from_fn(simd, |byte| byte as u8) + self.section as u8;
        for (step, tables) in self
            .steps
            .iter()
            .zip(self.tables.chunks_exact(TABLES * lanes))
        {
            let window = &input[step.from as usize..][..2 * lanes];
            let mut values = shuffle(simd, window, vector(simd, tables, 0));
            if TABLES > 1 {
                let far = shuffle(simd, window, vector(simd, tables, 1));
                values = T::lerp(
                    simd,
                    values,
                    far,
                    [vector(simd, tables, 2), vector(simd, tables, 3)],
                );
            }
            for plane in 0..planes {
                values.store_slice(&mut output[plane * stride + step.to as usize..][..lanes]);
                values = values.swizzle_dyn(next_plane);
            }
        }
        (1..planes).for_each(|plane| {
            output.copy_within(
                plane * stride..plane * stride + self.plane_len,
                plane * self.plane_len,
            )
        });
    }
}

#[inline(always)]
fn shuffle<S: Simd>(simd: S, window: &[u8], table: S::u8s) -> S::u8s {
    vector(simd, window, 0).concat_swizzle_dyn(vector(simd, window, 1), table)
}
