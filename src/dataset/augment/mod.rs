//! Augmenting a whole dataset into a new folder.

mod choice;
mod images;
mod names;
mod options;
mod staging;
mod tally;

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::Ordering;

use serde_json::json;

use self::choice::Choice;
use self::images::{Job, Progress, Run};
pub(crate) use self::names::UniqueNames;
pub use self::options::{Augment, Provenance, Summary};
pub(crate) use self::staging::Staging;
use self::tally::Tally;
use super::role::Role;
use super::write::{self, Contents, Encoding, Layout, Part, Subset};
use super::{Class, Dataset, Format, Split, stem};
use crate::{Bank, Error, Result, Source, Transform};

/// The most copies of each image.
const MAX_COPIES: u32 = 10_000;

/// What a run reads.
struct Input<'a> {
    jobs: Vec<Job<'a>>,
    classes: &'a [Class],
    subsets: &'a [Split],
}

impl Augment {
    /// Writes the augmented dataset to `out`, which must be new or empty, and outside the input.
    /// Labels appear last and all at once, so a run that fails or is killed leaves none.
    ///
    /// `progress` is told the number of images done, and the total.
    ///
    /// # Errors
    ///
    /// If an option or `out` is not usable, if the format cannot hold an image or a class name, or
    /// if a file cannot be read or written. All images that cannot be read are listed together.
    pub fn run(
        &self,
        dataset: &Dataset,
        pipeline: &impl Transform,
        out: impl AsRef<Path>,
        progress: impl Fn(usize, usize) + Sync,
    ) -> Result<Summary> {
        let layout = self.check(dataset.format)?;
        let Choice {
            augmented,
            copied,
            notes,
        } = Choice::of(dataset, &self.splits)?;
        let mut jobs = Vec::new();
        for split in &augmented {
            jobs.push(Job {
                records: split.records(),
                ..self
                    .job(split.name(), split.clone())?
                    .with_donors(self.bank.as_ref())?
            });
        }
        for split in &copied {
            jobs.push(Job {
                records: split.records(),
                copies: 0,
                keeps_originals: true,
                ..self.job(split.name(), split.clone())?
            });
        }
        // Threat-free bags have no classes of their own.
        let of_bank = self.bank.as_ref().filter(|_| dataset.classes.is_empty());
        let of_bank = of_bank.map(|bank| Class::numbered(bank.class_names()));
        let input = Input {
            jobs,
            classes: of_bank.as_deref().unwrap_or(&dataset.classes),
            subsets: &dataset.subsets,
        };
        let staging = Staging::new(out.as_ref(), &dataset.folders)?;
        let mut summary = self.write(&input, pipeline, layout, staging, &progress)?;

        summary.notes.extend(notes);
        if !dataset.unread_keys.is_empty() {
            let keys = Vec::from_iter(&dataset.unread_keys);
            let note =
                format!("these keys of the input's images and categories are not kept: {keys:?}");
            summary.notes.push(note);
        }
        Ok(summary)
    }

    /// Writes any source's samples as a dataset with these class names.
    ///
    /// # Errors
    ///
    /// As for [`run`](Self::run), and if an object's class has no name.
    pub fn run_source(
        &self,
        source: impl Source + 'static,
        classes: &[&str],
        pipeline: &impl Transform,
        out: impl AsRef<Path>,
    ) -> Result<Summary> {
        let layout = self.check(Format::Coco)?;
        let source = source.with_class_names(classes.iter().copied());
        let input = Input {
            jobs: vec![self.job("all", source)?.with_donors(self.bank.as_ref())?],
            classes: &Class::numbered(classes.iter().copied()),
            subsets: &[],
        };
        let staging = Staging::new(out.as_ref(), None::<&Path>)?;
        self.write(&input, pipeline, layout, staging, &|_, _| ())
    }

    /// Checks the options, and returns the layout to write.
    fn check(&self, input: Format) -> Result<Layout> {
        if !(1..=MAX_COPIES).contains(&self.copies) {
            let cause = format!("{} is outside 1..={MAX_COPIES}", self.copies);
            return Err(Error::invalid("copies", cause));
        }
        if let Some(quality) = self
            .jpeg_quality
            .filter(|quality| !(1..=100).contains(quality))
        {
            return Err(Error::invalid(
                "JPEG quality",
                format!("{quality} is outside 1..=100"),
            ));
        }
        match self.format {
            None => Ok(Layout::of(input).unwrap_or(Layout::Coco)),
            Some(format) => Layout::of(format).ok_or_else(|| {
                Error::invalid(
                    "format",
                    format!("{format} is only read; write coco, voc or yolo"),
                )
            }),
        }
    }

    fn check_not_stopped(&self) -> Result<()> {
        if self.stop.load(Ordering::Relaxed) {
            return Err(Error::invalid("augment", "the run was stopped"));
        }
        Ok(())
    }

    fn job<'a>(&self, name: &'a str, source: impl Source + 'static) -> Result<Job<'a>> {
        let bank = match self.white_level {
            Some(level) => Bank::new(source.with_white_level(level)?),
            None => Bank::new(source),
        };
        Ok(Job {
            name,
            donors: bank.clone(),
            bank,
            records: &[],
            copies: self.copies,
            keeps_originals: self.keep_originals,
        })
    }

    fn write(
        &self,
        input: &Input<'_>,
        pipeline: &impl Transform,
        layout: Layout,
        staging: Staging,
        progress: Progress<'_>,
    ) -> Result<Summary> {
        let total = input.jobs.iter().map(Job::outputs).sum();
        if total == 0 {
            return Err(Error::invalid("dataset", "there are no images to augment"));
        }
        layout.check_classes(input.classes)?;
        let encoding = Encoding {
            layout,
            jpeg_quality: self.jpeg_quality,
        };
        let run = Run::new(self, pipeline, encoding, total, progress);
        let pool = crate::threads::pool(self.threads)?;
        let root = staging.path();
        let mut tally = Tally::default();
        for (job, folder) in input.jobs.iter().zip(folders(&input.jobs, layout)) {
            let images = [layout.image_folder(), &folder].join("/");
            let outputs = pool.install(|| run.write_split(job, &root.join(&images)));
            self.check_not_stopped()?;
            tally.add(job, folder, images.trim_end_matches('/'), outputs);
        }
        if !tally.problems.is_empty() {
            return Err(Error::Problems(tally.problems));
        }

        let contents = Contents {
            classes: input.classes,
            parts: &tally.parts,
            subsets: &copied_subsets(input, &tally.parts),
        };
        let mut entries = self.write_provenance(&root, input, pipeline, &tally.lines)?;
        entries.push(layout.image_folder());
        let mut notes = Vec::from_iter(note_of_skips(&tally.lines));
        notes.extend(note_of_renames(input, &tally.parts));
        entries.extend(layout.write_labels(&root, &contents, &mut tally.losses, &mut notes)?);
        staging.publish(&entries)?;

        let (copied, augmented): (Vec<_>, Vec<_>) =
            input.jobs.iter().partition(|job| job.copies == 0);
        let sources: usize = augmented.iter().map(|job| job.bank.source().len()).sum();
        let images = tally.parts.iter().flat_map(|part| &part.images);
        Ok(Summary {
            format: layout.format(),
            images: total,
            augmented: sources * self.copies as usize,
            unchanged: tally.unchanged,
            copied_splits: copied.iter().map(|job| job.name.to_owned()).collect(),
            objects: images.map(|image| image.objects.len()).sum(),
            dropped: tally.lines.iter().map(|line| line.plan.dropped.len()).sum(),
            losses: tally.losses.0,
            notes,
        })
    }

    /// Writes all that it takes to make the output again, and returns the files' names.
    fn write_provenance(
        &self,
        root: &Path,
        input: &Input<'_>,
        pipeline: &impl Transform,
        lines: &[Provenance],
    ) -> Result<Vec<&'static str>> {
        write::create(&root.join("plans.jsonl"), |file| {
            for line in lines {
                serde_json::to_writer(&mut *file, line)?;
                writeln!(file)?;
            }
            Ok(())
        })?;
        let augmented = input.jobs.iter().filter(|job| job.copies > 0);
        let mut run = json!({
            "bgmix": env!("CARGO_PKG_VERSION"),
            "seed": self.seed,
            "copies": self.copies,
            "splits": Vec::from_iter(augmented.map(|job| job.name)),
            "keep_originals": self.keep_originals,
            "jpeg_quality": self.jpeg_quality,
            "white_level": self.white_level,
        });
        let mut names = vec!["plans.jsonl", "run.json"];
        match pipeline.to_config() {
            Ok(config) => {
                write::create_text(&root.join("config.json"), &format!("{config:#}\n"))?;
                names.push("config.json");
            }
            // A user's transform need not have a config.
            Err(_) => run["pipeline"] = format!("{pipeline:?}").into(),
        }
        write::create_text(&root.join("run.json"), &format!("{run:#}\n"))?;
        Ok(names)
    }
}

/// Tells how often a transform left something out, such as an item for which there was no room.
fn note_of_skips(lines: &[Provenance]) -> Option<String> {
    let mut reasons = lines.iter().filter_map(|line| line.plan.skipped.first());
    let first = reasons.next()?;
    let count = 1 + reasons.count();
    Some(format!(
        "something was left out of {count} images, as plans.jsonl tells; the first: {first}"
    ))
}

/// Tells of copied images that got another name. Results files that use the old one will not match.
fn note_of_renames(input: &Input<'_>, parts: &[Part]) -> Option<String> {
    let copied = input
        .jobs
        .iter()
        .zip(parts)
        .filter(|(job, _)| job.copies == 0);
    let pairs = copied.flat_map(|(job, part)| job.records.iter().zip(&part.images));
    let mut renamed = pairs.filter(|(record, image)| stem(&record.key) != image.stem);
    let (record, image) = renamed.next()?;
    let count = 1 + renamed.count();
    Some(format!(
        "{count} copied images needed another name, such as {} for {}",
        image.name(),
        record.key
    ))
}

/// Each job's folder, which is empty where there is no need to tell splits apart.
fn folders(jobs: &[Job<'_>], layout: Layout) -> Vec<String> {
    if let [only] = jobs
        && (layout == Layout::Coco || only.name == "all")
    {
        return vec![String::new()];
    }
    let mut names = UniqueNames::default();
    for reserved in layout.reserved_folders() {
        names.claim(reserved);
    }
    let folder = |job: &Job<'_>| {
        // Of a path the last folder tells the role, and of a flat name the first word.
        let flat = job.name.replace('/', "_");
        let inner_first = || Vec::from_iter(job.name.rsplit('/')).join("_");
        if Role::of(&flat) == Role::of(job.name) {
            flat
        } else {
            inner_first()
        }
    };
    jobs.iter().map(|job| names.claim(&folder(job))).collect()
}

/// The subsets that lie in splits that were copied, such as OPIXray's occlusion levels.
fn copied_subsets(input: &Input<'_>, parts: &[Part]) -> Vec<Subset> {
    let mut copies = HashMap::new();
    for (job, part) in input
        .jobs
        .iter()
        .zip(parts)
        .filter(|(job, _)| job.copies == 0)
    {
        for (record, image) in job.records.iter().zip(&part.images) {
            copies.insert(&record.key, part.stem_path(image));
        }
    }
    let mut names = UniqueNames::default();
    for taken in ["train", "val", "valid", "validation", "trainval"] {
        names.claim(taken);
    }
    for part in parts {
        names.claim(&part.folder);
        if part.role == Some(Role::Test) {
            names.claim("test");
        }
    }
    let mut subsets = Vec::new();
    for subset in input.subsets {
        let records = subset.records().iter();
        let images: Option<Vec<_>> = records
            .map(|record| copies.get(&record.key).cloned())
            .collect();
        // A subset that is called like a split only repeats one.
        let name =
            Some(names.claim(subset.name())).filter(|name| name.len() == subset.name().len());
        subsets.extend(
            name.zip(images)
                .map(|(name, images)| Subset { name, images }),
        );
    }
    subsets
}
