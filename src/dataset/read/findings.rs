//! The repairs and refusals that all formats share.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use crate::{BBox, Error, Problem, Size};

/// Something unambiguous that opening a dataset mends or passes over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Repair {
    /// A box stuck out of its image.
    ClippedBox,
    /// A box's corners were swapped.
    OrderedCorners,
    /// A label file had no image.
    LabelWithoutImage,
    /// An image had no label file, and so has no objects.
    ImageWithoutLabel,
    /// An `<object>` had no content.
    EmptyObject,
    /// A polygon had fewer than three corners. Its object is kept.
    DegeneratePolygon,
    /// A label file gave the same object again.
    RepeatedObject,
    /// An object's class was spelled differently elsewhere, as `knife` is from `Knife`.
    ClassSpelling,
    /// A YOLO row had keypoints. Its box is kept.
    Keypoints,
    /// A YOLO row had a score or a track id after its box, which is kept.
    ExtraColumn,
    /// A list of a split named an image that is not there.
    ListedWithoutImage,
}

impl Display for Repair {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::ClippedBox => "boxes clipped to their image",
            Self::OrderedCorners => "boxes whose swapped corners were ordered",
            Self::LabelWithoutImage => "label files without an image, passed over",
            Self::ImageWithoutLabel => "images without a label file, taken to have no objects",
            Self::EmptyObject => "empty objects, passed over",
            Self::DegeneratePolygon => "polygons with under three corners, passed over",
            Self::RepeatedObject => "repeated objects, kept once",
            Self::ClassSpelling => "objects whose class name was respelled to match the others",
            Self::Keypoints => "objects whose keypoints were not kept",
            Self::ExtraColumn => "objects whose sixth column, a score or a track id, was not kept",
            Self::ListedWithoutImage => "listed images that are absent, passed over",
        })
    }
}

#[derive(Default)]
pub(super) struct Findings {
    pub repairs: BTreeMap<Repair, usize>,
    pub problems: Vec<Problem>,
    pub notes: Vec<String>,
}

impl Findings {
    pub fn repaired(&mut self, repair: Repair, count: usize) {
        if count > 0 {
            *self.repairs.entry(repair).or_default() += count;
        }
    }

    pub fn refuse(&mut self, file: &Path, place: Option<String>, cause: impl Display) {
        self.problems.push(Problem {
            file: file.to_owned(),
            place,
            cause: cause.to_string(),
        });
    }

    /// The value, or `None` with the error kept as a problem of `file`.
    pub fn keep<T>(&mut self, file: &Path, result: crate::Result<T>) -> Option<T> {
        result
            .map_err(|error| self.problems.push(problem(file, error)))
            .ok()
    }

    pub fn absorb(&mut self, other: Self) {
        other
            .repairs
            .into_iter()
            .for_each(|(repair, count)| self.repaired(repair, count));
        self.problems.extend(other.problems);
        self.notes.extend(other.notes);
    }

    /// A box from its corners as they are written, ordered and clipped to the image.
    pub fn bbox(
        &mut self,
        corners @ [x1, y1, x2, y2]: [f64; 4],
        size: Size,
    ) -> Result<BBox, String> {
        /// Normalised values with few digits miss the image's edge by this much without being
        /// wrong.
        const ROUNDING: f32 = 0.01;
        let ordered = [x1.min(x2), y1.min(y2), x1.max(x2), y1.max(y2)];
        if x1 == x2 && y1 == y2 {
            return Err(format!(
                "box {corners:?} is a single point, so the object's position is lost"
            ));
        }
        let written =
            BBox::try_from(ordered.map(|edge| edge as f32)).map_err(|error| error.to_string())?;
        let clipped = written.clipped(size).ok_or_else(|| {
            format!(
                "box {:?} lies wholly outside the {}×{} image",
                written.xyxy(),
                size[0],
                size[1]
            )
        })?;
        self.repaired(Repair::OrderedCorners, (ordered != corners).into());
        let mut edges = written.xyxy().into_iter().zip(clipped.xyxy());
        let stuck_out = edges.any(|(before, after)| (before - after).abs() > ROUNDING);
        self.repaired(Repair::ClippedBox, stuck_out.into());
        Ok(clipped)
    }
}

/// An error as a problem of the file that it names, or else of `file`.
pub(crate) fn problem(file: &Path, error: Error) -> Problem {
    match error {
        Error::File { path, cause } => Problem {
            file: path,
            place: None,
            cause: cause.to_string(),
        },
        other => Problem {
            file: file.to_owned(),
            place: None,
            cause: other.to_string(),
        },
    }
}

pub(super) fn line(number: usize) -> Option<String> {
    Some(format!("line {number}"))
}
