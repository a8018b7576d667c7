//! What a dataset holds, and what is wrong with it.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::{Dataset, PixelRange, Split};
use crate::Result;

/// A dataset's splits, classes, sizes and problems. It displays as a report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    /// The name of the labels' format.
    pub format: String,
    /// The names of the classes.
    pub classes: Vec<String>,
    /// COCO's category id of each class; in other formats, its index.
    pub class_ids: Vec<i64>,
    /// What opening the dataset mended or passed over, a line each.
    pub findings: Vec<String>,
    /// What each split holds.
    pub splits: Vec<Census>,
    /// What each subset holds.
    pub subsets: Vec<Census>,
    /// What decoding the images showed, if they were decoded.
    pub pixels: Option<PixelFindings>,
}

/// What one split holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Census {
    /// The split's name.
    pub name: String,
    /// The number of images.
    pub images: usize,
    /// How many of them have no object.
    pub empty_images: usize,
    /// The number of objects of each class.
    pub objects_by_class: Vec<usize>,
    /// How many objects have a mask.
    pub masks: usize,
    /// The least and the greatest width.
    pub widths: [u32; 2],
    /// The least and the greatest height.
    pub heights: [u32; 2],
}

/// What decoding a dataset's images showed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct PixelFindings {
    /// A line for each pixel format that occurs, with its range of values.
    pub ranges: Vec<String>,
    /// The keys of each group of identical images.
    pub duplicates: Vec<Vec<String>>,
    /// Those groups that span splits.
    pub leaks: Vec<Vec<String>>,
}

impl Dataset {
    /// Counts what the dataset holds. With `decode`, it also [surveys](Self::survey_pixels) the
    /// images, unless there are only labels.
    ///
    /// # Errors
    ///
    /// If an image cannot be decoded.
    pub fn inspect(&self, decode: bool) -> Result<Inspection> {
        let census = |split| Census::of(split, self.classes.len());
        let mut records = self.splits.iter().flat_map(Split::records);
        let has_pixels = decode && records.any(|record| record.path.exists());
        Ok(Inspection {
            format: self.format.to_string(),
            classes: self.class_names.to_vec(),
            class_ids: self.classes.iter().map(|class| class.id).collect(),
            findings: self.report.to_string().lines().map(String::from).collect(),
            splits: self.splits.iter().map(census).collect(),
            subsets: self.subsets.iter().map(census).collect(),
            pixels: has_pixels.then(|| PixelFindings::of(self)).transpose()?,
        })
    }
}

impl Census {
    fn of(split: &Split, classes: usize) -> Self {
        let records = split.records();
        let objects = || records.iter().flat_map(|record| &record.objects);
        let mut objects_by_class = vec![0; classes];
        objects().for_each(|object| objects_by_class[object.class as usize] += 1);
        let range = |axis: usize| {
            let sides = records.iter().map(|record| record.size[axis]);
            [sides.clone().min(), sides.max()].map(Option::unwrap_or_default)
        };
        let empty = records.iter().filter(|record| record.objects.is_empty());
        Self {
            name: split.name().to_owned(),
            images: records.len(),
            empty_images: empty.count(),
            objects_by_class,
            masks: objects().filter(|object| object.mask.is_some()).count(),
            widths: range(0),
            heights: range(1),
        }
    }
}

impl PixelFindings {
    fn of(dataset: &Dataset) -> Result<Self> {
        let survey = dataset.survey_pixels()?;
        let keys = |group: &Vec<(&Split, usize)>| {
            let key = |&(split, index): &(&Split, usize)| split.records()[index].key.clone();
            group.iter().map(key).collect()
        };
        let spans_splits = |group: &&Vec<(&Split, usize)>| {
            BTreeSet::from_iter(group.iter().map(|(split, _)| split.name())).len() > 1
        };
        let leaks = survey.duplicates.iter().filter(spans_splits);
        Ok(Self {
            ranges: survey.ranges.iter().map(describe).collect(),
            duplicates: survey.duplicates.iter().map(keys).collect(),
            leaks: leaks.map(keys).collect(),
        })
    }
}

fn describe(range: &PixelRange) -> String {
    let format = range.format;
    let channels = match (format.energies(), format.colors(), format.has_alpha()) {
        (Some(count), ..) => format!("{count} energies"),
        (None, 1, false) => "grey".to_owned(),
        (None, 1, true) => "grey with alpha".to_owned(),
        (None, _, false) => "RGB".to_owned(),
        (None, _, true) => "RGBA".to_owned(),
    };
    let depth = format!("{:?}", format.depth()).to_lowercase();
    format!(
        "{} images of {depth} {channels}, with values from {} to {}",
        range.images, range.lowest, range.highest
    )
}

impl Display for Inspection {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} labels, {} classes", self.format, self.classes.len())?;
        for finding in &self.findings {
            write!(f, "\n{finding}")?;
        }
        for (kind, all) in [("split", &self.splits), ("subset", &self.subsets)] {
            for census in all {
                self.write_census(f, kind, census)?;
            }
        }
        self.pixels.iter().try_for_each(|pixels| pixels.fmt(f))
    }
}

impl Inspection {
    fn write_census(&self, f: &mut Formatter<'_>, kind: &str, census: &Census) -> fmt::Result {
        let Census {
            name,
            images,
            empty_images,
            objects_by_class,
            masks,
            widths: [narrowest, widest],
            heights: [lowest, highest],
        } = census;
        let objects: usize = objects_by_class.iter().sum();
        write!(f, "\n\n{kind} {name}: ")?;
        write!(f, "{images} images ({empty_images} without objects), ")?;
        write!(f, "{objects} objects ({masks} with masks)")?;
        write!(f, "\n  widths {narrowest} to {widest}, ")?;
        write!(f, "heights {lowest} to {highest}")?;
        let classes = self.classes.iter().zip(&self.class_ids);
        for ((name, id), count) in classes.zip(objects_by_class) {
            write!(f, "\n  {count:>8}  {} (id {id})", name.escape_debug())?;
        }
        Ok(())
    }
}

impl Display for PixelFindings {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "\n\npixels")?;
        for range in &self.ranges {
            write!(f, "\n  {range}")?;
        }
        let groups = self.duplicates.len();
        write!(f, "\n\n{groups} groups of identical images; ")?;
        write!(f, "{} leak across splits", self.leaks.len())?;
        for keys in &self.leaks {
            write!(f, "\n  {}", keys.join(" = "))?;
        }
        Ok(())
    }
}
