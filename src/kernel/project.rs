//! Attenuating a scan by a turned and scaled item.

use fearless_simd::{dispatch, f32x4, prelude::*};

use crate::geometry::{Affine, Rect, Size};
use crate::pixels::{Canvas, PixelFormat};

/// How an item's transmission combines with the bag.
pub(crate) enum Fusion {
    Multiply,
    /// Per channel, the curves for the item and for the bag.
    Power {
        curves: Box<[[Curve; 2]; 3]>,
        air: f32,
    },
}

impl Fusion {
    pub fn power(item_weights: [f32; 3], air: f32) -> Self {
        Self::Power { curves: Box::new(item_weights.map(|weight| [Curve::new(weight), Curve::new(2.0 - weight)])), air }
    }

    #[inline(always)]
    fn fuse<S: Simd>(&self, simd: S, bag: f32x4<S>, item: f32x4<S>) -> f32x4<S> {
        match self {
            Self::Multiply => bag * item,
            Self::Power { curves, air } => {
                let relative = bag * air.recip();
                let channel = |c: usize| curves[c][0].at(item[c]) * curves[c][1].at(relative[c]);
                f32x4::simd_from(simd, [channel(0), channel(1), channel(2), 0.0]) * *air
            }
        }
    }
}

/// `x^exponent` as straight pieces between 0 and 1, since a `powf` per value would dwarf all else.
pub(crate) struct Curve([f32; Self::PIECES + 1]);

impl Curve {
    const PIECES: usize = 128;

    fn new(exponent: f32) -> Self {
        Self(std::array::from_fn(|knot| libm::powf(knot as f32 / Self::PIECES as f32, exponent)))
    }

    #[inline(always)]
    fn at(&self, x: f32) -> f32 {
        let scaled = x * Self::PIECES as f32;
        let piece = usize::from(scaled as u8).min(Self::PIECES - 1);
        self.0[piece] + (self.0[piece + 1] - self.0[piece]) * (scaled - piece as f32)
    }
}

/// Paints `region`. `item` holds red, green and blue transmission and cover, with no cover along
/// its border, and `to_item` maps the canvas's points into it.
pub(crate) fn project(
    canvas: Canvas<'_>,
    region: Rect,
    item: &[[f32; 4]],
    item_size: Size,
    to_item: Affine,
    fusion: &Fusion,
) {
    let job = Projection { region, item, item_size, to_item, fusion };
    // Naming the common pixel type lets the compiler drop the per-pixel choice of type.
    match canvas.view().format() {
        PixelFormat::RGB8 => dispatch!(super::level(), simd => job.run(simd, canvas, PixelFormat::RGB8)),
        format => dispatch!(super::level(), simd => job.run(simd, canvas, format)),
    }
}

struct Projection<'a> {
    region: Rect,
    item: &'a [[f32; 4]],
    item_size: Size,
    to_item: Affine,
    fusion: &'a Fusion,
}

impl Projection<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, mut canvas: Canvas<'_>, format: PixelFormat) {
        let Self { region, item, item_size, to_item, fusion } = *self;
        let (width, last) = (item_size[0] as usize, item_size.map(|side| (side - 1) as f32));
        let step = to_item.0.map(|row| row[0] as f32);
        for y in region.y..region.bottom() {
            let start = to_item.point([region.x as f32 + 0.5, y as f32 + 0.5]).map(|at| at - 0.5);
            for (dx, pixel) in canvas.run_mut(region.x, y, region.width).chunks_exact_mut(format.bytes()).enumerate() {
                let (u, v) = (start[0] + step[0] * dx as f32, start[1] + step[1] * dx as f32);
                if !(u >= 0.0 && u < last[0] && v >= 0.0 && v < last[1]) {
                    continue;
                }
                let (column, row) = (u as u32, v as u32);
                let near = &item[row as usize * width + column as usize..][..width + 2];
                let corners = [near[0], near[1], near[width], near[width + 1]];
                if corners.iter().all(|corner| corner[3] == 0.0) {
                    continue;
                }
                let [a, b, c, d] = corners.map(|corner| f32x4::simd_from(simd, corner));
                let (top, bottom) = (a + (b - a) * (u - column as f32), c + (d - c) * (u - column as f32));
                let item = top + (bottom - top) * (v - row as f32);

                let [red, green, blue] = format.read_rgb(pixel);
                let bag = f32x4::simd_from(simd, [red, green, blue, 0.0]);
                let fused = bag + (fusion.fuse(simd, bag, item) - bag) * item[3];
                format.write_colors(pixel, [fused[0], fused[1], fused[2]]);
            }
        }
    }
}
