//! COCO JSON.
//!
//! A first pass only finds each entry's text. Entries are then parsed in parallel and on their own,
//! so that all faulty ones are listed, each with its line.

mod annotation;
mod images;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use self::images::Finder;
use super::Labels;
use super::files::{File, Listing, composed};
use super::findings::Findings;
use super::json::Number;
use crate::dataset::{Class, ImageId, Record};
use crate::text::read_text;
use crate::{Error, Result};

const MAX_BYTES: u64 = 16 << 30;

/// Entries parsed together, which bounds the memory for half-finished ones.
const CHUNK: usize = 1 << 14;

pub(super) fn is_coco(file: &File) -> bool {
    read_text(&file.path, MAX_BYTES).is_ok_and(|text| has_coco_keys(&text))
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

/// A file's text, which can tell where an entry stands.
struct Document<'a> {
    file: &'a File,
    text: &'a str,
    line_ends: OnceLock<Vec<usize>>,
}

impl Document<'_> {
    fn place(&self, section: &str, index: usize, entry: &RawValue) -> Option<String> {
        let line_ends = self
            .line_ends
            .get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect());
        let offset = entry.get().as_ptr().addr() - self.text.as_ptr().addr();
        Some(format!(
            "line {}, {section}[{index}]",
            line_ends.partition_point(|&end| end < offset) + 1
        ))
    }
}

fn parse<T: DeserializeOwned>(entry: &RawValue) -> Result<T, String> {
    serde_json::from_str(entry.get()).map_err(|error| {
        // Parse again to name the key; the position within the entry would only mislead.
        let key = serde_path_to_error::deserialize::<_, T>(
            &mut serde_json::Deserializer::from_str(entry.get()),
        )
        .err()
        .map(|error| error.path().to_string());
        let cause = error.to_string().replace(
            &format!(" at line {} column {}", error.line(), error.column()),
            "",
        );
        key.filter(|key| key != ".")
            .map_or(cause.clone(), |key| format!("{key}: {cause}"))
    })
}

pub(super) fn read(listing: &Listing, root: &Path, findings: &mut Findings) -> Result<Labels> {
    let finder = LazyLock::new(|| Finder::new(&listing.images, root));
    let mut classes = Classes::default();
    let mut splits: Vec<(String, Vec<Record>)> = Vec::new();
    for file in &listing.json {
        let text = read_text(&file.path, MAX_BYTES)?;
        if !has_coco_keys(&text) && !text.trim().is_empty() {
            continue;
        }
        let (sections, _) = rayon::join(
            || serde_json::from_str::<Sections<'_>>(&text),
            || LazyLock::force(&finder),
        );
        let sections = sections
            .map_err(|cause| Error::file(&file.path, format!("not a valid COCO file: {cause}")))?;
        let (Some(annotations), Some(categories)) = (&sections.annotations, &sections.categories)
        else {
            if let Some(key) = sections
                .others
                .keys()
                .find(|key| key.to_lowercase().starts_with("annot"))
            {
                return Err(Error::file(
                    &file.path,
                    format!("it has `{key}`, where COCO has `annotations`"),
                ));
            } else if sections
                .annotations
                .is_some_and(|annotations| !annotations.is_empty())
            {
                return Err(Error::file(
                    &file.path,
                    "it has annotations, but no `categories`",
                ));
            }
            findings.notes.push(format!(
                "{} lists images without annotations, and is passed over",
                file.key
            ));
            continue;
        };
        let document = Document {
            file,
            text: &text,
            line_ends: OnceLock::new(),
        };
        let known = classes.add(&document, categories)?;
        let mut name = split_name(file);
        let records = read_split(
            &document,
            &sections.images,
            annotations,
            &known,
            &finder.within(&name, file),
            findings,
        );
        if splits.iter().any(|(other, _)| *other == name) {
            name.clone_from(&file.key);
        }
        splits.push((name, records));
    }
    if splits.is_empty() {
        return Err(Error::file(
            root,
            "no labels found: no .json file has COCO's `images`, `annotations` and `categories`",
        ));
    } else if listing.images.is_empty() {
        findings
            .notes
            .push("there are no image files, so only the labels can be used".into());
    }
    Ok(Labels {
        classes: classes.sort(&mut splits),
        splits,
        has_images: !listing.images.is_empty(),
    })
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

fn read_split(
    document: &Document<'_>,
    images: &[&RawValue],
    annotations: &[&RawValue],
    classes: &HashMap<i64, u32>,
    finder: &images::Within<'_>,
    findings: &mut Findings,
) -> Vec<Record> {
    let path = &document.file.path;
    // `None` marks an image with a fault, which is left out whole.
    let mut records: Vec<Option<Record>> = Vec::with_capacity(images.len());
    let mut indices: HashMap<ImageId, usize> = HashMap::with_capacity(images.len());
    let mut files = HashSet::with_capacity(images.len());
    for (index, (id, record)) in images
        .par_iter()
        .map(|entry| finder.record(entry))
        .collect::<Vec<_>>()
        .into_iter()
        .enumerate()
    {
        let record = match id
            .as_ref()
            .and_then(|id| indices.insert(id.clone(), index).map(|first| (id, first)))
        {
            Some((id, first)) => {
                records[first] = None;
                Err(format!("image id {id} is also that of images[{first}]"))
            }
            None => record.and_then(|record| {
                if files.insert(record.key.clone()) {
                    Ok(record)
                } else {
                    Err(format!(
                        "{} is listed twice, or its stem is ambiguous",
                        record.key
                    ))
                }
            }),
        };
        records.push(
            record
                .map_err(|cause| {
                    findings.refuse(path, document.place("images", index, images[index]), cause)
                })
                .ok(),
        );
    }

    let sizes: Vec<_> = records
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
            match (object, image.and_then(|image| records[image].as_mut())) {
                (Ok(Some(object)), Some(record)) => {
                    // Most images have one object, and a vector's first growth is to four.
                    record
                        .objects
                        .reserve_exact(record.objects.is_empty().into());
                    record.objects.push(object);
                }
                (Ok(_), _) => {}
                (Err(cause), _) => {
                    findings.refuse(
                        path,
                        document.place("annotations", chunk * CHUNK + offset, entries[offset]),
                        cause,
                    );
                    image.into_iter().for_each(|image| records[image] = None);
                }
            }
        }
    }
    records.into_iter().flatten().collect()
}

/// The categories of all files, in the order met.
#[derive(Default)]
struct Classes {
    all: Vec<Class>,
    indices: HashMap<i64, u32>,
}

impl Classes {
    /// Adds a file's categories, and returns their indices by id.
    fn add(&mut self, document: &Document<'_>, entries: &[&RawValue]) -> Result<HashMap<i64, u32>> {
        #[derive(Deserialize)]
        struct Category {
            id: Number,
            name: Option<Value>,
        }

        let mut add = |entry: &RawValue| {
            let Category { id, name } = parse(entry)?;
            let id: i64 = id
                .whole()
                .ok_or_else(|| format!("id {} is not a whole number", id.0))?;
            let name = name.map_or(id.to_string(), |name| {
                name.as_str()
                    .map_or_else(|| name.to_string(), |name| composed(name.trim()))
            });
            let index = *self.indices.entry(id).or_insert(self.all.len() as u32);
            match self.all.get(index as usize) {
                Some(earlier) if earlier.name != name => {
                    return Err(format!(
                        "category {id} is {name:?} here but {:?} elsewhere; open one file at a time",
                        earlier.name
                    ));
                }
                Some(_) => {}
                None => self.all.push(Class { id, name }),
            }
            Ok((id, index))
        };
        let refuse = |index, entry, cause| {
            Error::Problems(vec![crate::Problem {
                file: document.file.path.clone(),
                place: document.place("categories", index, entry),
                cause,
            }])
        };
        entries
            .iter()
            .enumerate()
            .map(|(index, entry)| add(entry).map_err(|cause| refuse(index, entry, cause)))
            .collect()
    }

    /// The classes by id, with the objects renumbered to match.
    fn sort(self, splits: &mut [(String, Vec<Record>)]) -> Vec<Class> {
        let mut sorted = self.all.clone();
        sorted.sort_by_key(|class| class.id);
        let objects = splits
            .iter_mut()
            .flat_map(|(_, records)| records)
            .flat_map(|record| &mut record.objects);
        objects.for_each(|object| {
            object.class =
                sorted.partition_point(|class| class.id < self.all[object.class as usize].id) as u32
        });
        sorted
    }
}
