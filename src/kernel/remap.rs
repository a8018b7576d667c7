//! Flips, crops and one bilinear resize as a single pass.
//!
//! Each of them only changes which input rows and columns an output pixel reads, so they compose
//! without touching pixels, and give the same bytes as one pass each would.

use fearless_simd::{dispatch, prelude::*};

use super::arithmetic::Arithmetic;
use super::gather::{Gather, SLACK, Tap};
use super::level::level;
use super::mirror::mirror;
use super::row_order::RowOrder;
use super::vector::vector;
use crate::geometry::{Rect, Size};
use crate::pixels::{Depth, Scan, View};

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
            let last = (taps.len() - 1) as f64;
            let tap = |index: u32| {
                let at = ((f64::from(index) + 0.5) * ratio - 0.5).clamp(0.0, last);
                let weight = at - f64::from(at as u32);
                Tap {
                    near: taps[at as usize].near,
                    far: taps[at as usize + usize::from(weight > 0.0)].near,
                    weight: weight as f32,
                }
            };
            *taps = (0..side).map(tap).collect();
        }
        self.resized = true;
    }

    /// Computes the output.
    pub fn rows(&self, input: View<'_>, order: RowOrder<'_>, sink: Sink<'_>) {
        let [Some(first), Some(last)] = [self.axes[0].first(), self.axes[0].last()] else {
            return;
        };
        let (left, right) = first.range_to(last);
        let input = input.crop(Rect::new(left, 0, right + 1 - left, input.size()[1]));
        match input.format().depth() {
            Depth::U8 => {
                dispatch!(level(), simd => self.rows_as::<_, u8>(simd, input, left, order, sink))
            }
            Depth::U16 => {
                dispatch!(level(), simd => self.rows_as::<_, u16>(simd, input, left, order, sink))
            }
            Depth::F32 => {
                dispatch!(level(), simd => self.rows_as::<_, f32>(simd, input, left, order, sink))
            }
        }
    }

    /// Mixes two rows, then their columns. `input` starts at column `left`.
    #[inline(always)]
    fn rows_as<S: Simd, T: Arithmetic>(
        &self,
        simd: S,
        input: View<'_>,
        left: u32,
        order: RowOrder<'_>,
        mut sink: Sink<'_>,
    ) {
        let lanes = S::u8s::LEN;
        let format = input.format();
        let columns = &self.axes[0];
        let in_order = order.planes() == 1
            && order.channels == RowOrder::unchanged(format.channels()).channels;
        let unchanged = in_order
            && columns
                .iter()
                .zip(left..)
                .all(|(tap, x)| tap.near == x && tap.far == x);
        let gather = if unchanged {
            None
        } else {
            Some(Gather::new::<T>(
                columns,
                left,
                format.bytes(),
                order,
                lanes,
            ))
        };
        let in_len = input.size()[0] as usize * format.bytes();
        let out_len = columns.len() * order.channels.len() * size_of::<T>();
        let mut mixed = vec![0; in_len + SLACK];
        let mut gathered = vec![0; out_len + SLACK];
        let mut spare_near = Vec::new();
        let mut spare_far = Vec::new();
        for (y, tap) in self.axes[1].iter().enumerate() {
            let mut row = with_slack(input, tap.near, &mut spare_near);
            if tap.far != tap.near {
                let far = with_slack(input, tap.far, &mut spare_far);
                let weights = T::uniform(simd, tap.weight);
                let outputs = mixed[..in_len.next_multiple_of(lanes)].chunks_exact_mut(lanes);
                for ((out, near), far) in outputs
                    .zip(row.chunks_exact(lanes))
                    .zip(far.chunks_exact(lanes))
                {
                    T::lerp(simd, vector(simd, near, 0), vector(simd, far, 0), weights)
                        .store_slice(out);
                }
                row = &mixed;
            }
            if let Some(gather) = &gather {
                if let Sink::Memory { bytes, stride } = &mut sink
                    && let Some(out) = bytes.get_mut(y * *stride..y * *stride + out_len + SLACK)
                {
                    gather.run::<S, T>(simd, row, out);
                    continue;
                }
                gather.run::<S, T>(simd, row, &mut gathered);
                row = &gathered;
            }
            match &mut sink {
                Sink::Rows(take) => take(y as u32, &row[..out_len]),
                Sink::Memory { bytes, stride } => {
                    bytes[y * *stride..][..out_len].copy_from_slice(&row[..out_len])
                }
            }
        }
    }

    /// If the remap only mirrors, does that where the pixels lie.
    pub fn try_in_place(&self, scan: &mut Scan) -> bool {
        let [width, height] = scan.size();
        if self.resized
            || self.size() != [width, height]
            || scan.is_shared()
            || scan.bytes().is_empty()
        {
            return false;
        }
        mirror(scan, self.axes[0][0].near != 0, self.axes[1][0].near != 0);
        true
    }
}

/// A row and [`SLACK`] more bytes. Only rows at the very end of the image need the copy.
#[inline(always)]
fn with_slack<'a>(input: View<'a>, y: u32, spare: &'a mut Vec<u8>) -> &'a [u8] {
    let len = input.row(y).len() + SLACK;
    input.onwards(0, y).get(..len).unwrap_or_else(|| {
        input.row(y).clone_into(spare);
        spare.resize(len, 0);
        spare
    })
}
