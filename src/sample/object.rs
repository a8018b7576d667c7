//! One labelled object.

use std::borrow::Cow;
use std::sync::Arc;

use crate::geometry::{Affine, BBox, Mask, Rect, Size, Span, span};

/// Anything else that is known of an object, such as a track id. Transforms pass it on as it is.
pub type Attributes = serde_json::Map<String, serde_json::Value>;

/// One labelled object.
///
/// Two objects are equal when their labels are. `origin` and `visible` tell how a label came about,
/// and are not compared.
///
/// ```
/// use bgmix::prelude::*;
///
/// let knife = Object::new(BBox::from_xyxy(0.0, 0.0, 3.0, 2.0)?, 0).with_attribute("track", 7);
/// let mut sample = Sample::new(image::RgbImage::new(10, 5), vec![knife])?;
/// HorizontalFlip.apply_sample(&mut sample, &mut Seed::new(0).rng(0, 0))?;
/// assert_eq!(sample.objects[0].attributes["track"], 7);
/// assert_eq!(sample.objects[0].origin.kept(), Some(0));
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Object {
    /// Its box.
    pub bbox: BBox,
    /// Its class, as an index into the source's class names.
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
    /// Anything else that is known of it.
    pub attributes: Attributes,
    /// Where the latest call of a transform took it from.
    pub origin: Origin,
    /// How much of it all cuts so far have left.
    pub visible: Visible,
}

/// Where an object came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// It was made by a reader, a caller or a user's transform.
    #[default]
    New,
    /// It had this index among the objects that the transform was given.
    Input(usize),
    /// It came from a donor image.
    Donor {
        /// The donor's key in the bank.
        image: Arc<str>,
        /// The object's index in the donor.
        object: usize,
    },
}

impl Origin {
    /// The object's index in the transform's input, unless the transform added it.
    pub fn kept(&self) -> Option<usize> {
        match self {
            Self::Input(index) => Some(*index),
            Self::New | Self::Donor { .. } => None,
        }
    }

    /// The object's index in its donor, if it has one.
    pub(crate) fn in_donor(&self) -> Option<usize> {
        match self {
            Self::Donor { object, .. } => Some(*object),
            Self::New | Self::Input(_) => None,
        }
    }
}

/// How much of an object is left after cropping, erasing and covering. The default is all of it.
#[derive(Clone, Debug)]
pub struct Visible {
    fraction: f32,
    /// For an object without a mask, the pixels that are left, so that no cut counts twice. They
    /// are stored with their box, and no longer apply once a user has changed it.
    pixels: Option<Box<(BBox, Mask)>>,
    /// The fraction of its contrast that transforms with a `max_occlusion` have taken.
    pub(crate) occlusion: f32,
}

impl Default for Visible {
    fn default() -> Self {
        Self {
            fraction: 1.0,
            pixels: None,
            occlusion: 0.0,
        }
    }
}

impl Visible {
    /// The fraction of the object that is left, from 0 to 1.
    pub fn fraction(&self) -> f32 {
        self.fraction
    }

    /// Notes a cut that leaves `kept` of what was visible before.
    pub(crate) fn reduce(&mut self, kept: f32) {
        self.fraction *= kept;
    }
}

impl Object {
    /// An object without a mask, flags or attributes.
    pub fn new(bbox: BBox, class: u32) -> Self {
        Self {
            bbox,
            class,
            mask: None,
            crowd: false,
            difficult: false,
            stated_area: None,
            attributes: Attributes::new(),
            origin: Origin::New,
            visible: Visible::default(),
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

    /// The same object with one more attribute.
    #[must_use]
    pub fn with_attribute(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.attributes.insert(name.to_owned(), value.into());
        self
    }

    /// The stated area, or else the mask's in an image of this size, or else the box's.
    pub fn area(&self, size: Size) -> f32 {
        match (self.stated_area, &self.mask) {
            (Some(area), _) => area,
            (None, Some(mask)) => mask.area(size) as f32,
            (None, None) => self.bbox.area(),
        }
    }

    /// One byte per pixel of an image of this size: 1 in the mask, or in the box if there is none.
    pub fn to_bitmap(&self, size: Size) -> Vec<u8> {
        span::bitmap(&self.spans(size), Rect::whole(size))
    }

    /// The mask's pixels, or the box's where the mask is absent or too thin to hold any.
    pub(crate) fn spans(&self, size: Size) -> Cow<'_, [Span]> {
        self.spans_of(self.mask.as_ref(), size)
    }

    /// Like [`spans`](Self::spans), less what has been cut out of a box.
    pub(crate) fn visible_spans(&self, size: Size) -> Cow<'_, [Span]> {
        self.spans_of(self.shape(), size)
    }

    fn spans_of<'a>(&self, shape: Option<&'a Mask>, size: Size) -> Cow<'a, [Span]> {
        let spans = shape.map(|mask| mask.spans(size));
        spans.filter(|spans| !spans.is_empty()).unwrap_or_else(|| {
            let boxed = self.bbox.pixels(size);
            boxed.into_iter().flat_map(span::of_rect).collect()
        })
    }

    /// The mask, or else what cuts have left of the box. `None` stands for the whole box.
    pub(crate) fn shape(&self) -> Option<&Mask> {
        let left = self.visible.pixels.as_deref();
        let left = left.filter(|(bbox, _)| *bbox == self.bbox);
        self.mask.as_ref().or(left.map(|(_, pixels)| pixels))
    }

    /// Replaces the box and the [`shape`](Self::shape).
    pub(crate) fn reshape(&mut self, bbox: BBox, shape: Option<Mask>) {
        self.bbox = bbox;
        self.stated_area = None;
        if self.mask.is_some() {
            self.mask = shape;
        } else {
            self.visible.pixels = shape.map(|pixels| Box::new((bbox, pixels)));
        }
    }

    /// Moves the object by `map`, into an image of this size.
    pub(crate) fn warp(&mut self, map: Affine, size: Size) {
        let shape = self.shape().map(|shape| shape.mapped(map, size));
        self.reshape(map.bbox(self.bbox), shape);
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        self.bbox == other.bbox
            && self.class == other.class
            && self.mask == other.mask
            && self.crowd == other.crowd
            && self.difficult == other.difficult
            && self.stated_area == other.stated_area
            && self.attributes == other.attributes
    }
}
