//! Formats with one label file per image.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use rayon::prelude::*;

use super::files::{File, Listing, composed};
use super::findings::{Findings, Repair};
use super::pairing::{Label, pair};
use super::{Labels, OpenOptions, lists, names, rows, voc};
use crate::dataset::{Class, Format, ImageId, Record, decode};
use crate::{Error, Object, Result, Size};

/// One image's size and objects. Where the format names classes, `names` holds each object's.
#[derive(Default)]
pub(super) struct Parsed {
    pub size: Size,
    pub objects: Vec<Object>,
    pub names: Vec<String>,
}

pub(super) fn read(
    listing: &Listing,
    root: &Path,
    format: Format,
    options: &OpenOptions,
    findings: &mut Findings,
) -> Result<Labels> {
    let label_files = if format == Format::Voc {
        &listing.xml
    } else {
        &listing.text
    };
    let pairing = pair(&listing.images, label_files);
    if pairing
        .labels
        .iter()
        .all(|label| matches!(label, Label::Absent))
    {
        let cause = format!(
            "none of its {} images shares a stem with any of its {} {format} label files",
            listing.images.len(),
            label_files.len()
        );
        return Err(Error::file(root, cause));
    }
    findings.repaired(
        Repair::LabelWithoutImage,
        pairing
            .orphans
            .iter()
            .filter(|file| !lists::is_beside_labels(file))
            .count(),
    );
    let known = names::read(listing, findings)?;
    if known.is_none() && format == Format::Yolo {
        findings.notes.push(
            "no data.yaml or classes.txt names the classes, so they are called by their numbers"
                .into(),
        );
    }

    let read_one = |(image, label): (&File, &Label<'_>)| {
        let mut findings = Findings::default();
        let parsed = match label {
            Label::File(label) if format == Format::Voc => {
                voc::read(label, image, options.voc_one_based, &mut findings)
            }
            Label::File(label) => rows::read(label, image, format, known.as_deref(), &mut findings),
            Label::Absent => {
                findings.repaired(Repair::ImageWithoutLabel, 1);
                decode::read_size(&image.path, None).map(|size| Parsed {
                    size,
                    ..Parsed::default()
                })
            }
            Label::Ambiguous(rivals) => {
                let rivals: Vec<_> = rivals.iter().map(|file| &file.key).collect();
                Err(Error::file(
                    &image.path,
                    format!(
                        "its stem is ambiguous, being shared with {rivals:?}; rename a file, or name the folders"
                    ),
                ))
            }
        };
        (
            findings
                .keep(&image.path, parsed)
                .filter(|_| findings.problems.is_empty()),
            findings,
        )
    };
    let mut images = Vec::new();
    for (image, (parsed, found)) in listing.images.iter().zip(
        listing
            .images
            .par_iter()
            .zip(&pairing.labels)
            .map(read_one)
            .collect::<Vec<_>>(),
    ) {
        findings.absorb(found);
        images.extend(parsed.map(|parsed| (image, parsed)));
    }

    let classes = number_classes(known, &mut images);
    let mut splits: BTreeMap<String, Vec<Record>> = BTreeMap::new();
    for (image, Parsed { size, objects, .. }) in images {
        let records = splits.entry(image.split()).or_default();
        records.push(Record {
            id: ImageId::Number(records.len() as i64 + 1),
            key: image.key.clone(),
            path: image.path.clone(),
            size,
            objects,
        });
    }
    splits
        .values_mut()
        .for_each(|records| number_by_stems(records));
    Ok(Labels {
        classes,
        splits: splits.into_iter().collect(),
        has_images: true,
    })
}

/// The listed classes, then any others that objects name in sorted order. YOLO's classes without
/// a list are called by their numbers.
fn number_classes(listed: Option<Vec<String>>, images: &mut [(&File, Parsed)]) -> Vec<Class> {
    let by_number = || {
        let numbered = images
            .iter()
            .filter(|(_, parsed)| parsed.names.is_empty())
            .flat_map(|(_, parsed)| &parsed.objects);
        (0..numbered.map(|object| object.class + 1).max().unwrap_or(0))
            .map(|class| class.to_string())
            .collect()
    };
    let mut names: Vec<String> = listed.unwrap_or_else(by_number);
    let written = images.iter_mut().flat_map(|(_, parsed)| &mut parsed.names);
    names
        .iter_mut()
        .chain(written)
        .for_each(|name| *name = composed(name));
    let used: BTreeSet<&String> = images
        .iter()
        .flat_map(|(_, parsed)| &parsed.names)
        .collect();
    let unlisted: Vec<String> = used
        .difference(&names.iter().collect())
        .map(|&name| name.clone())
        .collect();
    names.extend(unlisted);

    let indices: HashMap<&String, u32> = names.iter().zip(0..).collect();
    for (_, parsed) in images {
        parsed
            .objects
            .iter_mut()
            .zip(&parsed.names)
            .for_each(|(object, name)| object.class = indices[name]);
    }
    Class::numbered(names)
}

/// Where all stems are distinct numbers, they are the ids, as detectors' results files take them.
fn number_by_stems(records: &mut [Record]) {
    let ids: Vec<i64> = records
        .iter()
        .map_while(|record| super::stem(&record.key).parse().ok())
        .collect();
    if BTreeSet::from_iter(&ids).len() == records.len() {
        records
            .iter_mut()
            .zip(ids)
            .for_each(|(record, id)| record.id = ImageId::Number(id));
    }
}
