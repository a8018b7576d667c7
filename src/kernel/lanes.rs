//! Pixels as vectors with one lane for each.

use fearless_simd::prelude::*;

use super::scalar::WHOLE;
use super::vector::{WIDEST, vector};
use crate::pixels::{Depth, PixelFormat};

/// One [band](PixelFormat::bands) of some pixels, in the image's own scale.
pub(super) type Band<S> = [<S as Simd>::f32s; 3];

/// 0, 1, 2 and so on.
#[inline(always)]
pub(super) fn counting<S: Simd>(simd: S) -> S::i32s {
    S::i32s::from_fn(simd, |lane| lane as i32)
}

/// Moves pixels of up to four bytes between a row and lanes of 32 bits.
pub(super) struct Packing<S: Simd> {
    pixel: usize,
    widen: S::u8s,
    narrow: S::u8s,
}

impl<S: Simd> Packing<S> {
    #[inline(always)]
    pub fn new(simd: S, pixel: usize) -> Self {
        let [widen, narrow] = &SHUFFLES[pixel - 1];
        Self {
            pixel,
            widen: vector(simd, widen, 0),
            narrow: vector(simd, narrow, 0),
        }
    }

    /// The first pixels of `row`, which may be short.
    #[inline(always)]
    pub fn load(&self, simd: S, row: &[u8]) -> S::u32s {
        let bytes = match row.get(..S::u8s::LEN) {
            Some(whole) => S::u8s::from_slice(simd, whole),
            None => vector(simd, &padded(row), 0),
        };
        bytes.swizzle_dyn(self.widen).bitcast()
    }

    /// Writes as many pixels as `row` has room for.
    #[inline(always)]
    pub fn store(&self, pixels: S::u32s, row: &mut [u8]) {
        let bytes = pixels.to_bytes().swizzle_dyn(self.narrow);
        let len = S::u32s::LEN * self.pixel;
        match row.get_mut(..len) {
            Some(whole) => whole.copy_from_slice(&bytes.as_slice()[..len]),
            None => store_short(bytes, row),
        }
    }

    /// The same, but it may overwrite later pixels of `row`.
    #[inline(always)]
    pub fn store_ahead(&self, pixels: S::u32s, row: &mut [u8]) {
        match row.get_mut(..S::u8s::LEN) {
            Some(whole) => pixels
                .to_bytes()
                .swizzle_dyn(self.narrow)
                .store_slice(whole),
            None => self.store(pixels, row),
        }
    }
}

/// Out of line, or the compiler merges it with the usual case into a call of `memcpy`.
#[cold]
#[inline(never)]
fn padded(row: &[u8]) -> [u8; WIDEST] {
    let mut bytes = [0; WIDEST];
    bytes[..row.len()].copy_from_slice(row);
    bytes
}

#[cold]
#[inline(never)]
fn store_short<S: Simd>(bytes: impl SimdBase<S, Element = u8>, row: &mut [u8]) {
    row.copy_from_slice(&bytes.as_slice()[..row.len()]);
}

/// For pixels of one to four bytes, the shuffles that widen and narrow them.
static SHUFFLES: [[[u8; WIDEST]; 2]; 4] = {
    let mut shuffles = [[[0; WIDEST]; 2]; 4];
    let mut index = 0;
    while index < 4 * WIDEST {
        let pixel = index / WIDEST + 1;
        let byte = index % WIDEST;
        shuffles[pixel - 1][0][byte] = (byte / 4 * pixel + byte % 4 % pixel) as u8;
        shuffles[pixel - 1][1][byte] = ((byte / pixel * 4 + byte % pixel) % WIDEST) as u8;
        index += 1;
    }
    shuffles
};

/// Replaces the colours of a row with what `formula` makes of them. It is told the first pixel's
/// column and the band, and its values must lie within the pixel type's range.
#[inline(always)]
pub(super) fn map_bands<S: Simd>(
    simd: S,
    row: &mut [u8],
    format: PixelFormat,
    formula: impl Fn(Band<S>, usize, usize) -> Band<S>,
) {
    if format == PixelFormat::RGB8 {
        return map_bytes::<S, 3>(simd, row, formula);
    }
    if format.depth() == Depth::U8 && format.channels() == 1 {
        return map_bytes::<S, 1>(simd, row, formula);
    }
    let lanes = S::f32s::LEN;
    for (index, pixels) in row.chunks_mut(lanes * format.bytes()).enumerate() {
        for band in 0..format.bands() {
            let mut values = [S::f32s::splat(simd, 0.0); 3];
            for (lane, pixel) in pixels.chunks_exact(format.bytes()).enumerate() {
                [values[0][lane], values[1][lane], values[2][lane]] = format.read_band(pixel, band);
            }
            let [red, green, blue] = formula(values, index * lanes, band);
            for (lane, pixel) in pixels.chunks_exact_mut(format.bytes()).enumerate() {
                format.write_band(pixel, band, [red[lane], green[lane], blue[lane]]);
            }
        }
    }
}

#[inline(always)]
fn map_bytes<S: Simd, const PIXEL: usize>(
    simd: S,
    row: &mut [u8],
    formula: impl Fn(Band<S>, usize, usize) -> Band<S>,
) {
    let packing = Packing::new(simd, PIXEL);
    for x in (0..row.len() / PIXEL).step_by(S::f32s::LEN) {
        let row = &mut row[x * PIXEL..];
        let pixels: S::i32s = packing.load(simd, row).bitcast();
        let values = [
            (pixels & 0xff).to_float(),
            (pixels >> 8 & 0xff).to_float(),
            (pixels >> 16 & 0xff).to_float(),
        ];
        let [red, green, blue] = formula(values, x, 0);
        // The sum's low byte is the rounded value, and its other bits end up past the pixel.
        let packed = (red + WHOLE).to_bits()
            | (green + WHOLE).to_bits() << 8
            | (blue + WHOLE).to_bits() << 16;
        packing.store(packed, row);
    }
}
