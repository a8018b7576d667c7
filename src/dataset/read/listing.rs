//! Finding a dataset's files.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::files::{File, is_image, is_label_folder};
use crate::{Error, Result};

/// The deepest folder that is searched, and the most files.
const MAX_DEPTH: usize = 32;
const MAX_FILES: usize = 20_000_000;

/// A dataset's files by kind, each sorted by key.
#[derive(Default)]
pub(super) struct Listing {
    pub images: Vec<File>,
    pub json: Vec<File>,
    pub xml: Vec<File>,
    pub text: Vec<File>,
    pub csv: Vec<File>,
    pub yaml: Vec<File>,
    /// Text files with one class name a line.
    pub class_lists: Vec<File>,
    /// The folders that were searched, and the links to folders in them.
    pub folders: Vec<PathBuf>,
    /// Links that lead nowhere, and are not named like any file above.
    dangling: Vec<File>,
}

/// Whether a file or folder of this name may hold data.
pub(super) fn is_searched(name: &str) -> bool {
    // VOC keeps pictures of its masks under the same stems as its images.
    !name.starts_with('.')
        && !["__MACOSX", "SegmentationClass", "SegmentationObject"].contains(&name)
}

impl Listing {
    pub fn of(root: &Path) -> Result<Self> {
        let mut listing = Self::default();
        listing.add_folder(root, "")?;
        listing.sort();
        Ok(listing)
    }

    /// Adds a folder's files, with `prefix` before their keys. Call [`sort`](Self::sort)
    /// afterwards.
    pub fn add_folder(&mut self, root: &Path, prefix: &str) -> Result<()> {
        let root_len = root.join("").to_string_lossy().len();
        let to_file = |path: PathBuf| {
            // Slicing text is several times as fast as `strip_prefix`.
            let text = path.to_string_lossy();
            let below = text.get(root_len..).unwrap_or_default();
            let mut key = below.replace(MAIN_SEPARATOR, "/");
            key.insert_str(0, prefix);
            File { key, path }
        };
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        let walk = walk.filter_entry(|entry| {
            entry.depth() == 0 || is_searched(&entry.file_name().to_string_lossy())
        });
        for (count, entry) in walk.enumerate() {
            match entry {
                Ok(entry) if entry.depth() > MAX_DEPTH => {
                    let cause = format!("folders nest more than {MAX_DEPTH} deep");
                    return Err(Error::file(entry.path(), cause));
                }
                Ok(_) if count > MAX_FILES => {
                    let cause = format!("it holds more than {MAX_FILES} files");
                    return Err(Error::file(root, cause));
                }
                Ok(entry) if entry.file_type().is_file() => {
                    self.add(to_file(entry.into_path()));
                }
                Ok(entry) if entry.depth() == 0 || entry.path_is_symlink() => {
                    self.folders.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let link = error
                        .path()
                        .filter(|path| path.is_symlink() && !path.exists());
                    let Some(link) = link else {
                        return Err(Error::file_caused_by(root, error));
                    };
                    // It stays listed, so that reading it fails by name if it matters.
                    let unknown = self.add(to_file(link.to_owned()));
                    self.dangling.extend(unknown);
                }
            }
        }
        Ok(())
    }

    /// Hands back a file that is of no known kind.
    fn add(&mut self, file: File) -> Option<File> {
        let is_called = |name: &str| file.name().eq_ignore_ascii_case(name);
        let kind = if is_image(&file.key) {
            &mut self.images
        } else if file.has_extension(&["names", "labels"])
            || is_called("classes.txt")
            || is_called("_classes.txt")
        {
            &mut self.class_lists
        } else if file.has_extension(&["txt"]) {
            &mut self.text
        } else if file.has_extension(&["xml"]) {
            &mut self.xml
        } else if file.has_extension(&["json"]) {
            &mut self.json
        } else if file.has_extension(&["csv"]) {
            &mut self.csv
        } else if file.is_yaml() {
            &mut self.yaml
        } else {
            return Some(file);
        };
        kind.push(file);
        None
    }

    pub fn sort(&mut self) {
        for files in [
            &mut self.images,
            &mut self.json,
            &mut self.xml,
            &mut self.text,
            &mut self.csv,
            &mut self.yaml,
            &mut self.class_lists,
        ] {
            files.par_sort_unstable_by(|a, b| a.key.cmp(&b.key));
            files.dedup_by(|a, b| a.key == b.key);
        }
    }

    /// Uses the images of `other` in place of its own.
    pub fn take_images(&mut self, other: Self) {
        self.images = other.images;
        self.folders.extend(other.folders);
    }

    /// Uses the labels of `other` in place of its own, and its class names if it has any.
    pub fn take_labels(&mut self, other: Self) {
        self.json = other.json;
        self.xml = other.xml;
        self.text = other.text;
        self.dangling = other.dangling;
        self.folders.extend(other.folders);
        if !other.yaml.is_empty() || !other.class_lists.is_empty() {
            self.yaml = other.yaml;
            self.class_lists = other.class_lists;
        }
    }

    /// Behind a dead link to a folder of labels, every image would seem to hold no threat.
    pub fn check_label_links(&self) -> Result<()> {
        let leads_to_labels =
            |link: &&File| is_label_folder(link.name()) || link.has_label_folder();
        match self.dangling.iter().find(leads_to_labels) {
            None => Ok(()),
            Some(link) => {
                let target = link.path.read_link().unwrap_or_default();
                let cause = format!(
                    "the labels are missing: it links to {}, which does not exist",
                    target.display()
                );
                Err(Error::file(&link.path, cause))
            }
        }
    }
}
