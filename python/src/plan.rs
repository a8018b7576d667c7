//! Plans.

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyType};

use crate::bank::Bank;
use crate::labels::{self, Packed};
use crate::unpack::Unpacked;
use crate::{OrRaise, arrays};

/// Everything that a transform did to one image. `Plan(json)` reads a stored one, as text or a dict.
///
/// Indexing it reads the JSON's keys: `plan["ops"]`.
#[pyclass(frozen, eq, module = "bgmix")]
#[derive(PartialEq)]
pub struct Plan(pub bgmix::Plan);

#[pymethods]
impl Plan {
    #[new]
    fn new(json: &Bound<'_, PyAny>) -> PyResult<Self> {
        let text: String = if json.is_instance_of::<PyString>() {
            json.extract()?
        } else {
            let writer = json.py().import("bgmix._json")?;
            writer.call_method1("to_json", (json,))?.extract()?
        };
        serde_json::from_str(&text).or_raise().map(Self)
    }

    /// The plan as JSON, as Rust writes it.
    fn to_json(&self) -> PyResult<String> {
        serde_json::to_string(&self.0).or_raise()
    }

    /// The plan as plain Python values.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        py.import("json")?.call_method1("loads", (self.to_json()?,))
    }

    /// The operations, as dicts.
    #[getter]
    fn ops<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.__getitem__(py, "ops")
    }

    /// Why something that was drawn was left out.
    #[getter]
    fn skipped(&self) -> Vec<String> {
        self.0.skipped.clone()
    }

    /// Whether any pixel may have changed.
    #[getter]
    fn changes_pixels(&self) -> bool {
        self.0.changes().pixels
    }

    /// Whether the image's size changed, or where its points lie.
    #[getter]
    fn changes_geometry(&self) -> bool {
        self.0.changes().geometry
    }

    /// Whether any box or mask, or the list of objects, may have changed.
    #[getter]
    fn changes_labels(&self) -> bool {
        self.0.changes().labels
    }

    /// The 2×3 matrix that takes `(x, y, 1)` in the original image to the output.
    #[getter]
    fn matrix<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        PyArray1::from_slice(py, self.0.matrix().as_flattened()).reshape([2, 3])
    }

    /// Replay, in place, a plan that keeps size and labels. `bgmix.replay` takes any plan.
    #[pyo3(signature = (image, *, bgr=false, has_alpha=None))]
    fn apply(&self, image: &Bound<'_, PyAny>, bgr: bool, has_alpha: Option<bool>) -> PyResult<()> {
        arrays::paint(image, arrays::Channels { bgr, has_alpha }, |mut canvas| {
            self.0.apply(&mut canvas)
        })
    }

    /// Map N×4 boxes, such as detections, back to the original image, and clip them.
    ///
    /// A box that lies wholly outside, as on padding, becomes all zeros.
    fn to_original<'py>(&self, boxes: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let mapped: Vec<_> = labels::boxes(Some(boxes))?
            .into_iter()
            .map(|bbox| self.0.to_original(bbox).map_or([0.0; 4], bgmix::BBox::xyxy))
            .collect();
        PyArray1::from_slice(boxes.py(), mapped.as_flattened()).reshape([mapped.len(), 4])
    }

    fn _replay<'py>(
        &self,
        py: Python<'py>,
        packed: Packed<'py>,
        bank: Option<&Bank>,
        bgr: bool,
    ) -> PyResult<Unpacked<'py>> {
        let mut sample = packed.to_sample(bgr)?;
        py.detach(|| self.0.apply_sample(&mut sample, bank.map(|bank| &bank.0)))
            .or_raise()?;
        packed.unpack_alike(sample, bgr)
    }

    fn __getitem__<'py>(&self, py: Python<'py>, key: &str) -> PyResult<Bound<'py, PyAny>> {
        self.to_dict(py)?.get_item(key)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (String,))> {
        Ok((py.get_type::<Self>(), (self.to_json()?,)))
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("Plan('{}')", self.to_json()?))
    }
}
