//! The image files that a COCO file's names stand for.
//!
//! A name is only ever matched against the listed files, so it cannot lead outside the dataset.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::dataset::read::files::{File, UNSPLIT, folded, stem};

/// Finds any name in constant time, however many files share its stem.
pub(super) struct Finder<'a> {
    by_stem: HashMap<String, Matches<'a>>,
    /// For each folder, the names of the splits that it may hold.
    scopes: HashMap<&'a str, BTreeSet<String>>,
    all_scopes: HashSet<String>,
    /// Files that share their stem, by each end of their key that has a folder in it.
    by_tail: HashMap<&'a str, Matches<'a>>,
    /// The same files by scope and name, and by scope and stem.
    by_scoped_name: HashMap<(Option<String>, &'a str), Matches<'a>>,
    by_scoped_stem: HashMap<(Option<String>, String), Matches<'a>>,
}

/// The first two files that match, which is enough to tell a match from a guess.
#[derive(Clone, Copy, Default)]
struct Matches<'a> {
    first: Option<&'a File>,
    second: Option<&'a File>,
}

impl<'a> Matches<'a> {
    fn add(&mut self, file: &'a File) {
        match self.first {
            None => self.first = Some(file),
            Some(_) => self.second = self.second.or(Some(file)),
        }
    }
}

/// The ends of a path that have a folder in them, longest first.
fn tails(path: &str) -> impl Iterator<Item = &str> {
    let after_slashes = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
    std::iter::once(path)
        .chain(after_slashes)
        .filter(|tail| tail.contains('/'))
}

impl<'a> Finder<'a> {
    pub fn new(images: &'a [File]) -> Self {
        let mut by_stem: HashMap<_, Matches<'_>> = HashMap::with_capacity(images.len());
        let mut scopes = HashMap::new();
        for image in images {
            by_stem.entry(folded(image.stem())).or_default().add(image);
            scopes.entry(image.folder()).or_insert_with(|| {
                let split = image.split();
                let parts = split.split('/').chain([&split[..]]);
                BTreeSet::from_iter(parts.map(str::to_owned))
            });
        }
        let mut finder = Self {
            all_scopes: scopes.values().flatten().cloned().collect(),
            by_stem,
            scopes,
            by_tail: HashMap::new(),
            by_scoped_name: HashMap::new(),
            by_scoped_stem: HashMap::new(),
        };
        if finder.by_stem.len() < images.len() {
            images
                .iter()
                .for_each(|image| finder.index_if_shared(image));
        }
        finder
    }

    fn index_if_shared(&mut self, image: &'a File) {
        let stem = folded(image.stem());
        if self.by_stem[&stem].second.is_none() {
            return;
        }
        for tail in tails(&image.key) {
            self.by_tail.entry(tail).or_default().add(image);
        }
        let scopes = self.scopes[image.folder()].iter().cloned();
        for scope in scopes.map(Some).chain([None]) {
            let named = self.by_scoped_name.entry((scope.clone(), image.name()));
            named.or_default().add(image);
            let stemmed = self.by_scoped_stem.entry((scope, stem.clone()));
            stemmed.or_default().add(image);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.by_stem.is_empty()
    }

    /// The name that the folders of a label file's images carry: its split's, or else that of its
    /// own folder. `None` if no folder has either, so that any will do.
    pub fn scope(&self, split: &str, labels: &File) -> Option<String> {
        let own_folder = Some(labels.split()).filter(|folder| folder != UNSPLIT);
        let mut names = [split.to_owned()].into_iter().chain(own_folder);
        names.find(|name| self.all_scopes.contains(name))
    }

    /// The file with the name's stem that shares most of its path. A name that gives its own folder
    /// may lead out of the scope.
    pub fn find(&self, name: &str, scope: &Option<String>) -> Result<&'a File, String> {
        let stem = folded(stem(name));
        let namesakes = self.by_stem.get(&stem).copied().unwrap_or_default();
        let matches = if namesakes.second.is_some() {
            let file_name = name.rsplit('/').next().unwrap_or(name);
            tails(name)
                .find_map(|tail| self.by_tail.get(tail).copied())
                .or_else(|| {
                    self.by_scoped_name
                        .get(&(scope.clone(), file_name))
                        .copied()
                })
                .or_else(|| self.by_scoped_stem.get(&(scope.clone(), stem)).copied())
                .unwrap_or_default()
        } else {
            let is_eligible = |file: &&File| {
                let scopes = &self.scopes[file.folder()];
                let shortest_tail = tails(name).last();
                scope.as_ref().is_none_or(|scope| scopes.contains(scope))
                    || (shortest_tail.is_some() && shortest_tail == tails(&file.key).last())
            };
            Matches {
                first: namesakes.first.filter(is_eligible),
                second: None,
            }
        };
        match (matches.first, matches.second) {
            (Some(file), None) => Ok(file),
            (Some(first), Some(second)) => Err(format!(
                "the stem of {name:?} is ambiguous: it could be {} or {}",
                first.key, second.key
            )),
            (None, _) => Err(format!("image {name:?} is missing")),
        }
    }
}
