//! Scores detections against a dataset.

mod common;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bgmix::dataset::{Dataset, Split};
use bgmix::eval::{Detection, Evaluator, read_results};
use bgmix::{BBox, Draws, Seed};
use clap::Parser;

/// Prints COCO AP and detection rates for each split, with their mean and the pooled result.
#[derive(Parser)]
struct Args {
    /// A COCO, VOC, YOLO or six-column dataset [default: generated bags, with made-up detections]
    #[arg(requires = "results")]
    dataset: Option<PathBuf>,
    /// COCO results files, as SPLIT=FILE; just FILE with --split, or if there is one split
    #[arg(value_name = "[SPLIT=]FILE")]
    results: Vec<String>,
    /// The split of a results file that names none
    #[arg(long, value_name = "NAME")]
    split: Option<String>,
    /// Score masks rather than boxes
    #[arg(long)]
    masks: bool,
    /// Shares of harmless bags that may raise an alarm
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
    default_split: Option<&str>,
    dataset: &'a Dataset,
) -> Result<(&'a Split, Vec<Vec<Detection>>)> {
    let named = argument
        .split_once('=')
        .filter(|_| !Path::new(argument).is_file());
    let (name, file) = named.map_or((default_split, argument), |(name, file)| (Some(name), file));
    let splits = dataset.select(name.map(String::from).as_slice())?;
    ensure!(
        splits.len() == 1,
        "the dataset has several splits; write {}={file}, for example",
        splits[0].name()
    );
    Ok((splits[0], read_results(file, dataset.classes(), splits[0])?))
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
            .map(|argument| read(argument, args.split.as_deref(), dataset))
            .collect::<Result<_>>()?,
        None => vec![(&dataset.splits()[0], made_up(&dataset.splits()[0])?)],
    };
    let evaluator = Evaluator {
        masks: args.masks,
        false_alarm_rates: args.false_alarm_rate,
    };
    let evaluation = evaluator.evaluate(
        dataset.classes(),
        &Vec::from_iter(results.iter().map(|(split, found)| (*split, &found[..]))),
    )?;
    println!("{evaluation}");

    let out = common::output(args.out, "evaluation.json");
    common::write(
        &out,
        &serde_json::to_vec_pretty(&evaluation)?,
        args.overwrite,
    )?;
    println!("Wrote {}.", out.display());
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
