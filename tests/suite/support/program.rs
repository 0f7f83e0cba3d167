//! Runs the `ridgelight` command.

use std::path::Path;
use std::process::Command;

use super::folder::Folder;

pub struct Run {
    pub status: Option<i32>,
    pub printed: String,
    pub errors: String,
}

/// The cache is in the folder's `cache`. `earth` has no server, so that no test can reach the public one.
pub fn ridgelight(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ridgelight"));
    command.current_dir(folder).env("RIDGELIGHT_CACHE", "cache").args(arguments.split_whitespace());
    command.env("RIDGELIGHT_EARTH_URL", "none");
    command
}

/// Runs the command in a folder, and checks that it succeeds.
#[track_caller]
pub fn succeed(folder: &Folder, arguments: &str) -> Run {
    let run = run(&mut ridgelight(&folder.join("."), arguments));
    assert_eq!(run.status, Some(0), "{arguments}: {}", run.errors);
    run
}

/// Runs the command in a folder, checks that it fails, and returns its message.
#[track_caller]
pub fn fail(folder: &Folder, arguments: &str) -> String {
    let run = run(&mut ridgelight(&folder.join("."), arguments));
    assert_eq!(run.status, Some(1), "{arguments}: {}", run.errors);
    run.errors
}

/// Runs `info` with these arguments.
#[track_caller]
pub fn info(folder: &Folder, arguments: &str) -> serde_json::Value {
    serde_json::from_str(&succeed(folder, &format!("info --json {arguments}")).printed).unwrap()
}

/// Runs `height` with these arguments, which name one point.
#[track_caller]
pub fn printed_height(folder: &Folder, arguments: &str) -> f64 {
    succeed(folder, &format!("height {arguments}")).printed.trim().parse().unwrap()
}

pub fn run(command: &mut Command) -> Run {
    let output = command.output().unwrap();
    let [printed, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code(), printed, errors }
}
