//! What a source says of itself, and what it is asked for.

use glam::{DAffine2, DVec2, UVec2};

use super::field::Rect;
use crate::error::check_range;
use crate::geo::{Grid, plain_transform};
use crate::{Error, Result};

/// Cells along a side of the area that a camera frames on endless terrain.
const HOME_SIDE: f64 = 8192.0;

/// Where a [`Source`](crate::Source)'s samples lie. Columns run east and rows south, on flat ground.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(crate) grid: Grid,
    /// The lowest and highest that an endless source may give.
    pub(crate) range_m: [f32; 2],
    /// The points of the grid that a camera left to itself frames.
    pub(crate) home: (DVec2, DVec2),
}

impl Layout {
    /// A grid whose south-west sample is at 0,0. It is read once, on level 0, into a pyramid.
    pub fn finite(columns: u32, rows: u32, cell_m: f64) -> Result<Self> {
        check_range("the cell size in metres", cell_m, 1e-9..=1e7)?;
        let samples = UVec2::new(columns, rows);
        Grid::flat(samples, plain_transform(samples, cell_m), 1.0).map(Self::of).map_err(Error::Invalid)
    }

    /// A grid without end, whose column 0 and row 0 are at 0,0. It is read as it is looked at, on
    /// any level, and every height must be from `lowest_m` to `highest_m`.
    pub fn endless(cell_m: f64, lowest_m: f32, highest_m: f32) -> Result<Self> {
        check_range("the cell size in metres", cell_m, 1e-9..=1e7)?;
        check_range("the lowest height", lowest_m, -1e7..=1e7)?;
        check_range("the highest height", highest_m, lowest_m..=1e7)?;
        let layout = Self { range_m: [lowest_m, highest_m], ..Self::of(Grid::endless(cell_m)) };
        Ok(layout.with_home_side(HOME_SIDE))
    }

    pub(crate) fn of(grid: Grid) -> Self {
        Self { home: grid.area(), grid, range_m: [f32::MIN, f32::MAX] }
    }

    pub(super) fn with_home_side(self, cells: f64) -> Self {
        Self { home: (DVec2::splat(-cells / 2.0), DVec2::splat(cells / 2.0)), ..self }
    }
}

/// A rectangle of samples on one level. Level 0 has every sample, and each above has every second one.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub(crate) level: u32,
    pub(crate) rect: Rect,
    to_xy: DAffine2,
}

impl Region {
    pub(crate) fn new(grid: &Grid, level: u32, rect: Rect) -> Self {
        Self { level, rect, to_xy: grid.transform() }
    }

    /// Its samples are 2 to this power cells apart.
    pub fn level(&self) -> u32 {
        self.level
    }

    /// Its first sample's column and row, counted in samples of its own level.
    pub fn first(&self) -> [i64; 2] {
        self.rect.first.into()
    }

    /// Its columns and rows.
    pub fn size(&self) -> [usize; 2] {
        self.rect.size().into()
    }

    /// The distance between its samples. Forms much narrower than this are best left out.
    pub fn spacing_m(&self) -> f64 {
        self.to_xy.matrix2.x_axis.length() * self.scale()
    }

    /// Each sample's X and Y, in reading order.
    pub fn positions(&self) -> impl Iterator<Item = [f64; 2]> + use<> {
        let (to_xy, scale) = (self.to_xy, self.scale());
        self.rect.points().map(move |point| to_xy.transform_point2(point.as_dvec2() * scale).into())
    }

    fn scale(&self) -> f64 {
        (1u64 << self.level) as f64
    }
}

/// How far an endless source's surface over a region may be from that of level 0. Rays rely on it to
/// choose levels and to skip empty air, so too small a figure clips summits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Departure {
    /// As far as anywhere else. It is measured once for each level, at scattered places, with a margin.
    Typical,
    /// These metres at most. It may be infinite.
    AtMost(f32),
    /// It is to be measured here, by reading the levels below.
    Unknown,
}
