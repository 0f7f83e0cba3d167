//! Writes settings as a `ridgelight render` command.

use std::path::{Path, PathBuf};

use os_display::Quotable;

use super::parse::is_built_in;
use super::table::Settings;
use super::value::{Written, unambiguous};
use crate::url::without_keys;

impl Settings {
    /// The command that a picture carries. Pictures get published, so it names no folders.
    pub(crate) fn command_for_picture(&self) -> String {
        self.command(|path| path.file_name().map_or_else(|| ".".into(), PathBuf::from))
    }

    /// The command that writes `output`. Its input paths are absolute, so it works from any folder.
    #[cfg(feature = "viewer")]
    pub(crate) fn command_for_shell(&self, output: &Path) -> String {
        format!("{} -o {}", self.command(absolute), output.maybe_quote())
    }

    /// The terrain's inputs, named so that they open from any folder.
    pub(crate) fn absolute_inputs(&self) -> Vec<PathBuf> {
        self.inputs().iter().map(|input| absolute(input)).collect()
    }

    /// `rename` gives the argument for each file. The arguments are quoted for this system's shell.
    fn command(&self, rename: fn(&Path) -> PathBuf) -> String {
        let mut words = vec!["ridgelight render".to_owned()];
        for key in self.keys() {
            match self.written(key) {
                Some(Written::Text(text)) => words.push(format!("--{key} {}", text.maybe_quote())),
                Some(Written::Files(files)) => words.extend(files.iter().map(|file| {
                    let file = unambiguous(rename(&without_keys(file))).maybe_quote().to_string();
                    if key == "terrain" { file } else { format!("--{key} {file}") }
                })),
                _ => words.push(format!("--{key}")),
            }
        }
        words.join(" ")
    }
}

/// Makes a path absolute, but leaves a URL and the name of a built-in terrain as they are.
pub(super) fn absolute(path: &Path) -> PathBuf {
    let is_file = path.exists() || !is_built_in(path);
    std::path::absolute(path).ok().filter(|_| is_file).unwrap_or(path.to_owned())
}
