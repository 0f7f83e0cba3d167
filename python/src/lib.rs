//! `ridgelight._native`: the library's commands and their answers, as Python objects.
//!
//! It holds no default and no check. `call` runs a command without the GIL, `answers` has what it returns,
//! `array` reads an array of heights, and `errors` chooses an exception for each failure.

mod answers;
mod array;
mod call;
mod errors;

use std::ffi::OsString;
use std::io::Cursor;
use std::path::PathBuf;

use clap::ArgAction;
use image::{ColorType, ImageFormat};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ridgelight::cli::{self, host};

#[pyclass(frozen, get_all, module = "ridgelight._native")]
struct Flag {
    name: &'static str,
    help: String,
    is_switch: bool,
    is_repeated: bool,
    is_path: bool,
}

#[pyfunction]
fn flags_of(command: &str) -> Vec<Flag> {
    let describe = |flag: &'static clap::Arg| {
        let help = flag.get_help().map(ToString::to_string).unwrap_or_default();
        let default =
            flag.get_default_values().first().map(|value| format!(" [default: {}]", value.display()));
        Flag {
            name: flag.get_long().unwrap_or_default(),
            help: help + &default.unwrap_or_default(),
            is_switch: !flag.get_action().takes_values(),
            is_repeated: matches!(flag.get_action(), ArgAction::Append),
            is_path: flag.get_value_parser().type_id() == std::any::TypeId::of::<PathBuf>(),
        }
    };
    host::flags_of(command).map(describe).collect()
}

/// Runs the `ridgelight` program, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| cli::run(arguments))
}

#[pyfunction]
fn faster_environment(arguments: Vec<OsString>) -> Vec<(&'static str, OsString)> {
    cli::faster_environment(&arguments)
}

/// Returns how many threads the library uses, which is settled once they have started.
#[pyfunction]
fn limit_threads(count: usize) -> usize {
    let _ = rayon::ThreadPoolBuilder::new().num_threads(count).build_global();
    rayon::current_num_threads()
}

/// `samples` are interleaved channels of 8 or 16 bits.
#[pyfunction]
fn encode_png(py: Python<'_>, samples: &[u8], width: u32, height: u32, channels: usize) -> PyResult<Vec<u8>> {
    use ColorType::*;
    let fits = |color: &ColorType| {
        usize::from(color.channel_count()) == channels
            && samples.len() == width as usize * height as usize * usize::from(color.bytes_per_pixel())
    };
    let color = [L8, La8, Rgb8, Rgba8, L16, La16, Rgb16, Rgba16].into_iter().find(fits);
    let color = color.ok_or_else(|| PyValueError::new_err("the samples are no image of that size"))?;
    let mut png = Cursor::new(Vec::new());
    py.detach(|| image::write_buffer_with_format(&mut png, samples, width, height, color, ImageFormat::Png))
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(png.into_inner())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::answers::{Frames, Map, Mesh, Picture, Table, run};
    #[pymodule_export]
    use super::call::{Call, OpenTerrain};
    #[pymodule_export]
    use super::{Flag, encode_png, faster_environment, flags_of, limit_threads, run_command};

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
