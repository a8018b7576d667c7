//! What the numbers in a results file's `category_id` stand for.

use std::collections::{BTreeSet, HashMap};

use super::Detection;
use crate::dataset::{Class, Record};
use crate::{BBox, Error, Result};

/// A detection lies on an object from this IoU on.
const ON_OBJECT: f32 = 0.5;

/// The other kind of ids is plainly meant if it gets this many times as many classes right.
const PLAINLY_BETTER: usize = 4;

/// What a results file's `category_id` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CategoryIds {
    /// A [`Class::id`].
    Dataset,
    /// The class's position, counted from 1, as Ultralytics writes it.
    Ultralytics,
}

impl CategoryIds {
    pub(super) fn indices(self, classes: &[Class]) -> HashMap<i64, u32> {
        match self {
            Self::Dataset => classes.iter().map(|class| class.id).zip(0..).collect(),
            Self::Ultralytics => (1..).zip(0..classes.len() as u32).collect(),
        }
    }

    fn other(self) -> Self {
        match self {
            Self::Dataset => Self::Ultralytics,
            Self::Ultralytics => Self::Dataset,
        }
    }
}

impl std::fmt::Display for CategoryIds {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Dataset => "dataset",
            Self::Ultralytics => "ultralytics",
        })
    }
}

impl std::str::FromStr for CategoryIds {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = [Self::Dataset, Self::Ultralytics].into_iter();
        all.find(|ids| ids.to_string().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                Error::invalid(
                    "category ids",
                    format!("{name:?} is not dataset or ultralytics"),
                )
            })
    }
}

/// A detection whose class is not yet known.
pub(super) struct Found {
    pub image: usize,
    pub category_id: i64,
    pub detection: Detection,
}

/// The kind of ids that the file's form suggests, checked against the labels. Ids that are off by
/// one would score near 0 without any other sign.
pub(super) fn infer(
    found: &[Found],
    classes: &[Class],
    records: &[Record],
    is_ultralytics: bool,
    notes: &mut Vec<String>,
) -> Result<CategoryIds, String> {
    let used: BTreeSet<i64> = found.iter().map(|found| found.category_id).collect();
    let knows_all = |indices: &HashMap<i64, u32>| used.iter().all(|id| indices.contains_key(id));
    let suggested = if is_ultralytics && knows_all(&CategoryIds::Ultralytics.indices(classes)) {
        CategoryIds::Ultralytics
    } else {
        CategoryIds::Dataset
    };
    let indices = suggested.indices(classes);
    let other_indices = suggested.other().indices(classes);
    if indices == other_indices {
        return Ok(suggested);
    }
    if knows_all(&indices) && knows_all(&other_indices) {
        let pairs = classes_and_ids(found, records);
        let right = |indices: &HashMap<i64, u32>| {
            pairs
                .iter()
                .filter(|(class, id)| indices[id] == *class)
                .count()
        };
        if right(&other_indices) > PLAINLY_BETTER * right(&indices) {
            return Err(format!(
                "its category ids {used:?} seem to be off: of {} objects that are detected, {} have the right class \
                 with `{suggested}` ids, and {} with `{}` ids. Ultralytics counts classes from 1. \
                 State the category ids, as with --category-ids",
                pairs.len(),
                right(&indices),
                right(&other_indices),
                suggested.other(),
            ));
        }
    }
    if suggested == CategoryIds::Ultralytics {
        notes.push(
            "it is in Ultralytics' form, so category ids count the classes from 1".to_owned(),
        );
    }
    Ok(suggested)
}

/// For each object that a detection lies on, its class and the surest such detection's id.
fn classes_and_ids(found: &[Found], records: &[Record]) -> Vec<(u32, i64)> {
    let mut surest: HashMap<(usize, usize), &Found> = HashMap::new();
    for found in found {
        for (index, object) in records[found.image].objects.iter().enumerate() {
            if BBox::iou(object.bbox, found.detection.bbox) >= ON_OBJECT {
                let best = surest.entry((found.image, index)).or_insert(found);
                if found.detection.score > best.detection.score {
                    *best = found;
                }
            }
        }
    }
    let pair = |((image, index), found): ((usize, usize), &Found)| {
        (records[image].objects[index].class, found.category_id)
    };
    surest.into_iter().map(pair).collect()
}

/// Why an id cannot be read, with the ids that can.
pub(super) fn unknown(id: i64, ids: CategoryIds, classes: &[Class]) -> String {
    let known = BTreeSet::from_iter(ids.indices(classes).into_keys());
    let range = match known.first().zip(known.last()) {
        Some((first, last)) => format!("`{ids}` ids run from {first} to {last}"),
        None => "the dataset has no classes".to_owned(),
    };
    let hint = if ids.other().indices(classes).contains_key(&id) {
        format!(
            ". If the file has `{}` ids, state that, as with --category-ids",
            ids.other()
        )
    } else {
        String::new()
    };
    format!("category id {id} is unknown: {range}{hint}")
}
