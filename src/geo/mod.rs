//! Where a grid lies on the earth. No I/O.
//!
//! Heights are never reprojected. Rays run in the grid's own (column, row) space, and a *basis*
//! takes metres east and north there.

mod basis;
mod crs;
mod geokeys;
mod grid;
mod place;

#[cfg(test)]
pub(crate) use basis::LATTICE_SIDE;
pub(crate) use basis::cell_size_m;
pub(crate) use crs::Crs;
pub(crate) use geokeys::{height_unit_m, length_unit_m};
pub(crate) use grid::Grid;
pub use grid::North;
pub use place::{Height, Place, Position};
