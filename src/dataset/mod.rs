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
mod read;
pub(crate) mod segmentation;
mod split;
mod staging;
mod write;

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use augment::{Augment, Provenance, Summary};
pub use decode::read_image;
pub(crate) use read::json;
#[cfg(feature = "eval")]
pub(crate) use read::stem;
pub use read::{OpenOptions, Repair};
pub use split::{ImageId, Record, Split};
pub use write::Loss;

use crate::{Error, Problem, Result, Source};

/// A way of storing labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// One JSON file per split.
    Coco,
    /// One XML file per image.
    Voc,
    /// One text file per image, with normalised boxes or polygons.
    Yolo,
    /// One text file per image, with lines of `file class x1 y1 x2 y2`. It is read, not written.
    SixColumn,
}

impl Format {
    const ALL: [Self; 4] = [Self::Coco, Self::Voc, Self::Yolo, Self::SixColumn];
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Coco => "coco",
            Self::Voc => "voc",
            Self::Yolo => "yolo",
            Self::SixColumn => "six-column",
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
                format!("{name:?} is not coco, voc, yolo or six-column"),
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
    /// The folders that were read.
    folders: Vec<PathBuf>,
    format: Format,
    classes: Vec<Class>,
    splits: Vec<Split>,
    subsets: Vec<Split>,
    report: Report,
}

impl Dataset {
    /// Opens a folder, a COCO file or a `data.yaml`, and works out the format and the splits.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &OpenOptions::default())
    }

    /// Opens a dataset whose layout is unusual, or with other checks.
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
    pub fn split(&self, name: &str) -> Result<&Split> {
        let all = || self.splits.iter().chain(&self.subsets);
        let longer: Vec<_> = self
            .splits
            .iter()
            .filter(|split| {
                split
                    .name()
                    .to_lowercase()
                    .starts_with(&name.to_lowercase())
            })
            .collect();
        match (all().find(|split| split.name() == name), &longer[..]) {
            (Some(split), _) | (None, &[split]) => Ok(split),
            _ => Err(Error::invalid(
                "split",
                format!(
                    "{name:?} is not one of {:?}",
                    Vec::from_iter(all().map(Split::name))
                ),
            )),
        }
    }

    /// The named splits, or all of them if `names` is empty.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Split>> {
        if names.is_empty() {
            Ok(self.splits.iter().collect())
        } else {
            names.iter().map(|name| self.split(name)).collect()
        }
    }

    /// What was mended or passed over.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// Groups of images with identical pixels, each as its split and its index there. A group
    /// that spans splits leaks training images into a test. It decodes every image.
    pub fn duplicates(&self) -> Result<Vec<Vec<(&Split, usize)>>> {
        let images: Vec<_> = self
            .splits
            .iter()
            .flat_map(|split| (0..split.len()).map(move |index| (split, index)))
            .collect();
        let fingerprint = |&(split, index): &(&Split, usize)| {
            let image = split.records()[index].image()?;
            let mut hasher = DefaultHasher::new();
            image.bytes().hash(&mut hasher);
            Ok((image.size(), hasher.finish()))
        };
        let mut groups: HashMap<_, Vec<usize>> = HashMap::new();
        let fingerprints: Result<Vec<_>> =
            crate::threads::pool(0)?.install(|| images.par_iter().map(fingerprint).collect());
        for (position, fingerprint) in fingerprints?.into_iter().enumerate() {
            groups.entry(fingerprint).or_default().push(position);
        }
        let mut groups: Vec<_> = groups
            .into_values()
            .filter(|group| group.len() > 1)
            .collect();
        groups.sort();
        Ok(groups
            .iter()
            .map(|group| group.iter().map(|&position| images[position]).collect())
            .collect())
    }
}
