//! One output row from two input rows: a mix of the two, and then of their columns.

use fearless_simd::{Level, dispatch, prelude::*};

use super::arithmetic::Arithmetic;
use super::gather::{Gather, SLACK, Tap};
use super::level::level;

use super::rows::Rows;
use super::vector::vector;
use crate::pixels::{Depth, PixelFormat};

/// The tables and buffers for one list of columns.
pub(super) struct Resampler {
    level: Level,
    depth: Depth,
    /// The bytes of an input row that are read.
    start: usize,
    in_len: usize,
    out_len: usize,
    /// `None` if the columns stay as they are.
    gather: Option<Gather>,
    mixed: Vec<u8>,
    gathered: Vec<u8>,
    /// The near rows of the last two calls, from which the next ones are foreseen.
    latest: [u32; 2],
    /// Bytes from the current rows to those.
    ahead: isize,
}

impl Resampler {
    /// `channels` has the input channel of each output channel. `None` if there are no columns.
    pub fn new(columns: &[Tap], format: PixelFormat, channels: &[usize]) -> Option<Self> {
        let (left, right) = columns.first()?.range_to(columns.last()?);
        let in_order = channels == format.channel_indices();
        let stays = |(tap, x): (&Tap, u32)| tap.near == x && tap.far == x;
        let unchanged = in_order && columns.iter().zip(left..).all(stays);

        let level = level();
        let lanes = dispatch!(level, simd => lanes_of(simd));
        let tables = match format.depth() {
            Depth::U8 => Gather::new::<u8>,
            Depth::U16 => Gather::new::<u16>,
            Depth::F32 => Gather::new::<f32>,
        };
        let in_len = (right + 1 - left) as usize * format.bytes();
        let out_len = columns.len() * channels.len() * format.depth().bytes();
        Some(Self {
            level,
            depth: format.depth(),
            start: left as usize * format.bytes(),
            in_len,
            out_len,
            gather: (!unchanged).then(|| tables(columns, left, format.bytes(), channels, lanes)),
            mixed: vec![0; in_len + SLACK],
            gathered: vec![0; out_len + SLACK],
            latest: [0; 2],
            ahead: 0,
        })
    }

    /// Writes a row to the start of `out`. What follows it there may be overwritten.
    pub fn write(&mut self, input: &mut dyn Rows, tap: Tap, out: &mut [u8]) {
        if self.gather.is_some() && out.len() >= self.out_len + SLACK {
            self.foresee(input, tap);
            self.run(input.pair(tap), tap, Some(out));
        } else {
            let row = self.row(input, tap);
            out[..row.len()].copy_from_slice(row);
        }
    }

    pub fn row<'a>(&'a mut self, input: &'a mut dyn Rows, tap: Tap) -> &'a [u8] {
        self.foresee(input, tap);
        let rows = input.pair(tap);
        if self.gather.is_none() && tap.near == tap.far {
            return &rows[0][self.start..][..self.out_len];
        }
        self.run(rows, tap, None);
        match self.gather {
            Some(_) => &self.gathered[..self.out_len],
            None => &self.mixed[..self.out_len],
        }
    }

    fn foresee(&mut self, input: &dyn Rows, tap: Tap) {
        let [older, last] = self.latest;
        self.ahead = (tap.near as isize - older as isize) * input.stride() as isize;
        self.latest = [last, tap.near];
    }

    fn run(&mut self, rows: [&[u8]; 2], tap: Tap, out: Option<&mut [u8]>) {
        let level = self.level;
        match self.depth {
            Depth::U8 => dispatch!(level, simd => self.run_as::<_, u8>(simd, rows, tap, out)),
            Depth::U16 => dispatch!(level, simd => self.run_as::<_, u16>(simd, rows, tap, out)),
            Depth::F32 => dispatch!(level, simd => self.run_as::<_, f32>(simd, rows, tap, out)),
        }
    }

    #[inline(always)]
    fn run_as<S: Simd, T: Arithmetic>(
        &mut self,
        simd: S,
        [near, far]: [&[u8]; 2],
        tap: Tap,
        out: Option<&mut [u8]>,
    ) {
        let lanes = S::u8s::LEN;
        let mut row = &near[self.start..];
        if tap.far != tap.near {
            let mix = T::mixer(simd, tap.weight);
            let outputs = self.mixed[..self.in_len.next_multiple_of(lanes)].chunks_exact_mut(lanes);
            let inputs = row
                .chunks_exact(lanes)
                .zip(far[self.start..].chunks_exact(lanes));
            for (out, (near, far)) in outputs.zip(inputs) {
                mix(vector(simd, near, 0), vector(simd, far, 0)).store_slice(out);
            }
            row = &self.mixed;
        }
        if let Some(gather) = &self.gather {
            let later =
                [near, far].map(|row| row[self.start..].as_ptr().wrapping_offset(self.ahead));
            gather.run::<S, T>(simd, row, later, out.unwrap_or(&mut self.gathered));
        }
    }
}

#[inline(always)]
fn lanes_of<S: Simd>(_: S) -> usize {
    S::u8s::LEN
}
