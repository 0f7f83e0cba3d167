//! Writers for rasters and charts.
//!
//! `geotiff` and `grey_png` write an `OutputRaster` tile by tile, so it need not fit in memory. `image_tiff`
//! writes a picture that is already in memory, and shares `tiff_common` with `geotiff`. `canvas` draws
//! charts.

mod canvas;
mod geotiff;
mod grey_png;
mod image_tiff;
mod tiff_common;

pub(crate) use canvas::{Align, Canvas, INK};
pub(crate) use geotiff::write_geotiff;
pub(crate) use grey_png::write_grey_png;
pub(crate) use image_tiff::{Pixels, write_image_tiff};
pub(crate) use tiff_common::WriteSeek;

use crate::Result;
use crate::geo::Grid;
use crate::source::{Field, Rect};

pub(crate) const SOFTWARE: &str = concat!("ridgelight ", env!("CARGO_PKG_VERSION"));

/// The layout of a raster to be written: a rectangle of a grid's samples, in one or more bands.
pub(crate) struct OutputRaster<'a> {
    pub grid: &'a Grid,
    pub samples: Rect,
    /// The side of the square tiles that cover the raster, starting at its first sample.
    pub tile_side: usize,
    pub bands: &'a [RasterBand],
}

#[derive(Clone, Debug)]
pub(crate) struct RasterBand {
    pub name: String,
    pub unit: &'static str,
}

/// Receives a raster's tiles in any order, a few at a time, each with the index of its band.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[(usize, Field)]) -> Result<()>;
