//! Delivering batches in order.
//!
//! There is one lane for each prefetched batch. A lane is a thread that takes every `prefetch`th
//! batch, spreads its samples over the pool, and waits until the caller takes it. The caller visits
//! the lanes in turn, which gives both the order and the bound on memory.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::task::Poll;
use std::thread::JoinHandle;
use std::time::Duration;

use super::worker::{EpochState, Worker};
use super::{Batch, Element};
use crate::{Error, Result};

/// The batches of one epoch. Dropping it stops the workers.
///
/// A batch with a sample that cannot be made is an error that names it; later batches still come.
pub struct Epoch<T = f32> {
    batches: Range<usize>,
    lanes: Vec<Receiver<Result<Batch<T>>>>,
    next_lane: usize,
    threads: Vec<JoinHandle<()>>,
    state: Arc<EpochState>,
}

impl<T: Element> Epoch<T> {
    pub(super) fn start(
        worker: &Arc<Worker<T>>,
        epoch: u64,

        batches: Range<usize>,
    ) -> Result<Self> {
        let state = Arc::new(worker.start(epoch)?);
        let mut this = Self {
            batches: batches.clone(),
            lanes: Vec::new(),
            next_lane: 0,
            threads: Vec::new(),
            state,
        };
        for first in batches.take(worker.options.prefetch) {
            let worker = Arc::clone(worker);
            let state = Arc::clone(&this.state);

            let (sender, receiver) = sync_channel(0);
            let lane = move || {
                for positions in state
                    .order
                    .positions
                    .chunks(worker.options.batch_size)
                    .skip(first)
                    .step_by(worker.options.prefetch)
                {
                    if sender.send(worker.batch(&state, positions)).is_err() {
                        break;
                    }
                }
            };
            this.lanes.push(receiver);
            this.threads.push(
                std::thread::Builder::new()
                    .name("bgmix-lane".into())
                    .spawn(lane)
                    .map_err(|cause| Error::invalid("threads", cause))?,
            );
        }
        Ok(this)
    }

    /// Like `next`, but gives up after `timeout`, so that a caller can check for interrupts.
    pub fn next_within(&mut self, timeout: Duration) -> Poll<Option<Result<Batch<T>>>> {
        if self.batches.is_empty() {
            return Poll::Ready(None);
        }
        let batch = match self.lanes[self.next_lane].recv_timeout(timeout) {
            Ok(batch) => batch,
            Err(RecvTimeoutError::Timeout) => return Poll::Pending,
            Err(RecvTimeoutError::Disconnected) => Err(Error::invalid(
                format_args!("batch {}", self.batches.start),
                "its thread panicked",
            )),
        };
        self.batches.next();
        self.next_lane = (self.next_lane + 1) % self.lanes.len();
        Poll::Ready(Some(batch))
    }
}

impl<T: Element> Iterator for Epoch<T> {
    type Item = Result<Batch<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Poll::Ready(batch) = self.next_within(Duration::MAX) {
                return batch;
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.batches.size_hint()
    }
}

impl<T: Element> ExactSizeIterator for Epoch<T> {}

impl<T> Drop for Epoch<T> {
    fn drop(&mut self) {
        self.state.stopped.store(true, Ordering::Relaxed);
        self.lanes.clear();
        // A lane's panic has reached the caller as an error already, or concerns no wanted batch.
        self.threads
            .drain(..)
            .for_each(|thread| drop(thread.join()));
    }
}

impl<T> std::fmt::Debug for Epoch<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Epoch")
            .field("epoch", &self.state.epoch)
            .field("batches", &self.batches)
            .finish_non_exhaustive()
    }
}
