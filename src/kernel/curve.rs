//! A function of each value, as a table.

use fearless_simd::{dispatch, prelude::*};

use super::level::level;
use super::vector::vector;
use crate::pixels::{Depth, PixelFormat};

/// Straight pieces that stand for a curve over 16-bit or float values.
const PIECES: usize = 4096;

/// With narrower vectors, looking up one byte at a time is faster.
const LEAST_LANES: usize = 32;

#[derive(Debug)]
pub(super) enum Curve {
    Bytes(Box<[u8; 256]>),
    Pieces {
        ends: Vec<f32>,
        top: f32,
        keeps_brighter: bool,
    },
}

impl Curve {
    /// `curve` maps fractions of `top`. Brighter values stay, or else count as `top`.
    pub fn new(depth: Depth, top: f32, keeps_brighter: bool, curve: impl Fn(f32) -> f32) -> Self {
        if depth != Depth::U8 {
            let ends = (0..=PIECES).map(|end| top * curve(end as f32 / PIECES as f32));
            return Self::Pieces {
                ends: ends.collect(),
                top,
                keeps_brighter,
            };
        }
        Self::Bytes(Box::new(std::array::from_fn(|byte| {
            let value = byte as f32;
            if keeps_brighter && value >= top {
                return byte as u8;
            }
            (top * curve((value / top).min(1.0)) + 0.5) as u8
        })))
    }

    /// Alpha stays as it is.
    pub fn apply(&self, row: &mut [u8], format: PixelFormat) {
        match *self {
            Self::Bytes(ref table) if format.has_alpha() => {
                map_values(row, format, Depth::U8, |value| table[value as usize].into());
            }
            Self::Bytes(ref table) => dispatch!(level(), simd => look_up(simd, table, row)),
            Self::Pieces {
                ref ends,
                top,
                keeps_brighter,
            } => {
                let scale = PIECES as f32 / top;
                let curve = |value: f32| {
                    if keeps_brighter && value >= top {
                        return value;
                    }
                    let at = (value * scale).clamp(0.0, PIECES as f32);
                    let piece = (at as usize).min(PIECES - 1);
                    ends[piece] + (ends[piece + 1] - ends[piece]) * (at - piece as f32)
                };
                match format.depth() {
                    Depth::F32 => map_values(row, format, Depth::F32, curve),
                    Depth::U8 | Depth::U16 => map_values(row, format, Depth::U16, curve),
                }
            }
        }
    }
}

/// `depth` is the format's. As a constant it takes the choice of type out of the loop.
#[inline(always)]
fn map_values(row: &mut [u8], format: PixelFormat, depth: Depth, curve: impl Fn(f32) -> f32) {
    for pixel in row.chunks_exact_mut(format.bytes()) {
        for channel in 0..format.colors() {
            depth.write(pixel, channel, curve(depth.read(pixel, channel)));
        }
    }
}

/// One shuffle reaches two vectors of the table, so each byte tries all of its sections.
#[inline(always)]
fn look_up<S: Simd>(simd: S, table: &[u8; 256], row: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let in_vectors = if lanes < LEAST_LANES {
        0
    } else {
        row.len() / lanes * lanes
    };
    let (vectors, rest) = row.split_at_mut(in_vectors);
    let last = (2 * lanes - 1) as u8;
    for bytes in vectors.chunks_exact_mut(lanes) {
        let values = S::u8s::from_slice(simd, bytes);
        let mut found = values;
        for (index, section) in table.chunks_exact(2 * lanes).enumerate() {
            let here = (values & !last).simd_eq((index * 2 * lanes) as u8);
            let entries = vector(simd, section, 0)
                .concat_swizzle_dyn(vector(simd, section, 1), values & last);
            found = here.select(entries, found);
        }
        found.store_slice(bytes);
    }
    rest.iter_mut()
        .for_each(|byte| *byte = table[usize::from(*byte)]);
}
