//! Writes a tiled, compressed float32 GeoTIFF, one tile at a time.

use std::io::{self, Seek, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::{DAffine2, DVec2};
use rayon::prelude::*;
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind};
use tiff::tags::{CompressionMethod, PlanarConfiguration, SampleFormat, Tag};
use tiff::{TiffError, TiffResult};

use super::tiff_common::{
    MAX_CLASSIC_TIFF_BYTES, WriteSeek, io_error, write_block, write_geo_tags, write_text,
};
use super::{OutputRaster, RasterContents, SOFTWARE, Sink};
use crate::source::{Field, Rect};
use crate::{Error, Result};

const GDAL_METADATA: Tag = Tag::Unknown(42112);

/// Writes a GeoTIFF. `fill` must pass every tile of every band to the sink, and its result is returned.
pub(crate) fn write_geotiff<T>(
    raster: &OutputRaster<'_>,
    writer: &mut dyn WriteSeek,
    fill: impl FnOnce(Sink<'_>) -> Result<T>,
) -> Result<T> {
    if tile_count(raster) * raster.tile_side.pow(2) * size_of::<f32>() < MAX_CLASSIC_TIFF_BYTES {
        write_as(raster, TiffEncoder::new(writer).map_err(output_error)?, fill)
    } else {
        write_as(raster, TiffEncoder::new_big(writer).map_err(output_error)?, fill)
    }
}

fn output_error(error: TiffError) -> Error {
    Error::Output(io_error(error))
}

fn tile_grid(raster: &OutputRaster<'_>) -> Rect {
    let count = raster.samples.size().map(|samples| samples.div_ceil(raster.tile_side));
    Rect { first: glam::I64Vec2::ZERO, end: count.as_i64vec2() }
}

fn tile_count(raster: &OutputRaster<'_>) -> usize {
    tile_grid(raster).len() * raster.contents.band_names.len()
}

fn write_as<K: TiffKind, T>(
    raster: &OutputRaster<'_>,
    mut encoder: TiffEncoder<impl Write + Seek, K>,
    fill: impl FnOnce(Sink<'_>) -> Result<T>,
) -> Result<T> {
    let mut directory = encoder.image_directory().map_err(output_error)?;
    let (layout, mut extents) = (tile_grid(raster), vec![[0; 2]; tile_count(raster)]);
    let result = fill(&mut |tiles| {
        let compressed: io::Result<Vec<_>> =
            tiles.par_iter().map(|(_, tile)| compress(tile, raster.tile_side)).collect();
        for ((band, tile), bytes) in tiles.iter().zip(compressed.map_err(Error::Output)?) {
            let index = layout.index((tile.rect.first - raster.samples.first) / raster.tile_side as i64);
            let offset = write_block(&bytes, &mut directory).map_err(output_error)?;
            extents[band * layout.len() + index] = [offset, bytes.len() as u64];
        }
        Ok(())
    })?;
    let mut finish = || {
        for (part, tag) in [Tag::TileOffsets, Tag::TileByteCounts].into_iter().enumerate() {
            let values = extents.iter().map(|extent| K::convert_offset(extent[part]));
            directory.write_tag(tag, K::convert_slice(&values.collect::<TiffResult<Vec<_>>>()?))?;
        }
        write_image_tags(raster, &mut directory)?;
        let corner = raster.samples.first.as_dvec2() - DVec2::splat(0.5);
        write_geo_tags(
            raster.grid.transform() * DAffine2::from_translation(corner),
            raster.grid.stated_crs(),
            &mut directory,
        )
    };
    finish().and_then(|()| directory.finish()).map_err(output_error)?;
    Ok(result)
}

/// Compresses a tile. A tile at the raster's edge is first padded to a full square.
fn compress(tile: &Field, side: usize) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(bytemuck::cast_slice(&tile.cut(Rect::square(tile.rect.first, side)).values))?;
    encoder.finish()
}

fn write_image_tags<K: TiffKind>(
    raster: &OutputRaster<'_>,
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<()> {
    let (size, bands) = (raster.samples.size(), raster.contents.band_names.len());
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
    write_text(GDAL_METADATA, &gdal_metadata(raster.contents), tags)?;
    tags.write_tag(Tag::GdalNodata, "nan")?;
    write_text(Tag::Software, SOFTWARE, tags)
}

fn gdal_metadata(contents: &RasterContents) -> String {
    // GDAL unescapes an item's text twice, and a TIFF's text is ASCII.
    let escaped = |text: &str| -> String {
        let of_letter = |letter: char| match letter {
            '&' | '<' | '>' | '"' => format!("&amp;#{};", u32::from(letter)),
            ' '..='~' => letter.to_string(),
            _ if letter.is_control() => " ".to_owned(),
            _ => format!("&#{};", u32::from(letter)),
        };
        text.chars().map(of_letter).collect()
    };
    let parameters = contents
        .parameters
        .iter()
        .map(|(name, text)| format!(r#"<Item name="{name}">{}</Item>"#, escaped(text)));
    let bands = contents.band_names.iter().zip(contents.quantities.iter().cycle()).enumerate();
    let of_bands = bands.flat_map(|(index, (name, quantity))| {
        [("DESCRIPTION", "description", name.as_str()), ("UNITTYPE", "unittype", quantity.units[0])].map(
            |(name, role, text)| {
                format!(r#"<Item name="{name}" sample="{index}" role="{role}">{text}</Item>"#)
            },
        )
    });
    format!("<GDALMetadata>{}</GDALMetadata>", String::from_iter(parameters.chain(of_bands)))
}
