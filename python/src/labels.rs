//! Boxes, classes and masks as arrays, and back.

use bgmix::{Attributes, BBox, Mask, Object, Sample, Size};
use numpy::prelude::*;
use numpy::{Element, PyArray1, PyArray2, PyArray3, PyReadonlyArray1, PyReadonlyArray3};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::{OrRaise, arrays};

/// Boxes from any N×4 array or list, as `x1, y1, x2, y2`.
pub fn boxes(boxes: Option<&Bound<'_, PyAny>>) -> PyResult<Vec<BBox>> {
    fn rows<T: Element + Copy>(
        array: &Bound<'_, PyAny>,
        to_f32: fn(T) -> f32,
    ) -> Option<Vec<[f32; 4]>> {
        let array = array
            .cast::<PyArray2<T>>()
            .ok()
            .filter(|array| array.shape()[1] == 4 && array.is_aligned())?
            .try_readonly()
            .ok()?;
        Some(
            array
                .as_array()
                .outer_iter()
                .map(|row| std::array::from_fn(|edge| to_f32(row[edge])))
                .collect(),
        )
    }

    let Some(boxes) = boxes else {
        return Ok(Vec::new());
    };
    // The common forms first, since asking NumPy to convert takes a microsecond.
    let plain = if boxes.is_instance_of::<PyList>() {
        boxes.extract().ok()
    } else {
        rows(boxes, |edge: f32| edge).or_else(|| rows(boxes, |edge: f64| edge as f32))
    };
    let corners = match plain {
        Some(corners) => corners,
        None => {
            let array = boxes
                .py()
                .import("numpy")?
                .call_method1("asarray", (boxes, "float32"))?;
            let shape: Vec<usize> = array.getattr("shape")?.extract()?;
            let empty = (shape.first() == Some(&0)).then(Vec::new);
            rows(&array, |edge: f32| edge).or(empty).ok_or_else(|| {
                PyValueError::new_err(format!("boxes must have the shape N×4, not {shape:?}"))
            })?
        }
    };
    corners
        .into_iter()
        .map(BBox::try_from)
        .collect::<bgmix::Result<_>>()
        .or_raise()
}

/// An image and its labels as `bgmix._sample.pack` leaves them.
#[derive(FromPyObject)]
pub struct Packed<'py>(
    Bound<'py, PyAny>,
    Option<Bound<'py, PyAny>>,
    Option<PyReadonlyArray1<'py, i64>>,
    Option<PyReadonlyArray3<'py, u8>>,
    Option<PyReadonlyArray1<'py, bool>>,
    Option<String>,
    Option<f32>,
    Option<bool>,
);

impl Packed<'_> {
    pub fn is_flat(&self) -> PyResult<bool> {
        Ok(self.0.getattr("ndim")?.extract::<usize>()? == 2)
    }

    pub fn has_masks(&self) -> bool {
        self.3.is_some()
    }

    pub fn to_sample(&self, bgr: bool) -> PyResult<Sample> {
        let Self(image, bboxes, classes, masks, crowd, attributes, white_level, has_alpha) = self;
        let mut image = arrays::to_scan(image, bgr)?;
        if let Some(level) = *white_level {
            image = image.with_white_level(level).or_raise()?;
        }
        if let Some(has_alpha) = *has_alpha {
            image = image.with_alpha(has_alpha);
        }
        let attributes = attributes
            .as_deref()
            .map(serde_json::from_str::<Vec<Attributes>>);
        let attributes = attributes.transpose().or_raise()?;
        let attributes_shape = attributes.as_ref().map(|each| [each.len()]);
        let bboxes = boxes(bboxes.as_ref())?;
        let size @ [width, height] = image.size();
        let shapes = [
            (
                "attributes",
                attributes_shape.as_ref().map(|shape| &shape[..]),
            ),
            ("labels", classes.as_ref().map(|array| array.shape())),
            ("crowd", crowd.as_ref().map(|array| array.shape())),
            ("masks", masks.as_ref().map(|array| array.shape())),
        ];
        for (name, shape) in shapes {
            let all = [bboxes.len(), height as usize, width as usize];
            if let Some(shape) = shape.filter(|&shape| shape != &all[..shape.len()]) {
                return Err(PyValueError::new_err(format!(
                    "{name} have the shape {shape:?}, but the boxes and the image need {:?}",
                    &all[..shape.len()]
                )));
            }
        }
        let object = |(index, bbox): (usize, BBox)| {
            let label = classes
                .as_ref()
                .map_or(0, |classes| classes.as_array()[index]);
            let class = label
                .try_into()
                .map_err(|_| PyValueError::new_err(format!("label {label} is outside 0..2**32")))?;
            let pixels = width as usize * height as usize;
            let mask = masks
                .as_ref()
                .map(|masks| {
                    Mask::from_bitmap(&masks.as_slice()?[index * pixels..][..pixels], size)
                        .or_raise()
                })
                .transpose()?;
            Ok(Object {
                mask,
                crowd: crowd.as_ref().is_some_and(|crowd| crowd.as_array()[index]),
                attributes: attributes
                    .as_ref()
                    .map(|each| each[index].clone())
                    .unwrap_or_default(),
                ..Object::new(bbox, class)
            })
        };
        Ok(Sample {
            objects: bboxes
                .into_iter()
                .enumerate()
                .map(object)
                .collect::<PyResult<_>>()?,
            image,
        })
    }
}

/// Boxes, labels, masks, crowd flags, indices in the input, visible fractions, and the attributes
/// as JSON if there are any.
pub type Labels<'py> = (
    Bound<'py, PyArray2<f32>>,
    Bound<'py, PyArray1<i64>>,
    Option<Bound<'py, PyArray3<u8>>>,
    Bound<'py, PyArray1<bool>>,
    Bound<'py, PyArray1<i64>>,
    Bound<'py, PyArray1<f32>>,
    Option<String>,
);

/// With `masks`, the size of their image. An object without a mask then gets its box as one.
pub fn to_arrays<'py>(
    py: Python<'py>,
    objects: &[Object],
    masks: Option<Size>,
) -> PyResult<Labels<'py>> {
    let bitmaps = |size @ [width, height]: Size| {
        let shape = [objects.len(), height as usize, width as usize];
        let mut bitmaps: Vec<u8> = Vec::new();
        let reserved = bitmaps.try_reserve_exact(shape.iter().product());
        reserved.map_err(|_| {
            PyMemoryError::new_err(format!("there is no memory for masks of {shape:?}"))
        })?;
        objects
            .iter()
            .for_each(|object| bitmaps.extend(object.to_bitmap(size)));
        PyArray1::from_vec(py, bitmaps).reshape(shape)
    };
    let kept = |object: &Object| object.origin.kept().map_or(-1, |index| index as i64);
    let attributes = || objects.iter().map(|object| &object.attributes);
    let any_attributes = attributes().any(|each| !each.is_empty());
    let as_json = any_attributes.then(|| serde_json::to_string(&Vec::from_iter(attributes())));
    Ok((
        PyArray1::from_iter(py, objects.iter().flat_map(|object| object.bbox.xyxy()))
            .reshape([objects.len(), 4])?,
        PyArray1::from_iter(py, objects.iter().map(|object| object.class.into())),
        masks.map(bitmaps).transpose()?,
        PyArray1::from_iter(py, objects.iter().map(|object| object.crowd)),
        PyArray1::from_iter(py, objects.iter().map(kept)),
        PyArray1::from_iter(py, objects.iter().map(|object| object.visible.fraction())),
        as_json.transpose().or_raise()?,
    ))
}

/// An image, its labels, its white level and whether it has alpha.
pub type Unpacked<'py> = (Bound<'py, PyAny>, Labels<'py>, Option<f32>, bool);

pub fn from_sample(
    py: Python<'_>,
    sample: Sample,
    flat: bool,
    masks: bool,
    bgr: bool,
) -> PyResult<Unpacked<'_>> {
    let labels = to_arrays(py, &sample.objects, masks.then_some(sample.image.size()))?;
    let white_level = sample.image.white_level();
    let has_alpha = sample.image.format().has_alpha();
    let image = arrays::from_scan(py, sample.image, flat, bgr)?;
    Ok((image, labels, white_level, has_alpha))
}
