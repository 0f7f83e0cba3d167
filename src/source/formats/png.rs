//! Reads PNGs: grey heightmaps of 8 or 16 bits, and heights that are encoded in colour.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use glam::UVec2;
use png::{BitDepth, Decoder, Reader, Transformations};

use super::band_index;
use crate::source::raster::{Fault, Outcome, Raster, Scratch, ValueReader};
use crate::source::spool::Spool;
use crate::source::{Encoding, SampleType};

/// An interlaced PNG cannot be read row by row, so its decoded size is limited to this.
const MAX_INTERLACED_BYTES: usize = 1 << 29;

/// This colour code is 0 m in Terrarium, and no data in GSI's tiles.
const SEA_OR_NO_DATA: u32 = 1 << 23;

fn open(path: &Path) -> Outcome<Reader<BufReader<File>>> {
    let mut decoder = Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.read_info().map_err(damaged)
}

fn damaged(error: png::DecodingError) -> Fault {
    format!("it is damaged, or not a PNG ({error})").into()
}

fn sample_type(reader: &Reader<BufReader<File>>) -> SampleType {
    if reader.output_color_type().1 == BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 }
}

/// Returns how many of `channels` are colour. With an even number of channels, the last is alpha.
fn colors(channels: usize) -> usize {
    if channels < 3 { 1 } else { 3 }
}

pub(super) fn read(path: &Path, band: Option<u16>, encoding: Option<Encoding>) -> Outcome<Raster> {
    let reader = open(path)?;
    let (colors, sample_type) = (colors(reader.output_color_type().0.samples()), sample_type(&reader));
    let band = band.map(|band| band_index(Some(band), colors)).transpose()?;
    if encoding.is_some() && (colors, sample_type) != (3, SampleType::U8) {
        return Err("it is not 8-bit colour, so it cannot be Terrain-RGB, Terrarium or GSI".into());
    }
    let owned = path.to_owned();
    Ok(Raster {
        is_heightmap: encoding.is_none(),
        no_data: Some(f64::NAN),
        ..Raster::new(path, UVec2::from(reader.info().size()), sample_type, move |scratch| {
            spool(&owned, band, encoding, scratch)
        })
    })
}

pub(super) fn software(path: &Path) -> Option<String> {
    let reader = open(path).ok()?;
    reader
        .info()
        .uncompressed_latin1_text
        .iter()
        .find(|chunk| chunk.keyword == "Software")
        .map(|chunk| chunk.text.clone())
}

/// Returns the minimum and maximum 24-bit colour code of the pixels that are not transparent, ignoring
/// `SEA_OR_NO_DATA`.
pub(super) fn code_range(path: &Path) -> Outcome<Option<[u32; 2]>> {
    let mut reader = open(path)?;
    let (channels, mut range) = (reader.output_color_type().0.samples(), None::<[u32; 2]>);
    while let Some(row) = reader.next_row().map_err(damaged)? {
        let opaque = row.data().chunks(channels).filter(|pixel| pixel.get(3) != Some(&0));
        let codes =
            opaque.filter_map(|pixel| pixel.first_chunk()).map(|&[r, g, b]| u32::from_be_bytes([0, r, g, b]));
        for code in codes.filter(|&code| code != SEA_OR_NO_DATA) {
            range = Some(range.map_or([code; 2], |[min, max]| [min.min(code), max.max(code)]));
        }
    }
    Ok(range)
}

fn spool(
    path: &Path,
    band: Option<usize>,
    encoding: Option<Encoding>,
    scratch: &Scratch,
) -> Outcome<Box<dyn ValueReader>> {
    let mut reader = open(path)?;
    let (channels, sample_type) = (reader.output_color_type().0.samples(), sample_type(&reader));
    let value_of = |pixel: &[f32]| {
        let (color, alpha) = pixel.split_at(colors(channels));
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
    let mut put_row = |bytes: &[u8]| -> Outcome<()> {
        values.clear();
        sample_type.decode(bytes, true, &mut values);
        for (column, pixel) in values.chunks_exact(channels).enumerate() {
            spool.put(column, row, value_of(pixel)?)?;
        }
        row += 1;
        Ok(())
    };
    if reader.info().interlaced {
        let size = reader.output_buffer_size().filter(|&size| size <= MAX_INTERLACED_BYTES);
        let mut whole =
            vec![0; size.ok_or("it is interlaced and over 512 MiB; save it without interlacing")?];
        let line_size = reader.next_frame(&mut whole).map_err(damaged)?.line_size;
        whole.chunks(line_size).try_for_each(put_row)?;
    } else {
        while let Some(row) = reader.next_row().map_err(damaged)? {
            put_row(row.data())?;
        }
    }
    spool.finish()
}
