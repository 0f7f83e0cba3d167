//! The command line. It uses the library's public API alone.

mod benchmark;
mod build;
mod cache;
mod flags;
mod height;
mod help;
mod horizon;
mod info;
mod maps;
mod mesh;
mod output;
mod picture_files;
mod progress;
mod render;
mod repeats;
mod save;
mod scene_file;
mod site_flags;
mod stats;
mod sun_times;
mod terrain;
#[cfg(feature = "viewer")]
mod view;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches, Parser, Subcommand};
use progress::with_progress;

/// Real sunlight on real terrain, fast
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Render a picture of a terrain
    Render(Box<render::RenderArgs>),
    /// Explore a terrain and its sunlight in a window
    #[cfg(feature = "viewer")]
    View(Box<view::ViewArgs>),
    /// Map how much of the sun each sample sees, at one time or several
    Shadow(Box<maps::ShadowArgs>),
    /// Map the hours of direct sun over a day, a season or a year
    SunHours(Box<maps::SunHoursArgs>),
    /// Map how much of the sky each sample sees
    SkyView(Box<maps::SkyViewArgs>),
    /// Give the horizon all round a point
    Horizon(Box<horizon::HorizonArgs>),
    /// Tell when a point is lit, day by day
    SunTimes(Box<sun_times::SunTimesArgs>),
    /// Export a light mesh with a guaranteed error, or tiles of them
    Mesh(Box<mesh::MeshArgs>),
    /// Import elevation files into one pyramid, which needs them no more
    Build(build::BuildArgs),
    /// Tell what a terrain is and where, and what was assumed
    Info(info::InfoArgs),
    /// Print the ground's height at points, in metres
    Height(height::HeightArgs),
    /// Save a part of a generated terrain as heightmap files, which can be edited
    Save(save::SaveArgs),
    /// List or clear the pyramids that were built on first use
    Cache(cache::CacheArgs),
    /// Measure each pass of a frame on this machine
    Benchmark(benchmark::BenchmarkArgs),
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = "In bash, add to ~/.bashrc: source <(ridgelight completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// A usage error: flags that are wrong whatever the terrain. The exit status is 2, as for flags that do not parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

impl From<ridgelight::Error> for Usage {
    fn from(error: ridgelight::Error) -> Self {
        Self(error.to_string())
    }
}

/// Makes a usage error of an invalid value, and leaves other errors, such as a missing file, as they are.
fn usage(error: ridgelight::Error) -> anyhow::Error {
    if matches!(error, ridgelight::Error::Invalid(_)) { Usage::from(error).into() } else { error.into() }
}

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
    let validated = || flags.validate().map(|()| &flags).map_err(usage);
    match Cli::from_arg_matches(matches)?.command {
        Command::Render(render) => render.run(&flags),
        #[cfg(feature = "viewer")]
        Command::View(view) => view.run(&flags),
        Command::Shadow(shadow) => shadow.run(validated()?),
        Command::SunHours(hours) => hours.run(validated()?),
        Command::SkyView(sky_view) => sky_view.run(validated()?),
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

/// A file's name or contents must not be able to add lines or steer the terminal.
fn one_line(message: impl Display) -> String {
    message.to_string().replace(char::is_control, "\u{fffd}")
}

fn note(message: impl Display) {
    print_labelled("note", message);
}

fn print_labelled(label: &str, message: impl Display) {
    // If standard error is closed, there is nowhere to report that.
    let _ = progress::with_bars_hidden(|| writeln!(io::stderr(), "{label}: {}", one_line(message)));
}
