//! Writing one image into its place in a batch.
//!
//! Any flip, crop, resize and pad still pending, the change of layout, and normalising all happen
//! row by row while the row is in the first-level cache.

use fearless_simd::{Level, Simd, dispatch};

use super::{Element, Layout, LoaderOptions};
use crate::kernel::{BLOCK, CACHE_LINE, level, prefetch, split_planes};
use crate::plan::LazyScan;
use crate::{Channel, Depth, Error, PixelFormat, Result};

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
    let (means, stds) = options.mean_and_std();
    let line = |channel: usize| {
        let mean = if T::NORMALISED { means[channel] } else { 0.0 };
        let std = if T::NORMALISED { stds[channel] } else { 1.0 };
        [255.0 / white / std, -mean / std]
    };
    let scaling = Scaling {
        depth,
        changes: T::NORMALISED || depth != T::DEPTH || white != depth.white(),
        level: level(),
    };
    let lines = Vec::from_iter((0..options.channels).map(line));
    match options.layout {
        Layout::Nchw => write_planes(&scan, scaling, &lines, slot),
        Layout::Nhwc => write_pixels(&scan, scaling, &lines, slot),
    }
    Ok(())
}

fn write_planes<T: Element>(scan: &LazyScan, scaling: Scaling, lines: &[[f32; 2]], slot: &mut [T]) {
    let format = scan.format();
    let colors = format.colors();
    let width = scan.size()[0] as usize;
    let row_len = width * format.depth().bytes();
    let plane_len = slot.len() / lines.len();
    let patterns = Vec::from_iter(lines.chunks(1).map(Pattern::repeating));
    let mut split = vec![0; colors * row_len];
    scan.rows(&format.channel_indices()[..colors], &mut |y, row| {
        let mut planes = row;
        if colors > 1 {
            split_planes(row, format.depth(), colors, &mut split);
            planes = &split;
        }
        // Grey goes into every plane.
        let inputs = planes.chunks_exact(row_len).cycle();
        for ((plane, values), pattern) in
            slot.chunks_exact_mut(plane_len).zip(inputs).zip(&patterns)
        {
            scaling.write(values, pattern, &mut plane[y as usize * width..][..width]);
        }
    });
}

fn write_pixels<T: Element>(scan: &LazyScan, scaling: Scaling, lines: &[[f32; 2]], slot: &mut [T]) {
    let format = scan.format();
    let channels = if format.colors() == 1 {
        &[0; 4]
    } else {
        format.channel_indices()
    };
    let row_len = scan.size()[0] as usize * lines.len();
    let pattern = Pattern::repeating(lines);
    scan.rows(&channels[..lines.len()], &mut |y, row| {
        scaling.write(row, &pattern, &mut slot[y as usize * row_len..][..row_len]);
    });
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

/// Gains and offsets for a run of values. Both layouts then share one flat loop.
struct Pattern {
    gains: [f32; BLOCK],
    offsets: [f32; BLOCK],
}

impl Pattern {
    /// `lines` has a gain and an offset for each interleaved channel.
    fn repeating(lines: &[[f32; 2]]) -> Self {
        let [gains, offsets] =
            [0, 1].map(|part| std::array::from_fn(|value| lines[value % lines.len()][part]));
        Self { gains, offsets }
    }
}

/// From a scan's values to a batch's.
#[derive(Clone, Copy)]
struct Scaling {
    depth: Depth,
    /// If not, they are copied.
    changes: bool,
    level: Level,
}

impl Scaling {
    fn write<T: Element>(self, values: &[u8], pattern: &Pattern, out: &mut [T]) {
        match self.depth {
            _ if !self.changes => dispatch!(self.level, simd => {
                prefetch_after(simd, out);
                bytemuck::cast_slice_mut(out).copy_from_slice(values);
            }),
            Depth::U8 => {
                dispatch!(self.level, simd => scale::<u8, 1, T>(simd, values, pattern, out))
            }
            Depth::U16 => {
                dispatch!(self.level, simd => scale::<u16, 2, T>(simd, values, pattern, out))
            }
            Depth::F32 => {
                dispatch!(self.level, simd => scale::<f32, 4, T>(simd, values, pattern, out))
            }
        }
    }
}

#[inline(always)]
fn scale<V: Channel, const BYTES: usize, T: Element>(
    simd: impl Simd,
    values: &[u8],
    pattern: &Pattern,
    out: &mut [T],
) {
    let row_bytes = size_of_val(out);
    let (runs, rest) = values.as_chunks::<BYTES>().0.as_chunks::<BLOCK>();
    let (out_runs, out_rest) = out.as_chunks_mut::<BLOCK>();
    let scaled = |value: &[u8; BYTES], index: usize| {
        let value: f32 = bytemuck::pod_read_unaligned::<V>(value).into();
        T::nearest(value * pattern.gains[index] + pattern.offsets[index])
    };
    for (out, &run) in out_runs.iter_mut().zip(runs) {
        // Spread over the row, the next row's loads overlap this one's arithmetic.
        for line in (0..size_of_val(out)).step_by(CACHE_LINE) {
            prefetch(
                simd,
                out.as_ptr().cast::<u8>().wrapping_add(row_bytes + line),
            );
        }
        for index in 0..BLOCK {
            out[index] = scaled(&run[index], index);
        }
    }
    for index in 0..out_rest.len().min(rest.len()).min(BLOCK) {
        out_rest[index] = scaled(&rest[index], index);
    }
}

/// Asks for the next row of the batch, which is never in the cache.
#[inline(always)]
fn prefetch_after<T>(simd: impl Simd, row: &[T]) {
    let next_row = row.as_ptr_range().end.cast::<u8>();
    for line in (0..size_of_val(row)).step_by(CACHE_LINE) {
        prefetch(simd, next_row.wrapping_add(line));
    }
}
