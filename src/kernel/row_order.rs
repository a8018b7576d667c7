//! How the values of an output row are arranged.

use crate::pixels::Depth;

/// Which channels a row has, and whether they are interleaved.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowOrder<'a> {
    /// The input channel of each output channel.
    pub channels: &'a [usize],
    /// One channel after another, rather than one pixel after another.
    pub planar: bool,
}

impl RowOrder<'_> {
    pub fn unchanged(channels: usize) -> RowOrder<'static> {
        RowOrder {
            channels: &[0, 1, 2, 3][..channels],
            planar: false,
        }
    }

    pub fn planes(self) -> usize {
        if self.planar { self.channels.len() } else { 1 }
    }

    /// A row in this order, of `width` copies of one input pixel.
    pub fn arrange(self, pixel: &[u8], depth: Depth, width: u32) -> Vec<u8> {
        let value = |&channel: &usize| &pixel[channel * depth.bytes()..][..depth.bytes()];
        let mut row = Vec::new();
        for plane in self.channels.chunks(self.channels.len() / self.planes()) {
            let one_pixel: Vec<u8> = plane.iter().flat_map(value).copied().collect();
            row.extend(one_pixel.repeat(width as usize));
        }
        row
    }
}
