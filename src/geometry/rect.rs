//! Rectangles of whole pixels.

use serde::{Deserialize, Serialize};

use super::Size;

/// A rectangle of whole pixels. It serialises as `[x, y, width, height]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "[u32; 4]", into = "[u32; 4]")]
pub struct Rect {
    /// The first column.
    pub x: u32,
    /// The first row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Rect {
    /// The rectangle whose top left pixel is `(x, y)`.
    pub const fn new(x: u32, y: u32, width: u32, height: u32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    /// All of an image.
    pub const fn whole([width, height]: Size) -> Self {
        Self::new(0, 0, width, height)
    }

    /// The pixels between two corners, unless there are none.
    pub(crate) fn between(left: u32, top: u32, right: u32, bottom: u32) -> Option<Self> {
        (left < right && top < bottom).then(|| Self::new(left, top, right - left, bottom - top))
    }

    /// The column after the last.
    pub const fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    /// The row after the last.
    pub const fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    /// The width and height.
    pub const fn size(self) -> Size {
        [self.width, self.height]
    }

    /// The number of pixels.
    pub const fn area(self) -> u64 {
        self.width as u64 * self.height as u64
    }

    /// The pixels in both, unless there are none.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let right = self.right().min(other.right());
        let bottom = self.bottom().min(other.bottom());
        Self::between(self.x.max(other.x), self.y.max(other.y), right, bottom)
    }

    /// The smallest rectangle that holds both.
    pub(crate) fn around(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        Self::new(
            x,
            y,
            self.right().max(other.right()) - x,
            self.bottom().max(other.bottom()) - y,
        )
    }

    /// The rest of an image that holds the rectangle, in up to four parts.
    pub(crate) fn complement(self, [width, height]: Size) -> Vec<Self> {
        let parts = [
            Self::between(0, 0, width, self.y),
            Self::between(0, self.y, self.x, self.bottom()),
            Self::between(self.right(), self.y, width, self.bottom()),
            Self::between(0, self.bottom(), width, height),
        ];
        parts.into_iter().flatten().collect()
    }

    /// Refuses a rectangle that is empty, or not wholly inside an image of this size.
    #[inline]
    pub(crate) fn check_inside(self, name: &str, image: Size) -> Result<(), String> {
        if self.area() == 0 {
            Err(format!("{name} {self} has no pixels"))
        } else if !self.fits(image) {
            Err(format!(
                "{name} {self} does not fit an image of {}×{}",
                image[0], image[1]
            ))
        } else {
            Ok(())
        }
    }

    /// Whether the rectangle lies wholly inside an image of this size.
    pub const fn fits(self, [width, height]: Size) -> bool {
        self.x as u64 + self.width as u64 <= width as u64
            && self.y as u64 + self.height as u64 <= height as u64
    }
}

impl From<[u32; 4]> for Rect {
    fn from([x, y, width, height]: [u32; 4]) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }
}

impl From<Rect> for [u32; 4] {
    fn from(rect: Rect) -> Self {
        [rect.x, rect.y, rect.width, rect.height]
    }
}

impl std::fmt::Display for Rect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", <[u32; 4]>::from(*self))
    }
}
