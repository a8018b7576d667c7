//! An image with its objects, and where second images come from.

mod bag;
mod bank;
mod density;
mod item;
mod object;
mod source;
mod stated;

pub(crate) use bag::Bag;
pub use bank::Bank;
pub(crate) use item::Item;
pub use object::{Attributes, Object, Origin, Visible};
pub use source::Source;
pub use stated::Stated;

use crate::geometry::BBox;
use crate::pixels::Scan;
use crate::{Error, Result};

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
    /// From a [`Scan`], an `ImageBuffer` or a `DynamicImage`, without a copy.
    ///
    /// # Errors
    ///
    /// If the pixel type is not supported.
    pub fn new(
        image: impl TryInto<Scan, Error: Into<Error>>,
        objects: Vec<Object>,
    ) -> Result<Self> {
        let image = image.try_into().map_err(Into::into)?;
        Ok(Self { image, objects })
    }

    /// The objects' boxes.
    pub fn boxes(&self) -> Vec<BBox> {
        self.objects.iter().map(|object| object.bbox).collect()
    }
}
