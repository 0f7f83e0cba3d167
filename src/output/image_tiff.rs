//! Writes a picture or a layer that is wholly in memory as a compressed TIFF.

use std::io::{self, Seek, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::{DAffine2, UVec2};
use half::f16;
use rayon::prelude::*;
use tiff::TiffResult;
use tiff::encoder::{TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, SampleFormat, Tag};

use super::SOFTWARE;
use super::tiff_common::{
    MAX_CLASSIC_TIFF_BYTES, WriteSeek, io_error, write_block, write_geo_tags, write_text,
};
use crate::geo::Definition;

const STRIP_BYTES: usize = 1 << 18;
const STRIPS_AT_ONCE: usize = 32;
/// TIFF's `ExtraSamples` value for alpha that is not premultiplied.
const STRAIGHT_ALPHA: u16 = 2;
/// TIFF's `Predictor` value that stores each sample's difference from its left neighbour.
const HORIZONTAL_PREDICTOR: u16 = 2;
const XMP: Tag = Tag::Unknown(700);

/// An image's samples: one, three or four for each pixel.
#[derive(Clone, Copy)]
pub(crate) enum Pixels<'a> {
    Eight(&'a [u8]),
    Sixteen(&'a [u16]),
    Half(&'a [f16]),
    Float(&'a [f32]),
}

impl<'a> Pixels<'a> {
    /// Returns the raw bytes, the size of one sample, and the sample format.
    fn bytes(self) -> (&'a [u8], usize, SampleFormat) {
        match self {
            Self::Eight(values) => (values, 1, SampleFormat::Uint),
            Self::Sixteen(values) => (bytemuck::cast_slice(values), 2, SampleFormat::Uint),
            Self::Half(values) => (bytemuck::cast_slice(values), 2, SampleFormat::IEEEFP),
            Self::Float(values) => (bytemuck::cast_slice(values), 4, SampleFormat::IEEEFP),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct TiffMetadata<'a> {
    /// The transform from pixels to X and Y, and the CRS, if the image is georeferenced.
    pub georeference: Option<(DAffine2, Option<&'a Definition>)>,
    pub xmp: Option<&'a str>,
}

pub(crate) fn write_image_tiff(
    size: UVec2,
    pixels: Pixels<'_>,
    metadata: TiffMetadata<'_>,
    writer: &mut dyn WriteSeek,
) -> io::Result<()> {
    let written = if pixels.bytes().0.len() < MAX_CLASSIC_TIFF_BYTES {
        TiffEncoder::new(writer).and_then(|encoder| write_as(encoder, size, pixels, metadata))
    } else {
        TiffEncoder::new_big(writer).and_then(|encoder| write_as(encoder, size, pixels, metadata))
    };
    written.map_err(io_error)
}

fn write_as<K: TiffKind>(
    mut encoder: TiffEncoder<impl Write + Seek, K>,
    size: UVec2,
    pixels: Pixels<'_>,
    metadata: TiffMetadata<'_>,
) -> TiffResult<()> {
    let (bytes, sample_bytes, format) = pixels.bytes();
    let row_bytes = bytes.len() / size.y as usize;
    let (channels, rows) = (row_bytes / size.x as usize / sample_bytes, STRIP_BYTES.div_ceil(row_bytes));
    let is_differenced = sample_bytes == 1;
    let compress = |strip: &[u8]| {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
        for row in strip.chunks(row_bytes) {
            let left = std::iter::repeat_n(&0, channels).chain(row);
            match is_differenced {
                true => encoder.write_all(
                    &row.iter().zip(left).map(|(own, left)| own.wrapping_sub(*left)).collect::<Vec<_>>(),
                )?,
                false => encoder.write_all(row)?,
            }
        }
        encoder.finish()
    };

    let (mut tags, mut offsets, mut lengths) = (encoder.image_directory()?, Vec::new(), Vec::new());
    for batch in bytes.chunks(STRIPS_AT_ONCE * rows * row_bytes) {
        for strip in batch.par_chunks(rows * row_bytes).map(compress).collect::<io::Result<Vec<_>>>()? {
            offsets.push(K::convert_offset(write_block(&strip, &mut tags)?)?);
            lengths.push(K::convert_offset(strip.len() as u64)?);
        }
    }
    let model =
        if channels == 1 { PhotometricInterpretation::BlackIsZero } else { PhotometricInterpretation::RGB };
    tags.write_tag(Tag::ImageWidth, size.x)?;
    tags.write_tag(Tag::ImageLength, size.y)?;
    tags.write_tag(Tag::RowsPerStrip, rows as u32)?;
    tags.write_tag(Tag::StripOffsets, K::convert_slice(&offsets))?;
    tags.write_tag(Tag::StripByteCounts, K::convert_slice(&lengths))?;
    tags.write_tag(Tag::SamplesPerPixel, channels as u16)?;
    tags.write_tag(Tag::BitsPerSample, &vec![8 * sample_bytes as u16; channels][..])?;
    tags.write_tag(Tag::SampleFormat, &vec![format.to_u16(); channels][..])?;
    tags.write_tag(Tag::PhotometricInterpretation, model.to_u16())?;
    tags.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
    write_text(Tag::Software, SOFTWARE, &mut tags)?;
    if is_differenced {
        tags.write_tag(Tag::Predictor, HORIZONTAL_PREDICTOR)?;
    }
    match channels {
        1 if matches!(pixels, Pixels::Float(_)) => tags.write_tag(Tag::GdalNodata, "nan")?,
        4 => tags.write_tag(Tag::ExtraSamples, STRAIGHT_ALPHA)?,
        _ => {}
    }
    metadata.xmp.map_or(Ok(()), |xmp| tags.write_tag(XMP, xmp.as_bytes()))?;
    metadata.georeference.map_or(Ok(()), |(to_xy, crs)| write_geo_tags(to_xy, crs, &mut tags))?;
    tags.finish()
}
