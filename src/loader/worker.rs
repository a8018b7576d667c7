//! Making one batch.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::ThreadPool;

use super::batch::Pool;
use super::{Batch, Element, Item, Layout, LoaderOptions, slot};
use crate::geometry::{fit_factor, scaled};
use crate::{
    Bank, Cause, Draws, Error, Op, Pipeline, Result, Scene, Size, Source, Transform, transform,
};

/// All that a loader's epochs share.
#[derive(Debug)]
pub(super) struct Worker<T> {
    /// The samples. They are a bank too, since they are the donors unless there is another.
    pub samples: Bank,
    pub bank: Bank,
    pub options: LoaderOptions,
    pub pipeline: Pipeline,
    buffers: Arc<Pool<T>>,
}

/// What one epoch's batches share.
pub(super) struct EpochState {
    pub epoch: u64,
    pub threads: ThreadPool,
    pub stopped: AtomicBool,
}

impl<T: Element> Worker<T> {
    pub fn new(samples: Bank, bank: Bank, pipeline: Pipeline, options: LoaderOptions) -> Self {
        // The caller usually holds one batch while it takes the next.
        Self {
            samples,
            bank,
            pipeline,
            buffers: Pool::new(options.prefetch + 2),
            options,
        }
    }

    pub fn source(&self) -> &dyn Source {
        self.samples.source()
    }

    pub fn batch(&self, state: &EpochState, indices: &[usize]) -> Result<Batch<T>> {
        // With a fixed size, each sample goes from file to slot while it is still in the cache.
        let (size, mut scenes) = match self.options.size {
            Some(size) => (size, Vec::new()),
            None => {
                let scenes = self.for_each(
                    state,
                    indices,
                    indices
                        .iter()
                        .map(|&index| move || self.scene(state.epoch, index)),
                )?;
                let largest = |axis: usize| {
                    scenes
                        .iter()
                        .map(|scene| scene.size()[axis])
                        .max()
                        .unwrap_or(0)
                };
                (
                    [0, 1].map(|axis| {
                        largest(axis)
                            .checked_next_multiple_of(self.options.size_multiple)
                            .unwrap_or(u32::MAX)
                    }),
                    scenes,
                )
            }
        };
        let mut pixels = self
            .buffers
            .take(self.options.values(indices.len(), size)?)?;
        let slot_len = pixels.len() / indices.len();
        let mut scenes = scenes.drain(..);
        let jobs = indices
            .iter()
            .zip(pixels.chunks_exact_mut(slot_len))
            .map(|(&index, slot)| {
                let scene = scenes.next();
                move || {
                    self.finish(
                        scene.map_or_else(|| self.scene(state.epoch, index), Ok)?,
                        index,
                        size,
                        slot,
                    )
                }
            });
        let items = self.for_each(state, indices, jobs)?;
        let count = items.len();
        let channels = self.options.channels;
        let [width, height] = size.map(|side| side as usize);
        let shape = match self.options.layout {
            Layout::Nchw => [count, channels, height, width],
            Layout::Nhwc => [count, height, width, channels],
        };
        Ok(Batch {
            pixels,
            shape,
            size,
            items,
        })
    }

    /// Runs one job for each sample on the pool. The error is that of the first sample to have one.
    fn for_each<R: Send>(
        &self,
        state: &EpochState,
        indices: &[usize],
        jobs: impl Iterator<Item = impl FnOnce() -> Result<R> + Send>,
    ) -> Result<Vec<R>> {
        let mut outcomes: Vec<Result<R, Cause>> = indices
            .iter()
            .map(|_| Err("the epoch was dropped".into()))
            .collect();
        state.threads.in_place_scope_fifo(|scope| {
            for (outcome, job) in outcomes.iter_mut().zip(jobs) {
                scope.spawn_fifo(|_| {
                    if !state.stopped.load(Ordering::Relaxed) {
                        *outcome = catch_unwind(AssertUnwindSafe(job)).map_or_else(
                            |panic| Err(describe(&*panic).into()),
                            |result| result.map_err(Cause::from_error),
                        );
                    }
                });
            }
        });
        let named = outcomes.into_iter().zip(indices);
        named
            .map(|(outcome, &index)| {
                outcome.map_err(|cause| Error::Sample {
                    key: self.source().key(index),
                    cause,
                })
            })
            .collect()
    }

    fn scene(&self, epoch: u64, index: usize) -> Result<Scene<'_>> {
        let mut scene = Scene::owning(self.source().load(index)?, Some(&self.bank));
        transform::prepare(&self.pipeline, &mut scene)?;
        scene.check_white()?;
        scene.tidy()?;
        let mut rng = self.options.seed.rng(epoch, index as u64);
        self.pipeline.draw(&mut scene, &mut Draws::new(&mut rng))?;
        // A user's transform may have added a label that sticks out.
        scene.clip_labels()?;
        Ok(scene)
    }

    fn finish(
        &self,
        mut scene: Scene<'_>,
        index: usize,
        frame: Size,
        slot: &mut [T],
    ) -> Result<Item> {
        let factor = fit_factor(scene.size(), frame);
        if factor < 1.0 {
            scene.paint(Op::Resize {
                size: scaled(scene.size(), factor),
            })?;
        }
        let size = scene.size();
        let white = scene.white();
        if size != frame {
            scene.paint(Op::Pad {
                size: frame,
                at: [0, 0],
                fill: self.options.fill,
            })?;
        }
        let (scan, objects, plan) = scene.into_parts()?;
        slot::write(scan, white, &self.options, slot)?;
        Ok(Item {
            index,
            size,
            objects,
            plan,
        })
    }
}

fn describe(panic: &(dyn std::any::Any + Send)) -> String {
    let message = panic
        .downcast_ref::<&str>()
        .copied()
        .or(panic.downcast_ref::<String>().map(String::as_str));
    format!("panicked: {}", message.unwrap_or("no message"))
}
