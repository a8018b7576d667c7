//! Splitting a row of pixels into one for each channel.

use fearless_simd::dispatch;

use super::level::level;
use crate::pixels::Depth;

/// Writes the channels of `row` to `out`, one after another. There are 2 to 4.
pub(crate) fn split_planes(row: &[u8], depth: Depth, channels: usize, out: &mut [u8]) {
    match (depth, channels) {
        (Depth::U8, 3) => dispatch!(level(), _ => split_three(row, out)),
        (Depth::U8, _) => split::<1>(row, channels, out),
        (Depth::U16, _) => split::<2>(row, channels, out),
        (Depth::F32, _) => split::<4>(row, channels, out),
    }
}

/// The compiler turns this shape of loop into shuffles.
#[inline(always)]
fn split_three(row: &[u8], out: &mut [u8]) {
    let pixels = row.as_chunks::<3>().0;
    let (reds, rest) = out.split_at_mut(pixels.len());
    let (greens, blues) = rest.split_at_mut(pixels.len());
    for (((pixel, red), green), blue) in pixels.iter().zip(reds).zip(greens).zip(blues) {
        [*red, *green, *blue] = [pixel[0], pixel[1], pixel[2]];
    }
}

fn split<const BYTES: usize>(row: &[u8], channels: usize, out: &mut [u8]) {
    let values = row.as_chunks::<BYTES>().0;
    let planes = out
        .as_chunks_mut::<BYTES>()
        .0
        .chunks_exact_mut(values.len() / channels);
    for (channel, plane) in planes.enumerate() {
        for (out, pixel) in plane.iter_mut().zip(values.chunks_exact(channels)) {
            *out = pixel[channel];
        }
    }
}
