//! What `render` writes for a time-lapse: one film, or numbered frames, in a folder that it makes.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::picture_files::{FormatFlag, format_of, numbered};
use super::{Usage, usage_if_invalid};
use crate::{Error, FilmFormat, Format, Precision, Scene, Settings};

/// Returns the format of each picture, and that of the film if they all go into one file.
pub fn formats_of(
    output: &Path,
    flag: Option<FormatFlag>,
    settings: &Settings,
) -> Result<(Format, Option<FilmFormat>)> {
    let (name, is_one_file) = (output.display(), numbered(output, 0).is_none());
    if let Some(film) = FilmFormat::of_path(output).filter(|&film| film != FilmFormat::Apng) {
        ensure!(flag.is_none(), Usage(format!("--format is not that of the name {name}")));
        let no_motion =
            format!("{name} is a film, and needs --from, --sun-to, --turntable, --eye-to or --follow");
        ensure!(settings.is_time_lapse(), Usage(no_motion));
        return match film.check(settings.frames_per_second()) {
            Err(Error::Output(cause)) => Err(cause).with_context(|| format!("cannot write {name}")),
            checked => checked.map(|()| (Format::Png, Some(film))).map_err(usage_if_invalid),
        };
    }
    let (format, is_film) = (format_of(output, flag)?, settings.is_time_lapse() && is_one_file);
    ensure!(!is_film || format == Format::Png, needs_numbers());
    Ok((format, is_film.then_some(FilmFormat::Apng)))
}

pub fn needs_numbers() -> Usage {
    let advice = "a time-lapse is one .gif, .mp4, .webm or .png, or else each of its files needs a number, as in frame_####.jpg";
    Usage(advice.to_owned())
}

/// Refuses what a film's format cannot hold.
pub fn check_scene(film: FilmFormat, scene: &Scene) -> Result<(), Usage> {
    let fault = match film {
        FilmFormat::Gif | FilmFormat::Mp4 if scene.is_transparent => {
            "a transparent film is a .webm or a .png"
        }
        _ if film != FilmFormat::Apng && scene.precision != Precision::Eight => "a film of 16 bits is a .png",
        _ => return Ok(()),
    };
    Err(Usage(fault.to_owned()))
}

/// Folders that were made for outputs. Those that are still empty when this is dropped are removed again, so
/// a refused run leaves nothing behind.
#[derive(Default)]
pub struct NewFolders(Vec<PathBuf>);

impl NewFolders {
    pub fn make_for(&mut self, output: &Path) -> Result<()> {
        let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
        let missing = Vec::from_iter(output.ancestors().skip(1).take_while(is_missing));
        self.0.extend(missing.iter().rev().map(|folder| folder.to_path_buf()));
        missing
            .first()
            .map_or(Ok(()), fs::create_dir_all)
            .with_context(|| format!("cannot write {}", output.display()))
    }
}

impl Drop for NewFolders {
    fn drop(&mut self) {
        self.0.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
