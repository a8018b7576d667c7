//! A scan with warps that are settled but not yet painted.

use crate::geometry::{Rect, Size};
use crate::kernel::{Remap, RowOrder, Sink, quarter_turn};
use crate::pixels::{Canvas, Color, PixelFormat, Scan, View};

/// Flips, crops, a resize and a final pad are collected, and cost one pass when pixels are needed.
/// The loader runs that pass straight into its batch.
#[derive(Debug)]
pub(crate) struct LazyScan {
    scan: Scan,
    remap: Option<Remap>,
    border: Option<Border>,
}

/// Padding around the remapped image.
#[derive(Clone, Copy, Debug)]
struct Border {
    size: Size,
    at: [u32; 2],
    fill: Color,
    white: f32,
}

impl Border {
    /// Fills all of the canvas but an image of this size.
    fn paint(self, mut canvas: Canvas<'_>, [width, height]: Size) {
        let format = canvas.view().format();
        let blank = format.row_of(self.fill, self.white, self.size[0]);
        let inner = Rect::new(self.at[0], self.at[1], width, height);
        for margin in inner.complement(self.size) {
            let blank = &blank[..margin.width as usize * format.bytes()];
            for y in margin.y..margin.bottom() {
                canvas
                    .run_mut(margin.x, y, margin.width)
                    .copy_from_slice(blank);
            }
        }
    }
}

impl LazyScan {
    pub fn new(scan: Scan) -> Self {
        Self {
            scan,
            remap: None,
            border: None,
        }
    }

    pub fn size(&self) -> Size {
        match (&self.border, &self.remap) {
            (Some(border), _) => border.size,
            (None, Some(remap)) => remap.size(),
            (None, None) => self.scan.size(),
        }
    }

    pub fn format(&self) -> PixelFormat {
        self.scan.format()
    }

    /// The pixels without the warps that are still to be painted.
    pub fn unwarped(&self) -> View<'_> {
        self.scan.view()
    }

    fn remap(&mut self) -> &mut Remap {
        if self.border.is_some() {
            self.painted();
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
            self.painted();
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

    pub fn turn(&mut self, quarters: u32) {
        match quarters {
            0 => {}
            2 => (0..2).for_each(|axis| self.mirror(axis)),
            _ => self.scan = quarter_turn(self.painted(), quarters == 3),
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
        let Some(border) = self.border else {
            return remap.rows(self.scan.view(), order, Sink::Rows(sink));
        };
        let [width, height] = border.size;
        let [left, top] = border.at;
        let fill = self.format().row_of(border.fill, border.white, 1);
        let blank = order.arrange(&fill, self.format().depth(), width);
        let plane_len = blank.len() / order.planes();
        let indent = left as usize * plane_len / width as usize;

        let mut row = blank.clone();
        let mut next = 0;
        let mut frame = |y, inner: &[u8]| {
            (next..top + y).for_each(|y| sink(y, &blank));
            let inner_planes = inner.chunks_exact(inner.len() / order.planes());
            for (plane, inner) in row.chunks_exact_mut(plane_len).zip(inner_planes) {
                plane[indent..][..inner.len()].copy_from_slice(inner);
            }
            sink(top + y, &row);
            next = top + y + 1;
        };
        remap.rows(self.scan.view(), order, Sink::Rows(&mut frame));
        (next..height).for_each(|y| sink(y, &blank));
    }

    /// The pixels, with all collected warps painted.
    #[inline]
    pub fn painted(&mut self) -> &mut Scan {
        if self.remap.is_some() {
            self.paint();
        }
        &mut self.scan
    }

    fn paint(&mut self) {
        let size = self.size();
        let format = self.format();
        let Some(remap) = self.remap.take() else {
            return;
        };
        let border = self.border.take();
        if border.is_none() && remap.try_in_place(&mut self.scan) {
            return;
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
    }

    pub fn into_scan(mut self) -> Scan {
        self.painted();
        self.scan
    }
}
