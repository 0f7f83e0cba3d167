//! The crate's error type. Each message is one line, worded for the person who has to fix the problem.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::url::without_keys;

/// Why a terrain could not be opened or a picture could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file is missing, damaged or not a terrain.
    #[error("cannot read {}: {cause}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file, or its URL without any keys.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A pyramid or a tile could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file, or the folder that it was to be in.
        path: PathBuf,
        /// Why it could not be written.
        cause: String,
    },
    /// The writer that the caller supplied for a map failed.
    #[error(transparent)]
    Output(std::io::Error),
    /// A value is out of range, or values contradict each other.
    #[error("{0}")]
    Invalid(String),
    /// The job exceeds a documented limit, or the capacity of the graphics adapter.
    #[error("{0}")]
    TooLarge(String),
    /// There is no graphics adapter, or none with the requested name.
    #[error("{0}")]
    NoAdapter(String),
    /// The device was lost, ran out of memory or left rays unfinished.
    #[error("the graphics device failed: {0}")]
    Device(String),
    /// There is no display, or no window could be opened on it.
    #[error("{0}")]
    Window(String),
    /// The call was stopped through its [`Monitor`](crate::Monitor).
    #[error("the work was cancelled")]
    Cancelled,
}

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn write(path: &Path, cause: impl Display) -> Self {
        Self::Write { path: path.to_owned(), cause: cause.to_string() }
    }

    /// Creates an [`Error::Read`], which a [`Source`](crate::Source) of your own may need to return.
    pub fn read(path: &Path, cause: impl Display) -> Self {
        Self::Read { path: without_keys(path), cause: cause.to_string() }
    }
}

/// Returns an error if `value` is outside `range` or is NaN. `name` starts the message.
pub(crate) fn check_range<T: PartialOrd + Display>(
    name: &str,
    value: T,
    range: std::ops::RangeInclusive<T>,
) -> Result<()> {
    if range.contains(&value) {
        return Ok(());
    }
    Err(Error::Invalid(format!("{name} must be from {} to {}, not {value}", range.start(), range.end())))
}
