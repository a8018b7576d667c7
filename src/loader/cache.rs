//! Keeping decoded samples in memory.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::DiskCache;
use crate::{Object, Result, Sample, Source};

/// A source that keeps decoded samples, up to a budget in bytes of pixels.
///
/// It keeps what comes first and never evicts. An epoch reads each sample once, so evicting the
/// least recently used would throw out exactly those still to come; this way, a budget of half the
/// dataset saves half the decoding.
#[derive(Debug)]
pub struct Cached<S> {
    source: S,
    /// Where samples come from that are not in memory.
    disk: Option<DiskCache>,
    kept: Vec<OnceLock<Box<Sample>>>,
    bytes_left: AtomicUsize,
}

impl<S: Source> Cached<S> {
    /// An empty cache in front of `source`.
    pub fn new(source: S, bytes: usize) -> Self {
        let slots = if bytes == 0 { 0 } else { source.len() };
        Self {
            source,
            disk: None,
            kept: std::iter::repeat_with(OnceLock::new).take(slots).collect(),
            bytes_left: bytes.into(),
        }
    }

    pub(super) fn over(self, disk: Option<DiskCache>) -> Self {
        Self { disk, ..self }
    }

    fn load_through(&self, index: usize, disk: Option<&DiskCache>) -> Result<Sample> {
        let load = || match disk {
            Some(disk) => self.source.load_cached(index, disk),
            None => self.source.load(index),
        };
        let Some(slot) = self.kept.get(index) else {
            return load();
        };
        if let Some(sample) = slot.get() {
            return Ok(Sample::clone(sample));
        }
        let mut sample = load()?;
        let bytes = sample.image.bytes().len();
        let take_room = |left: usize| left.checked_sub(bytes);
        if self
            .bytes_left
            .try_update(Ordering::Relaxed, Ordering::Relaxed, take_room)
            .is_ok()
        {
            sample.image.shrink_to_fit();
            if slot.set(Box::new(sample.clone())).is_err() {
                self.bytes_left.fetch_add(bytes, Ordering::Relaxed);
            }
        }
        Ok(sample)
    }
}

impl<S: Source> Source for Cached<S> {
    fn len(&self) -> usize {
        self.source.len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        self.load_through(index, self.disk.as_ref())
    }

    fn load_cached(&self, index: usize, cache: &DiskCache) -> Result<Sample> {
        self.load_through(index, Some(cache))
    }

    fn key(&self, index: usize) -> String {
        self.source.key(index)
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        self.source.objects(index)
    }

    fn class_names(&self) -> &[String] {
        self.source.class_names()
    }
}
