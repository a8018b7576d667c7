//! A dataset's files, and what their names and folders say.

use std::path::PathBuf;

use unicode_normalization::UnicodeNormalization;

/// The largest label file for one image, or list of images.
pub(super) const MAX_LABEL_BYTES: u64 = 256 << 20;

/// The largest `data.yaml` or list of class names.
pub(super) const MAX_NAMES_BYTES: u64 = 4 << 20;

/// The most classes in a dataset that gives them as numbers.
pub(super) const MAX_CLASSES: usize = 100_000;

const IMAGE_EXTENSIONS: [&str; 9] = [
    "png", "jpg", "jpeg", "jfif", "mpo", "tif", "tiff", "bmp", "webp",
];

/// Pictures that cannot be decoded. They are listed so that their labels are not passed over.
const FOREIGN_EXTENSIONS: [&str; 8] = ["gif", "avif", "heic", "heif", "jp2", "dng", "pgm", "ppm"];

/// Folder names that say what files are, not which split they belong to.
const IMAGE_FOLDERS: [&str; 7] = [
    "images",
    "image",
    "imgs",
    "img",
    "jpegimages",
    "jpegimage",
    "pngimages",
];
const LABEL_FOLDERS: [&str; 7] = [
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
        folder(&self.key)
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        has_extension(&self.key, extensions)
    }

    pub fn is_yaml(&self) -> bool {
        self.has_extension(&["yaml", "yml"])
    }

    pub fn split(&self) -> String {
        split_of(self.folder())
    }

    /// Whether one of its folders is named for holding labels.
    pub fn has_label_folder(&self) -> bool {
        self.folder().split('/').any(is_label_folder)
    }
}

/// The folders without the words for what they hold: `train` for `train/images`, `labels/train` or
/// `train/train_annotation`.
pub(super) fn split_of(folders: &str) -> String {
    let mut parts: Vec<&str> = folders
        .split('/')
        .map(|folder| {
            before_word(folder, &IMAGE_FOLDERS)
                .or_else(|| before_word(folder, &LABEL_FOLDERS))
                .unwrap_or(folder)
        })
        .filter(|part| !part.is_empty())
        .collect();
    parts.dedup();
    if parts.is_empty() {
        UNSPLIT.to_owned()
    } else {
        parts.join("/")
    }
}

pub(super) fn is_label_folder(name: &str) -> bool {
    before_word(name, &LABEL_FOLDERS).is_some()
}

/// What stands before the folder's last word, if that is one of `words`.
fn before_word<'a>(folder: &'a str, words: &[&str]) -> Option<&'a str> {
    let (before, last) = folder.rsplit_once(['_', '-']).unwrap_or(("", folder));
    let is_known = words.iter().any(|word| word.eq_ignore_ascii_case(last));
    is_known.then_some(before)
}

pub(super) fn folder(key: &str) -> &str {
    key.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn is_image(path: &str) -> bool {
    has_extension(path, &IMAGE_EXTENSIONS) || has_extension(path, &FOREIGN_EXTENSIONS)
}

fn file_name(path: &str) -> &str {
    path.bytes()
        .rposition(|byte| byte == b'/' || byte == b'\\')
        .map_or(path, |slash| &path[slash + 1..])
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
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
    let known = is_image(name) || has_extension(name, &["txt", "xml", "json", "csv"]);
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

/// The lines that are not blank, trimmed, with their numbers.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = text.lines().flat_map(|line| line.split('\r'));
    (1..)
        .zip(all.map(str::trim))
        .filter(|(_, line)| !line.is_empty())
}
