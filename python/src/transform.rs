//! The base class of all transforms.

use std::sync::OnceLock;

use bgmix::{InPlace, Needs, Pipeline, Seed, Transform as _, WhiteUse};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::bank::Bank;
use crate::labels::{self, Packed};
use crate::plan::Plan;
use crate::unpack::Unpacked;
use crate::{OrRaise, arrays};

/// The base of all transforms. Python subclasses it, so that `apply` costs no Python frame.
#[pyclass(frozen, subclass, module = "bgmix._native")]
pub struct Transform(OnceLock<Pipeline>);

impl Transform {
    pub fn pipeline(&self) -> PyResult<&Pipeline> {
        self.0
            .get()
            .ok_or_else(|| PyTypeError::new_err("the transform's __init__ has not run"))
    }
}

pub fn seed_or_draw(py: Python<'_>, seed: Option<u64>) -> PyResult<Seed> {
    seed.map_or_else(
        || py.import("bgmix._seed")?.call_method0("draw")?.extract(),
        Ok,
    )
    .map(Seed::new)
}

#[pymethods]
impl Transform {
    #[new]
    #[pyo3(signature = (*_args, **_keywords))]
    fn new(_args: &Bound<'_, PyTuple>, _keywords: Option<&Bound<'_, PyDict>>) -> Self {
        Self(OnceLock::new())
    }

    fn _configure(&self, json: &str) -> PyResult<()> {
        self.0
            .set(Pipeline::from_json(json).or_raise()?)
            .map_err(|_| PyTypeError::new_err("a transform cannot be changed"))
    }

    /// Transform `image` in place, without the GIL, and return the plan.
    ///
    /// `image` is H×W or H×W×C, of uint8, uint16 or float32, and `boxes` is N×4 as x1, y1, x2, y2.
    /// The same `seed`, `epoch` and `index` give the same bytes as in Rust. Without a seed, one is
    /// drawn from PyTorch's generator if PyTorch is imported, and otherwise from NumPy's.
    ///
    /// `white_level` is the value of white, such as 4095 for 12-bit scans. Two channels are two
    /// energies and four are RGBA, unless `has_alpha` says otherwise.
    #[pyo3(signature = (image, boxes=None, seed=None, epoch=0, index=0, *, bgr=false, white_level=None, has_alpha=None))]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn apply(
        &self,
        image: &Bound<'_, PyAny>,
        boxes: Option<&Bound<'_, PyAny>>,
        seed: Option<u64>,
        epoch: u64,
        index: u64,
        bgr: bool,
        white_level: Option<f32>,
        has_alpha: Option<bool>,
    ) -> PyResult<Plan> {
        let pipeline = self.pipeline()?;
        let boxes = labels::boxes(boxes)?;
        let seed = seed_or_draw(image.py(), seed)?;
        let mut rng = seed.rng(epoch, index);
        let meaning = arrays::Channels { bgr, has_alpha };
        arrays::paint(image, meaning, |mut canvas| match white_level {
            Some(level) => {
                pipeline
                    .clone()
                    .with_white_level(level)?
                    .apply(&mut canvas, &boxes, &mut rng)
            }
            None => pipeline.apply(&mut canvas, &boxes, &mut rng),
        })
        .map(Plan)
    }

    fn _call<'py>(
        &self,
        py: Python<'py>,
        packed: Packed<'py>,
        key: (Option<u64>, u64, u64),
        bank: Option<&Bank>,
        bgr: bool,
    ) -> PyResult<(Unpacked<'py>, Plan)> {
        let pipeline = self.pipeline()?;

        let mut rng = seed_or_draw(py, key.0)?.rng(key.1, key.2);
        packed.with_sample(bgr, |mut sample| {
            let plan = py.detach(|| match bank {
                Some(Bank(bank)) => pipeline.apply_with(&mut sample, bank, &mut rng),
                None => pipeline.apply_sample(&mut sample, &mut rng),
            });
            let plan = Plan(plan.or_raise()?);
            Ok((packed.unpack_alike(sample, bgr)?, plan))
        })
    }

    fn _config_in_full(&self) -> PyResult<String> {
        self.pipeline()?.to_json().or_raise()
    }

    /// Whether it takes donor images or items from a bank.
    #[getter]
    fn needs_bank(&self) -> PyResult<bool> {
        Ok(self.pipeline()?.needs() == Needs::Bank)
    }

    /// The white level that the config states, if it does.
    #[getter]
    fn white_level(&self) -> PyResult<Option<f32>> {
        Ok(match self.pipeline()?.white_use() {
            WhiteUse::Stated(level) => Some(level),
            _ => None,
        })
    }

    #[staticmethod]
    fn _read(path: std::path::PathBuf) -> PyResult<String> {
        Pipeline::read_config(path).or_raise()
    }
}
