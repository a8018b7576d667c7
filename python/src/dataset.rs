//! Datasets on disk.

use std::path::PathBuf;

use bgmix::dataset::{self, Format, OpenOptions, Split};
use pyo3::prelude::*;

use crate::source::Source;
use crate::{OrRaise, Reported};

/// The fields of [`OpenOptions`], from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Reading {
    format: Option<String>,
    images: Option<PathBuf>,
    labels: Option<PathBuf>,
    voc_one_based: bool,
    skip_invalid: bool,
    verify_images: bool,
}

/// A dataset with all of its splits.
#[pyclass(frozen, module = "bgmix._native")]
pub struct Dataset(pub dataset::Dataset);

impl Dataset {
    /// The split with this name; without one, the only split.
    pub fn one_split(&self, name: Option<String>) -> bgmix::Result<&Split> {
        match &self.0.select(name.as_slice())?[..] {
            &[only] => Ok(only),
            all => {
                let names = Vec::from_iter(all.iter().map(|split| split.name()));
                let cause = format!("name one of {names:?}");
                Err(bgmix::Error::invalid("split", cause))
            }
        }
    }
}

pub fn parse_format(name: Option<&str>) -> PyResult<Option<Format>> {
    name.map(str::parse::<Format>).transpose().or_raise()
}

#[pymethods]
impl Dataset {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, reading: Reading) -> PyResult<Self> {
        let options = OpenOptions {
            format: parse_format(reading.format.as_deref())?,
            images: reading.images,
            labels: reading.labels,
            voc_one_based: reading.voc_one_based,
            skip_invalid: reading.skip_invalid,
            verify_images: reading.verify_images,
        };
        let dataset = py.detach(|| dataset::Dataset::open_with(path, &options));
        dataset.map(Self).or_raise()
    }

    /// A split's own name, and its samples.
    fn split(&self, name: Option<String>) -> PyResult<(String, Source)> {
        let split = self.one_split(name).or_raise()?;
        Ok((split.name().to_owned(), Source::new(split.clone())))
    }

    fn training_split(&self) -> PyResult<&str> {
        Ok(self.0.donor_split(None).or_raise()?.name())
    }

    /// The classes' ids and names.
    fn classes(&self) -> Vec<(i64, String)> {
        let classes = self.0.classes().iter();
        classes
            .map(|class| (class.id, class.name.clone()))
            .collect()
    }

    /// What opening it mended or passed over.
    fn report(&self) -> String {
        self.0.report().to_string()
    }

    fn inspect(&self, py: Python<'_>, decode: bool) -> PyResult<Reported> {
        let inspection = py.detach(|| self.0.inspect(decode)).or_raise()?;
        let json = serde_json::to_string(&inspection).or_raise()?;
        Ok((json, inspection.to_string()))
    }
}
