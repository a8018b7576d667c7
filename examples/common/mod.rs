//! What the examples share: opening a dataset, and writing a result.
#![allow(dead_code, unused_imports, reason = "each example uses a part")]

#[cfg(feature = "items")]
mod donors;
mod output;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use bgmix::dataset::{Augment, Dataset, Format, OpenOptions, Split};
use bgmix::{Seed, Sequence, Source, synthetic};

#[cfg(feature = "items")]
pub use donors::Donors;
pub(crate) use output::{exit, free_name, say, tell, write, write_text};

/// Options for a dataset whose layout is unusual.
#[derive(clap::Args)]
#[command(next_help_heading = "Reading the dataset")]
pub struct Reading {
    /// The input's format, if it holds several: coco, voc, yolo or six-column
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<Format>,
    /// Open a folder of images without labels, as bags that hold no threat
    #[arg(long, conflicts_with_all = ["input_format", "labels"])]
    threat_free: bool,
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

/// The option for scans that do not fill their pixel type.
#[derive(clap::Args)]
pub struct White {
    /// The value of white, such as 4095 for 12-bit scans [default: the pixel type's]
    #[arg(long, value_name = "N")]
    pub white_level: Option<f32>,
}

impl White {
    /// The source, with the level stated on it.
    pub fn state(&self, source: impl Source + 'static) -> Result<Arc<dyn Source>> {
        Ok(match self.white_level {
            Some(level) => Arc::new(source.with_white_level(level)?),
            None => Arc::new(source),
        })
    }
}

/// A dataset, and the temporary folder that holds it if it was generated.
pub struct Input {
    pub dataset: Dataset,
    _generated: Option<tempfile::TempDir>,
}

impl Reading {
    pub fn options(&self) -> OpenOptions {
        OpenOptions {
            format: self
                .input_format
                .or(self.threat_free.then_some(Format::ThreatFree)),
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
        for finding in input.dataset.report().to_string().lines() {
            tell!("{finding}");
        }
        Ok(input)
    }
}

/// The split with this name; without one, the first.
pub fn split(dataset: &Dataset, name: Option<&str>) -> Result<Split> {
    let split = match name {
        Some(name) => dataset.split(name)?,
        None => &dataset.splits()[0],
    };
    Ok(split.clone())
}

/// Opens the dataset at `path`, or generates one.
pub fn open(path: Option<&Path>, options: &OpenOptions) -> Result<Input> {
    if let Some(path) = path {
        return Ok(Input {
            dataset: Dataset::open_with(path, options)?,
            _generated: None,
        });
    }
    tell!("No dataset given, so using generated bags.");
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
