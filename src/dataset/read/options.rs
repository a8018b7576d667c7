//! What a user can state about a dataset.

use std::path::PathBuf;

use crate::dataset::Format;

/// How to open a dataset. The default suits the usual layouts.
#[derive(Clone, Debug, Default)]
pub struct OpenOptions {
    /// The format, where a folder holds labels in several. [`Format::ThreatFree`] opens a folder
    /// that has no labels.
    pub format: Option<Format>,
    /// The folder of the images; a relative path starts at the dataset's folder.
    pub images: Option<PathBuf>,
    /// The folder of the labels, or a COCO file; a relative path starts at the dataset's folder.
    pub labels: Option<PathBuf>,
    /// Takes VOC boxes as 1-based and inclusive, so that `xmin` and `ymin` lose 1.
    pub voc_one_based: bool,
    /// Decodes every image now. Otherwise a damaged one is an error when it is loaded.
    pub verify_images: bool,
    /// Leaves out, whole, each image with a fault, rather than refusing the dataset. It decodes
    /// every image to find them.
    pub skip_invalid: bool,
}
