//! SRTM tiles: a degree of big-endian 16-bit samples, placed by the file's name alone.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use glam::{DVec2, UVec2};
use zip::ZipArchive;

use super::raw::Raw;
use crate::geo::{Definition, Georeference, north_up};
use crate::source::SampleType;
use crate::source::raster::{Fault, Outcome, Raster};
use crate::source::spool::Scratch;

/// 3 and 1 arc seconds, and 1 with every second column, as far north and south have.
const SIZES: [UVec2; 3] = [UVec2::splat(1201), UVec2::splat(3601), UVec2::new(1801, 3601)];

pub(super) fn read(path: &Path) -> Outcome<Raster> {
    let owned = path.to_owned();
    tile(path, std::fs::metadata(path)?.len(), move |_| Ok(File::open(&owned)?))
}

/// NASA zips each tile, and Viewfinder Panoramas a folder of them.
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
            let (mut samples, mut archive) = (Vec::new(), open(&owned)?);
            // One byte more lets the reader reach the end, where it checks the checksum.
            archive.by_index(index)?.take(bytes + 1).read_to_end(&mut samples)?;
            let write = || -> io::Result<_> {
                let mut file = tempfile::tempfile_in(&scratch.folder)?;
                io::Write::write_all(&mut file, &samples)?;
                Ok(file)
            };
            write().map_err(|error| Fault::Scratch(scratch.folder.clone(), error))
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
        .find_map(corner)
        .ok_or("its name must give its south-west corner, as N45E006.hgt does")?;
    let samples = SIZES.into_iter().find(|size| 2 * u64::from(size.element_product()) == bytes);
    let samples = samples
        .ok_or_else(|| format!("its {bytes} bytes are not a whole SRTM tile of 1 or 3 arc seconds"))?;
    let (columns, sample_type) = (samples.x as usize, SampleType::I16);
    Ok(Raster {
        to_xy: Some(north_up(south_west + DVec2::Y, 1.0 / (samples - 1).as_dvec2())),
        georeference: Georeference { height_unit_m: Some(1.0), ..Georeference::of(Definition::epsg(4326)) },
        no_data: Some(i16::MIN.into()),
        ..Raster::new(path, samples, sample_type, move |scratch| {
            Ok(Box::new(Raw { file: open(scratch)?, columns, sample_type, is_big_endian: true }))
        })
    })
}

fn corner(name: &[u8; 7]) -> Option<DVec2> {
    let angle = |text: &[u8], signs: &[u8; 2], most: u8| {
        let degrees =
            str::from_utf8(&text[1..]).ok()?.parse().ok().filter(|&degrees: &u8| degrees <= most)?;
        Some([1.0, -1.0][signs.iter().position(|&sign| sign == text[0])?] * f64::from(degrees))
    };
    Some(DVec2::new(angle(&name[3..], b"EW", 180)?, angle(&name[..3], b"NS", 90)?))
}
