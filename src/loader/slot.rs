//! Writing one image into its place in a batch.
//!
//! Any flip, crop, resize and pad still pending, the change of layout, and normalising all happen
//! row by row while the row is in the first-level cache.

use fearless_simd::{Simd, dispatch};

use super::{Element, Layout, LoaderOptions};
use crate::kernel::{RowOrder, level, prefetch};
use crate::plan::LazyScan;
use crate::{Channel, Depth, Error, PixelFormat, Result};

const CACHE_LINE: usize = 64;

/// `white` is the scan's value of white, and `slot` has exactly its size.
pub(super) fn write<T: Element>(
    mut scan: LazyScan,
    white: f32,
    options: &LoaderOptions,
    slot: &mut [T],
) -> Result<()> {
    check_channels(scan.format(), options.channels)?;
    let depth = scan.format().depth();
    if scan.format().colors() > options.channels {
        scan = LazyScan::new(scan.painted().rescaled(PixelFormat::new(depth, 1)?, 1.0));
    }
    let channels = if scan.format().colors() == 1 {
        [0; 4]
    } else {
        [0, 1, 2, 3]
    };
    let order = RowOrder {
        channels: &channels[..options.channels],
        planar: options.layout == Layout::Nchw,
    };
    let run = scan.size()[0] as usize * options.channels / order.planes();
    let plane_len = slot.len() / order.planes();

    // One gain and offset for each value of a row, so that both layouts share one flat loop.
    let (means, stds) = options.mean_and_std();
    let line = |channel: usize| {
        let mean = if T::NORMALISED { means[channel] } else { 0.0 };
        let std = if T::NORMALISED { stds[channel] } else { 1.0 };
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
    scan.rows(order, &mut |y, row| {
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

/// Refuses to drop an energy, or to make one up.
fn check_channels(format: PixelFormat, channels: usize) -> Result<()> {
    let cause = match format.energies() {
        Some(energies) if energies != channels => format!(
            "the scan has {energies} energies, so set `channels` to {energies}; if its last channel is alpha, state that"
        ),
        None if channels.is_multiple_of(2) => {
            "the scan is a picture, so set `channels` to 3 or 1; if its last channel is not alpha, state that".into()
        }
        _ => return Ok(()),
    };
    Err(Error::invalid(
        format_args!("a batch of {channels} channels"),
        cause,
    ))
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
        .step_by(CACHE_LINE)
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
