//! Readers for the formats of elevation files. `read` picks one by `file_format`, and it turns a file's
//! header into a `Raster`.
//!
//! - `geotiff`, `hgt`, `png`, `exr` and `raw` read binary files, and `web_tiles` reads a folder of PNGs.
//! - `ascii_grid` and `xyz` read text, with the parallel parser in `text`. `xyz` finds its columns with
//!   `xyz_table`, and its grid with `grid_lines`.
//! - `sidecar` and `aux_xml` add what the files beside a raster state about it.

mod ascii_grid;
mod aux_xml;
mod band;
mod exr;
mod file_format;
pub(crate) mod geotiff;
mod grid_lines;
mod hgt;
mod png;
mod raw;
pub(crate) mod sidecar;
mod text;
pub(crate) mod web_tiles;
mod xyz;
mod xyz_table;

use std::path::Path;

use super::Import;
use super::raster::{Fault, Outcome, Raster};
use band::band_index;
pub(super) use file_format::FileFormat;
pub(crate) use file_format::extension;

pub(super) const OWN_OUTPUT_NOTICE: &str = "it is a map, a picture or a table that ridgelight wrote";

/// Whether ridgelight wrote the file as a map, a picture or a table. None of those holds heights.
pub(super) fn is_own_output(path: &Path) -> bool {
    let is_ours = |software: String| software.starts_with("ridgelight ");
    match FileFormat::of(path) {
        Some(FileFormat::GeoTiff) => geotiff::software(path).is_some_and(is_ours),
        Some(FileFormat::Png) => png::software(path).is_some_and(is_ours),
        Some(FileFormat::Exr) => exr::software(path).is_some_and(is_ours),
        Some(FileFormat::Text) => text::head(path).is_ok_and(|head| {
            ["azimuth,elevation,distance", "date,start,end,hours"].iter().any(|own| head.starts_with(own))
        }),
        _ => false,
    }
}

/// Whether two files are GeoTIFFs in the same folder, with the same CRS and cell size but different origins.
pub(super) fn are_tiles_of_one_set(one: &Path, other: &Path) -> bool {
    let placement = |path: &Path| {
        let raster = geotiff::read(path, &Import::default()).ok()?;
        Some((raster.to_xy?, raster.georeference.crs.map(|crs| crs.name)))
    };
    one.parent() == other.parent()
        && placement(one).zip(placement(other)).is_some_and(|((own, own_crs), (others, crs))| {
            own_crs == crs && own.matrix2 == others.matrix2 && own.translation != others.translation
        })
}

/// Reads a file's header. Returns one raster, or several for an archive.
pub(super) fn read(path: &Path, import: &Import) -> Outcome<Vec<Raster>> {
    if std::fs::metadata(path)?.len() == 0 {
        return Err(Fault::NoTerrain("it is empty".to_owned()));
    }
    if import.encoding.is_some() && FileFormat::of(path) != Some(FileFormat::Png) {
        return Err("--encoding is for PNGs, and it is not one".into());
    }
    let mut raster = match FileFormat::of(path) {
        Some(FileFormat::Hgt) => return Ok(vec![hgt::read(path)?]),
        Some(FileFormat::ZippedHgt) => return hgt::read_zip(path),
        Some(FileFormat::GeoTiff) => geotiff::read(path, import)?,
        Some(FileFormat::Text) if ascii_grid::is_ascii_grid(path)? => ascii_grid::read(path)?,
        Some(FileFormat::Text) => xyz::read(path, import.budget()?)?,
        Some(FileFormat::Png) => png::read(path, import.band, import.encoding)?,
        Some(FileFormat::Exr) => exr::read(path, import.band)?,
        Some(FileFormat::Raw) => raw::read(path, import)?,
        None if import.raw_size.is_some() || import.raw_type.is_some() => raw::read(path, import)?,
        // Web services often give a GeoTIFF no extension.
        None if geotiff::is_one(path) => geotiff::read(path, import)?,
        None => return Err("it is not named as a .tif, .asc, .xyz, .csv, .txt, .hgt, .zip, .png, .exr, .r16, .r32 or .raw file".into()),
    };
    sidecar::complete(&mut raster, import.band.unwrap_or(1))?;
    raster.notices.extend(
        is_own_output(path).then(|| format!("{OWN_OUTPUT_NOTICE}, and its values are taken as heights")),
    );
    Ok(vec![raster])
}
