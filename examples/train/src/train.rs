//! One epoch of training.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bgmix::loader::Loader;
use burn::optim::GradientsParams;
use burn::prelude::*;
use indicatif::{ProgressBar, ProgressStyle};

use crate::checkpoint::State;
use crate::detect::to_tensor;
use crate::loss::loss;

const WARM_UP_STEPS: f64 = 40.0;

pub struct Trainer {
    pub loader: Loader,
    pub epochs: u64,
    pub learning_rate: f64,
    pub device: Device,
}

/// How an epoch went.
pub struct Progress {
    pub mean_loss: f64,
    pub waiting: Duration,
    pub elapsed: Duration,
}

impl Trainer {
    /// A linear warm-up, then half a cosine down to zero.
    fn rate(&self, step: u64) -> f64 {
        let done = step as f64 / (self.epochs as f64 * self.loader.batch_count() as f64);
        self.learning_rate
            * ((step + 1) as f64 / WARM_UP_STEPS).min(1.0)
            * (1.0 + (std::f64::consts::PI * done).cos())
            / 2.0
    }

    pub fn epoch(
        &self,
        State {
            mut model,
            mut optimizer,
            epochs_done,
        }: State,
    ) -> Result<(State, Progress)> {
        let start = Instant::now();
        let steps = self.loader.batch_count() as u64;
        let bar = ProgressBar::new(steps).with_style(ProgressStyle::with_template(
            "{wide_bar} {pos}/{len} {msg}",
        )?);
        let mut total_loss = 0.0;
        let mut working = Duration::ZERO;
        for (step, batch) in (epochs_done * steps..).zip(self.loader.epoch(epochs_done)?) {
            let batch = batch?;
            let arrived = Instant::now();
            let loss = loss(model.forward(to_tensor(&batch, &self.device)), &batch.items)?;
            let value: f64 = loss.clone().into_scalar();
            ensure!(
                value.is_finite(),
                "the loss is {value} at step {step}; try a lower --learning-rate"
            );
            let gradients = GradientsParams::from_grads(loss.backward(), &model);
            model = optimizer.step(self.rate(step), model, gradients);

            total_loss += value;
            bar.set_message(format!("loss {value:.3}"));
            bar.inc(1);
            working += arrived.elapsed();
        }
        bar.finish_and_clear();
        let state = State {
            model,
            optimizer,
            epochs_done: epochs_done + 1,
        };
        let elapsed = start.elapsed();
        Ok((
            state,
            Progress {
                mean_loss: total_loss / steps as f64,
                waiting: elapsed - working,
                elapsed,
            },
        ))
    }
}
