//! Listing a dataset's files, and what their folders say about splits.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::{Error, Result};

/// The deepest folder that is searched, and the most files.
const MAX_DEPTH: usize = 32;
const MAX_FILES: usize = 20_000_000;

pub(super) const IMAGE_EXTENSIONS: [&str; 7] = ["png", "jpg", "jpeg", "jfif", "tif", "tiff", "bmp"];

/// Pictures that cannot be decoded. They are listed so that their labels are not passed over.
const FOREIGN_EXTENSIONS: [&str; 6] = ["webp", "gif", "avif", "heic", "pgm", "ppm"];

/// Folder names that say what files are, not which split they belong to.
const ROLES: [&str; 14] = [
    "images",
    "image",
    "imgs",
    "img",
    "jpegimages",
    "jpegimage",
    "pngimages",
    "labels",
    "label",
    "annotations",
    "annotation",
    "xml",
    "xmls",
    "txt",
];

/// The name of the split of files whose folders name none.
pub(super) const UNSPLIT: &str = "all";

#[derive(Clone, Debug)]
pub(super) struct File {
    pub path: PathBuf,
    /// The path below the folder that was listed, with forward slashes.
    pub key: String,
}

impl File {
    pub fn name(&self) -> &str {
        file_name(&self.key)
    }

    pub fn stem(&self) -> &str {
        stem(&self.key)
    }

    pub fn folder(&self) -> &str {
        self.key.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        has_extension(&self.key, extensions)
    }

    /// The folders without their roles: `train` for `train/images`, `labels/train` or
    /// `train/train_annotation`.
    pub fn split(&self) -> String {
        let mut parts: Vec<&str> = self
            .folder()
            .split('/')
            .map(without_role)
            .filter(|part| !part.is_empty())
            .collect();
        parts.dedup();
        if parts.is_empty() {
            UNSPLIT.to_owned()
        } else {
            parts.join("/")
        }
    }
}

fn without_role(folder: &str) -> &str {
    let (before, last) = folder.rsplit_once(['_', '-']).unwrap_or(("", folder));
    if ROLES.iter().any(|role| role.eq_ignore_ascii_case(last)) {
        before
    } else {
        folder
    }
}

fn file_name(path: &str) -> &str {
    path.bytes()
        .rposition(|byte| byte == b'/' || byte == b'\\')
        .map_or(path, |slash| &path[slash + 1..])
}

pub(super) fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let found = path
        .bytes()
        .rposition(|byte| byte == b'.')
        .map(|dot| &path[dot + 1..]);
    found.is_some_and(|found| {
        extensions
            .iter()
            .any(|extension| extension.eq_ignore_ascii_case(found))
    })
}

/// A file's name without its extension. Names in label files may have dots and no extension.
pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    let known = [
        &IMAGE_EXTENSIONS[..],
        &FOREIGN_EXTENSIONS,
        &["txt", "xml", "json"],
    ]
    .iter()
    .any(|list| has_extension(name, list));
    name.rsplit_once('.')
        .filter(|_| known)
        .map_or(name, |(stem, _)| stem)
}

/// Text in one Unicode form. macOS decomposes accents that other systems compose.
pub(super) fn composed(text: &str) -> String {
    if text.is_ascii() {
        text.to_owned()
    } else {
        text.nfc().collect()
    }
}

/// A stem as it is compared: in any letter case and Unicode form.
pub(super) fn folded(stem: &str) -> String {
    composed(stem).to_lowercase()
}

/// A dataset's files by kind, each sorted by key.
#[derive(Default)]
pub(super) struct Listing {
    pub images: Vec<File>,
    pub json: Vec<File>,
    pub xml: Vec<File>,
    pub text: Vec<File>,
    /// YAML files and lists of class names.
    pub names: Vec<File>,
}

impl Listing {
    pub fn of(root: &Path) -> Result<Self> {
        // VOC keeps pictures of its masks under the same stems as its images.
        let is_data = |name: &str| {
            !name.starts_with('.')
                && !["__MACOSX", "SegmentationClass", "SegmentationObject"].contains(&name)
        };
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        let mut listing = Self::default();
        let root_len = root.join("").to_string_lossy().len();
        for (count, entry) in walk
            .filter_entry(|entry| {
                entry.depth() == 0 || is_data(&entry.file_name().to_string_lossy())
            })
            .enumerate()
        {
            let path = match entry {
                Ok(entry) if entry.depth() > MAX_DEPTH => {
                    return Err(Error::file(
                        entry.path(),
                        format!("folders nest more than {MAX_DEPTH} deep"),
                    ));
                }
                Ok(_) if count > MAX_FILES => {
                    return Err(Error::file(
                        root,
                        format!("it holds more than {MAX_FILES} files"),
                    ));
                }
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                Ok(_) => continue,
                Err(error) if error.loop_ancestor().is_some() => continue,
                // A dangling link stays listed, so that reading it fails by name if it matters.
                Err(error) => match error
                    .path()
                    .filter(|path| path.is_symlink() && !path.exists())
                {
                    Some(link) => link.to_owned(),
                    None => return Err(Error::file(root, error)),
                },
            };
            // Slicing text is several times as fast as `strip_prefix`.
            let key = path
                .to_string_lossy()
                .get(root_len..)
                .unwrap_or_default()
                .replace(MAIN_SEPARATOR, "/");
            listing.add(File { key, path });
        }
        for files in [
            &mut listing.images,
            &mut listing.json,
            &mut listing.xml,
            &mut listing.text,
            &mut listing.names,
        ] {
            files.par_sort_unstable_by(|a, b| a.key.cmp(&b.key));
        }
        Ok(listing)
    }

    fn add(&mut self, file: File) {
        if file.has_extension(&IMAGE_EXTENSIONS) || file.has_extension(&FOREIGN_EXTENSIONS) {
            self.images.push(file);
        } else if file.has_extension(&["yaml", "yml", "names"])
            || file.name().eq_ignore_ascii_case("classes.txt")
        {
            self.names.push(file);
        } else if file.has_extension(&["json"]) {
            self.json.push(file);
        } else if file.has_extension(&["xml"]) {
            self.xml.push(file);
        } else if file.has_extension(&["txt"]) {
            self.text.push(file);
        }
    }
}

/// The largest label file for one image, list of images or list of names.
pub(super) const MAX_LABEL_BYTES: u64 = 256 << 20;

/// The lines that are not blank, trimmed, with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = text.lines().flat_map(|line| line.split('\r'));
    (1..)
        .zip(all.map(str::trim))
        .filter(|(_, line)| !line.is_empty())
}
