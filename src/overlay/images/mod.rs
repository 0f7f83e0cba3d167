//! Decodes the images of overlays: photographs, maps and rasters of classes.
//!
//! `Image` hides the format behind `ImageSource`, which `tiff`, `plain` (PNG, JPEG and WebP), `web` (a
//! folder of tiles) and `memory` (an array) implement. Pixel (x, y) spans from (x, y) to (x + 1, y + 1), and
//! a pixel of level `k` covers 2^k full-size pixels each way.

mod memory;
mod plain;
mod raster;
mod tiff;
mod web;

use std::path::Path;

use crate::Result;
use crate::source::formats::{extension, geotiff};
pub(super) use memory::ImageArray;
pub(crate) use raster::{Availability, Bands, Colormap, IMAGE_TILE, Image, PixelSink, tile_rect};
use raster::{ImageSource, MAX_SIDE, stretch_notice, temp_file_error, white_point};

impl Image {
    pub fn open(path: &Path) -> Result<Self> {
        let opened = match extension(path).as_str() {
            _ if path.is_dir() => web::open(path),
            "png" | "jpg" | "jpeg" | "webp" => plain::open(path),
            _ if !path.exists() || geotiff::is_one(path) => tiff::open(path),
            "tif" | "tiff" => tiff::open(path),
            _ => Err("it is not a TIFF, PNG, JPEG or WebP image, or a folder of {z}/{x}/{y} tiles".into()),
        };
        opened.map_err(|fault| fault.of(path))
    }
}
