//! The images of the splits that a `data.yaml` defines, found as Ultralytics finds them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::data_yaml::{DataYaml, SplitEntry};
use super::files::File;
use super::findings::{Findings, line};
use super::labels::Group;
use super::listing::Listing;
use super::places::{Locator, Member, find_place};
use crate::dataset::role::Role;
use crate::{Error, Result};

/// Groups of indices into the listing's images.
pub(super) struct YamlSplits {
    pub splits: Vec<Group>,
    /// Entries that only repeat the places of others, as `val: images` after `train: images` does.
    pub repeats: Vec<Group>,
}

/// The folder at which the splits' places start.
///
/// Ultralytics starts a relative `path` at the working directory. The file's own folder is tried
/// first, so that it opens from anywhere, and last, for a dataset that has been moved.
pub(super) fn base(yaml: &DataYaml, findings: &mut Findings) -> PathBuf {
    let own_folder = match yaml.file.path.parent() {
        Some(folder) if !folder.is_empty() => folder,
        _ => Path::new("."),
    };
    let Some(path) = &yaml.path else {
        return own_folder.to_owned();
    };
    let holds_a_split = |folder: &PathBuf| {
        let mut places = yaml.splits.iter().flat_map(|entry| &entry.places);
        folder.is_dir() && places.any(|place| find_place(folder, place).is_some())
    };
    let stated = [own_folder.join(path), path.into()]
        .into_iter()
        .find(holds_a_split);
    stated.unwrap_or_else(|| {
        findings.notes.push(format!(
            "{} has `path: {path}`, which holds no split, so its own folder is used",
            yaml.file.key
        ));
        own_folder.to_owned()
    })
}

/// Whether any of the file's places lies in `folder`, which is then worth listing.
pub(super) fn has_place_in(yaml: &DataYaml, folder: &Path) -> bool {
    let mut places = yaml.splits.iter().flat_map(|entry| &entry.places);
    places.any(|place| Path::new(place).is_relative() || Path::new(place).starts_with(folder))
}

/// Finds the splits' images. Folders that the listing of `root` lacks are added to it.
/// `None` if not one of the file's places exists.
pub(super) fn resolve(
    yaml: &DataYaml,
    base: &Path,
    root: &Path,
    listing: &mut Listing,
    findings: &mut Findings,
) -> Result<Option<YamlSplits>> {
    let mut locator = Locator::new(base, root, listing)?;
    let mut entries = Vec::new();
    for entry in &yaml.splits {
        let places = existing_places(yaml, entry, base, findings)?;
        let mut members = Vec::new();
        for place in &places {
            if place.is_dir() {
                members.push(Member::Folder(locator.key_prefix(place)?));
            } else {
                members.extend(locator.read_list(place)?);
            }
        }
        entries.push((entry, places, members));
    }
    listing.sort();

    let mut found = YamlSplits {
        splits: Vec::new(),
        repeats: Vec::new(),
    };
    let mut taken = BTreeSet::new();
    for (entry, places, members) in entries {
        let images = select(&listing.images, &members, findings);
        if images.is_empty() {
            findings.notes.push(format!(
                "{} names a split `{}` at {}, which {}",
                yaml.file.key,
                entry.name,
                entry.places.join(", "),
                if places.is_empty() {
                    "does not exist"
                } else {
                    "has no images"
                }
            ));
            continue;
        }
        let mut group = Group {
            alias: name_by_folder(&listing.images, &images),
            ..Group::new(&entry.name, images)
        };
        // A folder such as `valid` or `train2017` says all that the key does, and is the known
        // name.
        if let Some(folder) = &mut group.alias
            && folder.starts_with(&entry.name)
            && Role::of(folder) == Role::of(&entry.name)
        {
            std::mem::swap(folder, &mut group.name);
        }
        if places.iter().all(|place| taken.contains(place)) {
            found.repeats.push(group);
        } else {
            taken.extend(places);
            found.splits.push(group);
        }
    }
    Ok((!found.splits.is_empty()).then_some(found))
}

/// A split may be absent as a whole, as in a partial download, but not in part.
fn existing_places(
    yaml: &DataYaml,
    entry: &SplitEntry,
    base: &Path,
    findings: &mut Findings,
) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    let mut missing = None;
    for place in &entry.places {
        let Some(path) = find_place(base, place) else {
            missing = Some(place);
            continue;
        };
        if !base.join(place).exists() && !place.starts_with("../") {
            findings.notes.push(format!(
                "{} names {place}, which does not exist, so {} is used",
                yaml.file.key,
                path.display()
            ));
        }
        found.push(path);
    }
    match missing {
        Some(place) if !found.is_empty() => Err(Error::file(
            &yaml.file.path,
            format!("`{}` names {place}, which does not exist", entry.name),
        )),
        _ => Ok(found),
    }
}

/// The indices of the members' images, each once.
fn select(images: &[File], members: &[Member], findings: &mut Findings) -> Vec<usize> {
    let mut selected = Vec::new();
    for member in members {
        match member {
            Member::Folder(prefix) => {
                let start = images.partition_point(|image| image.key < *prefix);
                let inside = images[start..]
                    .iter()
                    .take_while(|image| image.key.starts_with(prefix));
                // The root's prefix is empty, and so also starts the keys of images outside it.
                let outside = |image: &File| image.key[prefix.len()..].starts_with("../");
                let indexed = (start..).zip(inside);
                selected.extend(indexed.filter_map(|(at, image)| (!outside(image)).then_some(at)));
            }
            Member::Image {
                key,
                list,
                line: number,
            } => match images.binary_search_by(|image| image.key.cmp(key)) {
                Ok(index) => selected.push(index),
                Err(_) => findings.refuse(list, line(*number), format!("image {key:?} is missing")),
            },
        }
    }
    selected.sort_unstable();
    selected.dedup();
    selected
}

/// The name that the images' folder gives them, such as `valid`, if it holds no other image.
fn name_by_folder(images: &[File], selected: &[usize]) -> Option<String> {
    let first = &images[*selected.first()?];
    let in_folder = |image: &File| image.folder() == first.folder();
    let is_whole_folder = selected.iter().all(|&index| in_folder(&images[index]))
        && images.iter().filter(|image| in_folder(image)).count() == selected.len();
    let name = first.split();
    is_whole_folder.then(|| name.rsplit('/').next().unwrap_or_default().to_owned())
}
