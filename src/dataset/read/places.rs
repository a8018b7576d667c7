//! From the folders and lists that a `data.yaml` names to the keys of a listing.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::files::{MAX_LABEL_BYTES, is_image, lines};
use super::listing::{Listing, is_searched};
use crate::text::read_text;
use crate::{Error, Result};

/// A folder or list that the file names, if it exists.
pub(super) fn find_place(base: &Path, place: &str) -> Option<PathBuf> {
    // Roboflow writes `../train/images` for `train/images`, and Ultralytics allows for it.
    [Some(place), place.strip_prefix("../")]
        .into_iter()
        .flatten()
        .chain(tails(place))
        .map(|place| base.join(place))
        .find(|path| path.exists())
}

/// The ends of another machine's absolute path, longest first. A last folder such as `images` says
/// too little to stand alone.
fn tails(place: &str) -> impl Iterator<Item = &str> {
    let has_drive = place.get(1..3) == Some(":/");
    let is_absolute = place.starts_with('/') || has_drive;
    let place = place.trim_end_matches('/');
    place
        .match_indices('/')
        .filter(move |_| is_absolute)
        .map(move |(slash, _)| &place[slash + 1..])
        .filter(|tail| tail.contains('/') || tail.ends_with(".txt"))
}

/// What a place contributes to a split, by keys of the listing.
pub(super) enum Member {
    /// All images whose keys start with this.
    Folder(String),
    /// One line of a text list.
    Image {
        key: String,
        list: PathBuf,
        line: usize,
    },
}

/// Turns folders on disk into keys of the listing.
pub(super) struct Locator<'a> {
    base: &'a Path,
    root: &'a Path,
    real_root: PathBuf,
    is_root_listed: bool,
    listing: &'a mut Listing,
    /// The key prefixes of the folders that were added to the listing.
    added: HashSet<String>,
}

impl<'a> Locator<'a> {
    pub fn new(base: &'a Path, root: &'a Path, listing: &'a mut Listing) -> Result<Self> {
        Ok(Self {
            base,
            root,
            real_root: real(root)?,
            is_root_listed: !listing.folders.is_empty(),
            listing,
            added: HashSet::new(),
        })
    }

    /// What the keys of the folder's files start with. The folder is listed if it is not yet.
    pub fn key_prefix(&mut self, folder: &Path) -> Result<String> {
        let real_folder = real(folder)?;
        // Through a link, Ultralytics looks for labels beside its target. Those beside the link
        // itself are plainly meant as well.
        let has_label_folder = |folder: &Path| {
            let labels = label_folder(folder);
            labels != folder && labels.exists()
        };
        let labels_follow_link = !has_label_folder(folder) && has_label_folder(&real_folder);
        let as_written = [self.root, &self.real_root]
            .into_iter()
            .find_map(|root| folder.strip_prefix(root).ok())
            .filter(|below| below.components().all(|part| part != Component::ParentDir))
            .filter(|_| !labels_follow_link);
        let prefix = match as_written {
            Some(below) => to_prefix(below),
            None => to_prefix(&relative(&real_folder, &self.real_root)),
        };
        let in_root = self.is_root_listed && prefix.split('/').all(is_searched);
        let mut parents = prefix
            .match_indices('/')
            .map(|(slash, _)| &prefix[..=slash]);
        if !in_root && !parents.any(|parent| self.added.contains(parent)) {
            self.add(&prefix)?;
        }
        Ok(prefix)
    }

    fn add(&mut self, prefix: &str) -> Result<()> {
        let labels = to_prefix(&label_folder(Path::new(prefix)));
        for prefix in BTreeSet::from([prefix, &labels]) {
            let folder = self.real_root.join(prefix);
            if folder.is_dir() {
                self.listing.add_folder(&folder, prefix)?;
            }
        }
        self.added.insert(prefix.to_owned());
        Ok(())
    }

    /// The images that a text list names. Like Ultralytics, it passes over lines that name none.
    pub fn read_list(&mut self, list: &Path) -> Result<Vec<Member>> {
        let text = read_text(list, MAX_LABEL_BYTES)?;
        let mut prefixes: HashMap<String, String> = HashMap::new();
        let mut members = Vec::new();
        for (line, entry) in lines(&text) {
            let entry = entry.trim_matches('"').replace('\\', "/");
            if !is_image(&entry) {
                continue;
            }
            let (folder, name) = entry.split_at(entry.rfind('/').map_or(0, |slash| slash + 1));
            if !prefixes.contains_key(folder) {
                let prefix = match self.find_listed_folder(list, folder) {
                    Some(found) => self.key_prefix(&found)?,
                    None => folder.to_owned(),
                };
                prefixes.insert(folder.to_owned(), prefix);
            }
            members.push(Member::Image {
                key: format!("{}{name}", prefixes[folder]),
                list: list.to_owned(),
                line,
            });
        }
        Ok(members)
    }

    /// Ultralytics starts `./` at the list's folder, and other relative paths at the working
    /// directory, which is usually the dataset's folder or the one above it.
    fn find_listed_folder(&self, list: &Path, folder: &str) -> Option<PathBuf> {
        let beside_list = list.parent().map(|parent| parent.join(folder));
        let mut starts = [beside_list, find_place(self.base, folder)];
        if !folder.starts_with("./") {
            starts.reverse();
        }
        let elsewhere = [folder.into(), self.base.join("..").join(folder)];
        let mut candidates = starts.into_iter().flatten().chain(elsewhere);
        candidates.find(|path| path.is_dir())
    }
}

fn real(folder: &Path) -> Result<PathBuf> {
    folder
        .canonicalize()
        .map_err(|cause| Error::file_caused_by(folder, cause))
}

/// Where Ultralytics looks for a folder's labels: its last `images` becomes `labels`.
fn label_folder(images: &Path) -> PathBuf {
    let mut parts: Vec<_> = images.iter().collect();
    if let Some(part) = parts.iter_mut().rfind(|part| **part == "images") {
        *part = "labels".as_ref();
    }
    parts.into_iter().collect()
}

/// The way from one absolute folder to another.
fn relative(to: &Path, from: &Path) -> PathBuf {
    let shared = to.iter().zip(from).take_while(|(a, b)| a == b).count();
    let up = from.iter().skip(shared).map(|_| "..".as_ref());
    up.chain(to.iter().skip(shared)).collect()
}

fn to_prefix(folder: &Path) -> String {
    let parts = folder.iter().filter(|part| *part != ".");
    parts.map(|part| format!("{}/", part.display())).collect()
}
