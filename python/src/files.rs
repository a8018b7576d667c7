//! Image files whose labels another tool has read.

use std::borrow::Cow;
use std::path::PathBuf;

use bgmix::dataset::{read_image, read_image_cached};
use bgmix::loader::DiskCache;
use bgmix::{Error, Object, Sample, Scan, Size, Source};
use pyo3::prelude::*;

use crate::labels::PackedObjects;

/// An image's path, the size that its labels refer to, and the labels.
pub type PackedFile<'py> = (PathBuf, Size, PackedObjects<'py>);

struct File {
    path: PathBuf,
    size: Size,
    objects: Vec<Object>,
}

impl File {
    fn label(&self, image: Scan) -> bgmix::Result<Sample> {
        if image.size() != self.size {
            let [width, height] = image.size();
            let [stated_width, stated_height] = self.size;
            let cause = format!(
                "it is {width}×{height}, but its labels are for {stated_width}×{stated_height}"
            );
            return Err(Error::file(&self.path, cause));
        }
        Sample::new(image, self.objects.clone())
    }
}

pub struct Files(Vec<File>);

impl Files {
    pub fn new(files: Vec<PackedFile<'_>>) -> PyResult<Self> {
        let unpack = |(path, size, objects): PackedFile<'_>| {
            let objects = objects.to_objects(size)?;
            Ok(File {
                path,
                size,
                objects,
            })
        };
        let files = files.into_iter().map(unpack);
        files.collect::<PyResult<_>>().map(Self)
    }
}

impl Source for Files {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        let file = &self.0[index];
        file.label(read_image(&file.path)?)
    }

    fn load_cached(&self, index: usize, cache: &DiskCache) -> bgmix::Result<Sample> {
        let file = &self.0[index];
        file.label(read_image_cached(&file.path, cache)?)
    }

    fn key(&self, index: usize) -> String {
        self.0[index].path.display().to_string()
    }

    fn objects(&self, index: usize) -> bgmix::Result<Cow<'_, [Object]>> {
        Ok(Cow::Borrowed(&self.0[index].objects))
    }
}
