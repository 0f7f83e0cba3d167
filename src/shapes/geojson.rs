//! Reads GeoJSON as GIS programs and OpenStreetMap's tools write it: one collection, or a feature on each
//! line.

use std::path::{Path, PathBuf};

use geojson::{GeoJson, Geometry, GeometryValue};
use glam::DVec2;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Placer, Polygon, Tags, parse_crs};
use crate::geo::{Crs, Grid};
use crate::text::read_text;
use crate::{Error, Monitor, Result};

/// The largest file that is read. It holds some ten million vertices.
const MAX_FILE_MIB: u64 = 512;

pub(crate) fn is_geojson(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ["geojson", "json", "geojsonl", "geojsons", "geojsonseq", "ndjson", "jsonl"]
        .iter()
        .any(|own| extension == *own)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature<T> {
    /// The feature's position in the file, counted from 1, for messages.
    pub number: usize,
    pub polygons: Vec<Polygon>,
    pub lines: Vec<Vec<DVec2>>,
    pub points: Vec<DVec2>,
    /// What the caller parsed from the feature's properties.
    pub properties: T,
}

#[derive(Debug)]
pub(crate) struct FeatureCollection<T> {
    pub path: PathBuf,
    pub all: Vec<Feature<T>>,
    /// The CRS that the file names, if any. GeoJSON allowed this before RFC 7946.
    crs: Option<Crs>,
}

/// A top-level JSON object. Its features stay as text until each is parsed in turn, so that an error can give
/// the feature's number and memory stays small.
#[derive(Deserialize)]
struct TopLevelObject<'a> {
    #[serde(borrow)]
    features: Option<Vec<&'a RawValue>>,
    #[serde(default)]
    crs: Value,
}

impl<T: Send> FeatureCollection<T> {
    pub fn read(path: &Path, parse_properties: impl Fn(&Tags) -> Result<T, String> + Sync) -> Result<Self> {
        // RFC 8142 puts a record separator before each feature.
        let text = read_text(path, MAX_FILE_MIB, "GeoJSON")?.replace('\u{1e}', " ");
        let damaged = |error| match text.trim_start().starts_with('{') {
            true => Error::read(path, format!("it is not GeoJSON: {error}")),
            false => {
                Error::read(path, "it is not GeoJSON; ogr2ogr converts shapefiles and GeoPackages to that")
            }
        };
        let (mut texts, mut crs, monitor) = (Vec::new(), None, Monitor::current());
        for raw in serde_json::Deserializer::from_str(&text).into_iter::<&RawValue>() {
            monitor.check()?;
            let raw = raw.map_err(damaged)?;
            let top_level: TopLevelObject<'_> = serde_json::from_str(raw.get()).map_err(damaged)?;
            texts.extend(top_level.features.unwrap_or_else(|| vec![raw]));
            if let Some(name) = top_level.crs["properties"]["name"].as_str() {
                let unknown =
                    || Error::read(path, format!("its CRS, {name:.60}, is not known: save it in WGS 84"));
                crs = Some(parse_crs(name).ok_or_else(unknown)?);
            }
        }
        let feature = |(index, text): (usize, &RawValue)| {
            monitor.check()?;
            Feature::parse(index + 1, text.get(), &parse_properties)
                .map_err(|cause| Error::read(path, format!("feature {}: {cause}", index + 1)))
        };
        // All results are collected first, so that the error reported is the first in the file.
        let all: Vec<_> = texts.into_par_iter().enumerate().map(feature).collect();
        Ok(Self { path: path.to_owned(), all: all.into_iter().collect::<Result<_>>()?, crs })
    }
}

impl<T> FeatureCollection<T> {
    /// Returns the projection of these features onto `grid`. `crs` applies if the file names none.
    pub fn placer<'a>(&self, grid: &'a Grid, crs: Option<&Crs>) -> Placer<'a> {
        Placer::new(grid, self.crs.as_ref().or(crs), self.all.iter().flat_map(Feature::vertices))
    }
}

impl<T> Feature<T> {
    fn parse(
        number: usize,
        text: &str,
        parse_properties: impl Fn(&Tags) -> Result<T, String>,
    ) -> Result<Self, String> {
        // The error's line and column count from the start of the feature, not the file, so they are dropped.
        let json = serde_json::from_str(text).map_err(|error| {
            format!("it is not GeoJSON: {}", error.to_string().split(" at line ").next().unwrap_or_default())
        })?;
        let (geometry, object) = match json {
            GeoJson::Feature(feature) => (feature.geometry, feature.properties),
            GeoJson::Geometry(geometry) => (Some(geometry), None),
            GeoJson::FeatureCollection(_) => return Err("it is a collection within a collection".to_owned()),
        };
        let properties = parse_properties(&Tags::new(&object.unwrap_or_default()))?;
        let mut feature =
            Self { number, polygons: Vec::new(), lines: Vec::new(), points: Vec::new(), properties };
        geometry.into_iter().for_each(|geometry| feature.add(geometry));
        feature.polygons.retain(|polygon| polygon.rings.first().is_some_and(|outer| outer.len() >= 3));
        Ok(feature)
    }

    fn add(&mut self, geometry: Geometry) {
        let line = |positions: Vec<geojson::Position>| -> Vec<DVec2> {
            positions
                .iter()
                .filter_map(|position| position.as_slice().first_chunk())
                .map(|&xy| xy.into())
                .collect()
        };
        let polygon = |rings: Vec<_>| Polygon::new(rings.into_iter().map(line).collect());
        match geometry.value {
            GeometryValue::Point { coordinates } => self.points.extend(line(vec![coordinates])),
            GeometryValue::MultiPoint { coordinates } => self.points.extend(line(coordinates)),
            GeometryValue::LineString { coordinates } => self.lines.push(line(coordinates)),
            GeometryValue::MultiLineString { coordinates } => {
                self.lines.extend(coordinates.into_iter().map(line))
            }
            GeometryValue::Polygon { coordinates } => self.polygons.push(polygon(coordinates)),
            GeometryValue::MultiPolygon { coordinates } => {
                self.polygons.extend(coordinates.into_iter().map(polygon))
            }
            GeometryValue::GeometryCollection { geometries } => {
                geometries.into_iter().for_each(|one| self.add(one))
            }
        }
    }

    pub fn vertices(&self) -> impl Iterator<Item = DVec2> {
        let rings = self.polygons.iter().flat_map(|polygon| &polygon.rings);
        rings.chain(&self.lines).flatten().chain(&self.points).copied()
    }
}
