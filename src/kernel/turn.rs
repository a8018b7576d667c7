//! Turning an image by a quarter.

use fearless_simd::{dispatch, prelude::*, u8x64, u32x16};

use super::level::level;
use super::prefetch::prefetch;
use crate::pixels::Scan;

/// The side of the squares that are turned at once, so that each cache line is fetched once.
const TILE: usize = 16;

/// The scan turned by 90°.
pub(crate) fn quarter_turn(scan: &Scan, clockwise: bool) -> Scan {
    let [width, height] = scan.size();
    let mut turned = Scan::scratch([height, width], scan.format());
    let turn = Turn {
        input: scan.bytes(),
        output: turned.bytes_mut(),
        width: width as usize,
        height: height as usize,
        clockwise,
    };
    let has_tile = width.min(height) as usize >= TILE;
    match scan.format().bytes() {
        1 if has_tile => dispatch!(level(), simd => turn.by_vectors::<_, 1>(simd)),
        2 if has_tile => dispatch!(level(), simd => turn.by_vectors::<_, 2>(simd)),
        3 if has_tile => dispatch!(level(), simd => turn.by_vectors::<_, 3>(simd)),
        4 if has_tile => dispatch!(level(), simd => turn.by_vectors::<_, 4>(simd)),
        1 => turn.by_pixels::<1>(),
        2 => turn.by_pixels::<2>(),
        3 => turn.by_pixels::<3>(),
        4 => turn.by_pixels::<4>(),
        6 => turn.by_pixels::<6>(),
        8 => turn.by_pixels::<8>(),
        12 => turn.by_pixels::<12>(),
        _ => turn.by_pixels::<16>(),
    }
    turned
}

/// `width` and `height` are the input's.
struct Turn<'a> {
    input: &'a [u8],
    output: &'a mut [u8],
    width: usize,
    height: usize,
    clockwise: bool,
}

impl Turn<'_> {
    /// The input row that becomes an output column, and the output row that an input column
    /// becomes.
    #[inline(always)]
    fn rows(&self, output_column: usize, input_column: usize) -> (usize, usize) {
        if self.clockwise {
            (self.height - 1 - output_column, input_column)
        } else {
            (output_column, self.width - 1 - input_column)
        }
    }

    fn by_pixels<const PIXEL: usize>(self) {
        for left in (0..self.width).step_by(TILE) {
            for column in 0..self.height {
                for x in left..self.width.min(left + TILE) {
                    let (y, row) = self.rows(column, x);
                    self.output.as_chunks_mut::<PIXEL>().0[row * self.height + column] =
                        self.input.as_chunks().0[y * self.width + x];
                }
            }
        }
    }

    /// Widens a tile's pixels to 32 bits, and transposes them with four rounds of interleaving.
    #[inline(always)]
    fn by_vectors<S: Simd, const PIXEL: usize>(self, simd: S) {
        let widen = u8x64::from_fn(simd, |byte| (byte / 4 * PIXEL + byte % 4) as u8);
        let narrow = u8x64::from_fn(simd, |byte| ((byte / PIXEL * 4 + byte % PIXEL) % 64) as u8);
        // The last tile of a side overlaps the one before it.
        let starts = |side: usize| {
            (0..side)
                .step_by(TILE)
                .map(move |start| start.min(side - TILE))
        };
        for left in starts(self.width) {
            for column in starts(self.height) {
                let mut tile = [u32x16::splat(simd, 0); TILE];
                for (offset, vector) in tile.iter_mut().enumerate() {
                    let pixels = &self.input
                        [(self.rows(column + offset, left).0 * self.width + left) * PIXEL..];
                    prefetch(simd, pixels.as_ptr().wrapping_add(64));
                    *vector = load(simd, pixels).swizzle_dyn(widen).bitcast();
                }
                for _ in 0..4 {
                    let before = tile;
                    for (index, pair) in tile.as_chunks_mut().0.iter_mut().enumerate() {
                        *pair = before[index].interleave(before[index + TILE / 2]).into();
                    }
                }
                for (offset, vector) in tile.iter().enumerate() {
                    let start = (self.rows(column, left + offset).1 * self.height + column) * PIXEL;
                    prefetch(simd, self.output.as_ptr().wrapping_add(start + 128));
                    self.output[start..][..TILE * PIXEL].copy_from_slice(
                        &vector.to_bytes().swizzle_dyn(narrow).as_slice()[..TILE * PIXEL],
                    );
                }
            }
        }
    }
}

/// The first 64 bytes, or all that there are.
#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8]) -> u8x64<S> {
    match bytes.first_chunk::<64>() {
        Some(whole) => u8x64::from_slice(simd, whole),
        None => u8x64::from_fn(simd, |index| bytes.get(index).copied().unwrap_or(0)),
    }
}
