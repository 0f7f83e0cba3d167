//! Where a grid lies on the earth. No I/O.
//!
//! Heights are never reprojected. Rays run in the grid's own (column, row) space, and a *basis*
//! takes metres east and north there.

mod basis;
mod crs;
mod definition;
mod geokeys;
mod grid;
mod place;
mod prj;

#[cfg(test)]
pub(crate) use basis::LATTICE_SIDE;
pub(crate) use basis::cell_size_m;
pub(crate) use crs::Crs;
pub(crate) use definition::{Definition, Georeference};
pub(crate) use geokeys::{FOOT_M, SURVEY_FOOT_M};
pub use grid::North;
pub(crate) use grid::{Grid, MOST_SIDE, cell_of, north_up, plain_transform};
pub use place::{Height, Place, Position};
