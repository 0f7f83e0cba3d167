//! The `Layout` with which a source describes its grid, and the `Region`s that it is asked to read.

use glam::{DAffine2, DVec2, UVec2};

use super::field::Rect;
use super::import::parse_stated_crs;
use crate::error::check_range;
use crate::geo::{Area, Crs, Grid, north_up, plain_transform};
use crate::{Error, Result};

/// The side, in cells, of the area that the default camera frames on endless terrain.
const HOME_SIDE: f64 = 8192.0;

/// The size and place of a grid of samples, such as a [`Source`](crate::Source)'s. Columns run toward +X,
/// which is east, and rows toward -Y, which is south. Without a CRS, the ground is flat and X and Y are
/// metres.
///
/// Each step must leave a valid layout, so give the CRS last:
///
/// ```
/// use ridgelight::Layout;
///
/// let in_degrees = Layout::finite(600, 400, 1.0)?
///     .with_cell_size([0.0015, 0.001])?
///     .with_origin([7.5, 45.8])?
///     .with_crs("EPSG:4326")?;
/// # Ok::<(), ridgelight::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) grid: Grid,
    /// The lowest and highest heights that an endless source may return.
    pub(crate) range_m: [f32; 2],
    /// The area that the default camera frames, in points of the grid.
    pub(crate) home: Area,
}

impl Layout {
    /// Creates a grid of square cells whose south-west sample is at 0,0. A source with this layout is read
    /// once, on level 0, into a pyramid.
    pub fn finite(columns: u32, rows: u32, cell_m: f64) -> Result<Self> {
        check_range("the cell size in metres", cell_m, 1e-9..=1e7)?;
        let samples = UVec2::new(columns, rows);
        Grid::flat(samples, plain_transform(samples, cell_m), 1.0).map(Self::of).map_err(Error::Invalid)
    }

    /// Creates an endless grid whose column 0 and row 0 are at 0,0. A source with this layout is read on
    /// demand, on any level, and its heights must be from `lowest_m` to `highest_m`.
    pub fn endless(cell_m: f64, lowest_m: f32, highest_m: f32) -> Result<Self> {
        check_range("the cell size in metres", cell_m, 1e-9..=1e7)?;
        check_range("the lowest height", lowest_m, -1e7..=1e7)?;
        check_range("the highest height", highest_m, lowest_m..=1e7)?;
        let layout = Self { range_m: [lowest_m, highest_m], ..Self::of(Grid::endless(cell_m)) };
        Ok(layout.with_home_side(HOME_SIDE))
    }

    /// Sets the distance between a finite layout's columns and between its rows, in the unit of X and Y. The
    /// south-west sample stays where it is.
    pub fn with_cell_size(self, size: [f64; 2]) -> Result<Self> {
        size.into_iter().try_for_each(|side| check_range("the cell size", side, 1e-9..=1e7))?;
        self.placed(self.origin(), size.into(), self.grid.crs().cloned(), self.grid.unit_m())
    }

    /// Moves a finite layout so that its south-west sample is at this X and Y. That sample is the first of
    /// the last row. In an image or a GeoTIFF, it is the centre of the lower left pixel.
    pub fn with_origin(self, xy: [f64; 2]) -> Result<Self> {
        xy.into_iter().try_for_each(|at| check_range("the origin's X and Y", at, -1e12..=1e12))?;
        self.placed(xy.into(), self.cell_size(), self.grid.crs().cloned(), self.grid.unit_m())
    }

    /// Gives a finite layout a CRS, spelled as for [`Import::crs`](crate::Import::crs). The origin and the
    /// cell size keep their numbers, which are then in the CRS's unit, such as degrees. Heights are always
    /// metres.
    pub fn with_crs(self, crs: &str) -> Result<Self> {
        let stated = parse_stated_crs(crs);
        let not_understood = |why| Error::Invalid(format!("the CRS given is not understood: {why}"));
        let crs = stated.understood().map_err(not_understood)?;
        self.placed(self.origin(), self.cell_size(), crs, stated.length_unit_m.unwrap_or(1.0))
    }

    pub(crate) fn of(grid: Grid) -> Self {
        Self { home: grid.area(), grid, range_m: [f32::MIN, f32::MAX] }
    }

    /// Makes the default camera frame a square of this many cells a side, centred on column 0 and row 0.
    pub(super) fn with_home_side(self, cells: f64) -> Self {
        Self { home: (DVec2::splat(-cells / 2.0), DVec2::splat(cells / 2.0)), ..self }
    }

    /// Returns the columns and rows, and fails if the layout is endless.
    pub(crate) fn finite_size(&self) -> Result<UVec2> {
        if self.grid.is_endless() {
            return Err(Error::Invalid("this needs a finite layout, not an endless one".to_owned()));
        }
        Ok(self.grid.samples())
    }

    fn origin(&self) -> DVec2 {
        self.grid.xy(self.grid.area().1.with_x(0.0))
    }

    fn cell_size(&self) -> DVec2 {
        let steps = self.grid.transform().matrix2;
        DVec2::new(steps.x_axis.x, -steps.y_axis.y)
    }

    /// Returns a layout of the same size in another place. `unit_m` applies only if there is no CRS.
    fn placed(&self, origin: DVec2, cell: DVec2, crs: Option<Crs>, unit_m: f64) -> Result<Self> {
        let samples = self.finite_size()?;
        let to_xy = north_up(origin.with_y(origin.y + f64::from(samples.y - 1) * cell.y), cell);
        let grid = match crs {
            Some(crs) => Grid::georeferenced(samples, to_xy, crs),
            None => Grid::flat(samples, to_xy, unit_m),
        };
        grid.map(Self::of).map_err(|cause| Error::Invalid(format!("the layout is not valid: {cause}")))
    }
}

/// A rectangle of samples on one level. Level 0 has every sample, and each higher level has every second
/// sample of the level below.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub(crate) level: u32,
    pub(crate) rect: Rect,
    to_xy: DAffine2,
    /// The distance between the columns of level 0.
    cell_m: f64,
}

impl Region {
    pub(crate) fn new(grid: &Grid, level: u32, rect: Rect) -> Self {
        let to_xy = grid.transform();
        let cell_m = match grid.crs() {
            Some(_) => grid.central_cell_m().x,
            None => to_xy.matrix2.x_axis.length() * grid.unit_m(),
        };
        Self { level, rect, to_xy, cell_m }
    }

    /// Returns the region's level. Its samples are 2 to this power cells apart.
    pub fn level(&self) -> u32 {
        self.level
    }

    /// Returns the column and row of the first sample, counted in samples of the region's own level.
    pub fn first(&self) -> [i64; 2] {
        self.rect.first.into()
    }

    /// Returns the number of columns and rows.
    pub fn size(&self) -> [usize; 2] {
        self.rect.size().into()
    }

    /// Returns the distance between samples along a row. With a CRS, it is measured at the layout's centre.
    /// A source should leave out features that are much narrower than this, because they would alias.
    pub fn spacing_m(&self) -> f64 {
        self.cell_m * self.cells_per_sample()
    }

    /// Returns each sample's X and Y, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = [f64; 2]> + use<> {
        let (to_xy, scale) = (self.to_xy, self.cells_per_sample());
        self.rect.points().map(move |point| to_xy.transform_point2(point.as_dvec2() * scale).into())
    }

    fn cells_per_sample(&self) -> f64 {
        (1u64 << self.level) as f64
    }
}

/// A bound on the vertical distance between an endless source's surface on a coarse level and on level 0.
/// Rays rely on it to choose levels and to skip empty space, so a bound that is too small clips summits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "geometric error")]
pub enum Departure {
    /// The region is like any other. The bound is estimated once for each level, from scattered places and
    /// with a margin.
    Typical,
    /// The distance is at most this many metres, which may be infinite.
    AtMost(f32),
    /// The distance must be measured for this region, by reading the finer levels.
    Unknown,
}
