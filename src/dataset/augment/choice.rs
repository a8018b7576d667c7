//! Which splits are augmented and which are copied, so that no image is both trained and scored on.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;

use crate::dataset::role::Role;
use crate::dataset::{Dataset, Record, Split};
use crate::{Error, Result, Source};

#[derive(Default)]
pub(super) struct Choice {
    pub augmented: Vec<Split>,
    /// These are copied untouched.
    pub copied: Vec<Split>,
    pub notes: Vec<String>,
}

impl Choice {
    /// `named` are the splits that the user wants augmented, if any.
    pub fn of(dataset: &Dataset, named: &[String]) -> Result<Self> {
        let is_training = |split: &Split| Role::of(split.name()) == Some(Role::Training);
        let has_training = dataset.splits.iter().any(is_training);
        // Beside a training split, one of any other name is for scoring, as OPIXray's `level1` is.
        let is_held_out = |split: &Split| {
            Role::is_held_out(split.name()) || (has_training && !is_training(split))
        };
        let (held_out, training) = dataset.splits.iter().cloned().partition(is_held_out);
        if named.is_empty() {
            return Self::by_default(training, held_out);
        }

        let mut choice = Self::default();
        let mut names = HashSet::new();
        let chosen = dataset.select(named)?.into_iter();
        choice.augmented = chosen
            .filter(|split| names.insert(split.name()))
            .cloned()
            .collect();
        for split in training
            .iter()
            .filter(|split| !names.contains(split.name()))
        {
            choice.leave_out(split, "it is not named");
        }
        let augmented = choice.augmented.clone();
        let trained_on = Files::of(&augmented, training.len() > 1);
        for split in held_out
            .into_iter()
            .filter(|split| !names.contains(split.name()))
        {
            if trained_on.count_in(&split) > 0 {
                choice.leave_out(&split, "it shares images with a split that is augmented");
            } else {
                choice.copied.push(split);
            }
        }
        Ok(choice)
    }

    fn by_default(training: Vec<Split>, held_out: Vec<Split>) -> Result<Self> {
        let mut choice = Self::default();
        let scored = Files::of(&held_out, training.len() > 1);
        let (clean, leaking): (Vec<Split>, Vec<Split>) = training
            .into_iter()
            .partition(|split| scored.count_in(split) == 0);
        choice.augmented = clean;
        match &leaking[..] {
            // Such as `trainval` beside `train` and `val`.
            _ if !choice.augmented.is_empty() || leaking.is_empty() => {
                for split in &leaking {
                    choice.leave_out(split, "it holds validation or test images");
                }
            }
            [only] => choice.keep_apart(only, &scored),
            folds => {
                let names = Vec::from_iter(folds.iter().map(Split::name));
                let cause = format!(
                    "each of {names:?} holds images that another split scores, as folds do; name one"
                );
                return Err(Error::invalid("split", cause));
            }
        }
        if choice.augmented.is_empty() {
            let note = "nothing was augmented: every split is for validation or testing. Name one to augment it";
            choice.notes.push(note.to_owned());
        }
        choice.copied = held_out;
        Ok(choice)
    }

    /// Augments the images of `split` that are not scored. If all are, that must be meant.
    fn keep_apart(&mut self, split: &Split, scored: &Files<'_>) {
        let name = split.name();
        let rest = split.filter(|record| !scored.contains(record));
        if rest.is_empty() {
            self.notes.push(format!(
                "every image of `{name}` is also a validation or test image"
            ));
            self.augmented.push(split.clone());
        } else {
            let count = split.len() - rest.len();
            self.notes.push(format!("{count} images of `{name}` are validation or test images, and are written only as those"));
            self.augmented.push(rest);
        }
    }

    fn leave_out(&mut self, split: &Split, reason: &str) {
        self.notes.push(format!(
            "the split `{}` is not written: {reason}",
            split.name()
        ));
    }
}

/// The image files of some splits.
struct Files<'a> {
    paths: HashSet<&'a std::path::Path>,
    /// Empty unless copies are looked for.
    by_name: HashMap<&'a OsStr, &'a Record>,
}

impl<'a> Files<'a> {
    /// With `copies`, a file of the same name and bytes counts too, as folds in folders have them.
    fn of(splits: &'a [Split], copies: bool) -> Self {
        let records = || splits.iter().flat_map(Split::records);
        let named = records()
            .filter(|_| copies)
            .filter_map(|record| Some((record.path.file_name()?, record)));
        Self {
            paths: records().map(|record| record.path.as_path()).collect(),
            by_name: named.collect(),
        }
    }

    fn contains(&self, record: &Record) -> bool {
        let is_copy = |other: &&Record| {
            let bytes = |record: &Record| std::fs::read(&record.path).ok();
            other.objects == record.objects
                && bytes(other).is_some_and(|other| Some(other) == bytes(record))
        };
        let namesake = record
            .path
            .file_name()
            .and_then(|name| self.by_name.get(name));
        self.paths.contains(record.path.as_path()) || namesake.is_some_and(is_copy)
    }

    fn count_in(&self, split: &Split) -> usize {
        split
            .records()
            .iter()
            .filter(|record| self.contains(record))
            .count()
    }
}
