//! The command line. It uses the library's public API alone.

mod benchmark;
mod build;
mod cache;
mod commands;
mod film;
mod flags;
mod height;
mod help;
mod horizon;
mod info;
mod irradiation;
mod map_flags;
mod maps;
mod mesh;
mod messages;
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
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches};
use commands::{Cli, Command};
use messages::{note, one_line, print_labelled};
use progress::with_progress;
use usage::{Usage, usage_if_invalid};

fn parse_and_run() -> anyhow::Result<()> {
    let arguments: Vec<_> = std::env::args_os().map(shield_negative_pair).collect();
    repeats::check(&arguments)?;
    match help::command().try_get_matches_from(arguments) {
        Ok(matches) => run_command(&matches),
        // A bad value needs no page of usage under it.
        Err(error) if error.kind() == ErrorKind::ValueValidation => {
            let text = error.to_string();
            Err(Usage(text.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
                .into())
        }
        Err(error) => error.exit(),
    }
}

fn run_command(matches: &ArgMatches) -> anyhow::Result<()> {
    let flags = flags::read(matches.subcommand().map_or(matches, |(_, matches)| matches))?;
    // `render` and `view` validate later, once they have merged the flags with a scene file.
    let validated = || flags.validate().map(|()| &flags).map_err(usage_if_invalid);
    match Cli::from_arg_matches(matches)?.command {
        Command::Render(render) => render.run(&flags),
        #[cfg(feature = "viewer")]
        Command::View(view) => view.run(&flags),
        Command::Shadow(shadow) => shadow.run(validated()?),
        Command::SunHours(hours) => hours.run(validated()?),
        Command::SkyView(sky_view) => sky_view.run(validated()?),
        Command::Irradiation(irradiation) => irradiation.run(validated()?),
        Command::Viewshed(viewshed) => viewshed.run(validated()?),
        Command::Horizon(horizon) => horizon.run(validated()?),
        Command::SunTimes(times) => times.run(validated()?),
        Command::Mesh(mesh) => mesh.run(validated()?),
        Command::Build(build) => build.run(validated()?),
        Command::Info(info) => info.run(validated()?),
        Command::Height(height) => height.run(validated()?),
        Command::Save(save) => save.run(validated()?),
        Command::Cache(cache) => cache.run(),
        Command::Benchmark(benchmark) => benchmark.run(validated()?),
        Command::Completions { shell } => {
            // The generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut help::command(), "ridgelight", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}

pub fn run() -> ExitCode {
    match parse_and_run() {
        Ok(()) => ExitCode::SUCCESS,
        // The program that reads the output, such as `head`, has closed it.
        Err(error)
            if error
                .downcast_ref()
                .is_some_and(|error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            print_labelled("error", format_args!("{error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// clap takes `-84.2,36.6` for flags. With a space before it, it is a value, and parses the same.
fn shield_negative_pair(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if text.starts_with('-') && text.parse::<ridgelight::Position>().is_ok() => {
            format!(" {text}").into()
        }
        _ => argument,
    }
}
