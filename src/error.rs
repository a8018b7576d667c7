//! The crate's one error type.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each message is complete, causes included.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, box, config or plan is not usable.
    #[error("{what}: {cause}")]
    Invalid {
        /// The parameter, or the place in a config or plan.
        what: String,
        /// The value, and what is wrong with it.
        cause: String,
    },
    /// A file cannot be read, understood or written.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Several files have faults, such as labels that cannot be repaired without guessing.
    #[error("{}", list(.0))]
    Problems(Vec<Problem>),
    /// One sample of a dataset could not be loaded or transformed.
    #[error("sample {key}: {cause}")]
    Sample {
        /// The sample's key in its source.
        key: String,
        /// The error, or the message of the panic.
        cause: String,
    },
}

impl Error {
    /// An [`Error::Invalid`], for use in your own transforms and sources.
    pub fn invalid(what: impl Display, cause: impl Display) -> Self {
        Self::Invalid {
            what: what.to_string(),
            cause: cause.to_string(),
        }
    }

    /// An [`Error::File`], for use in your own sources.
    pub fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::File {
            path: path.as_ref().to_owned(),
            cause: cause.to_string(),
        }
    }
}

/// One fault in a dataset's files.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {cause}", file.display(), place.as_ref().map(|place| format!(", {place}")).unwrap_or_default())]
pub struct Problem {
    /// The file that holds the fault.
    pub file: PathBuf,
    /// Where in the file, such as `line 3`.
    pub place: Option<String>,
    /// The value, and what is wrong with it.
    pub cause: String,
}

fn list(problems: &[Problem]) -> String {
    const SHOWN: usize = 30;
    let mut lines = vec![format!("{} problem(s):", problems.len())];
    lines.extend(
        problems
            .iter()
            .take(SHOWN)
            .map(|problem| format!("  {problem}")),
    );
    if problems.len() > SHOWN {
        lines.push(format!("  and {} more", problems.len() - SHOWN));
    }
    lines.join("\n")
}
