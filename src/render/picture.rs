//! A finished picture and its layers.

use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::{DAffine2, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;

use super::map_extent::MapExtent;
use super::photo_sphere::photo_sphere_xmp;
use super::plan::Plan;
use super::settings::Settings;
use crate::frame::StripOutput;
use crate::geo::Definition;
use crate::output::{Canvas, over_opaque};
use crate::palette::{Rgba, linear_to_srgb, srgb_to_linear};
use crate::{Error, Layer, Precision, Projection, Result, Scene, Terrain};

const LAYERS: [Layer; 4] = [Layer::Depth, Layer::Sun, Layer::Shade, Layer::Light];
/// Annotations are rasterised in bands of about this many pixels, so that they take little memory.
const BAND_PIXELS: u32 = 1 << 18;

/// The time and the tiles that a picture took to render.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The wall time from a new sun and camera to readable pixels, excluding `load_seconds`.
    pub frame_seconds: f64,
    /// The wall time spent on loading tiles onto the device, clearing their atlas and compiling shaders.
    pub load_seconds: f64,
    /// The passes' time on the device, if it has timestamp queries. Some of it may fall within
    /// `load_seconds`.
    pub device_seconds: Option<f64>,
    /// The number of tiles in the quadtree.
    pub tiles: usize,
    /// The number of tiles uploaded for this picture. Under a small budget, a tile may count several times.
    pub tiles_loaded: usize,
}

/// A rendered picture. Its pixels are in row-major order, from the top left.
#[derive(Clone)]
pub struct Picture {
    width: u32,
    height: u32,
    /// 1 for grey, 3 for RGB, or 4 for RGBA. Alpha is not premultiplied.
    pub(crate) channels: usize,
    pub(crate) samples: Samples,
    /// The pixels as 8-bit RGB. They are converted on first use, unless `samples` is in that form already.
    rgb: OnceLock<Vec<u8>>,
    layers: Vec<(Layer, Vec<f32>)>,
    /// For a map, the transform from pixel coordinates to X,Y, and the CRS. The first pixel's outer corner is
    /// at 0,0.
    pub(crate) place: Option<(DAffine2, Option<Definition>)>,
    map: Option<Arc<MapExtent>>,
    pub(super) command: String,
    /// For a panorama, the metadata that 360° viewers read.
    pub(super) xmp: Option<String>,
    pub(super) stats: Stats,
    notices: Vec<String>,
}

/// The interleaved channels of all pixels, in the scene's `Precision`.
#[derive(Clone)]
pub(crate) enum Samples {
    Eight(Vec<u8>),
    Sixteen(Vec<u16>),
    Linear(Vec<f16>),
}

impl Picture {
    /// Returns the width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// Returns the height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Returns three bytes of sRGB for each pixel. Transparent pixels are composited over white.
    pub fn rgb(&self) -> &[u8] {
        match &self.samples {
            Samples::Eight(bytes) if self.channels == 3 => bytes,
            _ => {
                self.rgb.get_or_init(|| (0..self.pixel_count()).flat_map(|n| self.opaque_pixel(n)).collect())
            }
        }
    }

    /// Returns four bytes for each pixel: sRGB, and an alpha that is not premultiplied.
    pub fn to_rgba(&self) -> Vec<u8> {
        (0..self.pixel_count()).flat_map(|n| self.srgb_pixel(n).to_array().map(to_byte)).collect()
    }

    /// Returns four floats for each pixel: red, green and blue in linear light with sRGB's primaries, and an
    /// alpha that is not premultiplied. What the colours mean depends on the scene's [`Precision`]:
    ///
    /// - With `Linear`, they are the scene's light after exposure. They are not tone-mapped, so they may
    ///   exceed 1, and they have the precision of 16-bit floats.
    /// - With `Eight` or `Sixteen`, they are the tone-mapped picture from 0 to 1, with sRGB's transfer
    ///   function removed. They keep its rounding and any dither.
    pub fn to_linear_rgba(&self) -> Vec<f32> {
        (0..self.pixel_count()).flat_map(|n| self.linear_pixel(n).to_array()).collect()
    }

    /// Returns a layer's value for each pixel, or `None` if the scene did not ask for that layer.
    pub fn layer(&self, layer: Layer) -> Option<&[f32]> {
        self.layers.iter().find(|(kept, _)| *kept == layer).map(|(_, values)| &values[..])
    }

    /// Returns the time and the tiles that the picture took to render.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// Returns what the picture had to leave out, such as labels that had no room, a line each.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.notices.iter().cloned()
    }

    fn pixel_count(&self) -> usize {
        self.width as usize * self.height as usize
    }

    /// Returns pixel `n` as RGBA in its stored encoding, which is linear or sRGB.
    pub(super) fn pixel(&self, n: usize) -> Vec4 {
        let channel = |at: usize| match &self.samples {
            Samples::Eight(values) => f32::from(values[at]) / 255.0,
            Samples::Sixteen(values) => f32::from(values[at]) / 65_535.0,
            Samples::Linear(values) => values[at].to_f32(),
        };
        let first = n * self.channels;
        let color = Vec3::from_array(std::array::from_fn(|c| channel(first + c % self.channels)));
        color.extend(if self.channels == 4 { channel(first + 3) } else { 1.0 })
    }

    pub(super) fn srgb_pixel(&self, n: usize) -> Vec4 {
        let pixel = self.pixel(n);
        if matches!(self.samples, Samples::Linear(_)) {
            pixel.map(linear_to_srgb).with_w(pixel.w)
        } else {
            pixel
        }
    }

    fn linear_pixel(&self, n: usize) -> Vec4 {
        let pixel = self.pixel(n);
        if matches!(self.samples, Samples::Linear(_)) {
            pixel
        } else {
            pixel.map(srgb_to_linear).with_w(pixel.w)
        }
    }

    /// Returns pixel `n` as 8-bit sRGB, composited over white.
    pub(super) fn opaque_pixel(&self, n: usize) -> [u8; 3] {
        over_white(self.srgb_pixel(n)).truncate().to_array().map(to_byte)
    }

    fn channels_for(scene: &Scene, plan: &Plan) -> usize {
        let has_gaps =
            !scene.is_slab() && plan.map.as_ref().is_some_and(|map| map.has_margins || plan.has_holes);
        match scene.is_relief {
            true if scene.annotations.is_empty() && scene.background.is_none() => 1,
            false if scene.is_transparent || has_gaps => 4,
            _ => 3,
        }
    }

    /// Returns the memory that the picture of `scene` will take.
    pub(super) fn bytes(scene: &Scene, plan: &Plan) -> u64 {
        let colors =
            Self::channels_for(scene, plan) * if scene.precision == Precision::Eight { 1 } else { 2 };
        plan.uniforms.size.element_product() as u64 * (colors + 4 * scene.layers.len()) as u64
    }

    /// Allocates the picture of `scene`, for `take_strip` to fill.
    pub(super) fn blank(terrain: &Terrain, scene: &Scene, plan: &Plan) -> Result<Self> {
        let ([width, height], channels) = (plan.uniforms.size.to_array(), Self::channels_for(scene, plan));
        let (count, grid) = (width as usize * height as usize, terrain.pyramid().grid());
        let out_of_memory =
            |()| Error::TooLarge(format!("there is not enough memory for a picture of {width} x {height}"));
        let mut layers = Vec::new();
        for layer in LAYERS.into_iter().filter(|layer| scene.layers.contains(layer)) {
            layers.push((layer, bytemuck::try_zeroed_vec(count).map_err(out_of_memory)?));
        }
        let samples = match scene.precision {
            Precision::Eight => bytemuck::try_zeroed_vec(channels * count).map(Samples::Eight),
            Precision::Sixteen => bytemuck::try_zeroed_vec(channels * count).map(Samples::Sixteen),
            Precision::Linear => bytemuck::try_zeroed_vec(channels * count).map(Samples::Linear),
        };
        let xmp = (scene.camera.projection == Projection::Panorama).then(|| photo_sphere_xmp(plan, grid));
        let notice = "the panorama reaches past a pole, so it has no metadata for 360° viewers: use a size of 2:1 and no pitch";
        Ok(Self {
            notices: Vec::from_iter((xmp == Some(None)).then(|| notice.to_owned())),
            xmp: xmp.flatten(),
            width,
            height,
            channels,
            samples: samples.map_err(out_of_memory)?,
            rgb: OnceLock::new(),
            layers,
            place: plan.map.as_ref().map(|map| (grid.transform() * map.to_point, grid.stated_crs().cloned())),
            map: plan.map.clone(),
            command: Settings::of(scene, terrain).command_for_picture(),
            stats: Stats::default(),
        })
    }

    /// Copies a finished strip's colours and layers into the picture, and applies any clip.
    pub(super) fn take_strip(&mut self, strip: StripOutput<'_>) {
        let first_row = strip.rows.start;
        if matches!(self.samples, Samples::Eight(_)) {
            self.copy_rgba8_rows(first_row, strip.pixels());
        } else {
            (self.row_start(first_row)..)
                .zip(strip.pixels::<f32>().flatten())
                .for_each(|(n, &pixel)| self.set_pixel(n, pixel.into()));
        }
        let first = self.row_start(first_row);
        for (layer, values) in &mut self.layers {
            let (values, part) =
                (values[first..].iter_mut(), matches!(layer, Layer::Sun | Layer::Light) as usize);
            if layer.is_mean() {
                values
                    .zip(strip.light_sums().flatten())
                    .for_each(|(value, sums)| *value = sums[part] / sums[2]);
            } else {
                let value_of = |hit: &[f32; 2]| if hit[0] < 0.0 { f32::NAN } else { hit[part] };
                values.zip(strip.layers().flatten()).for_each(|(value, hit)| *value = value_of(hit));
            }
        }
        if let Some(coverage) = self.map.as_ref().and_then(|map| map.coverage(&strip.rows)) {
            self.clip(first_row, &coverage);
        }
    }

    /// Composites a canvas of the picture's size over its colours.
    pub(super) fn annotate(&mut self, canvas: &Canvas, labels_left_out: usize) {
        let rows = (BAND_PIXELS / self.width).max(32);
        let bands = Vec::from_iter(
            (0..self.height).step_by(rows as usize).map(|first| first..self.height.min(first + rows)),
        );
        for batch in bands.chunks(rayon::current_num_threads().min(8)) {
            let rasterized: Vec<_> = batch.par_iter().map(|rows| canvas.rasterize(rows.clone())).collect();
            for (rows, pixels) in batch.iter().zip(rasterized) {
                let pixels = (self.row_start(rows.start)..).zip(pixels.unwrap_or_default());
                pixels.filter(|(_, over)| over[3] > 0).for_each(|(n, over)| self.composite(n, over));
            }
        }
        if labels_left_out > 0 {
            self.notices.push(format!(
                "there is no room for {labels_left_out} of the labels; a larger --size with a smaller --label-size shows more"
            ));
        }
    }

    /// Composites sRGB with premultiplied alpha over pixel `n`.
    fn composite(&mut self, n: usize, over: Rgba) {
        if let (Samples::Eight(bytes), 3) = (&mut self.samples, self.channels) {
            let pixel = &mut bytes.as_chunks_mut().0[n];
            return *pixel = over_opaque(over, *pixel);
        }
        let (over, under) = (Vec4::from_array(over.map(f32::from)) / 255.0, self.pixel(n));
        let color = (over / over.w).min(Vec4::ONE);
        let color =
            if matches!(self.samples, Samples::Linear(_)) { color.map(srgb_to_linear) } else { color };
        let alpha = over.w + under.w * (1.0 - over.w);
        self.set_pixel(n, under.lerp(color, over.w / alpha).with_w(alpha));
    }

    fn set_pixel(&mut self, n: usize, pixel: Vec4) {
        let pixel = if self.channels == 4 { pixel } else { over_white(pixel) };
        for (at, value) in (n * self.channels..).zip(&pixel.to_array()[..self.channels]) {
            match &mut self.samples {
                Samples::Eight(values) => values[at] = to_byte(*value),
                Samples::Sixteen(values) => values[at] = (65_535.0 * value + 0.5) as u16,
                Samples::Linear(values) => values[at] = f16::from_f32(value.min(f16::MAX.to_f32())),
            }
        }
    }

    /// Copies rows of 8-bit RGBA. If the picture has no alpha, they are composited over white.
    fn copy_rgba8_rows<'a>(&mut self, first_row: u32, rows: impl Iterator<Item = &'a [[u8; 4]]>) {
        let Samples::Eight(bytes) = &mut self.samples else { return };
        for (own, row) in
            bytes.chunks_mut(self.channels * self.width as usize).skip(first_row as usize).zip(rows)
        {
            if self.channels == 4 {
                own.copy_from_slice(&row.as_flattened()[..own.len()]);
                continue;
            }
            if self.channels == 1 {
                own.iter_mut().zip(row).for_each(|(grey, pixel)| *grey = pixel[0]);
                continue;
            }
            // Most rows are fully opaque, and can be copied without a branch.
            let is_opaque = row.iter().fold(255, |all, pixel| all & pixel[3]) == 255;
            let pixels = own.as_chunks_mut().0.iter_mut().zip(row);
            if is_opaque {
                pixels.for_each(|(rgb, &[red, green, blue, _])| *rgb = [red, green, blue]);
                continue;
            }
            for (rgb, &[red, green, blue, alpha]) in pixels {
                *rgb = [red, green, blue]
                    .map(|byte| 255 - (u32::from(255 - byte) * u32::from(alpha) / 255) as u8);
            }
        }
    }

    /// Multiplies each pixel's alpha by its `coverage`. Layers become NaN where less than half is covered.
    fn clip(&mut self, first_row: u32, coverage: &[f32]) {
        for (n, &share) in (self.row_start(first_row)..).zip(coverage).filter(|(_, share)| **share < 1.0) {
            let pixel = self.pixel(n);
            self.set_pixel(n, if share > 0.0 { pixel.with_w(pixel.w * share) } else { Vec4::ZERO });
            self.layers.iter_mut().filter(|_| share < 0.5).for_each(|(_, values)| values[n] = f32::NAN);
        }
    }

    fn row_start(&self, row: u32) -> usize {
        row as usize * self.width as usize
    }
}

fn to_byte(value: f32) -> u8 {
    (255.0 * value + 0.5) as u8
}

fn over_white(pixel: Vec4) -> Vec4 {
    Vec4::ONE.lerp(pixel, pixel.w).with_w(1.0)
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picture")
            .field("width", &self.width)
            .field("height", &self.height)
            .finish_non_exhaustive()
    }
}
