//! Resampling one row with byte shuffles.
//!
//! Every row of an image is resampled alike, so the shuffles are worked out once. The same tables
//! mirror, reorder channels and split them into planes at no further cost.

use fearless_simd::prelude::*;

use super::arithmetic::Arithmetic;
use super::blend::WIDEST;

/// The bytes past a row's end that [`Gather::run`] may read from its input or write to its output.
pub(super) const SLACK: usize = 2 * WIDEST;

/// One output value: a mix of two input values, given by their byte offsets.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub near: usize,
    pub far: usize,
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
    /// Tables for vectors of `lanes` bytes.
    pub fn new<T: Arithmetic>(picks: &[Pick], lanes: usize) -> Self {
        let size = size_of::<T>();
        let mixes = picks.iter().any(|pick| pick.near != pick.far);
        let mut gather = Self { steps: Vec::new(), tables: Vec::new(), mixes };
        let mut done = 0;
        while done < picks.len() {
            // Take as many values as fill a vector and lie within two.
            let (mut low, mut high, mut count) = (usize::MAX, 0, 0);
            for pick in picks[done..].iter().take(lanes / size) {
                let wider = (low.min(pick.near).min(pick.far), high.max(pick.near).max(pick.far));
                if wider.1 + size - wider.0 > 2 * lanes {
                    break;
                }
                ((low, high), count) = (wider, count + 1);
            }
            let mut tables = [[0; WIDEST]; 4];
            for (index, pick) in picks[done..][..count].iter().enumerate() {
                for byte in 0..size {
                    tables[0][index * size + byte] = (pick.near - low + byte) as u8;
                    tables[1][index * size + byte] = (pick.far - low + byte) as u8;
                }
                let (half, slot) = T::weight_slot(index);
                tables[2 + half][slot.clone()].copy_from_slice(&T::weight(pick.weight).to_ne_bytes()[..slot.len()]);
            }
            tables[..if mixes { 4 } else { 1 }].iter().for_each(|table| gather.tables.extend(&table[..lanes]));
            gather.steps.push(Step { from: low as u32, to: (done * size) as u32 });
            done += count;
        }
        gather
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
