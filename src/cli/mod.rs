//! The commands, for the `ridgelight` program and for a host such as the Python package.
//!
//! `commands` lists them, `dispatch` runs one, and most have a file of their own. `flags`, `map_flags`,
//! `site_flags` and `points` have the flags that they share.
//!
//! A host enters through `host`. Its `call` keeps what a command would print, its `open_terrain` is reused,
//! and it gets an `answer` in place of a file.

mod answer;
mod benchmark;
mod build;
mod cache;
mod call;
mod commands;
mod dispatch;
mod film;
mod flags;
mod height;
mod help;
mod horizon;
pub mod host;
mod info;
mod irradiation;
mod map_flags;
mod maps;
mod mesh;
mod mesh_files;
mod messages;
mod open_terrain;
mod output;
mod picture_files;
mod points;
mod progress;
mod render;
mod repeats;
mod save;
mod scene_file;
mod site_flags;
mod stats;
mod sun_times;
mod terrain;
mod usage;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;
use std::io;

pub use answer::{Answer, BuiltMesh, PlannedFrames, PlannedMap, RenderedPicture};
pub use call::Call;
use clap::error::ErrorKind;
use commands::Cli;
use messages::{note, one_line, print_labelled};
pub use open_terrain::OpenTerrain;
use progress::with_progress;
pub use usage::Usage;
use usage::{usage_if_invalid, with_keys_hidden};

pub use crate::source::HeightArray;

/// Runs the program, and returns its exit status. The first of `arguments` is its name.
pub fn run(arguments: Vec<OsString>) -> u8 {
    match parse_and_run(arguments.into_iter().map(shield_negative_pair).collect()) {
        Ok(status) => status,
        // The program that reads the output, such as `head`, has closed it.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            0
        }
        Err(error) => {
            print_labelled("error", format_args!("{error:#}"));
            if error.is::<Usage>() { 2 } else { 1 }
        }
    }
}

/// The environment variables with which the command of `arguments` would be faster, if it started again.
pub fn faster_environment(arguments: &[OsString]) -> Vec<(&'static str, OsString)> {
    let tracing = ["render", "view", "benchmark", "shadow", "sun-hours", "viewshed"];
    let traces = arguments.get(1).is_some_and(|command| tracing.iter().any(|name| command == name));
    if traces { crate::Gpu::suggested_environment() } else { Vec::new() }
}

fn parse_and_run(arguments: Vec<OsString>) -> anyhow::Result<u8> {
    repeats::check(&arguments)?;
    match help::command().try_get_matches_from(arguments).map_err(with_keys_hidden) {
        Ok(matches) => dispatch::run(&matches).map(|_| 0),
        // A bad value needs no page of usage under it.
        Err(error) if error.kind() == ErrorKind::ValueValidation => Err(Usage::from(error).into()),
        Err(error) => {
            // If the output is closed, there is nowhere to report that.
            let _ = error.print();
            Ok(error.exit_code() as u8)
        }
    }
}

/// clap takes `-84.2,36.6` for flags. With a space before it, it is a value, and parses the same.
fn shield_negative_pair(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with('-') && text.parse::<crate::Position>().is_ok() => {
            format!(" {text}").into()
        }
        _ => argument,
    }
}
