//! A picture of what a pipeline does.

use std::io::Cursor;

use bgmix::image::ImageFormat;
use bgmix::preview::Sheet;
use bgmix::{Scan, Seed};
use pyo3::prelude::*;

use crate::bank::Bank;
use crate::source::Source;
use crate::transform::Transform;
use crate::{OrRaise, arrays};

/// The sheet as an array and as a PNG file, and why anything was left out.
#[pyfunction]
pub fn preview<'py>(
    py: Python<'py>,
    source: &Source,
    rows: usize,
    transform: Option<&Transform>,
    bank: Option<&Bank>,
    seed: u64,
) -> PyResult<(Bound<'py, PyAny>, Vec<u8>, Vec<String>)> {
    let pipeline = transform.map(Transform::pipeline).transpose()?;
    let draw = || -> bgmix::Result<_> {
        let donors = match bank {
            Some(Bank(bank)) => bank.clone().for_samples(&source.bank)?,
            None => source.bank.clone(),
        };
        let seed = Seed::new(seed);
        let (sheet, skipped) = Sheet::of_draws(&source.samples, rows, pipeline, &donors, seed)?;
        let picture = sheet.render();
        let mut png = Cursor::new(Vec::new());
        picture.write_to(&mut png, ImageFormat::Png)?;
        Ok((Scan::try_from(picture)?, png.into_inner(), skipped))
    };
    let (picture, png, skipped) = py.detach(draw).or_raise()?;
    Ok((arrays::from_scan(py, picture, false, false)?, png, skipped))
}
