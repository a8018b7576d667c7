use std::sync::Arc;

use image::{DynamicImage, ImageBuffer, Pixel, RgbImage};

use super::buffer::Recycled;
use super::view::{Layout, with_buffer};
use super::{AsCanvas, Canvas, Channel, Depth, PixelFormat, View};
use crate::geometry::Size;
use crate::{Error, Result};

/// An owned image of any supported pixel type.
///
/// It takes over the buffer of an `ImageBuffer` or `DynamicImage` without a copy. Clones share
/// their pixels until one of them is painted.
///
/// ```
/// let scan = bgmix::Scan::try_from(image::GrayImage::new(4, 3))?;
/// assert_eq!(scan.size(), [4, 3]);
/// assert_eq!(scan.values::<u8>(), Some(&[0; 12][..]));
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone)]
pub struct Scan {
    buffer: Arc<Recycled>,
    layout: Layout,
}

impl Scan {
    /// From interleaved pixels of 1 to 4 channels, row after row.
    pub fn from_values<T: Channel>(
        values: Vec<T>,
        [width, height]: Size,
        channels: usize,
    ) -> Result<Self> {
        let format = PixelFormat::new(T::DEPTH, channels)?;
        if values.len() as u128 != u128::from(width) * u128::from(height) * channels as u128 {
            return Err(Error::invalid(
                "image",
                format!(
                    "{} values are not {width}×{height}×{channels}",
                    values.len()
                ),
            ));
        }
        Ok(Self {
            buffer: Arc::new(Recycled(T::store(values))),
            layout: Layout::packed([width, height], format),
        })
    }

    /// A scan with leftover contents, for a caller that writes every pixel.
    pub(crate) fn scratch(size: Size, format: PixelFormat) -> Self {
        let layout = Layout::packed(size, format);
        Self {
            buffer: Arc::new(Recycled::take(
                format.depth(),
                layout.stride * size[1] as usize,
            )),
            layout,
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

    /// The pixels in native byte order, row after row.
    pub fn bytes(&self) -> &[u8] {
        self.buffer.0.bytes()
    }

    /// Whether painting would first have to copy the pixels.
    pub(crate) fn is_shared(&self) -> bool {
        Arc::strong_count(&self.buffer) > 1
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        Arc::make_mut(&mut self.buffer).0.bytes_mut()
    }

    /// The channel values, if `T` is their type.
    pub fn values<T: Channel>(&self) -> Option<&[T]> {
        (self.format().depth() == T::DEPTH).then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// Takes the channel values, if `T` is their type.
    pub fn into_values<T: Channel>(self) -> Option<Vec<T>> {
        T::retrieve(std::mem::take(&mut Arc::unwrap_or_clone(self.buffer).0))
    }

    /// Gives back the spare room of a reused buffer, for a scan that is to be kept.
    pub fn shrink_to_fit(&mut self) {
        if let Some(buffer) = Arc::get_mut(&mut self.buffer) {
            buffer.0.shrink_to_fit();
        }
    }

    /// The pixels, to read.
    pub fn view(&self) -> View<'_> {
        View {
            bytes: self.bytes(),
            layout: self.layout,
        }
    }

    /// The pixels, to paint on.
    pub fn canvas(&mut self) -> Canvas<'_> {
        Canvas {
            layout: self.layout,
            bytes: self.bytes_mut(),
        }
    }

    /// The scan in another pixel type, with white mapped to white and any alpha made opaque.
    /// In its own type it is returned as it is.
    #[must_use]
    pub fn converted(&self, format: PixelFormat) -> Self {
        self.rescaled(
            format,
            format.depth().white() / self.format().depth().white(),
        )
    }

    /// The scan in another pixel type, its colour values multiplied by `gain`.
    pub(crate) fn rescaled(&self, format: PixelFormat, gain: f32) -> Self {
        let own = self.format();
        if own == format && gain == 1.0 {
            return self.clone();
        }
        let mut out = Self::scratch(self.size(), format);
        for (to, from) in out
            .bytes_mut()
            .chunks_exact_mut(format.bytes())
            .zip(self.bytes().chunks_exact(own.bytes()))
        {
            format.write_opaque(to, own.read_rgb(from).map(|value| value * gain));
        }
        out
    }

    /// A copy in eight-bit RGB, for display.
    pub fn to_rgb8(&self) -> RgbImage {
        let [width, height] = self.size();
        let mut image = RgbImage::new(width, height);
        image.copy_from_slice(self.converted(PixelFormat::RGB8).bytes());
        image
    }

    /// Hands the buffer to `image`, which has no grey `f32` type: such scans become RGB or RGBA.
    pub fn into_dynamic(self) -> Result<DynamicImage> {
        fn buffer<P: Pixel<Subpixel: Channel>>(
            scan: Scan,
        ) -> Option<ImageBuffer<P, Vec<P::Subpixel>>> {
            let [width, height] = scan.size();
            ImageBuffer::from_raw(width, height, scan.into_values()?)
        }
        let image = match (self.format().depth(), self.format().channels()) {
            (Depth::U8, 1) => buffer(self).map(DynamicImage::ImageLuma8),
            (Depth::U8, 2) => buffer(self).map(DynamicImage::ImageLumaA8),
            (Depth::U8, 3) => buffer(self).map(DynamicImage::ImageRgb8),
            (Depth::U8, _) => buffer(self).map(DynamicImage::ImageRgba8),
            (Depth::U16, 1) => buffer(self).map(DynamicImage::ImageLuma16),
            (Depth::U16, 2) => buffer(self).map(DynamicImage::ImageLumaA16),
            (Depth::U16, 3) => buffer(self).map(DynamicImage::ImageRgb16),
            (Depth::U16, _) => buffer(self).map(DynamicImage::ImageRgba16),
            (Depth::F32, 3) => buffer(self).map(DynamicImage::ImageRgb32F),
            (Depth::F32, 4) => buffer(self).map(DynamicImage::ImageRgba32F),
            (Depth::F32, channels) => {
                let values: &[f32] = bytemuck::cast_slice(self.bytes());
                let spread = values
                    .chunks_exact(channels)
                    .flat_map(|pixel| [pixel[0]; 2].into_iter().chain(pixel.iter().copied()));
                return Self::from_values(spread.collect(), self.size(), channels + 2)?
                    .into_dynamic();
            }
        };
        image.ok_or_else(|| Error::invalid("image", "it is too large for an `ImageBuffer`"))
    }
}

impl<P: Pixel<Subpixel: Channel>> TryFrom<ImageBuffer<P, Vec<P::Subpixel>>> for Scan {
    type Error = Error;

    fn try_from(image: ImageBuffer<P, Vec<P::Subpixel>>) -> Result<Self> {
        let (size, channels): (Size, usize) = (image.dimensions().into(), P::CHANNEL_COUNT.into());
        let mut values = image.into_raw();
        // `from_raw` accepts a buffer that is longer than its image.
        values.truncate(size[0] as usize * size[1] as usize * channels);
        Self::from_values(values, size, channels)
    }
}

impl TryFrom<DynamicImage> for Scan {
    type Error = Error;

    fn try_from(image: DynamicImage) -> Result<Self> {
        with_buffer!(image, buffer => buffer.try_into())
    }
}

impl AsCanvas for Scan {
    fn as_canvas(&mut self) -> Result<Canvas<'_>> {
        Ok(self.canvas())
    }
}

impl PartialEq for Scan {
    fn eq(&self, other: &Self) -> bool {
        self.size() == other.size()
            && self.format() == other.format()
            && self.bytes() == other.bytes()
    }
}

impl std::fmt::Debug for Scan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scan")
            .field("size", &self.size())
            .field("format", &self.format())
            .finish_non_exhaustive()
    }
}
