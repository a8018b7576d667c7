//! Stating what a source's files do not say.

use std::borrow::Cow;

use super::{Object, Sample, Source};
use crate::Result;
#[cfg(feature = "loader")]
use crate::disk_cache::DiskCache;
use crate::pixels::white;

/// A source whose white level, channels or class names are stated by its user.
///
/// ```
/// use bgmix::{Scan, prelude::*};
///
/// let twelve_bit = Scan::from_values(vec![4095u16; 64], [8, 8], 1)?;
/// let source = vec![Sample::new(twelve_bit, Vec::new())?]
///     .with_white_level(4095.0)?
///     .with_class_names(["Gun", "Knife"]);
/// assert_eq!(source.load(0)?.image.white(), 4095.0);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Stated<S> {
    source: S,
    white_level: Option<f32>,
    alpha: Option<bool>,
    class_names: Option<Vec<String>>,
}

impl<S: Source> Stated<S> {
    /// Nothing is stated yet.
    pub(super) fn new(source: S) -> Self {
        Self {
            source,
            white_level: None,
            alpha: None,
            class_names: None,
        }
    }

    pub(super) fn white_level(mut self, level: f32) -> Result<Self> {
        self.white_level = Some(white::check_level(level)?);
        Ok(self)
    }

    pub(super) fn alpha(mut self, alpha: bool) -> Self {
        self.alpha = Some(alpha);
        self
    }

    pub(super) fn named(mut self, names: Vec<String>) -> Self {
        self.class_names = Some(names);
        self
    }

    fn state(&self, mut sample: Sample) -> Result<Sample> {
        if let Some(level) = self.white_level {
            sample.image = sample.image.with_white_level(level)?;
        }
        if let Some(alpha) = self.alpha {
            sample.image = sample.image.with_alpha(alpha);
        }
        Ok(sample)
    }
}

impl<S: Source> Source for Stated<S> {
    fn len(&self) -> usize {
        self.source.len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        self.state(self.source.load(index)?)
    }

    #[cfg(feature = "loader")]
    fn load_cached(&self, index: usize, cache: &DiskCache) -> Result<Sample> {
        self.state(self.source.load_cached(index, cache)?)
    }

    fn key(&self, index: usize) -> String {
        self.source.key(index)
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        self.source.objects(index)
    }

    fn class_names(&self) -> &[String] {
        let own = || self.source.class_names();
        self.class_names.as_deref().unwrap_or_else(own)
    }
}
