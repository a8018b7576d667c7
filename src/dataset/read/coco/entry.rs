//! One entry of a COCO file's lists, and where it stands.

use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::dataset::read::files::File;

/// A file's text, which can tell where an entry stands.
pub(super) struct Document<'a> {
    pub file: &'a File,
    text: &'a str,
    line_ends: OnceLock<Vec<usize>>,
}

impl<'a> Document<'a> {
    pub fn new(file: &'a File, text: &'a str) -> Self {
        Self {
            file,
            text,
            line_ends: OnceLock::new(),
        }
    }

    pub fn place(&self, section: &str, index: usize, entry: &RawValue) -> Option<String> {
        let line_ends = self
            .line_ends
            .get_or_init(|| self.text.match_indices('\n').map(|(at, _)| at).collect());
        let offset = entry.get().as_ptr().addr() - self.text.as_ptr().addr();
        let line = line_ends.partition_point(|&end| end < offset) + 1;
        Some(format!("line {line}, {section}[{index}]"))
    }
}

/// The entry's keys, if it is an object.
pub(super) fn keys(entry: &RawValue) -> Vec<String> {
    let object: serde_json::Map<_, _> = parse(entry).unwrap_or_default();
    object.into_iter().map(|(key, _)| key).collect()
}

pub(super) fn parse<T: DeserializeOwned>(entry: &RawValue) -> Result<T, String> {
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
