//! COCO JSON.
//!
//! A first pass only finds each entry's text. Entries are then parsed in parallel and on their own,
//! so that all faulty ones are listed, each with its line.

mod annotation;
mod categories;
mod entry;
mod finder;
mod images;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

use self::categories::Classes;
use self::entry::Document;
use self::finder::Finder;
use self::images::Images;
use super::aside::SetAside;
use super::files::{File, folder};
use super::findings::Findings;
use super::json::{self, MAX_JSON_BYTES};
use super::labels::{Group, Labels, strip_outer_folders};
use super::listing::Listing;
use super::rows::Yolo;
use crate::dataset::{ImageId, Record};
use crate::text::read_text;
use crate::{Error, Result};

/// Entries parsed together, which bounds the memory for half-finished ones.
const CHUNK: usize = 1 << 14;

/// Whether to take a dataset's only kind of label file for COCO unseen. A second read of a large
/// one would be felt, and an empty one is a failed export, which the reader names.
pub(super) fn is_presumed(file: &File) -> bool {
    const LARGE_BYTES: u64 = 1 << 20;
    let metadata = file.path.metadata();
    metadata.is_ok_and(|metadata| metadata.len() == 0 || metadata.len() > LARGE_BYTES)
}

pub(super) fn is_coco(file: &File) -> bool {
    read_text(&file.path, MAX_JSON_BYTES).is_ok_and(|text| has_coco_keys(&text))
}

/// Either list counts, so that a truncated file is reported rather than passed over.
fn has_coco_keys(text: &str) -> bool {
    let opens_list = |after: &str| {
        after
            .trim_start()
            .strip_prefix(':')
            .is_some_and(|value| value.trim_start().starts_with('['))
    };
    let has_list = |key: &&str| {
        text.match_indices(key)
            .any(|(at, _)| opens_list(&text[at + key.len()..]))
    };
    !text.trim_start().starts_with('[') && ["\"images\"", "\"annotations\""].iter().any(has_list)
}

#[derive(Deserialize)]
struct Sections<'a> {
    #[serde(borrow)]
    images: Vec<&'a RawValue>,
    #[serde(borrow)]
    annotations: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    categories: Option<Vec<&'a RawValue>>,
    #[serde(flatten)]
    others: BTreeMap<String, serde::de::IgnoredAny>,
}

impl Sections<'_> {
    /// Why the file holds nothing to detect, as COCO's captions and test lists do not.
    fn other_purpose(&self, file: &File, all: &[File]) -> Result<Option<&'static str>> {
        let refuse = |cause: &str| Err(Error::file(&file.path, cause));
        let first = self.annotations.iter().flatten().next();
        let keys = first.map(|first| entry::keys(first)).unwrap_or_default();
        let has = |wanted: &str| keys.iter().any(|key| key == wanted);
        let repeats_instances = || {
            let instances = file.key.replace("person_keypoints_", "instances_");
            instances != file.key && all.iter().any(|other| other.key == instances)
        };
        if has("caption") && !has("category_id") {
            return Ok(Some("holds captions"));
        } else if has("segments_info") {
            return Ok(Some("holds panoptic segments"));
        } else if repeats_instances() {
            return Ok(Some("holds keypoints"));
        } else if self.annotations.is_some() && self.categories.is_some() {
            return Ok(None);
        }
        let mut others = self.others.keys();
        if let Some(key) = others.find(|key| key.to_lowercase().starts_with("annot")) {
            refuse(&format!("it has `{key}`, where COCO has `annotations`"))
        } else if first.is_some() {
            refuse("it has annotations, but no `categories`")
        } else {
            Ok(Some("lists images without annotations"))
        }
    }

    /// The keys of the categories, and of the first image, that nothing reads.
    fn unread_keys(&self) -> impl Iterator<Item = String> {
        let of_images = self
            .images
            .iter()
            .take(1)
            .flat_map(|image| entry::keys(image));
        let categories = self.categories.iter().flatten();
        let of_categories = categories.flat_map(|category| entry::keys(category));
        of_images
            .filter(|key| !images::KEYS.contains(&&key[..]))
            .chain(of_categories.filter(|key| key != "id" && key != "name"))
    }
}

pub(super) fn read(listing: &Listing, root: &Path, findings: &mut Findings) -> Result<Labels> {
    let finder = LazyLock::new(|| Finder::new(&listing.images));
    let mut classes = Classes::default();
    let mut labels = Labels::default();
    let mut names = HashSet::new();
    for file in &listing.json {
        let text = read_text(&file.path, MAX_JSON_BYTES)?;
        if !has_coco_keys(&text) && !text.trim().is_empty() {
            continue;
        }
        let mut mended = String::new();
        let (parsed, _) = rayon::join(
            || json::parse_lenient::<Sections<'_>>(&text, &mut mended),
            || LazyLock::force(&finder),
        );
        let (sections, text) =
            parsed.map_err(|cause| json::invalid(&file.path, "a valid COCO file", cause))?;
        if let Some(purpose) = sections.other_purpose(file, &listing.json)? {
            let note = format!("{} {purpose}, and is passed over", file.key);
            findings.notes.push(note);
            continue;
        }
        labels.unread_keys.extend(sections.unread_keys());
        let document = Document::new(file, text);
        let known = classes.add(&document, &sections.categories.unwrap_or_default())?;
        let mut name = split_name(file);
        let images = Images {
            root,
            finder: &finder,
            scope: finder.scope(&name, file),
        };
        let records = read_images(&document, &sections.images, &images, findings);
        let annotations = sections.annotations.unwrap_or_default();
        let records = add_objects(&document, &annotations, records, &known, findings);
        if !names.insert(name.clone()) {
            name.clone_from(&file.key);
        }
        let start = labels.records.len();
        if start == 0 {
            labels.records = records;
        } else {
            labels.records.extend(records);
        }
        let members = (start..labels.records.len()).collect();
        labels.splits.push(Group::new(name, members));
    }
    if labels.splits.is_empty() {
        return Err(Error::file(
            root,
            "no labels found: no .json file has COCO's `images`, `annotations` and `categories`",
        ));
    }
    labels.has_images = !listing.images.is_empty();
    if !labels.has_images {
        let note = "there are no image files, so only the labels can be used";
        findings.notes.push(note.to_owned());
    }
    strip_outer_folders(&mut labels.splits);
    labels.classes = classes.sort(&mut labels.records);
    labels.set_aside = unnamed_folders(&listing.images, &labels.records);
    Ok(labels)
}

/// The folders of which no label file names an image.
fn unnamed_folders(images: &[File], records: &[Record]) -> Vec<SetAside> {
    let mut named: Vec<&str> = records.iter().map(|record| folder(&record.key)).collect();
    named.dedup();
    let named: HashSet<&str> = named.into_iter().collect();
    let unnamed = images
        .iter()
        .filter(|image| !named.contains(image.folder()));
    SetAside::by_folder(unnamed.map(|image| (image, None)), Yolo::default())
}

/// `easy` for `xray_test_easy.json`, `val2017` for `instances_val2017.json`, and the folder's name
/// for `annotations.json` or `_annotations.coco.json`.
fn split_name(file: &File) -> String {
    const FILLERS: [&str; 8] = [
        "",
        "annotations",
        "annotation",
        "coco",
        "instances",
        "xray",
        "labels",
        "default",
    ];
    let words = file.stem().split(['_', '.']).filter(|word| {
        !FILLERS
            .iter()
            .any(|filler| filler.eq_ignore_ascii_case(word))
    });
    match &words.collect::<Vec<_>>()[..] {
        [] => file.split(),
        ["test", level @ ("easy" | "hard" | "hidden")] => (*level).to_owned(),
        words => words.join("_"),
    }
}

/// The entries of `images`, and their positions by id.
struct Records {
    /// `None` marks an image with a fault, which is left out whole.
    all: Vec<Option<Record>>,
    indices: HashMap<ImageId, usize>,
}

fn read_images(
    document: &Document<'_>,
    entries: &[&RawValue],
    images: &Images<'_>,
    findings: &mut Findings,
) -> Records {
    let parsed: Vec<_> = entries
        .par_iter()
        .map(|entry| images.record(entry))
        .collect();
    let mut all: Vec<Option<Record>> = Vec::with_capacity(entries.len());
    let mut indices = HashMap::with_capacity(entries.len());
    let mut files = HashSet::with_capacity(entries.len());
    for (index, (id, mut record)) in parsed.into_iter().enumerate() {
        if let Some(id) = id
            && let Some(first) = indices.insert(id.clone(), index)
        {
            all[first] = None;
            record = Err(format!("image id {id} is also that of images[{first}]"));
        }
        if let Ok(Record { key, .. }) = &record
            && !files.insert(key.clone())
        {
            record = Err(format!("{key} is listed twice, or its stem is ambiguous"));
        }
        if let Err(cause) = &record {
            let place = document.place("images", index, entries[index]);
            findings.refuse(&document.file.path, place, cause);
        }
        all.push(record.ok());
    }
    Records { all, indices }
}

/// The records that have no fault, with their objects.
fn add_objects(
    document: &Document<'_>,
    annotations: &[&RawValue],
    Records { mut all, indices }: Records,
    classes: &HashMap<i64, u32>,
    findings: &mut Findings,
) -> Vec<Record> {
    let sizes: Vec<_> = all
        .iter()
        .map(|record| record.as_ref().map(|record| record.size))
        .collect();
    for (chunk, entries) in annotations.chunks(CHUNK).enumerate() {
        let parsed: Vec<_> = entries
            .par_iter()
            .map(|entry| annotation::read(entry, &indices, &sizes, classes))
            .collect();
        for (offset, (image, object, found)) in parsed.into_iter().enumerate() {
            findings.absorb(found);
            match (object, image.and_then(|image| all[image].as_mut())) {
                (Ok(Some(object)), Some(record)) => {
                    // Most images have one object, and a vector's first growth is to four.
                    let objects = &mut record.objects;
                    objects.reserve_exact(objects.is_empty().into());
                    objects.push(object);
                }
                (Ok(_), _) => {}
                (Err(cause), _) => {
                    let index = chunk * CHUNK + offset;
                    let place = document.place("annotations", index, entries[offset]);
                    findings.refuse(&document.file.path, place, cause);
                    image.into_iter().for_each(|image| all[image] = None);
                }
            }
        }
    }
    // Unlike `flatten`, this reuses the vector.
    #[allow(clippy::filter_map_identity)]
    all.into_iter().filter_map(|record| record).collect()
}
