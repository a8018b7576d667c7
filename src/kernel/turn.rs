//! Turning an image by a quarter.

use fearless_simd::{dispatch, prelude::*};

use super::lanes::Packing;
use super::level::level;
use super::prefetch::{CACHE_LINE, prefetch};
use crate::pixels::Scan;

/// The pixels of 32 bits in the widest vector. Wider pixels are turned in strips of as many.
const TILE: usize = 16;

/// Input rows that are turned together. Their cache lines then stay until they are used up.
const BAND: usize = 64;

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

    /// Turns squares that have a vector in each row.
    #[inline(always)]
    fn by_vectors<S: Simd, const PIXEL: usize>(mut self, simd: S) {
        let side = S::u32s::LEN;
        let packing = Packing::new(simd, PIXEL);
        // The last square of a side overlaps the one before it.
        for band in (0..self.height).step_by(BAND) {
            for left in (0..self.width).step_by(side) {
                let left = left.min(self.width - side);
                for column in (band..self.height.min(band + BAND)).step_by(side) {
                    let column = column.min(self.height - side);
                    self.turn_square::<S, PIXEL>(simd, &packing, column, left);
                }
            }
        }
    }

    /// Widens the pixels to 32 bits, and transposes them by rounds of interleaving.
    #[inline(always)]
    fn turn_square<S: Simd, const PIXEL: usize>(
        &mut self,
        simd: S,
        packing: &Packing<S>,
        column: usize,
        left: usize,
    ) {
        let side = S::u32s::LEN;
        let mut square = [S::u32s::splat(simd, 0); TILE];
        for (offset, vector) in square[..side].iter_mut().enumerate() {
            let pixels =
                &self.input[(self.rows(column + offset, left).0 * self.width + left) * PIXEL..];
            prefetch(simd, pixels.as_ptr().wrapping_add(2 * CACHE_LINE));
            *vector = packing.load(simd, pixels);
        }
        for _ in 0..side.ilog2() {
            let before = square;
            for (index, pair) in square[..side].as_chunks_mut().0.iter_mut().enumerate() {
                *pair = before[index].interleave(before[index + side / 2]).into();
            }
        }
        for (offset, &vector) in square[..side].iter().enumerate() {
            let start = (self.rows(column, left + offset).1 * self.height + column) * PIXEL;
            prefetch(
                simd,
                self.output.as_ptr().wrapping_add(start + BAND * PIXEL),
            );
            // What a whole vector spills is overwritten by the next square, unless the row ends.
            match column + 2 * side <= self.height && PIXEL > 1 {
                true => packing.store_ahead(vector, &mut self.output[start..][..S::u8s::LEN]),
                false => packing.store(vector, &mut self.output[start..][..side * PIXEL]),
            }
        }
    }
}
