//! Opening a dataset: finding its format, reading its labels, and checking them.

mod coco;
mod files;
mod findings;
pub(crate) mod json;
mod lists;
mod names;
mod pairing;
mod per_image;
mod rows;
mod voc;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub(crate) use files::stem;
use files::{File, Listing, folded};
use findings::Findings;
pub use findings::Repair;
pub(super) use findings::problem;

use super::{Class, Dataset, Format, Record, Report, Split};
use crate::{Error, Result};

/// How to open a dataset. The default suits the usual layouts.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// The format, where a folder holds labels in several.
    pub format: Option<Format>,
    /// The folder of the images; a relative path starts at the dataset's folder.
    pub images: Option<PathBuf>,
    /// The folder of the labels, or a COCO file; a relative path starts at the dataset's folder.
    pub labels: Option<PathBuf>,
    /// Takes VOC boxes as 1-based and inclusive, so that `xmin` and `ymin` lose 1.
    pub voc_one_based: bool,
    /// Decodes every image now. Otherwise a damaged one is an error when it is loaded.
    pub verify_images: bool,
    /// Leaves out, whole, each image with a fault, rather than refusing the dataset. It decodes
    /// every image to find them.
    pub skip_invalid: bool,
}

/// What a format's reader found. An image with a problem is not among the records.
struct Labels {
    classes: Vec<Class>,
    splits: Vec<(String, Vec<Record>)>,
    /// Whether the records' image files exist.
    has_images: bool,
}

pub(super) fn open(path: &Path, options: &OpenOptions) -> Result<Dataset> {
    let (folders, listing, format) = survey(path, options)?;
    let mut findings = Findings::default();
    let mut labels = match format {
        Format::Coco => coco::read(&listing, &folders[0], &mut findings)?,
        _ => per_image::read(&listing, &folders[0], format, options, &mut findings)?,
    };
    if labels.has_images && (options.verify_images || options.skip_invalid) {
        labels
            .splits
            .iter_mut()
            .for_each(|(_, records)| verify(records, &mut findings));
    }
    let nothing_left = labels.splits.iter().all(|(_, records)| records.is_empty());
    if !findings.problems.is_empty() && (nothing_left || !options.skip_invalid) {
        return Err(Error::Problems(findings.problems));
    } else if nothing_left {
        return Err(Error::file(path, "its labels name no images"));
    }
    let outer = shared_folders(&labels.splits);
    let splits = labels
        .splits
        .into_iter()
        .map(|(name, records)| Split::new(name[outer..].to_owned(), records))
        .collect();
    let (mut splits, subsets) = lists::apply(splits, &listing);
    splits.sort_by(|a, b| a.name().cmp(b.name()));
    let report = Report {
        repairs: findings.repairs,
        left_out: findings.problems,
        notes: findings.notes,
    };
    Ok(Dataset {
        folders,
        format,
        classes: labels.classes,
        splits,
        subsets,
        report,
    })
}

/// The length of the folders that all splits' names start with, as when an archive unpacks into one.
fn shared_folders(splits: &[(String, Vec<Record>)]) -> usize {
    let first = &splits[0].0;
    let mut ends = first.rmatch_indices('/').map(|(slash, _)| slash + 1);
    ends.find(|&end| {
        splits
            .iter()
            .all(|(name, _)| name.starts_with(&first[..end]))
    })
    .unwrap_or(0)
}

fn verify(records: &mut Vec<Record>, findings: &mut Findings) {
    let outcomes: Vec<_> = records
        .par_iter()
        .map(|record| record.image().map(drop))
        .collect();
    let checked = std::mem::take(records).into_iter().zip(outcomes);
    *records = checked
        .filter_map(|(record, outcome)| findings.keep(&record.path, outcome).map(|()| record))
        .collect();
}

/// The folders that hold the dataset, their files, and the labels' format.
fn survey(path: &Path, options: &OpenOptions) -> Result<(Vec<PathBuf>, Listing, Format)> {
    let is_file = std::fs::metadata(path)
        .map_err(|cause| Error::file(path, cause))?
        .is_file();
    let root = if is_file {
        folder_of(path)?
    } else {
        path.to_owned()
    };
    let below_root = |given: &PathBuf| {
        if root.join(given).exists() {
            root.join(given)
        } else {
            given.clone()
        }
    };
    let images = options.images.as_ref().map(below_root);
    let labels = options.labels.as_ref().map(below_root);

    let mut listing = Listing::of(&root)?;
    if let Some(images) = &images {
        listing.images = Listing::of(images)?.images;
    }
    let mut format = options.format;
    match labels.as_deref().or(is_file.then_some(path)) {
        Some(file) if file.is_file() => {
            let key = file
                .strip_prefix(&root)
                .unwrap_or(file.file_name().unwrap_or_default().as_ref())
                .to_string_lossy()
                .into_owned();
            let file = File {
                path: file.to_owned(),
                key,
            };
            if file.has_extension(&["json"]) {
                (listing.json, format) = (vec![file], Some(Format::Coco));
            } else if file.has_extension(&["yaml", "yml"]) {
                (listing.names, format) = (vec![file], Some(Format::Yolo));
            } else {
                return Err(Error::file(
                    file.path,
                    "give a dataset's folder, a COCO .json file or a YOLO .yaml file",
                ));
            }
        }
        Some(folder) => {
            let Listing {
                json,
                xml,
                text,
                names,
                ..
            } = Listing::of(folder)?;
            listing = Listing {
                json,
                xml,
                text,
                names: if names.is_empty() {
                    listing.names
                } else {
                    names
                },
                images: listing.images,
            };
        }
        None => {}
    }
    let format = format.map_or_else(|| detect(&listing, &root), Ok)?;
    Ok((
        [Some(root), images, labels].into_iter().flatten().collect(),
        listing,
        format,
    ))
}

/// The folder of the dataset that a label file belongs to.
fn folder_of(file: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(file).map_err(|cause| Error::file(file, cause))?;
    let is_annotations = |folder: &&Path| {
        folder
            .file_name()
            .is_some_and(|name| name.eq_ignore_ascii_case("annotations"))
    };
    Ok(file
        .ancestors()
        .skip(1)
        .find(|folder| !is_annotations(folder))
        .unwrap_or(&file)
        .to_owned())
}

fn detect(listing: &Listing, root: &Path) -> Result<Format> {
    let stems = std::cell::LazyCell::new(|| {
        listing
            .images
            .iter()
            .map(|image| folded(image.stem()))
            .collect::<std::collections::HashSet<_>>()
    });
    let has_image = |file: &&File| stems.contains(&folded(file.stem()));
    let mut found = Vec::new();
    found.extend(listing.xml.iter().find(has_image).map(|_| Format::Voc));
    found.extend(rows::detect(listing.text.iter().filter(has_image)));
    // Where JSON is all there is, leave it to the reader, and spare a large file a second read.
    let alone = found.is_empty() && listing.xml.is_empty() && listing.text.is_empty();
    found.extend(
        listing
            .json
            .iter()
            .find(|file| alone || coco::is_coco(file))
            .map(|_| Format::Coco),
    );
    match found[..] {
        [format] => Ok(format),
        [] => Err(Error::file(
            root,
            format!(
                "no labels found: there is no COCO file, and no .xml or .txt file shares its stem with any of the {} images",
                listing.images.len()
            ),
        )),
        [first, second, ..] => Err(Error::file(
            root,
            format!("it holds both {first} and {second} labels; name the format to read"),
        )),
    }
}
