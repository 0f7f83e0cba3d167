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

#[derive(Clone, Debug)]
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

/// No ground is this far from its datum, so such a value is a no-data marker, declared or not.
fn height_or_nan(metres: f64) -> f32 {
    if metres.abs() < 1e8 { metres as f32 } else { f32::NAN }
}
