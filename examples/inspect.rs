//! Prints what a dataset holds, and what is wrong with it.

mod common;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bgmix::dataset::{Dataset, OpenOptions, PixelRange, Split};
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

fn print_split(kind: &str, split: &Split, dataset: &Dataset, with_objects: bool) -> Result<()> {
    let records = split.records();
    let classes = dataset.classes();
    let objects = || records.iter().flat_map(|record| &record.objects);
    let masks = objects().filter(|object| object.mask.is_some()).count();
    let empty = records
        .iter()
        .filter(|record| record.objects.is_empty())
        .count();
    say!(
        "\n{kind} {}: {} images ({empty} without objects), {} objects ({masks} with masks)",
        split.name(),
        records.len(),
        objects().count()
    )?;

    let range = |axis: usize| {
        let sides = records.iter().map(|record| record.size[axis]);
        format!(
            "{} to {}",
            sides.clone().min().unwrap_or(0),
            sides.max().unwrap_or(0)
        )
    };
    say!("  widths {}, heights {}", range(0), range(1))?;
    let mut counts = vec![0; classes.len()];
    objects().for_each(|object| counts[object.class as usize] += 1);
    for (class, count) in classes.iter().zip(counts) {
        say!(
            "  {count:>8}  {} (id {})",
            class.name.escape_debug(),
            class.id
        )?;
    }
    for record in records.iter().filter(|_| with_objects) {
        for object in &record.objects {
            say!(
                "  {}: {:?} at {:.2?}",
                record.key,
                classes[object.class as usize].name,
                object.bbox.xyxy()
            )?;
        }
    }
    Ok(())
}

fn print_range(range: &PixelRange) -> Result<()> {
    let format = range.format;
    let channels = match (format.energies(), format.colors(), format.has_alpha()) {
        (Some(count), ..) => format!("{count} energies"),
        (None, 1, false) => "grey".to_owned(),
        (None, 1, true) => "grey with alpha".to_owned(),
        (None, _, false) => "RGB".to_owned(),
        (None, _, true) => "RGBA".to_owned(),
    };
    let depth = format!("{:?}", format.depth()).to_lowercase();
    say!(
        "  {} images of {depth} {channels}, with values from {} to {}",
        range.images,
        range.lowest,
        range.highest
    )
}

fn print_duplicates(groups: &[Vec<(&Split, usize)>]) -> Result<()> {
    let leaks: Vec<_> = groups
        .iter()
        .filter(|group| BTreeSet::from_iter(group.iter().map(|(split, _)| split.name())).len() > 1)
        .collect();
    say!(
        "\n{} groups of identical images; {} leak across splits",
        groups.len(),
        leaks.len()
    )?;
    for group in leaks {
        say!(
            "  {}",
            Vec::from_iter(
                group
                    .iter()
                    .map(|(split, index)| &split.records()[*index].key[..])
            )
            .join(" = ")
        )?;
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
    say!(
        "{} labels, {} classes",
        dataset.format(),
        dataset.classes().len()
    )?;
    for finding in dataset.report().to_string().lines() {
        say!("{finding}")?;
    }
    for split in dataset.splits() {
        print_split("split", split, dataset, args.objects)?;
    }
    for subset in dataset.subsets() {
        print_split("subset", subset, dataset, false)?;
    }
    let mut records = dataset.splits().iter().flat_map(Split::records);
    if !args.labels_only && records.any(|record| record.path.exists()) {
        let pixels = dataset.survey_pixels()?;
        say!("\npixels")?;
        pixels.ranges.iter().try_for_each(print_range)?;
        print_duplicates(&pixels.duplicates)?;
    }
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
