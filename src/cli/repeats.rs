//! Flags that take one value, but were given more. The parser keeps only the last.

use std::ffi::{OsStr, OsString};

use clap::{Arg, ArgAction, CommandFactory};

use super::{Cli, Usage, note};

/// A user who repeats one of these means to use both values. Other flags are repeated to override them.
const DATA: [&str; 8] = ["at", "points", "zones", "weather", "land-cover", "clip", "surround", "follow"];

/// Refuses a repeated flag of `DATA`, and prints a notice for any other.
pub fn check(arguments: &[OsString]) -> Result<(), Usage> {
    let is_single = |flag: &Arg| flag.get_long().is_some() && matches!(flag.get_action(), ArgAction::Set);
    let appending = |flag: Arg| if is_single(&flag) { flag.action(ArgAction::Append) } else { flag };
    let (cli, counting) =
        (Cli::command(), Cli::command().mut_subcommands(|command| command.mut_args(appending)));
    let Ok(matches) = counting.ignore_errors(true).try_get_matches_from(arguments) else { return Ok(()) };
    let Some((name, matches)) = matches.subcommand() else { return Ok(()) };
    for flag in cli
        .find_subcommand(name)
        .into_iter()
        .flat_map(|command| command.get_arguments())
        .filter(|flag| is_single(flag))
    {
        let values: Vec<_> = matches.get_raw(flag.get_id().as_str()).into_iter().flatten().collect();
        let long = flag.get_long().unwrap_or_default();
        match values[..] {
            [first, .., last] if values.iter().any(|value| *value != last) && DATA.contains(&long) => {
                return Err(Usage(format!(
                    "--{long} takes one value, and got both {} and {}",
                    shown(first),
                    shown(last)
                )));
            }
            [.., last] if values.iter().any(|value| *value != last) => {
                note(format_args!(
                    "--{long} is given more than once, and only the last, {}, is used",
                    shown(last)
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

/// A URL is not repeated, since it may hold a key.
fn shown(value: &OsStr) -> String {
    if value.to_string_lossy().contains("://") { "a URL".to_owned() } else { format!("{value:?}") }
}
