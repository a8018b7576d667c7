//! One entry of `images`.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::entry::parse;
use super::finder::Finder;
use crate::dataset::read::json::optional_number;
use crate::dataset::{ImageId, Record, decode};
use crate::geometry::check_size;

/// The keys that a record holds.
pub(super) const KEYS: [&str; 4] = ["id", "file_name", "width", "height"];

#[derive(Deserialize)]
struct Image {
    id: ImageId,
    file_name: Value,
    #[serde(default)]
    width: Value,
    #[serde(default)]
    height: Value,
}

/// Reads the image entries of one label file.
pub(super) struct Images<'a> {
    pub root: &'a Path,
    pub finder: &'a Finder<'a>,
    pub scope: Option<String>,
}

impl Images<'_> {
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
        let (key, path) = if self.finder.is_empty() {
            let file_name = Path::new(&name).file_name().unwrap_or_default();
            let path = self.root.join(file_name);
            (name, path)
        } else {
            let file = self.finder.find(&name, &self.scope)?;
            (file.key.clone(), file.path.clone())
        };
        let side = |value| {
            optional_number(value)?
                .whole()
                .filter(|&side: &u32| side > 0)
        };
        let size = match side(&image.width).zip(side(&image.height)) {
            Some(stated) => stated.into(),
            None => decode::read_size(&path, None)
                .map_err(|error| format!("it states no size, and {error}"))?,
        };
        check_size(size)?;
        Ok(Record {
            id: image.id,
            key,
            path,
            size,
            objects: Vec::new(),
        })
    }
}
