//! The native half of the `bgmix` Python package. It converts arguments, and holds no
//! augmentation logic.

mod arrays;
mod augment;
mod bank;
mod dataset;
mod evaluate;
mod files;
mod items;
mod labels;
mod loader;
mod plan;
mod preview;
mod source;
mod transform;
mod unpack;
mod users_source;

use std::time::Duration;

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// How long Ctrl-C may go unnoticed.
const PATIENCE: Duration = Duration::from_millis(50);

/// A result as JSON, and as text to print.
type Reported = (String, String);

/// Raises the crate's errors as Python's.
trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for bgmix::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| {
            let raised = match error {
                // PyO3 picks the subclass of `OSError` by the kind.
                bgmix::Error::File { .. } => {
                    let kind = error.io_kind().unwrap_or(std::io::ErrorKind::Other);
                    std::io::Error::new(kind, error.to_string()).into()
                }
                bgmix::Error::Sample { .. } | bgmix::Error::Io(_) => {
                    PyRuntimeError::new_err(error.to_string())
                }
                _ => PyValueError::new_err(error.to_string()),
            };
            if let Some(cause) = users_source::exception_behind(&error) {
                Python::attach(|py| raised.set_cause(py, Some(cause.clone_ref(py))));
            }
            raised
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
        augment::Augment,
        bank::Bank,
        dataset::Dataset,
        evaluate::Evaluator,
        items::Library,
        loader::{Epoch, Loader},
        plan::Plan,
        preview::preview,
        source::Source,
        transform::Transform,
    };
}
