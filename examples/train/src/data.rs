//! The images to train on and to score.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use bgmix::dataset::{Augment, Class, Dataset, Split};
use bgmix::{Seed, Sequence, Source, synthetic};

use crate::common::{say, tell};

pub struct Data {
    pub classes: Vec<Class>,
    pub train: Split,
    pub scored: Split,
    _generated: Option<tempfile::TempDir>,
}

impl Data {
    /// Without names, the splits are `train` and `val`; a dataset with one split lends a fifth of
    /// it.
    pub fn open(path: &Path, train: Option<&str>, scored: Option<&str>) -> Result<Self> {
        let dataset = Dataset::open(path)?;
        for finding in dataset.report().to_string().lines() {
            tell!("{finding}");
        }
        let (train, scored) = match dataset.splits() {
            [only] if train.is_none() && scored.is_none() => {
                let every_fifth: HashSet<_> = only
                    .records()
                    .iter()
                    .step_by(5)
                    .map(|record| &record.key)
                    .collect();
                (
                    only.filter(|record| !every_fifth.contains(&record.key)),
                    only.filter(|record| every_fifth.contains(&record.key)),
                )
            }
            _ => (
                dataset.split(train.unwrap_or("train"))?.clone(),
                dataset.split(scored.unwrap_or("val"))?.clone(),
            ),
        };

        let trained: HashSet<&str> = train
            .records()
            .iter()
            .map(|record| &record.key[..])
            .collect();
        let groups = dataset.duplicates()?;
        let keys = groups.iter().map(|group| {
            Vec::from_iter(
                group
                    .iter()
                    .map(|(split, index)| &split.records()[*index].key[..]),
            )
        });
        let copies: HashSet<&str> = keys
            .filter(|keys| keys.iter().any(|key| trained.contains(key)))
            .flatten()
            .collect();
        let unseen = scored.filter(|record| {
            !trained.contains(&record.key[..]) && !copies.contains(&record.key[..])
        });
        ensure!(
            !unseen.is_empty(),
            "every image of {} is also trained on",
            scored.name()
        );
        say!(
            "Training on {} images and scoring {}, which leaves out {} that are also trained on.",
            train.len(),
            unseen.len(),
            scored.len() - unseen.len()
        )?;
        Ok(Self {
            classes: dataset.classes().to_vec(),
            train,
            scored: unseen,
            _generated: None,
        })
    }

    pub fn generate(bags: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Augment::default().run_source(
            synthetic::Bags::new(bags, [256, 256], Seed::new(1))?,
            &synthetic::CLASSES,
            &Sequence::default(),
            folder.path(),
        )?;
        let data = Self::open(folder.path(), None, None)?;
        Ok(Self {
            _generated: Some(folder),
            ..data
        })
    }
}
