//! Vector data: points, lines and polygons.
//!
//! `geojson` reads features, and `tags` looks up their properties. `placer` projects their coordinates onto a
//! grid, `polygon` tests and rasterises polygons, and `index` finds things by their bounding boxes. `tally`
//! words one notice about many features.

mod geojson;
mod index;
mod placer;
mod polygon;
mod tags;
mod tally;

pub(crate) use geojson::{FeatureCollection, is_geojson};
pub(crate) use index::SpatialIndex;
pub(crate) use placer::{Placer, parse_crs};
pub(crate) use polygon::Polygon;
pub(crate) use tags::Tags;
pub(crate) use tally::Tally;
