//! Where a resampler gets its rows: from memory, or made as they are needed.

use super::gather::{SLACK, Tap};
use crate::pixels::{PixelFormat, View};

pub(crate) trait Rows {
    fn format(&self) -> PixelFormat;

    /// The tap's near and far row, each followed by [`SLACK`] more bytes.
    fn pair(&mut self, tap: Tap) -> [&[u8]; 2];

    /// Bytes from one row to the next, or 0 if later rows cannot be fetched early.
    fn stride(&self) -> usize {
        0
    }
}

/// The rows of an image in memory.
pub(crate) struct StoredRows<'a> {
    image: View<'a>,
    /// Copies of rows at the very end of the image, which lack the slack.
    spares: [Vec<u8>; 2],
}

impl<'a> StoredRows<'a> {
    pub fn new(image: View<'a>) -> Self {
        Self {
            image,
            spares: Default::default(),
        }
    }
}

impl Rows for StoredRows<'_> {
    fn format(&self) -> PixelFormat {
        self.image.format()
    }

    fn stride(&self) -> usize {
        self.image.stride()
    }

    fn pair(&mut self, tap: Tap) -> [&[u8]; 2] {
        let [near, far] = &mut self.spares;
        [
            with_slack(self.image, tap.near, near),
            with_slack(self.image, tap.far, far),
        ]
    }
}

#[inline(always)]
fn with_slack<'a>(image: View<'a>, y: u32, spare: &'a mut Vec<u8>) -> &'a [u8] {
    let len = image.row(y).len() + SLACK;
    image.onwards(0, y).get(..len).unwrap_or_else(|| {
        image.row(y).clone_into(spare);
        spare.resize(len, 0);
        spare
    })
}

/// Rows that `make` writes when they are asked for. It may overwrite what follows a row.
pub(crate) struct MadeRows<F> {
    format: PixelFormat,
    make: F,
    /// The latest even and odd row, with their numbers. A tap's rows are neighbours.
    latest: [(Option<u32>, Vec<u8>); 2],
}

impl<F: FnMut(u32, &mut [u8])> MadeRows<F> {
    pub fn new(format: PixelFormat, width: u32, make: F) -> Self {
        let len = width as usize * format.bytes() + SLACK;
        Self {
            format,
            make,
            latest: [(); 2].map(|()| (None, vec![0; len])),
        }
    }
}

impl<F: FnMut(u32, &mut [u8])> Rows for MadeRows<F> {
    fn format(&self) -> PixelFormat {
        self.format
    }

    fn pair(&mut self, tap: Tap) -> [&[u8]; 2] {
        for y in [tap.near, tap.far] {
            let (held, row) = &mut self.latest[y as usize % 2];
            if held.replace(y) != Some(y) {
                (self.make)(y, row);
            }
        }
        [tap.near, tap.far].map(|y| &self.latest[y as usize % 2].1[..])
    }
}
