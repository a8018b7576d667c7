//! The native half of the `bgmix` Python package. It converts arguments, and holds no
//! augmentation logic.

mod arrays;
mod bank;
mod dataset;
mod labels;
mod loader;
mod plan;
mod source;
mod transform;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// Raises the crate's errors as Python's.
trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for bgmix::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            // PyO3 picks the subclass of `OSError` by the kind.
            bgmix::Error::File { .. } => {
                let kind = error.io_kind().unwrap_or(std::io::ErrorKind::Other);
                std::io::Error::new(kind, error.to_string()).into()
            }
            bgmix::Error::Sample { .. } => PyRuntimeError::new_err(error.to_string()),
            _ => PyValueError::new_err(error.to_string()),
        })
    }
}

impl<T> OrRaise<T> for serde_json::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| PyValueError::new_err(error.to_string()))
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        bank::Bank,
        dataset::open_dataset,
        loader::{Epoch, Loader},
        plan::Plan,
        source::Source,
        transform::Transform,
    };
}
