//! The interface that a mosaic, a gridded point cloud and the void filler share.

use super::Window;
use crate::Result;
use crate::geo::Grid;

/// Reads heights in metres from a finite grid, a window at a time.
pub(super) trait HeightReader: Send {
    fn grid(&self) -> &Grid;

    /// Returns the only windows that may have data. They may overlap.
    fn occupied(&self) -> Vec<Window>;

    /// Returns the heights in `window` in row-major order, or `None` if it is known to have no data. Windows
    /// lie within the grid, are requested from the first row to the last, and may overlap.
    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>>;

    /// Returns the assumptions that were made. Some are known only once everything has been read.
    fn notices(&self) -> Vec<String>;
}
