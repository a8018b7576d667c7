//! The splits and subsets that lists of images define.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::files::{folded, folder, split_of, stem};
use super::findings::{Findings, Repair, line};
use super::labels::{Group, Labels};
use super::lists::{Entry, List};
use super::names;
use crate::dataset::Record;

/// Lists with these names are splits, whatever other lists hold.
const SPLIT_NAMES: [&str; 5] = ["train", "val", "valid", "validation", "test"];

/// The split of the images that no list of a split names.
const UNLISTED: &str = "unlisted";

/// Applies the lists. Returns the records that a list contradicts, which are to be left out.
///
/// Lists in `ImageSets` define the splits. Those elsewhere do so only where the folders give none.
pub(super) fn apply(
    lists: &[List],
    labels: &mut Labels,
    findings: &mut Findings,
) -> HashSet<usize> {
    let mut faulty = HashSet::new();
    if lists.is_empty() {
        return faulty;
    }
    let index = Index::new(&labels.records);
    let classes: HashMap<String, u32> = (labels.classes.iter())
        .map(|class| names::plain(&class.name))
        .zip(0..)
        .collect();
    let mut matched = Vec::new();
    for list in lists {
        let column_classes: Vec<Option<u32>> = (list.columns.iter())
            .map(|column| classes.get(&names::plain(column)).copied())
            .collect();
        let mut members = BTreeSet::new();
        let mut absent = 0;
        for entry in &list.entries {
            let found = index.find(list, entry);
            absent += usize::from(found.is_empty());
            members.extend(found);
            let Some(present) = &entry.present else {
                continue;
            };
            for &record in found {
                // The row says what the image holds, so no label file is missed.
                labels.unlabelled.remove(&record);
                let lacking = unboxed(present, &column_classes, &labels.records[record]);
                if let Some(column) = lacking
                    && faulty.insert(record)
                {
                    let class = list.columns.get(column).map_or("threat", String::as_str);
                    let cause = format!("{} holds a {class}, but has no box for it", entry.name);
                    findings.refuse(&list.file.path, line(entry.line), cause);
                }
            }
        }
        if list.image_sets_of.is_some() {
            findings.repaired(Repair::ListedWithoutImage, absent);
        }
        if !members.is_empty() {
            matched.push((list, Vec::from_iter(members)));
        }
    }
    divide(matched, labels, findings);
    faulty
}

/// The first column that says the image holds a class for which it has no box.
fn unboxed(present: &[usize], column_classes: &[Option<u32>], record: &Record) -> Option<usize> {
    let lacks_box = |column: &usize| match column_classes.get(*column).copied().flatten() {
        Some(class) => record.objects.iter().all(|object| object.class != class),
        None => record.objects.is_empty(),
    };
    present.iter().copied().find(lacks_box)
}

fn divide(mut matched: Vec<(&List, Vec<usize>)>, labels: &mut Labels, findings: &mut Findings) {
    let owners: HashSet<&String> = (matched.iter())
        .filter_map(|(list, _)| list.image_sets_of.as_ref())
        .collect();
    let main_variant = matched
        .iter()
        .filter(|(list, _)| list.image_sets_of.is_some())
        .map(|&(list, _)| list.variant())
        .next()
        .flatten();
    let may_define = |list: &List| match &list.image_sets_of {
        _ if labels.splits_are_stated => false,
        Some(_) => list.variant() == main_variant,
        None => owners.is_empty() && labels.splits.len() == 1,
    };
    let has_train = matched
        .iter()
        .any(|(list, _)| may_define(list) && list.name().eq_ignore_ascii_case("train"));
    let is_split = |list: &List| {
        let name = list.name().to_lowercase();
        may_define(list) && (SPLIT_NAMES.contains(&&name[..]) || (name == "trainval" && !has_train))
    };
    matched.sort_by_key(|(list, _)| !is_split(list));

    let mut splits = Vec::new();
    let mut subsets = Vec::new();
    let mut taken = vec![false; labels.records.len()];
    for (list, members) in matched {
        // Several datasets in one folder, such as VOC's years, each have a `train`.
        let owner = list.image_sets_of.as_deref().filter(|_| owners.len() > 1);
        let name = format!("{}{}", owner.unwrap_or_default(), list.name());
        let in_variant = list.variant().map(|variant| format!("{variant}/{name}"));
        let is_further_split = may_define(list)
            && list.image_sets_of.is_some()
            && members.iter().all(|&record| !taken[record]);
        if is_split(list) || is_further_split {
            members.iter().for_each(|&record| taken[record] = true);
            splits.push(Group {
                alias: in_variant,
                ..Group::new(name, members)
            });
        } else {
            subsets.push(Group::new(in_variant.unwrap_or(name), members));
        }
    }

    if !splits.is_empty() {
        if let Some(variant) = main_variant.filter(|_| !subsets.is_empty()) {
            let note = format!(
                "the splits are those of the lists in {variant}/; the other lists are subsets"
            );
            findings.notes.push(note);
        }
        let rest: Vec<usize> = (0..taken.len()).filter(|&record| !taken[record]).collect();
        splits.extend((!rest.is_empty()).then(|| Group::new(UNLISTED, rest)));
        labels.splits.clear();
    }
    let mut names: HashSet<String> = (labels.splits.iter().chain(&labels.subsets))
        .map(|group| group.name.clone())
        .collect();
    let mut is_new = |group: &Group| names.insert(group.name.clone());
    labels.splits.extend(splits.into_iter().filter(&mut is_new));
    labels.subsets.extend(subsets.into_iter().filter(is_new));
}

/// The records by stem, and where stems are shared, by stem and place.
struct Index {
    by_stem: HashMap<String, Vec<usize>>,
    /// By the stem and any one of the record's folders.
    by_folder: HashMap<(String, String), Vec<usize>>,
}

impl Index {
    fn new(records: &[Record]) -> Self {
        let mut by_stem: HashMap<String, Vec<usize>> = HashMap::with_capacity(records.len());
        for (index, record) in records.iter().enumerate() {
            let stem = folded(stem(&record.key));
            by_stem.entry(stem).or_default().push(index);
        }
        let mut by_folder: HashMap<_, Vec<usize>> = HashMap::new();
        for (stem, namesakes) in by_stem.iter().filter(|(_, found)| found.len() > 1) {
            for &index in namesakes {
                let folder = folder(&records[index].key);
                let split = split_of(folder);
                for part in BTreeSet::from_iter(folder.split('/').chain(split.split('/'))) {
                    let place = (stem.clone(), part.to_owned());
                    by_folder.entry(place).or_default().push(index);
                }
            }
        }
        Self { by_stem, by_folder }
    }

    /// Stems may restart in each folder. An entry then means the image in the folder that it names,
    /// or else in the one that its list is named after or lies in.
    fn find(&self, list: &List, entry: &Entry) -> &[usize] {
        let stem = folded(entry.stem());
        let namesakes = self.by_stem.get(&stem).map_or(&[][..], Vec::as_slice);
        if namesakes.len() < 2 {
            return namesakes;
        }
        let home = match &list.image_sets_of {
            Some(owner) => owner.trim_end_matches('/').to_owned(),
            None => list.file.split(),
        };
        let folders = [
            entry.folder_name(),
            Some(list.name()),
            home.rsplit('/').next(),
        ];
        let narrowed = folders.into_iter().flatten();
        let narrowed =
            narrowed.filter_map(|folder| self.by_folder.get(&(stem.clone(), folder.to_owned())));
        narrowed
            .min_by_key(|found| found.len())
            .map_or(namesakes, Vec::as_slice)
    }
}
