//! Datasets on disk: COCO, VOC, YOLO, and the six-column text of OPIXray and HiXray.
//!
//! ```
//! use bgmix::dataset::{Augment, Dataset, Format};
//! use bgmix::{prelude::*, synthetic};
//!
//! let folder = tempfile::tempdir()?;
//! let bags = synthetic::Bags::new(4, [160, 120], Seed::new(1))?;
//! let to_yolo = Augment { format: Some(Format::Yolo), ..Augment::default() };
//! to_yolo.run_source(bags, &synthetic::CLASSES, &BackgroundMixup::default(), folder.path())?;
//!
//! let dataset = Dataset::open(folder.path())?;
//! assert_eq!(dataset.classes()[0].name, "Knife");
//! let sample = dataset.splits()[0].load(3)?;
//! assert_eq!(sample.image.size(), [160, 120]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod augment;
mod decode;
mod inspection;
mod pixels;
mod read;
mod role;
pub(crate) mod segmentation;
mod split;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use augment::{Augment, Provenance, Summary};
pub use decode::read_image;
#[cfg(feature = "loader")]
pub use decode::read_image_cached;
pub use inspection::{Census, Inspection, PixelFindings};
pub use pixels::{PixelRange, PixelSurvey};
pub use read::{OpenOptions, Repair};
pub(crate) use read::{json, stem};
pub use split::{ImageId, Record, Split};
pub use write::Loss;
#[cfg(feature = "items")]
pub(crate) use {
    augment::Staging, augment::UniqueNames, read::is_image, write::create as create_file,
};

use crate::{Error, MAX_PIXELS, Problem, Result};

/// The largest image as four `f32` channels, with as much again for a decoder's own use.
const MAX_IMAGE_BYTES: u64 = MAX_PIXELS * 32;

/// Any library's error, on its way to becoming the source of an [`Error::File`].
type AnyError = Box<dyn std::error::Error + Send + Sync>;

/// A way of storing labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One JSON file per split.
    Coco,
    /// One XML file per image.
    Voc,
    /// One text file per image, with normalised boxes or polygons.
    Yolo,
    /// One text file per image, with lines of `file class x1 y1 x2 y2`. It is read, not written.
    SixColumn,
    /// Images alone, of bags that hold no threat. It is never guessed, and is not written.
    ThreatFree,
}

impl Format {
    const ALL: [Self; 5] = [
        Self::Coco,
        Self::Voc,
        Self::Yolo,
        Self::SixColumn,
        Self::ThreatFree,
    ];
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Coco => "coco",
            Self::Voc => "voc",
            Self::Yolo => "yolo",
            Self::SixColumn => "six-column",
            Self::ThreatFree => "threat-free",
        })
    }
}

impl std::str::FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let format = Self::ALL
            .into_iter()
            .find(|format| format.to_string().eq_ignore_ascii_case(name));
        format.ok_or_else(|| {
            Error::invalid(
                "format",
                format!("{name:?} is not coco, voc, yolo, six-column or threat-free"),
            )
        })
    }
}

/// A kind of object. [`Object::class`](crate::Object::class) is its index in [`Dataset::classes`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Class {
    /// COCO's category id; in other formats, the index.
    pub id: i64,
    /// Its name.
    pub name: String,
}

impl Class {
    /// Classes with these names, and their indices as ids.
    pub fn numbered(names: impl IntoIterator<Item = impl Into<String>>) -> Vec<Self> {
        (0..)
            .zip(names)
            .map(|(id, name)| Self {
                id,
                name: name.into(),
            })
            .collect()
    }
}

/// What opening a dataset mended or passed over.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// How often each repair was made.
    pub repairs: BTreeMap<Repair, usize>,
    /// The faults of the images that [`OpenOptions::skip_invalid`] left out.
    pub left_out: Vec<Problem>,
    /// Anything else worth knowing, such as a split that is named but absent.
    pub notes: Vec<String>,
}

/// One line for each finding.
impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.repairs
            .iter()
            .try_for_each(|(repair, count)| writeln!(f, "{repair}: {count}"))?;
        self.left_out
            .iter()
            .try_for_each(|problem| writeln!(f, "left out: {problem}"))?;
        self.notes
            .iter()
            .try_for_each(|note| writeln!(f, "note: {note}"))
    }
}

/// A dataset's labels, with its images still on disk.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The folders that were read, those behind links included.
    folders: Vec<PathBuf>,
    format: Format,
    classes: Vec<Class>,
    class_names: Arc<[String]>,
    splits: Vec<Split>,
    subsets: Vec<Split>,
    set_aside: Vec<read::SetAside>,
    /// The keys of COCO's images and categories that nothing here holds.
    unread_keys: BTreeSet<String>,
    report: Report,
}

impl Dataset {
    /// Opens a folder, a COCO file or a `data.yaml`, and works out the format and the splits.
    ///
    /// # Errors
    ///
    /// If it holds no labels, or labels with faults that cannot be repaired without guessing. All
    /// such faults are listed together, as [`Error::Problems`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// Opens a dataset whose layout is unusual, or with other checks.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        let path = path.as_ref();
        crate::threads::pool(0)?.install(|| read::open(path, options))
    }

    /// The format of its labels.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its classes.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// Its splits, by name. A dataset without any has one called `all`.
    pub fn splits(&self) -> &[Split] {
        &self.splits
    }

    /// Parts of the splits that lists of images name, such as OPIXray's occlusion levels.
    pub fn subsets(&self) -> &[Split] {
        &self.subsets
    }

    /// The split or subset with this name, or else the only split whose name starts with it:
    /// `val` finds `valid` or `val2017`.
    ///
    /// A split of a `data.yaml` also opens by its folder's name. So does a folder of images that
    /// belongs to no split, which the [`report`](Self::report) lists.
    ///
    /// # Errors
    ///
    /// If nothing has this name, or a folder that belongs to no split has faults.
    pub fn split(&self, name: &str) -> Result<&Split> {
        let all = || self.splits.iter().chain(&self.subsets);
        let only_longer = || {
            let start = name.to_lowercase();
            let mut longer = (self.splits.iter())
                .filter(|split| split.name().to_lowercase().starts_with(&start));
            longer.next().filter(|_| longer.next().is_none())
        };
        let found = all()
            .find(|split| split.name() == name)
            .or_else(|| all().find(|split| split.alias() == Some(name)))
            .or_else(only_longer);
        if let Some(split) = found {
            return Ok(split);
        }
        if let Some(folder) = self.set_aside.iter().find(|folder| folder.is_called(name)) {
            return folder.open(&self.class_names);
        }
        let names = Vec::from_iter(all().map(Split::name));
        Err(Error::invalid(
            "split",
            format!("{name:?} is not one of {names:?}"),
        ))
    }

    /// The named splits, or all of them if `names` is empty.
    ///
    /// # Errors
    ///
    /// As for [`split`](Self::split).
    pub fn select(&self, names: &[String]) -> Result<Vec<&Split>> {
        if names.is_empty() {
            Ok(self.splits.iter().collect())
        } else {
            names.iter().map(|name| self.split(name)).collect()
        }
    }

    /// The split to take donor images and items from: the named one, or else the training split, or
    /// else the only one.
    ///
    /// # Errors
    ///
    /// If there is no such split, or several.
    pub fn donor_split(&self, name: Option<&str>) -> Result<&Split> {
        if let Some(name) = name {
            return self.split(name);
        }
        let is_training =
            |split: &&Split| role::Role::of(split.name()) == Some(role::Role::Training);
        match (
            &Vec::from_iter(self.splits.iter().filter(is_training))[..],
            &self.splits[..],
        ) {
            (&[split], _) | ([], [split]) => Ok(split),
            _ => {
                let names = Vec::from_iter(self.splits.iter().map(Split::name));
                let cause = format!("it is not clear which of {names:?} is for training; name one");
                Err(Error::invalid("split", cause))
            }
        }
    }

    /// The folders that were read.
    #[cfg(feature = "items")]
    pub(crate) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// What was mended or passed over.
    pub fn report(&self) -> &Report {
        &self.report
    }
}
