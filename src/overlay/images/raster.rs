//! An image in any format, and the `ImageSource` interface that each format implements.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{DAffine2, DVec2, I64Vec2};

use crate::Result;
use crate::geo::{Crs, Definition};
use crate::palette::Rgba;
use crate::source::Rect;
use crate::source::formats::sidecar;
use crate::source::is_plainly_degrees;
use crate::source::raster::{Fault, Outcome, Raster};
use crate::storage::InputFile;

/// The side, in pixels, of the tiles in which an image is read.
pub(crate) const IMAGE_TILE: usize = 256;
pub(super) const MAX_SIDE: u32 = 1 << 22;

/// Maps each value of a single-band image to a colour.
pub(crate) type Colormap = Arc<dyn Fn(f32) -> Rgba + Send + Sync>;
/// Receives decoded pixels in reading order. The rectangle consists of whole tiles, except where the image
/// ends.
pub(crate) type PixelSink<'a> = &'a mut dyn FnMut(Rect, &[Rgba]) -> std::io::Result<()>;

/// Clones share the open file or the array.
#[derive(Clone)]
pub(crate) struct Image {
    /// The name for messages.
    pub path: PathBuf,
    /// Whether pixels are downloaded as they are needed.
    pub is_remote: bool,
    /// The bounding rectangle of the image's pixels.
    pub area: Rect,
    /// Maps pixel coordinates to X and Y. If it is `None`, the image is stretched over the terrain.
    pub to_xy: Option<DAffine2>,
    pub crs: Option<Crs>,
    pub bands: Bands,
    pub notices: Vec<String>,
    pub(super) reader: Arc<dyn ImageSource>,
}

#[derive(Clone)]
pub(crate) enum Bands {
    Colors,
    /// One band, of indices into this palette.
    Palette(Vec<Rgba>),
    /// One band of grey, in which this value is white.
    Grey(f32),
}

impl Bands {
    /// The colours that the file itself gives its values.
    pub fn own_colormap(&self) -> Colormap {
        match *self {
            Self::Palette(ref palette) => {
                let palette = palette.clone();
                Arc::new(move |value| palette.get(value as usize).copied().unwrap_or_default())
            }
            Self::Grey(white) => Arc::new(move |value| {
                let grey = (255.0 * value / white + 0.5) as u8;
                [grey, grey, grey, 255]
            }),
            Self::Colors => Arc::new(|_| Rgba::default()),
        }
    }
}

/// How a tile's pixels can be obtained.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Availability {
    /// The tile has no pixels.
    Absent,
    /// The file stores the tile, and it can be decoded cheaply.
    Stored,
    /// The tile can only be decoded along with many others, which are therefore worth keeping.
    Sequential,
    /// The tile must be downsampled from the next finer level.
    FromFiner,
    /// The tile must be magnified from this coarser level.
    FromCoarser(i32),
}

pub(in crate::overlay) trait ImageSource: Send + Sync {
    /// How a tile can be obtained. The tile overlaps the image's area.
    fn availability(&self, level: i32, index: I64Vec2) -> Availability;

    /// Decodes a stored tile into `sink`, along with any other tiles that are decoded with it.
    fn read(&self, level: i32, index: I64Vec2, colormap: &Colormap, sink: PixelSink<'_>) -> Outcome<()>;

    /// A sample of values from all over the image.
    fn sample(&self) -> Outcome<Vec<f32>>;

    /// Is told the pixels that lie over a terrain before any is read. Returns the finest level that has
    /// detail there.
    fn survey(&self, _pixels: Rect) -> Outcome<i32> {
        Ok(0)
    }

    /// Downloads in parallel what the `pixels` of `level` will need.
    fn prefetch(&self, _level: i32, _pixels: Rect) -> Outcome<()> {
        Ok(())
    }
}

impl Image {
    /// `header` holds what the file itself states. Sidecar files may add to it.
    pub(in crate::overlay) fn new(
        file: &InputFile,
        mut header: Raster,
        bands: Bands,
        reader: impl FnOnce(&Raster) -> Box<dyn ImageSource>,
    ) -> Outcome<Self> {
        let size = header.samples;
        if size.min_element() == 0 || size.max_element() > MAX_SIDE {
            return Err(format!(
                "it claims {} x {} pixels, and the limit is {MAX_SIDE} a side",
                size.x, size.y
            )
            .into());
        }
        sidecar::complete(&mut header, file, 1)?;
        if header.to_xy.is_some_and(|to_xy| !to_xy.is_finite() || !to_xy.inverse().is_finite()) {
            return Err("its pixel size is zero, or its position is not a number".into());
        }
        let reader = reader(&header).into();
        let Raster { path, to_xy, georeference, mut notices, .. } = header;
        let not_understood = |why: &dyn std::fmt::Display| {
            Fault::from(format!(
                "its CRS is not understood ({why}); gdalwarp can bring it into the terrain's"
            ))
        };
        notices.extend(georeference.notices);
        if to_xy.is_none() {
            notices.push(
                "nothing in it or beside it says where it lies, so it is stretched over the terrain"
                    .to_owned(),
            );
        }
        let definition = match (georeference.crs, georeference.unknown) {
            _ if to_xy.is_none() => None,
            (_, Some(why)) => return Err(not_understood(&why)),
            (None, None) if to_xy.is_some_and(|to_xy| is_plainly_degrees(to_xy, size)) => {
                notices
                    .push("it has no CRS but looks to be in degrees, so it is taken as EPSG:4326".to_owned());
                Definition::epsg(4326)
            }
            (stated, _) => stated,
        };
        Ok(Self {
            area: Rect { first: I64Vec2::ZERO, end: size.as_i64vec2() },
            // Files place a pixel by its centre.
            to_xy: to_xy.map(|to_xy| to_xy * DAffine2::from_translation(DVec2::splat(-0.5))),
            crs: definition.map(Crs::new).transpose().map_err(|error| not_understood(&error))?,
            path,
            is_remote: file.base_url().is_some(),
            bands,
            notices,
            reader,
        })
    }

    /// The rectangle of the image's pixels on `level`.
    pub fn area_on(&self, level: i32) -> Rect {
        Rect { first: self.area.first >> level, end: ((self.area.end - 1) >> level) + 1 }
    }

    pub fn availability(&self, level: i32, index: I64Vec2) -> Availability {
        match tile_rect(index).overlap(self.area_on(level)) {
            Some(_) => self.reader.availability(level, index),
            None => Availability::Absent,
        }
    }

    pub fn read(&self, level: i32, index: I64Vec2, colormap: &Colormap, sink: PixelSink<'_>) -> Result<()> {
        self.reader.read(level, index, colormap, sink).map_err(|fault| fault.of(&self.path))
    }

    pub fn survey(&self, pixels: Rect) -> Result<i32> {
        self.reader.survey(pixels).map_err(|fault| fault.of(&self.path))
    }

    pub fn prefetch(&self, level: i32, pixels: Rect) -> Result<()> {
        let Some(pixels) = pixels.overlap(self.area_on(level)) else { return Ok(()) };
        self.reader.prefetch(level, pixels).map_err(|fault| fault.of(&self.path))
    }

    pub fn sample(&self) -> Result<Vec<f32>> {
        self.reader.sample().map_err(|fault| fault.of(&self.path))
    }
}

pub(crate) fn tile_rect(index: I64Vec2) -> Rect {
    Rect::square(index * IMAGE_TILE as i64, IMAGE_TILE)
}

/// Chooses the value to show as white, in imagery whose type has the maximum `full`. A photograph fills the
/// type's range, but a satellite's reflectances fill only a small part of it.
pub(super) fn white_point(mut sample: Vec<f32>, full: f32) -> f32 {
    sample.sort_by(f32::total_cmp);
    sample
        .get(sample.len() * 995 / 1000)
        .copied()
        .filter(|&bright| bright > 0.0 && bright < 0.5 * full)
        .unwrap_or(full)
}

pub(super) fn stretch_notice(white: f32) -> String {
    format!("it is not 8-bit colour, so {white} is taken as white")
}

/// The error for a failed `PixelSink`, which can fail only when it writes to a temporary file.
pub(in crate::overlay) fn temp_file_error(error: std::io::Error) -> Fault {
    Fault::Scratch(std::env::temp_dir(), error)
}
