//! Times the loader.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use bgmix::loader::{Element, Loader, LoaderOptions};
use bgmix::prelude::*;
use clap::Parser;

use common::say;

/// Times Background Mixup, flip, fit, pad and normalising to f32 NCHW, from files to batches.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags]
    dataset: Option<PathBuf>,
    /// The split [default: the first]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// The side of a batch's images
    #[arg(long, default_value_t = 512)]
    size: u32,
    /// Images in a batch
    #[arg(long, default_value_t = 16)]
    batch: usize,
    /// Worker threads; 0 for one a core
    #[arg(long, default_value_t = 0)]
    threads: usize,
    /// Epochs to time, after one that warms the caches
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    epochs: u64,
    /// Keep decoded scans in memory
    #[arg(long)]
    cache: bool,
    /// The cache's budget
    #[arg(long, value_name = "MIB", default_value_t = 4096, requires = "cache")]
    cache_mib: usize,
    /// Keep decoded scans in this folder
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// That folder's budget
    #[arg(long, value_name = "MIB", default_value_t = LoaderOptions::default().cache_dir_bytes >> 20, requires = "cache_dir")]
    cache_dir_mib: u64,
    /// Make plain u8 batches
    #[arg(long)]
    u8: bool,
    /// Run this config or preset instead, and pad each batch to its largest image
    #[arg(long, value_name = "FILE", conflicts_with = "size")]
    config: Option<PathBuf>,
    #[command(flatten)]
    white: common::White,
    #[command(flatten)]
    reading: common::Reading,
    #[command(flatten)]
    donors: common::Donors,
}

fn time<T: Element>(mut loader: Loader<T>, args: &Args) -> Result<()> {
    if let Some(bank) = args.donors.open()? {
        loader = loader.with_bank(bank)?;
    }
    let mut images = 0;
    let mut seconds = 0.0;
    for epoch in 0..=args.epochs {
        let start = Instant::now();
        let count = loader
            .epoch(epoch)?
            .map(|batch| Ok(batch?.items.len()))
            .sum::<Result<usize>>()?;
        let elapsed = start.elapsed().as_secs_f64();
        say!(
            "epoch {epoch}: {count} images, {:.0} a second{}",
            count as f64 / elapsed,
            if epoch == 0 { " (warm-up)" } else { "" }
        )?;
        if epoch > 0 {
            images += count;
            seconds += elapsed;
        }
    }
    say!("{:.0} images/s", images as f64 / seconds)?;
    Ok(())
}

fn run(args: Args) -> Result<()> {
    let input = args.reading.open(args.dataset.as_deref())?;
    let split = common::split(&input.dataset, args.split.as_deref())?;
    let split = args.white.state(split)?;
    let chosen = args.donors.pipeline(args.config.as_deref())?;
    let (pipeline, size) = match (chosen, &args.config) {
        (Some(pipeline), Some(_)) => (pipeline, None),
        (mixing, _) => {
            let steps = [
                mixing.unwrap_or_else(|| BackgroundMixup::default().boxed()),
                HorizontalFlip.with_probability(0.5)?.boxed(),
                Resize::fit(args.size, args.size)?.boxed(),
            ];
            (Sequence::new(steps)?.boxed(), Some([args.size; 2]))
        }
    };
    let cache_bytes = if args.cache {
        args.cache_mib.saturating_mul(1 << 20)
    } else {
        0
    };
    let options = LoaderOptions {
        batch_size: args.batch,
        size,
        threads: args.threads,
        cache_bytes,
        cache_dir: args.cache_dir.clone(),
        cache_dir_bytes: args.cache_dir_mib.saturating_mul(1 << 20),
        ..LoaderOptions::default()
    };
    if args.u8 {
        time(Loader::<u8>::new(split, pipeline, options)?, &args)
    } else {
        time(Loader::<f32>::new(split, pipeline, options)?, &args)
    }
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
