//! The loader and its epochs.

use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

use bgmix::loader::{self, Element, LoaderOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::OrRaise;
use crate::bank::Bank;
use crate::plan::Plan;
use crate::source::Source;
use crate::transform::Transform;
use crate::unpack::{self, Labels, MaskForm};
use crate::{PATIENCE, users_source};

/// One of two types, by the type of the batch's values.
enum Typed<Float, Byte> {
    Float(Float),
    Byte(Byte),
}

#[pyclass(frozen, module = "bgmix._native")]
pub struct Loader(Typed<loader::Loader<f32>, loader::Loader<u8>>);

#[pymethods]
impl Loader {
    #[new]
    fn new(
        py: Python<'_>,
        source: &Source,
        transform: &Transform,
        bank: Option<&Bank>,
        options: &str,
        normalise: bool,
    ) -> PyResult<Self> {
        let options: LoaderOptions = serde_json::from_str(options).or_raise()?;
        let pipeline = transform.pipeline()?;
        let typed = py.detach(|| {
            if normalise {
                build(source, pipeline, bank, options).map(Typed::Float)
            } else {
                build(source, pipeline, bank, options).map(Typed::Byte)
            }
        });
        typed.map(Self).or_raise()
    }

    /// A loader that shares this one's cache.
    fn with_pipeline_from(&self, epoch: u64, transform: &Transform) -> PyResult<Self> {
        let pipeline = transform.pipeline()?.clone();
        Ok(Self(match &self.0 {
            Typed::Float(loader) => {
                Typed::Float(loader.clone().with_pipeline_from(epoch, pipeline))
            }
            Typed::Byte(loader) => Typed::Byte(loader.clone().with_pipeline_from(epoch, pipeline)),
        }))
    }

    /// Batches have masks if `masks` gives their stride and their margin.
    fn resume(
        &self,
        py: Python<'_>,
        epoch: u64,
        batch: usize,
        masks: Option<(NonZeroU32, f32)>,
    ) -> PyResult<Epoch> {
        let batches = py.detach(|| match &self.0 {
            Typed::Float(loader) => loader.resume(epoch, batch).map(Typed::Float),
            Typed::Byte(loader) => loader.resume(epoch, batch).map(Typed::Byte),
        });
        Ok(Epoch {
            batches: Mutex::new(Some(batches.or_raise()?)),
            masks: masks.map(|(stride, margin)| MaskForm::Bitmaps { stride, margin }),
            process: std::process::id(),
        })
    }

    fn classes(&self) -> Vec<String> {
        let bank = match &self.0 {
            Typed::Float(loader) => loader.bank(),
            Typed::Byte(loader) => loader.bank(),
        };
        bank.class_names().to_vec()
    }

    fn __len__(&self) -> usize {
        match &self.0 {
            Typed::Float(loader) => loader.batch_count(),
            Typed::Byte(loader) => loader.batch_count(),
        }
    }
}

fn build<T: Element>(
    source: &Source,
    pipeline: &bgmix::Pipeline,
    bank: Option<&Bank>,
    options: LoaderOptions,
) -> bgmix::Result<loader::Loader<T>> {
    let loader = loader::Loader::new(Arc::clone(&source.samples), pipeline.clone(), options)?;
    match bank {
        Some(Bank(bank)) => loader.with_bank(bank.clone()),
        None => Ok(loader),
    }
}

type Batches = Typed<loader::Epoch<f32>, loader::Epoch<u8>>;

#[pyclass(weakref, module = "bgmix._native")]
pub struct Epoch {
    batches: Mutex<Option<Batches>>,
    masks: Option<MaskForm>,
    /// The process that has the worker threads. A forked child has none to wait for.
    process: u32,
}

/// The images, and for each its index, size, labels and plan.
type Batch<'py> = (
    Bound<'py, PyAny>,
    Vec<(usize, (u32, u32), Labels<'py>, Plan)>,
);

#[pymethods]
impl Epoch {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Batch<'py>>> {
        if self.process != std::process::id() {
            return Err(PyValueError::new_err(
                "this epoch was started before a fork; start a new one in this process",
            ));
        }
        match self
            .batches
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
        {
            Some(Typed::Float(epoch)) => next(py, epoch, self.masks),
            Some(Typed::Byte(epoch)) => next(py, epoch, self.masks),
            None => Ok(None),
        }
    }

    /// Stops the threads. They may be waiting to run a user's source, so this lets go of the GIL.
    fn close(&mut self, py: Python<'_>) {
        let batches = std::mem::take(&mut self.batches);
        if self.process != std::process::id() {
            std::mem::forget(batches);
        } else if users_source::is_running_here() {
            // The garbage collector runs on one of the threads, which cannot wait for itself.
            std::thread::spawn(|| drop(batches));
        } else {
            py.detach(|| drop(batches));
        }
    }
}

impl Drop for Epoch {
    fn drop(&mut self) {
        Python::try_attach(|py| self.close(py));
    }
}

fn next<'py, T: Element + numpy::Element>(
    py: Python<'py>,
    epoch: &mut loader::Epoch<T>,
    masks: Option<MaskForm>,
) -> PyResult<Option<Batch<'py>>> {
    let loader::Batch {
        pixels,
        shape,
        size,
        items,
        ..
    } = loop {
        py.check_signals()?;
        match py.detach(|| epoch.next_within(PATIENCE)) {
            Poll::Pending => {}
            Poll::Ready(None) => return Ok(None),
            Poll::Ready(Some(batch)) => break batch.or_raise()?,
        }
    };
    let images = crate::arrays::hand_over(py, pixels, &shape)?;
    let items = items.into_iter().map(|item| {
        Ok((
            item.index,
            item.size.into(),
            unpack::to_arrays(py, &item.objects, size, masks)?,
            Plan(item.plan),
        ))
    });
    Ok(Some((images, items.collect::<PyResult<_>>()?)))
}
