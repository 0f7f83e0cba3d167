//! What every format gives: a header, and a way to get at the stored values.

use std::io;
use std::path::{Path, PathBuf};

use glam::{DAffine2, UVec2};

use super::spool::Scratch;
use super::{SampleType, Window};
use crate::Error;
use crate::geo::Georeference;

/// One grid of values, as its file describes it.
pub(crate) struct Raster {
    /// The file, or the entry within an archive.
    pub path: PathBuf,
    pub samples: UVec2,
    /// From a sample's (column, row) to X,Y.
    pub to_xy: Option<DAffine2>,
    pub georeference: Georeference,
    pub sample_type: SampleType,
    pub no_data: Option<f64>,
    /// A stored value times the first, plus the second, is a height.
    pub scale: Option<(f64, f64)>,
    /// Whether it is a game's heightmap, whose values are seldom metres.
    pub is_heightmap: bool,
    /// Whether its samples may be every second or third of a finer grid's, with no data between.
    pub may_skip_lines: bool,
    /// The only parts that may have data, if the file leaves out the rest.
    pub occupied: Option<Vec<Window>>,
    pub notices: Vec<String>,
    /// A mosaic opens each file only while it is needed.
    pub open: Box<Opener>,
}

pub(crate) type Opener = dyn Fn(&Scratch) -> Outcome<Box<dyn Values>> + Send;

pub(crate) trait Values: Send {
    /// The stored values, row after row, with NaN where they are masked or missing.
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>>;

    /// The most memory that it keeps between reads.
    fn kept_bytes(&self) -> usize {
        0
    }
}

/// Why a raster cannot be had, before the file's name is put to it.
#[derive(Debug)]
pub(crate) enum Fault {
    Unreadable(String),
    /// A folder may hold such files beside the terrain's.
    NoTerrain(String),
    /// The spool failed, and not the file.
    Scratch(PathBuf, io::Error),
}

pub(crate) type Outcome<T> = Result<T, Fault>;

impl<E: std::fmt::Display> From<E> for Fault {
    fn from(cause: E) -> Self {
        Self::Unreadable(cause.to_string())
    }
}

impl Fault {
    pub fn of(self, path: &Path) -> Error {
        match self {
            Self::Unreadable(cause) | Self::NoTerrain(cause) => Error::read(path, cause),
            Self::Scratch(folder, error) => Error::write(&folder, error),
        }
    }
}

impl Raster {
    pub fn new(
        path: &Path,
        samples: UVec2,
        sample_type: SampleType,
        open: impl Fn(&Scratch) -> Outcome<Box<dyn Values>> + Send + 'static,
    ) -> Self {
        Self {
            path: path.to_owned(),
            samples,
            to_xy: None,
            georeference: Georeference::default(),
            sample_type,
            no_data: None,
            scale: None,
            is_heightmap: false,
            may_skip_lines: false,
            occupied: None,
            notices: Vec::new(),
            open: Box::new(open),
        }
    }
}
