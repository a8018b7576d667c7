//! Blending one rectangle of pixels into another, in place.

use fearless_simd::{dispatch, prelude::*};
use serde::{Deserialize, Serialize};

use super::arithmetic::Arithmetic;
use super::level::level;
use super::prefetch::{CACHE_LINE, prefetch};
use super::vector::{WIDEST, load_short, vector};
use crate::geometry::{Rect, Span};
use crate::pixels::{Canvas, Depth, PixelFormat, View};

/// How a patch combines with the pixels under it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blend {
    /// The paper's mixup: `α·patch + (1 − α)·image`.
    #[default]
    Alpha,
    /// Attenuation by the Beer–Lambert law: `image · (1 − α + α·patch)`, with white as 1.
    /// It never brightens, and a blank patch changes nothing.
    Transmit,
}

/// A blend with its parameters. Alpha channels are left alone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mix {
    pub blend: Blend,
    pub alpha: f32,
    pub white: f32,
}

enum Patch<'a> {
    /// A part of the canvas itself, read as it stood before the blend.
    Own(Rect),
    Other(View<'a>),
}

impl Mix {
    /// Blends one part of the canvas into another, which it may overlap.
    pub fn within(self, canvas: Canvas<'_>, from: Rect, to: Rect) {
        self.run(canvas, Patch::Own(from), to);
    }

    /// Blends a patch of the size of `to` and the canvas's pixel type.
    pub fn over(self, canvas: Canvas<'_>, patch: View<'_>, to: Rect) {
        self.run(canvas, Patch::Other(patch), to);
    }

    fn run(self, canvas: Canvas<'_>, patch: Patch<'_>, to: Rect) {
        if self.alpha == 0.0 || to.area() == 0 {
            return;
        }
        match canvas.view().format().depth() {
            Depth::U8 => {
                dispatch!(level(), simd => self.run_as::<_, u8>(simd, canvas, patch, to))
            }
            Depth::U16 => {
                dispatch!(level(), simd => self.run_as::<_, u16>(simd, canvas, patch, to))
            }
            Depth::F32 => {
                dispatch!(level(), simd => self.run_as::<_, f32>(simd, canvas, patch, to))
            }
        }
    }

    #[inline(always)]
    fn run_as<S: Simd, T: Arithmetic>(
        self,
        simd: S,
        canvas: Canvas<'_>,
        patch: Patch<'_>,
        to: Rect,
    ) {
        match self.blend {
            Blend::Alpha => mix_rect(simd, canvas, patch, to, T::mixer(simd, self.alpha)),
            Blend::Transmit => mix_rect(
                simd,
                canvas,
                patch,
                to,
                T::transmit(simd, self.alpha, self.white),
            ),
        }
    }
}

#[inline(always)]
fn mix_rect<S: Simd>(
    simd: S,
    mut canvas: Canvas<'_>,
    patch: Patch<'_>,
    to: Rect,
    formula: impl Fn(S::u8s, S::u8s) -> S::u8s,
) {
    let format = canvas.view().format();
    let alpha_bytes = S::u8s::from_slice(simd, &alpha_bytes(format)[..S::u8s::LEN]);
    // Where the rectangles overlap, take the rows in the order that reads each before writing it.
    let upwards =
        matches!(patch, Patch::Own(from) if from.y < to.y && from.intersection(to).is_some());
    let unit = if format.has_alpha() {
        format.bytes()
    } else {
        format.depth().bytes()
    };
    let patch_stride = if let Patch::Other(view) = patch {
        view.stride()
    } else {
        canvas.view().stride()
    };
    let ahead = [canvas.view().stride(), patch_stride].map(|stride| {
        if upwards {
            -(stride as isize)
        } else {
            stride as isize
        }
    });
    let mut saved_row = Vec::new();
    for step in 0..to.height {
        let dy = if upwards { to.height - 1 - step } else { step };
        let (row, patch_row) = match patch {
            Patch::Own(from) if from.y != to.y => {
                canvas.run_pair([to.x, to.y + dy], [from.x, from.y + dy], to.width)
            }
            Patch::Own(from) => {
                canvas.view().crop(from).row(dy).clone_into(&mut saved_row);
                (canvas.run_mut(to.x, to.y + dy, to.width), &saved_row[..])
            }
            Patch::Other(view) => (canvas.run_mut(to.x, to.y + dy, to.width), view.row(dy)),
        };
        if format.has_alpha() {
            mix_row(
                simd,
                row,
                patch_row,
                unit,
                ahead,
                #[inline(always)]
                |image, patch| (image & alpha_bytes) | (formula(image, patch) & !alpha_bytes),
            );
        } else {
            #[expect(
                clippy::redundant_closure,
                reason = "a call through a reference might not be inlined"
            )]
            mix_row(
                simd,
                row,
                patch_row,
                unit,
                ahead,
                #[inline(always)]
                |image, patch| formula(image, patch),
            );
        }
    }
}

/// All ones in the bytes of alpha channels. Such pixels have 2 to 16 bytes, and so tile a vector.
#[inline(always)]
fn alpha_bytes(format: PixelFormat) -> [u8; WIDEST] {
    let in_pixel = format.bytes() as u8 - 1;
    let first = (format.colors() * format.depth().bytes()) as u8;
    std::array::from_fn(|byte| {
        if byte as u8 & in_pixel >= first {
            0xff
        } else {
            0
        }
    })
}

/// A vector may start at any multiple of `unit` bytes, which is a power of two. The next row and
/// the next patch row lie `ahead` bytes on.
#[inline(always)]
fn mix_row<S: Simd>(
    simd: S,
    row: &mut [u8],
    patch: &[u8],
    unit: usize,
    ahead: [isize; 2],
    formula: impl Fn(S::u8s, S::u8s) -> S::u8s,
) {
    let lanes = S::u8s::LEN;
    let Some(last) = row.len().checked_sub(lanes) else {
        let mixed = formula(load_short(simd, row), load_short(simd, patch));
        return row.copy_from_slice(&mixed.as_slice()[..row.len()]);
    };
    // The middle is aligned, since a store across two cache lines costs double. The ends overlap
    // it, so they are mixed before anything is written.
    let head = formula(vector(simd, row, 0), vector(simd, patch, 0));
    let tail = formula(
        vector(simd, &row[last..], 0),
        vector(simd, &patch[last..], 0),
    );
    let first = (lanes - row.as_ptr().addr() % lanes) & !(unit - 1);
    let (lines, rest) = row[first..].as_chunks_mut::<CACHE_LINE>();
    let (patch_lines, patch_rest) = patch[first..].as_chunks::<CACHE_LINE>();
    for (line, patch) in lines.iter_mut().zip(patch_lines) {
        prefetch(simd, line.as_ptr().wrapping_offset(ahead[0]));
        prefetch(simd, patch.as_ptr().wrapping_offset(ahead[1]));
        for at in (0..CACHE_LINE).step_by(lanes) {
            formula(vector(simd, &line[at..], 0), vector(simd, &patch[at..], 0))
                .store_slice(&mut line[at..][..lanes]);
        }
    }
    for (out, patch) in rest
        .chunks_exact_mut(lanes)
        .zip(patch_rest.chunks_exact(lanes))
    {
        formula(vector(simd, out, 0), vector(simd, patch, 0)).store_slice(out);
    }
    head.store_slice(&mut row[..lanes]);
    tail.store_slice(&mut row[last..]);
}

/// Replaces the colours of `to` with a patch of that size, and leaves alpha alone.
#[inline]
pub(crate) fn copy(mut canvas: Canvas<'_>, patch: View<'_>, to: Rect) {
    if patch.format().has_alpha() {
        Mix {
            blend: Blend::Alpha,
            alpha: 1.0,
            white: 1.0,
        }
        .over(canvas, patch, to);
    } else {
        (0..to.height).for_each(|dy| {
            canvas
                .run_mut(to.x, to.y + dy, to.width)
                .copy_from_slice(patch.row(dy))
        });
    }
}

/// Replaces the colours of `spans` with those of `from` when that is moved by `shift`.
pub(crate) fn copy_spans(mut canvas: Canvas<'_>, from: View<'_>, spans: &[Span], shift: [i64; 2]) {
    /// Runs are short, so only those of a row this far on arrive in time.
    const ROWS_AHEAD: usize = 4;
    let format = from.format();
    let strides = [canvas.view().stride(), from.stride()];
    dispatch!(level(), simd => for &span in spans {
        let to = span.rect();
        let x = (i64::from(to.x) - shift[0]) as u32;
        let y = (i64::from(to.y) - shift[1]) as u32;
        if format.has_alpha() {
            copy(canvas.reborrow(), from.crop(Rect { x, y, ..to }), to);
            continue;
        }
        let run = canvas.run_mut(to.x, to.y, to.width);
        let source = &from.onwards(x, y)[..run.len()];
        for offset in (0..run.len()).step_by(WIDEST) {
            prefetch(simd, run.as_ptr().wrapping_add(offset + ROWS_AHEAD * strides[0]));
            prefetch(simd, source.as_ptr().wrapping_add(offset + ROWS_AHEAD * strides[1]));
        }
        run.copy_from_slice(source);
    });
}
