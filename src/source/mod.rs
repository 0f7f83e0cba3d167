//! Where heights come from. A source gives any window of its grid, in metres, with NaN for no data.

mod geotiff;
mod memory;

use std::ops::Range;

pub(crate) use geotiff::GeoTiff;
pub(crate) use memory::Memory;

use crate::Result;
use crate::geo::Grid;

/// No ground is this far from its datum, so such a value is a no-data marker, declared or not.
const FARTHEST_HEIGHT_M: f64 = 1e8;

pub(crate) trait Source {
    fn grid(&self) -> &Grid;

    /// The samples of a window that lies within the grid, row after row.
    fn read(&self, columns: Range<usize>, rows: Range<usize>) -> Result<Vec<f32>>;
}

fn height_or_nan(metres: f64) -> f32 {
    if metres.abs() < FARTHEST_HEIGHT_M { metres as f32 } else { f32::NAN }
}
