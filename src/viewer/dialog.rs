//! The system's dialog for choosing files, which stays open beside the window without blocking it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::background::BackgroundJob;
use crate::{Error, Result};

/// A dialog that closes sooner than this with no file never opened. rfd reports both as cancelled.
const MIN_OPEN_TIME: Duration = Duration::from_millis(400);

/// What a chosen file is for.
#[derive(Clone, Copy)]
pub(super) enum FileUse {
    Terrain,
    Ramp,
    Imagery,
    LandCover,
    Drawing,
    Clip,
    Font,
    Weather,
}

pub(super) struct FileDialog {
    pub purpose: FileUse,
    /// It gives the chosen files, which are none if the user cancels.
    pub job: BackgroundJob<Vec<PathBuf>>,
}

impl FileDialog {
    /// Call this on the main thread, as macOS requires.
    pub fn open(purpose: FileUse) -> Self {
        let title = match purpose {
            FileUse::Terrain => "Open a terrain",
            FileUse::Ramp => "Open a colour ramp",
            FileUse::Imagery => "Open imagery",
            FileUse::LandCover => "Open land cover",
            FileUse::Drawing => "Open tracks or points to draw",
            FileUse::Clip => "Open an outline to cut out",
            FileUse::Font => "Open a font",
            FileUse::Weather => "Open a weather file",
        };
        let (opened, chosen) = (Instant::now(), rfd::AsyncFileDialog::new().set_title(title).pick_files());
        let wait = move || -> Result<_> {
            match pollster::block_on(chosen) {
                None if opened.elapsed() < MIN_OPEN_TIME => Err(Error::Window(
                    "no file dialog opened: install xdg-desktop-portal or zenity, or type the path"
                        .to_owned(),
                )),
                files => Ok(files.iter().flatten().map(|file| file.path().to_owned()).collect()),
            }
        };
        Self { purpose, job: BackgroundJob::spawn(title.to_owned(), wait) }
    }
}
