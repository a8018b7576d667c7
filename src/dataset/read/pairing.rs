//! Matching images with their label files by stem.

use std::collections::{HashMap, HashSet};

use super::files::{File, folded, is_image};

pub(super) enum Label<'a> {
    Absent,
    File(&'a File),
    /// The other files that make the match a guess.
    Ambiguous(Vec<&'a File>),
}

pub(super) struct Pairing<'a> {
    /// One for each image.
    pub labels: Vec<Label<'a>>,
    /// Label files without an image.
    pub orphans: Vec<&'a File>,
}

/// What a label file and its image have in common: a place, and a stem.
type Identity = fn(&File) -> (String, String);

/// Stems pair first within a split, as each split may number its images from 1. The rest pair
/// across folders and in any letter case, where only one reading is possible.
pub(super) fn by_stem<'a>(images: &'a [File], labels: &'a [File]) -> Pairing<'a> {
    let rounds: [Identity; 3] = [
        |file| (file.split(), file.stem().to_owned()),
        |file| (file.split(), folded(file.stem())),
        |file| (String::new(), folded(file.stem())),
    ];
    pair(images, labels, &rounds)
}

/// An image's labels lie beside it, or where its last folder called `images` is called `labels`.
pub(super) fn as_ultralytics<'a>(images: &'a [File], labels: &'a [File]) -> Pairing<'a> {
    fn label_folder(file: &File) -> String {
        let folder = format!("/{}/", file.folder());
        match folder.rsplit_once("/images/") {
            Some((above, below)) if is_image(&file.key) => format!("{above}/labels/{below}"),
            _ => folder,
        }
    }
    let rounds: [Identity; 2] = [
        |file| (label_folder(file), file.stem().to_owned()),
        |file| (label_folder(file), folded(file.stem())),
    ];
    pair(images, labels, &rounds)
}

fn pair<'a>(images: &'a [File], labels: &'a [File], rounds: &[Identity]) -> Pairing<'a> {
    /// The most files of each kind that an error names.
    const SHOWN: usize = 3;
    let mut paired: Vec<Label<'a>> = images.iter().map(|_| Label::Absent).collect();
    let mut orphans: Vec<&File> = labels.iter().collect();
    for identity in rounds {
        if orphans.is_empty() {
            break;
        }
        let labelled = images
            .iter()
            .zip(&paired)
            .filter(|(_, label)| matches!(label, Label::File(_)));
        let self_contained: HashSet<String> = labelled.map(|(image, _)| image.split()).collect();
        let mut groups: HashMap<_, (Vec<usize>, Vec<&File>)> = HashMap::new();
        for label in orphans.drain(..) {
            groups.entry(identity(label)).or_default().1.push(label);
        }
        for index in (0..images.len()).filter(|&index| matches!(paired[index], Label::Absent)) {
            groups
                .entry(identity(&images[index]))
                .and_modify(|(indices, _)| indices.push(index));
        }
        for (indices, candidates) in groups.into_values() {
            // A label in another split's own folder may be left over from a deleted image there.
            let belongs = |label: &File, index: usize| {
                self_contained.is_empty()
                    || label.split() == images[index].split()
                    || !self_contained.contains(&label.split())
            };
            match (&indices[..], &candidates[..]) {
                ([], _) => orphans.extend(candidates),
                (&[index], &[label]) if belongs(label, index) => paired[index] = Label::File(label),
                _ => indices.iter().for_each(|&index| {
                    let rivals = indices
                        .iter()
                        .filter(|&&other| other != index)
                        .map(|&other| &images[other]);
                    paired[index] = Label::Ambiguous(
                        candidates
                            .iter()
                            .copied()
                            .take(SHOWN)
                            .chain(rivals.take(SHOWN))
                            .collect(),
                    );
                }),
            }
        }
        orphans.sort_by(|a, b| a.key.cmp(&b.key));
    }
    Pairing {
        labels: paired,
        orphans,
    }
}
