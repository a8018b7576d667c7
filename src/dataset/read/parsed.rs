//! One image's labels, in the formats with one label file per image.

use std::collections::{BTreeSet, HashMap};

use super::files::{File, stem};
use crate::dataset::{ImageId, Record};
use crate::{Object, Size};

/// One image's size and objects. Where the format names classes, `names` holds each object's.
#[derive(Default)]
pub(super) struct Parsed {
    pub size: Size,
    pub objects: Vec<Object>,
    pub names: Vec<String>,
}

impl Parsed {
    /// Keeps one of each set of equal objects, and returns how many it removed.
    pub fn remove_repeats(&mut self) -> usize {
        let before = self.objects.len();
        if before < 2 {
            return 0;
        }
        let mut kept_by_box: HashMap<_, Vec<usize>> = HashMap::with_capacity(before);
        for object in std::mem::replace(&mut self.objects, Vec::with_capacity(before)) {
            let corners = object.bbox.xyxy().map(f32::to_bits);
            let alike = kept_by_box.entry((object.class, corners)).or_default();
            if alike.iter().all(|&kept| self.objects[kept] != object) {
                alike.push(self.objects.len());
                self.objects.push(object);
            }
        }
        before - self.objects.len()
    }

    /// The record, whose id [`number`] sets once its split is known.
    pub fn into_record(self, image: &File) -> Record {
        Record {
            id: ImageId::Number(0),
            key: image.key.clone(),
            path: image.path.clone(),
            size: self.size,
            objects: self.objects,
        }
    }
}

/// Gives a split's records their ids: the stems if all are distinct numbers, as detectors' results
/// files take them, and otherwise the positions.
pub(super) fn number(records: &mut [Record]) {
    let mut ids: Vec<i64> = records
        .iter()
        .map_while(|record| stem(&record.key).parse().ok())
        .collect();
    if BTreeSet::from_iter(&ids).len() < records.len() {
        ids = (1..).take(records.len()).collect();
    }
    for (record, id) in records.iter_mut().zip(ids) {
        record.id = ImageId::Number(id);
    }
}
