//! The lines and points of a vector file, with their styles, and their places on a grid.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine2, DVec2, UVec2};
use rayon::prelude::*;

use super::annotations::{MAX_SIZE_PX, MAX_TEXT};
use crate::geo::{Crs, Definition, Grid, clip_segment};
use crate::memo::Memo;
use crate::palette::{Rgba, parse_color};
use crate::shapes::{FeatureCollection, Tags, Tally, parse_crs};
use crate::text::number;
use crate::{Error, Position, Result};

/// Lines, outlines and named points to draw on the ground. Clones share them.
#[derive(Clone)]
#[doc(alias = "track", alias = "GPX", alias = "labels")]
pub struct Drawing {
    features: Arc<FeatureCollection<Style>>,
    /// The CRS that the caller gave, as it was spelled and as it is understood.
    crs: Option<(String, Crs)>,
    placed: Arc<Memo<GridIdentity, PlacedDrawing>>,
}

/// All that decides where a position is on a grid.
type GridIdentity = (DAffine2, UVec2, Option<Definition>);

/// A feature's properties from the simplestyle specification.
#[derive(Debug, Default)]
pub(super) struct Style {
    pub name: Option<String>,
    pub stroke: Option<Rgba>,
    pub stroke_width_px: Option<f64>,
    pub stroke_opacity: Option<f64>,
    pub marker_color: Option<Rgba>,
    /// A factor on the marker's radius.
    pub marker_size: f64,
    has_fill: bool,
}

/// What lies on one grid, in its points. Each line and point has the index of its feature.
#[derive(Default)]
pub(super) struct PlacedDrawing {
    pub lines: Vec<(usize, Vec<DVec2>)>,
    pub points: Vec<(usize, DVec2)>,
    outside: Tally,
}

impl Drawing {
    /// Reads GPX, GeoJSON, a shapefile or a GeoPackage. The last needs GDAL's `ogr2ogr`.
    ///
    /// A point's `name` is its label. The simplestyle properties `stroke`, `stroke-width`, `stroke-opacity`,
    /// `marker-color`, `marker-size` and `title` apply. Everything is drawn on the ground, whatever heights
    /// the file gives.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let features = FeatureCollection::read(path.as_ref(), Style::of)?;
        if features.all.iter().all(|feature| feature.vertices().next().is_none()) {
            return Err(Error::read(&features.path, "it has no point, line or polygon"));
        }
        Ok(Self { features: Arc::new(features), crs: None, placed: Arc::default() })
    }

    /// Gives the CRS, such as `EPSG:2056`, of a file that states none. Otherwise such a file is in WGS 84 if
    /// its coordinates can be degrees, and else in the terrain's CRS.
    pub fn with_crs(self, crs: &str) -> Result<Self> {
        let parsed =
            parse_crs(crs).ok_or_else(|| Error::Invalid(format!("the CRS {crs:.60?} is not known")))?;
        Ok(Self { crs: Some((crs.to_owned(), parsed)), placed: Arc::default(), ..self })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.features.path
    }

    /// The CRS that was given with `with_crs`.
    pub(crate) fn given_crs(&self) -> Option<&String> {
        self.crs.as_ref().map(|(text, _)| text)
    }

    pub(crate) fn corners(&self) -> Vec<Position> {
        self.features.corners(self.crs.as_ref().map(|(_, crs)| crs))
    }

    pub(super) fn style(&self, feature: usize) -> &Style {
        &self.features.all[feature].properties
    }

    /// The names of the features that have points.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        let with_points = self.features.all.iter().filter(|feature| !feature.points.is_empty());
        with_points.filter_map(|feature| feature.properties.name.as_deref())
    }

    #[cfg(feature = "viewer")]
    pub(crate) fn has_lines(&self) -> bool {
        self.features.all.iter().any(|feature| !feature.lines.is_empty())
    }

    /// All the lines and outlines on a grid, joined end to end in the file's order.
    pub(crate) fn route(&self, grid: &Grid) -> Result<Vec<DVec2>> {
        Ok(self.placed_on(grid)?.lines.iter().flat_map(|(_, line)| line).copied().collect())
    }

    pub(super) fn notices(&self, grid: &Grid) -> Result<Vec<String>> {
        let mut filled = Tally::default();
        let polygons = self.features.all.iter().filter(|feature| !feature.polygons.is_empty());
        polygons.filter(|feature| feature.properties.has_fill).for_each(|feature| filled.add(feature.number));
        let notices = [
            self.placed_on(grid)?.outside.notice(
                ["feature is", "features are"],
                "outside the terrain",
                "feature",
            ),
            filled.notice(
                ["polygon is", "polygons are"],
                "outlined and not filled; --land-cover fills",
                "feature",
            ),
        ];
        Ok(notices
            .into_iter()
            .flatten()
            .map(|notice| format!("{}: {notice}", self.path().display()))
            .collect())
    }

    /// Projects the features, and clips them to the grid. It fails if none is left.
    pub(super) fn placed_on(&self, grid: &Grid) -> Result<Arc<PlacedDrawing>> {
        let identity = (grid.transform(), grid.samples(), grid.stated_crs().cloned());
        self.placed.get(|last| *last == identity, || Ok((identity.clone(), self.place(grid)?)))
    }

    fn place(&self, grid: &Grid) -> Result<PlacedDrawing> {
        let placer = self.features.placer(grid, self.crs.as_ref().map(|(_, crs)| crs));
        let mut placed = PlacedDrawing::default();
        for (index, feature) in self.features.all.iter().enumerate() {
            let before = placed.lines.len() + placed.points.len();
            let rings =
                feature.polygons.iter().flat_map(|polygon| &polygon.rings).map(|ring| (ring, ring.first()));
            for (line, closing) in feature.lines.iter().map(|line| (line, None)).chain(rings) {
                let mut points: Vec<_> =
                    line.par_iter().with_min_len(4096).map(|&xy| placer.point(xy)).collect();
                points.extend(closing.map(|&xy| placer.point(xy)));
                placed.lines.extend(parts_on(grid, &points).into_iter().map(|part| (index, part)));
            }
            let points = feature.points.iter().filter_map(|&xy| placer.point(xy));
            placed.points.extend(points.filter(|&point| grid.has_point(point)).map(|point| (index, point)));
            if placed.lines.len() + placed.points.len() == before && feature.vertices().next().is_some() {
                placed.outside.add(feature.number);
            }
        }
        if placed.lines.is_empty() && placed.points.is_empty() {
            return Err(placer.no_overlap_error(self.path(), "features", "name it with --objects-crs"));
        }
        Ok(placed)
    }
}

/// The parts of a line that are on the grid. A point is `None` where the grid's CRS is undefined.
fn parts_on(grid: &Grid, points: &[Option<DVec2>]) -> Vec<Vec<DVec2>> {
    if let [Some(only)] = *points {
        return Vec::from_iter(grid.has_point(only).then(|| vec![only; 2]));
    }
    let mut parts: Vec<Vec<DVec2>> = Vec::new();
    for [from, to] in points.array_windows().filter_map(|&[from, to]| clip_segment([from?, to?], grid.area()))
    {
        match parts.last_mut() {
            Some(part) if part.last().is_some_and(|last| last.abs_diff_eq(from, 1e-6)) => part.push(to),
            _ => parts.push(vec![from, to]),
        }
    }
    parts
}

impl Style {
    fn of(tags: &Tags) -> Result<Self, String> {
        let color = |names: &[&str], name: &str| {
            let parse = |text: &str| match text.to_lowercase().as_str() {
                "none" | "transparent" => Ok([0; 4]),
                _ => parse_color(text)
                    .ok_or_else(|| format!("its {name}, {text:.40?}, is not a colour such as #d7301f")),
            };
            tags.text(names).map(parse).transpose()
        };
        let up_to = |max: f64, key: &str, name: &str| {
            let parse = |text: &str| {
                let value = number(text.trim_end_matches("px").trim().as_bytes());
                let wrong = || format!("its {name}, {text:.40?}, is not a number from 0 to {max}");
                value.filter(|value| (0.0..=max).contains(value)).ok_or_else(wrong)
            };
            tags.text(&[key]).map(parse).transpose()
        };
        let name = tags.text(&["name", "title", "label"]);
        if name.is_some_and(|name| name.chars().count() > MAX_TEXT) {
            return Err(format!("its name is over {MAX_TEXT} characters, which is the limit"));
        }
        let marker_size = match tags.text(&["markersize"]).map(str::to_lowercase).as_deref() {
            Some("small") => 0.7,
            None | Some("medium") => 1.0,
            Some("large") => 1.5,
            Some(other) => {
                return Err(format!("its marker-size, {other:.40?}, is not small, medium or large"));
            }
        };
        Ok(Self {
            name: name.map(str::to_owned),
            stroke: color(&["stroke"], "stroke")?,
            stroke_width_px: up_to(MAX_SIZE_PX, "strokewidth", "stroke-width")?,
            stroke_opacity: up_to(1.0, "strokeopacity", "stroke-opacity")?,
            marker_color: color(&["markercolor", "markercolour"], "marker-color")?,
            marker_size,
            has_fill: tags.text(&["fill"]).is_some_and(|fill| fill != "none")
                && tags.text(&["fillopacity"]) != Some("0"),
        })
    }
}

/// Two drawings are equal if one is a clone of the other.
impl PartialEq for Drawing {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.placed, &other.placed)
    }
}

impl fmt::Debug for Drawing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Drawing").field(&self.path()).finish()
    }
}
