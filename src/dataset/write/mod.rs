//! Writing a dataset: where its files go, and its images and labels.

mod coco;
mod voc;
mod yolo;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufWriter, Write};
use std::path::Path;

use image::codecs::png::{CompressionType, FilterType, PngEncoder};

use super::{Class, Format};
use crate::{Depth, Error, Object, Result, Scan, Size};

/// Something that the output's format cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Loss {
    /// An object's mask; its box is kept.
    Mask,
    /// An object's crowd flag; it is written as one object.
    CrowdFlag,
    /// An object's difficult flag.
    DifficultFlag,
    /// A class's id; its index is used.
    ClassId,
    /// A box that is not the bounds of its mask; the mask is kept.
    BoxBesideMask,
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Mask => "masks reduced to boxes",
            Self::CrowdFlag => "crowd regions written as single objects",
            Self::DifficultFlag => "difficult flags lost",
            Self::ClassId => "class ids replaced by their order",
            Self::BoxBesideMask => "boxes replaced by their mask's bounds",
        })
    }
}

/// How often each [`Loss`] occurred.
#[derive(Default)]
pub(super) struct Losses(pub BTreeMap<Loss, usize>);

impl Losses {
    fn note(&mut self, loss: Loss, occurred: bool) {
        if occurred {
            *self.0.entry(loss).or_default() += 1;
        }
    }
}

/// A written image, whose labels are still to be written.
pub(super) struct Written {
    pub stem: String,
    pub extension: &'static str,
    pub size: Size,
    pub channels: usize,
    pub objects: Vec<Object>,
}

impl Written {
    pub fn name(&self) -> String {
        format!("{}.{}", self.stem, self.extension)
    }
}

/// One split of the output. `folder` is empty where there is no need to tell splits apart.
pub(super) struct Part {
    pub folder: String,
    pub images: Vec<Written>,
}

impl Format {
    pub(super) fn image_folder(self) -> &'static str {
        if self == Self::Voc {
            "JPEGImages"
        } else {
            "images"
        }
    }
}

/// Creates a file and its folders. It never replaces one.
pub(super) fn create(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<fs::File>) -> Result<(), Box<dyn std::error::Error>>,
) -> Result<()> {
    let attempt = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = BufWriter::with_capacity(1 << 16, fs::File::create_new(path)?);
        write(&mut file)?;
        Ok::<_, Box<dyn std::error::Error>>(file.flush()?)
    };
    attempt().map_err(|cause| Error::file(path, cause))
}

fn create_text(path: &Path, text: &str) -> Result<()> {
    create(path, |file| Ok(file.write_all(text.as_bytes())?))
}

/// Writes an image losslessly at its own depth, and returns the extension that this took.
pub(super) fn image(scan: Scan, folder: &Path, stem: &str) -> Result<&'static str> {
    let extension = if scan.format().depth() == Depth::F32 {
        "tiff"
    } else {
        "png"
    };
    let image = scan.into_dynamic()?;
    create(
        &folder.join(format!("{stem}.{extension}")),
        |file| match extension {
            "png" => Ok(image.write_with_encoder(PngEncoder::new_with_quality(
                file,
                CompressionType::Fast,
                FilterType::Adaptive,
            ))?),
            _ => Ok(image.write_to(file, image::ImageFormat::Tiff)?),
        },
    )?;
    Ok(extension)
}

/// Writes all labels below `root`. Returns the top-level entries, the one with the labels last.
pub(super) fn labels(
    root: &Path,
    format: Format,
    classes: &[Class],
    parts: &[Part],
    losses: &mut Losses,
) -> Result<&'static [&'static str]> {
    let mut objects = parts
        .iter()
        .flat_map(|part| &part.images)
        .flat_map(|image| &image.objects);
    if let Some(object) = objects.find(|object| object.class as usize >= classes.len()) {
        return Err(Error::invalid(
            "classes",
            format!(
                "an object has class {}, but there are only {} names",
                object.class,
                classes.len()
            ),
        ));
    }
    if format != Format::Coco {
        (0..)
            .zip(classes)
            .for_each(|(index, class)| losses.note(Loss::ClassId, class.id != index));
    }
    match format {
        Format::Yolo => yolo::write(root, classes, parts, losses),
        Format::Voc => voc::write(root, classes, parts, losses),
        _ => coco::write(root, classes, parts),
    }
}
