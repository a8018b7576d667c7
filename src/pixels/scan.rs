//! An owned image, with what is known about its values.

use std::marker::PhantomData;
use std::sync::Arc;

use image::{DynamicImage, ImageBuffer, Pixel, RgbImage};

use super::buffer::{AsBytes, Buffer, Recycled};
use super::view::{Layout, with_buffer};
use super::{AsCanvas, Canvas, Channel, Depth, PixelFormat, View, white};
use crate::geometry::{BBox, Size};
use crate::{Error, Result};

/// An owned image of any supported pixel type, with its white level.
///
/// It takes over the buffer of an `ImageBuffer` or `DynamicImage` without a copy. Clones share
/// their pixels until one of them is painted. Two scans are equal when their pixels are.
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
    white_level: Option<f32>,
    /// Where the pixels show what is left of objects that have no label. It stays with the pixels,
    /// so that no later call copies from there.
    pub(crate) remains: Vec<BBox>,
    /// How much transforms have magnified the scan, so that items can be scaled to match.
    pub(crate) zoom: f32,
}

impl Scan {
    /// From interleaved pixels, row after row.
    ///
    /// One channel is grey, two are two energies, three RGB and four RGBA.
    /// [`with_alpha`](Self::with_alpha) states another meaning.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 4 channels, and as many values as they take.
    pub fn from_values<T: Channel>(values: Vec<T>, size: Size, channels: usize) -> Result<Self> {
        let layout = layout_of::<T>(values.len(), size, channels)?;
        Ok(Self::new(Recycled(T::store(values)), layout))
    }

    /// [`from_values`](Self::from_values) for pixels that stay their owner's. They are copied only
    /// if a transform paints on them, and a warp reads them where they are.
    ///
    /// ```
    /// use bgmix::prelude::*;
    ///
    /// let pixels: std::sync::Arc<[u8]> = [1, 2, 3].into();
    /// let mut sample = Sample::new(bgmix::Scan::from_shared(pixels.clone(), [3, 1], 1)?, Vec::new())?;
    /// HorizontalFlip.apply_sample(&mut sample, &mut Seed::new(0).rng(0, 0))?;
    /// assert_eq!((sample.image.bytes(), &*pixels), (&[3, 2, 1][..], &[1, 2, 3][..]));
    /// # Ok::<(), bgmix::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `from_values`.
    pub fn from_shared<T: Channel>(
        values: impl AsRef<[T]> + Send + Sync + 'static,
        size: Size,
        channels: usize,
    ) -> Result<Self> {
        let layout = layout_of::<T>(values.as_ref().len(), size, channels)?;
        let shared = Buffer::Shared(T::DEPTH, Box::new(AsBytes(values, PhantomData)));
        Ok(Self::new(Recycled(shared), layout))
    }

    /// A scan with leftover contents, for a caller that writes every pixel.
    pub(crate) fn scratch(size: Size, format: PixelFormat) -> Self {
        let layout = Layout::packed(size, format);
        Self::new(
            Recycled::take(format.depth(), layout.stride * size[1] as usize),
            layout,
        )
    }

    fn new(buffer: Recycled, layout: Layout) -> Self {
        Self {
            buffer: Arc::new(buffer),
            layout,
            white_level: None,
            remains: Vec::new(),
            zoom: 1.0,
        }
    }

    /// States the value of white, such as 4095 for a scanner that fills 12 of 16 bits.
    ///
    /// # Errors
    ///
    /// Unless the level is a positive value of the scan's channel type.
    pub fn with_white_level(mut self, level: f32) -> Result<Self> {
        self.white_level = Some(white::check_level_for(level, self.format().depth())?);
        Ok(self)
    }

    /// Sets a level that has been checked for this depth.
    pub(crate) fn set_white_level(&mut self, level: Option<f32>) {
        self.white_level = level;
    }

    /// States whether the last of two or four channels is alpha. If not, all are energies.
    #[must_use]
    pub fn with_alpha(mut self, alpha: bool) -> Self {
        self.layout.format = self.format().with_alpha(alpha);
        self
    }

    /// The white level, if it has been stated.
    pub fn white_level(&self) -> Option<f32> {
        self.white_level
    }

    /// The value of white: the stated level, or else the channel type's.
    pub fn white(&self) -> f32 {
        self.white_level.unwrap_or(self.format().depth().white())
    }

    /// The lowest and the highest value of any channel but alpha, unless there are no pixels.
    pub fn range(&self) -> Option<[f32; 2]> {
        fn of<T: Channel + PartialOrd>(bytes: &[u8], format: PixelFormat) -> Option<[f32; 2]> {
            let values: &[T] = bytemuck::cast_slice(bytes);
            let widen = |[low, high]: [T; 2], &value: &T| {
                [
                    if value < low { value } else { low },
                    if value > high { value } else { high },
                ]
            };
            let first = [*values.first()?; 2];
            let range = if format.has_alpha() {
                let pixels = values.chunks_exact(format.channels());
                pixels
                    .flat_map(|pixel| &pixel[..format.colors()])
                    .fold(first, widen)
            } else {
                values.iter().fold(first, widen)
            };
            Some(range.map(Into::into))
        }
        match self.format().depth() {
            Depth::U8 => of::<u8>(self.bytes(), self.format()),
            Depth::U16 => of::<u16>(self.bytes(), self.format()),
            Depth::F32 => of::<f32>(self.bytes(), self.format()),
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
        Arc::strong_count(&self.buffer) > 1 || self.buffer.0.is_shared()
    }

    fn own_buffer(&mut self) -> &mut Buffer {
        if self.buffer.0.is_shared() {
            self.buffer = Arc::new(Recycled::clone(&self.buffer));
        }
        &mut Arc::make_mut(&mut self.buffer).0
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        self.own_buffer().bytes_mut()
    }

    /// The channel values, if `T` is their type.
    pub fn values<T: Channel>(&self) -> Option<&[T]> {
        (self.format().depth() == T::DEPTH).then(|| bytemuck::cast_slice(self.bytes()))
    }

    /// Takes the channel values, if `T` is their type.
    pub fn into_values<T: Channel>(mut self) -> Option<Vec<T>> {
        T::retrieve(std::mem::take(self.own_buffer()))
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

    /// The scan in another pixel type, with its white mapped to that type's and any alpha made
    /// opaque. In its own type, and with no other white level stated, it is returned as it is.
    #[must_use]
    pub fn converted(&self, format: PixelFormat) -> Self {
        self.rescaled(format, format.depth().white() / self.white())
    }

    /// The scan in another pixel type, with its values multiplied by `gain`.
    pub(crate) fn rescaled(&self, format: PixelFormat, gain: f32) -> Self {
        let own = self.format();
        if own == format && gain == 1.0 {
            return self.clone();
        }
        let mut out = Self::scratch(self.size(), format);
        out.remains.clone_from(&self.remains);
        out.zoom = self.zoom;
        let same_energies = own
            .energies()
            .filter(|_| own.energies() == format.energies());
        let outputs = out.bytes_mut().chunks_exact_mut(format.bytes());
        for (to, from) in outputs.zip(self.bytes().chunks_exact(own.bytes())) {
            match same_energies {
                None => format.write_opaque(to, own.read_rgb(from).map(|value| value * gain)),
                Some(count) => (0..count).for_each(|energy| {
                    let value = own.depth().read(from, energy);
                    format.depth().write(to, energy, value * gain);
                }),
            }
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
    /// It has no energies either, so it takes two for grey-alpha and four for RGBA.
    ///
    /// # Errors
    ///
    /// If the image is too large for an `ImageBuffer`.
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

fn layout_of<T: Channel>(len: usize, size: Size, channels: usize) -> Result<Layout> {
    let format = PixelFormat::untyped(T::DEPTH, channels)?;
    let [width, height] = size;
    if len as u128 != u128::from(width) * u128::from(height) * channels as u128 {
        let cause = format!("{len} values are not {width}×{height}×{channels}");
        return Err(Error::invalid("image", cause));
    }
    Ok(Layout::packed(size, format))
}

impl<P: Pixel<Subpixel: Channel>> TryFrom<ImageBuffer<P, Vec<P::Subpixel>>> for Scan {
    type Error = Error;

    fn try_from(image: ImageBuffer<P, Vec<P::Subpixel>>) -> Result<Self> {
        let size: Size = image.dimensions().into();
        let channels = usize::from(P::CHANNEL_COUNT);
        let mut values = image.into_raw();
        // `from_raw` accepts a buffer that is longer than its image.
        values.truncate(size[0] as usize * size[1] as usize * channels);
        Ok(Self::from_values(values, size, channels)?.with_alpha(true))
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

    fn as_scan(&self) -> Option<&Scan> {
        Some(self)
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
            .field("white_level", &self.white_level)
            .finish_non_exhaustive()
    }
}
