//! Attenuating a scan by a turned and scaled item. The formulas are part of the plan format.
//!
//! An item's rows are short, so its pixels are collected into blocks. Each stage then runs over a
//! whole block as a plain loop, which the compiler turns into vector code.

use fearless_simd::dispatch;

use super::level::level;
use super::scalar::{STEPS, exp2, greater, lerp_bytes, lesser, log2, round};
use super::texel::{Texel, metal, transmission};
use crate::geometry::{Affine, Size, Span};
use crate::pixels::{Canvas, Depth, PixelFormat};

/// Pixels in a block: enough to hide the loops' overhead, and few enough for the first-level cache.
const BLOCK: usize = 256;

/// Positions are written this many at a time: one of the widest vectors.
const CHUNK: usize = 16;

/// The longest side of an item. Its positions, in [`STEPS`], must be few enough to [`round`].
pub(crate) const MAX_ITEM_SIDE: u32 = 16_384;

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
    fn places(&self) -> [[f32; BLOCK + CHUNK]; 2] {
        let mut xs = [0.0; BLOCK + CHUNK];
        let mut ys = [0.0; BLOCK + CHUNK];
        let mut start = 0;
        for span in &self.spans {
            let len = (span.right - span.left) as usize;
            // Whole chunks are written, and the next span overwrites what is too much.
            for done in (0..len).step_by(CHUNK) {
                let first = (span.left + done as u32) as f32 + 0.5;
                let chunk: [f32; CHUNK] = std::array::from_fn(|index| first + index as f32);
                xs[start + done..][..CHUNK].copy_from_slice(&chunk);
                ys[start + done..][..CHUNK].fill(span.y as f32 + 0.5);
            }
            start += len;
        }
        [xs, ys]
    }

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
