//! Entries of `images`, and the files that they name.
//!
//! A name is only ever matched against the listed files, so it cannot lead outside the dataset.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::parse;
use crate::dataset::read::files::{File, UNSPLIT, folded, stem};
use crate::dataset::read::json::optional_number;
use crate::dataset::{ImageId, Record, decode};
use crate::geometry::check_size;

#[derive(Deserialize)]
struct Image {
    id: ImageId,
    file_name: Value,
    #[serde(default)]
    width: Value,
    #[serde(default)]
    height: Value,
}

pub(super) struct Finder<'a> {
    root: &'a Path,
    by_stem: HashMap<String, Vec<&'a File>>,
    /// Each folder's split.
    splits: HashMap<&'a str, String>,
}

/// A [`Finder`] for one label file.
pub(super) struct Within<'a> {
    finder: &'a Finder<'a>,
    /// The folders that carry the split's name. If there are none, any folder will do.
    folders: HashSet<&'a str>,
}

impl<'a> Finder<'a> {
    pub fn new(images: &'a [File], root: &'a Path) -> Self {
        let mut finder = Self {
            root,
            by_stem: HashMap::with_capacity(images.len()),
            splits: HashMap::new(),
        };
        for image in images {
            finder
                .by_stem
                .entry(folded(image.stem()))
                .or_default()
                .push(image);
            finder
                .splits
                .entry(image.folder())
                .or_insert_with(|| image.split());
        }
        finder
    }

    pub fn within(&self, split: &str, labels: &File) -> Within<'_> {
        let named = |name: &str| {
            self.splits
                .iter()
                .filter(|(_, folder)| folder.split('/').any(|part| part == name) || *folder == name)
                .map(|(&folder, _)| folder)
                .collect::<HashSet<_>>()
        };
        let beside_labels = || {
            if labels.split() == UNSPLIT {
                HashSet::new()
            } else {
                named(&labels.split())
            }
        };
        Within {
            finder: self,
            folders: Some(named(split))
                .filter(|folders| !folders.is_empty())
                .unwrap_or_else(beside_labels),
        }
    }
}

impl Within<'_> {
    /// The entry's id if it can be read, and its record without objects.
    pub fn record(&self, entry: &RawValue) -> (Option<ImageId>, Result<Record, String>) {
        parse::<Image>(entry).map_or_else(
            |cause| (None, Err(cause)),
            |image| (Some(image.id.clone()), self.locate(image)),
        )
    }

    fn locate(&self, image: Image) -> Result<Record, String> {
        let name = image.file_name.as_str().map_or_else(
            || image.file_name.to_string(),
            |name| name.trim().replace('\\', "/"),
        );
        let side = |value| {
            optional_number(value)?
                .whole()
                .filter(|&side: &u32| side > 0)
        };
        let stated = side(&image.width)
            .zip(side(&image.height))
            .map(<[u32; 2]>::from);
        let (key, path) = if self.finder.by_stem.is_empty() {
            let path = self
                .finder
                .root
                .join(Path::new(&name).file_name().unwrap_or_default());
            (name, path)
        } else {
            self.find(&name)
                .map(|file| (file.key.clone(), file.path.clone()))?
        };
        let size = stated.map_or_else(
            || {
                decode::read_size(&path, None)
                    .map_err(|error| format!("it states no size, and {error}"))
            },
            Ok,
        )?;
        check_size(size)?;
        Ok(Record {
            id: image.id,
            key,
            path,
            size,
            objects: Vec::new(),
        })
    }

    fn find(&self, name: &str) -> Result<&File, String> {
        let same_stem = self
            .finder
            .by_stem
            .get(&folded(stem(name)))
            .map_or(&[][..], Vec::as_slice);
        let shared_tail = |file: &File| {
            file.key
                .rsplit('/')
                .zip(name.rsplit('/'))
                .take_while(|(a, b)| a == b)
                .count()
        };
        // A name that gives its own folder may lead out of the split's.
        let eligible = |file: &&&File| {
            self.folders.is_empty() || self.folders.contains(file.folder()) || shared_tail(file) > 1
        };
        let best = same_stem
            .iter()
            .filter(eligible)
            .map(|file| shared_tail(file))
            .max();
        let mut matches = same_stem
            .iter()
            .filter(eligible)
            .filter(|file| Some(shared_tail(file)) == best);
        match (matches.next(), matches.next()) {
            (Some(file), None) => Ok(file),
            (Some(first), Some(second)) => Err(format!(
                "the stem of {name:?} is ambiguous: it could be {} or {}",
                first.key, second.key
            )),
            (None, _) => Err(format!("image {name:?} is missing")),
        }
    }
}
