//! A scan with geometry that is settled but not yet painted.

use crate::geometry::{Rect, Size};
use crate::kernel::{Remap, RowOrder, Sink, quarter_turn};
use crate::pixels::{Canvas, Color, Scan};

/// Flips, crops, a resize and a final pad are collected, and cost one pass when pixels are needed.
/// The loader runs that pass straight into its batch.
#[derive(Debug)]
pub(crate) struct Figure {
    scan: Scan,
    remap: Option<Remap>,
    border: Option<Border>,
}

#[derive(Clone, Copy, Debug)]
struct Border {
    size: Size,
    at: [u32; 2],
    fill: Color,
    white: f32,
}

impl Border {
    /// Fills all of the canvas but an image of this size.
    fn paint(self, mut canvas: Canvas<'_>, inner: Size) {
        let format = canvas.view().format();
        let [width, height] = self.size;
        let [x, y] = self.at;
        let blank = format.row_of(self.fill, self.white, width);
        let right = x + inner[0];
        let bottom = y + inner[1];
        let margins = [
            Rect::between(0, 0, width, y),
            Rect::between(0, y, x, bottom),
            Rect::between(right, y, width, bottom),
            Rect::between(0, bottom, width, height),
        ];
        for margin in margins.into_iter().flatten() {
            let blank = &blank[..margin.width as usize * format.bytes()];
            (margin.y..margin.bottom()).for_each(|y| {
                canvas
                    .run_mut(margin.x, y, margin.width)
                    .copy_from_slice(blank)
            });
        }
    }
}

impl Figure {
    pub fn new(scan: Scan) -> Self {
        Self {
            scan,
            remap: None,
            border: None,
        }
    }

    pub fn size(&self) -> Size {
        self.border
            .map_or_else(|| self.inner_size(), |border| border.size)
    }

    fn inner_size(&self) -> Size {
        self.remap.as_ref().map_or(self.scan.size(), Remap::size)
    }

    pub fn format(&self) -> crate::PixelFormat {
        self.scan.format()
    }

    fn remap(&mut self) -> &mut Remap {
        if self.border.is_some() {
            self.scan();
        }
        self.remap
            .get_or_insert_with(|| Remap::identity(self.scan.size()))
    }

    pub fn mirror(&mut self, axis: usize) {
        self.remap().mirror(axis);
    }

    pub fn crop(&mut self, rect: Rect) {
        self.remap().crop(rect);
    }

    pub fn resize(&mut self, size: Size) {
        if size == self.size() {
            return;
        }
        if self.remap.as_ref().is_some_and(Remap::is_resized) {
            self.scan();
        }
        self.remap().resize(size);
    }

    pub fn pad(&mut self, size: Size, at: [u32; 2], fill: Color, white: f32) {
        self.remap();
        self.border = Some(Border {
            size,
            at,
            fill,
            white,
        });
    }

    pub fn turn(&mut self, turns: u32) {
        match turns {
            0 => {}
            2 => (0..2).for_each(|axis| self.mirror(axis)),
            _ => self.scan = quarter_turn(self.scan(), turns == 3),
        }
    }

    /// Hands each finished row to `sink`, with its number, in order.
    pub fn rows(&self, order: RowOrder<'_>, sink: &mut dyn FnMut(u32, &[u8])) {
        let identity;
        let remap = match &self.remap {
            Some(remap) => remap,
            None => {
                identity = Remap::identity(self.scan.size());
                &identity
            }
        };
        let Some(Border {
            size: [width, height],
            at,
            fill,
            white,
        }) = self.border
        else {
            return remap.rows(self.scan.view(), order, Sink::Rows(sink));
        };
        let blank = order.arrange(
            &self.format().row_of(fill, white, 1),
            self.format().depth(),
            width,
        );
        let mut row = blank.clone();
        let mut next = 0;
        let planes = order.planes();
        let left = at[0] as usize * blank.len() / order.planes() / width as usize;
        let mut frame = |y, inner: &[u8]| {
            (next..at[1] + y).for_each(|y| sink(y, &blank));
            for (plane, inner) in row
                .chunks_exact_mut(blank.len() / planes)
                .zip(inner.chunks_exact(inner.len() / planes))
            {
                plane[left..][..inner.len()].copy_from_slice(inner);
            }
            sink(at[1] + y, &row);
            next = at[1] + y + 1;
        };
        remap.rows(self.scan.view(), order, Sink::Rows(&mut frame));
        (next..height).for_each(|y| sink(y, &blank));
    }

    /// The pixels, with all collected geometry painted.
    pub fn scan(&mut self) -> &mut Scan {
        let size = self.size();
        let format = self.format();
        let (Some(remap), border) = (self.remap.take(), self.border.take()) else {
            return &mut self.scan;
        };
        if border.is_none() && remap.try_in_place(&mut self.scan) {
            return &mut self.scan;
        }
        let mut painted = Scan::scratch(size, format);
        let [x, y] = border.map_or([0; 2], |border| border.at);
        let stride = size[0] as usize * format.bytes();
        let start = (y as usize * stride + x as usize * format.bytes()).min(painted.bytes().len());
        let sink = Sink::Memory {
            bytes: &mut painted.bytes_mut()[start..],
            stride,
        };
        remap.rows(
            self.scan.view(),
            RowOrder::unchanged(format.channels()),
            sink,
        );
        // The border comes second, since the rows may spill into it.
        if let Some(border) = border {
            border.paint(painted.canvas(), remap.size());
        }
        self.scan = painted;
        &mut self.scan
    }

    pub fn canvas(&mut self) -> Canvas<'_> {
        self.scan().canvas()
    }

    pub fn into_scan(mut self) -> Scan {
        self.scan();
        self.scan
    }
}
