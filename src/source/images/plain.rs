//! PNG, JPEG and WebP, which can be decoded only from their start.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use glam::{I64Vec2, UVec2};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use png::{BitDepth, ColorType, Transformations};

use super::{Bands, Give, Holding, IMAGE_TILE, Image, Reader, Rgba, Tint, not_kept};
use crate::source::raster::{Fault, Outcome, Raster};
use crate::source::{Rect, SampleType};

/// Only a PNG that is not interlaced can be read row by row. Any other must fit in this.
const MOST_WHOLE_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str =
    "it would take over 1 GiB to decode; `gdal_translate -of COG` makes it one that is read in parts";

pub(super) struct Plain {
    path: PathBuf,
    pub size: UVec2,
    is_png: bool,
    no_data: Option<f32>,
}

enum Row<'a> {
    Colors(&'a [Rgba]),
    /// With each one's opacity.
    Values(&'a [(f32, u8)]),
}

fn damaged(error: impl std::fmt::Display) -> Fault {
    format!("it is damaged, or not an image ({error})").into()
}

/// Tile servers give JPEGs the name of PNGs, so the content decides.
fn reader_of(path: &Path) -> Outcome<ImageReader<BufReader<File>>> {
    let mut reader = ImageReader::open(path)?.with_guessed_format()?;
    reader.no_limits();
    Ok(reader)
}

/// A palette's indices are left as they are, since they may be classes.
fn png_of(path: &Path) -> Outcome<png::Reader<BufReader<File>>> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    let is_indexed = decoder.read_header_info().map_err(damaged)?.color_type == ColorType::Indexed;
    decoder.set_transformations(if is_indexed { Transformations::IDENTITY } else { Transformations::EXPAND });
    decoder.read_info().map_err(damaged)
}

pub(super) fn open(path: &Path) -> Outcome<Image> {
    let (plain, bands) = Plain::open(path)?;
    let header = Raster::new(path, plain.size, SampleType::U8, |_| Err("it is an image".into()));
    Image::new(header, bands, |header| {
        Box::new(Plain { no_data: header.no_data.map(|value| value as f32), ..plain })
    })
}

impl Plain {
    pub fn open(path: &Path) -> Outcome<(Self, Bands)> {
        let reader = reader_of(path)?;
        let is_png = reader.format() == Some(ImageFormat::Png);
        let (size, bands, whole_bytes) = if is_png {
            let png = png_of(path)?;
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
        if whole_bytes > MOST_WHOLE_BYTES {
            return Err(TOO_LARGE.into());
        }
        Ok((Self { path: path.to_owned(), size: size.into(), is_png, no_data: None }, bands))
    }

    fn visit(&self, mut take: impl FnMut(Row<'_>) -> Outcome<()>) -> Outcome<()> {
        let width = self.size.x as usize;
        if !self.is_png {
            let whole: DynamicImage = reader_of(&self.path)?.decode().map_err(damaged)?;
            let row_of = |y| whole.crop_imm(0, y, self.size.x, 1).into_rgba8();
            return (0..self.size.y).try_for_each(|y| take(Row::Colors(row_of(y).as_chunks().0)));
        }
        let mut png = png_of(&self.path)?;
        let (model, depth) = png.output_color_type();
        let (channels, bits) = (model.samples(), depth as usize);
        let (mut colors, mut values) = (Vec::new(), Vec::new());
        let mut take_line = |line: &[u8]| {
            let sample = |n: usize| match bits {
                16 => u16::from_be_bytes([line[2 * n], line[2 * n + 1]]),
                _ => u16::from(line[n * bits / 8] >> (8 - bits - n * bits % 8)) & ((1 << bits) - 1),
            };
            let byte = |n: usize| line[n * bits / 8];
            let alpha = |x: usize| if channels % 2 == 0 { byte((x + 1) * channels - 1) } else { 255 };
            colors.clear();
            values.clear();
            if channels < 3 {
                let value = |x: usize| f32::from(sample(x * channels));
                values.extend(
                    (0..width).map(|x| (value(x), if Some(value(x)) == self.no_data { 0 } else { alpha(x) })),
                );
                return take(Row::Values(&values));
            }
            colors.extend(
                (0..width)
                    .map(|x| [byte(x * channels), byte(x * channels + 1), byte(x * channels + 2), alpha(x)]),
            );
            take(Row::Colors(&colors))
        };
        if png.info().interlaced {
            let mut whole = vec![0; png.output_buffer_size().ok_or(TOO_LARGE)?];
            let line_size = png.next_frame(&mut whole).map_err(damaged)?.line_size;
            return whole.chunks(line_size).try_for_each(take_line);
        }
        while let Some(line) = png.next_row().map_err(damaged)? {
            take_line(line.data())?;
        }
        Ok(())
    }
}

impl Reader for Plain {
    fn holding(&self, level: i32, _: I64Vec2) -> Holding {
        if level == 0 { Holding::InBulk } else { Holding::Finer }
    }

    fn read(&self, _: i32, _: I64Vec2, tint: &Tint, give: Give<'_>) -> Outcome<()> {
        let (size, mut band, mut rect) = (self.size.as_i64vec2(), Vec::new(), Rect::square(I64Vec2::ZERO, 0));
        self.visit(|row| {
            match row {
                Row::Colors(colors) => band.extend_from_slice(colors),
                Row::Values(values) => band.extend(values.iter().map(|&(value, alpha)| {
                    let [red, green, blue, opacity] = tint(value);
                    [red, green, blue, opacity.min(alpha)]
                })),
            }
            rect.end = size.with_y(rect.end.y + 1);
            if rect.size().y == IMAGE_TILE || rect.end == size {
                give(rect, &band).map_err(not_kept)?;
                band.clear();
                rect.first.y = rect.end.y;
            }
            Ok(())
        })
    }

    fn sample(&self) -> Outcome<Vec<f32>> {
        let (step, mut sampled, mut y) = ((self.size / 256 + 1).as_usizevec2(), Vec::new(), 0);
        self.visit(|row| {
            if let (Row::Values(values), 0) = (row, y % step.y) {
                sampled.extend(
                    values.iter().step_by(step.x).filter(|(_, alpha)| *alpha > 0).map(|(value, _)| value),
                );
            }
            y += 1;
            Ok(())
        })?;
        Ok(sampled)
    }
}
