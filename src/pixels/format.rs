//! Pixel types.

use crate::{Error, Result};

/// Red, green and blue on a scale of 0 to 255, whatever the image's pixel type.
pub type Color = [u8; 3];

/// The number type of an image's channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Depth {
    /// `u8`; white is 255.
    U8,
    /// `u16`; white is 65,535.
    U16,
    /// `f32`; white is 1.
    F32,
}

/// `u8`, `u16` or `f32`.
pub trait Channel: bytemuck::Pod + Into<f32> + Send + Sync + super::buffer::Stored {
    /// This type as a value.
    const DEPTH: Depth;
}

impl Channel for u8 {
    const DEPTH: Depth = Depth::U8;
}

impl Channel for u16 {
    const DEPTH: Depth = Depth::U16;
}

impl Channel for f32 {
    const DEPTH: Depth = Depth::F32;
}

impl Depth {
    /// The size of one channel value.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::U16 => 2,
            Self::F32 => 4,
        }
    }

    /// The value of white, unless a white level is stated.
    pub const fn white(self) -> f32 {
        match self {
            Self::U8 => 255.0,
            Self::U16 => 65_535.0,
            Self::F32 => 1.0,
        }
    }

    /// The nearest value to a positive one that a channel can hold, and that is not 0.
    pub(crate) fn hold(self, value: f32) -> f32 {
        match self {
            Self::U8 | Self::U16 => (value + 0.5).floor().clamp(1.0, self.white()),
            Self::F32 => value,
        }
    }

    #[inline(always)]
    pub(crate) fn read(self, bytes: &[u8], index: usize) -> f32 {
        match self {
            Self::U8 => bytes[index].into(),
            Self::U16 => u16::from_ne_bytes(bytes.as_chunks().0[index]).into(),
            Self::F32 => f32::from_ne_bytes(bytes.as_chunks().0[index]),
        }
    }

    /// Integers are rounded to nearest, and saturate.
    #[inline(always)]
    pub(crate) fn write(self, bytes: &mut [u8], index: usize, value: f32) {
        match self {
            Self::U8 => bytes[index] = (value + 0.5) as u8,
            Self::U16 => bytes.as_chunks_mut().0[index] = ((value + 0.5) as u16).to_ne_bytes(),
            Self::F32 => bytes.as_chunks_mut().0[index] = value.to_ne_bytes(),
        }
    }
}

/// What an image's channels hold, and their [`Depth`].
///
/// A picture is grey, grey-alpha, RGB or RGBA. The raw scans of a multi-energy scanner have two or
/// four *energies* instead: every channel is data, and all are treated alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PixelFormat {
    depth: Depth,
    channels: u8,
    alpha: bool,
    pub(super) bgr: bool,
}

/// BT.601 luma. It is written about green so that a grey keeps its exact value.
#[inline(always)]
pub(crate) fn luma([red, green, blue]: [f32; 3]) -> f32 {
    const RED: f32 = 0.299;
    const BLUE: f32 = 0.114;
    green + RED * (red - green) + BLUE * (blue - green)
}

impl PixelFormat {
    /// Three bytes a pixel.
    pub const RGB8: Self = Self {
        depth: Depth::U8,
        channels: 3,
        alpha: false,
        bgr: false,
    };

    /// The size of the largest pixel: four `f32`.
    const MAX_BYTES: usize = 16;

    /// A picture: one channel is grey, two are grey-alpha, three RGB and four RGBA.
    /// [`with_alpha(false)`](Self::with_alpha) makes two or four channels energies.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 4 channels.
    pub fn new(depth: Depth, channels: usize) -> Result<Self> {
        if !(1..=4).contains(&channels) {
            let cause = format!("it has {channels} channels; 1 to 4 are supported");
            return Err(Error::invalid("image", cause));
        }
        Ok(Self {
            depth,
            channels: channels as u8,
            alpha: channels.is_multiple_of(2),
            bgr: false,
        })
    }

    /// The format of values that come without a pixel type. Two channels are then far more often
    /// two energies than grey-alpha, and four more often RGBA than four energies.
    pub(crate) fn untyped(depth: Depth, channels: usize) -> Result<Self> {
        Ok(Self::new(depth, channels)?.with_alpha(channels == 4))
    }

    /// States whether the last of two or four channels is alpha. If not, all are energies.
    /// Grey and RGB stay as they are.
    #[must_use]
    pub const fn with_alpha(self, alpha: bool) -> Self {
        Self {
            alpha: alpha && self.channels.is_multiple_of(2),
            ..self
        }
    }

    /// The same channels at another depth.
    pub(crate) const fn with_depth(self, depth: Depth) -> Self {
        Self { depth, ..self }
    }

    /// The number type of the channels.
    pub const fn depth(self) -> Depth {
        self.depth
    }

    /// The number of channels, alpha included.
    pub const fn channels(self) -> usize {
        self.channels as usize
    }

    /// 0, 1 and so on, for each channel.
    pub(crate) fn channel_indices(self) -> &'static [usize] {
        &[0, 1, 2, 3][..self.channels()]
    }

    /// Whether the last channel is alpha.
    pub const fn has_alpha(self) -> bool {
        self.alpha
    }

    /// The number of channels without alpha.
    pub const fn colors(self) -> usize {
        self.channels() - self.alpha as usize
    }

    /// The number of energies, unless the image is a picture.
    pub const fn energies(self) -> Option<usize> {
        if self.colors().is_multiple_of(2) {
            Some(self.colors())
        } else {
            None
        }
    }

    /// The size of one pixel.
    pub const fn bytes(self) -> usize {
        self.channels() * self.depth.bytes()
    }

    /// A pixel's red, green and blue, in its own scale. Energies show as their mean.
    #[inline(always)]
    pub(crate) fn read_rgb(self, pixel: &[u8]) -> [f32; 3] {
        let at = |index| self.depth.read(pixel, index);
        match (self.colors(), self.bgr) {
            (1, _) => [at(0); 3],
            (3, false) => [at(0), at(1), at(2)],
            (3, true) => [at(2), at(1), at(0)],
            (energies, _) => [(0..energies).map(at).sum::<f32>() / energies as f32; 3],
        }
    }

    /// Where a channel is stored, which differs in BGR. It is its own inverse.
    pub(crate) const fn stored_index(self, channel: usize) -> usize {
        if self.bgr && self.colors() == 3 && channel < 3 {
            2 - channel
        } else {
            channel
        }
    }

    /// Writes a pixel's colour and leaves its alpha alone. Grey and every energy take the luma.
    #[inline(always)]
    pub(crate) fn write_rgb(self, pixel: &mut [u8], [red, green, blue]: [f32; 3]) {
        let mut put = |index, value| self.depth.write(pixel, index, value);
        if self.colors() == 3 {
            let ordered = if self.bgr {
                [blue, green, red]
            } else {
                [red, green, blue]
            };
            (0..3).for_each(|index| put(index, ordered[index]));
        } else {
            let luma = luma([red, green, blue]);
            (0..self.colors()).for_each(|index| put(index, luma));
        }
    }

    /// Code that works on three channels at a time takes a picture in one such *band*, and energies
    /// in as many as they fill.
    pub(crate) const fn bands(self) -> usize {
        self.colors().div_ceil(3)
    }

    /// A picture's red, green and blue, or three energies. The last energy fills a short band.
    #[inline(always)]
    pub(crate) fn read_band(self, pixel: &[u8], band: usize) -> [f32; 3] {
        match self.energies() {
            None => self.read_rgb(pixel),
            Some(count) => {
                [0, 1, 2].map(|lane| self.depth.read(pixel, (3 * band + lane).min(count - 1)))
            }
        }
    }

    /// The reverse of [`read_band`](Self::read_band).
    #[inline(always)]
    pub(crate) fn write_band(self, pixel: &mut [u8], band: usize, values: [f32; 3]) {
        let Some(count) = self.energies() else {
            return self.write_rgb(pixel, values);
        };
        for (index, value) in (3 * band..count).zip(values) {
            self.depth.write(pixel, index, value);
        }
    }

    #[inline(always)]
    pub(crate) fn write_opaque(self, pixel: &mut [u8], rgb: [f32; 3]) {
        self.write_rgb(pixel, rgb);
        if self.alpha {
            self.depth.write(pixel, self.colors(), self.depth.white());
        }
    }

    /// The bytes of an opaque pixel with these values, one for each channel but alpha.
    pub(crate) fn pixel_of(self, values: &[f32]) -> Vec<u8> {
        let mut pixel = self.row_of([0; 3], 0.0, 1);
        for (channel, &value) in values.iter().enumerate() {
            self.depth.write(&mut pixel, channel, value);
        }
        pixel
    }

    /// What [`read_rgb`](Self::read_rgb) gives for a value in each channel but alpha.
    pub(crate) fn rgb_of(self, values: &[f32]) -> [f32; 3] {
        let mean = || [values.iter().sum::<f32>() / self.colors() as f32; 3];
        values.try_into().unwrap_or_else(|_| mean())
    }

    /// What [`read_rgb`](Self::read_rgb) gives for a colour, where 255 stands for `white`.
    pub(crate) fn shown(self, color: Color, white: f32) -> [f32; 3] {
        let rgb = color.map(|value| f32::from(value) * white / 255.0);
        if self.colors() == 3 {
            rgb
        } else {
            [luma(rgb); 3]
        }
    }

    /// A colour's value in each channel but alpha, where 255 stands for `white`.
    pub(crate) fn values_of(self, color: Color, white: f32) -> Vec<f32> {
        let pixel = self.row_of(color, white, 1);
        let value = |channel| self.depth.read(&pixel, channel);
        (0..self.colors()).map(value).collect()
    }

    /// The bytes of `width` opaque pixels of one colour, where 255 stands for `white`.
    pub(crate) fn row_of(self, color: Color, white: f32, width: u32) -> Vec<u8> {
        let mut pixel = [0; Self::MAX_BYTES];
        self.write_opaque(
            &mut pixel,
            color.map(|value| f32::from(value) * white / 255.0),
        );
        pixel[..self.bytes()].repeat(width as usize)
    }
}
