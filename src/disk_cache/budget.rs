//! Keeping a cache within its size, over all processes that write to it.
//!
//! A ledger file holds the entries' total size. An entry is booked and made at its full length
//! under the ledger's lock, and filled afterwards.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use super::EXTENSION;

const LEDGER: &str = "ledger";

/// The disk keeps this much free for checkpoints, or else this fraction of its size.
const RESERVE: u64 = 4 << 30;
const RESERVE_DIVISOR: u64 = 20;

/// The lock is tried this often, for several seconds in all. Its holder may have been suspended.
const LOCK_TRIES: u32 = 20_000;
const LOCK_PAUSE: Duration = Duration::from_micros(200);

#[derive(Debug)]
pub(super) struct Budget {
    folder: PathBuf,
    bytes: u64,
    /// Each run counts the entries once, since users delete them.
    has_counted: AtomicBool,
    /// After one wait in vain, the lock is no longer waited for.
    has_waited: AtomicBool,
}

impl Budget {
    pub fn new(folder: &Path, bytes: u64) -> Self {
        Self {
            folder: folder.to_owned(),
            bytes,
            has_counted: false.into(),
            has_waited: false.into(),
        }
    }

    /// Replaces `entry` with a blank file of this length, if there is room.
    pub fn create(&self, entry: &Path, len: u64) -> io::Result<File> {
        let disk = fs4::statvfs(&self.folder)?;
        if disk.available_space() < len + RESERVE.min(disk.total_space() / RESERVE_DIVISOR) {
            return Err(ErrorKind::StorageFull.into());
        }
        let mut ledger = self.lock()?;
        let created = self.book(&mut ledger, entry, len);
        // Closing unlocks it too, unless a process has forked meanwhile.
        drop(ledger.unlock());
        created
    }

    fn lock(&self) -> io::Result<File> {
        let mut options = File::options();
        let ledger = options
            .read(true)
            .write(true)
            .create(true)
            .open(self.folder.join(LEDGER))?;
        for _ in 0..LOCK_TRIES {
            match ledger.try_lock() {
                Ok(()) => return Ok(ledger),
                Err(TryLockError::WouldBlock) if !self.has_waited.load(Relaxed) => {
                    std::thread::sleep(LOCK_PAUSE)
                }
                Err(error) => return Err(error.into()),
            }
        }
        self.has_waited.store(true, Relaxed);
        Err(ErrorKind::TimedOut.into())
    }

    fn book(&self, ledger: &mut File, entry: &Path, len: u64) -> io::Result<File> {
        let mut stored = [0; size_of::<u64>()];
        let is_known =
            self.has_counted.swap(true, Relaxed) && ledger.read_exact(&mut stored).is_ok();
        let mut used = if is_known {
            u64::from_le_bytes(stored)
        } else {
            self.count()?
        };
        if let Ok(old) = fs::symlink_metadata(entry) {
            fs::remove_file(entry)?;
            used = used.saturating_sub(old.len());
        }
        let booked = used.checked_add(len).filter(|&total| total <= self.bytes);
        ledger.rewind()?;
        ledger.write_all(&booked.unwrap_or(used).to_le_bytes())?;
        booked.ok_or(ErrorKind::QuotaExceeded)?;

        let file = File::create_new(entry)?;
        file.set_len(len)?;
        Ok(file)
    }

    fn count(&self) -> io::Result<u64> {
        let files = fs::read_dir(&self.folder)?.flatten();
        let entries = files.filter(|file| file.path().extension() == Some(EXTENSION.as_ref()));
        Ok(entries
            .filter_map(|entry| fs::metadata(entry.path()).ok())
            .map(|entry| entry.len())
            .sum())
    }
}
