//! The keys of Ultralytics' `data.yaml`.

use std::collections::BTreeMap;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::files::{File, MAX_CLASSES, MAX_NAMES_BYTES};
use super::json::Number;
use crate::text::read_text;
use crate::{Error, Result};

/// The keys that Ultralytics takes for splits.
const SPLIT_KEYS: [&str; 4] = ["train", "val", "test", "minival"];

pub(super) struct DataYaml {
    pub file: File,
    pub names: Option<Vec<String>>,
    /// `nc`, the number of classes.
    pub class_count: Option<usize>,
    /// How many values of a row are keypoints.
    pub keypoint_values: usize,
    /// The folder at which the splits' places start.
    pub path: Option<String>,
    pub splits: Vec<SplitEntry>,
}

/// A split's name, and the folders and text lists that hold its images.
#[derive(PartialEq)]
pub(super) struct SplitEntry {
    pub name: String,
    pub places: Vec<String>,
}

#[derive(Deserialize)]
struct Keys {
    #[serde(alias = "Names", alias = "NAMES")]
    names: Option<Names>,
    nc: Option<Number>,
    kpt_shape: Option<[u16; 2]>,
    path: Option<String>,
    #[serde(flatten)]
    others: BTreeMap<String, Places>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Places {
    One(String),
    Several(Vec<String>),
    Other(IgnoredAny),
}

impl Places {
    fn into_list(self) -> Vec<String> {
        let places = match self {
            Self::One(place) => vec![place],
            Self::Several(places) => places,
            Self::Other(_) => Vec::new(),
        };
        places
            .iter()
            .map(|place| place.trim().replace('\\', "/"))
            .filter(|place| !place.is_empty())
            .collect()
    }
}

impl DataYaml {
    /// `None` for a YAML file of another kind, such as a model's or a training run's.
    pub fn read(file: &File) -> Result<Option<Self>> {
        let text = read_text(&file.path, MAX_NAMES_BYTES)?;
        let keys: Keys = match serde_saphyr::from_str(&text) {
            Ok(keys) => keys,
            Err(cause) if has_usual_name(file) || text.to_lowercase().contains("names") => {
                return Err(Error::file_caused_by(&file.path, cause));
            }
            Err(_) => return Ok(None),
        };
        let class_count = keys.nc.and_then(Number::whole);
        let yaml = Self {
            file: file.clone(),
            names: keys.names.map(|names| names.0),
            class_count: class_count.filter(|&count| count <= MAX_CLASSES),
            keypoint_values: keys.kpt_shape.map_or(0, |[points, values]| {
                usize::from(points) * usize::from(values)
            }),
            path: keys.path.map(|path| path.trim().replace('\\', "/")),
            splits: split_entries(keys.others),
        };
        Ok((yaml.names.is_some() || !yaml.splits.is_empty()).then_some(yaml))
    }

    /// The file that defines a folder's splits: the outermost, or of several the one called `data`.
    pub fn defining(all: &[Self]) -> Result<Option<usize>> {
        let rank = |yaml: &Self| {
            let depth = yaml.file.key.matches('/').count();
            (yaml.names.is_none(), depth, !has_usual_name(&yaml.file))
        };
        let candidates = || (0..all.len()).filter(|&index| !all[index].splits.is_empty());
        let Some(best) = candidates().min_by_key(|&index| rank(&all[index])) else {
            return Ok(None);
        };
        let chosen = &all[best];
        let rival = candidates().map(|index| &all[index]).find(|other| {
            let agrees = other.splits == chosen.splits
                && other.names == chosen.names
                && other.file.folder() == chosen.file.folder();
            rank(other) == rank(chosen) && !agrees
        });
        match rival {
            None => Ok(Some(best)),
            Some(rival) => Err(Error::file(
                &chosen.file.path,
                format!(
                    "its splits or class names differ from those in {}; open one of the two files itself",
                    rival.file.key
                ),
            )),
        }
    }
}

fn has_usual_name(file: &File) -> bool {
    file.name().to_lowercase().starts_with("data.")
}

/// Ultralytics' splits, and those that `augment` adds as `NAME: images/NAME`. Entries come first
/// that hold a folder of their own name, since a later one that repeats their images is no split.
fn split_entries(keys: BTreeMap<String, Places>) -> Vec<SplitEntry> {
    let mut places: BTreeMap<String, Vec<String>> = keys
        .into_iter()
        .map(|(key, places)| (key, places.into_list()))
        .collect();
    if !places.contains_key("val")
        && let Some(validation) = places.remove("validation")
    {
        places.insert("val".to_owned(), validation);
    }
    let standard = SPLIT_KEYS.map(|key| places.remove_entry(key));
    let added = places
        .into_iter()
        .filter(|(key, places)| *places == [format!("images/{key}")]);
    let mut entries: Vec<SplitEntry> = standard
        .into_iter()
        .flatten()
        .chain(added)
        .filter(|(_, places)| !places.is_empty())
        .map(|(name, places)| SplitEntry { name, places })
        .collect();
    entries.sort_by_key(|entry| {
        let mut folders = entry.places.iter().flat_map(|place| place.split('/'));
        !folders.any(|folder| folder.starts_with(&entry.name))
    });
    entries
}

/// A list of names, or a map from index to name.
struct Names(Vec<String>);

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Names {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of class names, or a map from id to name")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut names: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| names.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// Ids that the map leaves out are called by their numbers.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self, A::Error> {
        let mut names = BTreeMap::new();
        while let Some((id, name)) = entries.next_entry::<String, String>()? {
            let index = Number::parse(&id)
                .ok()
                .and_then(Number::whole)
                .filter(|&index: &usize| index < MAX_CLASSES);
            let cause = || {
                serde::de::Error::custom(format!(
                    "class id {id:?} is not a whole number below {MAX_CLASSES}"
                ))
            };
            names.insert(index.ok_or_else(cause)?, name);
        }
        let count = names.last_key_value().map_or(0, |(last, _)| last + 1);
        Ok(Self(
            (0..count)
                .map(|index| names.remove(&index).unwrap_or_else(|| index.to_string()))
                .collect(),
        ))
    }
}
