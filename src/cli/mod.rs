//! The command line. It uses the library's public API alone.

mod output;
mod render;
mod scene_flags;
mod values;

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{Parser, Subcommand};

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
    Render(render::Render),
}

/// Flags that are wrong whatever the terrain. They end in status 2, as those that do not parse do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Usage(String);

pub fn run() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(Cli { command: Command::Render(render) }) => render.run(),
        // A bad value needs no page of usage under it.
        Err(error) if error.kind() == ErrorKind::ValueValidation => {
            let text = error.to_string();
            Err(Usage(text.lines().next().unwrap_or_default().trim_start_matches("error: ").to_owned())
                .into())
        }
        Err(error) => error.exit(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tell("error", format_args!("{error:#}"));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

/// One line on standard error, whatever control characters a file's name holds.
fn tell(kind: &str, message: impl Display) {
    let line = message.to_string().replace(char::is_control, "\u{fffd}");
    // With standard error closed, there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{kind}: {line}");
}
