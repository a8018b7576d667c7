//! Gathering the outputs of a run's jobs.

use super::images::{Job, Output};
use super::options::Provenance;
use crate::dataset::read::problem;
use crate::dataset::role::Role;
use crate::dataset::write::{Loss, Losses, Part};
use crate::{Problem, Result};

/// What the jobs have written so far.
#[derive(Default)]
pub(super) struct Tally {
    pub parts: Vec<Part>,
    pub lines: Vec<Provenance>,
    pub unchanged: usize,
    pub losses: Losses,
    pub problems: Vec<Problem>,
}

impl Tally {
    pub fn add(
        &mut self,
        job: &Job<'_>,
        folder: String,
        image_folder: &str,
        outputs: Vec<Result<Vec<Output>>>,
    ) {
        let mut images = Vec::new();
        for (index, outputs) in outputs.into_iter().enumerate() {
            let source = job.bank.source().key(index);
            let outputs = outputs.unwrap_or_else(|error| {
                self.problems.push(problem(source.as_ref(), error));
                Vec::new()
            });
            for output in outputs {
                self.unchanged += usize::from(output.is_unchanged);
                self.losses
                    .add(Loss::MovedAttribute, output.stale_attributes);
                self.losses.note(Loss::FloatPixels, output.is_narrowed);
                self.lines.push(Provenance {
                    image: format!("{image_folder}/{}", output.written.name()),
                    split: job.name.to_owned(),
                    source: source.clone(),
                    plan: output.plan,
                });
                images.push(output.written);
            }
        }
        self.parts.push(Part {
            folder,
            role: Role::of(job.name),
            is_augmented: job.copies > 0,
            images,
        });
    }
}
