//! Keeping decoded samples in memory.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Object, Result, Sample, Source};

/// A source that keeps decoded samples, up to a budget in bytes of pixels.
///
/// It keeps what comes first and never evicts. An epoch reads each sample once, so evicting the
/// least recently used would throw out exactly those still to come; this way, a budget of half the
/// dataset saves half the decoding.
#[derive(Debug)]
pub struct Cached<S> {
    source: S,
    kept: Vec<OnceLock<Box<Sample>>>,
    bytes_left: AtomicUsize,
}

impl<S: Source> Cached<S> {
    /// An empty cache in front of `source`.
    pub fn new(source: S, bytes: usize) -> Self {
        let slots = if bytes == 0 { 0 } else { source.len() };
        Self {
            source,
            kept: std::iter::repeat_with(OnceLock::new).take(slots).collect(),
            bytes_left: bytes.into(),
        }
    }
}

impl<S: Source> Source for Cached<S> {
    fn len(&self) -> usize {
        self.source.len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        let Some(slot) = self.kept.get(index) else {
            return self.source.load(index);
        };
        if let Some(sample) = slot.get() {
            return Ok(Sample::clone(sample));
        }
        let mut sample = self.source.load(index)?;
        let bytes = sample.image.bytes().len();
        if self
            .bytes_left
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| {
                left.checked_sub(bytes)
            })
            .is_ok()
        {
            sample.image.shrink_to_fit();
            if slot.set(Box::new(sample.clone())).is_err() {
                self.bytes_left.fetch_add(bytes, Ordering::Relaxed);
            }
        }
        Ok(sample)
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
