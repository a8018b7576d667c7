//! Samples and their labels as arrays for Python.

use std::num::NonZeroU32;

use bgmix::{BBox, Object, Polygon, Sample, Size};
use numpy::prelude::*;
use numpy::{PyArray1, PyArray2};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

use crate::{OrRaise, arrays};

/// How Python gets masks. An object without one has its box as one.
#[derive(Clone, Copy)]
pub enum MaskForm {
    /// N×H×W, `stride` times smaller than the image, and grown by `margin` of its pixels.
    Bitmaps { stride: NonZeroU32, margin: f32 },
    /// For each object a list of K×2 arrays.
    Polygons,
}

impl MaskForm {
    pub const FULL_SIZE: Self = Self::Bitmaps {
        stride: NonZeroU32::MIN,
        margin: 0.0,
    };
}

/// Boxes, labels, masks, crowd flags, indices in the input, visible fractions, whether each has a
/// mask of its own, and the attributes as JSON if there are any.
pub type Labels<'py> = (
    Bound<'py, PyArray2<f32>>,
    Bound<'py, PyArray1<i64>>,
    Option<Bound<'py, PyAny>>,
    Bound<'py, PyArray1<bool>>,
    Bound<'py, PyArray1<i64>>,
    Bound<'py, PyArray1<f32>>,
    Bound<'py, PyArray1<bool>>,
    Option<String>,
);

/// `size` is that of the objects' image.
pub fn to_arrays<'py>(
    py: Python<'py>,
    objects: &[Object],
    size: Size,
    masks: Option<MaskForm>,
) -> PyResult<Labels<'py>> {
    let masks = masks.map(|form| match form {
        MaskForm::Bitmaps { stride, margin } => bitmaps(py, objects, size, stride, margin),
        MaskForm::Polygons => polygons(py, objects, size),
    });
    let kept = |object: &Object| object.origin.kept().map_or(-1, |index| index as i64);
    let attributes = || objects.iter().map(|object| &object.attributes);
    let any_attributes = attributes().any(|each| !each.is_empty());
    let as_json = any_attributes.then(|| serde_json::to_string(&Vec::from_iter(attributes())));
    Ok((
        PyArray1::from_iter(py, objects.iter().flat_map(|object| object.bbox.xyxy()))
            .reshape([objects.len(), 4])?,
        PyArray1::from_iter(py, objects.iter().map(|object| object.class.into())),
        masks.transpose()?,
        PyArray1::from_iter(py, objects.iter().map(|object| object.crowd)),
        PyArray1::from_iter(py, objects.iter().map(kept)),
        PyArray1::from_iter(py, objects.iter().map(|object| object.visible.fraction())),
        PyArray1::from_iter(py, objects.iter().map(|object| object.mask.is_some())),
        as_json.transpose().or_raise()?,
    ))
}

fn bitmaps<'py>(
    py: Python<'py>,
    objects: &[Object],
    size: Size,
    stride: NonZeroU32,
    margin: f32,
) -> PyResult<Bound<'py, PyAny>> {
    let reduced @ [width, height] = size.map(|side| side / stride);
    let shape = [objects.len(), height as usize, width as usize];
    let mut bitmaps: Vec<u8> = Vec::new();
    let reserved = bitmaps.try_reserve_exact(shape.iter().product());
    reserved.map_err(|_| {
        PyMemoryError::new_err(format!("there is no memory for masks of {shape:?}"))
    })?;
    for object in objects {
        bitmaps.extend(if reduced == size && margin == 0.0 {
            object.to_bitmap(size)
        } else {
            shrunk(object, size, reduced, margin)?.to_bitmap(reduced)
        });
    }
    Ok(PyArray1::from_vec(py, bitmaps).reshape(shape)?.into_any())
}

/// The object's box and mask in a smaller copy of its image.
fn shrunk(object: &Object, from: Size, to: Size, margin: f32) -> PyResult<Object> {
    let edges = object.bbox.xyxy();
    let scaled = |edge: usize| edges[edge] * to[edge % 2] as f32 / from[edge % 2] as f32;
    let bbox = BBox::try_from(std::array::from_fn(scaled)).or_raise()?;
    Ok(Object {
        mask: object
            .mask
            .as_ref()
            .map(|mask| mask.resized(from, to, margin)),
        ..Object::new(bbox, object.class)
    })
}

fn polygons<'py>(py: Python<'py>, objects: &[Object], size: Size) -> PyResult<Bound<'py, PyAny>> {
    let to_array = |polygon: &Polygon| {
        PyArray1::from_slice(py, polygon.as_flattened()).reshape([polygon.len(), 2])
    };
    let of_object = |object: &Object| -> PyResult<Vec<_>> {
        let Some(mask) = &object.mask else {
            let [x1, y1, x2, y2] = object.bbox.xyxy();
            let corners = vec![[x1, y1], [x2, y1], [x2, y2], [x1, y2]];
            return Ok(vec![to_array(&corners)?]);
        };
        match mask.polygons() {
            Some(polygons) => polygons.iter().map(to_array).collect(),
            None => Ok(vec![to_array(&mask.outline(size))?]),
        }
    };
    let each: Vec<_> = objects.iter().map(of_object).collect::<PyResult<_>>()?;
    each.into_bound_py_any(py)
}

/// An image, its labels, its white level and whether it has alpha.
pub type Unpacked<'py> = (Bound<'py, PyAny>, Labels<'py>, Option<f32>, bool);

/// With `flat`, a grey image has no channel axis.
pub fn from_sample(
    py: Python<'_>,
    sample: Sample,
    flat: bool,
    masks: Option<MaskForm>,
    bgr: bool,
) -> PyResult<Unpacked<'_>> {
    let labels = to_arrays(py, &sample.objects, sample.image.size(), masks)?;
    let white_level = sample.image.white_level();
    let has_alpha = sample.image.format().has_alpha();
    let image = arrays::from_scan(py, sample.image, flat, bgr)?;
    Ok((image, labels, white_level, has_alpha))
}
