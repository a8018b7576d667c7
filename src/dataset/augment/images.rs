//! Making and writing the output's images.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::prelude::*;

use super::names::UniqueNames;
use super::options::Augment;
use crate::dataset::write::{Encoding, Written, attributes};
use crate::dataset::{Record, decode, stem};
use crate::{Bank, Object, Origin, Plan, Result, Sample, Scan, Sequence, Transform};

/// Told the number of images done, and the total.
pub(super) type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// One split of the input, and what becomes of it.
pub(super) struct Job<'a> {
    pub name: &'a str,
    /// Its images.
    pub bank: Bank,
    /// Where donor images and items come from.
    pub donors: Bank,
    /// The images' files; none if the source is not a dataset on disk.
    pub records: &'a [Record],
    /// How many augmented copies each image gets; 0 in a split that is copied untouched.
    pub copies: u32,
    pub keeps_originals: bool,
}

impl Job<'_> {
    /// Takes donors from another bank, if there is one.
    pub fn with_donors(self, bank: Option<&Bank>) -> Result<Self> {
        let Some(bank) = bank else { return Ok(self) };
        let donors = bank.clone().for_samples(&self.bank)?;
        Ok(Self { donors, ..self })
    }

    pub fn outputs(&self) -> usize {
        self.bank.source().len() * (self.copies as usize + usize::from(self.keeps_originals))
    }

    /// For each image, the stems of its copies, and then that of the original if it is kept.
    fn stems(&self) -> Vec<Vec<String>> {
        let source = self.bank.source();
        let mut inputs = UniqueNames::default();
        let bases: Vec<String> = (0..source.len())
            .map(|index| inputs.claim(stem(&source.key(index))))
            .collect();
        let mut outputs = UniqueNames::default();
        let mut stems: Vec<Vec<String>> = Vec::with_capacity(bases.len());
        for base in &bases {
            let copies = (0..self.copies).map(|copy| outputs.claim(&format!("{base}_{copy}")));
            stems.push(copies.collect());
        }
        if self.keeps_originals {
            for (stems, base) in stems.iter_mut().zip(&bases) {
                stems.push(outputs.claim(base));
            }
        }
        stems
    }
}

/// One image of the output.
pub(super) struct Output {
    pub written: Written,
    pub plan: Plan,
    /// Whether it went through the pipeline and came out as it was.
    pub is_unchanged: bool,
    /// How many attributes were left out, since they hold positions that no longer apply.
    pub stale_attributes: usize,
    /// Whether its floats became 16-bit.
    pub is_narrowed: bool,
}

pub(super) struct Run<'a, T> {
    options: &'a Augment,
    pipeline: &'a T,
    encoding: Encoding,
    total: usize,
    done: AtomicUsize,
    failed: AtomicBool,
    progress: Progress<'a>,
}

impl<'a, T: Transform> Run<'a, T> {
    pub fn new(
        options: &'a Augment,
        pipeline: &'a T,
        encoding: Encoding,
        total: usize,
        progress: Progress<'a>,
    ) -> Self {
        Self {
            options,
            pipeline,
            encoding,
            total,
            done: AtomicUsize::new(0),
            failed: AtomicBool::new(false),
            progress,
        }
    }

    /// Writes a split's images to `folder`, and returns the outputs of each.
    pub fn write_split(&self, job: &Job<'_>, folder: &Path) -> Vec<Result<Vec<Output>>> {
        let write = |(index, stems)| {
            self.write_outputs(job, index, stems, folder)
                .inspect_err(|_| self.failed.store(true, Ordering::Relaxed))
        };
        job.stems().into_par_iter().enumerate().map(write).collect()
    }

    /// After any failure it only decodes, to list all bad images.
    fn write_outputs(
        &self,
        job: &Job<'_>,
        index: usize,
        stems: Vec<String>,
        folder: &Path,
    ) -> Result<Vec<Output>> {
        self.options.check_not_stopped()?;
        let original = job.bank.source().load(index)?;
        let record = job.records.get(index);
        let mut outputs = Vec::with_capacity(stems.len());
        for (copy, stem) in (0..).zip(stems) {
            if self.failed.load(Ordering::Relaxed) {
                break;
            }
            let mut sample = original.clone();
            let mut rng = self.options.seed.rng(copy.into(), index as u64);
            let is_augmented = copy < job.copies;
            let plan = if is_augmented {
                self.pipeline
                    .apply_with(&mut sample, &job.donors, &mut rng)?
            } else {
                Sequence::default().apply_sample(&mut sample, &mut rng)?
            };

            let same_pixels = plan.ops.is_empty() || same_pixels(&sample.image, &original.image);
            let is_unchanged = same_pixels && same_labels(&sample.objects, &original.objects);
            let Sample { image, mut objects } = sample;
            let stale_attributes = if is_unchanged {
                0
            } else {
                remove_stale_attributes(&mut objects, &plan)
            };
            let size = image.size();
            let channels = image.format().channels();
            let is_narrowed = self.encoding.narrows(&image);
            let extension = match record {
                Some(record) if same_pixels && !is_narrowed && is_upright(record)? => {
                    self.encoding.copy(&record.path, &image, folder, &stem)?
                }
                // An original stays as it is, so it is never written as JPEG.
                _ if !is_augmented => self.encoding.lossless().write(image, folder, &stem)?,
                _ => self.encoding.write(image, folder, &stem)?,
            };
            let written = Written {
                id: record
                    .filter(|_| job.copies == 0)
                    .map(|record| record.id.clone()),
                stem,
                extension,
                size,
                channels,
                objects,
            };
            outputs.push(Output {
                written,
                plan,
                is_unchanged: is_unchanged && is_augmented,
                stale_attributes,
                is_narrowed,
            });
            (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
        }
        Ok(outputs)
    }
}

fn same_pixels(a: &Scan, b: &Scan) -> bool {
    a.size() == b.size() && a.format() == b.format() && a.bytes() == b.bytes()
}

fn same_labels(a: &[Object], b: &[Object]) -> bool {
    let label = |object: &Object| (object.bbox, object.class);
    a.iter().map(label).eq(b.iter().map(label))
}

/// Whether other tools see the file as its labels do. They turn it as its EXIF data says.
fn is_upright(record: &Record) -> Result<bool> {
    Ok(decode::read_size(&record.path, None)? == record.size)
}

/// Transforms move boxes and masks, but not the coordinates in an attribute such as `keypoints`.
fn remove_stale_attributes(objects: &mut [Object], plan: &Plan) -> usize {
    let all_moved = plan.changes().geometry;
    let moved = objects
        .iter_mut()
        .filter(|object| all_moved || matches!(object.origin, Origin::Donor { .. }));
    moved
        .map(|object| attributes::remove_positions(&mut object.attributes))
        .sum()
}
