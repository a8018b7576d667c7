//! What a run is told, and what it tells.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

use crate::dataset::{Format, Loss};
use crate::{Bank, Plan, Result, Sample, Seed};

/// How to augment a dataset. With an empty [`Sequence`](crate::Sequence), it converts one.
///
/// Copy `c` of a split's `i`th image is drawn from `seed.rng(c, i)`, as a loader's epoch `c` is,
/// and takes donor images from its own split unless there is a `bank`. The bytes do not depend on
/// the number of threads.
#[derive(Clone, Debug)]
pub struct Augment {
    /// The splits to augment; if empty, the training splits. Validation and test splits that are
    /// not named here are copied untouched.
    pub splits: Vec<String>,
    /// The output's format. By default it is the input's, or COCO if that cannot be written.
    pub format: Option<Format>,
    /// The seed.
    pub seed: Seed,
    /// How many augmented copies each image gets.
    pub copies: u32,
    /// Writes each original too, beside its copies.
    pub keep_originals: bool,
    /// Writes changed images as JPEG of this quality, from 1 to 100, rather than losslessly.
    pub jpeg_quality: Option<u8>,
    /// The value of white in the input, such as 4095 for 12-bit scans.
    pub white_level: Option<f32>,
    /// Donor images or items from elsewhere. Its classes are matched with the input's by name.
    pub bank: Option<Bank>,
    /// The number of threads; 0 for one a core.
    pub threads: usize,
    /// Set this from another thread to end the run with an error. It then leaves no output.
    pub stop: Arc<AtomicBool>,
}

impl Default for Augment {
    fn default() -> Self {
        Self {
            splits: Vec::new(),
            format: None,
            seed: Seed::default(),
            copies: 1,
            keep_originals: false,
            jpeg_quality: None,
            white_level: None,
            bank: None,
            threads: 0,
            stop: Arc::default(),
        }
    }
}

/// What a run wrote.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The format of the labels.
    pub format: Format,
    /// The number of images.
    pub images: usize,
    /// How many of them went through the pipeline. The others are originals.
    pub augmented: usize,
    /// How many of those the pipeline left as they were.
    pub unchanged: usize,
    /// The splits that were copied untouched.
    pub copied_splits: Vec<String>,
    /// The number of objects.
    pub objects: usize,
    /// How many objects the pipeline dropped. The plans say why.
    pub dropped: usize,
    /// What the format could not hold, and how often.
    pub losses: BTreeMap<Loss, usize>,
    /// Anything else worth knowing, such as that no split is there to validate on.
    pub notes: Vec<String>,
}

/// One line of `plans.jsonl`: how one output was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The output image, below the output folder.
    pub image: String,
    /// The input's split.
    pub split: String,
    /// The input image's key.
    pub source: String,
    /// What was done to it.
    pub plan: Plan,
}

impl Provenance {
    /// Makes the output again, labels included. `bank` holds the input's split.
    ///
    /// # Errors
    ///
    /// If the bank lacks an image that the plan names, or the plan does not fit its image.
    pub fn remake(&self, bank: &Bank) -> Result<Sample> {
        self.remake_with(bank, bank)
    }

    /// The same for a run that had a bank of its own: `donors`, after [`Bank::for_samples`].
    ///
    /// # Errors
    ///
    /// As for [`remake`](Self::remake).
    pub fn remake_with(&self, input: &Bank, donors: &Bank) -> Result<Sample> {
        let mut sample = input.load(&self.source)?;
        self.plan.apply_sample(&mut sample, Some(donors))?;
        Ok(sample)
    }
}
