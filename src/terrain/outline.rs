//! Polygons from a GeoJSON file, and which samples of a grid they hold.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use geojson::{GeoJson, Geometry, GeometryValue, JsonObject};
use glam::{DAffine2, DVec2, I64Vec2};

use crate::geo::{Crs, Georeference, Grid};
use crate::source::Rect;
use crate::{Error, Position, Result};

/// Some five million vertices.
const MOST_BYTES: u64 = 256 << 20;

/// An outer ring, and its holes.
type Polygon = Vec<Vec<DVec2>>;

/// An area, as the union of some polygons.
#[derive(Clone, Debug)]
pub struct Outline {
    pub(crate) path: PathBuf,
    polygons: Arc<[Polygon]>,
    /// If the file names one.
    crs: Option<Crs>,
}

impl Outline {
    /// Reads the polygons of a GeoJSON file. They are in WGS 84, unless the file names a CRS as QGIS
    /// does. Numbers that cannot be degrees, and any on terrain with no CRS, are the terrain's X and Y.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Vec::new());
        let refuse = |cause: &dyn std::fmt::Display| Error::read(path, cause);
        std::fs::File::open(path)
            .map(|file| encoding_rs_io::DecodeReaderBytes::new(file.take(MOST_BYTES + 1)))
            .and_then(|mut file| file.read_to_end(&mut bytes))
            .map_err(|error| refuse(&error))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(refuse(&"it is over 256 MiB, which is the limit for an outline: simplify it"));
        }
        let text = String::from_utf8_lossy(&bytes);
        let json = text.parse().map_err(|error| refuse(&format_args!("it is not GeoJSON: {error}")))?;
        let (geometries, members) = match json {
            GeoJson::FeatureCollection(all) => (
                all.features.into_iter().filter_map(|feature| feature.geometry).collect(),
                all.foreign_members,
            ),
            GeoJson::Feature(feature) => (Vec::from_iter(feature.geometry), feature.foreign_members),
            GeoJson::Geometry(geometry) => (vec![geometry.clone()], geometry.foreign_members),
        };
        let polygons: Vec<_> = geometries.into_iter().flat_map(polygons_of).collect();
        if polygons.iter().flatten().all(|ring| ring.len() < 3) {
            return Err(refuse(&"it has no polygon, and points and lines enclose nothing"));
        }
        Ok(Self {
            path: path.to_owned(),
            polygons: polygons.into(),
            crs: named_crs(members).map_err(|cause| refuse(&cause))?,
        })
    }

    pub(super) fn on(&self, grid: &Grid) -> Result<Stencil> {
        let could_be_degrees = |xy: &DVec2| xy.x.abs() <= 360.0 && xy.y.abs() <= 90.0;
        let is_in_degrees = self.polygons.iter().flatten().flatten().all(could_be_degrees);
        let place = |&xy: &DVec2| {
            let position = match grid.crs().map(|own| (own, &self.crs)) {
                Some((own, Some(crs))) if !own.agrees_at(crs, xy) => {
                    crs.to_wgs84(xy).map(|place| Position::LonLat(place.x, place.y))
                }
                Some((own, None)) if is_in_degrees && own.is_of_earth() => Some(Position::LonLat(xy.x, xy.y)),
                _ => Some(Position::Xy(xy.x, xy.y)),
            };
            let point = position.and_then(|position| grid.point(position).ok());
            point.filter(|point| point.abs().max_element() < 1e15).ok_or_else(|| {
                Error::read(
                    &self.path,
                    format_args!("its vertex {},{} cannot be placed on the terrain", xy.x, xy.y),
                )
            })
        };
        let edges_of = |polygon: &Polygon| -> Result<_> {
            let mut edges = Vec::new();
            for ring in polygon {
                let points = ring.iter().map(place).collect::<Result<Vec<_>>>()?;
                edges.extend(points.iter().zip(points.iter().cycle().skip(1)).map(|(&from, &to)| [from, to]));
            }
            Ok(edges)
        };
        self.polygons.iter().map(edges_of).collect::<Result<_>>().map(Stencil)
    }
}

impl PartialEq for Outline {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, &self.polygons) == (&other.path, &other.polygons)
    }
}

fn polygons_of(geometry: Geometry) -> Vec<Polygon> {
    let ring = |positions: Vec<geojson::Position>| {
        positions
            .iter()
            .filter_map(|position| position.as_slice().first_chunk())
            .map(|&xy| xy.into())
            .collect()
    };
    let polygon = |rings: Vec<_>| rings.into_iter().map(ring).collect();
    match geometry.value {
        GeometryValue::Polygon { coordinates } => vec![polygon(coordinates)],
        GeometryValue::MultiPolygon { coordinates } => coordinates.into_iter().map(polygon).collect(),
        GeometryValue::GeometryCollection { geometries } => {
            geometries.into_iter().flat_map(polygons_of).collect()
        }
        _ => Vec::new(),
    }
}

/// From a name such as `urn:ogc:def:crs:EPSG::32632`, which GeoJSON had before RFC 7946.
fn named_crs(members: Option<JsonObject>) -> Result<Option<Crs>, String> {
    let Some(name) = members.as_ref().and_then(|members| members.get("crs")?["properties"]["name"].as_str())
    else {
        return Ok(None);
    };
    let code = name.rsplit([':', '/']).next().unwrap_or_default();
    let definition =
        Georeference::from_text(if code.eq_ignore_ascii_case("CRS84") { "4326" } else { code }).crs;
    let crs = definition.and_then(|definition| Crs::new(definition).ok());
    crs.map(Some).ok_or_else(|| format!("its CRS, {name:.60}, is not known: save it in WGS 84"))
}

/// The edges of each polygon, between points of a grid.
pub(crate) struct Stencil(Vec<Vec<[DVec2; 2]>>);

impl Stencil {
    pub fn transformed(&self, transform: DAffine2) -> Self {
        let moved = |edge: &[DVec2; 2]| edge.map(|point| transform.transform_point2(point));
        Self(self.0.iter().map(|edges| edges.iter().map(moved).collect()).collect())
    }

    /// The least and the greatest point.
    pub fn area(&self) -> (DVec2, DVec2) {
        let points = self.0.iter().flatten().flatten();
        points.fold((DVec2::MAX, DVec2::MIN), |(least, most), &point| (least.min(point), most.max(point)))
    }

    /// Whether each sample is inside. One on an edge belongs to one side only, so neighbours do not overlap.
    pub fn holds(&self, samples: Rect) -> Vec<bool> {
        let mut inside = vec![false; samples.len()];
        let next = |point: DVec2| point.ceil().as_i64vec2().clamp(samples.first, samples.end);
        for edges in &self.0 {
            let mut crossings = Vec::new();
            for &[from, to] in edges {
                for y in next(from.min(to)).y..next(from.max(to)).y {
                    let x = from.x + (to.x - from.x) * (y as f64 - from.y) / (to.y - from.y);
                    crossings.push((y, next(DVec2::splat(x)).x));
                }
            }
            crossings.sort_unstable();
            for &[(y, left), (_, right)] in crossings.as_chunks().0 {
                inside[samples.index(I64Vec2::new(left, y))..][..(right - left) as usize].fill(true);
            }
        }
        inside
    }
}
