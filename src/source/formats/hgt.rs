//! Reads SRTM tiles. Each is one square degree of big-endian 16-bit samples, and is georeferenced by its file
//! name alone.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::path::Path;

use glam::{DVec2, UVec2};
use zip::ZipArchive;

use super::raw::RawReader;
use crate::geo::{Definition, Georeference, north_up};
use crate::source::SampleType;
use crate::source::raster::{Fault, Outcome, Raster, Scratch};

/// The size of a 1 arc second tile at high latitudes, which has only every second column. All other tiles are
/// square.
const HIGH_LATITUDE_SIZE: UVec2 = UVec2::new(1801, 3601);
/// The side of the finest tile. Its spacing is a ninth of an arc second, or about 3 m.
const MAX_SRTM_SIDE: u64 = 32_401;

pub(super) fn read(path: &Path) -> Outcome<Raster> {
    let owned = path.to_owned();
    tile(path, std::fs::metadata(path)?.len(), move |_| Ok(File::open(&owned)?))
}

/// Reads every tile in a zip file. NASA zips each tile alone, and Viewfinder Panoramas zips a folder of them.
pub(super) fn read_zip(path: &Path) -> Outcome<Vec<Raster>> {
    let open = |path: &Path| -> Outcome<_> {
        ZipArchive::new(BufReader::new(File::open(path)?))
            .map_err(|error| format!("it is truncated, or not a zip file ({error})").into())
    };
    let (mut archive, mut rasters) = (open(path)?, Vec::new());
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index)?;
        let Some(name) = entry.enclosed_name().and_then(|name| Some(name.file_name()?.to_owned())) else {
            continue;
        };
        if super::extension(name.as_ref()) != "hgt" || name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let (owned, bytes) = (path.to_owned(), entry.size());
        let unpack = move |scratch: &Scratch| {
            let failed = |error| Fault::Scratch(scratch.folder.clone(), error);
            let (mut file, mut archive) =
                (tempfile::tempfile_in(&scratch.folder).map_err(failed)?, open(&owned)?);
            // Allowing one extra byte lets the reader reach the end of the entry, where it verifies the
            // checksum.
            let (mut samples, mut buffer) = (archive.by_index(index)?.take(bytes + 1), vec![0; 1 << 16]);
            while let count @ 1.. = samples.read(&mut buffer)? {
                file.write_all(&buffer[..count]).map_err(failed)?;
            }
            Ok(file)
        };
        rasters.push(tile(&path.join(&name), bytes, unpack).map_err(|fault| fault.of(name.as_ref()))?);
    }
    if rasters.is_empty() {
        return Err(Fault::NoTerrain(
            "it holds no .hgt file; other formats must be unzipped first".to_owned(),
        ));
    }
    Ok(rasters)
}

fn tile(
    path: &Path,
    bytes: u64,
    open: impl Fn(&Scratch) -> Outcome<File> + Send + 'static,
) -> Outcome<Raster> {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes().to_ascii_uppercase();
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
    let (columns, sample_type) = (samples.x as usize, SampleType::I16);
    Ok(Raster {
        to_xy: Some(north_up(south_west + DVec2::Y, 1.0 / (samples - 1).as_dvec2())),
        georeference: Georeference { height_unit_m: Some(1.0), ..Georeference::of(Definition::epsg(4326)) },
        no_data: Some(i16::MIN.into()),
        ..Raster::new(path, samples, sample_type, move |scratch| {
            Ok(Box::new(RawReader { file: open(scratch)?, columns, sample_type, is_big_endian: true }))
        })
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
