//! Augmenting a whole dataset into a new folder.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::read::{problem, stem};
use super::staging::Staging;
use super::write::{self, Losses, Part, Written};
use super::{Class, Dataset, Format, Loss};
use crate::{Bank, Error, Plan, Result, Sample, Seed, Source, Transform};

/// The most copies of each image.
const MAX_COPIES: u32 = 10_000;

/// How to augment a dataset. With an empty [`Sequence`](crate::Sequence), it converts one.
///
/// Copy `c` of a split's `i`th image is drawn from `seed.rng(c, i)`, as a loader's epoch `c` is, and
/// takes second images from its own split. The bytes do not depend on the number of threads.
#[derive(Clone, Debug)]
pub struct Augment {
    /// The splits to augment; all if empty.
    pub splits: Vec<String>,
    /// The output's format. By default it is the input's, or COCO if that cannot be written.
    pub format: Option<Format>,
    /// The seed.
    pub seed: Seed,
    /// How many augmented copies each image gets.
    pub copies: u32,
    /// The number of threads; 0 for one a core.
    pub threads: usize,
}

impl Default for Augment {
    fn default() -> Self {
        Self {
            splits: Vec::new(),
            format: None,
            seed: Seed::default(),
            copies: 1,
            threads: 0,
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
    /// How many of them the pipeline left as they were.
    pub unchanged: usize,
    /// The number of objects.
    pub objects: usize,
    /// How many objects the pipeline dropped. The plans say why.
    pub dropped: usize,
    /// What the format could not hold, and how often.
    pub losses: BTreeMap<Loss, usize>,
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
    pub fn remake(&self, bank: &Bank) -> Result<Sample> {
        let mut sample = bank.load(&self.source)?;
        self.plan.apply_sample(&mut sample, Some(bank))?;
        Ok(sample)
    }
}

/// Told the number of images done, and the total.
type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

impl Augment {
    /// Writes the augmented dataset to `out`, which must be new or empty, and outside the input.
    /// Labels appear last and all at once, so a run that fails or is killed leaves none.
    ///
    /// `progress` is told the number of images done, and the total.
    pub fn run(
        &self,
        dataset: &Dataset,
        pipeline: &impl Transform,
        out: impl AsRef<Path>,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<Summary> {
        let splits: Vec<_> = dataset
            .select(&self.splits)?
            .into_iter()
            .map(|split| (split.name(), Bank::new(split.clone())))
            .collect();
        // Images may be reached through links, so their own folders count as input too.
        let image_folders: HashSet<_> = dataset
            .splits
            .iter()
            .flat_map(|split| split.records())
            .filter_map(|record| record.path.parent())
            .collect();
        let format = self.check(dataset.format)?;
        let staging = Staging::new(
            out.as_ref(),
            dataset
                .folders
                .iter()
                .map(AsRef::as_ref)
                .chain(image_folders),
        )?;
        self.write(
            &splits,
            &dataset.classes,
            pipeline,
            format,
            staging,
            &progress,
        )
    }

    /// Writes any source's samples as a dataset with these class names.
    pub fn run_source(
        &self,
        source: impl Source + 'static,
        classes: &[&str],
        pipeline: &impl Transform,
        out: impl AsRef<Path>,
    ) -> Result<Summary> {
        let format = self.check(Format::Coco)?;
        let staging = Staging::new(out.as_ref(), None::<&Path>)?;
        self.write(
            &[("all", Bank::new(source))],
            &Class::numbered(classes.iter().copied()),
            pipeline,
            format,
            staging,
            &|_, _| (),
        )
    }

    /// Checks the options, and returns the format to write.
    fn check(&self, input: Format) -> Result<Format> {
        if !(1..=MAX_COPIES).contains(&self.copies) {
            return Err(Error::invalid(
                "copies",
                format!("{} is outside 1..={MAX_COPIES}", self.copies),
            ));
        }
        match (self.format, input) {
            (Some(Format::SixColumn), _) => Err(Error::invalid(
                "format",
                "six-column is only read; write coco, voc or yolo",
            )),
            (None, Format::SixColumn) => Ok(Format::Coco),
            (chosen, input) => Ok(chosen.unwrap_or(input)),
        }
    }

    fn write(
        &self,
        splits: &[(&str, Bank)],
        classes: &[Class],
        pipeline: &impl Transform,
        format: Format,
        staging: Staging,
        progress: Progress<'_>,
    ) -> Result<Summary> {
        let total = splits
            .iter()
            .map(|(_, bank)| bank.source().len())
            .sum::<usize>()
            * self.copies as usize;
        if total == 0 {
            return Err(Error::invalid("dataset", "there are no images to augment"));
        }
        let pool = crate::threads::pool(self.threads)?;
        let root = staging.path();
        let run = Run {
            options: self,
            pipeline,
            total,
            done: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            progress,
        };
        let mut parts = Vec::new();
        let mut lines = Vec::new();
        let mut problems = Vec::new();
        let mut folders = UniqueNames::default();
        for (split, bank) in splits {
            let flat = splits.len() == 1 && (format == Format::Coco || *split == "all");
            let folder = if flat {
                String::new()
            } else {
                folders.claim(split)
            };
            let below_root = [format.image_folder(), &folder].join("/");
            let mut names = UniqueNames::default();
            let stems: Vec<String> = (0..bank.source().len())
                .map(|index| names.claim(stem(&bank.source().key(index))))
                .collect();
            let outcomes: Vec<_> = pool.install(|| {
                stems
                    .par_iter()
                    .enumerate()
                    .map(|(index, stem)| run.copies(bank, index, &root.join(&below_root), stem))
                    .collect()
            });

            let mut images = Vec::new();
            for (index, outcome) in outcomes.into_iter().enumerate() {
                let source = bank.source().key(index);
                for (written, plan) in outcome
                    .map_err(|error| problems.push(problem(source.as_ref(), error)))
                    .unwrap_or_default()
                {
                    let image = format!("{}/{}", below_root.trim_end_matches('/'), written.name());
                    lines.push(Provenance {
                        image,
                        split: (*split).to_owned(),
                        source: source.clone(),
                        plan,
                    });
                    images.push(written);
                }
            }
            parts.push(Part { folder, images });
        }
        if !problems.is_empty() {
            return Err(Error::Problems(problems));
        }

        write::create(&root.join("plans.jsonl"), |file| {
            lines
                .iter()
                .try_for_each(|line| Ok(writeln!(file, "{}", serde_json::to_string(line)?)?))
        })?;
        let mut losses = Losses::default();
        let labels = write::labels(&root, format, classes, &parts, &mut losses)?;
        staging.publish(
            ["plans.jsonl", format.image_folder()]
                .into_iter()
                .chain(labels.iter().copied()),
        )?;
        Ok(Summary {
            format,
            images: total,
            unchanged: lines.iter().filter(|line| line.plan.ops.is_empty()).count(),
            objects: parts
                .iter()
                .flat_map(|part| &part.images)
                .map(|image| image.objects.len())
                .sum(),
            dropped: lines.iter().map(|line| line.plan.dropped.len()).sum(),
            losses: losses.0,
        })
    }
}

struct Run<'a, T> {
    options: &'a Augment,
    pipeline: &'a T,
    total: usize,
    done: AtomicUsize,
    failed: AtomicBool,
    progress: Progress<'a>,
}

impl<T: Transform> Run<'_, T> {
    /// Writes the copies of one image. After any failure it only decodes, to list all bad images.
    fn copies(
        &self,
        bank: &Bank,
        index: usize,
        folder: &Path,
        stem: &str,
    ) -> Result<Vec<(Written, Plan)>> {
        let write_copy = |copy: u32, mut sample: Sample| {
            let plan = self.pipeline.apply_with(
                &mut sample,
                bank,
                &mut self.options.seed.rng(copy.into(), index as u64),
            )?;
            let stem = format!("{stem}_{copy}");
            let size = sample.image.size();
            let channels = sample.image.format().channels();
            let extension = write::image(sample.image, folder, &stem)?;
            (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
            Ok((
                Written {
                    stem,
                    extension,
                    size,
                    channels,
                    objects: sample.objects,
                },
                plan,
            ))
        };
        let written = bank.source().load(index).and_then(|original| {
            let copies = (0..self.options.copies)
                .zip(std::iter::repeat_n(original, self.options.copies as usize));
            copies
                .take_while(|_| !self.failed.load(Ordering::Relaxed))
                .map(|(copy, sample)| write_copy(copy, sample))
                .collect()
        });
        written.inspect_err(|_| self.failed.store(true, Ordering::Relaxed))
    }
}

/// Names for files that stay in their folder, and differ even where letter case is ignored.
#[derive(Default)]
struct UniqueNames(std::collections::HashMap<String, usize>);

impl UniqueNames {
    fn claim(&mut self, wanted: &str) -> String {
        let safe = wanted.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
        let base = if safe.is_empty() || safe.starts_with('.') {
            format!("_{safe}")
        } else {
            safe
        };
        let mut name = base.clone();
        while self.0.contains_key(&name.to_lowercase()) {
            let uses = self.0.entry(base.to_lowercase()).or_default();
            *uses += 1;
            name = format!("{base}-{uses}");
        }
        self.0.insert(name.to_lowercase(), 1);
        name
    }
}
