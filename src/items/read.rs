//! Opening a stored library.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Deserialize;

use super::index::{Entry, INDEX, Index, LIBRARY_VERSION};
use super::{Library, PICTURES, SHEETS, alone};
use crate::dataset::{read_image, stem};
use crate::sample::bank::shelf::StoredItem;
use crate::sample::item::Item;
use crate::text::read_text;
use crate::{Error, Mask, Object, Rect, Result};

/// The index of about a million items.
const MAX_INDEX_BYTES: u64 = 4 << 30;

impl Library {
    /// Whether the folder is a library rather than a dataset.
    pub(super) fn is_at(folder: &Path) -> bool {
        // Two parts are enough, so that a library that lacks the third is told so.
        let parts = [INDEX, PICTURES, SHEETS];
        parts
            .iter()
            .filter(|part| folder.join(part).exists())
            .count()
            >= 2
    }

    /// Opens a library, and reads all of its pictures.
    ///
    /// The pictures decide what it holds. An item whose picture has been deleted is left out, and a
    /// picture that the index does not know is taken for a scan of an item alone on the belt.
    ///
    /// # Errors
    ///
    /// If the index or a picture cannot be read, a picture makes no item, or none is left.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let index = read_index(&folder.join(INDEX))?;
        let mut library = Self {
            show_through: index.show_through,
            rejected: index.rejected,
            ..Self::default()
        };
        for name in &index.classes {
            library.class(name);
        }

        // Only listed files are read, so the index cannot lead outside the folder.
        let entries: HashMap<&str, &Entry> = index
            .items
            .iter()
            .map(|entry| (entry.picture.as_str(), entry))
            .collect();
        let mut pictures = Vec::new();
        for scan in alone::list(&folder.join(PICTURES))? {
            let name = format!("{PICTURES}/{}", scan.key);
            let entry = entries.get(name.as_str()).copied();
            let class = match entry {
                Some(entry) => library.class(&entry.class),
                None => library.class_of_folder(&scan.class),
            };
            library.picture_names.claim(stem(&name));
            pictures.push(Picture {
                path: scan.path,
                name,
                class,
                entry,
            });
        }
        let read_all = || pictures.into_par_iter().map(read_item).collect();
        let items: Result<_> = crate::threads::pool(0)?.install(read_all);
        library.items = items?;
        if library.items.is_empty() {
            return Err(Error::file(
                folder.join(PICTURES),
                "it holds no picture of an item",
            ));
        }
        Ok(library)
    }
}

fn read_index(path: &Path) -> Result<Index> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }

    let text = read_text(path, MAX_INDEX_BYTES)?;
    let invalid = |cause| Error::file_caused_by(path, cause);
    let Versioned { version } = serde_json::from_str(&text).map_err(invalid)?;
    if version != LIBRARY_VERSION {
        let cause =
            format!("its version is {version}; this release reads version {LIBRARY_VERSION}");
        return Err(Error::file(path, cause));
    }
    serde_json::from_str(&text).map_err(invalid)
}

/// A file in a library, with what the index says of it.
struct Picture<'a> {
    path: PathBuf,
    name: String,
    class: u32,
    entry: Option<&'a Entry>,
}

fn read_item(file: Picture<'_>) -> Result<StoredItem> {
    let Picture {
        ref path,
        name,
        class,
        entry,
    } = file;
    let picture = read_image(path)?;
    let item = match entry {
        None => alone::cut(picture),
        Some(entry) if entry.size != picture.size() => {
            let cause = format!(
                "its size is {:?}, but the index has {:?}; rename an edited picture, so that it is cut anew",
                picture.size(),
                entry.size
            );
            return Err(Error::file(path, cause));
        }
        Some(entry) => {
            let label = Object {
                mask: entry.has_mask.then(|| Mask::from_spans(Vec::new())),
                difficult: entry.difficult,
                attributes: entry.attributes.clone(),
                ..Object::new(Rect::whole(entry.size).into(), class)
            };
            Item::from_picture(&picture, &entry.shape.0, label, entry.grey)
        }
    };
    let mut item =
        item.map_err(|reason| Error::file(path, format!("it makes no item: {reason}")))?;
    let (image, object) = entry.map_or((name.clone(), 0), |entry| {
        (entry.image.clone(), entry.object)
    });
    item.set_class(class);
    item.set_origin(&image, object);
    Ok(StoredItem {
        name: name.into(),
        image,
        object,
        item: Arc::new(item),
    })
}
