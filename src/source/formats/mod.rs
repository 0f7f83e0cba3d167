//! Readers for the formats of elevation files. `read` picks one by `file_format`, and it turns a file's
//! header into a `Raster`.
//!
//! - `geotiff`, `netcdf`, `hgt`, `bil`, `image`, `exr` and `raw` read binary files. `web_tiles` reads a
//!   folder of images, and `vrt` a list of other files.
//! - `ascii_grid` and `xyz` read text, with the parallel parser in `text`. `xyz` finds its columns with
//!   `xyz_table`, and its grid with `grid_lines`.
//! - `las` and `laz` read points, which are not a raster until `points` has gridded them.
//! - `gdal` has GDAL convert any other format.
//! - `archives` finds the files in a zip, a tar or a gzip.
//! - `sidecar` and `aux_xml` add what the files beside a raster state about it.

pub(crate) mod archives;
mod ascii_grid;
mod aux_xml;
mod band;
mod bil;
mod exr;
mod file_format;
mod gdal;
pub(crate) mod geotiff;
mod grid_lines;
mod hgt;
mod image;
#[cfg(feature = "las")]
pub(super) mod las;
#[cfg(feature = "las")]
mod laz;
#[cfg(feature = "netcdf")]
mod netcdf;
mod raw;
pub(crate) mod sidecar;
mod text;
pub(crate) mod vrt;
pub(crate) mod web_tiles;
mod xyz;
mod xyz_table;

use std::path::{Path, PathBuf};

use super::Import;
use super::raster::{Fault, Outcome, Raster};
use crate::storage::{InputFile, file_on_disk};
use archives::{Named, format_of};
use band::band_index;
pub(crate) use file_format::{FileFormat, extension};
use vrt::Vrt;

/// The extensions of the files that a .hdr or SAGA's .sgrd may describe.
const HEADED_EXTENSIONS: [&str; 8] = ["bil", "bip", "bsq", "flt", "dem", "dat", "img", "sdat"];

pub(super) const OWN_OUTPUT_NOTICE: &str = "it is a map, a picture or a table that ridgelight wrote";

/// Whether ridgelight wrote the file as a map, a picture or a table. None of those holds heights.
pub(super) fn is_own_output(file: &InputFile) -> bool {
    let is_ours = |software: String| software.starts_with("ridgelight ");
    match FileFormat::of(&file.name()).filter(|_| file.is_on_disk()) {
        Some(FileFormat::GeoTiff) => geotiff::software(file).is_some_and(is_ours),
        Some(FileFormat::Image) => image::software(file).is_some_and(is_ours),
        Some(FileFormat::Exr) => exr::software(file).is_some_and(is_ours),
        // The attribute `source` is the second one, and its length stands between its name and its text.
        Some(FileFormat::NetCdf) => file.head(512).is_ok_and(|head| {
            let text = String::from_utf8_lossy(&head).replace(char::is_control, "");
            text.starts_with("CDF") && text.contains("sourceridgelight ")
        }),
        Some(FileFormat::Text) => text::head(file).is_ok_and(|head| {
            ["azimuth,elevation,distance", "date,start,end,hours"].iter().any(|own| head.starts_with(own))
        }),
        _ => false,
    }
}

/// Whether two files are GeoTIFFs in the same folder, with the same CRS and cell size but different origins.
pub(super) fn are_tiles_of_one_set(one: &Path, other: &Path) -> bool {
    let placement = |path: &Path| {
        let raster = geotiff::read(&InputFile::at(path), &Import::default()).ok()?;
        Some((raster.to_xy?, raster.georeference.crs.map(|crs| crs.name)))
    };
    one.parent() == other.parent()
        && placement(one).zip(placement(other)).is_some_and(|((own, own_crs), (others, crs))| {
            own_crs == crs && own.matrix2 == others.matrix2 && own.translation != others.translation
        })
}

/// Returns the other files on disk that the heights of the file at `path` may come from.
pub(super) fn files_behind(path: &Path) -> Vec<PathBuf> {
    let file = InputFile::at(path);
    if !file.is_on_disk() {
        return Vec::new();
    }
    let files = match FileFormat::of(path).or_else(|| format_of(&file).ok()?) {
        Some(FileFormat::Vrt) => Vrt::load(&file).map(|vrt| vrt.references.clone()).unwrap_or_default(),
        Some(FileFormat::Gdal(_)) | None => gdal::companions(&file).unwrap_or_default(),
        _ => Vec::new(),
    };
    let others =
        files.into_iter().filter(|other| !other.is_remote() && other.path != path && !is_own_output(other));
    let others = others.map(|other| file_on_disk(&other.path).to_owned());
    others
        .flat_map(|other| Vec::from_iter(sidecar::all(&other)).into_iter().chain([other]))
        .chain(sidecar::all(path))
        .collect()
}

/// Reads the header of a file that is no archive.
pub(super) fn read(file: &InputFile, import: &Import) -> Outcome<Raster> {
    let format = format_of(file)?;
    if import.encoding.is_some() && format != Some(FileFormat::Image) {
        return Err("--encoding is for PNG and WebP images, and it is not one".into());
    }
    if import.variable.is_some() && format != Some(FileFormat::NetCdf) {
        return Err("--variable is for NetCDF files, and it is not one".into());
    }
    let mut raster = match format {
        Some(FileFormat::Hgt) => return hgt::read(file),
        Some(FileFormat::GeoTiff) => geotiff::read(file, import)?,
        Some(FileFormat::Image) => image::read(file, import.band, import.encoding)?,
        Some(FileFormat::Exr) => exr::read(file, import.band)?,
        #[cfg(feature = "netcdf")]
        Some(FileFormat::NetCdf) => netcdf::read(file, import)?,
        #[cfg(not(feature = "netcdf"))]
        Some(FileFormat::NetCdf) => gdal::read(file, &gdal::NETCDF, &[], import)?,
        Some(FileFormat::Vrt) => match Vrt::load(file)? {
            vrt if !vrt.needs_gdal => vrt::raster_of(vrt, import, read_source)?,
            vrt if let Some(cause) = vrt.refusal.clone() => return Err(cause.into()),
            vrt => gdal::read(file, &gdal::VRT, &vrt.references, import)?,
        },
        Some(FileFormat::Las) => return Err("it is a point cloud, and only a raster will do here".into()),
        Some(FileFormat::Zip | FileFormat::Tar | FileFormat::Gzip) => {
            return Err("it is an archive under another name".into());
        }
        other => read_unsigned(file, other, import)?,
    };
    if format != Some(FileFormat::Vrt) {
        sidecar::complete(&mut raster, file, import.band.unwrap_or(1))?;
    }
    raster.notices.extend(
        is_own_output(file).then(|| format!("{OWN_OUTPUT_NOTICE}, and its values are taken as heights")),
    );
    Ok(raster)
}

/// Reads a file that may have no signature. Its name says `format`, but a .hdr beside it knows better.
fn read_unsigned(file: &InputFile, format: Option<FileFormat>, import: &Import) -> Outcome<Raster> {
    if ["hdr", "sgrd"].contains(&file.extension().as_str()) {
        let mut beside = gdal::companions(file)?.into_iter();
        let values = beside.find(|other| HEADED_EXTENSIONS.contains(&other.extension().as_str()));
        return read(&values.ok_or("it only describes another file: name that one")?, import);
    }
    let is_raw = import.raw_size.is_some() || (import.raw_type.is_some() && format != Some(FileFormat::Bil));
    let is_text = || {
        file.head(1024)
            .is_ok_and(|head| !head.contains(&0) && !String::from_utf8_lossy(&head).contains('\u{fffd}'))
    };
    let may_have_header = match format {
        Some(FileFormat::Text) => file.extension() == "dat" && !is_text(),
        Some(FileFormat::Gdal(_)) => !is_text() && !file.head(4)?.iter().all(u8::is_ascii_uppercase),
        _ => !is_raw,
    };
    if may_have_header && let Some(header) = sidecar::header(file)? {
        return bil::read(file, &header, import)?
            .map_or_else(|| gdal::read(file, &gdal::ENVI, &[], import), Ok);
    }
    match format {
        Some(FileFormat::Text) | None
            if !(is_raw && format.is_none()) && ascii_grid::is_ascii_grid(file)? =>
        {
            ascii_grid::read(file)
        }
        Some(FileFormat::Text) => xyz::read(file, import.budget()?),
        Some(FileFormat::Raw) => raw::read(file, import),
        _ if is_raw => raw::read(file, import),
        Some(FileFormat::Bil) => {
            Err("it has no .hdr beside it; without one, give --raw-size and --raw-type".into())
        }
        Some(FileFormat::Gdal(format)) => gdal::read(file, format, &[], import),
        _ => match file.extension().as_str() {
            "7z" | "rar" | "bz2" | "xz" | "zst" => {
                Err("only zip, tar and gzip are unpacked: unpack it first".into())
            }
            "pyramid" => Err("a pyramid is read only from your disk, and unpacked".into()),
            "prj" | "tfw" => Err("it only describes another file: name that one".into()),
            "" if is_text() => xyz::read(file, import.budget()?),
            _ => gdal::read(file, &gdal::UNKNOWN, &[], import),
        },
    }
}

/// Reads a file, or the likeliest terrain in it if it is an archive.
pub(super) fn read_single(file: &InputFile, import: &Import) -> Outcome<Raster> {
    read(&single(file)?, import)
}

/// Reads a source of a VRT. The VRTs among those have been loaded by their names, and checked for cycles.
fn read_source(file: &InputFile, import: &Import) -> Outcome<Raster> {
    let inner = single(file)?;
    if format_of(&inner)? == Some(FileFormat::Vrt) && (file.extension() != "vrt" || inner.is_packed()) {
        return Err("a VRT within a VRT must be named .vrt, and not be packed on its own".into());
    }
    read(&inner, import)
}

fn single(file: &InputFile) -> Outcome<InputFile> {
    match archives::resolve(file)? {
        Named::File(file) => Ok(file),
        Named::Archive(files) => {
            let known = files.into_iter().rev().filter(|file| FileFormat::of(&file.name()).is_some());
            let best = known.max_by_key(|file| FileFormat::confidence(&file.name()));
            best.ok_or_else(|| Fault::NoTerrain("it holds no heights".to_owned()))
        }
    }
}
