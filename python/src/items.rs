//! Making a library of threat items.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use serde_json::json;

use crate::OrRaise;
use crate::dataset::Dataset;
use crate::source::Source;

#[pyclass(module = "bgmix._native")]
pub struct Library(bgmix::items::Library);

#[pymethods]
impl Library {
    #[new]
    fn new() -> Self {
        Self(bgmix::items::Library::default())
    }

    fn add_dataset(&mut self, py: Python<'_>, dataset: &Dataset, split: &str) -> PyResult<()> {
        py.detach(|| self.0.add_dataset(&dataset.0, Some(split)))
            .or_raise()
    }

    fn add_source(&mut self, py: Python<'_>, source: &Source) -> PyResult<()> {
        py.detach(|| self.0.add_source(Arc::clone(&source.samples)))
            .or_raise()
    }

    fn add_alone(&mut self, py: Python<'_>, folder: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.add_alone(folder)).or_raise()
    }

    /// Returns, as JSON, the number of items of each class and the objects that made none.
    fn save(&self, py: Python<'_>, out: PathBuf) -> PyResult<String> {
        py.detach(|| self.0.save(out)).or_raise()?;
        Ok(json!({"counts": self.0.counts(), "rejected": self.0.rejected()}).to_string())
    }
}
