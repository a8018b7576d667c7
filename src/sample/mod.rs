//! An image with its objects, and where donor images come from.

pub(crate) mod bag;
pub(crate) mod bank;
mod clutter;
pub(crate) mod item;
mod object;
pub(crate) mod palette;
mod source;
mod stated;

pub(crate) use bag::Bag;
pub use bank::Bank;
pub(crate) use bank::MAX_DRAWS;
pub(crate) use clutter::Clutter;

pub use object::{Attributes, Object, Origin, Visible};
pub(crate) use palette::Palette;
pub use source::Source;
pub use stated::Stated;

use crate::geometry::{BBox, Size};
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

    /// Whether no object shows that has lost its label.
    pub(crate) fn is_all_labelled(&self) -> bool {
        self.image.remains.is_empty()
    }

    /// The object that had this index in the donor image that this sample is.
    pub(crate) fn find_donated(&self, index: usize) -> Option<&Object> {
        let mut objects = self.objects.iter();
        objects.find(|object| object.origin.in_donor() == Some(index))
    }

    /// The same, with an error that names the donor `key`.
    pub(crate) fn donated(&self, key: &str, index: usize) -> Result<&Object> {
        self.find_donated(index).ok_or_else(|| {
            let cause = format!("image {key:?} has no object {index}, or its class is excluded");
            Error::invalid("bank", cause)
        })
    }
}

/// Refuses boxes that are plainly fractions of the image. Taken for pixels, they would protect
/// nothing but the top left corner.
pub(crate) fn refuse_normalised(
    bare: impl IntoIterator<Item = BBox>,
    objects: &[Object],
    size: Size,
) -> Result<()> {
    /// Normalised boxes stick out of their image too, but not by more.
    const NORMALISED: std::ops::RangeInclusive<f32> = -0.5..=1.5;
    /// In an image this small, such boxes may well be in pixels.
    const TINY_SIDE: u32 = 8;

    // A crop may leave a sliver in the corner, so only whole objects count.
    let whole = objects
        .iter()
        .filter(|object| object.visible.fraction() == 1.0);
    let mut fractional = None;
    for bbox in bare.into_iter().chain(whole.map(|object| object.bbox)) {
        let edges = bbox.xyxy();
        if !edges.iter().all(|edge| NORMALISED.contains(edge)) {
            return Ok(());
        }
        fractional = fractional.or(edges
            .iter()
            .any(|edge| edge.fract() != 0.0)
            .then_some(edges));
    }
    let [width, height] = size;
    match fractional {
        Some(edges) if width.min(height) > TINY_SIDE => Err(Error::invalid(
            format_args!("box {edges:?}"),
            format_args!(
                "the boxes look normalised, but must be in pixels; multiply them by the image's size, {width}×{height}"
            ),
        )),
        _ => Ok(()),
    }
}
