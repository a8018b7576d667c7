//! Samples by index.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::Arc;

use bgmix::dataset::read_image;
use bgmix::loader::DiskCache;
use bgmix::{Bank, Object, Sample, Seed, synthetic};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;

use crate::OrRaise;
use crate::files::{Files, PackedFile};
use crate::labels::Packed;
use crate::unpack::{self, MaskForm, Unpacked};
use crate::users_source::UsersSource;

/// Samples by index, which also serve as a bank of donor images.
#[pyclass(frozen, module = "bgmix._native")]
pub struct Source {
    pub samples: Arc<dyn bgmix::Source>,
    pub bank: Bank,
}

impl Source {
    pub fn new(samples: impl bgmix::Source + 'static) -> Self {
        let samples: Arc<dyn bgmix::Source> = Arc::new(samples);
        Self {
            bank: Bank::new(Arc::clone(&samples)),
            samples,
        }
    }

    fn check(&self, index: usize) -> PyResult<usize> {
        if index < self.samples.len() {
            Ok(index)
        } else {
            Err(PyIndexError::new_err(format!(
                "{index} is past the source's {} samples",
                self.samples.len()
            )))
        }
    }
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn synthetic(
        len: usize,
        width: u32,
        height: u32,
        seed: u64,
    ) -> PyResult<(Self, [&'static str; 4])> {
        Ok((
            Self::new(synthetic::Bags::new(len, [width, height], Seed::new(seed)).or_raise()?),
            synthetic::CLASSES,
        ))
    }

    #[staticmethod]
    fn from_samples(samples: Vec<Packed<'_>>, classes: Vec<String>) -> PyResult<Self> {
        let samples = samples.iter().map(|packed| packed.to_sample(false));
        let samples: Vec<Sample> = samples.collect::<PyResult<_>>()?;
        Ok(Self::new(bgmix::Source::with_class_names(samples, classes)))
    }

    /// `load` takes an index, and returns a packed sample.
    #[staticmethod]
    fn from_callable(load: Py<PyAny>, len: usize, classes: Vec<String>, thread_safe: bool) -> Self {
        let source = UsersSource::new(load, len, thread_safe);
        Self::new(bgmix::Source::with_class_names(source, classes))
    }

    #[staticmethod]
    fn from_files(files: Vec<PackedFile<'_>>, classes: Vec<String>) -> PyResult<Self> {
        let source = Files::new(files)?;
        Ok(Self::new(bgmix::Source::with_class_names(source, classes)))
    }

    #[staticmethod]
    fn from_image(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        let image = py.detach(|| read_image(path)).or_raise()?;
        Ok(Self::new(vec![Sample::new(image, Vec::new()).or_raise()?]))
    }

    fn stating(&self, white_level: Option<f32>, has_alpha: Option<bool>) -> PyResult<Self> {
        let mut samples = Arc::clone(&self.samples);
        if let Some(level) = white_level {
            samples = Arc::new(bgmix::Source::with_white_level(samples, level).or_raise()?);
        }
        if let Some(has_alpha) = has_alpha {
            samples = Arc::new(bgmix::Source::with_alpha(samples, has_alpha));
        }
        Ok(Self::new(samples))
    }

    fn bank(&self) -> crate::bank::Bank {
        crate::bank::Bank(self.bank.clone())
    }

    /// Those of the first image. If it cannot be read, its own batch will say so.
    fn energies(&self, py: Python<'_>) -> Option<usize> {
        let first = (!self.samples.is_empty()).then(|| py.detach(|| self.samples.load(0)))?;
        first.ok()?.image.format().energies()
    }

    fn select(&self, indices: Vec<usize>) -> PyResult<Self> {
        indices
            .iter()
            .try_for_each(|&index| self.check(index).map(drop))?;
        Ok(Self::new(Selection {
            source: Arc::clone(&self.samples),
            indices,
        }))
    }

    fn keys(&self) -> Vec<String> {
        (0..self.samples.len())
            .map(|index| self.samples.key(index))
            .collect()
    }

    fn load<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Unpacked<'py>> {
        let index = self.check(index)?;
        let sample = py.detach(|| self.samples.load(index)).or_raise()?;
        let masks = sample.objects.iter().any(|object| object.mask.is_some());
        let masks = masks.then_some(MaskForm::FULL_SIZE);
        unpack::from_sample(py, sample, true, masks, false)
    }

    fn __len__(&self) -> usize {
        self.samples.len()
    }
}

struct Selection {
    source: Arc<dyn bgmix::Source>,
    indices: Vec<usize>,
}

impl bgmix::Source for Selection {
    fn len(&self) -> usize {
        self.indices.len()
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        self.source.load(self.indices[index])
    }

    fn load_cached(&self, index: usize, cache: &DiskCache) -> bgmix::Result<Sample> {
        self.source.load_cached(self.indices[index], cache)
    }

    fn key(&self, index: usize) -> String {
        self.source.key(self.indices[index])
    }

    fn objects(&self, index: usize) -> bgmix::Result<Cow<'_, [Object]>> {
        self.source.objects(self.indices[index])
    }

    fn class_names(&self) -> &[String] {
        self.source.class_names()
    }
}
