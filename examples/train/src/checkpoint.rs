//! Saving a run after each epoch, and taking it up again.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use burn::optim::ModuleOptimizer;
use burn::prelude::*;
use serde_json::Value;

use crate::model::Detector;

/// All that training changes.
pub struct State {
    pub model: Detector,
    pub optimizer: ModuleOptimizer,
    pub epochs_done: u64,
}

/// A run's folder: `settings.json`, and the last finished epoch in `epoch-N`.
pub struct Checkpoints(PathBuf);

impl Checkpoints {
    /// A new run needs a new or empty folder, and a resumed one the settings that it began with.
    pub fn open(folder: &Path, settings: &Value, resume: bool) -> Result<Self> {
        let path = folder.join("settings.json");
        if resume {
            let text = fs::read_to_string(&path)
                .with_context(|| format!("there is no run to resume: {}", path.display()))?;
            let stored: Value =
                serde_json::from_str(&text).with_context(|| path.display().to_string())?;
            for (name, now) in settings.as_object().into_iter().flatten() {
                ensure!(
                    stored[name] == *now,
                    "the run in {} began with {name} = {}, not {now}",
                    folder.display(),
                    stored[name]
                );
            }
        } else {
            fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
            ensure!(
                fs::read_dir(folder)?.next().is_none(),
                "{} is not empty; pass --resume, or choose another --out",
                folder.display()
            );
            fs::write(path, serde_json::to_vec_pretty(settings)?)?;
        }
        Ok(Self(folder.to_owned()))
    }

    fn folder(&self, epochs_done: u64) -> PathBuf {
        self.0.join(format!("epoch-{epochs_done}"))
    }

    fn latest(&self) -> Result<Option<u64>> {
        let names = fs::read_dir(&self.0)?
            .flatten()
            .map(|entry| entry.file_name());
        Ok(names
            .filter_map(|name| name.to_str()?.strip_prefix("epoch-")?.parse().ok())
            .max())
    }

    /// The saved state, or `fresh` if no epoch has finished.
    pub fn restore(&self, fresh: State) -> Result<State> {
        let Some(epochs_done) = self.latest()? else {
            return Ok(fresh);
        };
        let folder = self.folder(epochs_done);
        let load = || {
            anyhow::Ok(State {
                model: fresh.model.try_load_file(folder.join("model.bpk"))?,
                optimizer: fresh.optimizer.load(folder.join("optimizer.bpk"))?,
                epochs_done,
            })
        };
        load().with_context(|| folder.display().to_string())
    }

    /// The last checkpoint goes only once the new one is whole.
    pub fn save(&self, state: &State) -> Result<()> {
        let previous = self.latest()?;
        let partial = tempfile::tempdir_in(&self.0)?;
        state
            .model
            .clone()
            .save_file(partial.path().join("model.bpk"))?;
        state.optimizer.save(partial.path().join("optimizer.bpk"))?;
        fs::rename(partial.path(), self.folder(state.epochs_done))?;
        Ok(previous
            .into_iter()
            .try_for_each(|epochs_done| fs::remove_dir_all(self.folder(epochs_done)))?)
    }
}
