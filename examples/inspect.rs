//! Prints what a dataset holds, and what is wrong with it.

mod common;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bgmix::dataset::{Dataset, OpenOptions, Split};
use clap::Parser;

/// Prints a dataset's splits, classes, sizes and problems.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags]
    dataset: Option<PathBuf>,
    /// Decode nothing, and so miss damaged and identical images
    #[arg(long)]
    labels_only: bool,
    /// Print every object too
    #[arg(long)]
    objects: bool,
    #[command(flatten)]
    reading: common::Reading,
}

fn print_split(kind: &str, split: &Split, dataset: &Dataset, with_objects: bool) {
    let records = split.records();
    let classes = dataset.classes();
    let objects = || records.iter().flat_map(|record| &record.objects);
    let masks = objects().filter(|object| object.mask.is_some()).count();
    let empty = records
        .iter()
        .filter(|record| record.objects.is_empty())
        .count();
    println!(
        "\n{kind} {}: {} images ({empty} without objects), {} objects ({masks} with masks)",
        split.name(),
        records.len(),
        objects().count()
    );

    let range = |axis: usize| {
        let sides = records.iter().map(|record| record.size[axis]);
        format!(
            "{} to {}",
            sides.clone().min().unwrap_or(0),
            sides.max().unwrap_or(0)
        )
    };
    println!("  widths {}, heights {}", range(0), range(1));
    let mut counts = vec![0; classes.len()];
    objects().for_each(|object| counts[object.class as usize] += 1);
    for (class, count) in classes.iter().zip(counts) {
        println!(
            "  {count:>8}  {} (id {})",
            class.name.escape_debug(),
            class.id
        );
    }
    for record in records.iter().filter(|_| with_objects) {
        for object in &record.objects {
            println!(
                "  {}: {:?} at {:.2?}",
                record.key,
                classes[object.class as usize].name,
                object.bbox.xyxy()
            );
        }
    }
}

fn print_duplicates(dataset: &Dataset) -> Result<()> {
    let groups = dataset.duplicates()?;
    let leaks: Vec<_> = groups
        .iter()
        .filter(|group| BTreeSet::from_iter(group.iter().map(|(split, _)| split.name())).len() > 1)
        .collect();
    println!(
        "\n{} groups of identical images; {} leak across splits",
        groups.len(),
        leaks.len()
    );
    for group in leaks {
        println!(
            "  {}",
            Vec::from_iter(
                group
                    .iter()
                    .map(|(split, index)| &split.records()[*index].key[..])
            )
            .join(" = ")
        );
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
    let dataset = &input.dataset;
    println!(
        "{} labels, {} classes",
        dataset.format(),
        dataset.classes().len()
    );
    print!("{}", dataset.report());
    dataset
        .splits()
        .iter()
        .for_each(|split| print_split("split", split, dataset, args.objects));
    dataset
        .subsets()
        .iter()
        .for_each(|subset| print_split("subset", subset, dataset, false));
    if !args.labels_only
        && dataset
            .splits()
            .iter()
            .flat_map(Split::records)
            .any(|record| record.path.exists())
    {
        print_duplicates(dataset)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
