//! Where a grid lies on the earth, and where the sun stands over it. This module does no I/O.
//!
//! Heights are never reprojected. Rays run in the grid's own (column, row) space, and a *basis* converts
//! metres east and north to that space.
//!
//! - `parse`, `geokeys` and `prj` read what a user or a file states about a CRS into a `Georeference`, which
//!   holds a `Definition`. They look up codes in `registry`, `esri` and `datum`, and edit PROJ strings with
//!   `proj_string`.
//! - `crs` builds a `Crs` from a `Definition`, to transform coordinates.
//! - `grid` places a raster in a CRS, and interpolates its basis on a `lattice`. `area` has rectangles of
//!   points.
//! - `place` and `positions` parse the positions that users give, singly and in tables.
//! - `sun` finds the sun at one time, and `track` at many. `daylight` finds when it is up. `slices` and
//!   `wide_sun` divide the sun among shadow rays.
//! - `time`, `time_span` and `time_zone` parse times as people type them.

mod area;
mod crs;
mod datum;
mod daylight;
mod definition;
mod esri;
mod geokeys;
mod georeference;
mod grid;
mod lattice;
mod parse;
mod place;
mod positions;
mod prj;
mod proj_string;
mod registry;
mod slices;
mod sun;
mod time;
mod time_span;
mod time_zone;
mod track;
mod wide_sun;

pub(crate) use area::{Area, area_around, box_around, clip_segment, corners_of, overlaps, widened};
pub(crate) use crs::Crs;
pub(crate) use daylight::daylight_within;
pub(crate) use definition::Definition;
pub(crate) use geokeys::has_vertical_crs;
pub(crate) use georeference::Georeference;
pub use grid::North;
pub(crate) use grid::{Grid, MAX_SIDE, cell_of, cell_size_m, from_geotransform, north_up, plain_transform};

pub(crate) use lattice::{LATTICE_SIDE, Lattice};
pub use place::{Height, Place, Position};
pub(crate) use positions::{PositionColumns, PositionList};
pub(crate) use slices::{MAX_DISC_DIAMETER_DEG, Slice, slice};
pub use sun::Sun;
pub(crate) use sun::{SunField, angles_deg, bearing, direction};
pub(crate) use time::{parse_date, parse_time, parse_time_of_day, system_time};
pub(crate) use time_span::ZonedSpan;
pub(crate) use time_zone::{mean_solar_time, time_zone, zone_name};
pub(crate) use track::{Track, local_axes, refracted};
pub(crate) use wide_sun::WideSun;
