//! What each kind of output may be named, and writing a table.

use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::Usage;
use super::call::{Call, print};
use crate::{Draft, Output, Outputs};

/// Extensions that name a format. Writing another format under one is probably a mistake, and could destroy a
/// file.
const FORMAT_EXTENSIONS: [&str; 52] = [
    "tif", "tiff", "gtif", "gtiff", "geotiff", "cog", "png", "jpg", "jpeg", "webp", "exr", "hgt", "zip",
    "asc", "xyz", "grd", "r16", "r32", "raw", "pyramid", "prj", "geojson", "toml", "glb", "obj", "ply",
    "stl", "nc", "las", "laz", "vrt", "wld", "tfw", "pgw", "jgw", "wkt", "cpt", "msk", "ovr", "shp", "dbf",
    "gpkg", "gpx", "bil", "flt", "gif", "mp4", "webm", "shx", "cpg", "ttf", "otf",
];

/// Claims a path that must end in one of `extensions`, since `what` is of that format.
pub fn claim_as(path: &Path, what: &str, extensions: &[&str], outputs: &mut Outputs) -> Result<Output> {
    let wrong = format!("{} is {what}, so it must end in .{}", path.display(), extensions.join(" or ."));
    ensure!(has_extension(path, extensions), Usage(wrong));
    Ok(outputs.claim(path)?)
}

/// Accepts any name that is not that of another format. `what` describes the file, as in "a mesh".
pub fn check_name(path: &Path, what: &str) -> Result<(), Usage> {
    let wrong =
        || Usage(format!("{} would be {what}, and its name is that of another format", path.display()));
    let is_gdal_sidecar = path.to_string_lossy().to_lowercase().ends_with(".aux.xml");
    if is_gdal_sidecar || has_extension(path, &FORMAT_EXTENSIONS) { Err(wrong()) } else { Ok(()) }
}

pub fn claim_text(path: &Path, outputs: &mut Outputs) -> Result<Output> {
    check_name(path, "text")?;
    Ok(outputs.claim(path)?)
}

/// Writes a table to its file, or else to standard output.
pub fn write_text(text: &str, output: Option<&Output>) -> Result<()> {
    match output {
        Some(output) => Ok(Draft::publish([output.draft(|file| file.write_all(text.as_bytes()))?])?),
        None => Ok(print(text)?),
    }
}

/// As `write_text`, for a table that is computed a part at a time.
pub fn write_parts(
    mut parts: impl Iterator<Item = crate::Result<String>>,
    output: Option<&Output>,
) -> Result<()> {
    let Some(output) = output else {
        return parts.try_for_each(|part| Ok(print(&part?)?));
    };
    let (draft, ()) = output.draft_slowly(|file| {
        parts.try_for_each(|part| file.write_all(part?.as_bytes()).map_err(crate::Error::Output))
    })?;
    Ok(Draft::publish([draft])?)
}

/// Spells text as a cell of the table for `output`. An apostrophe goes before text that a spreadsheet would
/// run as a formula, unless the table goes straight to a host program.
pub fn text_cell(text: &str, output: Option<&Output>) -> String {
    let may_reach_spreadsheet = output.is_some() || Call::current().is_none();
    let guard =
        if may_reach_spreadsheet && text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    // Some spreadsheets split at semicolons or tabs.
    if text.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}

/// Spells a number as a cell of CSV, which is empty for NaN.
pub fn number_cell(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // Adding zero takes the sign off a zero.
    if value.is_nan() {
        String::new()
    } else {
        format!("{:.decimals$}", (value * scale).round() / scale + 0.0)
    }
}

/// Converts a time that the library has checked.
pub fn timestamp(time: SystemTime) -> Timestamp {
    time.try_into().expect("the library keeps times within 3,000 years of year 0")
}

pub fn has_extension(path: &Path, any_of: &[&str]) -> bool {
    path.extension().is_some_and(|extension| any_of.iter().any(|one| extension.eq_ignore_ascii_case(one)))
}
