//! The crate's one error type.

use std::convert::Infallible;
use std::error::Error as StdError;
use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
///
/// Each message is complete. Where another error lies behind it, `source()` returns that error.
/// `?` converts I/O and image errors, so your own [`Source`](crate::Source) needs no `map_err`:
///
/// ```
/// fn read(path: &str) -> bgmix::Result<Vec<u8>> {
///     Ok(std::fs::read(path)?)
/// }
///
/// let error = read("no such scan.png").unwrap_err();
/// assert_eq!(error.io_kind(), Some(std::io::ErrorKind::NotFound));
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A parameter, box, config or plan is not usable.
    Invalid {
        /// The parameter, or the place in a config or plan.
        what: String,
        /// The value, and what is wrong with it.
        cause: String,
    },
    /// A file cannot be read, understood or written.
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: Cause,
    },
    /// Several files have faults, such as labels that cannot be repaired without guessing.
    Problems(Vec<Problem>),
    /// One sample of a dataset could not be loaded or transformed.
    Sample {
        /// The sample's key in its source.
        key: String,
        /// The error, or the message of the panic.
        cause: Cause,
    },
    /// An I/O error in your own source or transform.
    Io(io::Error),
    /// An error of the `image` crate in your own source or transform.
    Image(Box<image::ImageError>),
}

impl Error {
    /// An [`Error::Invalid`], for use in your own transforms and sources.
    pub fn invalid(what: impl Display, cause: impl Display) -> Self {
        Self::Invalid {
            what: what.to_string(),
            cause: cause.to_string(),
        }
    }

    /// An [`Error::File`] with a message, for use in your own sources.
    pub fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::File {
            path: path.as_ref().to_owned(),
            cause: cause.to_string().into(),
        }
    }

    /// An [`Error::File`] that keeps `source` as its source.
    pub fn file_caused_by(
        path: impl AsRef<Path>,
        source: impl Into<Box<dyn StdError + Send + Sync>>,
    ) -> Self {
        Self::File {
            path: path.as_ref().to_owned(),
            cause: Cause::from_error(source),
        }
    }

    /// The kind of the I/O error behind this one, if there is one.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        let mut sources = std::iter::successors(self.source(), |&error| error.source());
        sources.find_map(|error| match error.downcast_ref() {
            // `image` leaves its own I/O errors out of the chain.
            Some(image::ImageError::IoError(error)) => Some(error.kind()),
            _ => error.downcast_ref().map(io::Error::kind),
        })
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid { what, cause } => write!(f, "{what}: {cause}"),
            Self::File { path, cause } => write!(f, "{}: {cause}", path.display()),
            Self::Problems(problems) => list(f, problems),
            Self::Sample { key, cause } => write!(f, "sample {key}: {cause}"),
            Self::Io(error) => error.fmt(f),
            Self::Image(error) => error.fmt(f),
        }
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self {
            Self::Invalid { .. } | Self::Problems(_) => None,
            Self::File { cause, .. } | Self::Sample { cause, .. } => Some(cause.source.as_deref()?),
            Self::Io(error) => Some(error),
            Self::Image(error) => Some(&**error),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<image::ImageError> for Error {
    fn from(error: image::ImageError) -> Self {
        Self::Image(Box::new(error))
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

/// A message, with the error that it came from if there is one. It dereferences to `str`.
#[derive(Debug)]
pub struct Cause {
    message: String,
    source: Option<Box<dyn StdError + Send + Sync>>,
}

impl Cause {
    /// The error's message, with the error kept as the source.
    pub fn from_error(source: impl Into<Box<dyn StdError + Send + Sync>>) -> Self {
        let source = source.into();
        Self {
            message: source.to_string(),
            source: Some(source),
        }
    }
}

impl From<String> for Cause {
    fn from(message: String) -> Self {
        Self {
            message,
            source: None,
        }
    }
}

impl From<&str> for Cause {
    fn from(message: &str) -> Self {
        message.to_owned().into()
    }
}

impl std::ops::Deref for Cause {
    type Target = str;

    fn deref(&self) -> &str {
        &self.message
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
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

fn list(f: &mut fmt::Formatter<'_>, problems: &[Problem]) -> fmt::Result {
    /// About a screenful.
    const SHOWN: usize = 30;
    write!(f, "{} problem(s):", problems.len())?;
    for problem in problems.iter().take(SHOWN) {
        write!(f, "\n  {problem}")?;
    }
    if problems.len() > SHOWN {
        write!(f, "\n  and {} more", problems.len() - SHOWN)?;
    }
    Ok(())
}
