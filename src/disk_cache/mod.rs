//! Decoded scans on disk, shared by processes.
//!
//! Only a checksum makes an entry count, and it covers the source file's bytes too. So a changed
//! source, a kill, damage or a second writer can cost a decode, and never a wrong pixel.

mod budget;
mod entry;

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use twox_hash::XxHash3_64;

use self::budget::Budget;
use crate::pixels::Scan;
use crate::{Error, Result};

/// All of the cache's files lie in this subfolder. Its number changes with their format.
const FOLDER: &str = "bgmix-scans-1";

const EXTENSION: &str = "scan";

/// A folder of decoded scans, which [`LoaderOptions::cache_dir`](super::loader::LoaderOptions)
/// sets up. A source of your own uses it in [`Source::load_cached`](crate::Source::load_cached).
///
/// ```
/// use bgmix::{Scan, loader::DiskCache};
///
/// let folder = tempfile::tempdir()?;
/// let cache = DiskCache::open(folder.path(), 1 << 20)?;
/// let file = [7u8; 12];
/// let first = cache.decoded("bag.raw", &[&file], || Scan::from_values(file.to_vec(), [4, 3], 1))?;
/// let again = cache.decoded("bag.raw", &[&file], || unreachable!())?;
/// assert_eq!(first, again);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct DiskCache {
    folder: PathBuf,
    budget: Budget,
}

impl DiskCache {
    /// Uses a subfolder of `folder`, and keeps it within `bytes`. A cache that is full or cannot be
    /// written to is only read.
    ///
    /// # Errors
    ///
    /// If the subfolder cannot be made, for a reason other than a full disk.
    pub fn open(folder: impl AsRef<Path>, bytes: u64) -> Result<Self> {
        let refuse = |cause| Error::file_caused_by(folder.as_ref(), cause);
        let own = std::path::absolute(&folder).map_err(refuse)?.join(FOLDER);
        match fs::create_dir_all(&own) {
            Err(error)
                if !matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded
                ) =>
            {
                Err(refuse(error))
            }
            _ => Ok(Self {
                budget: Budget::new(&own, bytes),
                folder: own,
            }),
        }
    }

    /// The scan that `decode` makes of the file at `path`. `inputs` are all that it depends on: the
    /// file's bytes, and any settings.
    ///
    /// # Errors
    ///
    /// Those of `decode`.
    pub fn decoded(
        &self,
        path: impl AsRef<Path>,
        inputs: &[&[u8]],
        decode: impl FnOnce() -> Result<Scan>,
    ) -> Result<Scan> {
        let entry = self.entry_for(path.as_ref());
        // Another release may decode a JPEG otherwise.
        let release = XxHash3_64::oneshot(env!("CARGO_PKG_VERSION").as_bytes());
        let origin = inputs.iter().fold(release, |seed, bytes| {
            XxHash3_64::oneshot_with_seed(seed, bytes)
        });
        if let Some(scan) = File::open(&entry)
            .ok()
            .and_then(|file| entry::read(file, origin))
        {
            return Ok(scan);
        }
        let scan = decode()?;
        // Training goes on without the entry, whatever keeps it from being written.
        drop(self.store(&entry, &scan, origin));
        Ok(scan)
    }

    /// Named by the path, so that a changed file replaces its entry.
    fn entry_for(&self, path: &Path) -> PathBuf {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let name = XxHash3_64::oneshot(absolute.as_os_str().as_encoded_bytes());
        self.folder.join(format!("{name:016x}.{EXTENSION}"))
    }

    fn store(&self, entry: &Path, scan: &Scan, origin: u64) -> io::Result<()> {
        let file = self.budget.create(entry, entry::len(scan))?;
        entry::write(file, scan, origin)
    }
}
