//! Opening a dataset: finding its format, reading its labels, and checking them.

mod aside;
mod coco;
mod data_yaml;
mod files;
mod findings;
pub(crate) mod json;
mod labels;
mod list_splits;
mod listing;
mod lists;
mod names;
mod options;
mod pairing;
mod parsed;
mod per_image;
mod places;
mod rows;
mod survey;
mod voc;
mod yaml_splits;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

pub(super) use aside::SetAside;
#[cfg(feature = "items")]
pub(crate) use files::is_image;
pub(crate) use files::stem;
use findings::Findings;
pub use findings::Repair;
pub(super) use findings::problem;
use labels::{Group, Labels};
pub use options::OpenOptions;

use super::role::Role;
use super::{Dataset, Format, Record, Report, Split};
use crate::{Error, Result};

pub(super) fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let mut findings = Findings::default();
    let survey = survey::survey(path, options, &mut findings)?;
    let lists = lists::read(&survey.listing)?;
    let mut labels = match survey.format {
        Format::Coco => coco::read(&survey.listing, &survey.root, &mut findings)?,
        Format::Voc | Format::Yolo | Format::SixColumn | Format::ThreatFree => {
            per_image::read(&survey, &lists, options, &mut findings)?
        }
    };
    if survey.format == Format::Coco && survey.is_one_file {
        // The other folders belong to the label files that were not asked for.
        labels.set_aside.clear();
    }
    aside::report(&labels.set_aside, &mut findings);

    let mut faulty = list_splits::apply(&lists, &mut labels, &mut findings);
    if labels.has_images && (options.verify_images || options.skip_invalid) {
        faulty.extend(undecodable(&labels.records, &mut findings));
    }
    for group in labels.splits.iter_mut().chain(&mut labels.subsets) {
        group.members.retain(|record| !faulty.contains(record));
    }
    let nothing_left = labels.splits.iter().all(|split| split.members.is_empty());
    if !findings.problems.is_empty() && (nothing_left || !options.skip_invalid) {
        return Err(Error::Problems(findings.problems));
    } else if nothing_left {
        return Err(Error::file(path, "no images found"));
    }
    check_unlabelled(&labels, path, &mut findings)?;

    let class_names = labels.classes.iter().map(|class| class.name.clone());
    let class_names: Arc<[String]> = class_names.collect();
    labels.splits.sort_by(|a, b| a.name.cmp(&b.name));
    let split_count = labels.splits.len();
    labels.splits.append(&mut labels.subsets);
    let has_ids = survey.format == Format::Coco;
    let mut splits = gather(labels.splits, labels.records, has_ids, &class_names);
    let subsets = splits.split_off(split_count);
    if labels.has_images {
        findings.notes.extend(overlaps(&splits));
    }
    Ok(Dataset {
        folders: survey.listing.folders,
        format: survey.format,
        classes: labels.classes,
        class_names,
        splits,
        subsets,
        set_aside: labels.set_aside,
        unread_keys: labels.unread_keys,
        report: Report {
            repairs: findings.repairs,
            left_out: findings.problems,
            notes: findings.notes,
        },
    })
}

/// The indices of the records whose images cannot be decoded.
fn undecodable(records: &[Record], findings: &mut Findings) -> HashSet<usize> {
    let outcomes: Vec<_> = records
        .par_iter()
        .map(|record| record.image().map(drop))
        .collect();
    let mut faulty = HashSet::new();
    for (index, outcome) in outcomes.into_iter().enumerate() {
        if findings.keep(&records[index].path, outcome).is_none() {
            faulty.insert(index);
        }
    }
    faulty
}

/// Counts the images without a label file. A split of nothing else has more likely lost its labels
/// than holds no threats, and must not be trained on.
fn check_unlabelled(labels: &Labels, path: &Path, findings: &mut Findings) -> Result<()> {
    findings.repaired(Repair::ImageWithoutLabel, labels.unlabelled.len());
    for Group { name, members, .. } in &labels.splits {
        if members.is_empty() || !members.iter().all(|at| labels.unlabelled.contains(at)) {
            continue;
        }
        if Role::of(name) == Some(Role::Training) {
            let example = &labels.records[members[0]].key;
            let cause = format!(
                "no image of the training split `{name}`, such as {example}, has a label file"
            );
            return Err(Error::file(path, cause));
        }
        let note = format!("no image of the split `{name}` has a label file");
        findings.notes.push(note);
    }
    Ok(())
}

/// A note for each training split that lists files which are also scored.
fn overlaps(splits: &[Split]) -> Vec<String> {
    let mut notes = Vec::new();
    let training = || {
        splits
            .iter()
            .filter(|split| Role::of(split.name()) == Some(Role::Training))
    };
    for scored in splits
        .iter()
        .filter(|split| Role::is_held_out(split.name()))
    {
        let keys: HashSet<&str> = scored
            .records()
            .iter()
            .map(|record| &record.key[..])
            .collect();
        for split in training() {
            let shared = split
                .records()
                .iter()
                .filter(|record| keys.contains(&record.key[..]))
                .count();
            if shared > 0 {
                notes.push(format!(
                    "{shared} images of `{}` are also in `{}`",
                    split.name(),
                    scored.name()
                ));
            }
        }
    }
    notes
}

/// Hands each group its records. A record is cloned only for groups that share it.
fn gather(
    groups: Vec<Group>,
    records: Vec<Record>,
    has_ids: bool,
    class_names: &Arc<[String]>,
) -> Vec<Split> {
    let mut uses = vec![0u32; records.len()];
    for &index in groups.iter().flat_map(|group| &group.members) {
        uses[index] += 1;
    }
    let mut records: Vec<Option<Record>> = records.into_iter().map(Some).collect();
    let mut take = |&index: &usize| {
        uses[index] -= 1;
        match uses[index] {
            0 => records[index].take(),
            _ => records[index].clone(),
        }
    };
    let into_split = |group: Group| {
        let mut records = Vec::with_capacity(group.members.len());
        records.extend(group.members.iter().filter_map(&mut take));
        if !has_ids {
            parsed::number(&mut records);
        }
        Split::new(group.name, records, Arc::clone(class_names)).with_alias(group.alias)
    };
    groups.into_iter().map(into_split).collect()
}
