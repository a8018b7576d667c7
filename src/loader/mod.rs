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
mod options;
mod slot;
mod worker;

use std::sync::Arc;

pub use batch::{Batch, Element, Item, Pixels};
pub use cache::Cached;
pub use epoch::Epoch;
pub use options::{Layout, LoaderOptions};
use worker::Worker;

use crate::{Bank, Error, Result, Source, Transform};

/// Turns a source and a pipeline into batches of normalised `f32` or plain `u8`.
///
/// Sample `i` of epoch `e` is drawn from `seed.rng(e, i)`, whichever thread or rank makes it, and
/// takes donor images from the same source, or from [a bank of its own](Self::with_bank). Clones
/// share their cache and buffers.
#[derive(Clone, Debug)]
pub struct Loader<T: Element = f32>(Arc<Worker<T>>);

impl<T: Element> Loader<T> {
    /// Checks the options. Nothing is read, and no thread starts, until an epoch does.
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
        let cached = Cached::new(source, options.cache_bytes);
        let samples = match options.white_level {
            Some(level) => Bank::new(cached.with_white_level(level)?),
            None => Bank::new(cached),
        };
        let worker = Worker::new(samples.clone(), samples, pipeline.boxed(), options);
        Ok(Self(Arc::new(worker)))
    }

    /// Takes donor images and items from `bank`, whose classes are matched with the source's by
    /// name.
    ///
    /// # Errors
    ///
    /// Those of [`Bank::for_classes`], or if only one of the two names its classes.
    pub fn with_bank(self, bank: Bank) -> Result<Self> {
        let Worker {
            samples,
            pipeline,
            options,
            ..
        } = &*self.0;
        let bank = bank.for_source(samples.source())?;
        let worker = Worker::new(samples.clone(), bank, pipeline.clone(), options.clone());
        Ok(Self(Arc::new(worker)))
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
        let order = self.0.options.order(epoch, self.0.source().len());
        Epoch::start(&self.0, epoch, order.into(), batch..self.batch_count())
    }
}
