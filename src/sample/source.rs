//! Where samples come from.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Object, Sample, Stated};
#[cfg(feature = "loader")]
use crate::disk_cache::DiskCache;
use crate::{Error, Result};

/// Samples by index: what a loader reads, and where donor images come from.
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
    ///
    /// # Errors
    ///
    /// If it cannot be read.
    fn load(&self, index: usize) -> Result<Sample>;

    /// The same as [`load`](Self::load), with the decoded image kept in a loader's `cache_dir`.
    /// Decode through [`DiskCache::decoded`] to offer that.
    ///
    /// # Errors
    ///
    /// If it cannot be read. By default always, since a cache could not tell when a sample changes.
    #[cfg(feature = "loader")]
    fn load_cached(&self, index: usize, cache: &DiskCache) -> Result<Sample> {
        let _ = (index, cache);
        let cause = "the source does not decode through the cache; use a dataset, or implement `Source::load_cached`";
        Err(Error::invalid("cache_dir", cause))
    }

    /// A stable, unique name for a sample, used in plans and errors.
    fn key(&self, index: usize) -> String {
        index.to_string()
    }

    /// A sample's labels. Override this to lend them, if you hold them in memory: a bank then draws
    /// evenly from all objects, rather than from images first.
    ///
    /// # Errors
    ///
    /// If they cannot be read.
    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        Ok(self.load(index)?.objects.into())
    }

    /// Whether there are no samples.
    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The names that [`Object::class`] indexes; empty if they are not known.
    fn class_names(&self) -> &[String] {
        &[]
    }

    /// States the white level of every image, such as 4095 for 12-bit scans.
    ///
    /// # Errors
    ///
    /// Unless the level is positive and finite.
    fn with_white_level(self, level: f32) -> Result<Stated<Self>>
    where
        Self: Sized,
    {
        Stated::new(self).white_level(level)
    }

    /// States whether the last of two or four channels is alpha. If not, all are energies.
    fn with_alpha(self, alpha: bool) -> Stated<Self>
    where
        Self: Sized,
    {
        Stated::new(self).alpha(alpha)
    }

    /// States the names that [`Object::class`] indexes.
    fn with_class_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Stated<Self>
    where
        Self: Sized,
    {
        Stated::new(self).named(names.into_iter().map(Into::into).collect())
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

    /// There is nothing to decode.
    #[cfg(feature = "loader")]
    fn load_cached(&self, index: usize, _: &DiskCache) -> Result<Sample> {
        self.load(index)
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        match self.get(index) {
            Some(sample) => Ok(Cow::Borrowed(&sample.objects)),
            None => Ok(self.load(index)?.objects.into()),
        }
    }
}

impl<S: Source + ?Sized> Source for Arc<S> {
    fn len(&self) -> usize {
        (**self).len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        (**self).load(index)
    }

    #[cfg(feature = "loader")]
    fn load_cached(&self, index: usize, cache: &DiskCache) -> Result<Sample> {
        (**self).load_cached(index, cache)
    }

    fn key(&self, index: usize) -> String {
        (**self).key(index)
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        (**self).objects(index)
    }

    fn class_names(&self) -> &[String] {
        (**self).class_names()
    }
}
