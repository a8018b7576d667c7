//! Borrowed pixels.

use std::ops::DerefMut;

use image::{DynamicImage, ImageBuffer, Pixel};

use super::{Channel, PixelFormat, Scan};
use crate::geometry::{Rect, Size};
use crate::{Error, Result};

/// Where an image's pixels lie in a slice of bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Layout {
    pub size: Size,
    pub format: PixelFormat,
    /// Bytes from one row to the next.
    pub stride: usize,
}

impl Layout {
    pub fn packed(size: Size, format: PixelFormat) -> Self {
        Self {
            size,
            format,
            stride: size[0] as usize * format.bytes(),
        }
    }

    fn offset(self, x: u32, y: u32) -> usize {
        y as usize * self.stride + x as usize * self.format.bytes()
    }

    fn row_bytes(self) -> usize {
        self.offset(self.size[0], 0)
    }
}

/// Borrowed pixels to read.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) layout: Layout,
}

impl<'a> View<'a> {
    /// `rows` times the same row.
    pub(crate) fn repeating(row: &'a [u8], rows: u32, format: PixelFormat) -> Self {
        Self {
            bytes: row,
            layout: Layout {
                size: [(row.len() / format.bytes()) as u32, rows],
                format,
                stride: 0,
            },
        }
    }

    /// The width and height.
    pub fn size(&self) -> Size {
        self.layout.size
    }

    /// The pixel type.
    pub fn format(&self) -> PixelFormat {
        self.layout.format
    }

    /// A pixel's red, green and blue in the image's own scale, unless it lies outside.
    #[inline]
    pub fn rgb(&self, x: u32, y: u32) -> Option<[f32; 3]> {
        let [width, height] = self.size();
        (x < width && y < height).then(|| self.format().read_rgb(self.onwards(x, y)))
    }

    /// One [band](PixelFormat::bands) of a pixel, unless it lies outside.
    pub(crate) fn band(&self, x: u32, y: u32, band: usize) -> Option<[f32; 3]> {
        let [width, height] = self.size();
        (x < width && y < height).then(|| self.format().read_band(self.onwards(x, y), band))
    }

    /// Bytes from one row to the next.
    pub(crate) fn stride(&self) -> usize {
        self.layout.stride
    }

    #[inline(always)]
    pub(crate) fn row(&self, y: u32) -> &'a [u8] {
        &self.onwards(0, y)[..self.layout.row_bytes()]
    }

    /// All bytes from a pixel on, later rows included.
    #[inline(always)]
    pub(crate) fn onwards(&self, x: u32, y: u32) -> &'a [u8] {
        &self.bytes[self.layout.offset(x, y)..]
    }

    /// A copy of pixels, of which there must be some.
    pub(crate) fn to_scan(self) -> Scan {
        let mut scan = Scan::scratch(self.size(), self.format());
        let rows = scan.bytes_mut().chunks_exact_mut(self.layout.row_bytes());
        for (y, row) in (0..).zip(rows) {
            row.copy_from_slice(self.row(y));
        }
        scan
    }

    pub(crate) fn crop(&self, rect: Rect) -> Self {
        Self {
            bytes: self.onwards(rect.x, rect.y),
            layout: Layout {
                size: rect.size(),
                ..self.layout
            },
        }
    }
}

/// Borrowed pixels to paint on.
///
/// An `ImageBuffer` or `DynamicImage` needs none. Make one for a plain slice, padded rows or BGR.
///
/// ```
/// use bgmix::prelude::*;
///
/// let mut frame = vec![255u8; 64 * 48 * 3];
/// let mut canvas = bgmix::Canvas::new(&mut frame, [64, 48], 3)?.bgr();
/// ColorPatchMixup::default().apply(&mut canvas, &[], &mut Seed::new(1).rng(0, 0))?;
/// assert!(frame.iter().any(|&value| value != 255));
/// # Ok::<(), bgmix::Error>(())
/// ```
pub struct Canvas<'a> {
    pub(super) bytes: &'a mut [u8],
    pub(super) layout: Layout,
}

impl<'a> Canvas<'a> {
    /// Over interleaved pixels, row after row.
    ///
    /// One channel is grey, two are two energies, three RGB and four RGBA.
    /// [`with_alpha`](Self::with_alpha) states another meaning.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 4 channels, and enough values for them.
    pub fn new<T: Channel>(values: &'a mut [T], size: Size, channels: usize) -> Result<Self> {
        Self::with_stride(
            values,
            size,
            channels,
            (size[0] as usize).saturating_mul(channels),
        )
    }

    /// Over rows that start `stride` values apart.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or if the stride is shorter than a row.
    pub fn with_stride<T: Channel>(
        values: &'a mut [T],
        size: Size,
        channels: usize,
        stride: usize,
    ) -> Result<Self> {
        let format = PixelFormat::untyped(T::DEPTH, channels)?;
        let [width, height] = size;
        let len = values.len();
        let row = u128::from(width) * channels as u128;
        let needed = height
            .checked_sub(1)
            .map_or(0, |last| u128::from(last) * stride as u128 + row);
        if (stride as u128) < row || (len as u128) < needed {
            let cause = format!(
                "{len} values with a stride of {stride} cannot hold {width}×{height}×{channels}"
            );
            return Err(Error::invalid("image", cause));
        }
        let layout = Layout {
            size,
            format,
            stride: stride.saturating_mul(size_of::<T>()),
        };
        Ok(Self {
            bytes: bytemuck::cast_slice_mut(values),
            layout,
        })
    }

    /// States that blue comes first, as in OpenCV. A plan's colours are swapped to match.
    #[must_use]
    pub fn bgr(mut self) -> Self {
        self.layout.format.bgr = true;
        self
    }

    /// States whether the last of two or four channels is alpha. If not, all are energies.
    #[must_use]
    pub fn with_alpha(mut self, alpha: bool) -> Self {
        self.layout.format = self.layout.format.with_alpha(alpha);
        self
    }

    /// The same pixels, to read.
    #[inline(always)]
    pub fn view(&self) -> View<'_> {
        View {
            bytes: self.bytes,
            layout: self.layout,
        }
    }

    /// The rows as channel values.
    ///
    /// # Errors
    ///
    /// Unless `T` is the image's channel type.
    pub fn rows_mut<T: Channel>(&mut self) -> Result<impl Iterator<Item = &mut [T]>> {
        let Layout {
            size,
            format,
            stride,
        } = self.layout;
        if format.depth() != T::DEPTH {
            return Err(Error::invalid(
                "image",
                format!("its channels are {:?}, not {:?}", format.depth(), T::DEPTH),
            ));
        }
        let row_bytes = self.layout.row_bytes();
        let rows = self.bytes.chunks_mut(stride.max(1)).take(size[1] as usize);
        Ok(rows.map(move |row| bytemuck::cast_slice_mut(&mut row[..row_bytes])))
    }

    /// The bytes of `width` pixels from `(x, y)` on.
    #[inline(always)]
    pub(crate) fn run_mut(&mut self, x: u32, y: u32, width: u32) -> &mut [u8] {
        &mut self.bytes[self.layout.offset(x, y)..][..self.layout.offset(width, 0)]
    }

    /// `width` pixels to write at `to`, and as many to read at `from`, which must not overlap them.
    #[inline(always)]
    pub(crate) fn run_pair(
        &mut self,
        to: [u32; 2],
        from: [u32; 2],
        width: u32,
    ) -> (&mut [u8], &[u8]) {
        let [to, from, len] = [to, from, [width, 0]].map(|[x, y]| self.layout.offset(x, y));
        let (before, after) = self.bytes.split_at_mut(to.max(from));
        if to < from {
            (&mut before[to..][..len], &after[..len])
        } else {
            (&mut after[..len], &before[from..][..len])
        }
    }

    pub(crate) fn reborrow(&mut self) -> Canvas<'_> {
        Canvas {
            bytes: self.bytes,
            layout: self.layout,
        }
    }
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("View").field(&self.layout).finish()
    }
}

impl std::fmt::Debug for Canvas<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Canvas").field(&self.layout).finish()
    }
}

/// An image that can be painted in place.
pub trait AsCanvas {
    /// Borrows the pixels.
    ///
    /// # Errors
    ///
    /// If their type is not supported.
    fn as_canvas(&mut self) -> Result<Canvas<'_>>;

    /// The image itself if it is a [`Scan`], which knows more than its pixels.
    fn as_scan(&self) -> Option<&Scan> {
        None
    }
}

impl AsCanvas for Canvas<'_> {
    fn as_canvas(&mut self) -> Result<Canvas<'_>> {
        Ok(self.reborrow())
    }
}

impl<P, C> AsCanvas for ImageBuffer<P, C>
where
    P: Pixel<Subpixel: Channel>,
    C: DerefMut<Target = [P::Subpixel]>,
{
    fn as_canvas(&mut self) -> Result<Canvas<'_>> {
        let size = self.dimensions().into();
        Ok(Canvas::new(self, size, P::CHANNEL_COUNT.into())?.with_alpha(true))
    }
}

/// Evaluates `$body` with the buffer inside a `DynamicImage`.
macro_rules! with_buffer {
    ($image:expr, $buffer:ident => $body:expr) => {
        with_buffer!($image, $buffer => $body, ImageLuma8 ImageLumaA8 ImageRgb8 ImageRgba8 ImageLuma16 ImageLumaA16 ImageRgb16 ImageRgba16 ImageRgb32F ImageRgba32F)
    };
    ($image:expr, $buffer:ident => $body:expr, $($variant:ident)*) => {
        match $image {
            $(DynamicImage::$variant($buffer) => $body,)*
            other => Err(Error::invalid("image", format!("{:?} pixels are not supported", other.color()))),
        }
    };
}
pub(super) use with_buffer;

impl AsCanvas for DynamicImage {
    fn as_canvas(&mut self) -> Result<Canvas<'_>> {
        with_buffer!(self, buffer => buffer.as_canvas())
    }
}
