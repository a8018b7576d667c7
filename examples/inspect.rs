//! Prints what a dataset holds, and what is wrong with it.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bgmix::dataset::{Dataset, OpenOptions};
use clap::Parser;

use common::say;

/// Prints a dataset's splits, classes, sizes, pixel ranges and problems.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags]
    dataset: Option<PathBuf>,
    /// Decode nothing, and so miss the pixels' ranges, and damaged and identical images
    #[arg(long)]
    labels_only: bool,
    /// Print every object too
    #[arg(long)]
    objects: bool,
    #[command(flatten)]
    reading: common::Reading,
}

fn print_objects(dataset: &Dataset) -> Result<()> {
    for split in dataset.splits() {
        say!("\nobjects of {}", split.name())?;
        for record in split.records() {
            for object in &record.objects {
                let class = &dataset.classes()[object.class as usize].name;
                say!("  {}: {class:?} at {:.2?}", record.key, object.bbox.xyxy())?;
            }
        }
    }
    Ok(())
}

fn run(args: Args) -> Result<()> {
    let input = common::open(
        args.dataset.as_deref(),
        &OpenOptions {
            verify_images: !args.labels_only,
            ..args.reading.options()
        },
    )?;
    say!("{}", input.dataset.inspect(!args.labels_only)?)?;
    if args.objects {
        print_objects(&input.dataset)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
