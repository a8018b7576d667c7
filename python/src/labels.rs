//! Boxes, classes and masks from Python.

use bgmix::{Attributes, BBox, Mask, Object, Polygon, Sample, Size};
use numpy::prelude::*;
use numpy::{Element, PyArray2, PyReadonlyArray1, PyReadonlyArray3};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::unpack::{self, MaskForm, Unpacked};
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

/// Each object's polygons.
type Polygons = Vec<Vec<Polygon>>;

/// The masks of an image's objects, in either form.
#[derive(FromPyObject)]
enum Masks<'py> {
    Bitmaps(PyReadonlyArray3<'py, u8>),
    Polygons(Polygons),
}

impl Masks<'_> {
    fn shape(&self) -> Vec<usize> {
        match self {
            Self::Bitmaps(array) => array.shape().to_vec(),
            Self::Polygons(each) => vec![each.len()],
        }
    }

    /// An object without polygons has none.
    fn mask(&self, index: usize, size @ [width, height]: Size) -> PyResult<Option<Mask>> {
        let pixels = width as usize * height as usize;
        let mask = match self {
            Self::Bitmaps(array) => {
                Mask::from_bitmap(&array.as_slice()?[index * pixels..][..pixels], size)
            }
            Self::Polygons(each) if each[index].is_empty() => return Ok(None),
            Self::Polygons(each) => Mask::from_polygons(each[index].clone()),
        };
        mask.map(Some).or_raise()
    }
}

/// The labels of one image, as `bgmix._sample.pack_objects` leaves them.
#[derive(FromPyObject)]
pub struct PackedObjects<'py>(
    Option<Bound<'py, PyAny>>,
    Option<PyReadonlyArray1<'py, i64>>,
    Option<Masks<'py>>,
    Option<PyReadonlyArray1<'py, bool>>,
    Option<String>,
);

impl PackedObjects<'_> {
    /// The size of the masks, if they are bitmaps.
    pub fn mask_size(&self) -> Option<Size> {
        match self.2.as_ref()?.shape()[..] {
            [_, height, width] => Some([width as u32, height as u32]),
            _ => None,
        }
    }

    /// `size` is that of their image.
    pub fn to_objects(&self, size @ [width, height]: Size) -> PyResult<Vec<Object>> {
        let Self(bboxes, classes, masks, crowd, attributes) = self;
        let attributes = attributes
            .as_deref()
            .map(serde_json::from_str::<Vec<Attributes>>);
        let attributes = attributes.transpose().or_raise()?;
        let bboxes = boxes(bboxes.as_ref())?;
        let shapes = [
            ("attributes", attributes.as_ref().map(|all| vec![all.len()])),
            ("labels", classes.as_ref().map(|array| vec![array.len()])),
            ("crowd", crowd.as_ref().map(|array| vec![array.len()])),
            ("masks", masks.as_ref().map(Masks::shape)),
        ];
        for (name, shape) in shapes {
            let all = [bboxes.len(), height as usize, width as usize];
            if let Some(shape) = shape.filter(|shape| !all.starts_with(shape)) {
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
            let mask = masks.as_ref().map(|masks| masks.mask(index, size));
            Ok(Object {
                mask: mask.transpose()?.flatten(),
                crowd: crowd.as_ref().is_some_and(|crowd| crowd.as_array()[index]),
                attributes: attributes
                    .as_ref()
                    .map(|each| each[index].clone())
                    .unwrap_or_default(),
                ..Object::new(bbox, class)
            })
        };
        bboxes.into_iter().enumerate().map(object).collect()
    }
}

/// An image and its labels as `bgmix._sample.pack` leaves them.
#[derive(FromPyObject)]
pub struct Packed<'py>(
    Bound<'py, PyAny>,
    PackedObjects<'py>,
    Option<f32>,
    Option<bool>,
);

impl<'py> Packed<'py> {
    pub fn to_sample(&self, bgr: bool) -> PyResult<Sample> {
        self.label(arrays::to_scan(&self.0, bgr)?)
    }

    /// Lends `work` the sample, which it must not keep.
    pub fn with_sample<R>(
        &self,
        bgr: bool,
        work: impl FnOnce(Sample) -> PyResult<R>,
    ) -> PyResult<R> {
        arrays::read(&self.0, bgr, |image| work(self.label(image)?))
    }

    fn label(&self, mut image: bgmix::Scan) -> PyResult<Sample> {
        let Self(_, objects, white_level, has_alpha) = self;
        if let Some(level) = *white_level {
            image = image.with_white_level(level).or_raise()?;
        }
        if let Some(has_alpha) = *has_alpha {
            image = image.with_alpha(has_alpha);
        }
        let objects = objects.to_objects(image.size())?;
        Ok(Sample { image, objects })
    }

    /// A transform's output, with the image and the masks in the forms that these have.
    pub fn unpack_alike(&self, sample: Sample, bgr: bool) -> PyResult<Unpacked<'py>> {
        let Self(image, PackedObjects(_, _, masks, ..), ..) = self;
        let is_flat = image.getattr("ndim")?.extract::<usize>()? == 2;
        let form = masks.as_ref().map(|masks| match masks {
            Masks::Bitmaps(_) => MaskForm::FULL_SIZE,
            Masks::Polygons(_) => MaskForm::Polygons,
        });
        unpack::from_sample(image.py(), sample, is_flat, form, bgr)
    }
}
