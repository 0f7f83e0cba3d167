//! The files that rasters and charts are written as.

mod canvas;
mod geotiff;
mod grey_png;
mod image_tiff;

pub(crate) use canvas::{Align, Canvas, INK};
pub(crate) use geotiff::write_geotiff;
pub(crate) use grey_png::write_grey_png;
pub(crate) use image_tiff::{Pixels, write_image_tiff};

use crate::Result;
use crate::geo::Grid;
use crate::source::{Field, Rect};

pub(crate) const SOFTWARE: &str = concat!("ridgelight ", env!("CARGO_PKG_VERSION"));

/// Some samples of a grid, in one or more bands.
pub(crate) struct OutputRaster<'a> {
    pub grid: &'a Grid,
    pub samples: Rect,
    /// Squares of this side cover it, from its first sample on.
    pub tile_side: usize,
    pub bands: &'a [RasterBand],
}

#[derive(Clone, Debug)]
pub(crate) struct RasterBand {
    pub name: String,
    pub unit: &'static str,
}

/// Takes a raster's tiles in any order, a few at a time, each with the index of its band.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[(usize, Field)]) -> Result<()>;
