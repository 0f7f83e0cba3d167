//! What both TIFF writers share: word-aligned data, and georeferencing tags.

use std::io::{self, Seek, Write};

use glam::DAffine2;
use tiff::encoder::{DirectoryEncoder, TiffKind};
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use crate::geo::Definition;

/// Larger data is written as BigTIFF. This counts bytes before compression, because a classic TIFF's offsets
/// end at 4 GiB and the compressed size is not known in advance.
pub(super) const MAX_CLASSIC_TIFF_BYTES: usize = 4_000_000_000;

pub(super) fn io_error(error: TiffError) -> io::Error {
    if let TiffError::IoError(error) = error { error } else { io::Error::other(error) }
}

/// Writes a block of data and returns its offset. TIFF requires every value and directory to start on a word
/// boundary, which the encoder does not ensure, so the block is padded to an even length.
pub(super) fn write_block<K: TiffKind>(
    bytes: &[u8],
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<u64> {
    let offset = tags.write_data(bytes)?;
    tags.write_data(&[0u8][..bytes.len() % 2]).map(|_| offset)
}

/// Writes a text tag, padded to a word boundary as in `write_block`.
pub(super) fn write_text<K: TiffKind>(
    tag: Tag,
    text: &str,
    tags: &mut DirectoryEncoder<'_, impl Write + Seek, K>,
) -> TiffResult<()> {
    tags.write_tag(tag, text)?;
    let end = tags.write_data(&[0u8][..0])?;
    tags.write_data(&[0u8][..end as usize % 2]).map(drop)
}

/// Writes the GeoTIFF tags. `to_xy` maps pixel coordinates, counted from the first pixel's corner, to X and
/// Y.
pub(super) fn write_geo_tags<K: TiffKind>(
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
        // Replace byte for byte, because the keys hold offsets into this text.
        let plain = |byte: u8| if (1..128).contains(&byte) { char::from(byte) } else { '?' };
        write_text(Tag::GeoAsciiParamsTag, &text.bytes().map(plain).collect::<String>(), tags)?;
    }
    Ok(())
}

/// Encoders take their writer as this trait object. They are large, and are then compiled only once.
pub(crate) trait WriteSeek: Write + Seek {}

impl<W: Write + Seek> WriteSeek for W {}
