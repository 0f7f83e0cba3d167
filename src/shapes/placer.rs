//! Projects a vector file's coordinates to points of a grid.

use std::path::Path;

use glam::DVec2;

use super::Polygon;
use crate::geo::{Area, Crs, Georeference, Grid, area_around, overlaps};
use crate::{Error, Position};

/// Parses a CRS from a name such as `EPSG:32632` or `urn:ogc:def:crs:EPSG::32632`, a PROJ string or WKT.
pub(crate) fn parse_crs(name: &str) -> Option<Crs> {
    Georeference::from_text(name).understood().ok()?
}

/// Projects one file's coordinates onto a grid. If no CRS is stated, coordinates that could all be degrees
/// are taken as WGS 84, and any others as the terrain's own X and Y.
pub(crate) struct Placer<'a> {
    grid: &'a Grid,
    crs: Option<Crs>,
    /// The bounding box of all the file's coordinates.
    extent: Area,
    is_in_degrees: bool,
}

impl<'a> Placer<'a> {
    pub fn new(grid: &'a Grid, crs: Option<&Crs>, all: impl Iterator<Item = DVec2>) -> Self {
        let extent = area_around(all);
        let is_in_degrees = extent.0.abs().max(extent.1.abs()).cmple(DVec2::new(360.0, 90.0)).all();
        Self { grid, crs: crs.cloned(), extent, is_in_degrees }
    }

    fn position(&self, xy: DVec2) -> Option<Position> {
        match self.grid.crs().map(|own| (own, &self.crs)) {
            Some((own, Some(crs))) if !own.agrees_at(crs, xy) => {
                crs.to_wgs84(xy).map(|place| Position::LonLat(place.x, place.y))
            }
            Some((own, None)) if self.is_in_degrees && own.is_of_earth() => {
                Some(Position::LonLat(xy.x, xy.y))
            }
            _ => Some(Position::Xy(xy.x, xy.y)),
        }
    }

    /// Projects one position. The point may be outside the grid, and is `None` where the grid's CRS is
    /// undefined.
    pub fn point(&self, xy: DVec2) -> Option<DVec2> {
        self.grid.point(self.position(xy)?).ok().filter(|point| point.abs().cmplt(DVec2::splat(1e15)).all())
    }

    pub fn line(&self, line: &[DVec2]) -> Option<Vec<DVec2>> {
        line.iter().map(|&xy| self.point(xy)).collect()
    }

    pub fn polygon(&self, polygon: &Polygon) -> Option<Polygon> {
        polygon.rings.iter().map(|ring| self.line(ring)).collect::<Option<_>>().map(|rings| Polygon { rings })
    }

    /// Whether any of `area` is on the grid.
    pub fn touches(&self, area: Area) -> bool {
        overlaps(area, self.grid.area())
    }

    /// The error for a file whose features all miss the grid. `what` names them, and `remedy` tells the user
    /// how to state a CRS.
    pub fn no_overlap_error(&self, path: &Path, what: &str, remedy: &str) -> Error {
        let [west, south, east, north] = self.grid.bounds_within(self.grid.area());
        let extents = [self.extent, (DVec2::new(west, south), DVec2::new(east, north))].map(
            |(min_corner, max_corner)| {
                let [from, to] = [min_corner, max_corner]
                    .map(|xy| (xy * 1e4).round() / 1e4)
                    .map(|xy| Position::Xy(xy.x, xy.y));
                format!("{from} to {to}")
            },
        );
        let middle = self.extent.0.midpoint(self.extent.1);
        let swapped = Self::new(self.grid, self.crs.as_ref(), [DVec2::new(middle.y, middle.x)].into_iter());
        let hint = match (self.grid.crs(), &self.crs) {
            _ if !self.grid.is_endless()
                && swapped.point(swapped.extent.0).is_some_and(|at| self.grid.has_point(at)) =>
            {
                "their X and Y seem to be swapped".to_owned()
            }
            (None, _) => "the terrain has no CRS, and --crs gives it one".to_owned(),
            (Some(_), Some(crs)) => format!("is their CRS truly {}?", crs.definition.name),
            (Some(own), None) => {
                let taken = if self.is_in_degrees { "WGS 84" } else { &own.definition.name };
                format!("their CRS was taken to be {taken}, and if it is another, {remedy}")
            }
        };
        let [own, terrain] = extents;
        Error::read(
            path,
            format!("all its {what} are outside the terrain: they span {own}, and it {terrain}; {hint}"),
        )
    }
}
