//! A finished picture, its layers, and their file formats.

use std::fmt;
use std::io::{self, Seek, Write};

use tiff::encoder::{TiffEncoder, TiffKind, colortype::Gray32Float};
use tiff::tags::Tag;

use super::command::Command;
use crate::gpu::uniforms::{Path, SKY};
use crate::{Error, Result, Scene, Terrain};

/// Data about what the ray through each pixel's centre hit. It is NaN where that is the sky.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layer {
    /// Metres from the eye.
    Depth,
    /// The visible share of the sun's disc, from 0 to 1.
    Sun,
}

/// What a picture took to make.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// Wall time from a new sun and camera to readable pixels, less `load_seconds`.
    pub frame_seconds: f64,
    /// Wall time for loading tiles onto the device and compiling shaders.
    pub load_seconds: f64,
    /// Tiles in the quadtree.
    pub tiles: usize,
    /// Tiles put on the device for this picture. Under a small budget, one may count several times.
    pub tiles_loaded: usize,
}

/// A rendered picture. Its pixels are in reading order.
#[derive(Clone)]
pub struct Picture {
    width: u32,
    height: u32,
    rgb: Vec<u8>,
    layers: Vec<(Layer, Vec<f32>)>,
    command: String,
    pub(super) stats: Stats,
}

impl Picture {
    /// Pixels across.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Pixels down.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Three bytes of sRGB for each pixel.
    pub fn rgb(&self) -> &[u8] {
        &self.rgb
    }

    /// A value for each pixel, if the scene asked for this layer.
    pub fn layer(&self, layer: Layer) -> Option<&[f32]> {
        self.layers.iter().find(|(kept, _)| *kept == layer).map(|(_, values)| &values[..])
    }

    /// What it took to make.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// Writes the colours as a PNG. Its `Comment` is the command that renders it, with files by their names alone.
    pub fn write_png(&self, writer: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(writer, self.width, self.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.add_text_chunk(
            "Software".to_owned(),
            concat!("ridgelight ", env!("CARGO_PKG_VERSION")).to_owned(),
        )?;
        encoder.add_itxt_chunk("Comment".to_owned(), self.command.clone())?;
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgb)?;
        Ok(writer.finish()?)
    }

    /// Writes a layer that the scene asked for as a float32 TIFF.
    pub fn write_layer(&self, layer: Layer, writer: impl Write + Seek) -> io::Result<()> {
        let values =
            self.layer(layer).ok_or_else(|| io::Error::other(format!("the scene has no {layer:?} layer")))?;
        // A plain TIFF's offsets end at 4 GiB.
        let written = if size_of_val(values) < 4_000_000_000 {
            TiffEncoder::new(writer).and_then(|encoder| self.write_tiff(encoder, values))
        } else {
            TiffEncoder::new_big(writer).and_then(|encoder| self.write_tiff(encoder, values))
        };
        written.map_err(io::Error::other)
    }

    fn write_tiff(
        &self,
        mut encoder: TiffEncoder<impl Write + Seek, impl TiffKind>,
        values: &[f32],
    ) -> tiff::TiffResult<()> {
        let mut image = encoder.new_image::<Gray32Float>(self.width, self.height)?;
        image.encoder().write_tag(Tag::GdalNodata, "nan")?;
        image.write_data(values)
    }

    pub(super) fn blank(terrain: &Terrain, scene: &Scene) -> Result<Self> {
        let (width, height) = (scene.width, scene.height);
        let count = width as usize * height as usize;
        let no_room =
            |()| Error::TooLarge(format!("there is not enough memory for a picture of {width} x {height}"));
        let mut layers = Vec::new();
        for layer in [Layer::Depth, Layer::Sun].into_iter().filter(|layer| scene.layers.contains(layer)) {
            layers.push((layer, bytemuck::try_zeroed_vec(count).map_err(no_room)?));
        }
        let rgb = bytemuck::try_zeroed_vec(3 * count).map_err(no_room)?;
        Ok(Self {
            width,
            height,
            rgb,
            layers,
            command: Command::for_picture(terrain, scene).line(),
            stats: Stats::default(),
        })
    }

    pub(super) fn has_layers(&self) -> bool {
        !self.layers.is_empty()
    }

    /// `rows` may be padded.
    pub(super) fn set_colors<'a>(&mut self, first_row: u32, rows: impl Iterator<Item = &'a [[u8; 4]]>) {
        let own_rows = self.rgb.chunks_mut(3 * self.width as usize).skip(first_row as usize);
        for (own, row) in own_rows.zip(rows) {
            own.chunks_exact_mut(3).zip(row).for_each(|(rgb, rgba)| rgb.copy_from_slice(&rgba[..3]));
        }
    }

    pub(super) fn set_layers(&mut self, first_pixel: usize, paths: &[Path]) {
        for (layer, values) in &mut self.layers {
            for (value, path) in values[first_pixel..].iter_mut().zip(paths) {
                *value = match layer {
                    _ if path.node == SKY => f32::NAN,
                    Layer::Depth => path.distance_m,
                    Layer::Sun => path.visibility,
                };
            }
        }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picture")
            .field("width", &self.width)
            .field("height", &self.height)
            .finish_non_exhaustive()
    }
}
