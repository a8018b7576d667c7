//! The output, once its images are written and its labels are still to be.

use crate::dataset::role::Role;
use crate::dataset::{Class, ImageId};
use crate::{Object, Size};

pub(crate) struct Contents<'a> {
    pub classes: &'a [Class],
    pub parts: &'a [Part],
    pub subsets: &'a [Subset],
}

/// One split of the output.
pub(crate) struct Part {
    /// Empty where there is no need to tell splits apart.
    pub folder: String,
    pub role: Option<Role>,
    pub is_augmented: bool,
    pub images: Vec<Written>,
}

impl Part {
    /// The image's path below the folder of all images, without its extension.
    pub fn stem_path(&self, image: &Written) -> String {
        match &self.folder[..] {
            "" => image.stem.clone(),
            folder => format!("{folder}/{}", image.stem),
        }
    }
}

/// Some of the images, each by its [`Part::stem_path`].
pub(crate) struct Subset {
    pub name: String,
    pub images: Vec<String>,
}

pub(crate) struct Written {
    /// The id that it had in the input, which a split that is copied keeps.
    pub id: Option<ImageId>,
    pub stem: String,
    pub extension: String,
    pub size: Size,
    pub channels: usize,
    pub objects: Vec<Object>,
}

impl Written {
    pub fn name(&self) -> String {
        format!("{}.{}", self.stem, self.extension)
    }
}
