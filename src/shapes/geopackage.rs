//! Reads the feature layers of a GeoPackage by way of GDAL's `ogr2ogr`. A GeoPackage is an SQLite database,
//! and no crate reads that well without a C library.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use super::features::{FeatureCollection, MAX_FILE_MIB, ParseProperties};
use super::geojson::{TopLevelObject, from_text};
use super::parse_crs;
use crate::{Error, Result};

const SQLITE_MAGIC: &[u8; 16] = b"SQLite format 3\0";
const LIST_LAYERS: &str = "SELECT table_name AS name FROM gpkg_contents WHERE data_type = 'features'";

pub(super) fn read<T: Send>(path: &Path, parse: ParseProperties<'_, T>) -> Result<FeatureCollection<T>> {
    check_file(path)?;
    let names = from_text(path, &convert(path, LIST_LAYERS, &[])?, &|tags| {
        Ok(tags.text(&["name"]).unwrap_or_default().to_owned())
    })?;
    let convert_all = |options: &[&str]| {
        let queries = names
            .all
            .iter()
            .map(|layer| format!("SELECT * FROM \"{}\"", layer.properties.replace('"', "\"\"")));
        queries.map(|query| convert(path, &query, options)).collect::<Result<Vec<_>>>()
    };
    let mut layers = convert_all(&[])?;
    // Coordinates are best left as they are. But GeoJSON can state only one CRS, and only by its code.
    let crs_name =
        |layer: &String| Some(serde_json::from_str::<TopLevelObject<'_>>(layer).ok()?.crs_name()?.to_owned());
    let crs_names: Vec<_> = layers.iter().map(crs_name).collect();
    if !crs_names.iter().all(|name| *name == crs_names[0] && name.as_deref().and_then(parse_crs).is_some()) {
        match convert_all(&["-t_srs", "EPSG:4326"]) {
            Ok(in_wgs84) => layers = in_wgs84,
            // Layers that have no CRS cannot be transformed, and are placed as GeoJSON without one is.
            Err(_) if crs_names.iter().all(Option::is_none) => {}
            Err(error) => return Err(error),
        }
    }
    from_text(path, &layers.concat(), parse)
}

/// GDAL goes by a file's content, so this keeps it from opening any other format under this name.
fn check_file(path: &Path) -> Result<()> {
    let (mut file, mut magic) = (File::open(path).map_err(|error| Error::read(path, error))?, [0; 16]);
    if file.read_exact(&mut magic).is_err() || magic != *SQLITE_MAGIC {
        return Err(Error::read(path, "it is not a GeoPackage"));
    }
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_MIB << 20) {
        return Err(Error::read(
            path,
            format!("it is over {MAX_FILE_MIB} MiB, which is the limit for a GeoPackage"),
        ));
    }
    Ok(())
}

/// Returns the result of an SQL query as GeoJSON.
fn convert(path: &Path, query: &str, options: &[&str]) -> Result<String> {
    // An absolute path cannot be taken for a flag, or for a connection to a database.
    let output = std::path::absolute(path).and_then(|absolute| {
        Command::new("ogr2ogr")
            .args(["-f", "GeoJSON", "-nlt", "CONVERT_TO_LINEAR", "-dim", "XY", "-sql", query])
            .args(options)
            .arg("/vsistdout/")
            .arg(absolute)
            .stdin(Stdio::null())
            .output()
    });
    let cause = match output {
        Ok(output) if output.status.success() => return Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Ok(output) => {
            format!("ogr2ogr failed: {:.300}", String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default())
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            "a GeoPackage is read with GDAL's ogr2ogr, which is not installed (Debian: gdal-bin); install it, or save \
             the layer as GeoJSON or a shapefile"
                .to_owned()
        }
        Err(error) => format!("ogr2ogr did not start: {error}"),
    };
    Err(Error::read(path, cause))
}
