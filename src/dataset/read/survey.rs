//! Finding a dataset's files and their format, before any label is read.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::data_yaml::DataYaml;
use super::files::{File, folded};
use super::findings::Findings;
use super::listing::Listing;
use super::options::OpenOptions;
use super::yaml_splits::{self, YamlSplits};
use super::{coco, rows};
use crate::dataset::Format;
use crate::{Error, Result};

pub(super) struct Survey {
    /// The folder at which keys start.
    pub root: PathBuf,
    pub listing: Listing,
    pub format: Format,
    /// Whether the user named one label file, so that other images nearby are no surprise.
    pub is_one_file: bool,
    /// The YAML files that describe the dataset. One that defines the splits stands alone.
    pub yamls: Vec<DataYaml>,
    pub yaml_splits: Option<YamlSplits>,
}

pub(super) fn survey(
    path: &Path,
    options: &OpenOptions,
    findings: &mut Findings,
) -> Result<Survey> {
    let is_file = std::fs::metadata(path)
        .map_err(|cause| Error::file_caused_by(path, cause))?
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
    let labels = labels.or_else(|| is_file.then(|| path.to_owned()));
    let (label_file, label_folder) = match labels {
        Some(file) if file.is_file() => (Some(label_file(&file, &root)?), None),
        folder => (None, folder),
    };
    let names_folders = images.is_some() || label_folder.is_some();

    if let Some(file) = label_file.as_ref().filter(|file| file.is_yaml())
        && !names_folders
        && let Some(yaml) = DataYaml::read(file)?.filter(|yaml| !yaml.splits.is_empty())
    {
        return survey_yaml(yaml, findings);
    }

    let mut listing = Listing::of(&root)?;
    if let Some(images) = &images {
        listing.take_images(Listing::of(images)?);
    }
    if let Some(folder) = &label_folder {
        listing.take_labels(Listing::of(folder)?);
    }
    let is_one_file = label_file.is_some();
    let format = match label_file {
        Some(file) if file.is_yaml() => {
            listing.yaml = vec![file];
            Format::Yolo
        }
        Some(file) => {
            listing.json = vec![file];
            Format::Coco
        }
        None => {
            listing.check_label_links()?;
            settle_format(options.format, &listing, &root)?
        }
    };

    let mut yamls = match format {
        Format::Coco => Vec::new(),
        Format::Voc | Format::Yolo | Format::SixColumn | Format::ThreatFree => {
            read_yamls(&listing)?
        }
    };
    let mut yaml_splits = None;
    if format == Format::Yolo
        && !names_folders
        && let Some(defining) = DataYaml::defining(&yamls)?
    {
        let yaml = yamls.swap_remove(defining);
        let base = yaml_splits::base(&yaml, findings);
        yaml_splits = yaml_splits::resolve(&yaml, &base, &root, &mut listing, findings)?;
        yamls = vec![yaml];
    }
    Ok(Survey {
        root,
        listing,
        format,
        is_one_file,
        yamls,
        yaml_splits,
    })
}

/// A `data.yaml` that is opened itself may lie far from its dataset.
fn survey_yaml(yaml: DataYaml, findings: &mut Findings) -> Result<Survey> {
    let root = yaml_splits::base(&yaml, findings);
    let mut listing = if yaml_splits::has_place_in(&yaml, &root) {
        Listing::of(&root)?
    } else {
        Listing::default()
    };
    let yaml_splits = yaml_splits::resolve(&yaml, &root, &root, &mut listing, findings)?;
    if yaml_splits.is_none() && listing.folders.is_empty() {
        listing = Listing::of(&root)?;
    }
    listing.check_label_links()?;
    Ok(Survey {
        root,
        listing,
        format: Format::Yolo,
        is_one_file: true,
        yamls: vec![yaml],
        yaml_splits,
    })
}

fn read_yamls(listing: &Listing) -> Result<Vec<DataYaml>> {
    let read = listing.yaml.iter().map(DataYaml::read);
    read.filter_map(Result::transpose).collect()
}

fn label_file(path: &Path, root: &Path) -> Result<File> {
    let name = path.file_name().unwrap_or_default();
    let key = path.strip_prefix(root).unwrap_or(name.as_ref());
    let file = File {
        path: path.to_owned(),
        key: key.to_string_lossy().into_owned(),
    };
    if file.is_yaml() || file.has_extension(&["json"]) {
        Ok(file)
    } else {
        let cause = "give a dataset's folder, a COCO .json file or a YOLO .yaml file";
        Err(Error::file(path, cause))
    }
}

/// The folder of the dataset that a label file belongs to.
fn folder_of(file: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(file).map_err(|cause| Error::file_caused_by(file, cause))?;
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

fn settle_format(stated: Option<Format>, listing: &Listing, root: &Path) -> Result<Format> {
    if let Some(format) = stated.filter(|&format| format != Format::ThreatFree) {
        return Ok(format);
    }
    let refuse = |cause| Err(Error::file(root, cause));
    match (stated, &formats_present(listing)[..]) {
        (Some(threat_free), []) => Ok(threat_free),
        (Some(_), [format, ..]) => refuse(format!(
            "it holds {format} labels, so its images cannot be taken as threat-free"
        )),
        (None, &[format]) => Ok(format),
        (None, [first, second, ..]) => refuse(format!(
            "it holds both {first} and {second} labels; name the format to read"
        )),
        // The labels may lie elsewhere, where a `data.yaml` says.
        (None, []) if DataYaml::defining(&read_yamls(listing)?)?.is_some() => Ok(Format::Yolo),
        (None, []) => refuse(format!(
            "no labels found: there is no COCO file, and no .xml or .txt file shares its stem with \
             any of the {} images. If they hold no threats, say so with --threat-free or the format `threat-free`",
            listing.images.len()
        )),
    }
}

fn formats_present(listing: &Listing) -> Vec<Format> {
    let stems = LazyCell::new(|| {
        let images = listing.images.iter();
        HashSet::<String>::from_iter(images.map(|image| folded(image.stem())))
    });
    let has_image = |file: &&File| stems.contains(&folded(file.stem()));
    let mut found = Vec::new();
    found.extend(listing.xml.iter().find(has_image).map(|_| Format::Voc));
    found.extend(rows::detect(listing.text.iter().filter(has_image)));
    let alone = found.is_empty() && listing.xml.is_empty() && listing.text.is_empty();
    let is_coco = |file: &File| (alone && coco::is_presumed(file)) || coco::is_coco(file);
    if listing.json.iter().any(is_coco) {
        found.push(Format::Coco);
    }
    found
}
