//! Trains an SDANet detector on bgmix's loader, scores it, and draws what it finds.

mod checkpoint;
#[path = "../../common/output.rs"]
#[allow(dead_code, reason = "this example uses a part")]
mod common;
mod data;
mod detect;
mod loss;
mod model;
mod train;
mod weights;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bgmix::eval::Evaluator;
use bgmix::loader::{Loader, LoaderOptions};
use bgmix::prelude::*;
use burn::optim::AdamWConfig;
use burn::prelude::Device;
use clap::Parser;
use common::say;
use serde::Serialize;

use checkpoint::{Checkpoints, State};
use data::Data;
use model::{Detector, Part, ResNet, STRIDES};
use train::Trainer;

/// The width of ResNet-18, and that of a backbone trained from nothing.
const PRETRAINED_WIDTH: usize = 64;
const SCRATCH_WIDTH: usize = 16;

/// Trains a detector, scores it, and draws its detections.
#[derive(Parser, Serialize)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags]
    dataset: Option<PathBuf>,
    /// The split to train on [default: train]
    #[arg(long, value_name = "NAME")]
    train_split: Option<String>,
    /// The split to score [default: val]
    #[arg(long, value_name = "NAME")]
    val_split: Option<String>,
    /// The number of generated bags
    #[arg(long, default_value_t = 800, conflicts_with = "dataset")]
    bags: usize,
    /// A pipeline config, or a preset's name. A horizontal flip and the resize follow it
    #[arg(long, value_name = "FILE", default_value = "recommended")]
    config: PathBuf,
    /// A Hugging Face model, a folder with model.safetensors, or `none`
    /// [default: timm/resnet18.a1_in1k, or none for generated bags]
    #[arg(long)]
    weights: Option<String>,
    /// Parts of the SDANet block to switch off
    #[arg(long, value_delimiter = ',')]
    without: Vec<Part>,
    /// The side of the input, a multiple of 32 [default: 160, or 128 for generated bags]
    #[arg(long)]
    size: Option<u32>,
    /// Passes over the training images [default: 30, or 12 for generated bags]
    #[arg(long, value_parser = clap::value_parser!(u64).range(1..))]
    epochs: Option<u64>,
    /// Images in a batch
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(2..))]
    batch: u16,
    /// AdamW's highest learning rate
    #[arg(long, default_value_t = 0.002)]
    learning_rate: f64,
    /// The seed of the first weights, the order and the augmentation
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The run's folder [default: the next free runs/N]
    #[arg(long, value_name = "DIR")]
    #[serde(skip)]
    out: Option<PathBuf>,
    /// Go on from the last checkpoint in --out
    #[arg(long, requires = "out")]
    #[serde(skip)]
    resume: bool,
    /// Stop after this epoch, to resume later
    #[arg(long, value_name = "EPOCH")]
    #[serde(skip)]
    stop_after: Option<u64>,
}

fn device() -> Device {
    #[cfg(feature = "gpu")]
    let device = Device::wgpu(burn::tensor::DeviceKind::DefaultDevice);
    #[cfg(not(feature = "gpu"))]
    let device = Device::flex();
    device.autodiff()
}

fn fresh_state(args: &Args, classes: usize, device: &Device) -> Result<State> {
    device.seed(args.seed);
    let default = if args.dataset.is_some() {
        "timm/resnet18.a1_in1k"
    } else {
        "none"
    };
    let (backbone, width) = match args.weights.as_deref().unwrap_or(default) {
        "none" => (ResNet::new(SCRATCH_WIDTH, device), SCRATCH_WIDTH),
        source => {
            let mut backbone = ResNet::new(PRETRAINED_WIDTH, device);
            backbone.load(&weights::locate(source)?)?;
            (backbone.freeze_first_stage(), PRETRAINED_WIDTH)
        }
    };
    let optimizer = AdamWConfig::new().with_weight_decay(0.05).init();
    Ok(State {
        model: Detector::new(backbone, width, classes, &args.without, device),
        optimizer,
        epochs_done: 0,
    })
}

fn run(args: Args) -> Result<()> {
    let (side, epochs) = if args.dataset.is_some() {
        (160, 30)
    } else {
        (128, 12)
    };
    let side = args.size.unwrap_or(side);
    let epochs = args.epochs.unwrap_or(epochs);
    ensure!(
        STRIDES
            .iter()
            .all(|&stride| side.is_multiple_of(stride as u32)),
        "--size {side} is not a multiple of 32"
    );
    ensure!(
        args.learning_rate.is_normal() && args.learning_rate > 0.0,
        "--learning-rate {} is not positive",
        args.learning_rate
    );
    let resize = Resize::exact(side, side)?.boxed();
    let config = Pipeline::from_file_or_preset(&args.config)?;
    let pipeline = Sequence::new([
        config,
        HorizontalFlip.with_probability(0.5)?.boxed(),
        resize.clone(),
    ])?;
    let data = match &args.dataset {
        Some(path) => Data::open(path, args.train_split.as_deref(), args.val_split.as_deref())?,
        None => Data::generate(args.bags)?,
    };

    let options = LoaderOptions {
        batch_size: args.batch.into(),
        size: Some([side; 2]),
        seed: Seed::new(args.seed),
        drop_last: true,
        ..LoaderOptions::default()
    };
    let scored = Loader::new(
        data.scored.clone(),
        resize,
        LoaderOptions {
            evaluation: true,
            ..options.clone()
        },
    )?;
    let loader = Loader::new(
        data.train.clone(),
        pipeline,
        LoaderOptions {
            cache_bytes: 2 << 30,
            ..options
        },
    )?;
    let trainer = Trainer {
        loader,
        epochs,
        learning_rate: args.learning_rate,
        device: device(),
    };
    let fresh = fresh_state(&args, data.classes.len(), &trainer.device)?;

    let numbered = || {
        (1..)
            .map(|number| Path::new("runs").join(number.to_string()))
            .find(|path| !path.exists())
    };
    let out = args.out.clone().or_else(numbered).unwrap_or_default();
    let checkpoints = Checkpoints::open(&out, &serde_json::to_value(&args)?, args.resume)?;
    let mut state = checkpoints.restore(fresh)?;
    while state.epochs_done < epochs.min(args.stop_after.unwrap_or(u64::MAX)) {
        let progress;
        (state, progress) = trainer.epoch(state)?;
        checkpoints.save(&state)?;
        let waiting = 100.0 * progress.waiting.div_duration_f64(progress.elapsed);
        say!(
            "epoch {}/{epochs}: loss {:.4}, {:.1?}, {waiting:.2}% of it waiting for data",
            state.epochs_done,
            progress.mean_loss,
            progress.elapsed
        )?;
    }

    let detections = detect::detect(&state.model, &scored, &trainer.device)?;
    let evaluation =
        Evaluator::default().evaluate(&data.classes, &[(&data.scored, &detections)])?;
    let json = serde_json::to_vec_pretty(&evaluation)?;
    common::write(&out.join("evaluation.json"), &json, true)?;
    detect::draw(
        &data.scored,
        &detections,
        &evaluation.classes,
        &out.join("detections.png"),
    )?;
    say!(
        "\n{evaluation}\nThe checkpoint, evaluation.json and detections.png are in {}.",
        out.display()
    )?;
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
