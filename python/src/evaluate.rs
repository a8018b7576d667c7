//! Scoring detections.

use std::path::PathBuf;

use bgmix::eval::{self, CategoryIds, Detection, Evaluation, Results};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::labels::PackedObjects;
use crate::source::Source;
use crate::{OrRaise, Reported};

/// One image's detections, and their scores.
type PackedDetections<'py> = (PackedObjects<'py>, Vec<f64>);

/// One split's detections.
#[derive(FromPyObject)]
enum Found<'py> {
    File(PathBuf),
    Arrays(Vec<PackedDetections<'py>>),
}

#[pyclass(frozen, module = "bgmix._native")]
pub struct Evaluator(eval::Evaluator);

#[pymethods]
impl Evaluator {
    #[new]
    fn new(masks: bool, false_alarm_rates: Option<Vec<f64>>) -> Self {
        let default = eval::Evaluator::default();
        Self(eval::Evaluator {
            masks,
            false_alarm_rates: false_alarm_rates.unwrap_or(default.false_alarm_rates),
        })
    }

    /// Also returns notes on how the files were read.
    fn evaluate(
        &self,
        py: Python<'_>,
        dataset: &Dataset,
        results: Vec<(Option<String>, Found<'_>)>,
        category_ids: Option<&str>,
    ) -> PyResult<(Reported, Vec<String>)> {
        let ids = category_ids.map(str::parse::<CategoryIds>);
        let ids = ids.transpose().or_raise()?;
        let mut notes = Vec::new();
        let mut splits = Vec::new();
        for (name, found) in results {
            let split = dataset.one_split(name).or_raise()?;
            let detections = match found {
                Found::File(path) => {
                    let read = py.detach(|| Results::read(path, dataset.0.classes(), split, ids));
                    let read = read.or_raise()?;
                    notes.extend(read.notes);
                    read.detections
                }
                Found::Arrays(images) => {
                    let sizes = split.records().iter().map(|record| record.size);
                    check_mask_sizes(&images, sizes.map(Ok))?;
                    to_detections(&images)?
                }
            };
            splits.push((split, detections));
        }
        let splits = Vec::from_iter(splits.iter().map(|(split, found)| (*split, &found[..])));
        let evaluation = py.detach(|| self.0.evaluate_with_subsets(&dataset.0, &splits));
        Ok((report(&evaluation.or_raise()?)?, notes))
    }

    fn evaluate_source(
        &self,
        py: Python<'_>,
        source: &Source,
        images: Vec<PackedDetections<'_>>,
    ) -> PyResult<Reported> {
        if self.0.masks {
            let size = |index| Ok(py.detach(|| source.samples.load(index))?.image.size());
            check_mask_sizes(&images, (0..source.samples.len()).map(size))?;
        }
        let detections = to_detections(&images)?;
        let evaluation = py.detach(|| self.0.evaluate_source(&source.samples, &detections));
        report(&evaluation.or_raise()?)
    }
}

/// Masks at a model's own size would score low, with nothing to say why.
fn check_mask_sizes(
    images: &[PackedDetections<'_>],
    sizes: impl Iterator<Item = bgmix::Result<bgmix::Size>>,
) -> PyResult<()> {
    for (index, ((objects, scores), size)) in images.iter().zip(sizes).enumerate() {
        let size @ [width, height] = size.or_raise()?;
        let other = objects.mask_size().filter(|&own| own != size);
        if let Some([own_width, own_height]) = other.filter(|_| !scores.is_empty()) {
            return Err(PyValueError::new_err(format!(
                "image {index} is {width}×{height}, but its detections' masks are {own_width}×{own_height}"
            )));
        }
    }
    Ok(())
}

fn to_detections(images: &[PackedDetections<'_>]) -> PyResult<Vec<Vec<Detection>>> {
    let of_image = |(objects, scores): &PackedDetections<'_>| {
        let objects = objects.to_objects(objects.mask_size().unwrap_or_default())?;
        let detect = |(object, &score): (bgmix::Object, _)| Detection {
            mask: object.mask,
            ..Detection::new(object.bbox, object.class, score)
        };
        Ok(objects.into_iter().zip(scores).map(detect).collect())
    };
    let named = |(index, image): (usize, &PackedDetections<'_>)| {
        of_image(image).map_err(|error: PyErr| {
            let cause = Python::attach(|py| error.value(py).to_string());
            PyValueError::new_err(format!("the detections of image {index}: {cause}"))
        })
    };
    images.iter().enumerate().map(named).collect()
}

fn report(evaluation: &Evaluation) -> PyResult<Reported> {
    let json = serde_json::to_string(evaluation).or_raise()?;
    Ok((json, evaluation.to_string()))
}
