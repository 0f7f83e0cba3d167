//! The mapping between an image's pixels and a terrain's grid.

use glam::{DAffine2, DMat2, DVec2, I64Vec2};

use super::images::Image;
use crate::geo::{Area, Crs, Grid, area_around, corners_of, north_up};
use crate::source::Rect;
use crate::{Error, Position, Result};

/// The overlap is probed on lattices of this many points a side.
const PROBES: usize = 33;

pub(super) struct ImageMapping {
    to_xy: DAffine2,
    from_xy: DAffine2,
    /// The terrain's CRS and the image's, or `None` if no reprojection is needed.
    reprojection: Option<(Crs, Crs)>,
    /// The X of the image's centre. Of longitudes that are 360° apart, the one nearest to this is used.
    middle_x: f64,
    /// How many pixels one of the terrain's cells spans, at the 90th percentile of the probes.
    pub pixels_per_cell: f64,
}

fn probe_points((first, last): (DVec2, DVec2)) -> impl Iterator<Item = DVec2> {
    let points = Rect::square(I64Vec2::ZERO, PROBES).points();
    points.map(move |at| first + (last - first) * (at.as_dvec2() + 0.5) / PROBES as f64)
}

impl ImageMapping {
    /// Fails if the image and the grid do not overlap.
    pub fn new(image: &Image, grid: &Grid) -> Result<Self> {
        let area = (image.area.first.as_dvec2(), image.area.end.as_dvec2());
        let to_xy = match image.to_xy {
            Some(to_xy) => to_xy,
            None if grid.is_endless() => {
                return Err(Error::read(
                    &image.path,
                    "it cannot be stretched over endless terrain: give it a world file",
                ));
            }
            None => {
                let (min_corner, max_corner) =
                    extent([grid.area().0 - 0.5, grid.area().1 + 0.5], |point| grid.xy(point));
                north_up(min_corner.with_y(max_corner.y), (max_corner - min_corner) / area.1)
            }
        };
        if grid.crs().is_none() && image.crs.as_ref().is_some_and(Crs::is_geographic) {
            return Err(Error::read(
                &image.path,
                "it is in degrees, and the terrain has no CRS to place it in: give --crs",
            ));
        }
        let differ = |(own, other): &(&Crs, &Crs)| !own.is_same_as(other) || own.is_geographic();
        let mut mapping = Self {
            to_xy,
            from_xy: to_xy.inverse(),
            reprojection: grid
                .crs()
                .zip(image.crs.as_ref())
                .filter(differ)
                .map(|(own, other)| (own.clone(), other.clone())),
            middle_x: to_xy.transform_point2(area.0.midpoint(area.1)).x,
            pixels_per_cell: 0.0,
        };
        // Probe over both extents, because either may be tiny compared with the other.
        let of_image = probe_points(area).filter_map(|pixel| mapping.point(grid, pixel));
        let scale_at = |point: DVec2| {
            let pixel = mapping.pixel(grid, point).filter(|pixel| pixel.clamp(area.0, area.1) == *pixel)?;
            let along = |axis: DVec2| Some((mapping.pixel(grid, point + 0.01 * axis)? - pixel) / 0.01);
            let steps = DMat2::from_cols(along(DVec2::X)?, along(DVec2::Y)?);
            Some(steps.x_axis.length().max(steps.y_axis.length()))
        };
        let shared = probe_points(grid.area()).chain(of_image).filter(|&point| grid.has_point(point));
        let mut scales: Vec<_> = shared.filter_map(scale_at).collect();
        scales.sort_by(f64::total_cmp);
        // Take the 90th percentile, because the maximum may come from a pole or from across the date line.
        mapping.pixels_per_cell =
            *scales.get(scales.len() * 9 / 10).ok_or_else(|| mapping.no_overlap_error(image, grid))?;
        if let Some(pixels) = mapping
            .pixels_over(grid, grid.core.unwrap_or(grid.area()))
            .and_then(|own| own.overlap(image.area))
        {
            mapping.pixels_per_cell /= 2f64.powi(image.survey(pixels)?);
        }
        Ok(mapping)
    }

    /// Maps a point of the grid to a position in the image, in pixels.
    pub fn pixel(&self, grid: &Grid, point: DVec2) -> Option<DVec2> {
        let xy = match &self.reprojection {
            Some((own, other)) => other.project_wgs84(own.to_wgs84(grid.xy(point))?, self.middle_x)?,
            None => grid.xy(point),
        };
        Some(self.from_xy.transform_point2(xy))
    }

    /// The bounds of the pixels over an area of the grid.
    pub fn pixels_over(&self, grid: &Grid, (min, max): Area) -> Option<Rect> {
        let points =
            Rect::square(I64Vec2::ZERO, 5).points().map(|at| min + (max - min) * at.as_dvec2() / 4.0);
        let (min, max) = area_around(
            points
                .filter_map(|point| self.pixel(grid, point))
                .filter(|pixel| pixel.abs().max_element() < 1e15),
        );
        min.cmple(max)
            .all()
            .then(|| Rect { first: min.floor().as_i64vec2(), end: max.floor().as_i64vec2() + 1 })
    }

    /// The inverse of `pixel`.
    fn point(&self, grid: &Grid, pixel: DVec2) -> Option<DVec2> {
        let xy = self.to_xy.transform_point2(pixel);
        let position = match &self.reprojection {
            Some((_, other)) => other.to_wgs84(xy).map(|place| Position::LonLat(place.x, place.y))?,
            None => Position::Xy(xy.x, xy.y),
        };
        grid.point(position).ok()
    }

    fn no_overlap_error(&self, image: &Image, grid: &Grid) -> Error {
        let described = |corners: [DVec2; 2], to_xy: DAffine2, crs: Option<&Crs>| {
            let (min_corner, max_corner) = extent(corners, |corner| to_xy.transform_point2(corner));
            let short = |at: DVec2| (at * 1e3).round() / 1e3;
            let places = crs
                .filter(|_| self.reprojection.is_some())
                .and_then(|crs| crs.to_wgs84(min_corner).zip(crs.to_wgs84(max_corner)));
            let [from, to] = match places {
                Some((min_corner, max_corner)) => {
                    [min_corner, max_corner].map(short).map(|at| Position::LonLat(at.x, at.y))
                }
                None => [min_corner, max_corner].map(short).map(|at| Position::Xy(at.x, at.y)),
            };
            format!("{from} to {to}")
        };
        let hint = match (grid.crs(), &image.crs) {
            (Some(_), None) => "; it states no CRS, so it was taken to be in the terrain's",
            (None, Some(_)) => "; the terrain has no CRS, and --crs gives it one",
            _ if image.path.is_dir() => {
                "; tiles are taken as Web Mercator's, with rows from the north as `gdal2tiles --xyz` counts"
            }
            _ => "",
        };
        let cause = format!(
            "it misses the terrain: it spans {}, and the terrain {}{hint}",
            described(
                [image.area.first, image.area.end].map(|corner| corner.as_dvec2()),
                self.to_xy,
                image.crs.as_ref()
            ),
            described(grid.area().into(), grid.transform(), grid.crs()),
        );
        Error::read(&image.path, cause)
    }
}

/// The bounding box of a rectangle's corners, after `xy` has mapped them.
fn extent([first, last]: [DVec2; 2], xy: impl Fn(DVec2) -> DVec2) -> (DVec2, DVec2) {
    area_around(corners_of((first, last)).map(xy))
}
