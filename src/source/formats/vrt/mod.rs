//! Reads GDAL's virtual rasters: XML that says which part of which file goes where.
//!
//! `document` parses one, `references` finds the files that it names, and `band` reads heights from them.

mod band;
mod document;
mod references;

pub(super) use band::raster_of;
pub(super) use document::describe;
pub(crate) use document::{Vrt, VrtSource};
