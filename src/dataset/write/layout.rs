//! The formats that are written, and where their files go.

use std::path::Path;

use super::contents::Contents;
use super::files::create_list;
use super::loss::{Loss, Losses};
use super::{coco, voc, yolo};
use crate::dataset::{Class, Format};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Coco,
    Voc,
    Yolo,
}

impl Layout {
    /// `None` for a format that is only read.
    pub fn of(format: Format) -> Option<Self> {
        match format {
            Format::Coco => Some(Self::Coco),
            Format::Voc => Some(Self::Voc),
            Format::Yolo => Some(Self::Yolo),
            Format::SixColumn | Format::ThreatFree => None,
        }
    }

    pub fn format(self) -> Format {
        match self {
            Self::Coco => Format::Coco,
            Self::Voc => Format::Voc,
            Self::Yolo => Format::Yolo,
        }
    }

    pub fn image_folder(self) -> &'static str {
        match self {
            Self::Coco | Self::Yolo => "images",
            Self::Voc => "JPEGImages",
        }
    }

    /// Names that a split's folder must not have.
    pub fn reserved_folders(self) -> &'static [&'static str] {
        match self {
            Self::Coco | Self::Voc => &[],
            Self::Yolo => &yolo::RESERVED_NAMES,
        }
    }

    pub fn check_classes(self, classes: &[Class]) -> Result<()> {
        match self {
            Self::Coco | Self::Yolo => Ok(()),
            Self::Voc => voc::check_classes(classes),
        }
    }

    /// Writes all labels below `root`. Returns the top-level entries, the one with the labels last.
    pub fn write_labels(
        self,
        root: &Path,
        contents: &Contents<'_>,
        losses: &mut Losses,
        notes: &mut Vec<String>,
    ) -> Result<Vec<&'static str>> {
        let count = contents.classes.len();
        let images = contents.parts.iter().flat_map(|part| &part.images);
        let mut classes = images
            .flat_map(|image| &image.objects)
            .map(|object| object.class);
        if let Some(class) = classes.find(|&class| class as usize >= count) {
            let cause = format!("an object has class {class}, but there are only {count} names");
            return Err(Error::invalid("classes", cause));
        }
        if self != Self::Coco {
            for (index, class) in (0..).zip(contents.classes) {
                losses.note(Loss::ClassId, class.id != index);
            }
        }

        let mut entries = Vec::new();
        let lists = match self {
            Self::Coco | Self::Yolo => "lists",
            Self::Voc => voc::LISTS,
        };
        for subset in contents.subsets {
            create_list(
                &root.join(format!("{lists}/{}.txt", subset.name)),
                &subset.images,
            )?;
        }
        if self != Self::Voc && !contents.subsets.is_empty() {
            entries.push(lists);
        }
        entries.extend(match self {
            Self::Coco => coco::write(root, contents, losses)?,
            Self::Voc => voc::write(root, contents, losses)?,
            Self::Yolo => yolo::write(root, contents, losses, notes)?,
        });
        Ok(entries)
    }
}
