//! Libraries of threat items: cut once, judged, and stored as pictures that people can look
//! through.
//!
//! ```
//! use bgmix::items::Library;
//! use bgmix::{prelude::*, synthetic::Bags};
//!
//! let folder = tempfile::tempdir()?;
//! let mut library = Library::default();
//! library.add_source(Bags::new(6, [200, 160], Seed::new(1))?)?;
//! library.save(folder.path())?;
//!
//! let bank = Library::open(folder.path())?.into_bank();
//! let mut bag = Bags::new(1, [440, 448], Seed::new(2))?.load(0)?;
//! let before = bag.objects.len();
//! ThreatProjection::default().apply_with(&mut bag, &bank, &mut Seed::new(1).rng(0, 0))?;
//! assert!(bag.objects.len() > before);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alone;
mod index;
mod read;
mod write;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

pub use self::index::{LIBRARY_VERSION, Rejected};
use crate::dataset::{Dataset, UniqueNames, stem};
use crate::sample::bank::shelf::{Shelf, StoredItem};
use crate::sample::item::{Donor, Item, ShowThrough};
use crate::{Bank, Error, PixelFormat, Rejection, Result, Source};

/// The folder of the items' pictures, which has a folder for each class.
const PICTURES: &str = "items";

/// The folder of contact sheets.
const SHEETS: &str = "sheets";

/// Threat items by class, and the objects that made none.
#[derive(Default)]
pub struct Library {
    classes: Vec<String>,
    /// The name of each class's folder.
    folders: Vec<String>,
    items: Vec<StoredItem>,
    rejected: Vec<Rejected>,
    show_through: Option<ShowThrough>,
    /// The names that folders and pictures have taken.
    folder_names: UniqueNames,
    picture_names: UniqueNames,
    /// The folders that were read, which the library must not be saved into.
    inputs: Vec<PathBuf>,
}

/// Opens a library, or else a dataset, as a bank. `split` names the dataset's split; by default it
/// is the training split, or the only one.
///
/// Also returns what opening a dataset mended or passed over.
///
/// # Errors
///
/// If the path is neither, or it is not clear which split to take.
pub fn open_bank(
    path: impl AsRef<Path>,
    split: Option<&str>,
) -> Result<(Bank, crate::dataset::Report)> {
    let path = path.as_ref();
    if !Library::is_at(path) {
        let dataset = Dataset::open(path)?;
        let bank = Bank::new(dataset.donor_split(split)?.clone());
        return Ok((bank, dataset.report().clone()));
    }
    if let Some(split) = split {
        return Err(Error::file(
            path,
            format!("it is a library, which has no split {split:?}"),
        ));
    }
    Ok((Library::open(path)?.into_bank(), Default::default()))
}

impl Library {
    /// Cuts and judges the objects of a dataset's split: by default the training split, or the only
    /// one.
    ///
    /// # Errors
    ///
    /// As for [`add_source`](Self::add_source), or if it is not clear which split to take.
    pub fn add_dataset(&mut self, dataset: &Dataset, split: Option<&str>) -> Result<()> {
        self.inputs.extend_from_slice(dataset.folders());
        self.add_source(dataset.donor_split(split)?.clone())
    }

    /// Cuts and judges every object of a source, on all cores. Classes are merged by name.
    ///
    /// # Errors
    ///
    /// If an image cannot be read, a class has no name, or the scans have energies.
    pub fn add_source(&mut self, source: impl Source + 'static) -> Result<()> {
        let bank = Bank::new(source);
        let cut_all = || {
            (0..bank.source().len())
                .into_par_iter()
                .map(|image| cut(&bank, image))
                .collect()
        };
        let outcomes: Result<Vec<Vec<Outcome>>> = crate::threads::pool(0)?.install(cut_all);
        let outcomes = outcomes?;
        if self.items.is_empty() {
            self.show_through = bank.show_through()?;
        }
        let classes = Vec::from_iter(bank.class_names().iter().map(|name| self.class(name)));
        for outcome in outcomes.into_iter().flatten() {
            let class = classes.get(outcome.class as usize).ok_or_else(|| {
                let cause = format!(
                    "class {} has no name, and a library sorts items by name",
                    outcome.class
                );
                Error::invalid(format_args!("image {:?}", outcome.image), cause)
            })?;
            self.add(*class, outcome.image, outcome.object, outcome.item);
        }
        Ok(())
    }

    /// The index of the class with this name, which is added if it is new.
    fn class(&mut self, name: &str) -> u32 {
        let known = self.classes.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.classes.push(name.to_owned());
            self.folders.push(self.folder_names.claim(name));
            self.classes.len() - 1
        }) as u32
    }

    /// The class that a folder of this name stands for, in any letter case.
    fn class_of_folder(&mut self, name: &str) -> u32 {
        let is_alike = |folder: &String| folder.to_lowercase() == name.to_lowercase();
        let known = self.folders.iter().position(is_alike);
        known.map_or_else(|| self.class(name), |class| class as u32)
    }

    fn add(&mut self, class: u32, image: String, object: usize, item: Result<Item, Rejection>) {
        match item {
            Ok(mut item) => {
                item.set_class(class);
                item.set_origin(&image, object);
                let file = self
                    .picture_names
                    .claim(&format!("{}_{object}", stem(&image)));
                let name = format!("{PICTURES}/{}/{file}.png", self.folders[class as usize]).into();
                self.items.push(StoredItem {
                    name,
                    image,
                    object,
                    item: Arc::new(item),
                });
            }
            Err(reason) => {
                let class = self.classes[class as usize].clone();
                self.rejected.push(Rejected {
                    image,
                    object,
                    class,
                    reason: reason.to_string(),
                });
            }
        }
    }

    /// Each class's name, with its number of items.
    pub fn counts(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::from_iter(self.classes.iter().map(|name| (name.as_str(), 0)));
        for label in self.items.iter().filter_map(|stored| stored.item.label()) {
            *counts
                .entry(&self.classes[label.class as usize])
                .or_default() += 1;
        }
        counts
    }

    /// The objects that made no item, each with the reason.
    pub fn rejected(&self) -> &[Rejected] {
        &self.rejected
    }

    /// The library as a bank for threat projection.
    pub fn into_bank(self) -> Bank {
        let names = self.items.iter().map(|stored| Arc::clone(&stored.name));
        let indices = names.zip(0..).collect();
        Bank::of_shelf(Shelf {
            classes: self.classes,
            items: self.items,
            indices,
            show_through: self.show_through,
        })
    }
}

impl std::fmt::Debug for Library {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Library")
            .field("items", &self.counts())
            .field("rejected", &self.rejected.len())
            .finish_non_exhaustive()
    }
}

/// What became of one object.
struct Outcome {
    image: String,
    object: usize,
    class: u32,
    item: Result<Item, Rejection>,
}

fn cut(bank: &Bank, image: usize) -> Result<Vec<Outcome>> {
    let source = bank.source();
    // Most scans of a large set may hold nothing, and need not be decoded.
    if source.objects(image)?.is_empty() {
        return Ok(Vec::new());
    }
    let key = source.key(image);
    let sample = bank.to_donor(&key, source.load(image)?)?;
    if sample.image.format().energies().is_some() {
        let cause = "a library holds pictures, not energies; use the source itself as the bank";
        return Err(Error::invalid(format_args!("image {key:?}"), cause));
    }
    let donor = Donor::new(sample, PixelFormat::RGB8);
    let mut outcomes = Vec::new();
    for ((object, cut), label) in bank.judge(&donor)?.into_iter().zip(&donor.sample().objects) {
        // A picture stands for one label.
        let alone = |item: Arc<Item>| Arc::into_inner(item).filter(|item| item.parts.len() == 1);
        let item = cut.and_then(|cut| alone(cut.item).ok_or(Rejection::Entangled));
        outcomes.push(Outcome {
            image: key.clone(),
            object,
            class: label.class,
            item,
        });
    }
    Ok(outcomes)
}
