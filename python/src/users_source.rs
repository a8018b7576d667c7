//! A source that is written in Python, and runs on the loader's threads.

use std::cell::Cell;
use std::error::Error as _;
use std::io;
use std::sync::{Mutex, PoisonError};

use bgmix::{Error, Sample, Source};
use pyo3::prelude::*;

use crate::labels::Packed;

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is inside a user's source.
pub fn is_running_here() -> bool {
    IS_RUNNING.get()
}

pub struct UsersSource {
    load: Py<PyAny>,
    len: usize,
    /// Lets one thread at a time load and copy a sample. Take it only without the GIL.
    turn: Option<Mutex<()>>,
}

impl UsersSource {
    pub fn new(load: Py<PyAny>, len: usize, thread_safe: bool) -> Self {
        let turn = (!thread_safe).then(Mutex::default);
        Self { load, len, turn }
    }

    fn call(&self, py: Python<'_>, index: usize) -> io::Result<Sample> {
        let was_running = IS_RUNNING.replace(true);
        let packed = self.load.bind(py).call1((index,));
        let sample = packed.and_then(|packed| packed.extract::<Packed<'_>>()?.to_sample(false));
        IS_RUNNING.set(was_running);
        sample.map_err(|exception| {
            let message = exception.to_string();
            io::Error::other(Raised { message, exception })
        })
    }
}

impl Source for UsersSource {
    fn len(&self) -> usize {
        self.len
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        let turn = self.turn.as_ref();
        let _turn = turn.map(|turn| turn.lock().unwrap_or_else(PoisonError::into_inner));
        let sample = Python::try_attach(|py| self.call(py, index));
        Ok(sample.ok_or_else(|| Error::invalid("source", "Python is shutting down"))??)
    }
}

/// What a user's source raised. Its message is read at once, so that showing it takes no GIL.
#[derive(Debug)]
struct Raised {
    message: String,
    exception: PyErr,
}

impl std::fmt::Display for Raised {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Raised {}

/// The exception of a user's source that led to `error`, if one did.
pub fn exception_behind(error: &Error) -> Option<&PyErr> {
    std::iter::successors(error.source(), |&error| error.source()).find_map(|error| {
        let inner = error.downcast_ref::<io::Error>()?.get_ref()?;
        Some(&inner.downcast_ref::<Raised>()?.exception)
    })
}
