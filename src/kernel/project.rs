//! Attenuating a scan by a turned and scaled item. The formulas are part of the plan format.
//!
//! An item's rows are short, so its pixels are collected into blocks. Each stage then runs over a
//! whole block as a plain loop, which the compiler turns into vector code.

use fearless_simd::dispatch;

use super::level::level;
use crate::geometry::{Affine, Size, Span};
use crate::pixels::{Canvas, Depth, PixelFormat};

/// Pixels in a block: enough to hide the loops' overhead, and few enough for the first-level cache.
const BLOCK: usize = 256;

/// From here up an `f32` steps by 1, so that adding it rounds, and the low bits are the integer.
const WHOLE: f32 = 8_388_608.0;

/// Positions between texels are counted in this many steps.
const STEPS: u32 = 256;

/// The longest side of an item. Its positions, in [`STEPS`], must stay below [`WHOLE`].
pub(crate) const MAX_ITEM_SIDE: u32 = 16_384;

/// One pixel of an item: three transmissions, then how much of the pixel is the item's.
///
/// Transmissions are stored as their square roots, which keeps detail in steel.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Texel([u8; 4]);

impl Texel {
    /// Nothing of the item.
    pub const BLANK: Self = Self([255, 255, 255, 0]);

    /// From values between 0 and 1.
    pub fn new(transmission: [f32; 3], cover: f32) -> Self {
        let [red, green, blue] = transmission.map(f32::sqrt);
        Self([red, green, blue, cover].map(|value| (value * 255.0 + 0.5) as u8))
    }

    pub fn transmission(self) -> [f32; 3] {
        [0, 1, 2].map(|lane| transmission(self.0[lane].into()))
    }
}

/// From a stored square root. 255 gives exactly 1, so that a blank texel changes nothing.
#[inline(always)]
fn transmission(root: f32) -> f32 {
    const FULL: f32 = 255.0 * 255.0;
    1.0 - (FULL - root * root) * (1.0 / FULL)
}

/// How metallic a pixel of an item is, from 0 to 1. Scanners draw metal dark in red.
#[inline(always)]
pub(crate) fn metal(red_transmission: f32) -> f32 {
    /// Steel that passes this fraction of the red is as blue as steel gets.
    const SOLID: f32 = 0.3;
    lesser((1.0 - red_transmission) * (1.0 / (1.0 - SOLID)), 1.0)
}

/// How an item's transmission combines with the bag. `air` is in the image's own scale.
#[derive(Clone, Copy)]
pub(crate) enum Fusion {
    Multiply,
    /// Behind metal, the bag's distance from air counts only by its weight in each channel.
    Weighted {
        bag_weights: [f32; 3],
        air: f32,
    },
    /// `item^w · (bag / air)^(2 − w) · air`, as far as the item covers.
    Power {
        item_weights: [f32; 3],
        air: f32,
    },
}

/// One band of an item, with a blank border, and the map from the canvas's points into it.
#[derive(Clone, Copy)]
pub(crate) struct Texture<'a> {
    pub texels: &'a [Texel],
    pub size: Size,
    pub from_canvas: Affine,
}

/// Paints one band of `region`.
pub(crate) fn project(
    mut canvas: Canvas<'_>,
    band: usize,
    region: &[Span],
    texture: Texture<'_>,
    fusion: Fusion,
) {
    let format = canvas.view().format();
    let mut block = Block::new(format);
    let mut paint = |block: &mut Block| {
        dispatch!(level(), _ => block.paint(&mut canvas, band, texture, fusion));
    };
    for &(mut span) in region {
        while span.left < span.right {
            let room = (BLOCK - block.len) as u32;
            let right = span.right.min(span.left + room);
            block.spans.push(Span { right, ..span });
            block.len += (right - span.left) as usize;
            span.left = right;
            if block.len == BLOCK {
                paint(&mut block);
            }
        }
    }
    paint(&mut block);
}

type Lane = [f32; BLOCK];

struct Block {
    format: PixelFormat,
    spans: Vec<Span>,
    len: usize,
    /// The canvas's pixels, packed.
    bytes: Vec<u8>,
}

impl Block {
    fn new(format: PixelFormat) -> Self {
        Self {
            format,
            spans: Vec::with_capacity(BLOCK),
            len: 0,
            bytes: vec![0; BLOCK * format.bytes()],
        }
    }

    /// Paints the collected pixels, and leaves the block empty.
    #[inline(always)]
    fn paint(
        &mut self,
        canvas: &mut Canvas<'_>,
        band: usize,
        texture: Texture<'_>,
        fusion: Fusion,
    ) {
        let texels = self.sample(texture);
        let mut start = 0;
        for span in &self.spans {
            let run = canvas.run_mut(span.left, span.y, span.right - span.left);
            self.bytes[start..][..run.len()].copy_from_slice(run);
            start += run.len();
        }
        let mut lanes = self.unpack(band);
        for (index, lane) in lanes.iter_mut().enumerate() {
            fuse(lane, index, &texels, fusion);
        }
        self.pack(band, &lanes);
        let mut start = 0;
        for span in self.spans.drain(..) {
            let run = canvas.run_mut(span.left, span.y, span.right - span.left);
            run.copy_from_slice(&self.bytes[start..][..run.len()]);
            start += run.len();
        }
        self.len = 0;
    }

    /// The item at each pixel, by bilinear interpolation.
    #[inline(always)]
    fn sample(&self, texture: Texture<'_>) -> [u32; BLOCK] {
        let [xs, ys] = self.places();
        let width = texture.size[0];
        let position = |axis: usize, index: usize| {
            let [by_x, by_y, offset] = texture.from_canvas.0[axis].map(|value| value as f32);
            let at = by_x * xs[index] + by_y * ys[index] + (offset - 0.5);
            // Just short of the last texel, so that the next one exists.
            let last = ((texture.size[axis] - 1) * STEPS - 1) as f32;
            round(lesser(greater(at * STEPS as f32, 0.0), last))
        };
        let mut starts = [0u32; BLOCK];
        let mut across = [0u32; BLOCK];
        let mut down = [0u32; BLOCK];
        for index in 0..BLOCK {
            let x = position(0, index);
            let y = position(1, index);
            starts[index] = y / STEPS * width + x / STEPS;
            across[index] = x % STEPS;
            down[index] = y % STEPS;
        }

        // Two neighbours are one load.
        let mut tops = [0u64; BLOCK];
        let mut bottoms = [0u64; BLOCK];
        let bytes: &[u8] = bytemuck::cast_slice(texture.texels);
        let row = size_of::<Texel>() * width as usize;
        for index in 0..self.len.min(BLOCK) {
            let near =
                &bytes[size_of::<Texel>() * starts[index] as usize..][..row + size_of::<u64>()];
            let pair = |bytes: &[u8]| {
                bytes
                    .first_chunk()
                    .map_or(0, |&pair| u64::from_le_bytes(pair))
            };
            tops[index] = pair(near);
            bottoms[index] = pair(&near[row..]);
        }

        let mut texels = [0; BLOCK];
        for index in 0..BLOCK {
            let between = |pair: u64| lerp_bytes(pair as u32, (pair >> 32) as u32, across[index]);
            texels[index] = lerp_bytes(between(tops[index]), between(bottoms[index]), down[index]);
        }
        texels
    }

    /// The centre of each pixel, in x and in y.
    #[inline(always)]
    fn places(&self) -> [[f32; BLOCK + Self::CHUNK]; 2] {
        let mut xs = [0.0; BLOCK + Self::CHUNK];
        let mut ys = [0.0; BLOCK + Self::CHUNK];
        let mut start = 0;
        for span in &self.spans {
            let len = (span.right - span.left) as usize;
            // Whole chunks are written, and the next span overwrites what is too much.
            for done in (0..len).step_by(Self::CHUNK) {
                let first = (span.left + done as u32) as f32 + 0.5;
                let chunk: [f32; Self::CHUNK] = std::array::from_fn(|index| first + index as f32);
                xs[start + done..][..Self::CHUNK].copy_from_slice(&chunk);
                ys[start + done..][..Self::CHUNK].fill(span.y as f32 + 0.5);
            }
            start += len;
        }
        [xs, ys]
    }

    const CHUNK: usize = 16;

    /// One lane for each value of the band. The common types have loops that vectorise.
    #[inline(always)]
    fn unpack(&self, band: usize) -> [Lane; 3] {
        let mut lanes = [[0.0; BLOCK]; 3];
        let [red, green, blue] = &mut lanes;
        if self.format == PixelFormat::RGB8 {
            let pixels = &self.bytes.as_chunks::<3>().0[..BLOCK];
            for index in 0..BLOCK {
                red[index] = pixels[index][0].into();
                green[index] = pixels[index][1].into();
                blue[index] = pixels[index][2].into();
            }
        } else if self.is_grey_u8() {
            red.iter_mut()
                .zip(&self.bytes)
                .for_each(|(value, &byte)| *value = byte.into());
            *green = *red;
            *blue = *red;
        } else {
            let pixels = self.bytes.chunks_exact(self.format.bytes());
            for (index, pixel) in pixels.take(self.len).enumerate() {
                [red[index], green[index], blue[index]] = self.format.read_band(pixel, band);
            }
        }
        lanes
    }

    #[inline(always)]
    fn pack(&mut self, band: usize, [red, green, blue]: &[Lane; 3]) {
        let to_byte = |value: f32| round(lesser(value, 255.0)) as u8;
        if self.format == PixelFormat::RGB8 {
            let pixels = &mut self.bytes.as_chunks_mut::<3>().0[..BLOCK];
            for index in 0..BLOCK {
                pixels[index] = [
                    to_byte(red[index]),
                    to_byte(green[index]),
                    to_byte(blue[index]),
                ];
            }
        } else if self.is_grey_u8() {
            for (index, byte) in self.bytes[..BLOCK].iter_mut().enumerate() {
                *byte = to_byte(crate::pixels::luma([red[index], green[index], blue[index]]));
            }
        } else {
            let pixels = self.bytes.chunks_exact_mut(self.format.bytes());
            for (index, pixel) in pixels.take(self.len).enumerate() {
                self.format
                    .write_band(pixel, band, [red[index], green[index], blue[index]]);
            }
        }
    }

    fn is_grey_u8(&self) -> bool {
        self.format.depth() == Depth::U8 && self.format.channels() == 1
    }
}

/// Combines one lane of the bag with the same lane of the item.
#[inline(always)]
fn fuse(bag: &mut Lane, lane: usize, texels: &[u32; BLOCK], fusion: Fusion) {
    let byte = |texel: u32, lane: usize| (texel >> (8 * lane) & 0xff) as i32 as f32;
    let pairs = bag.iter_mut().zip(texels);
    match fusion {
        Fusion::Multiply => {
            for (value, &texel) in pairs {
                *value *= transmission(byte(texel, lane));
            }
        }
        Fusion::Weighted { bag_weights, air } => {
            let hidden = 1.0 - bag_weights[lane];
            for (value, &texel) in pairs {
                let lift =
                    hidden * metal(transmission(byte(texel, 0))) * greater(air - *value, 0.0);
                *value = (*value + lift) * transmission(byte(texel, lane));
            }
        }
        Fusion::Power { item_weights, air } => {
            let weight = item_weights[lane];
            for (value, &texel) in pairs {
                let item = weight * log2(transmission(byte(texel, lane)));
                let fused = air * exp2(item + (2.0 - weight) * log2(*value * (1.0 / air)));
                *value += (fused - *value) * (byte(texel, 3) * (1.0 / 255.0));
            }
        }
    }
}

/// Interpolates four bytes at once, two in each half, by `weight` in [`STEPS`].
#[inline(always)]
fn lerp_bytes(a: u32, b: u32, weight: u32) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    const HALF: u32 = 0x0080_0080;
    // `a · (STEPS − weight) + b · weight` with one product. What wraps on the way unwraps in the sum.
    let mix =
        |a: u32, b: u32| (a * STEPS + HALF).wrapping_add(b.wrapping_sub(a).wrapping_mul(weight));
    (mix(a & EVEN, b & EVEN) >> 8 & EVEN) | (mix(a >> 8 & EVEN, b >> 8 & EVEN) & !EVEN)
}

/// The nearest integer to a value from 0 up to [`WHOLE`]. `as` saturates, which is slow in vectors.
#[inline(always)]
fn round(value: f32) -> u32 {
    (value + WHOLE).to_bits().wrapping_sub(WHOLE.to_bits())
}

/// Unlike `f32::min` this is one instruction. NaN gives `limit`.
#[inline(always)]
fn lesser(value: f32, limit: f32) -> f32 {
    if value < limit { value } else { limit }
}

#[inline(always)]
fn greater(value: f32, limit: f32) -> f32 {
    if value > limit { value } else { limit }
}

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: i32 = f32::MAX_EXP - 1;

/// To within 0.0002. Values too dark to matter count as a tiny one.
#[inline(always)]
fn log2(value: f32) -> f32 {
    const TINY: f32 = 1e-9;
    /// A least-squares fit of `log2(1 + x) / x` from 0 to 1.
    const SERIES: [f32; 4] = [1.438_545_4, -0.678_071_5, 0.323_610_5, -0.084_273_2];
    let bits = greater(value, TINY).to_bits();
    let exponent = (bits >> MANTISSA_BITS) as i32 - EXPONENT_BIAS;
    let x = f32::from_bits(bits & ((1 << MANTISSA_BITS) - 1) | 1f32.to_bits()) - 1.0;
    exponent as f32 + x * (SERIES[0] + x * (SERIES[1] + x * (SERIES[2] + x * SERIES[3])))
}

/// To within 0.1%.
#[inline(always)]
fn exp2(value: f32) -> f32 {
    /// Far beyond any image, and within what an `f32`'s exponent holds.
    const LIMIT: f32 = 100.0;
    /// The first terms of the Taylor series.
    const SERIES: [f32; 3] = [std::f32::consts::LN_2, 0.240_226_5, 0.055_504_1];
    let value = lesser(greater(value, -LIMIT), LIMIT);
    let exponent = round(value + EXPONENT_BIAS as f32);
    let x = value - (exponent as i32 - EXPONENT_BIAS) as f32;
    f32::from_bits(exponent << MANTISSA_BITS)
        * (1.0 + x * (SERIES[0] + x * (SERIES[1] + x * SERIES[2])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_are_as_close_as_they_claim() {
        for value in (1..4000).map(|step| step as f32 / 1000.0) {
            assert!((log2(value) - value.log2()).abs() < 2e-4, "{value}");
            assert!(
                (exp2(-value) / (-value).exp2() - 1.0).abs() < 1e-3,
                "{value}"
            );
        }
    }

    #[test]
    fn four_bytes_interpolate_as_each_does_alone() {
        for (a, b) in [
            ([0, 255, 7, 255], [255, 0, 200, 255]),
            ([255, 1, 0, 9], [0, 2, 0, 8]),
        ] {
            for weight in 0..STEPS {
                let one = |lane: usize| {
                    (u32::from(a[lane]) * (STEPS - weight) + u32::from(b[lane]) * weight + 128)
                        / STEPS
                };
                let all = lerp_bytes(u32::from_le_bytes(a), u32::from_le_bytes(b), weight);
                assert_eq!(all.to_le_bytes().map(u32::from), [0, 1, 2, 3].map(one));
            }
        }
    }
}
