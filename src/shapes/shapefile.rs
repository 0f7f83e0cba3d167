//! Reads an Esri shapefile: its shapes, the properties in its `.dbf`, and the CRS in its `.prj`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use encoding_rs::{Encoding, WINDOWS_1252};
use geojson::JsonObject;
use glam::DVec2;
use serde_json::Value;
use shapefile::dbase::encoding::EncodingRs;
use shapefile::dbase::{self, FieldValue};
use shapefile::record::traits::HasXY;
use shapefile::{PolygonRing, Shape, ShapeReader};

use super::features::{Feature, FeatureCollection, MAX_FILE_MIB, ParseProperties, feature_error};
use super::{Polygon, Tags};
use crate::geo::Georeference;
use crate::monitor::checkpoint;
use crate::source::existing_with_extension;
use crate::text::read_text;
use crate::{Error, Result};

/// Where a table's header names its encoding, and the value that GDAL and ArcGIS write there by default. The
/// `dbase` crate knows the other values, but not that one.
const LANGUAGE_OFFSET: usize = 29;
const ANSI_LANGUAGE: u8 = 0x57;

type Table = dbase::File<BufReader<File>>;

pub(super) fn read<T>(path: &Path, parse: ParseProperties<'_, T>) -> Result<FeatureCollection<T>> {
    if path.metadata().map_err(|error| Error::read(path, error))?.len() > MAX_FILE_MIB << 20 {
        return Err(Error::read(
            path,
            format!("it is over {MAX_FILE_MIB} MiB, which is the limit for a shapefile"),
        ));
    }
    let mut shapes = ShapeReader::from_path(path)
        .map_err(|error| Error::read(path, format!("it is not a shapefile: {error}")))?;
    let (mut table, mut all) = (open_table(path)?, Vec::new());
    for (number, shape) in (1..).zip(shapes.iter_shapes()) {
        checkpoint()?;
        let mut read_feature = || {
            let shape = shape.as_ref().map_err(|error| format!("it is damaged: {error}"))?;
            let properties =
                table.as_mut().map_or(Ok(Some(JsonObject::new())), |table| row(table, number - 1))?;
            let Some(properties) = properties else { return Ok(None) };
            let mut feature = Feature::new(number, parse(&Tags::new(&properties))?);
            add_shape(&mut feature, shape).map(|()| Some(feature))
        };
        all.extend(read_feature().map_err(|cause: String| feature_error(path, number, cause))?);
    }
    let crs = match existing_with_extension(path, "prj") {
        Some(prj) => Georeference::from_text(&read_text(&prj, 1, "a CRS")?)
            .understood()
            .map_err(|cause| Error::read(&prj, format!("its CRS is not understood: {cause}")))?,
        None => None,
    };
    Ok(FeatureCollection { path: path.to_owned(), all, crs })
}

/// Opens the `.dbf`, if there is one. Its encoding is named in the `.cpg`, or else in its own header.
fn open_table(shapes: &Path) -> Result<Option<Table>> {
    let Some(path) = existing_with_extension(shapes, "dbf") else { return Ok(None) };
    let mut file = BufReader::new(File::open(&path).map_err(|error| Error::read(&path, error))?);
    let language = file.fill_buf().ok().and_then(|header| header.get(LANGUAGE_OFFSET).copied());
    let table = match existing_with_extension(shapes, "cpg") {
        Some(cpg) => Table::open_with_encoding(file, encoding_in(&cpg)?),
        None if language == Some(ANSI_LANGUAGE) => {
            Table::open_with_encoding(file, EncodingRs::from(WINDOWS_1252))
        }
        None => Table::open(file),
    };
    table.map(Some).map_err(|error| Error::read(&path, error))
}

/// A `.cpg` holds a name such as `UTF-8`, or the number of a Windows code page.
fn encoding_in(cpg: &Path) -> Result<EncodingRs> {
    let text = read_text(cpg, 1, "a code page")?.replace("ANSI", "");
    // ArcGIS writes ISO 8859-1 as `88591`.
    let label = text
        .trim()
        .strip_prefix("8859")
        .map_or(text.trim().to_owned(), |part| format!("ISO-8859-{}", part.trim_start_matches('-')));
    let encoding = match label.parse() {
        Ok(number) => codepage::to_encoding(number),
        Err(_) => Encoding::for_label(label.as_bytes()),
    };
    let unknown =
        || Error::read(cpg, format!("{label:.30?} is not a known encoding: save the layer as UTF-8"));
    encoding.map(EncodingRs::from).ok_or_else(unknown)
}

/// Returns the properties in a row of the table, or `None` if the row is marked as deleted.
fn row(table: &mut Table, index: usize) -> Result<Option<JsonObject>, String> {
    let damaged = |error| format!("its row in the .dbf is damaged: {error}");
    let mut record = table.record(index).ok_or("it has no row in the .dbf")?;
    if record.is_deleted().map_err(damaged)? {
        return Ok(None);
    }
    let property = |(name, value)| {
        let value = match value {
            FieldValue::Character(text) => text.into(),
            FieldValue::Memo(text) => text.into(),
            FieldValue::Logical(switch) => switch.into(),
            FieldValue::Integer(number) => number.into(),
            // As text, a whole number has no decimals. That matters where it is a class or a name.
            FieldValue::Float(Some(number)) => number.to_string().into(),
            FieldValue::Numeric(Some(number)) | FieldValue::Double(number) => number.to_string().into(),
            _ => Value::Null,
        };
        (name, value)
    };
    Ok(Some(record.read().map_err(damaged)?.into_iter().map(property).collect()))
}

fn add_shape<T>(feature: &mut Feature<T>, shape: &Shape) -> Result<(), String> {
    match shape {
        Shape::NullShape => {}
        Shape::Point(point) => feature.points = line(&[*point]),
        Shape::PointM(point) => feature.points = line(&[*point]),
        Shape::PointZ(point) => feature.points = line(&[*point]),
        Shape::Multipoint(points) => feature.points = line(points.points()),
        Shape::MultipointM(points) => feature.points = line(points.points()),
        Shape::MultipointZ(points) => feature.points = line(points.points()),
        Shape::Polyline(parts) => feature.lines = lines(parts.parts()),
        Shape::PolylineM(parts) => feature.lines = lines(parts.parts()),
        Shape::PolylineZ(parts) => feature.lines = lines(parts.parts()),
        Shape::Polygon(rings) => feature.polygons = polygons(rings.rings()),
        Shape::PolygonM(rings) => feature.polygons = polygons(rings.rings()),
        Shape::PolygonZ(rings) => feature.polygons = polygons(rings.rings()),
        Shape::Multipatch(_) => return Err("it is a 3D multipatch: export its footprint".to_owned()),
    }
    if feature.vertices().all(DVec2::is_finite) {
        Ok(())
    } else {
        Err("a coordinate is no number".to_owned())
    }
}

fn line(points: &[impl HasXY]) -> Vec<DVec2> {
    points.iter().map(|point| DVec2::new(point.x(), point.y())).collect()
}

fn lines(parts: &[Vec<impl HasXY>]) -> Vec<Vec<DVec2>> {
    parts.iter().map(|part| line(part)).collect()
}

/// Groups rings into polygons. The format lists them in any order, so a hole belongs to the smallest outer
/// ring that contains it. A hole that none contains is an outer ring that was wound the wrong way.
fn polygons(rings: &[PolygonRing<impl HasXY>]) -> Vec<Polygon> {
    let (outers, holes): (Vec<_>, Vec<_>) =
        rings.iter().partition(|ring| matches!(ring, PolygonRing::Outer(_)));
    let polygon = |ring: &PolygonRing<_>| Polygon::new(vec![line(ring.points())]);
    let mut polygons: Vec<_> = outers.into_iter().map(polygon).collect();
    polygons.sort_by(|a, b| a.area().total_cmp(&b.area()));
    for hole in holes.into_iter().map(polygon) {
        // A hole may touch its outer ring at a vertex, but not along an edge.
        let within = hole.edges().next().map(|[from, to]| from.midpoint(to));
        match polygons.iter_mut().find(|outer| within.is_some_and(|point| outer.contains(point))) {
            Some(outer) => outer.rings.extend(hole.rings),
            None => polygons.push(hole),
        }
    }
    polygons
}
