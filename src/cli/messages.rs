//! Prints notices and errors on standard error, one line each.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::MultiProgress;

use super::call::Call;

/// The progress bars that are showing. They are cleared while a line is printed, so that the two do not mix.
pub static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

pub fn note(message: impl Display) {
    match Call::current() {
        Some(call) => call.add_notice(one_line(message)),
        None => print_labelled("note", message),
    }
}

pub fn print_labelled(label: &str, message: impl Display) {
    // If standard error is closed, there is nowhere to report that.
    let _ = BARS.suspend(|| writeln!(io::stderr(), "{label}: {}", one_line(message)));
}

/// Replaces control characters, because a file's name or contents must not be able to add lines or steer the
/// terminal.
pub fn one_line(message: impl Display) -> String {
    message.to_string().replace(char::is_control, "\u{fffd}")
}
