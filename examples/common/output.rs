//! Printing and writing results, also into a closed pipe or onto a full disk.

use std::fmt::Arguments;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use bgmix::Error;

/// `println!` that returns an error rather than panic. A reader that has gone, as `head` does, is
/// no error, and the work goes on.
macro_rules! say {
    ($($text:tt)*) => {
        $crate::common::write_text(std::io::stdout(), format_args!($($text)*))
    };
}

/// `eprintln!` that never panics. If it fails, there is nowhere to say so.
macro_rules! tell {
    ($($text:tt)*) => {
        drop($crate::common::write_text(std::io::stderr(), format_args!($($text)*)))
    };
}

pub(crate) use {say, tell};

pub fn write_text(mut stream: impl Write, line: Arguments<'_>) -> Result<()> {
    match writeln!(stream, "{line}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::file_caused_by("standard output", error).into())
        }
        _ => Ok(()),
    }
}

/// Reports an error as one message, without a backtrace.
pub fn exit(outcome: Result<()>) -> ExitCode {
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    let mut messages = Vec::new();
    for cause in error.chain() {
        messages.push(cause.to_string());
        // Its message holds all that lies behind it.
        if cause.is::<Error>() {
            break;
        }
    }
    tell!("error: {}", messages.join(": "));
    ExitCode::FAILURE
}

/// The first of `name`, `name-2`, `name-3` and so on that is free.
pub fn free_name(name: &str) -> PathBuf {
    let (stem, extension) = name.split_at(name.find('.').unwrap_or(name.len()));
    let mut path = PathBuf::from(name);
    for number in 2.. {
        if !path.exists() || holds_only_leftovers(&path) {
            break;
        }
        path = format!("{stem}-{number}{extension}").into();
    }
    path
}

/// An interrupted `augment` leaves a hidden folder, which the next run clears.
fn holds_only_leftovers(folder: &Path) -> bool {
    folder.join(".partial").is_dir() && folder.read_dir().is_ok_and(|entries| entries.count() == 1)
}

/// Writes a file whole or not at all. An existing one is replaced only on request.
pub fn write(path: &Path, bytes: &[u8], overwrite: bool) -> Result<()> {
    let existing = path.metadata().ok();
    ensure!(
        overwrite || existing.as_ref().is_none_or(|found| found.len() == 0),
        "{} exists; choose another --out, or pass --overwrite",
        path.display()
    );
    let written = match existing {
        // A device or a pipe is written to, not replaced.
        Some(found) if !found.is_file() => std::fs::write(path, bytes),
        _ => replace(path, bytes),
    };
    Ok(written.map_err(|cause| Error::file_caused_by(path, cause))?)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A link is followed, as writing to it would.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    // Made so, it has a new file's usual permissions rather than a temporary file's.
    let mut file =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}
