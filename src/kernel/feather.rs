//! Soft edges: a patch is painted in full, and its margins then fade back to what they were.
//!
//! Both blends are linear in α, so this is the same as painting with less of it there.

use fearless_simd::{dispatch, prelude::*};

use super::arithmetic::Arithmetic;
use super::blend::{Blend, Mix};
use super::level::level;
use super::vector::{WIDEST, load_short, vector};
use crate::geometry::Rect;
use crate::pixels::{Canvas, Depth, PixelFormat, Scan, View};

/// A rectangle's pixels before a patch is painted there.
pub(crate) struct Feather {
    before: Scan,
    rect: Rect,
    /// The distance from the edge at which the patch has its full weight.
    width: f32,
}

impl Feather {
    pub fn before(image: View<'_>, rect: Rect, width: f32) -> Self {
        Self {
            before: image.crop(rect).to_scan(),
            rect,
            width,
        }
    }

    /// How much of the old pixels comes back, this many pixels into a side of length `side`.
    fn weight(&self, at: u32, side: u32) -> f32 {
        let distance = at.min(side - 1 - at) as f32 + 0.5;
        (1.0 - distance / self.width).max(0.0)
    }

    pub fn fade(&self, mut canvas: Canvas<'_>) {
        let Self { rect, .. } = *self;
        let before = self.before.view();
        for y in 0..rect.height {
            let mix = Mix {
                blend: Blend::Alpha,
                alpha: self.weight(y, rect.height),
                white: 1.0,
            };
            let row = before.crop(Rect::new(0, y, rect.width, 1));
            mix.over(
                canvas.reborrow(),
                row,
                Rect::new(rect.x, rect.y + y, rect.width, 1),
            );
        }
        match before.format().depth() {
            Depth::U8 => dispatch!(level(), simd => self.fade_columns::<_, u8>(simd, canvas)),
            Depth::U16 => dispatch!(level(), simd => self.fade_columns::<_, u16>(simd, canvas)),
            Depth::F32 => dispatch!(level(), simd => self.fade_columns::<_, f32>(simd, canvas)),
        }
    }

    #[inline(always)]
    fn fade_columns<S: Simd, T: Arithmetic>(&self, simd: S, mut canvas: Canvas<'_>) {
        let lanes = S::u8s::LEN;
        let before = self.before.view();
        let tables = self.column_weights::<T>(before.format(), lanes);
        for y in 0..self.rect.height {
            let row = canvas.run_mut(self.rect.x, self.rect.y + y, self.rect.width);
            let vectors = row.chunks_mut(lanes).zip(before.row(y).chunks(lanes));
            for ((now, old), table) in vectors.zip(&tables) {
                let Some([even, odd]) = table else { continue };
                let weights = [vector(simd, even, 0), vector(simd, odd, 0)];
                if now.len() == lanes {
                    T::lerp(simd, vector(simd, now, 0), vector(simd, old, 0), weights)
                        .store_slice(now);
                } else {
                    let mixed =
                        T::lerp(simd, load_short(simd, now), load_short(simd, old), weights);
                    now.copy_from_slice(&mixed.as_slice()[..old.len()]);
                }
            }
        }
    }

    /// For each vector of a row, its weights, unless all are 0.
    fn column_weights<T: Arithmetic>(
        &self,
        format: PixelFormat,
        lanes: usize,
    ) -> Vec<Option<[[u8; WIDEST]; 2]>> {
        let per_vector = lanes / size_of::<T>();
        let values = self.rect.width as usize * format.channels();
        let mut tables = vec![None; values.div_ceil(per_vector)];
        for x in 0..self.rect.width {
            let weight = self.weight(x, self.rect.width);
            let first = x as usize * format.channels();
            for value in (first..first + format.colors()).filter(|_| weight > 0.0) {
                let table = tables[value / per_vector].get_or_insert([[0; WIDEST]; 2]);
                T::put_weight(table, value % per_vector, weight);
            }
        }
        tables
    }
}
