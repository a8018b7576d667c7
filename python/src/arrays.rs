//! NumPy images as the crate's, and back.

use std::any::Any;
use std::ops::{Deref, DerefMut};

use bgmix::{Canvas, Channel, Depth, Scan, Size};
use numpy::ndarray::ArrayViewMutD;
use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::OrRaise;

/// Evaluates `$body` with `$array` as the typed array that `$image` is.
macro_rules! with_array {
    ($image:expr, $array:ident => $body:expr) => {
        if let Ok($array) = $image.cast::<PyArrayDyn<u8>>() {
            $body
        } else if let Ok($array) = $image.cast::<PyArrayDyn<u16>>() {
            $body
        } else if let Ok($array) = $image.cast::<PyArrayDyn<f32>>() {
            $body
        } else {
            let found = $image
                .cast::<PyUntypedArray>()
                .map_or($image.get_type().to_string(), |array| {
                    array.dtype().to_string()
                });
            Err(PyTypeError::new_err(format!(
                "the image must be a NumPy array of uint8, uint16 or float32, not {found}"
            )))
        }
    };
}

fn dimensions(shape: &[usize]) -> PyResult<(Size, usize)> {
    let size =
        |width: usize, height: usize| Some([width.try_into().ok()?, height.try_into().ok()?]);
    let found = match *shape {
        [height, width] => size(width, height).zip(Some(1)),
        [height, width, channels @ 1..=4] => size(width, height).zip(Some(channels)),
        _ => None,
    };
    found.ok_or_else(|| {
        PyValueError::new_err(format!(
            "the image must be H×W, or H×W×C with 1 to 4 channels, not {shape:?}"
        ))
    })
}

/// What the caller says of an array's channels.
#[derive(Clone, Copy)]
pub struct Channels {
    pub bgr: bool,
    pub has_alpha: Option<bool>,
}

/// Paints on the array, without the GIL.
pub fn paint<R: Send>(
    image: &Bound<'_, PyAny>,
    meaning: Channels,
    work: impl FnOnce(Canvas<'_>) -> bgmix::Result<R> + Send,
) -> PyResult<R> {
    with_array!(image, array => paint_typed(array, meaning, work))
}

fn paint_typed<T: Channel + Element, R: Send>(
    array: &Bound<'_, PyArrayDyn<T>>,
    meaning: Channels,
    work: impl FnOnce(Canvas<'_>) -> bgmix::Result<R> + Send,
) -> PyResult<R> {
    let refuse = |why: &str| {
        PyValueError::new_err(format!(
            "cannot work in place: {why}; call the transform for a new image, or pass a copy"
        ))
    };
    let (size @ [width, height], channels) = dimensions(array.shape())?;
    let _exclusive = array.try_readwrite().map_err(|error| match error {
        numpy::BorrowError::NotWriteable => refuse("the array is read-only"),
        _ => refuse("another call is using the array"),
    })?;
    if array.is_empty() {
        return work(Canvas::new::<T>(&mut [], size, channels).or_raise()?).or_raise();
    }

    // An axis of length 1 may have any stride.
    let value = size_of::<T>() as isize;
    let row = width as usize * channels;
    let stride = |axis: usize, packed: usize| {
        if array.shape().get(axis).is_some_and(|&len| len > 1) {
            array.strides()[axis]
        } else {
            packed as isize * value
        }
    };
    // `image[..., ::-1]` is the same memory in the other channel order.
    let reversed = channels == 3 && stride(2, 1) == -value;
    if stride(1, channels) != channels as isize * value
        || (stride(2, 1) != value && !reversed)
        || stride(0, row) < row as isize * value
        || !array.is_aligned()
    {
        return Err(refuse(&format!(
            "with strides {:?}, its rows are not runs of adjacent, aligned pixels from top to bottom",
            array.strides()
        )));
    }
    let row_stride = (stride(0, row) / value) as usize;
    let first = array.data().wrapping_sub(if reversed { 2 } else { 0 });
    let values_at = |y: usize, len: usize| {
        // SAFETY: by the strides checked above, a row is `row` adjacent, aligned values of the
        // array, and so are all rows together where `row_stride == row`. `_exclusive` keeps them
        // alive and from other Rust borrowers, and each is asked for once. No slice spans a gap
        // between rows, which another view may own.
        unsafe { std::slice::from_raw_parts_mut(first.add(y * row_stride), len) }
    };
    let paint = |values: &mut [T]| {
        let mut canvas = Canvas::new(values, size, channels)?;
        if let Some(has_alpha) = meaning.has_alpha {
            canvas = canvas.with_alpha(has_alpha);
        }
        work(if meaning.bgr != reversed {
            canvas.bgr()
        } else {
            canvas
        })
    };
    if row_stride == row {
        let values = values_at(0, height as usize * row);
        return array.py().detach(|| paint(values)).or_raise();
    }
    let mut rows: Vec<&mut [T]> = (0..height as usize).map(|y| values_at(y, row)).collect();
    let paint_a_copy = || {
        let mut packed = rows.concat();
        let outcome = paint(&mut packed);
        for (own, painted) in rows.iter_mut().zip(packed.chunks_exact(row)) {
            own.copy_from_slice(painted);
        }
        outcome
    };
    array.py().detach(paint_a_copy).or_raise()
}

/// A copy of an array with any strides, in RGB order.
pub fn to_scan(image: &Bound<'_, PyAny>, bgr: bool) -> PyResult<Scan> {
    with_array!(image, array => {
        let (size, channels) = dimensions(array.shape())?;
        // NumPy is the fastest at gathering a strided array.
        let packed = if array.is_c_contiguous() && array.is_aligned() { array.clone() } else { array.call_method0("copy")?.cast_into()? };
        let mut values = packed.try_readonly()?.as_slice()?.to_vec();
        swap_red_and_blue(&mut values, channels, bgr);
        Scan::from_values(values, size, channels).or_raise()
    })
}

/// The values of a packed array, which it keeps alive.
struct Lent<T> {
    _array: Py<PyArrayDyn<T>>,
    address: usize,
    len: usize,
}

impl<T> AsRef<[T]> for Lent<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: `read` took these from a slice of the array, and keeps Rust's writers off it.
        unsafe {
            std::slice::from_raw_parts(std::ptr::with_exposed_provenance(self.address), self.len)
        }
    }
}

/// Lends `work` what [`to_scan`] gives, without a copy where that can be. It must not keep the scan.
pub fn read<R>(
    image: &Bound<'_, PyAny>,
    bgr: bool,
    work: impl FnOnce(Scan) -> PyResult<R>,
) -> PyResult<R> {
    with_array!(image, array => {
        if bgr || !array.is_c_contiguous() || !array.is_aligned() {
            return work(to_scan(image, bgr)?);
        }
        let (size, channels) = dimensions(array.shape())?;
        let borrowed = array.try_readonly()?;
        let values = borrowed.as_slice()?;
        let lent = Lent {
            _array: array.clone().unbind(),
            address: values.as_ptr().expose_provenance(),
            len: values.len(),
        };
        work(Scan::from_shared(lent, size, channels).or_raise()?)
    })
}

/// Hands a scan's memory to NumPy. With `flat`, a grey image has no channel axis.
pub fn from_scan(py: Python<'_>, scan: Scan, flat: bool, bgr: bool) -> PyResult<Bound<'_, PyAny>> {
    fn typed<T: Channel + Element>(
        py: Python<'_>,
        scan: Scan,
        flat: bool,
        bgr: bool,
    ) -> PyResult<Bound<'_, PyAny>> {
        let [width, height] = scan.size();
        let channels = scan.format().channels();
        let mut values = scan.into_values::<T>().unwrap_or_default();
        swap_red_and_blue(&mut values, channels, bgr);
        let shape = [height as usize, width as usize, channels];
        let axes = if flat && channels == 1 { 2 } else { 3 };
        hand_over(py, Reused(values), &shape[..axes])
    }
    match scan.format().depth() {
        Depth::U8 => typed::<u8>(py, scan, flat, bgr),
        Depth::U16 => typed::<u16>(py, scan, flat, bgr),
        Depth::F32 => typed::<f32>(py, scan, flat, bgr),
    }
}

/// Values whose memory serves a later scan once NumPy is done with them.
struct Reused<T: Channel>(Vec<T>);

impl<T: Channel> Deref for Reused<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: Channel> DerefMut for Reused<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Channel> Drop for Reused<T> {
    fn drop(&mut self) {
        let size = [self.0.len() as u32, 1];
        drop(Scan::from_values(std::mem::take(&mut self.0), size, 1));
    }
}

/// Owns the memory under an array.
#[pyclass(frozen, module = "bgmix._native")]
struct Memory(#[expect(dead_code, reason = "it is only dropped")] Box<dyn Any + Send + Sync>);

/// An array over `values`, which are dropped with it.
pub fn hand_over<'py, T: Element>(
    py: Python<'py>,
    values: impl DerefMut<Target = [T]> + Send + Sync + 'static,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    let mut values = Box::new(values);
    assert_eq!(values.len(), shape.iter().product::<usize>());
    let first = values.as_mut_ptr();
    let memory = Bound::new(py, Memory(values))?;
    // SAFETY: `first` starts as many values as `shape` has. They are on the heap, where `memory`
    // keeps them without ever touching them, and `memory` becomes the array's base.
    let array = unsafe {
        PyArrayDyn::borrow_from_array(
            &ArrayViewMutD::from_shape_ptr(shape, first),
            memory.into_any(),
        )
    };
    Ok(array.into_any())
}

fn swap_red_and_blue<T>(values: &mut [T], channels: usize, bgr: bool) {
    if bgr && channels >= 3 {
        values
            .chunks_exact_mut(channels)
            .for_each(|pixel| pixel.swap(0, 2));
    }
}
