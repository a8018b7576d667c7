//! A split and its records.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

#[cfg(feature = "loader")]
use crate::disk_cache::DiskCache;
use crate::{Error, Object, Result, Sample, Scan, Size, Source};

/// How COCO files name an image.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(untagged)]
pub enum ImageId {
    /// A number, as usual.
    Number(i64),
    /// Text that is not a number.
    Text(String),
}

impl std::fmt::Display for ImageId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => write!(f, "{text:?}"),
        }
    }
}

/// One image's labels, and where its pixels are.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Its id in a COCO file. In other formats, its stem if all of the split's are distinct
    /// numbers, and otherwise its position in the split, counted from 1.
    pub id: ImageId,
    /// The image's path within the dataset, with forward slashes.
    pub key: String,
    /// The image file.
    pub path: PathBuf,
    /// The size that the labels refer to.
    pub size: Size,
    /// The labels.
    pub objects: Vec<Object>,
}

impl Record {
    /// Decodes the image.
    ///
    /// # Errors
    ///
    /// If it cannot be decoded, or does not have the labels' size.
    pub fn image(&self) -> Result<Scan> {
        super::decode::read_sized(&self.path, Some(self.size))
    }
}

/// A part of a dataset, such as `train`. It is a [`Source`], and cheap to clone.
#[derive(Clone)]
pub struct Split {
    name: String,
    /// Another name by which it opens, such as its folder's.
    alias: Option<String>,
    records: Arc<Vec<Record>>,
    class_names: Arc<[String]>,
}

impl Split {
    pub(super) fn new(name: String, records: Vec<Record>, class_names: Arc<[String]>) -> Self {
        Self {
            name,
            alias: None,
            records: records.into(),
            class_names,
        }
    }

    pub(super) fn with_alias(self, alias: Option<String>) -> Self {
        Self { alias, ..self }
    }

    pub(super) fn alias(&self) -> Option<&str> {
        self.alias.as_deref()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its images' labels.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// The same split with only the records that `keep` accepts.
    #[must_use]
    pub fn filter(&self, mut keep: impl FnMut(&Record) -> bool) -> Self {
        let kept = self.records.iter().filter(|record| keep(record));
        Self {
            records: Arc::new(kept.cloned().collect()),
            ..self.clone()
        }
    }

    fn record(&self, index: usize) -> Result<&Record> {
        self.records.get(index).ok_or_else(|| {
            Error::invalid(
                format_args!("sample {index}"),
                format_args!("split {} has only {}", self.name, self.len()),
            )
        })
    }
}

impl Source for Split {
    fn len(&self) -> usize {
        self.records.len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        let record = self.record(index)?;
        Ok(Sample {
            image: record.image()?,
            objects: record.objects.clone(),
        })
    }

    #[cfg(feature = "loader")]
    fn load_cached(&self, index: usize, cache: &DiskCache) -> Result<Sample> {
        let record = self.record(index)?;
        Ok(Sample {
            image: super::decode::read_cached(&record.path, Some(record.size), cache)?,
            objects: record.objects.clone(),
        })
    }

    fn key(&self, index: usize) -> String {
        self.record(index)
            .map_or_else(|_| index.to_string(), |record| record.key.clone())
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        Ok(Cow::Borrowed(&self.record(index)?.objects))
    }

    fn class_names(&self) -> &[String] {
        &self.class_names
    }
}

impl std::fmt::Debug for Split {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Split")
            .field("name", &self.name)
            .field("images", &self.len())
            .finish()
    }
}
