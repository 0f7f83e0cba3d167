//! Where heights come from. A source gives any window of its grid, in metres, with NaN for no data.
//!
//! Each format reads a file's header into a `Raster`. The user's `Import` and our assumptions make
//! that a `Piece`, and one or more pieces make a mosaic.

mod formats;
mod import;
mod inputs;
mod memory;
mod mosaic;
mod piece;
mod raster;
mod resample;
mod spool;
mod voids;

use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::USizeVec2;

pub use import::{Encoding, Import, SampleType, Unit};
pub(crate) use inputs::files_read;
pub(crate) use memory::Memory;

use crate::Result;
use crate::geo::Grid;

pub(crate) trait Source {
    fn grid(&self) -> &Grid;

    /// The samples of a window within the grid, row after row, or `None` where there plainly are none.
    /// Windows are asked for from the first row to the last, and may overlap.
    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>>;

    /// What had to be assumed. Some of it is known only once all has been read.
    fn notices(&self) -> Vec<String>;
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Window {
    pub fn new(first: USizeVec2, end: USizeVec2) -> Self {
        Self { columns: first.x..end.x, rows: first.y..end.y }
    }

    pub fn len(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// Where a sample of the grid is among the window's.
    pub fn index(&self, column: usize, row: usize) -> usize {
        (row - self.rows.start) * self.columns.len() + column - self.columns.start
    }

    /// Sets `part` of the window's `samples`.
    pub fn fill<T: Copy>(&self, samples: &mut [T], part: &Self, value: T) {
        for row in part.rows.clone() {
            samples[self.index(part.columns.start, row)..][..part.columns.len()].fill(value);
        }
    }

    pub fn overlap(&self, other: &Self) -> Option<Self> {
        let shared = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        Some(Self { columns: shared(&self.columns, &other.columns), rows: shared(&self.rows, &other.rows) })
            .filter(|overlap| overlap.len() > 0)
    }
}

/// Opens files and folders as one terrain. Formats that cannot be read in windows are spooled in `scratch`.
pub(crate) fn open(inputs: &[PathBuf], import: &Import, scratch: &Path) -> Result<Box<dyn Source>> {
    import.validate()?;
    let mosaic = mosaic::Mosaic::new(inputs::pieces(inputs, import)?, import, scratch)?;
    Ok(if import.fill_voids { Box::new(voids::Filled::new(mosaic, scratch)?) } else { Box::new(mosaic) })
}

/// A notice if the lowest or highest of a terrain's heights is more likely a marker or a wrong unit.
pub(crate) fn doubt_about(extremes_m: [f32; 2], grid: &Grid) -> Option<String> {
    let is_on_earth = (grid.bend_per_m() * 2.0 * 6_371_000.0 - 1.0).abs() < 0.01;
    let is_doubtful = |metres: &f32| {
        [-32768.0, -999.0, 9999.0, 32767.0].contains(metres)
            || (is_on_earth && !(-11_100.0..9000.0).contains(metres))
    };
    let metres = extremes_m.into_iter().find(is_doubtful)?;
    Some(format!("{metres} m is taken as a real height; if it is not, --nodata or --z-unit changes that"))
}

/// No ground is this far from its datum, so such a value is a no-data marker, declared or not.
fn height_or_nan(metres: f64) -> f32 {
    if metres.abs() < 1e8 { metres as f32 } else { f32::NAN }
}
