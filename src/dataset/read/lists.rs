//! Text files that list images, as VOC's `ImageSets` and OPIXray's occlusion levels do.

use std::collections::HashSet;

use super::files::{File, Listing, MAX_LABEL_BYTES, lines, stem};
use crate::dataset::{Record, Split};
use crate::text::read_text;

/// Lists with these names are a dataset's splits, where its folders give none.
const SPLIT_NAMES: [&str; 4] = ["train", "val", "valid", "test"];

fn is_list(file: &File) -> bool {
    file.has_extension(&["txt"])
        && SPLIT_NAMES
            .iter()
            .any(|name| file.stem().to_lowercase().starts_with(name))
}

/// Whether a text file without an image is a list or a README, rather than a stray label.
pub(super) fn is_beside_labels(file: &File) -> bool {
    file.stem().to_lowercase().starts_with("readme") || (is_list(file) && listed(file).is_some())
}

/// The stems in a file with one name on each line.
fn listed(file: &File) -> Option<HashSet<String>> {
    let text = read_text(&file.path, MAX_LABEL_BYTES).ok()?;
    let stems: Option<HashSet<_>> = lines(&text)
        .map(|(_, line)| (line.split_whitespace().count() < 5).then(|| stem(line).to_owned()))
        .collect();
    stems.filter(|stems| !stems.is_empty())
}

/// The splits, divided by lists if they are not by folders, and the subsets that other lists name.
pub(super) fn apply(mut splits: Vec<Split>, listing: &Listing) -> (Vec<Split>, Vec<Split>) {
    let mut subsets = Vec::new();
    for file in listing.text.iter().filter(|file| {
        is_list(file) && !file.key.contains("Segmentation/") && !file.key.contains("Layout/")
    }) {
        let Some(stems) = listed(file) else { continue };
        // Stems may restart in each split, so a list within one names only its images.
        let home = splits
            .iter()
            .find(|split| file.split().rsplit('/').next() == Some(split.name()))
            .map_or(&splits[..], std::slice::from_ref);
        let records: Vec<Record> = home
            .iter()
            .flat_map(Split::records)
            .filter(|record| stems.contains(stem(&record.key)))
            .cloned()
            .collect();
        if !records.is_empty()
            && splits
                .iter()
                .chain(&subsets)
                .all(|split| split.name() != file.stem())
        {
            subsets.push(Split::new(file.stem().to_owned(), records));
        }
    }
    if let [whole] = &splits[..] {
        let named: Vec<Split> = subsets
            .extract_if(.., |subset| SPLIT_NAMES.contains(&subset.name()))
            .collect();
        if !named.is_empty() {
            let taken: HashSet<&str> = named
                .iter()
                .flat_map(Split::records)
                .map(|record| &record.key[..])
                .collect();
            let rest: Vec<Record> = whole
                .records()
                .iter()
                .filter(|record| !taken.contains(&record.key[..]))
                .cloned()
                .collect();
            splits = named
                .iter()
                .cloned()
                .chain((!rest.is_empty()).then(|| Split::new("unlisted".into(), rest)))
                .collect();
        }
    }
    (splits, subsets)
}
