//! Images whose pixels a program supplies as an array.

use std::sync::Arc;

use glam::{DAffine2, DVec2, I64Vec2, UVec2};

use super::{
    Availability, Bands, Colormap, Image, ImageSource, MAX_SIDE, PixelSink, temp_file_error, tile_rect,
};
use crate::error::check_range;
use crate::palette::Rgba;
use crate::source::raster::Outcome;
use crate::source::{Rect, whole_rows};
use crate::{Error, Layout, Result};

/// What messages call such an image, in place of a path.
const NAME: &str = "the overlay in memory";
/// `sample` takes about this many columns and this many rows.
const SAMPLE_SIDE: usize = 256;

/// The pixels of an image, in row-major order.
pub(crate) enum ImageArray {
    Colors(Vec<Rgba>),
    /// Class numbers, with NaN for no data.
    Classes(Vec<f32>),
}

struct MemoryImage {
    area: Rect,
    pixels: ImageArray,
}

impl Image {
    /// Makes an image of `pixels`, in rows of `columns`. Each pixel is centred on a sample of `layout`. With
    /// no layout, the image is stretched over the terrain.
    pub fn in_memory(pixels: ImageArray, columns: u32, layout: Option<&Layout>) -> Result<Self> {
        let (count, bands) = match &pixels {
            ImageArray::Colors(colors) => (colors.len(), Bands::Colors),
            ImageArray::Classes(classes) => (classes.len(), Bands::Grey(255.0)),
        };
        let size = UVec2::new(columns, whole_rows(count, columns, "pixels")?);
        check_range("the number of columns", size.x, 1..=MAX_SIDE)?;
        check_range("the number of rows", size.y, 1..=MAX_SIDE)?;
        if let Some(samples) = layout.map(Layout::finite_size).transpose()?.filter(|&samples| samples != size)
        {
            return Err(Error::Invalid(format!(
                "there are {} x {} pixels for a layout of {} x {} samples",
                size.x, size.y, samples.x, samples.y
            )));
        }
        let area = Rect { first: I64Vec2::ZERO, end: size.as_i64vec2() };
        let to_centre = DAffine2::from_translation(DVec2::splat(-0.5));
        Ok(Self {
            path: NAME.into(),
            is_remote: false,
            area,
            to_xy: layout.map(|layout| layout.grid.transform() * to_centre),
            crs: layout.and_then(|layout| layout.grid.crs().cloned()),
            bands,
            notices: Vec::new(),
            reader: Arc::new(MemoryImage { area, pixels }),
        })
    }
}

impl ImageSource for MemoryImage {
    fn availability(&self, level: i32, _: I64Vec2) -> Availability {
        if level == 0 { Availability::Stored } else { Availability::FromFiner }
    }

    fn read(&self, _: i32, index: I64Vec2, colormap: &Colormap, sink: PixelSink<'_>) -> Outcome<()> {
        let Some(rect) = tile_rect(index).overlap(self.area) else { return Ok(()) };
        let color_at = |n: usize| match &self.pixels {
            ImageArray::Colors(colors) => colors[n],
            ImageArray::Classes(classes) if classes[n].is_nan() => Rgba::default(),
            ImageArray::Classes(classes) => colormap(classes[n]),
        };
        sink(rect, &Vec::from_iter(self.area.rows_of(rect).flatten().map(color_at))).map_err(temp_file_error)
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        let ImageArray::Classes(classes) = &self.pixels else { return Ok(Vec::new()) };
        let (size, step) = (self.area.size(), self.area.size() / SAMPLE_SIDE + 1);
        let sampled = classes.chunks(size.x).step_by(step.y).flat_map(|row| row.iter().step_by(step.x));
        Ok(sampled.copied().filter(|class| !class.is_nan()).collect())
    }
}
