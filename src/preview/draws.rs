//! A sheet of scans beside what a pipeline makes of them.

use super::Sheet;
use crate::{
    Bank, ColorPatchMixup, Pipeline, Result, Seed, SelfPatchMixup, Sequence, Source, Transform,
};

/// How many draws stand beside each original.
const DRAWS: usize = 3;

impl Sheet {
    /// A row for each of `rows` scans that `seed` picks: the original, and three draws from
    /// `pipeline`. Without one, they are SPM, CPM and both. `bank` has the donors and class names.
    ///
    /// Also returns why anything that was drawn was left out.
    ///
    /// # Errors
    ///
    /// If a scan cannot be read, or the pipeline fails on it.
    pub fn of_draws(
        source: &dyn Source,
        rows: usize,
        pipeline: Option<&Pipeline>,
        bank: &Bank,
        seed: Seed,
    ) -> Result<(Self, Vec<String>)> {
        let panels = panels(pipeline)?;
        // Labels without names of their own must not show under the bank's.
        let is_named = !source.class_names().is_empty();
        let mut sheet = Self::new(1 + DRAWS as u32).with_class_names(bank.class_names());
        let mut skipped = Vec::new();
        for index in seed.order(0, source.len()).into_iter().take(rows) {
            let original = source.load(index)?;
            if !is_named && !original.objects.is_empty() {
                sheet.class_names.clear();
            }
            sheet.add("original", &original, None);
            for (epoch, (caption, pipeline)) in (0..).zip(&panels) {
                let mut sample = original.clone();
                let mut rng = seed.rng(epoch, index as u64);
                let plan = pipeline.apply_with(&mut sample, bank, &mut rng)?;
                let reasons = plan.skipped.iter();
                skipped.extend(reasons.map(|reason| format!("{caption}: {reason}")));
                let remark = if plan.ops.is_empty() {
                    ": unchanged"
                } else {
                    ""
                };
                sheet.add(&format!("{caption}{remark}"), &sample, Some(&plan));
            }
        }
        Ok((sheet, skipped))
    }
}

fn panels(pipeline: Option<&Pipeline>) -> Result<[(&'static str, Pipeline); DRAWS]> {
    if let Some(pipeline) = pipeline {
        return Ok(["draw 1", "draw 2", "draw 3"].map(|caption| (caption, pipeline.clone())));
    }
    let spm = SelfPatchMixup::default().boxed();
    let cpm = ColorPatchMixup::default().boxed();
    Ok([
        ("SPM", spm.clone()),
        ("CPM", cpm.clone()),
        ("SPM + CPM", Sequence::new([spm, cpm])?.boxed()),
    ])
}
