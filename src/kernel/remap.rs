//! Flips, crops and one bilinear resize as a single pass.
//!
//! Each of them only changes which input rows and columns an output pixel reads, so they compose
//! without touching pixels, and give the same bytes as one pass each would.

use super::gather::Tap;
use super::mirror::mirror;
use super::resample::Resampler;

use super::rows::Rows;
use crate::geometry::{Rect, Size};
use crate::pixels::Scan;

/// Where output rows go.
pub(crate) enum Sink<'a> {
    /// To a function, each with its number, in order.
    Rows(&'a mut dyn FnMut(u32, &[u8])),
    /// Into memory, `stride` bytes apart. What lies between them may be overwritten.
    Memory { bytes: &'a mut [u8], stride: usize },
}

#[derive(Clone, Debug)]
pub(crate) struct Remap {
    /// Columns, then rows.
    axes: [Vec<Tap>; 2],
    resized: bool,
}

impl Remap {
    pub fn identity(size: Size) -> Self {
        Self {
            axes: size.map(|side| {
                (0..side)
                    .map(|near| Tap {
                        near,
                        far: near,
                        weight: 0.0,
                    })
                    .collect()
            }),
            resized: false,
        }
    }

    pub fn size(&self) -> Size {
        [0, 1].map(|axis| self.axes[axis].len() as u32)
    }

    /// Whether pixels are mixed already, so that another resize needs a pass of its own.
    pub fn is_resized(&self) -> bool {
        self.resized
    }

    pub fn mirror(&mut self, axis: usize) {
        self.axes[axis].reverse();
    }

    pub fn crop(&mut self, rect: Rect) {
        for (taps, (start, end)) in self
            .axes
            .iter_mut()
            .zip([(rect.x, rect.right()), (rect.y, rect.bottom())])
        {
            taps.truncate(end as usize);
            taps.drain(..start as usize);
        }
    }

    /// Bilinear between pixel centres and without antialiasing, as OpenCV's `INTER_LINEAR`.
    pub fn resize(&mut self, size: Size) {
        for (taps, side) in self.axes.iter_mut().zip(size) {
            let ratio = taps.len() as f64 / f64::from(side);
            let tap = |index: u32| {
                let tap = Tap::at((f64::from(index) + 0.5) * ratio, taps.len() as u32);
                Tap {
                    near: taps[tap.near as usize].near,
                    far: taps[tap.far as usize].near,
                    ..tap
                }
            };
            *taps = (0..side).map(tap).collect();
        }
        self.resized = true;
    }

    /// Computes the output, with these channels of the input.
    pub fn rows(&self, input: &mut dyn Rows, channels: &[usize], mut sink: Sink<'_>) {
        let Some(mut resampler) = Resampler::new(&self.axes[0], input.format(), channels) else {
            return;
        };
        for (y, &tap) in self.axes[1].iter().enumerate() {
            match &mut sink {
                Sink::Rows(take) => take(y as u32, resampler.row(input, tap)),
                Sink::Memory { bytes, stride } => {
                    resampler.write(input, tap, &mut bytes[y * *stride..])
                }
            }
        }
    }

    /// Whether every pixel of an input of this size comes out once, as it is.
    pub fn only_mirrors(&self, input: Size) -> bool {
        !self.resized && self.size() == input && !input.contains(&0)
    }

    /// Runs a remap that [only mirrors](Self::only_mirrors) where the pixels lie.
    pub fn mirror_in_place(&self, scan: &mut Scan) {
        mirror(scan, self.axes[0][0].near != 0, self.axes[1][0].near != 0);
    }
}
