//! Batches for training, made in parallel and the same for any number of threads.
//!
//! ```
//! use bgmix::loader::{Loader, LoaderOptions};
//! use bgmix::{prelude::*, synthetic::Bags};
//!
//! let bags = Bags::new(10, [200, 160], Seed::new(1))?;
//! let pipeline = Sequence::new([BackgroundMixup::default().boxed(), Resize::fit(128, 128)?.boxed()])?;
//! let options = LoaderOptions { batch_size: 4, size: Some([128, 128]), ..LoaderOptions::default() };
//! let loader = Loader::<f32>::new(bags, pipeline, options)?;
//!
//! for batch in loader.epoch(0)? {
//!     let batch = batch?;
//!     assert_eq!(batch.shape, [batch.items.len(), 3, 128, 128]);
//!     assert_eq!(batch.pixels.len(), batch.items.len() * 3 * 128 * 128);
//! }
//! # Ok::<(), bgmix::Error>(())
//! ```

mod batch;
mod cache;
mod epoch;
mod nearby;
mod options;
mod order;
mod slot;
mod worker;

use std::sync::Arc;

pub use batch::{Batch, Element, Item, Pixels};
pub use cache::Cached;
pub use epoch::Epoch;
pub use options::{Layout, LoaderOptions};
use worker::Worker;

pub use crate::disk_cache::DiskCache;
use crate::{Bank, Error, Result, Source, Transform};

/// Turns a source and a pipeline into batches of normalised `f32` or plain `u8`.
///
/// Sample `i` of epoch `e` is drawn from `seed.rng(e, i)`, whichever thread or rank makes it, and
/// takes donor images from the same source, or from [a bank of its own](Self::with_bank). Clones
/// share their cache and buffers.
#[derive(Clone, Debug)]
pub struct Loader<T: Element = f32>(Arc<Worker<T>>);

impl<T: Element> Loader<T> {
    /// Checks the options. Nothing is read, and no thread starts, until an epoch does; only
    /// `balanced` reads all labels here.
    ///
    /// # Errors
    ///
    /// If an option is not valid, or the source is empty.
    pub fn new(
        source: impl Source + 'static,
        pipeline: impl Transform + 'static,
        options: LoaderOptions,
    ) -> Result<Self> {
        options.check(source.len())?;
        let open = |folder| DiskCache::open(folder, options.cache_dir_bytes);
        let disk = options.cache_dir.as_ref().map(open).transpose()?;
        let cached = Cached::new(source, options.cache_bytes).over(disk);
        let samples = match options.white_level {
            Some(level) => Bank::new(cached.with_white_level(level)?),
            None => Bank::new(cached),
        };
        let worker = Worker::new(samples, pipeline.boxed(), options)?;
        Ok(Self(Arc::new(worker)))
    }

    /// Takes donor images and items from `bank`, whose classes are matched with the source's by
    /// name.
    ///
    /// # Errors
    ///
    /// Those of [`Bank::for_classes`], or if only one of the two names its classes.
    pub fn with_bank(self, bank: Bank) -> Result<Self> {
        let mut worker = Arc::unwrap_or_clone(self.0);
        worker.bank = bank.for_samples(&worker.samples)?;
        Ok(Self(Arc::new(worker)))
    }

    /// Runs another pipeline from this epoch on, such as one without Mosaic for the last epochs.
    /// Epochs count from 0.
    ///
    /// ```
    /// use bgmix::loader::{Loader, LoaderOptions};
    /// use bgmix::{prelude::*, synthetic::Bags};
    ///
    /// let bags = Bags::new(4, [64, 48], Seed::new(1))?;
    /// let loader = Loader::<u8>::new(bags, Mosaic::default(), LoaderOptions::default())?
    ///     .with_pipeline_from(90, HorizontalFlip);
    /// assert_eq!(loader.epoch(89)?.next().unwrap()?.size, [128, 96]);
    /// assert_eq!(loader.epoch(90)?.next().unwrap()?.size, [64, 48]);
    /// # Ok::<(), bgmix::Error>(())
    /// ```
    #[must_use]
    pub fn with_pipeline_from(self, epoch: u64, pipeline: impl Transform + 'static) -> Self {
        let mut worker = Arc::unwrap_or_clone(self.0);
        worker.later_pipelines.insert(epoch, pipeline.boxed());
        Self(Arc::new(worker))
    }

    /// The number of batches in this rank's epoch.
    pub fn batch_count(&self) -> usize {
        self.0
            .options
            .samples(self.0.source().len())
            .div_ceil(self.0.options.batch_size)
    }

    /// The donors, as [`Plan::apply_sample`](crate::Plan::apply_sample) takes them to replay an
    /// item.
    pub fn bank(&self) -> &Bank {
        &self.0.bank
    }

    /// Starts an epoch.
    ///
    /// # Errors
    ///
    /// If its threads cannot be started.
    pub fn epoch(&self, epoch: u64) -> Result<Epoch<T>> {
        self.resume(epoch, 0)
    }

    /// Starts an epoch at a given batch, without making the earlier ones.
    ///
    /// # Errors
    ///
    /// If the epoch has fewer batches, or its threads cannot be started.
    pub fn resume(&self, epoch: u64, batch: usize) -> Result<Epoch<T>> {
        if batch > self.batch_count() {
            return Err(Error::invalid(
                "batch",
                format!("{batch} is past the epoch's {} batches", self.batch_count()),
            ));
        }
        Epoch::start(&self.0, epoch, batch..self.batch_count())
    }
}
