//! Where a grid lies on the earth, and where the sun stands over it. No I/O.
//!
//! Heights are never reprojected. Rays run in the grid's own (column, row) space, and a *basis*
//! takes metres east and north there.

mod area;
mod crs;
mod datum;
mod definition;
mod esri;
mod geokeys;
mod grid;
mod lattice;
mod place;
mod positions;
mod prj;
mod registry;
mod slices;
mod sun;
mod track;
mod zone;

pub(crate) use area::{Area, area_around, corners_of, widened};
pub(crate) use crs::Crs;
pub(crate) use definition::{Definition, Georeference};
pub(crate) use geokeys::has_vertical_crs;
pub use grid::North;
pub(crate) use grid::{Grid, MOST_SIDE, cell_of, cell_size_m, north_up, plain_transform};
pub(crate) use lattice::LATTICE_SIDE;
pub(crate) use lattice::Lattice;
pub use place::{Height, Place, Position};
pub(crate) use positions::{PositionColumns, PositionList};
pub(crate) use slices::{Slice, slice};
pub use sun::Sun;
pub(crate) use sun::{SunField, angles_deg, bearing, direction};
pub(crate) use track::{Track, local_axes, refracted};
pub(crate) use zone::time_zone;
