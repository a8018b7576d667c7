//! An image with its objects, and where second images come from.

mod bag;
mod bank;
mod density;
mod item;
mod source;

pub(crate) use bag::Bag;
pub use bank::Bank;
pub(crate) use item::Item;
pub use source::Source;

use std::borrow::Cow;

use crate::geometry::{Affine, BBox, Mask, Size, Span, span};
use crate::pixels::Scan;
use crate::{Error, Result};

/// One labelled object.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    /// Its box.
    pub bbox: BBox,
    /// Its class, as an index into the dataset's classes.
    pub class: u32,
    /// Its pixels, where they are labelled.
    pub mask: Option<Mask>,
    /// COCO's `iscrowd`: a region of several objects.
    pub crowd: bool,
    /// VOC's `difficult`.
    pub difficult: bool,
    /// The area that a COCO file states, which sorts objects by size in an evaluation.
    /// A transform that may change the area clears it.
    pub stated_area: Option<f32>,
}

impl Object {
    /// An object without a mask or flags.
    pub fn new(bbox: BBox, class: u32) -> Self {
        Self {
            bbox,
            class,
            mask: None,
            crowd: false,
            difficult: false,
            stated_area: None,
        }
    }

    /// The same object with a mask.
    #[must_use]
    pub fn with_mask(self, mask: Mask) -> Self {
        Self {
            mask: Some(mask),
            ..self
        }
    }

    /// The stated area, or else the mask's in an image of this size, or else the box's.
    pub fn area(&self, size: Size) -> f32 {
        self.stated_area.unwrap_or_else(|| {
            self.mask
                .as_ref()
                .map_or(self.bbox.area(), |mask| mask.area(size) as f32)
        })
    }

    /// One byte per pixel of an image of this size: 1 in the mask, or in the box if there is none.
    pub fn to_bitmap(&self, size: Size) -> Vec<u8> {
        span::bitmap(&self.spans(size), crate::Rect::whole(size))
    }

    /// The mask's pixels, or the box's where the mask is absent or too thin to hold any.
    pub(crate) fn spans(&self, size: Size) -> Cow<'_, [Span]> {
        let masked = self
            .mask
            .as_ref()
            .map(|mask| mask.spans(size))
            .filter(|spans| !spans.is_empty());
        masked.unwrap_or_else(|| {
            self.bbox
                .pixels(size)
                .into_iter()
                .flat_map(span::of_rect)
                .collect()
        })
    }

    /// The object under `map`, in an image of this size.
    pub(crate) fn mapped(&self, map: Affine, size: Size) -> Self {
        Self {
            bbox: map.bbox(self.bbox),
            mask: self.mask.as_ref().map(|mask| mask.mapped(map, size)),
            stated_area: None,
            ..*self
        }
    }
}

/// An image with its objects: what transforms that change size or labels work on.
///
/// ```
/// use bgmix::prelude::*;
///
/// let knife = Object::new(BBox::from_xyxy(0.0, 0.0, 3.0, 2.0)?, 0);
/// let mut sample = Sample::new(image::RgbImage::new(10, 5), vec![knife])?;
/// HorizontalFlip.apply_sample(&mut sample, &mut Seed::new(0).rng(0, 0))?;
/// assert_eq!(sample.objects[0].bbox.xyxy(), [7.0, 0.0, 10.0, 2.0]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// The pixels.
    pub image: Scan,
    /// The labels.
    pub objects: Vec<Object>,
}

impl Sample {
    /// From an `ImageBuffer` or a `DynamicImage`, without a copy.
    pub fn new(image: impl TryInto<Scan, Error = Error>, objects: Vec<Object>) -> Result<Self> {
        Ok(Self {
            image: image.try_into()?,
            objects,
        })
    }

    /// The objects' boxes.
    pub fn boxes(&self) -> Vec<BBox> {
        self.objects.iter().map(|object| object.bbox).collect()
    }
}
