//! Scores detections against a dataset.

mod common;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bgmix::dataset::{Dataset, Split};
use bgmix::eval::{CategoryIds, Detection, Evaluator, Results};
use bgmix::{BBox, Draws, Seed};
use clap::Parser;

use common::{say, tell};

/// Prints COCO AP and detection rates for each split and subset, with their mean and the pooled
/// result.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags, with made-up detections]
    #[arg(requires = "results")]
    dataset: Option<PathBuf>,
    /// COCO results files or Ultralytics' predictions.json, as SPLIT=FILE; just FILE with --split,
    /// or if there is one split
    #[arg(value_name = "[SPLIT=]FILE")]
    results: Vec<String>,
    /// The split of a results file that names none
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// What a category_id is: dataset (the id that `inspect` prints) or ultralytics (the class's
    /// position, from 1) [default: as the file's form says]
    #[arg(long, value_name = "KIND")]
    category_ids: Option<CategoryIds>,
    /// Score masks rather than boxes
    #[arg(long)]
    masks: bool,
    /// Fractions of harmless bags that may raise an alarm
    #[arg(long, value_name = "RATE", value_delimiter = ',', default_values_t = Evaluator::default().false_alarm_rates)]
    false_alarm_rate: Vec<f64>,
    /// The JSON to write [default: evaluation.json, or the next free name]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the JSON if it exists
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    reading: common::Reading,
}

fn read<'a>(
    argument: &str,
    args: &Args,
    dataset: &'a Dataset,
) -> Result<(&'a Split, Vec<Vec<Detection>>)> {
    let named = argument
        .split_once('=')
        .filter(|_| !Path::new(argument).is_file());
    let name = named.map(|(name, _)| name).or(args.split.as_deref());
    let file = named.map_or(argument, |(_, file)| file);
    let splits = dataset.select(name.map(String::from).as_slice())?;
    ensure!(
        splits.len() == 1,
        "the dataset has several splits; write {}={file}, for example",
        splits[0].name()
    );
    let results = Results::read(file, dataset.classes(), splits[0], args.category_ids)?;
    for note in &results.notes {
        tell!("note: {file}: {note}");
    }
    Ok((splits[0], results.detections))
}

/// The labels, each moved by a few pixels.
fn made_up(split: &Split) -> Result<Vec<Vec<Detection>>> {
    let mut rng = Seed::new(0).rng(0, 0);
    let mut draws = Draws::new(&mut rng);
    let mut detect = |object: &bgmix::Object| {
        let bbox = BBox::try_from(object.bbox.xyxy().map(|edge| edge + draws.real(-6.0, 6.0)))?;
        Ok(Detection {
            mask: object.mask.clone(),
            ..Detection::new(bbox, object.class, draws.unit())
        })
    };
    split
        .records()
        .iter()
        .map(|record| record.objects.iter().map(&mut detect).collect())
        .collect()
}

fn run(args: Args) -> Result<()> {
    let input = args.reading.open(args.dataset.as_deref())?;
    let dataset = &input.dataset;
    let results = match args.dataset {
        Some(_) => args
            .results
            .iter()
            .map(|argument| read(argument, &args, dataset))
            .collect::<Result<_>>()?,
        None => vec![(&dataset.splits()[0], made_up(&dataset.splits()[0])?)],
    };
    let evaluator = Evaluator {
        masks: args.masks,
        false_alarm_rates: args.false_alarm_rate,
    };
    let evaluation = evaluator.evaluate_with_subsets(
        dataset,
        &Vec::from_iter(results.iter().map(|(split, found)| (*split, &found[..]))),
    )?;
    say!("{evaluation}")?;

    let out = args
        .out
        .unwrap_or_else(|| common::free_name("evaluation.json"));
    common::write(
        &out,
        &serde_json::to_vec_pretty(&evaluation)?,
        args.overwrite,
    )?;
    say!("Wrote {}.", out.display())?;
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
