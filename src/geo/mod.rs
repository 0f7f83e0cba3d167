//! Where a grid lies on the earth. No I/O.
//!
//! Heights are never reprojected. Rays run in the grid's own (column, row) space, and a *basis*
//! takes metres east and north there.

mod crs;
mod geokeys;
mod grid;
mod place;

pub(crate) use crs::Crs;
pub(crate) use geokeys::{height_unit_m, length_unit_m};
pub use grid::North;
pub(crate) use grid::{Grid, cell_size_m};
pub use place::{Height, Place, Position};
