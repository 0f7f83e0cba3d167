//! Reads SRTM tiles. Each is one square degree of big-endian 16-bit samples, and is georeferenced by its file
//! name alone.

use glam::{DVec2, UVec2};

use super::raw::RawLayout;
use crate::geo::{Definition, Georeference, north_up};
use crate::source::SampleType;
use crate::source::raster::{Outcome, Raster};
use crate::storage::InputFile;

/// The size of a 1 arc second tile at high latitudes, which has only every second column. All other tiles are
/// square.
const HIGH_LATITUDE_SIZE: UVec2 = UVec2::new(1801, 3601);
/// The side of the finest tile. Its spacing is a ninth of an arc second, or about 3 m.
const MAX_SRTM_SIDE: u64 = 32_401;

pub(super) fn read(file: &InputFile) -> Outcome<Raster> {
    let (name, bytes) = (file.name().as_os_str().as_encoded_bytes().to_ascii_uppercase(), file.len()?);
    let south_west = name
        .array_windows()
        .find_map(parse_corner)
        .ok_or("its name must give its south-west corner, as N45E006.hgt does")?;
    let side = (bytes / 2).isqrt().min(MAX_SRTM_SIDE) as u32;
    let square = Some(UVec2::splat(side)).filter(|_| side > 1 && side % 600 == 1);
    let samples = square
        .into_iter()
        .chain([HIGH_LATITUDE_SIZE])
        .find(|size| 2 * u64::from(size.element_product()) == bytes);
    let samples = samples.ok_or_else(|| {
        format!("its {bytes} bytes are not a whole SRTM tile, such as one of 1,201 or 3,601 samples a side")
    })?;
    Ok(Raster {
        to_xy: Some(north_up(south_west + DVec2::Y, 1.0 / (samples - 1).as_dvec2())),
        georeference: Georeference { height_unit_m: Some(1.0), ..Georeference::of(Definition::epsg(4326)) },
        no_data: Some(i16::MIN.into()),
        ..RawLayout::packed(samples.x, SampleType::I16, true).raster(file, samples)
    })
}

/// Parses a name such as `N45E006` into a longitude and a latitude.
fn parse_corner(name: &[u8; 7]) -> Option<DVec2> {
    let angle = |text: &[u8], signs: &[u8; 2], max: u8| {
        let degrees = str::from_utf8(&text[1..]).ok()?.parse().ok().filter(|&degrees: &u8| degrees <= max)?;
        Some([1.0, -1.0][signs.iter().position(|&sign| sign == text[0])?] * f64::from(degrees))
    };
    Some(DVec2::new(angle(&name[3..], b"EW", 180)?, angle(&name[..3], b"NS", 90)?))
}
