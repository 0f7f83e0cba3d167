//! Vector data: points, lines and polygons.
//!
//! `features` reads a file with `geojson`, `gpx`, `shapefile` or `geopackage`, and `tags` looks up the
//! features' properties. `placer` projects their coordinates onto a grid. `polygon` tests and rasterises
//! polygons, `edge_tree` tests those with many edges, and `index` finds things by their bounding boxes.
//! `tally` words one notice about many features.

mod edge_tree;
mod features;
mod geojson;
mod geopackage;
mod gpx;
mod index;
mod placer;
mod polygon;
mod shapefile;
mod tags;
mod tally;

pub(crate) use edge_tree::EdgeTree;
pub(crate) use features::{FeatureCollection, is_vector_file};
pub(crate) use index::SpatialIndex;
pub(crate) use placer::{Placer, parse_crs};
pub(crate) use polygon::Polygon;
pub(crate) use tags::{NAME_KEYS, Tags};
pub(crate) use tally::Tally;
