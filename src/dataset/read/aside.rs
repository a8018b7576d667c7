//! Folders of images that belong to no split. They are reported, and read only if one is named.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::files::File;
use super::findings::Findings;
use super::parsed::{self, Parsed};
use super::rows::{self, Yolo};
use crate::dataset::{Split, decode};
use crate::{Error, Result};

/// The images of one folder that no split holds.
#[derive(Clone, Debug)]
pub(crate) struct SetAside {
    /// Each image, with its label file if it has one. Only YOLO leaves labelled images out.
    images: Vec<(File, Option<File>)>,
    yolo: Yolo,
    split: OnceLock<Split>,
}

impl SetAside {
    /// One for each folder.
    pub(super) fn by_folder<'a>(
        images: impl Iterator<Item = (&'a File, Option<&'a File>)>,
        yolo: Yolo,
    ) -> Vec<Self> {
        let mut folders: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for (image, label) in images {
            let files = (image.clone(), label.cloned());
            folders.entry(image.folder()).or_default().push(files);
        }
        let set_aside = |images| Self {
            images,
            yolo,
            split: OnceLock::new(),
        };
        folders.into_values().map(set_aside).collect()
    }

    pub(super) fn first_image(&self) -> &File {
        &self.images[0].0
    }

    pub(super) fn is_labelled(&self) -> bool {
        self.images.iter().any(|(_, label)| label.is_some())
    }

    /// The folder with a slash at its end, which no split's name has.
    pub fn name(&self) -> String {
        match self.first_image().folder() {
            "" => "./".to_owned(),
            folder => format!("{folder}/"),
        }
    }

    /// Whether `name` is its folder, or the name that the folder would have as a split.
    pub fn is_called(&self, name: &str) -> bool {
        self.name().trim_end_matches('/') == name.trim_end_matches('/')
            || self.first_image().split() == name
    }

    /// Reads the images' sizes and labels, the first time that it is called.
    pub fn open(&self, class_names: &Arc<[String]>) -> Result<&Split> {
        if let Some(split) = self.split.get() {
            return Ok(split);
        }
        let read = |(image, label): &(File, Option<File>)| {
            let mut findings = Findings::default();
            let parsed = match label {
                Some(label) => rows::read_yolo(label, image, self.yolo, &mut findings),
                None => decode::read_size(&image.path, None).map(|size| Parsed {
                    size,
                    ..Parsed::default()
                }),
            };
            let record = findings.keep(&image.path, parsed).map(|mut parsed| {
                parsed.remove_repeats();
                parsed.into_record(image)
            });
            (record, findings.problems)
        };
        let (records, problems): (Vec<_>, Vec<_>) =
            crate::threads::pool(0)?.install(|| self.images.par_iter().map(read).unzip());
        let problems = problems.concat();
        if !problems.is_empty() {
            return Err(Error::Problems(problems));
        }
        let mut records: Vec<_> = records.into_iter().flatten().collect();
        parsed::number(&mut records);
        let name = self.first_image().split();
        Ok(self
            .split
            .get_or_init(|| Split::new(name, records, Arc::clone(class_names))))
    }
}

/// Tells the user which folders were passed over.
pub(super) fn report(folders: &[SetAside], findings: &mut Findings) {
    /// More would bury the other findings.
    const SHOWN: usize = 10;
    for (labelled, kind) in [(false, "without labels"), (true, "that no split names")] {
        let alike: Vec<_> = folders
            .iter()
            .filter(|folder| folder.is_labelled() == labelled)
            .collect();
        let mut names: Vec<String> = alike
            .iter()
            .take(SHOWN)
            .map(|folder| format!("{} ({})", folder.name(), folder.images.len()))
            .collect();
        if alike.len() > SHOWN {
            names.push(format!("and {} more folders", alike.len() - SHOWN));
        }
        if !names.is_empty() {
            findings.notes.push(format!(
                "images {kind} are passed over, unless their folder is named as the split: {}",
                names.join(", ")
            ));
        }
    }
}
