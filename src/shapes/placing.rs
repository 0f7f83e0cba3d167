//! From a file's X and Y to points of a grid.

use std::path::Path;

use glam::DVec2;

use super::Polygon;
use crate::geo::{Area, Crs, Georeference, Grid, area_around};
use crate::{Error, Position};

/// From a name such as `EPSG:32632` or `urn:ogc:def:crs:EPSG::32632`, a PROJ string or WKT.
pub(crate) fn crs_named(name: &str) -> Option<Crs> {
    Georeference::from_text(name).understood().ok()?
}

/// With no CRS stated, numbers that can all be degrees are WGS 84, and others are the terrain's own.
pub(crate) struct Placer<'a> {
    grid: &'a Grid,
    crs: Option<Crs>,
    /// Of all the file's X and Y.
    span: Area,
    is_in_degrees: bool,
}

impl<'a> Placer<'a> {
    pub fn new(grid: &'a Grid, crs: Option<&Crs>, all: impl Iterator<Item = DVec2>) -> Self {
        let span = area_around(all);
        let is_in_degrees = span.0.abs().max(span.1.abs()).cmple(DVec2::new(360.0, 90.0)).all();
        Self { grid, crs: crs.cloned(), span, is_in_degrees }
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

    /// It may be outside the grid. It is `None` where the grid's CRS does not reach.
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
    pub fn touches(&self, (least, most): Area) -> bool {
        (least.cmple(self.grid.area().1) & most.cmpge(self.grid.area().0)).all()
    }

    /// For when none of `what` is on the grid. `remedy` tells how to state a CRS.
    pub fn missing(&self, path: &Path, what: &str, remedy: &str) -> Error {
        let [west, south, east, north] = self.grid.bounds_within(self.grid.area());
        let spans = [self.span, (DVec2::new(west, south), DVec2::new(east, north))].map(|(least, most)| {
            let [from, to] =
                [least, most].map(|xy| (xy * 1e4).round() / 1e4).map(|xy| Position::Xy(xy.x, xy.y));
            format!("{from} to {to}")
        });
        let middle = self.span.0.midpoint(self.span.1);
        let swapped = Self::new(self.grid, self.crs.as_ref(), [DVec2::new(middle.y, middle.x)].into_iter());
        let hint = match (self.grid.crs(), &self.crs) {
            _ if !self.grid.is_endless()
                && swapped.point(swapped.span.0).is_some_and(|at| self.grid.has_point(at)) =>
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
        let [own, terrain] = spans;
        Error::read(
            path,
            format!("all its {what} are outside the terrain: they span {own}, and it {terrain}; {hint}"),
        )
    }
}
