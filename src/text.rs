//! Reading users' text files.

use std::path::Path;

use crate::{Error, Result};

/// Reads a file of at most `limit` bytes.
pub(crate) fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let metadata = std::fs::metadata(path).map_err(|cause| Error::file_caused_by(path, cause))?;
    if !metadata.is_file() {
        return Err(Error::file(path, "not a regular file"));
    }
    if metadata.len() > limit {
        return Err(Error::file(
            path,
            format!("{} bytes is past the limit of {limit}", metadata.len()),
        ));
    }
    std::fs::read(path).map_err(|cause| Error::file_caused_by(path, cause))
}

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    decode(path, read_bytes(path, limit)?, encoding_rs::UTF_8)
}

/// Decodes a file's bytes. A byte-order mark overrides `encoding`.
pub(crate) fn decode(
    path: &Path,
    bytes: Vec<u8>,
    encoding: &'static encoding_rs::Encoding,
) -> Result<String> {
    match encoding.decode(&bytes) {
        (text, used, malformed) if malformed || text.contains('\0') => {
            let line = text
                .split(['\u{fffd}', '\0'])
                .next()
                .unwrap_or_default()
                .matches('\n')
                .count()
                + 1;
            Err(Error::file(
                path,
                format!(
                    "line {line} is not {} text; save the file as UTF-8",
                    used.name()
                ),
            ))
        }
        // Hand back the same allocation: a COCO file can fill much of the memory.
        (std::borrow::Cow::Borrowed(text), ..) if text.len() == bytes.len() => {
            String::from_utf8(bytes).map_err(|cause| Error::file_caused_by(path, cause))
        }
        (text, ..) => Ok(text.into_owned()),
    }
}
