//! Donor images, with their classes matched.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;

use crate::OrRaise;

#[pyclass(frozen, module = "bgmix._native")]
pub struct Bank(pub bgmix::Bank);

#[pymethods]
impl Bank {
    /// A library or a dataset, and what opening it mended.
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, split: Option<&str>) -> PyResult<(Self, String)> {
        let (bank, report) = py
            .detach(|| bgmix::items::open_bank(path, split))
            .or_raise()?;
        Ok((Self(bank), report.to_string()))
    }

    fn adapted(
        &self,
        py: Python<'_>,
        white_level: Option<f32>,
        exclude: Vec<String>,
        rename: BTreeMap<String, String>,
        classes: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let adapt = || {
            let mut bank = self.0.clone();
            if let Some(level) = white_level {
                bank = bank.with_white_level(level)?;
            }
            for name in exclude {
                bank = bank.with_excluded(&name)?;
            }
            bank = bank.with_renamed(rename)?;
            match classes {
                Some(names) => bank.for_classes(&names),
                None => Ok(bank),
            }
        };
        py.detach(adapt).map(Self).or_raise()
    }

    fn is_library(&self) -> bool {
        self.0.is_library()
    }

    fn classes(&self) -> Vec<String> {
        self.0.class_names().to_vec()
    }
}
