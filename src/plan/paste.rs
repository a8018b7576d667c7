//! Pasting a donor's object, with all that shows under its mask.

use super::labels::Labels;
use super::{DropReason, Scene};
use crate::Result;
use crate::geometry::{Span, span};
use crate::kernel;
use crate::sample::{Object, Sample};

/// Pastes in a row from one donor with one shift. They show one piece of that donor, so they do not
/// cover each other, and an object that lies in several of them gets one label.
#[derive(Debug)]
pub(super) struct PasteRun {
    /// The index that the next operation has if it goes on with the run.
    next_op: usize,
    key: String,
    shift: [i32; 2],
    /// The donor's objects that it has pasted.
    objects: Vec<usize>,
    /// How many of the scene's last objects the run has brought.
    brought: usize,
}

impl Scene<'_> {
    pub(super) fn paste(
        &mut self,
        key: &str,
        index: usize,
        shift: [i32; 2],
        min_visible: f32,
    ) -> Result<()> {
        let size = self.size();
        let donor = self.donor(key)?;
        let donor_size = donor.image.size();
        let pasted = donor.donated(key, index)?;
        let taken = pasted.spans(donor_size);
        let step = shift.map(i64::from);
        let covered = span::shift(&taken, step, size);
        kernel::copy_spans(self.canvas(), donor.image.view(), &covered, step);

        let op = self.plan.ops.len();
        let goes_on = |run: &PasteRun| run.next_op == op && run.key == key && run.shift == shift;
        let run = self.paste_run.take().filter(|run| goes_on(run));
        let own = self.labels.objects.len() - run.as_ref().map_or(0, |run| run.brought);
        let mut earlier = self.labels.objects.split_off(own);
        self.labels
            .cover(&covered, size, min_visible, DropReason::Covered);

        let mut objects = run.map(|run| run.objects).unwrap_or_default();
        objects.push(index);
        let mut brought = passengers(&donor, &objects, &taken, min_visible);
        brought.objects.push(pasted.clone());
        earlier.retain(|object| {
            brought
                .objects
                .iter()
                .all(|again| again.origin != object.origin)
        });
        brought.trim(donor_size);
        brought.shift(step, donor_size, size, 0.0);

        self.paste_run = Some(Box::new(PasteRun {
            next_op: op + 1,
            key: key.to_owned(),
            shift,
            objects,
            brought: earlier.len() + brought.objects.len(),
        }));
        self.labels.objects.append(&mut earlier);
        self.labels.append(brought);
        Ok(())
    }
}

/// The labels that come along with `taken`, which are the pixels of the last `pasted` object. Each
/// is cut to all that has been pasted.
fn passengers(donor: &Sample, pasted: &[usize], taken: &[Span], min_visible: f32) -> Labels {
    let size = donor.image.size();
    let is_pasted = |object: &Object| {
        object
            .origin
            .in_donor()
            .is_some_and(|index| pasted.contains(&index))
    };
    let shows = |object: &Object| !is_pasted(object) && span::overlap(&object.spans(size), taken);
    let mut labels = Labels::near(donor, span::bounds(taken).unwrap_or_default(), shows);
    if !labels.objects.is_empty() {
        let all = donor.objects.iter().filter(|object| is_pasted(object));
        let region = all.flat_map(|object| object.spans(size).into_owned());
        labels.keep_within(&span::union(region.collect()), size, min_visible);
        // These were never the scene's, so it has not lost them.
        labels.dropped.clear();
    }
    labels
}
