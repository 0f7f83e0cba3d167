//! The interface that every file format implements: a header, and a reader for the stored values.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{DAffine2, UVec2};

use super::{SampleType, Window};
use crate::Error;
use crate::budget::Budget;
use crate::geo::Georeference;
use crate::monitor::checkpoint;
use crate::storage::ByteRange;

/// One grid of values, as its file describes it.
#[derive(Clone)]
pub(crate) struct Raster {
    /// The file, or the entry within an archive.
    pub path: PathBuf,
    pub samples: UVec2,
    /// The transform from a sample's (column, row) to X,Y, if the file is georeferenced.
    pub to_xy: Option<DAffine2>,
    pub georeference: Georeference,
    pub sample_type: SampleType,
    pub no_data: Option<f64>,
    /// The scale and offset that convert a stored value to a height.
    pub scale: Option<(f64, f64)>,
    /// Whether the file is a game's heightmap, whose values are seldom metres.
    pub is_heightmap: bool,
    /// Whether the samples may be every second or third sample of a finer grid, with no data between them.
    pub may_skip_lines: bool,
    /// The only windows that may have data, if the file is sparse.
    pub occupied: Option<Vec<Window>>,
    /// Whether all that lies outside `occupied` is a gap between files, as in a VRT.
    pub has_gaps: bool,
    pub notices: Vec<String>,
    /// Finds what must be downloaded to read a window, if the format can tell.
    pub find_ranges: Option<Arc<RangeFinder>>,
    /// Opens the values. This is deferred so that a mosaic can keep each file open only while it is needed.
    pub open: Arc<Opener>,
}

/// It is given the window within which all reads will lie.
pub(crate) type Opener = dyn Fn(&Scratch, &Window) -> Outcome<Box<dyn ValueReader>> + Send + Sync;
pub(crate) type RangeFinder = dyn Fn(&Window) -> Outcome<Vec<ByteRange>> + Send + Sync;

/// The temporary folder and the memory that a format may use to decode its file.
#[derive(Clone)]
pub(crate) struct Scratch {
    pub folder: PathBuf,
    pub budget: Budget,
}

/// Reads the stored values of an open raster, a window at a time.
pub(crate) trait ValueReader: Send {
    /// Returns the stored values in row-major order, with NaN where they are masked or missing.
    fn read(&mut self, window: &Window) -> Outcome<Vec<f32>>;

    /// Returns the most memory that the reader keeps between reads.
    fn cached_bytes(&self) -> usize {
        0
    }
}

/// Why a raster cannot be read. `Fault::of` adds the file's name to make an `Error`.
#[derive(Debug)]
pub(crate) enum Fault {
    Unreadable(String),
    /// The file holds no terrain. In a folder such a file is skipped, and is no error.
    NoTerrain(String),
    /// Temporary storage in this folder failed. The input file is not at fault.
    Scratch(PathBuf, io::Error),
    /// An error that names its own file.
    Other(Error),
    Cancelled,
}

pub(crate) type Outcome<T> = Result<T, Fault>;

impl<E: std::fmt::Display> From<E> for Fault {
    fn from(cause: E) -> Self {
        Self::Unreadable(cause.to_string())
    }
}

impl Fault {
    /// Fails if this thread's monitor is cancelled.
    pub fn checkpoint() -> Outcome<()> {
        checkpoint().map_err(|_| Self::Cancelled)
    }

    pub fn of(self, path: &Path) -> Error {
        match self {
            Self::Unreadable(cause) | Self::NoTerrain(cause) => Error::read(path, cause),
            Self::Scratch(folder, error) => Error::write(&folder, error),
            Self::Other(error) => error,
            Self::Cancelled => Error::Cancelled,
        }
    }

    /// Names `inner`, a file that the one being read refers to.
    pub fn within(self, inner: &Path) -> Self {
        match self {
            Self::Unreadable(cause) | Self::NoTerrain(cause) => {
                format!("{}: {cause}", inner.display()).into()
            }
            other => other,
        }
    }
}

impl Raster {
    pub fn new(
        path: &Path,
        samples: UVec2,
        sample_type: SampleType,
        open: impl Fn(&Scratch, &Window) -> Outcome<Box<dyn ValueReader>> + Send + Sync + 'static,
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
            has_gaps: false,
            notices: Vec::new(),
            find_ranges: None,
            open: Arc::new(open),
        }
    }

    /// A raster that only describes a file, and has no values to open.
    pub fn header(path: &Path, samples: UVec2, sample_type: SampleType) -> Self {
        Self::new(path, samples, sample_type, |_, _| Err("it is read for its header alone".into()))
    }

    /// Refuses a header that claims far more samples than `file_bytes` could hold, however well they were
    /// compressed. Reading them would take days.
    pub fn check_plausible(&self, file_bytes: u64) -> Outcome<()> {
        const ALWAYS_ALLOWED_SAMPLES: u64 = 1 << 27;
        const MAX_SAMPLES_PER_BYTE: u64 = 1000;
        let UVec2 { x, y } = self.samples;
        if u64::from(x) * u64::from(y)
            > ALWAYS_ALLOWED_SAMPLES.max(file_bytes.saturating_mul(MAX_SAMPLES_PER_BYTE))
        {
            return Err(format!(
                "its header claims {x} x {y} samples, more than its {file_bytes} bytes can hold"
            )
            .into());
        }
        Ok(())
    }
}
