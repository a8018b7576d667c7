//! Ground-truth boxes.

use serde::{Deserialize, Serialize};

use super::{Rect, Size};
use crate::{Error, Result};

/// A ground-truth box in pixels, with its right and bottom edges exclusive.
///
/// Its corners are finite and in order. It may have no area, and may stick out of its image.
/// It serialises as `[x1, y1, x2, y2]`.
///
/// ```
/// use bgmix::BBox;
///
/// let knife = BBox::from_xyxy(10.0, 20.0, 40.0, 60.0)?;
/// assert_eq!(knife, BBox::from_xywh(10.0, 20.0, 30.0, 40.0)?);
/// assert_eq!(knife, BBox::from_normalized_cxcywh(0.3125, 0.5, 0.375, 0.5, 80, 80)?);
/// assert!(BBox::from_xyxy(40.0, 20.0, 10.0, 60.0).is_err());
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f32; 4]")]
pub struct BBox([f32; 4]);

impl BBox {
    /// From the top left and bottom right corners, as in VOC and MMDetection.
    ///
    /// # Errors
    ///
    /// If a value is not finite, or the box is inverted.
    pub fn from_xyxy(x1: f32, y1: f32, x2: f32, y2: f32) -> Result<Self> {
        let corners = [x1, y1, x2, y2];
        let refuse = |cause| Err(Error::invalid(format_args!("box {corners:?}"), cause));
        if !corners.iter().all(|value| value.is_finite()) {
            refuse("a corner is not finite")
        } else if x1 > x2 || y1 > y2 {
            refuse("it is inverted: x1 ≤ x2 and y1 ≤ y2 must hold")
        } else {
            Ok(Self(corners))
        }
    }

    /// From the top left corner and the size, as in COCO.
    ///
    /// # Errors
    ///
    /// If a value is not finite, or the box is inverted.
    pub fn from_xywh(x: f32, y: f32, width: f32, height: f32) -> Result<Self> {
        Self::from_xyxy(x, y, x + width, y + height)
    }

    /// From the centre and the size as fractions of the image, as in YOLO.
    ///
    /// # Errors
    ///
    /// If a value is not finite, or the box is inverted.
    pub fn from_normalized_cxcywh(
        cx: f32,
        cy: f32,
        width: f32,
        height: f32,
        image_width: u32,
        image_height: u32,
    ) -> Result<Self> {
        let edges = |centre: f32, extent: f32, side: u32| {
            [-0.5, 0.5].map(|half| {
                ((f64::from(centre) + half * f64::from(extent)) * f64::from(side)) as f32
            })
        };
        let [x1, x2] = edges(cx, width, image_width);
        let [y1, y2] = edges(cy, height, image_height);
        Self::from_xyxy(x1, y1, x2, y2)
    }

    /// The smallest box around some points, unless there are none.
    pub(crate) fn around(points: impl IntoIterator<Item = [f32; 2]>) -> Option<Self> {
        let boxes = points
            .into_iter()
            .map(|point| point.map(|value| value.clamp(f32::MIN, f32::MAX)))
            .map(|[x, y]| [x, y, x, y]);
        boxes
            .reduce(|a, b| {
                [
                    a[0].min(b[0]),
                    a[1].min(b[1]),
                    a[2].max(b[2]),
                    a[3].max(b[3]),
                ]
            })
            .map(Self)
    }

    /// `[x1, y1, x2, y2]`.
    pub const fn xyxy(self) -> [f32; 4] {
        self.0
    }

    /// `[x, y, width, height]`.
    pub const fn xywh(self) -> [f32; 4] {
        let [x1, y1, x2, y2] = self.0;
        [x1, y1, x2 - x1, y2 - y1]
    }

    /// The area in square pixels.
    pub const fn area(self) -> f32 {
        let [_, _, width, height] = self.xywh();
        width * height
    }

    /// The area that lies in both boxes.
    pub(crate) fn shared_area(self, other: Self) -> f32 {
        let overlap = |axis: usize| {
            (self.0[axis + 2].min(other.0[axis + 2]) - self.0[axis].max(other.0[axis])).max(0.0)
        };
        overlap(0) * overlap(1)
    }

    /// Intersection over union; 0 if neither box has an area.
    pub fn iou(self, other: Self) -> f32 {
        let shared = self.shared_area(other);
        if shared > 0.0 {
            shared / (self.area() + other.area() - shared)
        } else {
            0.0
        }
    }

    /// The part inside an image, unless the box lies wholly outside.
    pub fn clipped(self, size: Size) -> Option<Self> {
        let clip = |axis: usize| {
            let low = self.0[axis];
            let high = self.0[axis + 2];
            let side = size[axis] as f32;
            let inside = if low == high {
                (0.0..=side).contains(&low)
            } else {
                low < side && high > 0.0
            };
            inside.then_some((low.max(0.0), high.min(side)))
        };
        let (x1, x2) = clip(0)?;
        let (y1, y2) = clip(1)?;
        Some(Self([x1, y1, x2, y2]))
    }

    /// Every pixel of an image that the box touches. A box without area touches those it lies on.
    pub fn pixels(self, size: Size) -> Option<Rect> {
        let outward = |axis: usize| {
            let low = f64::from(self.0[axis]).floor();
            let high = f64::from(self.0[axis + 2]).ceil();
            [low, high.max(low + 1.0)].map(|edge| (edge as u32).min(size[axis]))
        };
        let [left, right] = outward(0);
        let [top, bottom] = outward(1);
        Rect::between(left, top, right, bottom)
    }

    /// Whether the box touches a pixel of `rect`, in an image of this size.
    pub(crate) fn touches(self, rect: Rect, size: Size) -> bool {
        self.pixels(size)
            .is_some_and(|pixels| pixels.intersection(rect).is_some())
    }
}

impl From<Rect> for BBox {
    fn from(rect: Rect) -> Self {
        Self([rect.x, rect.y, rect.right(), rect.bottom()].map(|edge| edge as f32))
    }
}

impl TryFrom<[f32; 4]> for BBox {
    type Error = Error;

    fn try_from([x1, y1, x2, y2]: [f32; 4]) -> Result<Self> {
        Self::from_xyxy(x1, y1, x2, y2)
    }
}
