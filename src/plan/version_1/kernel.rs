//! Attenuating a scan by a turned and scaled item.

use std::sync::LazyLock;

use fearless_simd::{dispatch, f32x4, i32x4, prelude::*};

use crate::geometry::{Affine, Size, Span};
use crate::kernel::level;
use crate::pixels::{Canvas, PixelFormat};

/// How an item's transmission combines with the bag.
pub(super) enum Fusion {
    Multiply,
    /// The item's curves and the bag's, for each channel.
    Power {
        curves: Box<[[Curve; 3]; 2]>,
        air: f32,
    },
}

impl Fusion {
    pub fn power(item_weights: [f32; 3], air: f32) -> Self {
        Self::Power {
            curves: Box::new([
                item_weights.map(Curve::new),
                item_weights.map(|weight| Curve::new(2.0 - weight)),
            ]),
            air,
        }
    }

    #[inline(always)]
    fn fuse<S: Simd>(&self, simd: S, bag: f32x4<S>, item: f32x4<S>) -> f32x4<S> {
        match self {
            Self::Multiply => bag * item,
            Self::Power { curves, air } => {
                Curve::apply(simd, &curves[0], item)
                    * Curve::apply(simd, &curves[1], bag * air.recip())
                    * *air
            }
        }
    }
}

/// `x^exponent` as straight pieces between 0 and 1, since a `powf` per value would dwarf all else.
///
/// Knots are even in `√x`, which puts more of them where the curve bends.
pub(super) struct Curve([f32; Self::PIECES + 1]);

impl Curve {
    const PIECES: usize = 64;

    fn new(exponent: f32) -> Self {
        static LOGS: LazyLock<[f32; Curve::PIECES + 1]> = LazyLock::new(|| {
            std::array::from_fn(|knot| {
                2.0 * libm::log2f((knot as f32 / Curve::PIECES as f32).max(1e-30))
            })
        });
        Self(LOGS.map(|log| libm::exp2f(log * exponent)))
    }

    #[inline(always)]
    fn apply<S: Simd>(simd: S, curves: &[Self; 3], x: f32x4<S>) -> f32x4<S> {
        let scaled = x.max_precise(0.0).sqrt() * Self::PIECES as f32;
        let pieces: i32x4<S> = scaled.min((Self::PIECES - 1) as f32).to_int();
        let knot = |channel: usize, offset: usize| {
            curves[channel].0[pieces[channel] as usize % Self::PIECES + offset]
        };
        let from = f32x4::simd_from(simd, [knot(0, 0), knot(1, 0), knot(2, 0), 0.0]);
        let to = f32x4::simd_from(simd, [knot(0, 1), knot(1, 1), knot(2, 1), 0.0]);
        from + (to - from) * (scaled - pieces.to_float::<f32x4<S>>())
    }
}

/// Paints one band of `region`. `item` holds three transmissions and the cover, with no cover along
/// its border, and `to_item` maps the canvas's points into it.
pub(super) fn project(
    canvas: Canvas<'_>,
    band: usize,
    region: &[Span],
    item: &[[f32; 4]],
    item_size: Size,
    to_item: Affine,
    fusion: &Fusion,
) {
    let job = Projection {
        band,
        region,
        item,
        item_size,
        to_item,
        fusion,
    };
    // Naming the common pixel type lets the compiler drop the per-pixel choice of type.
    match canvas.view().format() {
        PixelFormat::RGB8 => {
            dispatch!(level(), simd => job.run(simd, canvas, PixelFormat::RGB8))
        }
        format => dispatch!(level(), simd => job.run(simd, canvas, format)),
    }
}

struct Projection<'a> {
    band: usize,
    region: &'a [Span],
    item: &'a [[f32; 4]],
    item_size: Size,
    to_item: Affine,
    fusion: &'a Fusion,
}

impl Projection<'_> {
    #[inline(always)]
    fn run<S: Simd>(&self, simd: S, mut canvas: Canvas<'_>, format: PixelFormat) {
        let Self {
            band,
            region,
            item,
            item_size,
            to_item,
            fusion,
        } = *self;
        let width = item_size[0] as usize;
        let last = item_size.map(|side| u64::from(side - 1));
        // Positions step in fixed point, as converting floats to integers is slow.
        let fixed = |value: f64| (value * f64::from(1 << 24)) as i64;
        let fraction = |value: i64| (value & 0xff_ffff) as i32 as f32 / (1 << 24) as f32;
        let step = to_item.0.map(|row| fixed(row[0]));
        for span in region {
            let mut next = to_item
                .point([span.left as f32 + 0.5, span.y as f32 + 0.5])
                .map(|at| fixed(f64::from(at) - 0.5));
            for pixel in canvas
                .run_mut(span.left, span.y, span.right - span.left)
                .chunks_exact_mut(format.bytes())
            {
                let [u, v] = next;
                next = [u.wrapping_add(step[0]), v.wrapping_add(step[1])];
                let column = (u >> 24) as u64;
                let row = (v >> 24) as u64;
                if column >= last[0] || row >= last[1] {
                    continue;
                }
                let near = &item[row as usize * width + column as usize..][..width + 2];
                let [a, b, c, d] = [near[0], near[1], near[width], near[width + 1]].map(
                    #[inline(always)]
                    |corner| f32x4::simd_from(simd, corner),
                );
                let top = a + (b - a) * fraction(u);
                let bottom = c + (d - c) * fraction(u);
                let item = top + (bottom - top) * fraction(v);
                if item[3] == 0.0 {
                    continue;
                }
                let [red, green, blue] = format.read_band(pixel, band);
                let bag = f32x4::simd_from(simd, [red, green, blue, 0.0]);
                let fused = bag + (fusion.fuse(simd, bag, item) - bag) * item[3];
                if format == PixelFormat::RGB8 {
                    let rounded: i32x4<S> = (fused + 0.5).min(255.0).to_int();
                    pixel.copy_from_slice(&[rounded[0] as u8, rounded[1] as u8, rounded[2] as u8]);
                } else {
                    format.write_band(pixel, band, [fused[0], fused[1], fused[2]]);
                }
            }
        }
    }
}
