//! Making one batch.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::ThreadPool;

use super::batch::Pool;
use super::nearby::{Blocks, Partners};
use super::order::{self, Order};
use super::{Batch, Element, Item, Layout, LoaderOptions, slot};
use crate::geometry::{fit_factor, scaled};
use crate::{
    Bank, Cause, Draws, Error, Op, Pipeline, Result, Scene, Size, Source, Transform, transform,
};

/// All that a loader's epochs share.
#[derive(Clone, Debug)]
pub(super) struct Worker<T> {
    /// The samples. They are a bank too, since they are the donors unless there is another.
    pub samples: Bank,
    pub bank: Bank,
    pub options: LoaderOptions,
    pipeline: Pipeline,
    /// Each by the first epoch that runs it.
    pub later_pipelines: BTreeMap<u64, Pipeline>,
    weights: Option<Vec<f64>>,
    buffers: Arc<Pool<T>>,
}

/// What one epoch's batches share.
pub(super) struct EpochState {
    pub epoch: u64,
    pub order: Order,
    pub stopped: AtomicBool,
    pipeline: Pipeline,
    blocks: Blocks,
    threads: ThreadPool,
}

impl<T: Element> Worker<T> {
    pub fn new(samples: Bank, pipeline: Pipeline, options: LoaderOptions) -> Result<Self> {
        Ok(Self {
            weights: order::weights(&options, samples.source())?,
            bank: samples.clone(),
            samples,
            pipeline,
            later_pipelines: BTreeMap::new(),
            // The caller usually holds one batch while it takes the next.
            buffers: Pool::new(options.prefetch + 2),
            options,
        })
    }

    pub fn start(&self, epoch: u64) -> Result<EpochState> {
        let later = self.later_pipelines.range(..=epoch).next_back();
        Ok(EpochState {
            epoch,
            order: Order::new(
                &self.options,
                self.weights.as_deref(),
                epoch,
                self.source().len(),
            ),
            stopped: false.into(),
            pipeline: later
                .map_or(&self.pipeline, |(_, pipeline)| pipeline)
                .clone(),
            blocks: Blocks::default(),
            threads: crate::threads::pool(self.options.threads)?,
        })
    }

    pub fn source(&self) -> &dyn Source {
        self.samples.source()
    }

    pub fn batch(&self, state: &EpochState, positions: &[usize]) -> Result<Batch<T>> {
        // With a fixed size, each sample goes from file to slot while it is still in the cache.
        let mut scenes = Vec::new();
        if self.options.size.is_none() {
            let jobs = positions
                .iter()
                .map(|&position| move || self.scene(state, position));
            scenes = self.for_each(state, positions, jobs)?;
        }
        let size = self
            .options
            .size
            .unwrap_or_else(|| self.frame_around(&scenes));
        let mut pixels = self
            .buffers
            .take(self.options.values(positions.len(), size)?)?;

        let slot_len = pixels.len() / positions.len();
        let slots = pixels.chunks_exact_mut(slot_len);
        let mut scenes = scenes.into_iter();
        let jobs = positions.iter().zip(slots).map(|(&position, slot)| {
            let made = scenes.next();
            move || {
                let scene = made.map_or_else(|| self.scene(state, position), Ok)?;
                self.finish(scene, state.order.at(position).index, size, slot)
            }
        });
        let items = self.for_each(state, positions, jobs)?;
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

    fn frame_around(&self, scenes: &[Scene<'_>]) -> Size {
        [0, 1].map(|axis| {
            let largest = scenes
                .iter()
                .map(|scene| scene.size()[axis])
                .max()
                .unwrap_or(0);
            largest
                .checked_next_multiple_of(self.options.size_multiple)
                .unwrap_or(u32::MAX)
        })
    }

    /// Runs one job for each sample on the pool. The error is that of the first sample to have one.
    fn for_each<R: Send>(
        &self,
        state: &EpochState,
        positions: &[usize],
        jobs: impl Iterator<Item = impl FnOnce() -> Result<R> + Send>,
    ) -> Result<Vec<R>> {
        let mut outcomes: Vec<Result<R, Cause>> = positions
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
        let named = outcomes.into_iter().zip(positions);
        named
            .map(|(outcome, &position)| {
                outcome.map_err(|cause| Error::Sample {
                    key: self.source().key(state.order.at(position).index),
                    cause,
                })
            })
            .collect()
    }

    fn scene<'a>(&'a self, state: &'a EpochState, position: usize) -> Result<Scene<'a>> {
        let partners = Partners::of(position, self.source(), &state.order, &state.blocks);
        let mut scene = Scene::owning(partners.load_own()?, Some(&self.bank));
        if self.bank.has_scans_of(&self.samples) && !partners.is_empty() {
            scene.set_nearby(partners);
        }
        transform::prepare(&state.pipeline, &mut scene)?;
        scene.check_white()?;
        scene.tidy()?;
        let mut rng = self
            .options
            .seed
            .rng(state.epoch, state.order.at(position).stream);
        state.pipeline.draw(&mut scene, &mut Draws::new(&mut rng))?;
        // A user's transform may have added a label that sticks out.
        scene.clip_labels()?;
        scene.may_draw = false;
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
