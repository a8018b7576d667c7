//! An output folder that shows labels only once everything is written.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::{Error, Result};

/// Hidden, so that readers pass over what a killed run leaves.
const PARTIAL: &str = ".partial";

/// Files are written to a hidden folder inside the output, which is removed if the run fails.
pub(super) struct Staging {
    out: PathBuf,
}

impl Staging {
    /// `out` must be new or empty, and lie in none of `inputs`.
    pub fn new(out: &Path, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let target = resolve(out)?;
        for input in inputs {
            if target.starts_with(resolve(input.as_ref())?) {
                return Err(Error::file(
                    out,
                    format!(
                        "the output would lie inside the input {}",
                        input.as_ref().display()
                    ),
                ));
            }
        }
        let failed = |cause| Error::file(out, cause);
        fs::create_dir_all(&target).map_err(failed)?;
        if let Some(entry) = fs::read_dir(&target).map_err(failed)?.next() {
            return Err(Error::file(
                out,
                format!(
                    "the output folder must be new or empty, but it holds {:?}",
                    entry.map_err(failed)?.file_name()
                ),
            ));
        }
        // Of two runs that start together, only one creates this.
        fs::create_dir(target.join(PARTIAL)).map_err(failed)?;
        Ok(Self { out: target })
    }

    pub fn path(&self) -> PathBuf {
        self.out.join(PARTIAL)
    }

    /// Moves these entries into the output, in order.
    pub fn publish<'a>(self, entries: impl IntoIterator<Item = &'a str>) -> Result<()> {
        entries.into_iter().try_for_each(|name| {
            fs::rename(self.path().join(name), self.out.join(name))
                .map_err(|cause| Error::file(self.out.join(name), cause))
        })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // If this fails too, the first error is the one to report.
        let _ = fs::remove_dir_all(self.path());
    }
}

/// The path without links or `..`, whether or not it exists yet.
fn resolve(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in std::path::absolute(path)
        .map_err(|cause| Error::file(path, cause))?
        .components()
    {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    Ok(resolved)
}
