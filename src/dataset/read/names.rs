//! Class names from `data.yaml` or `classes.txt`.

use std::collections::BTreeMap;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::files::{File, Listing, lines};
use super::findings::Findings;
use super::json::Number;
use crate::text::read_text;
use crate::{Error, Result};

/// The most classes in a dataset that gives them as numbers.
pub(super) const MAX_CLASSES: usize = 100_000;

const MAX_BYTES: u64 = 4 << 20;

/// The names by index, if any file gives them. YAML files outrank text files, and files of the same
/// kind must agree.
pub(super) fn read(listing: &Listing, findings: &mut Findings) -> Result<Option<Vec<String>>> {
    let (yaml, plain): (Vec<&File>, Vec<&File>) = listing
        .names
        .iter()
        .partition(|file| file.has_extension(&["yaml", "yml"]));
    let mut lists = Vec::new();
    for file in yaml {
        lists.extend(from_yaml(file, listing, findings)?.map(|names| (file, names)));
    }
    if lists.is_empty() {
        for file in plain {
            lists.push((
                file,
                lines(&read_text(&file.path, MAX_BYTES)?)
                    .map(|(_, name)| name.to_owned())
                    .collect(),
            ));
        }
    }
    if let Some([(first, _), (other, _)]) = lists.array_windows().find(|[a, b]| a.1 != b.1) {
        return Err(Error::file(
            &first.path,
            format!(
                "its class names differ from those in {}; keep one, or open a YAML file itself",
                other.key
            ),
        ));
    }
    Ok(lists
        .pop()
        .map(|(_, names)| names)
        .filter(|names| !names.is_empty()))
}

fn from_yaml(
    file: &File,
    listing: &Listing,
    findings: &mut Findings,
) -> Result<Option<Vec<String>>> {
    #[derive(Deserialize)]
    struct Keys {
        #[serde(alias = "Names", alias = "NAMES")]
        names: Option<Names>,
        train: Option<serde_json::Value>,
        val: Option<serde_json::Value>,
        test: Option<serde_json::Value>,
    }

    let text = read_text(&file.path, MAX_BYTES)?;
    if !text.to_lowercase().contains("names") {
        return Ok(None);
    }
    let keys: Keys =
        serde_saphyr::from_str(&text).map_err(|cause| Error::file(&file.path, cause))?;
    for (split, place) in [
        ("train", keys.train),
        ("val", keys.val),
        ("test", keys.test),
    ] {
        let Some(place) = place.as_ref().and_then(|place| place.as_str()) else {
            continue;
        };
        let named = File {
            path: place.into(),
            key: format!(
                "{}/image",
                place.replace('\\', "/").trim_start_matches(['.', '/'])
            ),
        }
        .split();
        if !place.ends_with(".txt")
            && !listing
                .images
                .iter()
                .any(|image| named.ends_with(&image.split()) || image.split().ends_with(&named))
        {
            findings.notes.push(format!(
                "{} names a split `{split}` at {place}, which has no images",
                file.key
            ));
        }
    }
    Ok(keys.names.map(|names| names.0))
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
