//! Creating the output's files.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use crate::dataset::AnyError;
use crate::{Error, Result};

const BUFFER_BYTES: usize = 1 << 16;

/// Creates a file and its folders. It never replaces one.
pub(crate) fn create(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> Result<(), AnyError>,
) -> Result<()> {
    let attempt = || -> Result<(), AnyError> {
        // Most files' folder is there already, so it is made only when it is missed.
        let file = File::create_new(path).or_else(|_| {
            path.parent().map(fs::create_dir_all).transpose()?;
            File::create_new(path)
        })?;
        let mut file = BufWriter::with_capacity(BUFFER_BYTES, file);
        write(&mut file)?;
        Ok(file.flush()?)
    };
    attempt().map_err(|cause| Error::file_caused_by(path, cause))
}

pub(crate) fn create_text(path: &Path, text: &str) -> Result<()> {
    create(path, |file| Ok(file.write_all(text.as_bytes())?))
}

/// Writes one item a line.
pub(super) fn create_list(
    path: &Path,
    items: impl IntoIterator<Item = impl AsRef<str>>,
) -> Result<()> {
    create(path, |file| {
        for item in items {
            writeln!(file, "{}", item.as_ref())?;
        }
        Ok(())
    })
}
