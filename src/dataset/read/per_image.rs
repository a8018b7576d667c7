//! Formats with one label file per image.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::aside::SetAside;
use super::files::{File, MAX_CLASSES, folded};
use super::findings::{Findings, Repair};
use super::labels::{Group, Labels, strip_outer_folders};
use super::lists::{self, List};
use super::options::OpenOptions;
use super::pairing::{self, Label, Pairing};
use super::parsed::Parsed;
use super::rows::Yolo;
use super::survey::Survey;
use super::{names, rows, voc};
use crate::dataset::role::Role;
use crate::dataset::{Class, Format, decode};
use crate::{Error, Result};

pub(super) fn read(
    survey: &Survey,
    lists: &[List],
    options: &OpenOptions,
    findings: &mut Findings,
) -> Result<Labels> {
    let images = &survey.listing.images;
    let pairing = pair(survey)?;
    let strays = pairing.orphans.iter();
    let strays = strays.filter(|file| !lists::is_beside_labels(file));
    findings.repaired(Repair::LabelWithoutImage, strays.count());

    let (mut splits, mut subsets) = match &survey.yaml_splits {
        Some(stated) => (stated.splits.clone(), stated.repeats.clone()),
        None => (splits_by_folder(survey, &pairing, lists), Vec::new()),
    };
    let outer = strip_outer_folders(&mut splits);
    let mut in_split = vec![false; images.len()];
    for &index in splits.iter().flat_map(|split| &split.members) {
        in_split[index] = true;
    }
    let (members, others): (Vec<usize>, Vec<usize>) =
        (0..images.len()).partition(|&index| in_split[index]);

    let listed_names = names::listed(&survey.yamls, &survey.listing.class_lists)?;
    let stated_count = survey.yamls.iter().find_map(|yaml| yaml.class_count);
    let class_count = listed_names.as_ref().map(Vec::len).or(stated_count);
    let yolo = Yolo {
        class_count: class_count.unwrap_or(MAX_CLASSES),
        keypoint_values: survey.yamls.first().map_or(0, |yaml| yaml.keypoint_values),
    };
    let reader = Reader {
        format: survey.format,
        voc_one_based: options.voc_one_based,
        yolo,
    };
    let (kept, mut parsed) = reader.read_all(images, &pairing, &members, findings);

    let names = match listed_names {
        None if survey.format == Format::Yolo => numbers_as_names(&parsed, stated_count, findings),
        listed => names::assign_classes(listed.unwrap_or_default(), &mut parsed, findings),
    };
    let repeats = parsed.par_iter_mut().map(Parsed::remove_repeats).sum();
    findings.repaired(Repair::RepeatedObject, repeats);

    let others = others.into_iter().map(|index| match pairing.labels[index] {
        Label::File(label) => (&images[index], Some(label)),
        Label::Absent | Label::Ambiguous(_) => (&images[index], None),
    });
    let yolo = Yolo {
        class_count: names.len(),
        ..yolo
    };
    let set_aside = SetAside::by_folder(others, yolo);
    check_training_folder(&splits, &set_aside, &outer)?;

    // From here on, groups index the records, which lack the images with a problem.
    for group in splits.iter_mut().chain(&mut subsets) {
        let positions = group.members.iter().map(|index| kept.binary_search(index));
        group.members = positions.flatten().collect();
    }
    splits.retain(|split| !split.members.is_empty());
    let lacks_label = |position: &usize| matches!(pairing.labels[kept[*position]], Label::Absent);
    let unlabelled = match survey.format {
        Format::ThreatFree => BTreeSet::new(),
        Format::Coco | Format::Voc | Format::Yolo | Format::SixColumn => {
            (0..kept.len()).filter(lacks_label).collect()
        }
    };
    let records = parsed.into_iter().zip(&kept);
    Ok(Labels {
        classes: Class::numbered(names),
        records: Vec::from_iter(records.map(|(parsed, &index)| parsed.into_record(&images[index]))),
        unlabelled,
        splits,
        subsets,
        set_aside,
        splits_are_stated: survey.yaml_splits.is_some(),
        has_images: true,
        ..Labels::default()
    })
}

fn pair(survey: &Survey) -> Result<Pairing<'_>> {
    let images = &survey.listing.images;
    let label_files: &[File] = match survey.format {
        Format::Voc => &survey.listing.xml,
        Format::Yolo | Format::SixColumn => &survey.listing.text,
        Format::Coco | Format::ThreatFree => &[],
    };
    if let Some(stated) = &survey.yaml_splits {
        let pairing = pairing::as_ultralytics(images, label_files);
        let mut members = stated.splits.iter().flat_map(|split| &split.members);
        if members.any(|&index| !matches!(pairing.labels[index], Label::Absent)) {
            return Ok(pairing);
        }
    }
    let pairing = pairing::by_stem(images, label_files);
    let mut labels = pairing.labels.iter();
    if survey.format != Format::ThreatFree && labels.all(|label| matches!(label, Label::Absent)) {
        let cause = format!(
            "no labels found: none of its {} images shares a stem with any of its {} {} label files",
            images.len(),
            label_files.len(),
            survey.format
        );
        return Err(Error::file(&survey.root, cause));
    }
    Ok(pairing)
}

/// The images of the folders that hold data: those with a labelled image, or one that a list names.
fn splits_by_folder(survey: &Survey, pairing: &Pairing<'_>, lists: &[List]) -> Vec<Group> {
    let images = &survey.listing.images;
    let labelled: Vec<&File> = (images.iter().zip(&pairing.labels))
        .filter(|(_, label)| !matches!(label, Label::Absent))
        .map(|(image, _)| image)
        .collect();
    let mut folders: HashSet<&str> = labelled.iter().map(|image| image.folder()).collect();
    if survey.format == Format::Yolo && !folders.iter().all(|folder| holds_predictions(folder)) {
        folders.retain(|folder| !holds_predictions(folder));
    }

    let entries = lists.iter().flat_map(|list| &list.entries);
    let mut listed: HashSet<String> = entries.map(|entry| folded(entry.stem())).collect();
    if !listed.is_empty() {
        // A drawn copy of an image has its stem, but is not what the list means.
        for image in images
            .iter()
            .filter(|image| folders.contains(image.folder()))
        {
            listed.remove(&folded(image.stem()));
        }
        let named = images
            .iter()
            .filter(|image| listed.contains(&folded(image.stem())));
        folders.extend(named.map(File::folder));
    }

    let is_data =
        |image: &File| survey.format == Format::ThreatFree || folders.contains(image.folder());
    let data = images
        .iter()
        .enumerate()
        .filter(|(_, image)| is_data(image));
    Group::by_name(data.map(|(index, image)| (index, image.split())))
}

/// Ultralytics saves drawn images there, with its predictions in the form of labels.
fn holds_predictions(folder: &str) -> bool {
    let parts: Vec<&str> = folder.split('/').collect();
    let mut pairs = parts.array_windows();
    pairs.any(|pair| matches!(pair, ["runs", "detect" | "segment" | "pose" | "obb"]))
}

/// An unlabelled `train` beside a labelled `val` has lost its labels, and is not to be passed over.
fn check_training_folder(splits: &[Group], set_aside: &[SetAside], outer: &str) -> Result<()> {
    if !splits.iter().all(|split| Role::is_held_out(&split.name)) || splits.is_empty() {
        return Ok(());
    }
    for folder in set_aside.iter().filter(|folder| !folder.is_labelled()) {
        let image = folder.first_image();
        let split = image.split();
        let name = split.strip_prefix(outer).unwrap_or(&split);
        if !name.contains('/') && Role::of(name) == Some(Role::Training) {
            return Err(Error::file(
                image.path.parent().unwrap_or(&image.path),
                format!("no image of the training split `{name}` has a label file"),
            ));
        }
    }
    Ok(())
}

fn numbers_as_names(
    parsed: &[Parsed],
    count: Option<usize>,
    findings: &mut Findings,
) -> Vec<String> {
    let note = "no data.yaml or classes.txt names the classes, so they are called by their numbers";
    findings.notes.push(note.to_owned());
    let objects = parsed.iter().flat_map(|parsed| &parsed.objects);
    let in_use = objects.map(|object| object.class as usize + 1).max();
    let classes = 0..count.or(in_use).unwrap_or(0);
    classes.map(|class| class.to_string()).collect()
}

struct Reader {
    format: Format,
    voc_one_based: bool,
    yolo: Yolo,
}

impl Reader {
    /// The indices of the members that have no problem, and their labels.
    fn read_all(
        &self,
        images: &[File],
        pairing: &Pairing<'_>,
        members: &[usize],
        findings: &mut Findings,
    ) -> (Vec<usize>, Vec<Parsed>) {
        let read_one = |&index: &usize| {
            let mut found = Findings::default();
            let parsed = self.read(&images[index], &pairing.labels[index], &mut found);
            let parsed = found.keep(&images[index].path, parsed);
            (parsed.filter(|_| found.problems.is_empty()), found)
        };
        let outcomes: Vec<_> = members.par_iter().map(read_one).collect();
        let sound = members.iter().zip(outcomes);
        let sound = sound.filter_map(|(&index, (parsed, found))| {
            findings.absorb(found);
            Some((index, parsed?))
        });
        sound.unzip()
    }

    fn read(&self, image: &File, label: &Label<'_>, findings: &mut Findings) -> Result<Parsed> {
        match (label, self.format) {
            (Label::File(label), Format::Voc) => {
                voc::read(label, image, self.voc_one_based, findings)
            }
            (Label::File(label), Format::Yolo) => {
                rows::read_yolo(label, image, self.yolo, findings)
            }
            (Label::File(label), Format::SixColumn) => {
                rows::read_six_column(label, image, findings)
            }
            (Label::Absent, _) | (Label::File(_), Format::Coco | Format::ThreatFree) => {
                Ok(Parsed {
                    size: decode::read_size(&image.path, None)?,
                    ..Parsed::default()
                })
            }
            (Label::Ambiguous(rivals), _) => {
                let rivals: Vec<_> = rivals.iter().map(|file| &file.key).collect();
                let cause = format!(
                    "its stem is ambiguous, being shared with {rivals:?}; rename a file, or name the folders"
                );
                Err(Error::file(&image.path, cause))
            }
        }
    }
}
