//! Datasets on disk.

use std::path::PathBuf;

use bgmix::dataset::{Dataset, Format, OpenOptions, Split};
use pyo3::prelude::*;

use crate::OrRaise;
use crate::source::Source;

/// One split, the classes' ids and names, and the report of what was mended.
type Opened = (Source, Vec<(i64, String)>, String);

#[pyfunction]
pub fn open_dataset(
    py: Python<'_>,
    path: PathBuf,
    split: Option<String>,
    format: Option<&str>,
    folders: [Option<PathBuf>; 2],
    voc_one_based: bool,
    skip_invalid: bool,
) -> PyResult<Opened> {
    let [images, labels] = folders;
    let options = OpenOptions {
        format: format.map(str::parse::<Format>).transpose().or_raise()?,
        images,
        labels,
        voc_one_based,
        skip_invalid,
        ..OpenOptions::default()
    };
    let open = || -> bgmix::Result<Opened> {
        let dataset = Dataset::open_with(path, &options)?;
        let split = one_split(&dataset, split)?;
        let classes = dataset.classes().iter();
        let classes = classes.map(|class| (class.id, class.name.clone()));
        Ok((
            Source::new(split),
            classes.collect(),
            dataset.report().to_string(),
        ))
    };
    py.detach(open).or_raise()
}

fn one_split(dataset: &Dataset, name: Option<String>) -> bgmix::Result<Split> {
    match &dataset.select(name.as_slice())?[..] {
        &[only] => Ok(only.clone()),
        all => {
            let names = Vec::from_iter(all.iter().map(|split| split.name()));
            Err(bgmix::Error::invalid(
                "split",
                format!("name one of {names:?}"),
            ))
        }
    }
}
