//! Interprets the paths that the user enters in text fields.

use std::path::{Path, PathBuf};

/// Strips the whitespace and quotes around a typed or pasted path, and expands a leading `~`.
pub(super) fn parse_path(text: &str) -> PathBuf {
    let path = Path::new(text.trim().trim_matches(['"', '\'']));
    path.strip_prefix("~")
        .ok()
        .zip(std::env::home_dir())
        .map_or(path.to_owned(), |(rest, home)| home.join(rest))
}
