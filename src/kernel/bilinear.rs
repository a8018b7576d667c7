//! Bilinear sampling under any affine map. The formulas are part of the plan format.
//!
//! A row is done in blocks, in three stages: the places, as vectors; the loads, one pixel at a time;
//! and the interpolation, as vectors again.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};

use super::arithmetic::Arithmetic;
use super::lanes::{Packing, counting};
use super::level::level;
use super::prefetch::prefetch;
use super::vector::vector;
use crate::geometry::Affine;
use crate::pixels::{Depth, View};

/// Pixels in a block: enough for the stores of one stage to be done when the next reads them.
const BLOCK: usize = 128;

/// No hardware foresees a slanted walk, so pixels are fetched for twice this many rows on. A cache line
/// serves more rows or columns than that, so each row fetches for only so many of its pixels.
const AHEAD: usize = 8;

/// The size of one load, which holds two neighbouring pixels of `u8`.
const PAIR: usize = 8;

/// Writes some pixels of row `y` to the start of `out`. `to_image` maps points of the output.
pub(super) fn sample_row(
    image: View<'_>,
    to_image: Affine,
    y: u32,
    columns: Range<u32>,
    out: &mut [u8],
) {
    let format = image.format();
    let out = &mut out[..columns.len() * format.bytes()];
    // Places count from the centre of the first pixel.
    let start = to_image.0.map(|[by_x, by_y, offset]| {
        by_x * (f64::from(columns.start) + 0.5) + by_y * (f64::from(y) + 0.5) + offset - 0.5
    });
    let [dx, dy] = to_image.0.map(|row| (row[1] * 2.0 * AHEAD as f64) as isize);
    let line = Line {
        image,
        start,
        step: to_image.0.map(|row| row[0]),
        ahead: dy
            .wrapping_mul(image.stride() as isize)
            .wrapping_add(dx.wrapping_mul(format.bytes() as isize)),
        phase: y as usize % AHEAD,
    };
    match format.depth() {
        Depth::U8 => dispatch!(level(), simd => line.sample_bytes(simd, out)),
        Depth::U16 => dispatch!(level(), simd => line.sample_values(simd, Depth::U16, out)),
        Depth::F32 => dispatch!(level(), simd => line.sample_values(simd, Depth::F32, out)),
    }
}

/// Evenly spaced places in an image.
struct Line<'a> {
    image: View<'a>,
    start: [f64; 2],
    step: [f64; 2],
    /// Bytes from a place to that of a later row, and the first pixel for which that is fetched.
    ahead: isize,
    phase: usize,
}

/// For each pixel of a block: the top left one of the four that it mixes, and how far past that it
/// lies.
#[repr(align(64))]
struct Places {
    /// Counted in pixels from the image's start.
    pixels: [i32; BLOCK],
    across: [f32; BLOCK],
    down: [f32; BLOCK],
}

impl Line<'_> {
    #[inline(always)]
    fn find_places<S: Simd>(&self, simd: S, block: usize, places: &mut Places) {
        let lanes = S::f32s::LEN;
        let size = self.image.size();
        let first =
            [0, 1].map(|axis| (self.start[axis] + self.step[axis] * (block * BLOCK) as f64) as f32);
        for at in (0..BLOCK).step_by(lanes) {
            let steps = counting(simd).to_float::<S::f32s>() + at as f32;
            let (x, across) = split(simd, steps * self.step[0] as f32 + first[0], size[0]);
            let (y, down) = split(simd, steps * self.step[1] as f32 + first[1], size[1]);
            (y * size[0] as i32 + x).store_slice(&mut places.pixels[at..][..lanes]);
            across.store_slice(&mut places.across[at..][..lanes]);
            down.store_slice(&mut places.down[at..][..lanes]);
        }
    }

    /// The image's bytes, and the same from one row down. An image of one row is its own next.
    #[inline(always)]
    fn rows(&self) -> [&[u8]; 2] {
        let bottom = self.image.onwards(0, u32::from(self.image.size()[1] > 1));
        [&self.image.onwards(0, 0)[..bottom.len()], bottom]
    }

    #[inline(always)]
    fn sample_bytes<S: Simd>(&self, simd: S, out: &mut [u8]) {
        let lanes = S::u32s::LEN;
        let pixel = self.image.format().bytes();
        let packing = Packing::new(simd, pixel);
        let [top, bottom] = self.rows();
        let mut places = Places::new();
        let mut tops = Pairs([[0; PAIR]; BLOCK]);
        let mut bottoms = Pairs([[0; PAIR]; BLOCK]);
        for (block, out) in out.chunks_mut(BLOCK * pixel).enumerate() {
            self.find_places(simd, block, &mut places);
            let count = (out.len() / pixel).min(BLOCK);
            for &place in places.pixels[self.phase..].iter().step_by(AHEAD) {
                let here = top.as_ptr().wrapping_add(place as usize * pixel);
                prefetch(simd, here.wrapping_offset(self.ahead));
            }
            for index in 0..count {
                let at = places.pixels[index] as u32 as usize * pixel;
                if at + PAIR <= bottom.len() {
                    tops.0[index].copy_from_slice(&top[at..at + PAIR]);
                    bottoms.0[index].copy_from_slice(&bottom[at..at + PAIR]);
                } else {
                    tops.0[index] = last_pair(self.image.onwards(0, 0), at);
                    bottoms.0[index] = last_pair(bottom, at);
                }
            }
            for at in (0..count).step_by(lanes) {
                let across = weights(simd, &places.across[at..][..lanes]);
                let down = weights(simd, &places.down[at..][..lanes]);
                let upper = tops.mix(simd, at, pixel, across);
                let lower = bottoms.mix(simd, at, pixel, across);
                let mixed = u8::lerp(simd, upper, lower, down);
                packing.store_ahead(mixed.bitcast(), &mut out[at * pixel..]);
            }
        }
    }

    #[inline(always)]
    fn sample_values<S: Simd>(&self, simd: S, depth: Depth, out: &mut [u8]) {
        let channels = self.image.format().channels();
        let pixel = self.image.format().bytes();
        let top = self.image.onwards(0, 0);
        let [_, bottom] = self.rows();
        let next = usize::from(self.image.size()[0] > 1) * channels;
        let lerp = |a: f32, b: f32, weight: f32| a * (1.0 - weight) + b * weight;
        let mut places = Places::new();
        for (block, out) in out.chunks_mut(BLOCK * pixel).enumerate() {
            self.find_places(simd, block, &mut places);
            for (index, out) in out.chunks_exact_mut(pixel).enumerate() {
                let first = places.pixels[index] as usize * channels;
                for channel in 0..channels {
                    let at = first + channel;
                    let mix = |row| {
                        lerp(
                            depth.read(row, at),
                            depth.read(row, at + next),
                            places.across[index],
                        )
                    };
                    depth.write(
                        out,
                        channel,
                        lerp(mix(top), mix(bottom), places.down[index]),
                    );
                }
            }
        }
    }
}

impl Places {
    #[inline(always)]
    fn new() -> Self {
        Self {
            pixels: [0; BLOCK],
            across: [0.0; BLOCK],
            down: [0.0; BLOCK],
        }
    }
}

/// For each pixel of a block, two neighbours in a row of the image.
#[repr(align(64))]
struct Pairs([[u8; PAIR]; BLOCK]);

impl Pairs {
    /// A vector of pairs from the one `at` on, each mixed into 32 bits.
    #[inline(always)]
    fn mix<S: Simd>(&self, simd: S, at: usize, pixel: usize, weights: [S::u8s; 2]) -> S::u8s {
        let bytes = self.0[at..].as_flattened();
        let first: S::u32s = vector(simd, bytes, 0).bitcast();
        let (low, high) = first.deinterleave(vector(simd, bytes, 1).bitcast::<S::u32s>());
        // In two steps, since a shift by all 32 bits would be none.
        let right = (low >> (8 * pixel as u32 - 1) >> 1) | (high << (32 - 8 * pixel as u32));
        u8::lerp(simd, low.to_bytes(), right.to_bytes(), weights)
    }
}

/// The pixel before each place, and the distance from it. That pixel has a next one, if any has.
#[inline(always)]
fn split<S: Simd>(simd: S, places: S::f32s, side: u32) -> (S::i32s, S::f32s) {
    let last = S::f32s::splat(simd, (side - 1) as f32);
    let places = places.max(0.0).min(last);
    let before: S::i32s = places.min(side.saturating_sub(2) as f32).to_int();
    (before, places - before.to_float::<S::f32s>())
}

/// Fractions as [`Arithmetic::lerp`] takes them, for pixels of 32 bits.
#[inline(always)]
fn weights<S: Simd>(simd: S, fractions: &[f32]) -> [S::u8s; 2] {
    let weights: S::i32s = (S::f32s::from_slice(simd, fractions) * f32::from(i16::MAX)).to_int();
    [(weights | (weights << 16)).to_bytes(); 2]
}

/// A pair so near the end of the image that a whole load would pass it.
#[cold]
fn last_pair(bytes: &[u8], at: usize) -> [u8; PAIR] {
    std::array::from_fn(|byte| bytes.get(at + byte).copied().unwrap_or(0))
}
