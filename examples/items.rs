//! Cuts threat items out of scans, and writes them as a library.

mod common;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use bgmix::items::Library;
use clap::Parser;

use common::say;

/// Writes a library of threat items: a picture of each, contact sheets, and an index that tells why
/// the other objects were rejected. Delete a picture to remove its item.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags, or none with --alone]
    dataset: Option<PathBuf>,
    /// The dataset's split [default: the training split, or the only one]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Scans of one item alone on the belt, in a folder for each class
    #[arg(long, value_name = "DIR")]
    alone: Option<PathBuf>,
    /// A new or empty folder [default: items, or the next free name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    reading: common::Reading,
}

fn print_counts(library: &Library) -> Result<()> {
    for (class, count) in library.counts() {
        let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
        for rejected in library
            .rejected()
            .iter()
            .filter(|rejected| rejected.class == class)
        {
            *reasons.entry(&rejected.reason).or_default() += 1;
        }
        let objects = count + reasons.values().sum::<usize>();
        say!(
            "{}: {count} items from {objects} objects",
            class.escape_debug()
        )?;
        for (reason, count) in reasons {
            say!("  {count:>6}  {reason}")?;
        }
    }
    Ok(())
}

fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let mut library = Library::default();
    if args.dataset.is_some() || args.alone.is_none() {
        let input = args.reading.open(args.dataset.as_deref())?;
        library.add_dataset(&input.dataset, args.split.as_deref())?;
    }
    if let Some(folder) = &args.alone {
        library.add_alone(folder)?;
    }
    print_counts(&library)?;
    let out = args.out.unwrap_or_else(|| common::free_name("items"));
    library.save(&out)?;
    let count: usize = library.counts().values().sum();
    say!(
        "Wrote {count} items to {} in {:.1?}.",
        out.display(),
        start.elapsed()
    )
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
