//! Augments a whole dataset into a new folder.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use bgmix::Seed;
use bgmix::dataset::{Augment, Format};
use clap::Parser;
use indicatif::{ProgressBar, ProgressStyle};

/// Writes an augmented copy of a dataset, with the plan of every image.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags]
    dataset: Option<PathBuf>,
    /// A split to augment; repeat for more [default: all]
    #[arg(long, value_name = "NAME")]
    split: Vec<String>,
    /// A new or empty folder [default: augmented, or the next free name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A pipeline config, or a preset's name
    #[arg(long, value_name = "FILE", default_value = "paper")]
    config: PathBuf,
    /// The seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Augmented copies of each image
    #[arg(long, default_value_t = 1)]
    copies: u32,
    /// coco, yolo or voc [default: the input's, or coco for six-column input]
    #[arg(long)]
    format: Option<Format>,
    /// Worker threads; 0 for one a core
    #[arg(long, default_value_t = 0)]
    threads: usize,
    #[command(flatten)]
    reading: common::Reading,
}

fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let pipeline = bgmix::Pipeline::from_file_or_preset(&args.config)?;
    let input = args.reading.open(args.dataset.as_deref())?;
    let out = common::output(args.out, "augmented");
    let augment = Augment {
        splits: args.split,
        format: args.format,
        seed: Seed::new(args.seed),
        copies: args.copies,
        threads: args.threads,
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

    println!(
        "Wrote {} images with {} objects to {} as {} in {:.1?}.",
        summary.images,
        summary.objects,
        out.display(),
        summary.format,
        start.elapsed()
    );
    println!(
        "The pipeline left {} images as they were, and dropped {} objects; plans.jsonl has the details.",
        summary.unchanged, summary.dropped
    );
    for (loss, count) in summary.losses {
        println!("{} cannot hold everything: {loss}: {count}", summary.format);
    }
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
