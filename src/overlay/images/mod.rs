//! Decodes the images of overlays: photographs, maps and rasters of classes.
//!
//! `Image` hides the format behind `ImageSource`, which `tiff`, `plain` (PNG, JPEG and WebP), `web` (a folder
//! of tiles), `template` (a server of tiles) and `memory` (an array) implement.
//!
//! Pixel (x, y) spans from (x, y) to (x + 1, y + 1), and a pixel of level `k` covers 2^k full-size pixels
//! each way.

mod memory;
mod plain;
mod raster;
mod template;
mod tiff;
mod web;

use std::path::Path;
use std::sync::Arc;

use crate::source::formats::FileFormat;
use crate::source::formats::archives::{self, Named};
use crate::source::raster::{Fault, Outcome};
use crate::storage::{InputFile, InputStore, TileServer};
pub(super) use memory::ImageArray;
pub(crate) use raster::{Availability, Bands, Colormap, IMAGE_TILE, Image, PixelSink, tile_rect};
pub(super) use raster::{ImageSource, temp_file_error};
use raster::{MAX_SIDE, stretch_notice, white_point};

/// What a name leads to.
pub(super) enum ImageInput {
    Tiles(Box<Image>),
    File(InputFile),
}

impl ImageInput {
    /// Opens a folder or a server of tiles, or else finds the one image that `input` is or holds.
    pub fn find(input: &Path, storage: &Arc<InputStore>) -> Outcome<Self> {
        let file = storage.file(input);
        let tiles = match TileServer::of(input) {
            Some(server) => template::open(server, storage),
            None if input.is_dir() => web::open(input, web::files_in(input, storage)?),
            None => match archives::resolve(&file)? {
                Named::File(file) => return Ok(Self::File(file)),
                Named::Archive(mut files) => {
                    files.retain(is_named_as_image);
                    match &files[..] {
                        [only] => return Ok(Self::File(only.clone())),
                        [first, ..] if !files.iter().any(web::is_tile) => {
                            let (count, example) = (files.len(), first.path.display());
                            return Err(format!("it holds {count} images: name one, as in {example}").into());
                        }
                        _ => web::open(&file.path, files),
                    }
                }
            },
        };
        tiles.map(|image| Self::Tiles(Box::new(image)))
    }
}

fn is_named_as_image(file: &InputFile) -> bool {
    ["tif", "tiff", "png", "jpg", "jpeg", "webp"].contains(&file.extension().as_str())
}

impl Image {
    /// Opens one TIFF, PNG, JPEG or WebP. `no_data` overrides what it states.
    pub(super) fn open(file: &InputFile, no_data: Option<f64>) -> Outcome<Self> {
        match archives::format_of(file)? {
            Some(FileFormat::GeoTiff) => tiff::open(file, no_data),
            _ if is_named_as_image(file)
                || file.head(2)? == [0xff, 0xd8]
                || file.head(4)?.ends_with(b"PNG") =>
            {
                file.prefetch().map_err(Fault::Other)?;
                plain::open(file, no_data)
            }
            _ => {
                Err("it is not a TIFF, PNG, JPEG or WebP image, a VRT, or a folder of {z}/{x}/{y} tiles"
                    .into())
            }
        }
    }
}
