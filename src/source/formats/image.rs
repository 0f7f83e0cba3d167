//! Reads PNG and WebP images: grey heightmaps of 8 or 16 bits, and heights that are encoded in colour.

use std::io::BufReader;

use glam::UVec2;
use image::ImageDecoder;
use image::codecs::webp::WebPDecoder;
use png::{BitDepth, Transformations};

use super::band_index;
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::spool::Spool;
use crate::source::{Encoding, SampleType};
use crate::storage::{FileReader, InputFile};

/// A WebP or an interlaced PNG cannot be read row by row, so its decoded size is limited to this.
const MAX_WHOLE_BYTES: usize = 1 << 29;

/// This colour code is 0 m in Terrarium, and no data in GSI's tiles.
const SEA_OR_NO_DATA: u32 = 1 << 23;

/// An open image whose header has been read.
struct DecodedImage {
    decoder: PixelDecoder,
    size: UVec2,
    channels: usize,
    sample_type: SampleType,
    is_lossy: bool,
}

enum PixelDecoder {
    Png(Box<png::Reader<BufReader<FileReader>>>),
    WebP(Box<WebPDecoder<BufReader<FileReader>>>),
}

fn damaged(error: impl std::fmt::Display) -> Fault {
    format!("it is damaged, or not a PNG or WebP image ({error})").into()
}

impl DecodedImage {
    /// Goes by the content, since tile servers do not always send what a name says.
    fn open(bytes: FileReader) -> Outcome<Self> {
        let head = bytes.bytes_at(0, bytes.len().min(4096) as usize)?;
        if head.starts_with(b"RIFF") {
            let webp = WebPDecoder::new(BufReader::new(bytes)).map_err(damaged)?;
            let first_chunk = head.windows(4).find(|name| [b"VP8 ", b"VP8L"].iter().any(|own| own == name));
            return Ok(Self {
                size: webp.dimensions().into(),
                channels: webp.color_type().channel_count().into(),
                sample_type: SampleType::U8,
                is_lossy: first_chunk.is_some_and(|name| name == b"VP8 "),
                decoder: PixelDecoder::WebP(Box::new(webp)),
            });
        }
        let mut decoder = png::Decoder::new(BufReader::new(bytes));
        decoder.set_transformations(Transformations::EXPAND);
        let png = decoder.read_info().map_err(damaged)?;
        let (model, depth) = png.output_color_type();
        Ok(Self {
            size: png.info().size().into(),
            channels: model.samples(),
            sample_type: if depth == BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 },
            is_lossy: false,
            decoder: PixelDecoder::Png(Box::new(png)),
        })
    }

    /// How many of the channels are colour. With an even number of channels, the last is alpha.
    fn colors(&self) -> usize {
        if self.channels < 3 { 1 } else { 3 }
    }

    fn for_each_row(self, mut visit: impl FnMut(&[u8]) -> Outcome<()>) -> Outcome<()> {
        let row_bytes = self.size.x as usize * self.channels * self.sample_type.bytes();
        let whole = |remedy: &str| match row_bytes.saturating_mul(self.size.y as usize) {
            bytes @ ..=MAX_WHOLE_BYTES => Ok(vec![0; bytes]),
            _ => Err(format!("it can only be decoded whole, and is over 512 MiB; {remedy}")),
        };
        match self.decoder {
            PixelDecoder::WebP(webp) => {
                let mut whole = whole("save it as a PNG")?;
                webp.read_image(&mut whole).map_err(damaged)?;
                whole.chunks(row_bytes).try_for_each(visit)
            }
            PixelDecoder::Png(mut png) if png.info().interlaced => {
                let mut whole = whole("save it without interlacing")?;
                png.next_frame(&mut whole).map_err(damaged)?;
                whole.chunks(row_bytes).try_for_each(visit)
            }
            PixelDecoder::Png(mut png) => {
                while let Some(row) = png.next_row().map_err(damaged)? {
                    visit(row.data())?;
                }
                Ok(())
            }
        }
    }
}

pub(super) fn read(file: &InputFile, band: Option<u16>, encoding: Option<Encoding>) -> Outcome<Raster> {
    let pixels = DecodedImage::open(file.open_lazily()?)?;
    let band = band.map(|band| band_index(Some(band), pixels.colors())).transpose()?;
    if encoding.is_some() && (pixels.colors(), pixels.sample_type) != (3, SampleType::U8) {
        return Err("it is not 8-bit colour, so it cannot be Terrain-RGB, Terrarium or GSI".into());
    }
    let (owned, lossy) = (file.clone(), "it is a lossy WebP, so its heights may be far off");
    Ok(Raster {
        is_heightmap: encoding.is_none(),
        no_data: Some(f64::NAN),
        notices: Vec::from_iter(pixels.is_lossy.then(|| lossy.to_owned())),
        ..Raster::new(&file.path, pixels.size, pixels.sample_type, move |scratch, _| {
            spool(DecodedImage::open(owned.open()?)?, band, encoding, scratch)
        })
    })
}

pub(super) fn software(file: &InputFile) -> Option<String> {
    let PixelDecoder::Png(png) = DecodedImage::open(file.open_lazily().ok()?).ok()?.decoder else {
        return None;
    };
    let chunks = &png.info().uncompressed_latin1_text;
    chunks.iter().find(|chunk| chunk.keyword == "Software").map(|chunk| chunk.text.clone())
}

/// Returns the minimum and maximum 24-bit colour code of the pixels that are not transparent, ignoring
/// `SEA_OR_NO_DATA`.
pub(super) fn code_range(file: &InputFile) -> Outcome<Option<[u32; 2]>> {
    let pixels = DecodedImage::open(file.open()?)?;
    let (channels, mut range) = (pixels.channels, None::<[u32; 2]>);
    pixels.for_each_row(|row| {
        let opaque = row.chunks(channels).filter(|pixel| pixel.get(3) != Some(&0));
        let codes =
            opaque.filter_map(|pixel| pixel.first_chunk()).map(|&[r, g, b]| u32::from_be_bytes([0, r, g, b]));
        for code in codes.filter(|&code| code != SEA_OR_NO_DATA) {
            range = Some(range.map_or([code; 2], |[min, max]| [min.min(code), max.max(code)]));
        }
        Ok(())
    })?;
    Ok(range)
}

fn spool(
    pixels: DecodedImage,
    band: Option<usize>,
    encoding: Option<Encoding>,
    scratch: &Scratch,
) -> Outcome<Box<dyn ValueReader>> {
    let (channels, colors, sample_type) = (pixels.channels, pixels.colors(), pixels.sample_type);
    let value_of = |pixel: &[f32]| {
        let (color, alpha) = pixel.split_at(colors);
        let code = || color.iter().fold(0.0, |code, &channel| code * 256.0 + f64::from(channel));
        match (encoding, band) {
            _ if alpha == [0.0] => Ok(f32::NAN),
            (Some(Encoding::TerrainRgb), _) => Ok((code() / 10.0 - 10_000.0) as f32),
            (Some(Encoding::Terrarium), _) => Ok((code() / 256.0 - 32_768.0) as f32),
            (Some(Encoding::Gsi), _) if code() == f64::from(SEA_OR_NO_DATA) => Ok(f32::NAN),
            (Some(Encoding::Gsi), _) => Ok((f64::from((code() as i32) << 8 >> 8) / 100.0) as f32),
            (None, Some(band)) => Ok(color[band]),
            // Many tools save grey as three equal channels.
            (None, None) if color.iter().all(|&channel| channel == color[0]) => Ok(color[0]),
            (None, None) => {
                Err("it is in colour, as a photograph is; if it holds heights, give --encoding or --band")
            }
        }
    };
    let (mut spool, mut values, mut row) = (Spool::new(scratch), Vec::new(), 0);
    pixels.for_each_row(|bytes| {
        values.clear();
        sample_type.decode(bytes, true, &mut values);
        for (column, pixel) in values.chunks_exact(channels).enumerate() {
            spool.put(column, row, value_of(pixel)?)?;
        }
        row += 1;
        Ok(())
    })?;
    spool.finish()
}
