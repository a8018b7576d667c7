use std::borrow::Cow;
use std::sync::Arc;

use super::{Object, Sample};
use crate::{Error, Result};

/// Samples by index: what a loader reads, and where second images come from.
///
/// A dataset on disk is one, and so is a `Vec<Sample>`. Yours needs only two methods:
///
/// ```
/// use bgmix::{Result, Sample, Source};
///
/// struct EmptyBelts;
///
/// impl Source for EmptyBelts {
///     fn len(&self) -> usize {
///         100
///     }
///
///     fn load(&self, _index: usize) -> Result<Sample> {
///         Sample::new(image::GrayImage::from_pixel(64, 64, [255].into()), Vec::new())
///     }
/// }
/// assert_eq!(EmptyBelts.key(7), "7");
/// ```
pub trait Source: Send + Sync {
    /// The number of samples.
    fn len(&self) -> usize;

    /// A sample. The same index must always give the same one.
    fn load(&self, index: usize) -> Result<Sample>;

    /// A stable, unique name for a sample, used in plans and errors.
    fn key(&self, index: usize) -> String {
        index.to_string()
    }

    /// A sample's labels. Override this if they can be had without decoding the image.
    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        Ok(self.load(index)?.objects.into())
    }

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl Source for Vec<Sample> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        self.get(index).cloned().ok_or_else(|| {
            Error::invalid(
                format_args!("sample {index}"),
                format_args!("there are only {}", self.len()),
            )
        })
    }
}

impl<S: Source + ?Sized> Source for Arc<S> {
    fn len(&self) -> usize {
        (**self).len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        (**self).load(index)
    }

    fn key(&self, index: usize) -> String {
        (**self).key(index)
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        (**self).objects(index)
    }
}
