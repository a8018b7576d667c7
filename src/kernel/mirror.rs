//! Flipping an image where it lies, which takes half the memory traffic of a copy.

use fearless_simd::{dispatch, prelude::*};

use super::level::level;
use super::prefetch::prefetch;
use super::vector::vector;
use crate::pixels::Scan;

/// Mirrors a scan that has pixels, in x, in y or in both.
pub(super) fn mirror(scan: &mut Scan, in_x: bool, in_y: bool) {
    let pixel = scan.format().bytes();
    let width = scan.size()[0] as usize;
    let mut rows = scan.bytes_mut().chunks_exact_mut(width * pixel);
    dispatch!(level(), simd => {
        let reverser = Reverser::new(simd, pixel);
        while let Some(top) = rows.next() {
            if let Some(bottom) = in_y.then(|| rows.next_back()).flatten() {
                top.swap_with_slice(bottom);
                if in_x {
                    reverser.reverse(bottom);
                }
            }
            if in_x {
                reverser.reverse(top);
            }
        }
    });
}

/// Reverses a row by swapping a vector from each end, going inwards.
struct Reverser<S: Simd> {
    simd: S,
    pixel: usize,
    /// The bytes of the whole pixels in a vector. The others are junk, on the inner side.
    step: usize,
    to_left: S::u8s,
    to_right: S::u8s,
}

impl<S: Simd> Reverser<S> {
    #[inline(always)]
    fn new(simd: S, pixel: usize) -> Self {
        let step = S::u8s::LEN / pixel * pixel;
        let junk = S::u8s::LEN % pixel;
        let reversed = |byte: usize| step - pixel - byte % step / pixel * pixel + byte % pixel;
        let to_left = S::u8s::from_fn(simd, |byte| (reversed(byte) + junk) as u8);
        Self {
            simd,
            pixel,
            step,
            to_left,
            to_right: S::u8s::from_fn(simd, |byte| reversed(byte.saturating_sub(junk)) as u8),
        }
    }

    /// What belongs this far from the left end, and this far from the right.
    #[inline(always)]
    fn swapped(&self, row: &[u8], done: usize) -> (S::u8s, S::u8s) {
        let left = &row[done..];
        let right = &row[row.len() - done - S::u8s::LEN..];
        (
            vector(self.simd, right, 0).swizzle_dyn(self.to_left),
            vector(self.simd, left, 0).swizzle_dyn(self.to_right),
        )
    }

    #[inline(always)]
    fn reverse(&self, row: &mut [u8]) {
        let lanes = S::u8s::LEN;
        let step = self.step;
        let len = row.len();
        if len < lanes {
            row.reverse();
            return row.chunks_exact_mut(self.pixel).for_each(<[u8]>::reverse);
        }
        let mut done = 0;
        let (mut left, mut right) = self.swapped(row, 0);
        while 2 * (done + step) < len {
            // The next pair is read first, since this pair's junk lands on it.
            let next = self.swapped(row, done + step);
            prefetch(self.simd, row.as_ptr().wrapping_add(len + 2 * done));
            prefetch(self.simd, row.as_ptr().wrapping_add(len + 2 * done + step));
            left.store_slice(&mut row[done..][..lanes]);
            right.store_slice(&mut row[len - done - lanes..][..lanes]);
            ((left, right), done) = (next, done + step);
        }
        row[done..][..step].copy_from_slice(&left.as_slice()[..step]);
        row[len - done - step..][..step].copy_from_slice(&right.as_slice()[lanes - step..]);
    }
}
