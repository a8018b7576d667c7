//! Writing one image into its place in a batch.
//!
//! Any flip, crop, resize and pad still pending, the change of layout, and normalising all happen
//! row by row while the row is in the first-level cache.

use fearless_simd::{Simd, dispatch};

use super::{Element, Layout, LoaderOptions};
use crate::kernel::{RowOrder, level, prefetch};
use crate::plan::Figure;
use crate::{Channel, Depth, PixelFormat, Result};

/// `white` is the figure's value of white, and `slot` has exactly its size.
pub(super) fn write<T: Element>(
    mut figure: Figure,
    white: f32,
    options: &LoaderOptions,
    slot: &mut [T],
) -> Result<()> {
    let depth = figure.format().depth();
    if figure.format().colors() > options.channels {
        figure = Figure::new(figure.scan().converted(PixelFormat::new(depth, 1)?));
    }
    let channels = if figure.format().colors() == 1 {
        [0; 3]
    } else {
        [0, 1, 2]
    };
    let order = RowOrder {
        channels: &channels[..options.channels],
        planar: options.layout == Layout::Nchw,
    };
    let run = figure.size()[0] as usize * options.channels / order.planes();
    let plane_len = slot.len() / order.planes();

    // One gain and offset for each value of a row, so that both layouts share one flat loop.
    let line = |channel: usize| {
        let (mean, std) = if T::NORMALISED {
            (options.mean[channel], options.std[channel])
        } else {
            (0.0, 1.0)
        };
        (255.0 / white / std, -mean / std)
    };
    let as_they_are = !T::NORMALISED && depth == T::DEPTH && white == depth.white();
    let lines: Vec<(f32, f32)> = (0..options.channels).map(line).collect();
    let per_value = |part: fn(&(f32, f32)) -> f32| -> Vec<f32> {
        let values = lines.iter().map(part);
        if order.planar {
            values
                .flat_map(|value| std::iter::repeat_n(value, run))
                .collect()
        } else {
            Vec::from_iter(values).repeat(run / lines.len())
        }
    };
    let gains = per_value(|line| line.0);
    let offsets = per_value(|line| line.1);

    let level = level();
    figure.rows(order, &mut |y, row| {
        for (plane, values) in row.chunks_exact(run * depth.bytes()).enumerate() {
            let out = &mut slot[plane * plane_len + y as usize * run..][..run];
            let gains = &gains[plane * run..];
            let offsets = &offsets[plane * run..];
            match depth {
                _ if as_they_are => bytemuck::cast_slice_mut(out).copy_from_slice(values),
                Depth::U8 => {
                    dispatch!(level, simd => scale::<u8, 1, T>(simd, values, gains, offsets, out))
                }
                Depth::U16 => {
                    dispatch!(level, simd => scale::<u16, 2, T>(simd, values, gains, offsets, out))
                }
                Depth::F32 => {
                    dispatch!(level, simd => scale::<f32, 4, T>(simd, values, gains, offsets, out))
                }
            }
        }
    });
    Ok(())
}

#[inline(always)]
fn scale<V: Channel, const BYTES: usize, T: Element>(
    simd: impl Simd,
    values: &[u8],
    gains: &[f32],
    offsets: &[f32],
    out: &mut [T],
) {
    let next_row = out.as_ptr_range().end.cast::<u8>();
    (0..size_of_val(out))
        .step_by(64)
        .for_each(|line| prefetch(simd, next_row.wrapping_add(line)));
    for (((out, value), gain), offset) in out
        .iter_mut()
        .zip(values.as_chunks::<BYTES>().0)
        .zip(gains)
        .zip(offsets)
    {
        *out = T::nearest(bytemuck::pod_read_unaligned::<V>(value).into() * gain + offset);
    }
}
