//! Writing an augmented dataset.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

use bgmix::Seed;
use bgmix::dataset::{self, Summary};
use pyo3::prelude::*;
use serde_json::json;

use crate::bank::Bank;
use crate::dataset::{Dataset, parse_format};
use crate::source::Source;
use crate::transform::Transform;
use crate::{OrRaise, PATIENCE};

/// The plain fields of [`dataset::Augment`], from a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    splits: Vec<String>,
    format: Option<String>,
    seed: u64,
    copies: u32,
    keep_originals: bool,
    jpeg_quality: Option<u8>,
    white_level: Option<f32>,
    threads: usize,
}

/// One run. Both methods return its summary as JSON.
#[pyclass(frozen, module = "bgmix._native")]
pub struct Augment(dataset::Augment);

#[pymethods]
impl Augment {
    #[new]
    fn new(options: Options, bank: Option<&Bank>) -> PyResult<Self> {
        Ok(Self(dataset::Augment {
            splits: options.splits,
            format: parse_format(options.format.as_deref())?,
            seed: Seed::new(options.seed),
            copies: options.copies,
            keep_originals: options.keep_originals,
            jpeg_quality: options.jpeg_quality,
            white_level: options.white_level,
            bank: bank.map(|bank| bank.0.clone()),
            threads: options.threads,
            ..dataset::Augment::default()
        }))
    }

    fn run(
        &self,
        py: Python<'_>,
        dataset: &Dataset,
        transform: &Transform,
        out: PathBuf,
    ) -> PyResult<String> {
        let pipeline = transform.pipeline()?;
        self.until_interrupted(py, || self.0.run(&dataset.0, pipeline, out, |_, _| ()))
    }

    fn run_source(
        &self,
        py: Python<'_>,
        source: &Source,
        classes: Vec<String>,
        transform: &Transform,
        out: PathBuf,
    ) -> PyResult<String> {
        let pipeline = transform.pipeline()?;
        let samples = Arc::clone(&source.samples);
        let classes = Vec::from_iter(classes.iter().map(String::as_str));
        self.until_interrupted(py, || self.0.run_source(samples, &classes, pipeline, out))
    }
}

impl Augment {
    /// Python notices Ctrl-C only on its main thread, so the work goes to another.
    fn until_interrupted(
        &self,
        py: Python<'_>,
        work: impl FnOnce() -> bgmix::Result<Summary> + Send,
    ) -> PyResult<String> {
        let wait = || {
            std::thread::scope(|scope| {
                let (sender, receiver) = mpsc::channel();
                scope.spawn(move || drop(sender.send(work())));
                loop {
                    match receiver.recv_timeout(PATIENCE) {
                        Ok(summary) => return summary.or_raise(),
                        Err(mpsc::RecvTimeoutError::Timeout) => {}
                        Err(panicked) => {
                            return Err(bgmix::Error::invalid("augment", panicked)).or_raise();
                        }
                    }
                    Python::attach(|py| py.check_signals())
                        .inspect_err(|_| self.0.stop.store(true, Ordering::Relaxed))?;
                }
            })
        };
        py.detach(wait).map(|summary| to_json(&summary))
    }
}

fn to_json(summary: &Summary) -> String {
    let losses = summary.losses.iter();
    let losses = losses.map(|(loss, &count)| (loss.to_string(), count.into()));
    let json = json!({
        "format": summary.format.to_string(),
        "images": summary.images,
        "augmented": summary.augmented,
        "unchanged": summary.unchanged,
        "copied_splits": summary.copied_splits,
        "objects": summary.objects,
        "dropped": summary.dropped,
        "losses": serde_json::Map::from_iter(losses),
        "notes": summary.notes,
    });
    json.to_string()
}
