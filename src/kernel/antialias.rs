//! Resizing with a triangle filter as wide as the reduction, as Pillow and torchvision do it.
//!
//! Mixing whole rows needs no shuffles. So the rows are filtered, the image is turned, and its rows
//! are filtered again.

use fearless_simd::{dispatch, prelude::*};

use super::arithmetic::{multiply_q15, split_u8};
use super::level::level;
use super::prefetch::prefetch;
use super::scalar::round;
use super::turn::quarter_turn;
use super::vector::vector;
use crate::geometry::Size;
use crate::pixels::{Channel, Depth, Scan};

/// Values that are summed at once. The sums stay in registers.
const BLOCK: usize = 64;

/// Bytes are summed with this many bits below the point, if there are few enough of them for the
/// roundings to stay within an eighth of a level.
const FRACTION_BITS: u32 = 7;
const MOST_SHORT_TERMS: usize = 32;

/// A scan that has pixels, at another size.
pub(crate) fn resize_antialiased(scan: &Scan, [width, height]: Size) -> Scan {
    let [old_width, old_height] = scan.size();
    let columns = |scan: &Scan| match scan.size()[0] == width {
        true => scan.clone(),
        false => quarter_turn(&filter_rows(&quarter_turn(scan, true), width), false),
    };
    // The side that shrinks goes first, so that no image in between is larger than both ends.
    if height > old_height && width < old_width {
        filter_rows(&columns(scan), height)
    } else {
        columns(&filter_rows(scan, height))
    }
}

fn filter_rows(scan: &Scan, height: u32) -> Scan {
    let [width, old_height] = scan.size();
    if height == old_height {
        return scan.clone();
    }
    let mut out = Scan::scratch([width, height], scan.format());
    let stride = scan.view().stride();
    let mut weights = Vec::new();
    for (y, row) in (0..).zip(out.bytes_mut().chunks_exact_mut(stride)) {
        let first = find_weights(y, old_height, height, &mut weights);
        let input = scan.view().onwards(0, first);
        match scan.format().depth() {
            Depth::U8 if weights.len() <= MOST_SHORT_TERMS && stride >= BLOCK => {
                dispatch!(level(), simd => mix_bytes(simd, input, &weights, row));
            }
            Depth::U8 => {
                dispatch!(level(), _ => mix_rows(input, &weights, row, |sum| round(sum) as u8))
            }
            Depth::U16 => dispatch!(level(), _ => mix_rows(input, &weights, row, to_u16)),
            Depth::F32 => dispatch!(level(), _ => mix_rows(input, &weights, row, |sum| sum)),
        }
    }
    out
}

/// The weights sum to 1 only within rounding, which could carry white past the type's range.
#[inline(always)]
fn to_u16(sum: f32) -> u16 {
    round(sum).min(u16::MAX.into()) as u16
}

/// Returns the first input row that output row `y` reads.
fn find_weights(y: u32, from: u32, to: u32, weights: &mut Vec<f32>) -> u32 {
    let ratio = f64::from(from) / f64::from(to);
    let reach = ratio.max(1.0);
    let centre = (f64::from(y) + 0.5) * ratio;
    let rows = (centre - reach + 0.5) as u32..((centre + reach + 0.5) as u32).min(from);
    let weight = |row: u32| (1.0 - (f64::from(row) + 0.5 - centre).abs() / reach).max(0.0);
    let total: f64 = rows.clone().map(weight).sum();
    weights.clear();
    weights.extend(rows.clone().map(|row| (weight(row) / total) as f32));
    rows.start
}

/// [`mix_rows`] in 16 bits, for rows of at least a block.
#[inline(always)]
fn mix_bytes<S: Simd>(simd: S, input: &[u8], weights: &[f32], out: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let stride = out.len();
    let to_next_rows = weights.len().div_ceil(2) * stride;
    let mut factors = [0; MOST_SHORT_TERMS];
    for (factor, weight) in factors.iter_mut().zip(weights) {
        *factor = (weight * 32_768.0 + 0.5) as i16;
    }
    for at in (0..stride).step_by(BLOCK) {
        let at = at.min(stride - BLOCK);
        // The even and odd bytes of each vector, with the half that rounds them.
        let mut sums = [[S::i16s::splat(simd, 1 << (FRACTION_BITS - 1)); 2]; BLOCK / 16];
        let sums = &mut sums[..BLOCK / lanes];
        for (row, &factor) in factors[..weights.len()].iter().enumerate() {
            let block = &input[row * stride + at..][..BLOCK];
            prefetch(simd, block.as_ptr().wrapping_add(to_next_rows));
            let factor = S::i16s::splat(simd, factor);
            for (index, sums) in sums.iter_mut().enumerate() {
                let [even, odd] = split_u8::<S>(vector(simd, block, index));
                sums[0] += multiply_q15(simd, even << FRACTION_BITS, factor);
                sums[1] += multiply_q15(simd, odd << FRACTION_BITS, factor);
            }
        }
        for ([even, odd], out) in sums.iter().zip(out[at..][..BLOCK].chunks_exact_mut(lanes)) {
            (*even >> FRACTION_BITS | *odd >> FRACTION_BITS << 8)
                .to_bytes()
                .store_slice(out);
        }
    }
}

/// `input` holds a row for each weight, each as long as `out`.
#[inline(always)]
fn mix_rows<T: Channel>(input: &[u8], weights: &[f32], out: &mut [u8], narrow: impl Fn(f32) -> T) {
    let input: &[T] = bytemuck::cast_slice(input);
    let out: &mut [T] = bytemuck::cast_slice_mut(out);
    let len = out.len();
    let Some(last) = len.checked_sub(BLOCK) else {
        return (0..len)
            .for_each(|at| mix_block::<T, 1>(&input[at..], len, weights, &mut out[at..], &narrow));
    };
    // The last block overlaps the one before it.
    for at in (0..len).step_by(BLOCK) {
        let at = at.min(last);
        mix_block::<T, BLOCK>(&input[at..], len, weights, &mut out[at..], &narrow);
    }
}

#[inline(always)]
fn mix_block<T: Channel, const LEN: usize>(
    input: &[T],
    stride: usize,
    weights: &[f32],
    out: &mut [T],
    narrow: &impl Fn(f32) -> T,
) {
    let mut sums = [0.0f32; LEN];
    for (row, &weight) in weights.iter().enumerate() {
        let values = &input[row * stride..][..LEN];
        for index in 0..LEN {
            sums[index] += weight * values[index].into();
        }
    }
    for (out, sum) in out[..LEN].iter_mut().zip(sums) {
        *out = narrow(sum);
    }
}
