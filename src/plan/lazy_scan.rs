//! A scan with warps and tones that are settled but not yet painted.

use super::tone::RowTone;
use crate::geometry::{Rect, Size};
use crate::kernel::{Collage, MadeRows, Remap, Sink, StoredRows, quarter_turn, resize_antialiased};
use crate::pixels::{Canvas, Color, PixelFormat, Scan, View};

/// Steps are collected as long as they come in the order of the fields, and cost one pass when
/// pixels are needed. The loader runs that pass straight into its batch.
#[derive(Debug)]
pub(crate) struct LazyScan {
    scan: Scan,
    /// A mosaic or an affine warp. It takes the place of `scan`.
    collage: Option<Collage>,
    tones: Vec<RowTone>,
    /// Flips, crops and a resize.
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
            collage: None,
            tones: Vec::new(),
            remap: None,
            border: None,
        }
    }

    pub fn size(&self) -> Size {
        match (&self.border, &self.remap) {
            (Some(border), _) => border.size,
            (None, Some(remap)) => remap.size(),
            (None, None) => self.size_before_remap(),
        }
    }

    fn size_before_remap(&self) -> Size {
        self.collage
            .as_ref()
            .map_or(self.scan.size(), |collage| collage.size)
    }

    /// Whether [`unwarped`](Self::unwarped) shows the values that the image has.
    pub fn has_its_values(&self) -> bool {
        self.collage.is_none() && self.tones.is_empty()
    }

    /// Replaces the image, with all that is still to be painted.
    pub fn replace(&mut self, collage: Collage) {
        *self = Self {
            collage: Some(collage),
            ..Self::new(self.scan.clone())
        };
    }

    pub(super) fn tone(&mut self, tone: RowTone) {
        if self.remap.is_some() {
            self.painted();
        }
        self.tones.push(tone);
    }

    pub fn resize_antialiased(&mut self, size: Size) {
        self.scan = resize_antialiased(self.painted(), size);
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
        let size = self.size_before_remap();
        self.remap.get_or_insert_with(|| Remap::identity(size))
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

    /// Hands each finished row to `sink`, with its number, in order. `channels` has the scan's
    /// channel for each of a row's.
    pub fn rows(&self, channels: &[usize], sink: &mut dyn FnMut(u32, &[u8])) {
        let identity;
        let remap = match &self.remap {
            Some(remap) => remap,
            None => {
                identity = Remap::identity(self.size_before_remap());
                &identity
            }
        };
        let Some(border) = self.border else {
            return self.run(remap, channels, Sink::Rows(sink));
        };
        let [width, height] = border.size;
        let [left, top] = border.at;
        let fill = self.format().row_of(border.fill, border.white, 1);
        let values = Vec::from_iter(fill.chunks(self.format().depth().bytes()));
        let pixel = Vec::from_iter(
            channels
                .iter()
                .flat_map(|&channel| values[channel])
                .copied(),
        );
        let blank = pixel.repeat(width as usize);
        let indent = left as usize * pixel.len();

        let mut row = blank.clone();
        let mut next = 0;
        let mut frame = |y, inner: &[u8]| {
            (next..top + y).for_each(|y| sink(y, &blank));
            row[indent..][..inner.len()].copy_from_slice(inner);
            sink(top + y, &row);
            next = top + y + 1;
        };
        self.run(remap, channels, Sink::Rows(&mut frame));
        (next..height).for_each(|y| sink(y, &blank));
    }

    /// Runs the remap over the rows that the steps before it make.
    fn run(&self, remap: &Remap, channels: &[usize], sink: Sink<'_>) {
        let image = self.scan.view();
        if self.collage.is_none() && self.tones.is_empty() {
            return remap.rows(&mut StoredRows::new(image), channels, sink);
        }
        let [width, _] = self.size_before_remap();
        remap.rows(
            &mut MadeRows::new(self.format(), width, self.row_maker()),
            channels,
            sink,
        );
    }

    /// A function that writes a row as it is before the remap. It may overwrite what follows.
    fn row_maker(&self) -> impl FnMut(u32, &mut [u8]) {
        let image = self.scan.view();
        let format = self.format();
        let len = self.size_before_remap()[0] as usize * format.bytes();
        let mut painter = self.collage.as_ref().map(Collage::painter);
        move |y, row| {
            match &mut painter {
                Some(paint) => paint(y, row),
                None => row[..len].copy_from_slice(image.row(y)),
            }
            for tone in &self.tones {
                tone.apply(&mut row[..len], y, format);
            }
        }
    }

    /// The pixels, with all collected steps painted.
    #[inline]
    pub fn painted(&mut self) -> &mut Scan {
        if self.remap.is_some() || self.collage.is_some() || !self.tones.is_empty() {
            self.paint();
        }
        &mut self.scan
    }

    fn paint(&mut self) {
        let size = self.size();
        let format = self.format();
        if self.collage.is_some() && self.remap.is_none() {
            return *self = Self::new(self.made_rows());
        }
        let remap = self.remap.take().unwrap_or_else(|| Remap::identity(size));
        let border = self.border.take();
        if border.is_none()
            && self.collage.is_none()
            && !self.scan.is_shared()
            && remap.only_mirrors(self.scan.size())
        {
            for tone in self.tones.drain(..) {
                tone.paint(self.scan.canvas());
            }
            return remap.mirror_in_place(&mut self.scan);
        }
        let mut painted = Scan::scratch(size, format);
        let [x, y] = border.map_or([0; 2], |border| border.at);
        let stride = size[0] as usize * format.bytes();
        let start = (y as usize * stride + x as usize * format.bytes()).min(painted.bytes().len());
        let sink = Sink::Memory {
            bytes: &mut painted.bytes_mut()[start..],
            stride,
        };
        self.run(&remap, format.channel_indices(), sink);
        // The border comes second, since the rows may spill into it.
        if let Some(border) = border {
            border.paint(painted.canvas(), remap.size());
        }
        *self = Self::new(painted);
    }

    fn made_rows(&self) -> Scan {
        let mut made = Scan::scratch(self.size(), self.format());
        let stride = made.view().stride();
        let bytes = made.bytes_mut();
        let mut make = self.row_maker();
        for y in 0..self.size()[1] {
            make(y, &mut bytes[y as usize * stride..]);
        }
        made
    }

    pub fn into_scan(mut self) -> Scan {
        self.painted();
        self.scan
    }
}
