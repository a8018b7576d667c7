//! What a format's reader found.

use std::collections::{BTreeMap, BTreeSet};

use super::aside::SetAside;
use crate::dataset::{Class, Record};

/// The images and their splits. An image with a problem is not among the records.
#[derive(Default)]
pub(super) struct Labels {
    pub classes: Vec<Class>,
    pub records: Vec<Record>,
    /// The indices of the records that have no label file.
    pub unlabelled: BTreeSet<usize>,
    pub splits: Vec<Group>,
    pub subsets: Vec<Group>,
    pub set_aside: Vec<SetAside>,
    /// Whether the splits are those that a file states, rather than those of the folders.
    pub splits_are_stated: bool,
    /// Whether the records' image files exist.
    pub has_images: bool,
    /// The keys of COCO's images and categories that nothing here holds.
    pub unread_keys: BTreeSet<String>,
}

/// A split or a subset.
#[derive(Clone)]
pub(super) struct Group {
    pub name: String,
    /// Another name by which it opens.
    pub alias: Option<String>,
    /// Its images, as ascending indices.
    pub members: Vec<usize>,
}

impl Group {
    pub fn new(name: impl Into<String>, members: Vec<usize>) -> Self {
        Self {
            name: name.into(),
            alias: None,
            members,
        }
    }

    /// One group for each name, of the indices that come with it.
    pub fn by_name(members: impl Iterator<Item = (usize, String)>) -> Vec<Self> {
        let mut groups: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (index, name) in members {
            groups.entry(name).or_default().push(index);
        }
        groups
            .into_iter()
            .map(|(name, members)| Self::new(name, members))
            .collect()
    }
}

/// Takes the folders that all names start with off them, as when an archive unpacks into one.
/// Returns those folders.
pub(super) fn strip_outer_folders(groups: &mut [Group]) -> String {
    let first = groups.first().map_or("", |group| &group.name);
    let outer = first
        .rmatch_indices('/')
        .map(|(slash, _)| &first[..=slash])
        .find(|outer| groups.iter().all(|group| group.name.starts_with(outer)))
        .unwrap_or_default()
        .to_owned();
    for group in groups {
        group.name.drain(..outer.len());
    }
    outer
}
