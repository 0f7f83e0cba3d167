//! Reads PNG, JPEG and WebP images, which can only be decoded sequentially from their start.

use std::io::BufReader;

use glam::{I64Vec2, UVec2};
use image::{ImageDecoder, ImageFormat, ImageReader};
use png::{BitDepth, ColorType, Transformations};

use super::tiff::Mask;
use super::{
    Availability, Bands, Colormap, IMAGE_TILE, Image, ImageSource, PixelSink, stretch_notice,
    temp_file_error, white_point,
};
use crate::palette::Rgba;
use crate::source::raster::{Fault, Outcome, Raster};
use crate::source::{Rect, SampleType};
use crate::storage::{FileReader, InputFile};

/// The largest image that is decoded whole. Only a PNG that is not interlaced can be read row by row instead.
const MAX_DECODED_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str =
    "it would take over 1 GiB to decode; `gdal_translate -of COG` makes it one that is read in parts";

pub(super) struct PlainImage {
    file: InputFile,
    pub size: UVec2,
    is_png: bool,
    has_colors: bool,
    white: f32,
    no_data: Option<f32>,
    mask: Option<Mask>,
}

/// A pixel as stored: its three channels, or its one value three times, and its opacity.
type RawPixel = ([u16; 3], u8);

fn damaged(error: impl std::fmt::Display) -> Fault {
    format!("it is damaged, or not an image ({error})").into()
}

/// Opens an image by its content and not its extension, because tile servers name JPEGs as PNGs.
fn open_reader(file: &InputFile) -> Outcome<ImageReader<BufReader<FileReader>>> {
    let mut reader = ImageReader::new(BufReader::new(file.open()?)).with_guessed_format()?;
    reader.no_limits();
    Ok(reader)
}

/// Opens a PNG. Palette indices are not expanded to colours, because they may be classes.
fn open_png(file: &InputFile) -> Outcome<png::Reader<BufReader<FileReader>>> {
    let mut decoder = png::Decoder::new(BufReader::new(file.open()?));
    let is_indexed = decoder.read_header_info().map_err(damaged)?.color_type == ColorType::Indexed;
    decoder.set_transformations(if is_indexed { Transformations::IDENTITY } else { Transformations::EXPAND });
    decoder.read_info().map_err(damaged)
}

pub(super) fn open(file: &InputFile, no_data: Option<f64>) -> Outcome<Image> {
    let (mut plain, mut bands) = PlainImage::open(file)?;
    let mut header = Raster { no_data, ..Raster::header(&file.path, plain.size, SampleType::U8) };
    if plain.white > 255.0 {
        let full = plain.white;
        plain.white = white_point(plain.sample()?, full);
        match &mut bands {
            Bands::Grey(white) => *white = plain.white,
            _ => header.notices.extend((plain.white != full).then(|| stretch_notice(plain.white))),
        }
    }
    plain.mask = Mask::beside(file)?;
    Image::new(file, header, bands, |header| {
        Box::new(PlainImage { no_data: header.no_data.map(|value| value as f32), ..plain })
    })
}

/// Detects a truncated JPEG, which the decoder would silently pad.
fn is_truncated(jpeg: &[u8]) -> bool {
    let [last_scan, end] = [0xda, 0xd9].map(|marker| memchr::memmem::rfind(jpeg, &[0xff, marker]));
    jpeg.starts_with(&[0xff, 0xd8]) && end < last_scan
}

impl PlainImage {
    pub fn open(file: &InputFile) -> Outcome<(Self, Bands)> {
        let reader = open_reader(file)?;
        let is_png = reader.format() == Some(ImageFormat::Png);
        let (size, bands, whole_bytes) = if is_png {
            let png = open_png(file)?;
            let (info, (model, depth)) = (png.info(), png.output_color_type());
            let bands = match (model, &info.palette) {
                (ColorType::Indexed, Some(palette)) => {
                    let alphas = info
                        .trns
                        .iter()
                        .flat_map(|alphas| alphas.iter().copied())
                        .chain(std::iter::repeat(255));
                    let colors = palette.as_chunks().0.iter().zip(alphas);
                    Bands::Palette(
                        colors.map(|(&[red, green, blue], alpha)| [red, green, blue, alpha]).collect(),
                    )
                }
                _ if model.samples() < 3 => {
                    Bands::Grey(if depth == BitDepth::Sixteen { 65_535.0 } else { 255.0 })
                }
                _ => Bands::Colors,
            };
            let bytes = png.output_buffer_size().map_or(u64::MAX, |bytes| bytes as u64);
            (info.size(), bands, if info.interlaced { bytes } else { 0 })
        } else {
            let decoder = reader.into_decoder().map_err(damaged)?;
            (decoder.dimensions(), Bands::Colors, decoder.total_bytes())
        };
        if whole_bytes > MAX_DECODED_BYTES {
            return Err(TOO_LARGE.into());
        }
        let white = if is_png && open_png(file)?.output_color_type().1 == BitDepth::Sixteen {
            65_535.0
        } else {
            255.0
        };
        let has_colors = matches!(bands, Bands::Colors);
        Ok((
            Self {
                file: file.clone(),
                size: size.into(),
                is_png,
                has_colors,
                white,
                no_data: None,
                mask: None,
            },
            bands,
        ))
    }

    /// Decodes the image, and calls `visit` with each row.
    fn for_each_row(&self, mut visit: impl FnMut(&[RawPixel]) -> Outcome<()>) -> Outcome<()> {
        let mut row = Vec::new();
        if !self.is_png {
            let bytes = self.file.head(u64::MAX)?;
            if is_truncated(&bytes) {
                return Err("the file ends too early: it is truncated".into());
            }
            let whole = open_reader(&self.file)?.decode().map_err(damaged)?;
            return (0..self.size.y).try_for_each(|y| {
                let line = whole.crop_imm(0, y, self.size.x, 1).into_rgba8();
                row.clear();
                row.extend(line.pixels().map(|&image::Rgba([red, green, blue, alpha])| {
                    ([red, green, blue].map(u16::from), alpha)
                }));
                visit(&row)
            });
        }
        let mut png = open_png(&self.file)?;
        let (model, depth) = png.output_color_type();
        let (channels, bits) = (model.samples(), depth as usize);
        let mut visit_line = |line: &[u8]| {
            let sample = |n: usize| match bits {
                16 => u16::from_be_bytes([line[2 * n], line[2 * n + 1]]),
                8 => line[n].into(),
                _ => u16::from(line[n * bits / 8] >> (8 - bits - n * bits % 8)) & ((1 << bits) - 1),
            };
            let pixel = |first: usize| {
                let color = if channels < 3 {
                    [sample(first); 3]
                } else {
                    [sample(first), sample(first + 1), sample(first + 2)]
                };
                (color, if channels % 2 == 0 { line[(first + channels - 1) * bits / 8] } else { 255 })
            };
            row.clear();
            row.extend((0..self.size.x as usize).map(|x| pixel(x * channels)));
            visit(&row)
        };
        if png.info().interlaced {
            let mut whole = vec![0; png.output_buffer_size().ok_or(TOO_LARGE)?];
            let line_size = png.next_frame(&mut whole).map_err(damaged)?.line_size;
            return whole.chunks(line_size).try_for_each(visit_line);
        }
        while let Some(line) = png.next_row().map_err(damaged)? {
            visit_line(line.data())?;
        }
        Ok(())
    }

    fn has_data(&self, &(color, alpha): &RawPixel) -> bool {
        alpha > 0 && self.no_data.is_none_or(|no_data| color.iter().any(|&value| f32::from(value) != no_data))
    }
}

impl ImageSource for PlainImage {
    fn availability(&self, level: i32, _: I64Vec2) -> Availability {
        if level == 0 { Availability::Sequential } else { Availability::FromFiner }
    }

    fn read(&self, _: i32, _: I64Vec2, colormap: &Colormap, sink: PixelSink<'_>) -> Outcome<()> {
        let (size, mut tile_row, mut rect) =
            (self.size.as_i64vec2(), Vec::new(), Rect::square(I64Vec2::ZERO, 0));
        let byte = |value: u16| (f32::from(value) * (255.0 / self.white) + 0.5) as u8;
        let color_of = |stored @ &([red, green, blue], alpha): &RawPixel| -> Rgba {
            let [red, green, blue, opacity] = if self.has_colors {
                [byte(red), byte(green), byte(blue), 255]
            } else {
                colormap(red.into())
            };
            [red, green, blue, if self.has_data(stored) { opacity.min(alpha) } else { 0 }]
        };
        self.for_each_row(|row| {
            tile_row.extend(row.iter().map(color_of));
            rect.end = size.with_y(rect.end.y + 1);
            if rect.size().y == IMAGE_TILE || rect.end == size {
                self.mask.iter().try_for_each(|mask| mask.apply(rect, &mut tile_row))?;
                sink(rect, &tile_row).map_err(temp_file_error)?;
                tile_row.clear();
                rect.first.y = rect.end.y;
            }
            Ok(())
        })
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        let (step, mut sampled, mut y) = ((self.size / 256 + 1).as_usizevec2(), Vec::new(), 0);
        self.for_each_row(|row| {
            Fault::checkpoint()?;
            let pixels = row.iter().step_by(step.x).filter(|pixel| y % step.y == 0 && self.has_data(pixel));
            sampled.extend(pixels.flat_map(|(color, _)| color.map(f32::from)));
            y += 1;
            Ok(())
        })?;
        Ok(sampled)
    }
}
