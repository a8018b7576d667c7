//! Draws a captioned sheet of what the augmentations do.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use bgmix::dataset::read_image;
use bgmix::prelude::*;
use bgmix::preview::Sheet;
use bgmix::{SimdLevel, synthetic};
use clap::Parser;

use common::{say, tell};

/// Draws a sheet of the original, SPM, CPM and both, or of three draws from a config.
#[derive(Parser)]
struct Args {
    /// An image or a dataset [default: a generated bag]
    #[arg(value_name = "IMAGE|DATASET")]
    input: Option<PathBuf>,
    /// A ground-truth box of the image, in pixels; repeat for more
    #[arg(long = "box", value_name = "X1,Y1,X2,Y2", value_parser = parse_box, allow_hyphen_values = true)]
    boxes: Vec<BBox>,
    /// A pipeline config, or a preset's name
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The picture to write [default: preview.png, or the next free name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the picture if it exists
    #[arg(long)]
    overwrite: bool,
    /// The dataset's split [default: the first]
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// How many of the dataset's images to show, picked by the seed
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=32))]
    rows: u8,
    #[command(flatten)]
    white: common::White,
    #[command(flatten)]
    reading: common::Reading,
    #[command(flatten)]
    donors: common::Donors,
}

fn parse_box(text: &str) -> Result<BBox> {
    let values: Vec<f32> = text
        .split(',')
        .map(|value| value.trim().parse())
        .collect::<Result<_, _>>()?;
    let [x1, y1, x2, y2] = values[..] else {
        bail!("a box has four values, not {}", values.len())
    };
    Ok(BBox::from_xyxy(x1, y1, x2, y2)?)
}

/// The scans to draw from, and how many to show.
fn scans(args: &Args) -> Result<(Arc<dyn Source>, usize)> {
    let is_labels = |path: &PathBuf| {
        path.extension().is_some_and(|found| {
            ["json", "yaml", "yml"]
                .iter()
                .any(|known| found.eq_ignore_ascii_case(known))
        })
    };
    let is_image = args
        .input
        .as_ref()
        .is_some_and(|path| !path.is_dir() && !is_labels(path));
    ensure!(
        is_image || args.boxes.is_empty(),
        "--box goes with an image; datasets and generated bags have their own"
    );
    match &args.input {
        None => {
            let bags = synthetic::Bags::new(32, [440, 448], Seed::new(args.seed))?;
            Ok((
                args.white
                    .state(bags.with_class_names(synthetic::CLASSES))?,
                1,
            ))
        }
        Some(path) if is_image => {
            let objects = args.boxes.iter().map(|&bbox| Object::new(bbox, 0));
            let sample = Sample {
                image: read_image(path)?,
                objects: objects.collect(),
            };
            Ok((args.white.state(vec![sample])?, 1))
        }
        Some(path) => {
            let dataset = args.reading.open(Some(path))?.dataset;
            let split = common::split(&dataset, args.split.as_deref())?;
            Ok((args.white.state(split)?, args.rows.into()))
        }
    }
}

fn run(args: Args) -> Result<()> {
    let pipeline = args.donors.pipeline(args.config.as_deref())?;
    let seed = Seed::new(args.seed);
    let (source, rows) = scans(&args)?;
    let bank = match args.donors.open()? {
        Some(bank) if !args.boxes.is_empty() => {
            // Boxes on the command line have no class that the bank's could clash with.
            bank
        }
        Some(bank) => bank.for_samples(&Bank::new(Arc::clone(&source)))?,
        None => Bank::new(Arc::clone(&source)),
    };
    let (sheet, skipped) = Sheet::of_draws(&source, rows, pipeline.as_ref(), &bank, seed)?;
    skipped.iter().for_each(|reason| tell!("{reason}"));

    let out = args.out.unwrap_or_else(|| common::free_name("preview.png"));
    let mut encoded = std::io::Cursor::new(Vec::new());
    image::ImageFormat::from_path(&out)
        .and_then(|format| sheet.render().write_to(&mut encoded, format))
        .map_err(|cause| bgmix::Error::file_caused_by(&out, cause))?;
    common::write(&out, encoded.get_ref(), args.overwrite)?;
    say!(
        "Wrote {} (kernels: {}).",
        out.display(),
        SimdLevel::current().name()
    )?;
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
