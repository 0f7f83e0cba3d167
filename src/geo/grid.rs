//! A raster's size and location, and the basis that converts metres on the ground to columns and rows.

use std::f64::consts::FRAC_PI_2;

use glam::{DAffine2, DMat2, DVec2, DVec3, I64Vec2, UVec2};

use super::lattice::{LATTICE_SIDE, Lattice, lattice_points};
use super::{Area, Crs, Definition, Position, area_around, corners_of};
use crate::{Error, Result};

/// The limit on samples along a side, which is enough for 1,000 km at 1 m.
pub(crate) const MAX_SIDE: u32 = (1 << 20) + 1;
/// How many cells an endless grid extends each way from its origin. At that distance an `f64` still resolves
/// a thousandth of a cell.
const ENDLESS_HALF_EXTENT: f64 = (1u64 << 42) as f64;

/// The north that azimuths and bearings are measured from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum North {
    /// True north: the direction of the pole.
    #[default]
    True,
    /// Grid north: the +Y axis of the terrain's CRS.
    Grid,
}

/// The rows and columns of a terrain, and where they lie on the earth. A *point* of the grid is a position in
/// (column, row), with the samples at whole numbers.
#[derive(Clone, Debug)]
pub(crate) struct Grid {
    /// The number of columns and rows. Both are 0 if the grid is endless.
    samples: UVec2,
    /// The transform from a point to X,Y.
    to_xy: DAffine2,
    from_xy: DMat2,
    /// Metres in one unit of X and Y, where there is no CRS.
    unit_m: f64,
    crs: Option<Crs>,
    /// A CRS that is not understood. The grid is then flat, but its outputs still carry this CRS.
    pub unread_crs: Option<Definition>,
    lattice: Lattice<DMat2>,
    /// Overrides the radius of the CRS's body. It is not stored in any file.
    pub planet_radius_m: Option<f64>,
    /// The side of a block, in a block world. Each sample is then the flat top of the cell whose first corner
    /// it is.
    pub block_m: Option<f64>,
    /// The points of the grid that this one was `grown` from, if it was.
    pub core: Option<Area>,
}

impl Grid {
    /// Creates a grid in a CRS. As in the other constructors, the error is a cause, to which the caller adds
    /// the file's name.
    pub fn georeferenced(samples: UVec2, to_xy: DAffine2, crs: Crs) -> Result<Self, String> {
        let extent = extent_of(samples)?;
        // Measure at least half a cell inside the edge, because the outer rows of a global grid are the
        // poles, where columns have no width.
        let measure = |point: DVec2| measure_basis(&crs, to_xy, point.clamp(DVec2::splat(0.5), extent - 0.5));
        let centre = crs.lon_lat_rad(to_xy.transform_point2(extent / 2.0));
        let is_past_pole = crs.is_geographic() && centre.is_some_and(|at| at.y.abs() > FRAC_PI_2 - 1e-12);
        let central = measure(extent / 2.0).filter(|_| !is_past_pole).ok_or_else(|| {
            let (min, max) =
                area_around(corners_of((DVec2::ZERO, extent)).map(|at| to_xy.transform_point2(at)));
            let [from, to] = [min, max].map(|xy| (xy * 1e5).round() / 1e5).map(|xy| Position::Xy(xy.x, xy.y));
            let farthest = if max.y > -min.y { max.y } else { min.y };
            let hint = match crs.is_geographic() && farthest.abs() > 90.0 {
                true => format!("a latitude of {} is past the pole", (farthest * 1e5).round() / 1e5),
                false => crs.easting_notice(min.x).unwrap_or("--crs changes the CRS".to_owned()),
            };
            format!("it spans {from} to {to}, which is outside the range of {}: {hint}", crs.definition.name)
        })?;
        // The corners of a world map can lie off the globe. They have no data, so the central basis will do.
        let lattice = Lattice::new(extent, |point| measure(point).unwrap_or(central));
        Self::new(samples, to_xy, 1.0, Some(crs), lattice).validated()
    }

    /// Creates a grid with no CRS. +Y is north, and X and Y are in units of `unit_m` metres.
    pub fn flat(samples: UVec2, to_xy: DAffine2, unit_m: f64) -> Result<Self, String> {
        let basis = (to_xy.matrix2 * unit_m).inverse();
        Self::new(samples, to_xy, unit_m, None, Lattice::new(extent_of(samples)?, |_| basis)).validated()
    }

    /// Creates a flat, endless grid. Its point 0,0 is at X,Y 0,0, and its rows run south.
    pub fn endless(cell_m: f64) -> Self {
        let to_xy = north_up(DVec2::ZERO, DVec2::splat(cell_m));
        Self::new(UVec2::ZERO, to_xy, 1.0, None, Lattice::new(DVec2::ONE, |_| to_xy.matrix2.inverse()))
    }

    fn new(samples: UVec2, to_xy: DAffine2, unit_m: f64, crs: Option<Crs>, lattice: Lattice<DMat2>) -> Self {
        let from_xy = to_xy.matrix2.inverse();
        Self {
            samples,
            to_xy,
            from_xy,
            unit_m,
            crs,
            unread_crs: None,
            lattice,
            planet_radius_m: None,
            block_m: None,
            core: None,
        }
    }

    /// Extends a finite grid by `before` samples ahead of its first sample, and `after` samples past its
    /// last.
    pub fn grown(&self, before: UVec2, after: UVec2) -> Self {
        let core = Some((before.as_dvec2(), before.as_dvec2() + self.area().1));
        Self { core, ..self.window(-before.as_dvec2(), before + self.samples + after) }
    }

    /// Returns the finite grid of `samples` whose first is at the point `first` of this one.
    pub fn window(&self, first: DVec2, samples: UVec2) -> Self {
        let shift = -first;
        let measure = |point: DVec2| {
            let measured = self.crs.as_ref().and_then(|crs| measure_basis(crs, self.to_xy, point - shift));
            measured.unwrap_or_else(|| self.lattice.at(point - shift))
        };
        let lattice = Lattice::new(samples.as_dvec2() - 1.0, measure);
        Self { samples, to_xy: self.to_xy * DAffine2::from_translation(-shift), lattice, ..self.clone() }
    }

    /// Returns the grid of as many whole blocks as fit on this grid, and the size of a block in this grid's
    /// cells.
    pub fn of_blocks(&self, block_m: f64) -> Result<(Self, DVec2)> {
        let span = block_m / self.central_cell_m();
        let to_xy = self.to_xy * DAffine2::from_scale(span);
        let blocks = if self.is_endless() { DVec2::ONE } else { (self.area().1 / span + 1e-6).floor() };
        if blocks.min_element() < 1.0 || blocks.max_element() >= f64::from(MAX_SIDE) {
            let size_m = (self.area().1 * self.central_cell_m()).round();
            return Err(Error::Invalid(format!(
                "the terrain is {} x {} m, and from 1 to {} blocks of {block_m} m must fit along a side",
                size_m.x,
                size_m.y,
                MAX_SIDE - 1
            )));
        }
        let grid = Self {
            samples: if self.is_endless() { UVec2::ZERO } else { blocks.as_uvec2() + 1 },
            from_xy: to_xy.matrix2.inverse(),
            lattice: Lattice::new(blocks, |point| {
                DMat2::from_diagonal(span.recip()) * self.lattice.at(point * span)
            }),
            block_m: Some(block_m),
            to_xy,
            ..self.clone()
        };
        Ok((grid, span))
    }

    fn validated(self) -> Result<Self, String> {
        let cell_m = self.central_cell_m();
        if !self.to_xy.is_finite() || !cell_m.to_array().iter().all(|size| (1e-9..=1e7).contains(size)) {
            return Err("its cell size must be from a nanometre to 10,000 km".to_owned());
        }
        Ok(self)
    }

    /// Returns the ground size of the cell at `point`, along a row and along a column.
    pub fn cell_m_at(&self, point: DVec2) -> DVec2 {
        cell_size_m(self.lattice.at(point))
    }

    pub fn central_cell_m(&self) -> DVec2 {
        self.cell_m_at(self.centre())
    }

    pub fn transform(&self) -> DAffine2 {
        self.to_xy
    }

    pub fn unit_m(&self) -> f64 {
        self.unit_m
    }

    pub fn crs(&self) -> Option<&Crs> {
        self.crs.as_ref()
    }

    /// Whether its X and Y are longitude and latitude.
    pub fn is_geographic(&self) -> bool {
        self.crs().is_some_and(Crs::is_geographic)
    }

    /// The CRS that the grid's outputs carry, whether or not it is understood.
    pub fn stated_crs(&self) -> Option<&Definition> {
        self.crs.as_ref().map(|crs| &crs.definition).or(self.unread_crs.as_ref())
    }

    /// Returns the west, south, east and north bounds, in X and Y, of the part of the grid between two
    /// points.
    pub fn bounds_within(&self, (first, last): (DVec2, DVec2)) -> [f64; 4] {
        let [first, last] = [first, last].map(|point| point.clamp(self.area().0, self.area().1));
        let (min, max) = area_around(corners_of((first, last)).map(|corner| self.xy(corner)));
        [min.x, min.y, max.x, max.y]
    }

    /// Returns `bounds` with their longitudes written as the grid's are, from -180 or from 0. Fails if they
    /// lie on both sides of a global grid's seam.
    pub fn unwrapped(&self, [west, south, east, north]: [f64; 4]) -> Result<[f64; 4]> {
        let [first, _, last, _] = self.bounds_within(self.area());
        if !self.is_geographic() {
            return Ok([west, south, east, north]);
        }
        // A grid may repeat its first column at its end, which is no second side.
        let overlap = |turn: f64| (east + turn).min(last) - (west + turn).max(first);
        let mut turns = [0.0, 360.0, -360.0];
        turns.sort_by(|&a, &b| overlap(b).total_cmp(&overlap(a)));
        let holds_all = overlap(turns[0]) >= (east - west).min(last - first) - 1e-6;
        match turns {
            _ if east - west >= 360.0 - 1e-6 => Ok([first.min(west), south, last.max(east), north]),
            [_, second, _] if overlap(second) > 1e-6 && !holds_all => Err(Error::Invalid(format!(
                "the bounds cross the seam where the terrain starts and ends, at {first:.0}°: --crop joins its \
                 two sides"
            ))),
            [best, ..] => Ok([west + best, south, east + best, north]),
        }
    }

    /// Converts X,Y to a point, and leaves a longitude as it is written.
    #[inline]
    pub fn point_at(&self, xy: DVec2) -> DVec2 {
        self.from_xy * (xy - self.to_xy.translation)
    }

    #[inline]
    pub fn has_point(&self, point: DVec2) -> bool {
        let (first, last) = self.area();
        point.x >= first.x && point.y >= first.y && point.x <= last.x && point.y <= last.y
    }

    fn contains(&self, position: Position) -> bool {
        self.point(position).is_ok_and(|point| self.has_point(point))
    }

    /// If `position` is outside the grid, returns a message that gives the grid's extent and suggests what
    /// may have been meant.
    pub fn explain_outside(&self, position: Position) -> Option<String> {
        if self.contains(position) {
            return None;
        }
        // Five decimals of a degree are about a metre.
        let rounded = |x: f64, y: f64| Position::Xy((x * 1e5).round() / 1e5, (y * 1e5).round() / 1e5);
        let [west, south, east, north] = self.bounds_within(self.area());
        let guesses = match position {
            Position::Xy(x, y) => vec![Position::Xy(y, x), Position::LonLat(y, x), Position::LonLat(x, y)],
            Position::LonLat(lon, lat) => vec![Position::LonLat(lat, lon)],
        };
        let cell = self.to_xy.matrix2.x_axis.length();
        let (Position::Xy(_, y) | Position::LonLat(_, y)) = position;
        let is_global = self.is_geographic() && east - west + 1.5 * cell >= 360.0;
        let hint = match is_global && (south..=north).contains(&y) {
            true => Some("; it is between the last column and the first, which --crop joins".to_owned()),
            false => guesses
                .into_iter()
                .find(|&guess| self.contains(guess))
                .map(|guess| format!("; did you mean {guess}?")),
        };
        Some(format!(
            "{position} is outside the terrain, which spans {} to {}{}",
            rounded(west, south),
            rounded(east, north),
            hint.unwrap_or_default()
        ))
    }

    pub fn samples(&self) -> UVec2 {
        self.samples
    }

    #[inline]
    pub fn is_endless(&self) -> bool {
        self.samples.x == 0
    }

    /// Returns the points of the first and the last sample. The surface spans the rectangle between them.
    #[inline]
    pub fn area(&self) -> (DVec2, DVec2) {
        if self.is_endless() {
            (DVec2::splat(-ENDLESS_HALF_EXTENT), DVec2::splat(ENDLESS_HALF_EXTENT))
        } else {
            (DVec2::ZERO, self.samples.as_dvec2() - 1.0)
        }
    }

    pub fn centre(&self) -> DVec2 {
        self.area().0.midpoint(self.area().1)
    }

    pub fn xy(&self, point: DVec2) -> DVec2 {
        self.to_xy.transform_point2(point)
    }

    /// Converts `position` to a point, which may be outside the grid.
    #[inline]
    pub fn point(&self, position: Position) -> Result<DVec2> {
        let xy = match position {
            Position::Xy(x, y) => DVec2::new(x, y),
            Position::LonLat(lon, lat) => self.project(lon, lat)?,
        };
        let point = self.point_at(xy);
        if self.has_point(point) {
            return Ok(point);
        }
        // A longitude may be written from -180 to 180 or from 0 to 360, whichever the grid has.
        let turned = [360.0, -360.0].map(|turn| point + self.from_xy * DVec2::new(turn, 0.0));
        if self.is_geographic()
            && let Some(point) = turned.into_iter().find(|&point| self.has_point(point))
        {
            return Ok(point);
        }
        // Rounding must not move a position on the outermost samples off the terrain.
        let inside = point.clamp(self.area().0, self.area().1);
        Ok(if point.abs_diff_eq(inside, 1e-6) { inside } else { point })
    }

    fn project(&self, lon: f64, lat: f64) -> Result<DVec2> {
        let position = Position::LonLat(lon, lat);
        let crs = self.crs.as_ref().ok_or_else(|| {
            Error::Invalid(format!("the terrain has no CRS to find {position} in: give X,Y, or --crs"))
        })?;
        let xy = crs
            .project_wgs84(DVec2::new(lon, lat), self.xy(self.centre()).x)
            .filter(|_| lat.abs() <= 90.0 && lon.abs() <= 360.0);
        xy.ok_or_else(|| Error::Invalid(format!("{position} is outside the range of the terrain's CRS")))
    }

    /// Returns the curvature coefficient: the ground at distance `t` is `bend_per_m * t * t` below level.
    pub fn curvature_per_m(&self) -> f64 {
        self.curvature_radius_m().map_or(0.0, |radius_m| 0.5 / radius_m)
    }

    /// The radius of the ground's curvature, or `None` if the ground is flat.
    pub fn curvature_radius_m(&self) -> Option<f64> {
        self.planet_radius_m.or(self.crs.as_ref().map(Crs::planet_radius_m))
    }

    /// Whether the CRS and the radius could be the earth's. Surveyors allow for refraction with an effective
    /// radius of up to 4/3 of the true one.
    pub fn may_be_on_earth(&self) -> bool {
        self.crs.as_ref().is_none_or(Crs::is_of_earth)
            && self.planet_radius_m.is_none_or(|radius_m| (6.3e6..8.6e6).contains(&radius_m))
    }

    /// Converts a `point` of the grid `other` to the point of this grid at the same location. Two grids with
    /// no CRS are taken to share X and Y.
    pub fn point_over(&self, other: &Self, point: DVec2) -> Option<DVec2> {
        let xy = other.xy(point);
        let position = match (&self.crs, &other.crs) {
            (Some(own), Some(crs)) if !own.is_same_as(crs) || own.is_geographic() => {
                crs.to_wgs84(xy).map(|place| Position::LonLat(place.x, place.y))?
            }
            _ => Position::Xy(xy.x * other.unit_m / self.unit_m, xy.y * other.unit_m / self.unit_m),
        };
        self.point(position).ok()
    }

    /// Returns the longitude and latitude of `point`, on the CRS's own datum.
    pub fn lon_lat_deg(&self, point: DVec2) -> Option<DVec2> {
        Some(self.crs.as_ref()?.lon_lat_rad(self.xy(point))?.map(f64::to_degrees))
    }

    /// Converts an (east, north, up) vector at `point` from axes based on true north to axes based on
    /// `north`.
    pub fn count_from(&self, north: North, point: DVec2, vector: DVec3) -> DVec3 {
        let in_cells = self.basis(point, North::True) * vector.truncate();
        (self.basis(point, north).inverse() * in_cells).extend(vector.z)
    }

    /// Returns the matrix that converts metres (east, north) to (columns, rows) at `point`. Outside the grid,
    /// it is that of the nearest point within.
    pub fn basis(&self, point: DVec2, north: North) -> DMat2 {
        let basis = self.lattice.at(point);
        match north {
            North::True => basis,
            North::Grid => {
                let plus_y = basis.inverse() * self.from_xy * DVec2::Y;
                basis * DMat2::from_angle(DVec2::Y.angle_to(plus_y))
            }
        }
    }

    /// Returns the basis at each lattice point, in row-major order.
    pub fn lattice(&self, north: North) -> impl Iterator<Item = DMat2> {
        lattice_points(self.area().1, LATTICE_SIDE).map(move |point| self.basis(point, north))
    }
}

/// Returns the ground size of a cell along a row and along a column.
pub(crate) fn cell_size_m(basis: DMat2) -> DVec2 {
    let to_metres = basis.inverse();
    DVec2::new(to_metres.x_axis.length(), to_metres.y_axis.length())
}

/// Returns the cell that contains `point`. It avoids `f64::floor`, which is a function call unless the target
/// processor is known to have a rounding instruction.
#[inline(always)]
pub(crate) fn cell_of(point: DVec2) -> I64Vec2 {
    let floor = |at: f64| (at as i64).wrapping_sub(i64::from(at < at as i64 as f64));
    I64Vec2::new(floor(point.x), floor(point.y))
}

/// Returns the transform of a grid with no georeferencing. The first row is the northern one, and the
/// south-west sample is at 0,0.
pub(crate) fn plain_transform(samples: UVec2, cell: f64) -> DAffine2 {
    north_up(DVec2::new(0.0, (f64::from(samples.y) - 1.0) * cell), DVec2::splat(cell))
}

/// Returns the transform of a grid whose columns run east and whose rows run south.
pub(crate) fn north_up(first_sample: DVec2, cell: DVec2) -> DAffine2 {
    DAffine2::from_mat2_translation(DMat2::from_diagonal(cell.with_y(-cell.y)), first_sample)
}

/// Converts GDAL's six numbers, which place the corner of the first cell, into the transform of a sample.
pub(crate) fn from_geotransform([x, a, b, y, d, e]: [f64; 6]) -> DAffine2 {
    let (along_row, along_column) = (DVec2::new(a, d), DVec2::new(b, e));
    DAffine2::from_cols(along_row, along_column, DVec2::new(x, y) + (along_row + along_column) / 2.0)
}

/// Checks a grid's size, and returns it in cells.
fn extent_of(samples: UVec2) -> Result<DVec2, String> {
    if samples.min_element() < 2 {
        return Err(format!("a surface needs at least 2 x 2 samples, not {} x {}", samples.x, samples.y));
    }
    if samples.max_element() > MAX_SIDE {
        return Err(format!(
            "its {} x {} samples are past the limit of {MAX_SIDE} a side",
            samples.x, samples.y
        ));
    }
    Ok(samples.as_dvec2() - 1.0)
}

/// Measures the basis at `point` by central differences on the ellipsoid.
fn measure_basis(crs: &Crs, to_xy: DAffine2, point: DVec2) -> Option<DMat2> {
    let enu_frame = |point| crs.enu_frame(to_xy.transform_point2(point));
    let here = enu_frame(point)?;
    let metres_per_cell = |axis: DVec2| {
        let chord = enu_frame(point + axis / 2.0)?.point - enu_frame(point - axis / 2.0)?.point;
        Some(DVec2::new(chord.dot(here.east), chord.dot(here.north)))
    };
    let basis = DMat2::from_cols(metres_per_cell(DVec2::X)?, metres_per_cell(DVec2::Y)?).inverse();
    basis.is_finite().then_some(basis)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A 101 x 101 north-up grid centred on `xy`.
    fn grid(epsg: u32, xy: DVec2, cell: f64) -> Grid {
        let crs = Crs::new(crate::geo::Definition::epsg(epsg).unwrap()).unwrap();
        let step = DVec2::new(cell, -cell);
        let to_xy = DAffine2::from_mat2_translation(DMat2::from_diagonal(step), xy - 50.0 * step);
        Grid::georeferenced(UVec2::splat(101), to_xy, crs).unwrap()
    }

    #[test]
    fn degrees_have_their_lengths_on_the_ellipsoid() {
        // At 60 degrees, one degree is 55,800 m of longitude and 111,412 m of latitude.
        let cell = grid(4326, DVec2::new(10.0, 60.0), 0.001).central_cell_m();
        assert!(cell.abs_diff_eq(DVec2::new(55.800, 111.412), 1e-3), "{cell}");
    }

    #[test]
    fn web_mercator_shrinks_with_latitude() {
        // Y is that of 60 degrees, and 111.319 units are 0.001 degrees of longitude.
        let cell = grid(3857, DVec2::new(0.0, 8_399_737.89), 111.319_49).central_cell_m();
        assert!(cell.abs_diff_eq(DVec2::new(55.800, 111.412 / 2.0), 1e-3), "{cell}");
    }

    #[test]
    fn true_north_leans_toward_the_central_meridian() {
        let zone = grid(32632, DVec2::new(500_000.0, 5_000_000.0), 30.0);
        let xy = zone.xy(zone.point(Position::LonLat(12.0, 45.0)).unwrap());
        let east_of_it = grid(32632, xy, 30.0);
        let lean_deg = |north| {
            let step = east_of_it.basis(east_of_it.centre(), north) * DVec2::Y;
            step.x.atan2(-step.y).to_degrees()
        };
        let convergence = (3f64.to_radians().tan() * 45f64.to_radians().sin()).atan().to_degrees();
        assert!((lean_deg(North::True) + convergence).abs() < 1e-3);
        assert!(lean_deg(North::Grid).abs() < 1e-9);
    }

    #[test]
    fn wgs84_positions_take_the_datum_shift() {
        // The Swiss grid's origin, whose latitude on its own datum is 146 m farther north.
        let bern = grid(21781, DVec2::new(600_000.0, 200_000.0), 1.0);
        let point = bern.point(Position::LonLat(7.438_632, 46.951_083)).unwrap();
        assert!(point.abs_diff_eq(bern.centre(), 2.0), "{point}");
    }

    #[test]
    fn western_longitudes_are_found_on_a_grid_that_counts_to_360() {
        let hawaii = grid(4326, DVec2::new(204.5, 19.5), 0.01);
        assert!(hawaii.point(Position::LonLat(-155.5, 19.5)).unwrap().abs_diff_eq(hawaii.centre(), 1e-6));
    }
}
