//! COCO results files.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use super::Detection;
use crate::dataset::json::Number;
use crate::dataset::segmentation::Segmentation;
use crate::dataset::{Class, ImageId, Split, stem};
use crate::{BBox, Error, Result};

const MAX_BYTES: u64 = 16 << 30;

#[derive(Deserialize)]
struct Entry {
    image_id: ImageId,
    category_id: Number,
    score: Number,
    bbox: Option<[Number; 4]>,
    #[serde(default)]
    segmentation: Segmentation,
}

/// Reads a COCO results file: a list of detections for each of the split's images, in order.
///
/// `image_id` is a [`Record::id`](crate::dataset::Record::id), or an image's file name.
/// `category_id` is a [`Class::id`]. An unknown one of either is an error.
pub fn read_results(
    path: impl AsRef<Path>,
    classes: &[Class],
    split: &Split,
) -> Result<Vec<Vec<Detection>>> {
    let path = path.as_ref();
    let records = split.records();
    let entries: Vec<Entry> = {
        let text = crate::text::read_text(path, MAX_BYTES)?;
        serde_json::from_str(&text)
            .map_err(|cause| Error::file(path, format!("not a list of COCO results: {cause}")))?
    };
    let class_indices: HashMap<i64, u32> = classes.iter().map(|class| class.id).zip(0..).collect();
    let by_id: HashMap<ImageId, Option<usize>> = records
        .iter()
        .enumerate()
        .map(|(index, record)| (record.id.clone(), Some(index)))
        .collect();
    // `None` marks a stem that several images share.
    let mut by_stem = HashMap::new();
    for (index, record) in records.iter().enumerate() {
        by_stem
            .entry(stem(&record.key))
            .and_modify(|shared| *shared = None)
            .or_insert(Some(index));
    }

    let mut detections = vec![Vec::new(); records.len()];
    for (position, entry) in entries.into_iter().enumerate() {
        let refuse = |cause: String| Error::file(path, format!("result {position}: {cause}"));
        let by_name = || {
            if let ImageId::Text(name) = &entry.image_id {
                by_stem.get(stem(name))
            } else {
                None
            }
        };
        let image = by_id.get(&entry.image_id).or_else(by_name);
        let image = image.copied().flatten().ok_or_else(|| {
            refuse(format!(
                "image id {} is unknown or ambiguous in split {}",
                entry.image_id,
                split.name()
            ))
        })?;
        let class = entry
            .category_id
            .whole()
            .and_then(|id| class_indices.get(&id));
        let &class = class
            .ok_or_else(|| refuse(format!("category id {} is unknown", entry.category_id.0)))?;
        let (mask, _) = entry
            .segmentation
            .into_mask(records[image].size)
            .map_err(refuse)?;
        let bbox = match (entry.bbox.map(|values| values.map(|value| value.0)), &mask) {
            (Some([x, y, width, height]), _) => {
                BBox::try_from([x, y, x + width, y + height].map(|edge| edge as f32))
                    .map_err(|error| refuse(error.to_string()))?
            }
            (None, Some(mask)) => mask.bounds().unwrap_or(crate::Rect::default().into()),
            (None, None) => {
                return Err(refuse(
                    "it has neither a `bbox` nor a `segmentation`".into(),
                ));
            }
        };
        detections[image].push(Detection {
            bbox,
            class,
            score: entry.score.0,
            mask,
        });
    }
    Ok(detections)
}
