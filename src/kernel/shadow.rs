//! Attenuating an image by a shape of its own. The formula is part of the plan format.

use fearless_simd::dispatch;

use super::level::level;
use super::scalar::{greater, lesser, round};
use super::vector::BLOCK;
use crate::geometry::{Span, span};
use crate::pixels::{Canvas, Channel, Depth};

/// Multiplies `shape`, as a fraction of its `ground`, into the pixels `shift` away.
pub(crate) fn shadow(
    mut canvas: Canvas<'_>,
    shape: &[Span],
    shift: [i64; 2],
    ground: &[f32],
    alpha: f32,
) {
    let image = canvas.view();
    let format = image.format();
    let covered = span::shift(shape, shift, image.size());

    // The two may overlap, so all is read first. Runs are short, so they are packed.
    let mut sources = Vec::new();
    let mut targets = Vec::new();
    for span in &covered {
        let len = (span.right - span.left) as usize * format.bytes();
        let x = (i64::from(span.left) - shift[0]) as u32;
        let y = (i64::from(span.y) - shift[1]) as u32;
        sources.extend_from_slice(&image.onwards(x, y)[..len]);
        targets.extend_from_slice(&image.onwards(span.left, span.y)[..len]);
    }
    let padded = sources
        .len()
        .next_multiple_of(BLOCK * format.depth().bytes());
    sources.resize(padded, 0);
    targets.resize(padded, 0);

    // Alpha has no ground, and so gets no weight.
    let ground_at = |value: usize| ground.get(format.stored_index(value % format.channels()));
    let shade = Shade {
        gains: std::array::from_fn(|value| ground_at(value).map_or(0.0, |ground| 1.0 / ground)),
        weights: std::array::from_fn(|value| ground_at(value).map_or(0.0, |_| alpha)),
    };
    match format.depth() {
        Depth::U8 => {
            dispatch!(level(), _ => shade.apply(&sources, &mut targets, |value| round(value) as u8))
        }
        Depth::U16 => {
            dispatch!(level(), _ => shade.apply(&sources, &mut targets, |value| round(value) as u16))
        }
        Depth::F32 => dispatch!(level(), _ => shade.apply(&sources, &mut targets, |value| value)),
    }

    let mut done = 0;
    for span in covered {
        let run = canvas.run_mut(span.left, span.y, span.right - span.left);
        run.copy_from_slice(&targets[done..][..run.len()]);
        done += run.len();
    }
}

/// For each value of a block, the reciprocal of its ground, and its α.
struct Shade {
    gains: [f32; BLOCK],
    weights: [f32; BLOCK],
}

impl Shade {
    #[inline(always)]
    fn apply<T: Channel>(&self, sources: &[u8], targets: &mut [u8], narrow: impl Fn(f32) -> T) {
        let len = size_of::<[T; BLOCK]>();
        for (source, target) in sources.chunks_exact(len).zip(targets.chunks_exact_mut(len)) {
            let source: [T; BLOCK] = bytemuck::pod_read_unaligned(source);
            let mut values: [T; BLOCK] = bytemuck::pod_read_unaligned(target);
            for index in 0..BLOCK {
                let passed = greater(lesser(source[index].into() * self.gains[index], 1.0), 0.0);
                values[index] =
                    narrow(values[index].into() * (1.0 - self.weights[index] * (1.0 - passed)));
            }
            target.copy_from_slice(bytemuck::bytes_of(&values));
        }
    }
}
