//! Points, lines and polygons: from GeoJSON, onto a grid, and into an index.

mod geojson;
mod index;
mod placing;
mod polygon;
mod tags;

pub(crate) use geojson::{FeatureCollection, is_geojson};
pub(crate) use index::Index;
pub(crate) use placing::{Placer, crs_named};
pub(crate) use polygon::Polygon;
pub(crate) use tags::{Tags, Tally};
