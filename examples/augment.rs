//! Augments a whole dataset into a new folder.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use bgmix::dataset::{Augment, Format, Summary};
use bgmix::{Pipeline, Seed};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

use common::say;

/// Writes an augmented copy of a dataset, with the plan of every image.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags]
    dataset: Option<PathBuf>,
    /// A split to augment; repeat for more. Validation and test splits that are not named are
    /// copied untouched [default: the training splits]
    #[arg(long, value_name = "NAME")]
    split: Vec<String>,
    /// A new or empty folder [default: augmented, or the next free name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A pipeline config, or a preset's name [default: paper]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Augmented copies of each image
    #[arg(long, default_value_t = 1)]
    copies: u32,
    /// Write each original too, beside its copies
    #[arg(long)]
    keep_originals: bool,
    /// Write changed images as JPEG, rather than losslessly
    #[arg(long, value_name = "QUALITY", num_args = 0..=1, require_equals = true, default_missing_value = "95")]
    jpeg: Option<u8>,
    /// coco, yolo or voc [default: the input's, or coco for six-column input]
    #[arg(long)]
    format: Option<Format>,
    /// Worker threads; 0 for one a core
    #[arg(long, default_value_t = 0)]
    threads: usize,
    #[command(flatten)]
    white: common::White,
    #[command(flatten)]
    reading: common::Reading,
    #[command(flatten)]
    donors: common::Donors,
}

fn print_details(summary: &Summary) -> Result<()> {
    say!(
        "Of {} images, the pipeline left {} as they were, and it dropped {} objects; plans.jsonl has the details.",
        summary.augmented,
        summary.unchanged,
        summary.dropped
    )?;
    if !summary.copied_splits.is_empty() {
        say!("Copied untouched: {}.", summary.copied_splits.join(", "))?;
    }
    for (loss, count) in &summary.losses {
        say!("{} cannot hold everything: {loss}: {count}", summary.format)?;
    }
    summary
        .notes
        .iter()
        .try_for_each(|note| say!("note: {note}"))
}

fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let pipeline = args.donors.pipeline(args.config.as_deref())?;
    let pipeline = pipeline.map_or_else(|| Pipeline::preset("paper"), Ok)?;
    let input = args.reading.open(args.dataset.as_deref())?;
    let out = args.out.unwrap_or_else(|| common::free_name("augmented"));
    let augment = Augment {
        splits: args.split,
        format: args.format,
        seed: Seed::new(args.seed),
        copies: args.copies,
        keep_originals: args.keep_originals,
        jpeg_quality: args.jpeg,
        white_level: args.white.white_level,
        bank: args.donors.open()?,
        threads: args.threads,
        ..Augment::default()
    };

    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(
        "{wide_bar} {pos}/{len} images, {eta} left",
    )?);
    let summary = augment.run(&input.dataset, &pipeline, &out, |_, total| {
        bar.set_length(total as u64);
        bar.inc(1);
    });
    bar.finish_and_clear();
    let summary = summary?;

    say!(
        "Wrote {} images with {} objects to {} as {} in {:.1?}.",
        summary.images,
        summary.objects,
        out.display(),
        summary.format,
        start.elapsed()
    )?;
    print_details(&summary)
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
