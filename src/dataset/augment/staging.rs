//! An output folder that shows labels only once everything is written.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::{Error, Result};

/// Hidden, so that readers pass over what a killed run leaves.
const PARTIAL: &str = ".partial";

/// Locked for as long as a run lives. The system frees it however the run ends.
const LOCK: &str = ".lock";

/// All that a run writes there. A folder with anything else in it is not a run's to clear.
const OWN_ENTRIES: [&str; 17] = [
    LOCK,
    "images",
    "labels",
    "annotations",
    "lists",
    "JPEGImages",
    "Annotations",
    "ImageSets",
    "annotations.json",
    "classes.txt",
    "data.yaml",
    "plans.jsonl",
    "config.json",
    "run.json",
    "items",
    "sheets",
    "index.json",
];

/// Files are written to a hidden folder inside the output, which is removed if the run fails.
pub(crate) struct Staging {
    out: PathBuf,
    lock: Option<File>,
}

impl Staging {
    /// `out` must lie in none of `inputs`, and be new, or empty but for what a killed run left.
    pub fn new(out: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let target = resolve(out)?;
        for input in inputs {
            if target.starts_with(resolve(input.as_ref())?) {
                let input = input.as_ref().display();
                return Err(Error::file(
                    out,
                    format!("the output would lie inside the input {input}"),
                ));
            }
        }
        let failed = |cause| Error::file_caused_by(out, cause);
        fs::create_dir_all(&target).map_err(failed)?;
        let partial = target.join(PARTIAL);
        let check_empty = || match foreign_entry(&target, &partial).map_err(failed)? {
            None => Ok(()),
            Some(entry) => Err(Error::file(
                out,
                format!("the output folder must be new or empty, but it holds {entry:?}"),
            )),
        };
        check_empty()?;

        fs::create_dir_all(&partial).map_err(failed)?;
        let lock = File::create(partial.join(LOCK)).map_err(failed)?;
        match lock.try_lock() {
            Ok(()) => clear(&partial).map_err(failed)?,
            Err(TryLockError::WouldBlock) => {
                return Err(Error::file(out, "another run is writing to it"));
            }
            // Some network file systems have no locks. Only leftovers would need one.
            Err(TryLockError::Error(cause)) => {
                if fs::read_dir(&partial).map_err(failed)?.count() > 1 {
                    let cause =
                        format!("cannot tell if a run still uses it ({cause}); delete it if not");
                    return Err(Error::file(partial, cause));
                }
            }
        }
        let staging = Self {
            out: target.clone(),
            lock: Some(lock),
        };
        // Another run may have finished since the first look.
        check_empty()?;
        Ok(staging)
    }

    pub fn path(&self) -> PathBuf {
        self.out.join(PARTIAL)
    }

    /// Moves these entries into the output, in order.
    pub fn publish(self, entries: &[&str]) -> Result<()> {
        for name in entries {
            debug_assert!(OWN_ENTRIES.contains(name));
            let to = self.out.join(name);
            fs::rename(self.path().join(name), &to)
                .map_err(|cause| Error::file_caused_by(to, cause))?;
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // If this fails too, the first error is the one to report.
        let _ = fs::remove_dir_all(self.path());
        // Windows may keep a deleted file, and so its folder, until the file is closed.
        drop(self.lock.take());
        let _ = fs::remove_dir(self.path());
    }
}

/// Something in the output that no run left there.
fn foreign_entry(out: &Path, partial: &Path) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(out)? {
        let entry = entry?;
        if entry.file_name() != PARTIAL || !entry.file_type()?.is_dir() {
            return Ok(Some(entry.file_name().into()));
        }
        for staged in fs::read_dir(partial)? {
            let staged = staged?;
            let name = staged.file_name();
            if staged.file_type()?.is_symlink() || OWN_ENTRIES.iter().all(|own| name != *own) {
                return Ok(Some(Path::new(PARTIAL).join(name)));
            }
        }
    }
    Ok(None)
}

/// Removes what a killed run left.
fn clear(partial: &Path) -> io::Result<()> {
    for entry in fs::read_dir(partial)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if entry.file_name() != LOCK {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}

/// The path without links or `..`, whether or not it exists yet.
fn resolve(path: &Path) -> Result<PathBuf> {
    let absolute = std::path::absolute(path).map_err(|cause| Error::file_caused_by(path, cause))?;
    let mut resolved = PathBuf::new();
    for component in absolute.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
