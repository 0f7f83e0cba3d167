//! The features of a vector file, in whichever format it is.

use std::path::{Path, PathBuf};

use glam::DVec2;

use super::{Placer, Polygon, Tags, geojson, geopackage, gpx, shapefile};
use crate::geo::{Crs, Grid, area_around, corners_of};
use crate::{Error, Position, Result};

/// The largest file that is read. It holds some ten million vertices.
pub(super) const MAX_FILE_MIB: u64 = 512;

const GEOJSON_EXTENSIONS: [&str; 7] =
    ["geojson", "json", "geojsonl", "geojsons", "geojsonseq", "ndjson", "jsonl"];

/// Makes what a caller needs out of a feature's properties. The error says what is wrong with them.
pub(super) type ParseProperties<'a, T> = &'a (dyn Fn(&Tags) -> Result<T, String> + Sync);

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
    /// The CRS that the file states, if any.
    pub(super) crs: Option<Crs>,
}

/// Whether a file's name is that of a vector format, and so not that of a raster or a table.
pub(crate) fn is_vector_file(path: &Path) -> bool {
    GEOJSON_EXTENSIONS.iter().chain(&["gpx", "shp", "gpkg"]).any(|own| extension_of(path) == *own)
}

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn feature_error(path: &Path, number: usize, cause: impl std::fmt::Display) -> Error {
    Error::read(path, format!("feature {number}: {cause}"))
}

impl<T: Send> FeatureCollection<T> {
    /// Reads GPX, a shapefile or a GeoPackage by its extension, and any other file as GeoJSON.
    pub fn read(path: &Path, parse_properties: impl Fn(&Tags) -> Result<T, String> + Sync) -> Result<Self> {
        let mut features = match extension_of(path).as_str() {
            "gpx" => gpx::read(path, &parse_properties),
            "shp" => shapefile::read(path, &parse_properties),
            "gpkg" => geopackage::read(path, &parse_properties),
            _ => geojson::read(path, &parse_properties),
        }?;
        for Feature { polygons, .. } in &mut features.all {
            polygons.retain(|polygon| polygon.rings.first().is_some_and(|outer| outer.len() >= 3));
        }
        Ok(features)
    }
}

impl<T> FeatureCollection<T> {
    /// Fails unless some feature has a polygon.
    pub fn with_polygons(self) -> Result<Self> {
        if self.all.iter().all(|feature| feature.polygons.is_empty()) {
            return Err(Error::read(&self.path, "it has no polygon, and points and lines enclose nothing"));
        }
        Ok(self)
    }

    /// The corners of the features' bounds in WGS 84, as far as they can be placed without a terrain. `crs`
    /// applies if the file names none.
    pub fn corners(&self, crs: Option<&Crs>) -> Vec<Position> {
        let (min, max) = area_around(self.all.iter().flat_map(Feature::vertices));
        let corners = corners_of((min, max)).into_iter().filter(|_| min.cmple(max).all());
        let places =
            corners.filter_map(|xy| self.crs.as_ref().or(crs).map_or(Some(xy), |crs| crs.to_wgs84(xy)));
        places.map(|place| Position::LonLat(place.x, place.y)).collect()
    }

    /// Returns the projection of these features onto `grid`. `crs` applies if the file names none.
    pub fn placer<'a>(&self, grid: &'a Grid, crs: Option<&Crs>) -> Placer<'a> {
        Placer::new(grid, self.crs.as_ref().or(crs), self.all.iter().flat_map(Feature::vertices))
    }
}

impl<T> Feature<T> {
    /// A feature with no geometry yet.
    pub(super) fn new(number: usize, properties: T) -> Self {
        Self { number, polygons: Vec::new(), lines: Vec::new(), points: Vec::new(), properties }
    }

    pub fn vertices(&self) -> impl Iterator<Item = DVec2> {
        let rings = self.polygons.iter().flat_map(|polygon| &polygon.rings);
        rings.chain(&self.lines).flatten().chain(&self.points).copied()
    }
}
