//! Reads GeoJSON as GIS programs and OpenStreetMap's tools write it: one collection, or a feature on each
//! line.

use std::path::Path;

use geojson::{GeoJson, Geometry, GeometryValue};
use glam::DVec2;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::features::{Feature, FeatureCollection, MAX_FILE_MIB, ParseProperties, feature_error};
use super::{Polygon, Tags, parse_crs};
use crate::text::read_text;
use crate::{Error, Monitor, Result};

/// A top-level JSON object. Its features stay as text until each is parsed in turn, so that an error can give
/// the feature's number and memory stays small.
#[derive(Deserialize)]
pub(super) struct TopLevelObject<'a> {
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
    /// GeoJSON allowed this before RFC 7946.
    #[serde(default)]
    crs: Value,
}

impl TopLevelObject<'_> {
    pub fn crs_name(&self) -> Option<&str> {
        self.crs["properties"]["name"].as_str()
    }
}

pub(super) fn read<T: Send>(path: &Path, parse: ParseProperties<'_, T>) -> Result<FeatureCollection<T>> {
    // RFC 8142 puts a record separator before each feature.
    from_text(path, &read_text(path, MAX_FILE_MIB, "GeoJSON")?.replace('\u{1e}', " "), parse)
}

/// Parses any number of collections and features, one after another. Errors name `path`.
pub(super) fn from_text<T: Send>(
    path: &Path,
    text: &str,
    parse: ParseProperties<'_, T>,
) -> Result<FeatureCollection<T>> {
    let damaged = |error| match text.trim_start().starts_with('{') {
        true => Error::read(path, format!("it is not GeoJSON: {error}")),
        false => Error::read(
            path,
            "it is not GeoJSON, nor named as a .gpx, .shp or .gpkg; ogr2ogr converts other formats to those",
        ),
    };
    let (mut texts, mut crs, monitor) = (Vec::new(), None, Monitor::current());
    for raw in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        monitor.check()?;
        let raw = raw.map_err(damaged)?;
        let top_level: TopLevelObject<'_> = serde_json::from_str(raw.get()).map_err(damaged)?;
        if let Some(name) = top_level.crs_name() {
            let unknown =
                || Error::read(path, format!("its CRS, {name:.60}, is not known: save it in WGS 84"));
            crs = Some(parse_crs(name).ok_or_else(unknown)?);
        }
        texts.extend(top_level.features.unwrap_or_else(|| vec![raw]));
    }
    let feature = |(index, text): (usize, &RawValue)| {
        monitor.check()?;
        parse_feature(index + 1, text.get(), parse).map_err(|cause| feature_error(path, index + 1, cause))
    };
    // All results are collected first, so that the error reported is the first in the file.
    let all: Vec<_> = texts.into_par_iter().enumerate().map(feature).collect();
    Ok(FeatureCollection { path: path.to_owned(), all: all.into_iter().collect::<Result<_>>()?, crs })
}

fn parse_feature<T>(number: usize, text: &str, parse: ParseProperties<'_, T>) -> Result<Feature<T>, String> {
    // The error's line and column count from the start of the feature, not the file, so they are dropped.
    let json = serde_json::from_str(text).map_err(|error| {
        format!("it is not GeoJSON: {}", error.to_string().split(" at line ").next().unwrap_or_default())
    })?;
    let (geometry, object) = match json {
        GeoJson::Feature(feature) => {
            // A feature's own id can name it, as a property would.
            let mut properties = feature.properties.unwrap_or_default();
            if let Some(id) = feature.id.and_then(|id| serde_json::to_value(id).ok()) {
                properties.entry("id").or_insert(id);
            }
            (feature.geometry, Some(properties))
        }
        GeoJson::Geometry(geometry) => (Some(geometry), None),
        GeoJson::FeatureCollection(_) => return Err("it is a collection within a collection".to_owned()),
    };
    let mut feature = Feature::new(number, parse(&Tags::new(&object.unwrap_or_default()))?);
    geometry.into_iter().for_each(|geometry| add_geometry(&mut feature, geometry));
    Ok(feature)
}

fn add_geometry<T>(feature: &mut Feature<T>, geometry: Geometry) {
    let line = |positions: Vec<geojson::Position>| -> Vec<DVec2> {
        positions
            .iter()
            .filter_map(|position| position.as_slice().first_chunk())
            .map(|&xy| xy.into())
            .collect()
    };
    let polygon = |rings: Vec<_>| Polygon::new(rings.into_iter().map(line).collect());
    match geometry.value {
        GeometryValue::Point { coordinates } => feature.points.extend(line(vec![coordinates])),
        GeometryValue::MultiPoint { coordinates } => feature.points.extend(line(coordinates)),
        GeometryValue::LineString { coordinates } => feature.lines.push(line(coordinates)),
        GeometryValue::MultiLineString { coordinates } => {
            feature.lines.extend(coordinates.into_iter().map(line))
        }
        GeometryValue::Polygon { coordinates } => feature.polygons.push(polygon(coordinates)),
        GeometryValue::MultiPolygon { coordinates } => {
            feature.polygons.extend(coordinates.into_iter().map(polygon))
        }
        GeometryValue::GeometryCollection { geometries } => {
            geometries.into_iter().for_each(|one| add_geometry(feature, one))
        }
    }
}
