//! Scans of one item alone on the belt, as the libraries of real screening systems are made.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::Library;
use crate::dataset::{is_image, read_image};
use crate::sample::item::{Donor, Item};
use crate::{Error, PixelFormat, Rejection, Result, Sample, Scan};

/// The deepest that a class's folder is searched.
const MAX_DEPTH: usize = 8;

/// An image in a folder that is named after its class.
pub(super) struct Listed {
    pub path: PathBuf,
    /// The path below the listed folder, with forward slashes.
    pub key: String,
    pub class: String,
}

impl Library {
    /// Adds scans of one item alone on the belt. `folder` has a folder for each class.
    ///
    /// # Errors
    ///
    /// If there are no such scans, or one lies in no class's folder or cannot be read.
    pub fn add_alone(&mut self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = folder.as_ref();
        let scans = list(folder)?;
        if scans.is_empty() {
            return Err(Error::file(folder, "it holds no images"));
        }
        let cut_all = || {
            scans
                .par_iter()
                .map(|scan| Ok(cut(read_image(&scan.path)?)))
                .collect()
        };
        let items: Result<Vec<_>> = crate::threads::pool(0)?.install(cut_all);
        for (scan, item) in scans.into_iter().zip(items?) {
            let class = self.class_of_folder(&scan.class);
            self.add(class, scan.key, 0, item);
        }
        self.inputs.push(folder.to_owned());
        Ok(())
    }
}

/// The images below `folder`, sorted by path.
pub(super) fn list(folder: &Path) -> Result<Vec<Listed>> {
    let is_shown = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "__MACOSX")
    };
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .max_depth(MAX_DEPTH)
        .sort_by_file_name();
    let mut listed = Vec::new();
    for entry in walk.into_iter().filter_entry(is_shown) {
        let entry = entry.map_err(|cause| Error::file_caused_by(folder, cause))?;
        let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
        let key = Vec::from_iter(below.iter().map(|part| part.to_string_lossy())).join("/");
        if !entry.file_type().is_file() || !is_image(&key) {
            continue;
        }
        let Some((class, _)) = key.split_once('/') else {
            return Err(Error::file(
                entry.path(),
                "put it into a folder that is named after its class",
            ));
        };
        listed.push(Listed {
            class: class.to_owned(),
            path: entry.into_path(),
            key,
        });
    }
    Ok(listed)
}

/// All that lies on the belt is the item.
pub(super) fn cut(scan: Scan) -> Result<Item, Rejection> {
    let sample = Sample {
        image: scan,
        objects: Vec::new(),
    };
    Donor::new(sample, PixelFormat::RGB8).cut_alone()
}
