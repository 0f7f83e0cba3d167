//! Writers for rasters, charts and films.
//!
//! - `geotiff`, `netcdf` and `grey_png` write an `OutputRaster` tile by tile, so it need not fit in memory.
//!   `image_tiff` writes a picture that is already in memory, and shares `tiff_common` with `geotiff`.
//! - `canvas` draws shapes, `map_elements`, and text that `typeset` has set in a `font`. `chart` writes a
//!   canvas as a PNG.
//! - `gif` and `ffmpeg` encode films.

mod canvas;
mod chart;
mod ffmpeg;
mod font;
mod geotiff;
mod gif;
mod grey_png;
mod image_tiff;
mod map_elements;
mod netcdf;
mod tiff_common;
mod typeset;

pub(crate) use canvas::{Align, Canvas, INK, over_opaque};
pub(crate) use chart::{white_background, write_chart};
pub(crate) use ffmpeg::{Container, Ffmpeg};
pub use font::Font;
pub(crate) use geotiff::write_geotiff;
pub(crate) use gif::GifWriter;
pub(crate) use grey_png::write_grey_png;
pub(crate) use image_tiff::{Pixels, TiffMetadata, write_image_tiff};
pub(crate) use map_elements::{draw_north_arrow, draw_scale_bar, round_down_to_nice};
pub(crate) use netcdf::{axis_attributes, write_netcdf};
pub(crate) use tiff_common::WriteSeek;
pub(crate) use typeset::{TextLine, Typesetter};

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
    pub contents: &'a RasterContents,
}

/// What a raster's bands hold. There is a band for each quantity in the first interval, then for each in the
/// second, and so on.
#[derive(Default)]
pub(crate) struct RasterContents {
    pub band_names: Vec<String>,
    pub quantities: Vec<RasterQuantity>,
    /// The start and the end of each interval, in seconds from 1970. There are none if time plays no part.
    pub intervals_s: Vec<[f64; 2]>,
    /// The settings that the values were computed with, by name.
    pub parameters: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy)]
pub(crate) struct RasterQuantity {
    pub name: &'static str,
    pub description: &'static str,
    /// As people write it, and as the CF conventions do.
    pub units: [&'static str; 2],
    /// The CF conventions' word for how it is taken over an interval, if it is.
    pub over_time: &'static str,
}

/// Receives a raster's tiles in any order, a few at a time, each with the index of its band.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[(usize, Field)]) -> Result<()>;
