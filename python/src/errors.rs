//! Chooses Python's exception for each failure. The message is the command's.

use std::any::Any;

use pyo3::exceptions::{PyFileNotFoundError, PyMemoryError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use ridgelight::Error;
use ridgelight::cli::{HeightArray, Usage};

pub fn exception_for(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    // An exception from a callback goes on as it is.
    let error = match error.downcast::<PyErr>() {
        Ok(exception) => return exception,
        Err(error) => error,
    };
    match error.downcast_ref() {
        Some(Error::Read { path, .. }) if path == HeightArray::NAME => PyValueError::new_err(message),
        Some(Error::Read { cause, .. } | Error::Write { cause, .. }) if is_absent(cause) => {
            PyFileNotFoundError::new_err(message)
        }
        Some(Error::Read { .. } | Error::Write { .. } | Error::Output(_)) => PyOSError::new_err(message),
        Some(Error::TooLarge(cause)) if cause.contains("memory") => PyMemoryError::new_err(message),
        Some(Error::Invalid(_) | Error::TooLarge(_)) => PyValueError::new_err(message),
        None if error.is::<Usage>() => PyValueError::new_err(message),
        None if error.is::<std::io::Error>() => PyOSError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// The library's errors keep their causes as text. Windows has the second number for a missing folder.
fn is_absent(cause: &str) -> bool {
    cause.ends_with("(os error 2)")
        || (cfg!(windows) && cause.ends_with("(os error 3)"))
        || cause.contains("answered 404")
}

/// PyO3's own exception for a panic would slip past `except Exception`.
pub fn exception_for_panic(panic: Box<dyn Any + Send>) -> PyErr {
    let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    PyRuntimeError::new_err(format!("ridgelight has a bug: {}", cause.unwrap_or("it panicked")))
}
