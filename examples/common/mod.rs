//! What the examples share: opening a dataset, and writing a result.
#![allow(dead_code, reason = "each example uses a part")]

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use bgmix::dataset::{Augment, Dataset, Format, OpenOptions};
use bgmix::{Seed, Sequence, synthetic};

/// Options for a dataset whose layout is unusual.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading the dataset")]
pub struct Reading {
    /// The input's format, if it holds several: coco, voc, yolo or six-column
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<Format>,
    /// The folder of the images
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// The folder of the labels, or a COCO file
    #[arg(long, value_name = "PATH")]
    labels: Option<PathBuf>,
    /// Take VOC boxes as 1-based and inclusive
    #[arg(long)]
    voc_one_based: bool,
    /// Leave out images with faults, rather than stopping
    #[arg(long)]
    skip_invalid: bool,
}

/// A dataset, and the temporary folder that holds it if it was generated.
pub struct Input {
    pub dataset: Dataset,
    _generated: Option<tempfile::TempDir>,
}

impl Reading {
    pub fn options(&self) -> OpenOptions {
        OpenOptions {
            format: self.input_format,
            images: self.images.clone(),
            labels: self.labels.clone(),
            voc_one_based: self.voc_one_based,
            skip_invalid: self.skip_invalid,
            verify_images: false,
        }
    }

    /// Opens the dataset, and tells what was mended.
    pub fn open(&self, path: Option<&Path>) -> Result<Input> {
        let input = open(path, &self.options())?;
        eprint!("{}", input.dataset.report());
        Ok(input)
    }
}

/// Opens the dataset at `path`, or generates one.
pub fn open(path: Option<&Path>, options: &OpenOptions) -> Result<Input> {
    if let Some(path) = path {
        return Ok(Input {
            dataset: Dataset::open_with(path, options)?,
            _generated: None,
        });
    }
    eprintln!("No dataset given, so using generated bags.");
    let folder = tempfile::tempdir()?;
    let bags = synthetic::Bags::new(64, [440, 448], Seed::new(1))?;
    Augment::default().run_source(
        bags,
        &synthetic::CLASSES,
        &Sequence::default(),
        folder.path(),
    )?;
    Ok(Input {
        dataset: Dataset::open_with(folder.path(), options)?,
        _generated: Some(folder),
    })
}

/// Reports an error as one message, without a backtrace.
pub fn exit(outcome: Result<()>) -> ExitCode {
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Where to write a result: `given` if it is, or else the first free name like `default`.
pub fn output(given: Option<PathBuf>, default: &str) -> PathBuf {
    let (stem, extension) = default.split_at(default.find('.').unwrap_or(default.len()));
    let numbered = (2..).map(|number| format!("{stem}-{number}{extension}"));
    given
        .or_else(|| {
            [default.to_owned()]
                .into_iter()
                .chain(numbered)
                .map(PathBuf::from)
                .find(|path| !path.exists())
        })
        .unwrap_or_default()
}

/// Writes a new file. An existing one is replaced only on request.
pub fn write(path: &Path, bytes: &[u8], overwrite: bool) -> Result<()> {
    use anyhow::Context;
    use std::io::Write;

    anyhow::ensure!(
        overwrite || !path.metadata().is_ok_and(|found| found.len() > 0),
        "{} exists; choose another --out, or pass --overwrite",
        path.display()
    );
    path.parent()
        .map(std::fs::create_dir_all)
        .transpose()
        .and_then(|_| std::fs::File::create(path)?.write_all(bytes))
        .with_context(|| path.display().to_string())
}
