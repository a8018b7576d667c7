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

/// Grey, grey-alpha, RGB or RGBA, at some [`Depth`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PixelFormat {
    depth: Depth,
    channels: u8,
    pub(super) bgr: bool,
}

impl PixelFormat {
    /// Three bytes a pixel.
    pub const RGB8: Self = Self {
        depth: Depth::U8,
        channels: 3,
        bgr: false,
    };

    /// One channel is grey, two are grey-alpha, three RGB and four RGBA.
    pub fn new(depth: Depth, channels: usize) -> Result<Self> {
        match channels {
            1..=4 => Ok(Self {
                depth,
                channels: channels as u8,
                bgr: false,
            }),
            _ => Err(Error::invalid(
                "image",
                format!("it has {channels} channels; 1 to 4 are supported"),
            )),
        }
    }

    /// The number type of the channels.
    pub const fn depth(self) -> Depth {
        self.depth
    }

    /// The number of channels, alpha included.
    pub const fn channels(self) -> usize {
        self.channels as usize
    }

    /// Whether the last channel is alpha.
    pub const fn has_alpha(self) -> bool {
        self.channels.is_multiple_of(2)
    }

    /// The number of channels without alpha: 1 or 3.
    pub const fn colors(self) -> usize {
        self.channels() - self.has_alpha() as usize
    }

    /// The size of one pixel.
    pub const fn bytes(self) -> usize {
        self.channels() * self.depth.bytes()
    }

    /// A pixel's red, green and blue, in its own scale.
    #[inline(always)]
    pub(crate) fn read_rgb(self, pixel: &[u8]) -> [f32; 3] {
        let at = |index| self.depth.read(pixel, index);
        match (self.colors(), self.bgr) {
            (1, _) => [at(0); 3],
            (_, false) => [at(0), at(1), at(2)],
            (_, true) => [at(2), at(1), at(0)],
        }
    }

    /// Writes a pixel's colour and leaves its alpha alone; grey takes the BT.601 luma.
    #[inline(always)]
    pub(crate) fn write_colors(self, pixel: &mut [u8], [red, green, blue]: [f32; 3]) {
        let mut put = |index, value| self.depth.write(pixel, index, value);
        if self.colors() == 1 {
            // Written about green so that a grey keeps its exact value.
            put(0, green + 0.299 * (red - green) + 0.114 * (blue - green));
        } else {
            let ordered = if self.bgr {
                [blue, green, red]
            } else {
                [red, green, blue]
            };
            (0..3).for_each(|index| put(index, ordered[index]));
        }
    }

    #[inline(always)]
    pub(crate) fn write_opaque(self, pixel: &mut [u8], rgb: [f32; 3]) {
        self.write_colors(pixel, rgb);
        if self.has_alpha() {
            self.depth.write(pixel, self.colors(), self.depth.white());
        }
    }

    /// The bytes of `width` opaque pixels of one colour, where 255 stands for `white`.
    pub(crate) fn row_of(self, color: Color, white: f32, width: u32) -> Vec<u8> {
        let mut pixel = [0; 16];
        self.write_opaque(
            &mut pixel,
            color.map(|value| f32::from(value) * white / 255.0),
        );
        pixel[..self.bytes()].repeat(width as usize)
    }
}
