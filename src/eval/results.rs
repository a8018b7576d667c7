//! COCO results files, and Ultralytics' `predictions.json`.

use std::collections::HashMap;
use std::path::Path;

use serde::Deserialize;

use super::Detection;
use super::category_ids::{self, CategoryIds};
use crate::dataset::json::{self, MAX_JSON_BYTES, Number};
use crate::dataset::segmentation::Segmentation;
use crate::dataset::{Class, ImageId, Record, Split, stem};
use crate::{BBox, Error, Rect, Result, Size};

#[derive(Deserialize)]
struct Entry {
    image_id: ImageId,
    file_name: Option<String>,
    category_id: Number,
    score: Number,
    bbox: Option<Vec<Number>>,
    #[serde(default)]
    segmentation: Segmentation,
}

/// A results file's detections.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// The detections of each of the split's images, in order.
    pub detections: Vec<Vec<Detection>>,
    /// What the user should know about how the file was read.
    pub notes: Vec<String>,
}

/// The [`detections`](Results::detections) of [`Results::read`], which works out the category ids.
///
/// # Errors
///
/// As for [`Results::read`].
pub fn read_results(
    path: impl AsRef<Path>,
    classes: &[Class],
    split: &Split,
) -> Result<Vec<Vec<Detection>>> {
    Ok(Results::read(path, classes, split, None)?.detections)
}

impl Results {
    /// Reads a COCO results file, or Ultralytics' `predictions.json`.
    ///
    /// `image_id` is a [`Record::id`], or an image's file name. Unless `ids` says what
    /// `category_id` is, it is taken as Ultralytics' in a file of Ultralytics' form, and otherwise
    /// as a [`Class::id`].
    ///
    /// # Errors
    ///
    /// If an image or a category is unknown. Without `ids`, also if the detections plainly fit the
    /// labels only with the other kind of ids.
    pub fn read(
        path: impl AsRef<Path>,
        classes: &[Class],
        split: &Split,
        ids: Option<CategoryIds>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let entries = read_entries(path)?;
        let is_ultralytics = !entries.is_empty() && entries.iter().all(Entry::is_ultralytics);
        let mut images = Images::new(split.records(), &entries, is_ultralytics);
        if ids == Some(CategoryIds::Ultralytics) {
            // Its older files have no `file_name` to tell that their ids are stems.
            let is_stem = |entry: &Entry| images.by_stem.contains_key(&entry.image_id);
            images.ids_are_stems |= entries.iter().all(is_stem);
        }
        // pycocotools sorts all detections by their box's area if the first has a box.
        let by_box_area = entries.first().is_some_and(Entry::has_box);

        let mut found = Vec::with_capacity(entries.len());
        let mut inverted = 0;
        for (position, entry) in entries.into_iter().enumerate() {
            let refuse = |cause| Error::file(path, format!("result {position}: {cause}"));
            let Some(image) = images.find(&entry) else {
                let id = entry.image_id;
                let name = split.name();
                return Err(refuse(format!(
                    "image id {id} is unknown or ambiguous in split {name}"
                )));
            };
            let id = entry.category_id;
            let category_id = id
                .whole()
                .ok_or_else(|| refuse(format!("category id {} is unknown", id.0)))?;
            inverted += usize::from(entry.is_inverted());
            let detection = entry.into_detection(split.records()[image].size, by_box_area);
            found.push(category_ids::Found {
                image,
                category_id,
                detection: detection.map_err(refuse)?,
            });
        }

        let mut notes = Vec::new();
        let ids = match ids {
            Some(ids) => ids,
            None => {
                category_ids::infer(&found, classes, split.records(), is_ultralytics, &mut notes)
                    .map_err(|cause| Error::file(path, cause))?
            }
        };
        let indices = ids.indices(classes);
        let mut detections = vec![Vec::new(); split.records().len()];
        for (position, found) in found.into_iter().enumerate() {
            let Some(&class) = indices.get(&found.category_id) else {
                let cause = category_ids::unknown(found.category_id, ids, classes);
                return Err(Error::file(path, format!("result {position}: {cause}")));
            };
            detections[found.image].push(Detection {
                class,
                ..found.detection
            });
        }
        if inverted > 0 {
            notes.push(format!(
                "detections with a negative width or height, which match nothing: {inverted}"
            ));
        }
        Ok(Self { detections, notes })
    }
}

fn read_entries(path: &Path) -> Result<Vec<Entry>> {
    let text = crate::text::read_text(path, MAX_JSON_BYTES)?;
    let mut mended = String::new();
    let (entries, _) = json::parse_lenient(&text, &mut mended)
        .map_err(|cause| json::invalid(path, "a list of COCO results", cause))?;
    Ok(entries)
}

impl Entry {
    /// Ultralytics writes the file's name, and its stem as the id.
    fn is_ultralytics(&self) -> bool {
        let name = self.file_name.as_deref();
        name.is_some_and(|name| ImageId::parse(stem(name)) == self.image_id)
    }

    fn has_box(&self) -> bool {
        self.bbox.as_ref().is_some_and(|values| !values.is_empty())
    }

    fn is_inverted(&self) -> bool {
        let mut sides = self.bbox.iter().flatten().skip(2);
        sides.any(|side| side.0 < 0.0)
    }

    /// The detection, whose class is still to be set.
    fn into_detection(self, size: Size, by_box_area: bool) -> Result<Detection, String> {
        let (mask, _) = self.segmentation.into_mask(size)?;
        let mask_area = || mask.as_ref().map(|mask| mask.area(size) as f64);
        let (bbox, area) = match (self.bbox.as_deref().unwrap_or_default(), &mask) {
            (&[Number(x), Number(y), Number(width), Number(height)], _) => {
                // An inverted box becomes an empty one, which matches nothing, as in pycocotools.
                let corners = [x, y, x + width.max(0.0), y + height.max(0.0)];
                let bbox = BBox::try_from(corners.map(|edge| edge as f32));
                let area = if by_box_area { None } else { mask_area() };
                (
                    bbox.map_err(|error| error.to_string())?,
                    area.or(Some(width * height)),
                )
            }
            ([], Some(mask)) => (mask.bounds().unwrap_or(Rect::default().into()), mask_area()),
            ([], None) => return Err("it has neither a `bbox` nor a `segmentation`".to_owned()),
            (values, _) => return Err(format!("its `bbox` has {} values, not 4", values.len())),
        };
        Ok(Detection {
            mask,
            area,
            ..Detection::new(bbox, 0, self.score.0)
        })
    }
}

/// A split's images by what a results file may call them. `None` marks a name that several share.
struct Images<'a> {
    by_id: HashMap<&'a ImageId, usize>,
    by_key: HashMap<&'a str, usize>,
    by_name: HashMap<&'a str, Option<usize>>,
    by_stem: HashMap<ImageId, Option<usize>>,
    /// Whether a number is an image's stem, as the file's other ids are.
    ids_are_stems: bool,
}

impl<'a> Images<'a> {
    fn new(records: &'a [Record], entries: &[Entry], is_ultralytics: bool) -> Self {
        let mut images = Self {
            by_id: records.iter().map(|record| &record.id).zip(0..).collect(),
            by_key: records
                .iter()
                .map(|record| &record.key[..])
                .zip(0..)
                .collect(),
            by_name: HashMap::new(),
            by_stem: HashMap::new(),
            ids_are_stems: is_ultralytics,
        };
        for (index, record) in records.iter().enumerate() {
            let name = record.key.rsplit('/').next().unwrap_or_default();
            let shared = |found: &mut Option<usize>| *found = None;
            images
                .by_name
                .entry(name)
                .and_modify(shared)
                .or_insert(Some(index));
            let stem = ImageId::parse(stem(name));
            images
                .by_stem
                .entry(stem)
                .and_modify(shared)
                .or_insert(Some(index));
        }
        images.ids_are_stems |= entries.iter().any(|Entry { image_id, .. }| {
            let is_stem =
                matches!(image_id, ImageId::Text(_)) && images.by_stem.contains_key(image_id);
            is_stem && !images.by_id.contains_key(image_id)
        });
        images
    }

    fn find(&self, entry: &Entry) -> Option<usize> {
        let by_name = |name: &str| {
            let named = self.by_key.get(name).copied();
            named
                .or_else(|| *self.by_name.get(name)?)
                .or_else(|| *self.by_stem.get(&ImageId::parse(stem(name)))?)
        };
        let by_id = || self.by_id.get(&entry.image_id).copied();
        match (&entry.image_id, &entry.file_name) {
            (_, Some(name)) if self.ids_are_stems => by_name(name),
            (ImageId::Text(name), _) => by_id().or_else(|| by_name(name)),
            (number, _) if self.ids_are_stems => *self.by_stem.get(number)?,
            _ => by_id(),
        }
    }
}
