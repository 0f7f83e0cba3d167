//! Runs the `ridgelight` command.

use std::path::Path;
use std::process::Command;

use super::folder::Folder;

pub struct Run {
    pub status: Option<i32>,
    pub printed: String,
    pub errors: String,
}

/// The cache is in the folder's `cache`.
pub fn ridgelight(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ridgelight"));
    command.current_dir(folder).env("RIDGELIGHT_CACHE", "cache").args(arguments.split_whitespace());
    command
}

/// Runs the command in a folder, and checks that it succeeds.
#[track_caller]
pub fn succeed(folder: &Folder, arguments: &str) -> Run {
    let run = run(&mut ridgelight(&folder.join("."), arguments));
    assert_eq!(run.status, Some(0), "{arguments}: {}", run.errors);
    run
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code(), printed, errors }
}
