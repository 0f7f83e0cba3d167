//! A tiled, compressed float32 GeoTIFF, written as its tiles come.

use std::io::{self, Seek, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::{DAffine2, DVec2};
use rayon::prelude::*;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PlanarConfiguration, SampleFormat, Tag};
use tiff::{TiffError, TiffResult};

use super::{OutputRaster, SOFTWARE, Sink};
use crate::geo::Definition;
use crate::source::{Field, Rect};
use crate::{Error, Result};

/// A plain TIFF's offsets end at 4 GiB, and how well tiles compress is not known beforehand.
pub(super) const MOST_PLAIN_BYTES: usize = 4_000_000_000;
const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// `fill` gives every tile of every band to its sink.
pub(crate) fn write_geotiff<T>(
    raster: &OutputRaster<'_>,
    writer: impl Write + Seek,
    fill: impl FnOnce(Sink<'_>) -> Result<T>,
) -> Result<T> {
    if tile_count(raster) * raster.tile_side.pow(2) * size_of::<f32>() < MOST_PLAIN_BYTES {
        write_as(raster, TiffEncoder::new(writer).map_err(failed)?, fill)
    } else {
        write_as(raster, TiffEncoder::new_big(writer).map_err(failed)?, fill)
    }
}

pub(super) fn io_error(error: TiffError) -> io::Error {
    if let TiffError::IoError(error) = error { error } else { io::Error::other(error) }
}

fn failed(error: TiffError) -> Error {
    Error::Output(io_error(error))
}

fn tiles_of(raster: &OutputRaster<'_>) -> Rect {
    let count = raster.samples.size().map(|samples| samples.div_ceil(raster.tile_side));
    Rect { first: glam::I64Vec2::ZERO, end: count.as_i64vec2() }
}

fn tile_count(raster: &OutputRaster<'_>) -> usize {
    tiles_of(raster).len() * raster.bands.len()
}

fn write_as<K: TiffKind, T>(
    raster: &OutputRaster<'_>,
    mut encoder: TiffEncoder<impl Write + Seek, K>,
    fill: impl FnOnce(Sink<'_>) -> Result<T>,
) -> Result<T> {
    let mut directory = encoder.image_directory().map_err(failed)?;
    let (layout, mut extents) = (tiles_of(raster), vec![[0; 2]; tile_count(raster)]);
    let filled = fill(&mut |tiles| {
        let packed: io::Result<Vec<_>> =
            tiles.par_iter().map(|(_, tile)| pack(tile, raster.tile_side)).collect();
        for ((band, tile), bytes) in tiles.iter().zip(packed.map_err(Error::Output)?) {
            let index = layout.index((tile.rect.first - raster.samples.first) / raster.tile_side as i64);
            let offset = write_block(&bytes, &mut directory).map_err(failed)?;
            extents[band * layout.len() + index] = [offset, bytes.len() as u64];
        }
        Ok(())
    })?;
    let mut finish = || {
        for (part, tag) in [Tag::TileOffsets, Tag::TileByteCounts].into_iter().enumerate() {
            let values = extents.iter().map(|extent| K::convert_offset(extent[part]));
            directory.write_tag(tag, K::convert_slice(&values.collect::<TiffResult<Vec<_>>>()?))?;
        }
        describe(raster, &mut directory)?;
        let corner = raster.samples.first.as_dvec2() - DVec2::splat(0.5);
        place(
            raster.grid.transform() * DAffine2::from_translation(corner),
            raster.grid.stated_crs(),
            &mut directory,
        )
    };
    finish().and_then(|()| directory.finish()).map_err(failed)?;
    Ok(filled)
}

/// TIFF has every value and directory start on a word boundary, and the encoder does not see to that. So these two end on one.
pub(super) fn write_block<K: TiffKind>(
    bytes: &[u8],
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<u64> {
    let offset = tags.write_data(bytes)?;
    tags.write_data(&[0u8][..bytes.len() % 2]).map(|_| offset)
}

pub(super) fn write_text<K: TiffKind>(
    tag: Tag,
    text: &str,
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<()> {
    tags.write_tag(tag, text)?;
    let end = tags.write_data(&[0u8][..0])?;
    tags.write_data(&[0u8][..end as usize % 2]).map(drop)
}

/// A tile at the edge is padded to a square.
fn pack(tile: &Field, side: usize) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(bytemuck::cast_slice(&tile.cut(Rect::square(tile.rect.first, side)).values))?;
    encoder.finish()
}

fn describe<K: TiffKind>(
    raster: &OutputRaster<'_>,
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<()> {
    let (size, bands) = (raster.samples.size(), raster.bands.len());
    tags.write_tag(Tag::ImageWidth, size.x as u32)?;
    tags.write_tag(Tag::ImageLength, size.y as u32)?;
    tags.write_tag(Tag::TileWidth, raster.tile_side as u32)?;
    tags.write_tag(Tag::TileLength, raster.tile_side as u32)?;
    tags.write_tag(Tag::SamplesPerPixel, bands as u16)?;
    tags.write_tag(Tag::BitsPerSample, &vec![32u16; bands][..])?;
    tags.write_tag(Tag::SampleFormat, &vec![SampleFormat::IEEEFP.to_u16(); bands][..])?;
    tags.write_tag(Tag::PhotometricInterpretation, 1u16)?;
    tags.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
    if bands > 1 {
        tags.write_tag(Tag::PlanarConfiguration, PlanarConfiguration::Planar.to_u16())?;
        tags.write_tag(Tag::ExtraSamples, &vec![0u16; bands - 1][..])?;
    }
    // Names and units are the program's own, and need no escaping.
    let items = raster.bands.iter().enumerate().flat_map(|(index, band)| {
        let roles = [("DESCRIPTION", "description", &*band.name), ("UNITTYPE", "unittype", band.unit)];
        roles.into_iter().filter(|(.., text)| !text.is_empty()).map(move |(name, role, text)| {
            format!(r#"<Item name="{name}" sample="{index}" role="{role}">{text}</Item>"#)
        })
    });
    write_text(GDAL_METADATA, &format!("<GDALMetadata>{}</GDALMetadata>", items.collect::<String>()), tags)?;
    tags.write_tag(Tag::GdalNodata, "nan")?;
    write_text(Tag::Software, SOFTWARE, tags)
}

/// `to_xy` counts from the first pixel's corner.
pub(super) fn place<K: TiffKind>(
    to_xy: DAffine2,
    crs: Option<&Definition>,
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<()> {
    match to_xy.to_cols_array() {
        [width, 0.0, 0.0, height, x, y] if width > 0.0 && height < 0.0 => {
            tags.write_tag(Tag::ModelPixelScaleTag, &[width, -height, 0.0][..])?;
            tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;
        }
        [a, b, c, d, x, y] => {
            let matrix = [[a, c, 0.0, x], [b, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            tags.write_tag(Tag::ModelTransformationTag, matrix.as_flattened())?;
        }
    }
    let Some(crs) = crs else { return Ok(()) };
    let keys = crs.to_geokeys();
    let (shorts, doubles, text) = keys.serialize().map_err(io::Error::other)?;
    tags.write_tag(Tag::GeoKeyDirectoryTag, &shorts[..])?;
    if !doubles.is_empty() {
        tags.write_tag(Tag::GeoDoubleParamsTag, &doubles[..])?;
    }
    if !text.is_empty() {
        // Byte for byte, since the keys point into it.
        let plain = |byte: u8| if (1..128).contains(&byte) { char::from(byte) } else { '?' };
        write_text(Tag::GeoAsciiParamsTag, &text.bytes().map(plain).collect::<String>(), tags)?;
    }
    Ok(())
}
