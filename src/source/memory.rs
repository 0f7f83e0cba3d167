//! Heights that a program already holds.

use std::ops::Range;

use glam::UVec2;

use super::{Source, height_or_nan};
use crate::geo::Grid;
use crate::{Error, Result};

pub(crate) struct Memory<'a> {
    grid: Grid,
    heights_m: &'a [f32],
}

impl<'a> Memory<'a> {
    pub fn new(heights_m: &'a [f32], columns: u32, cell_m: f64) -> Result<Self> {
        let count = heights_m.len();
        let rows = count
            .checked_div(columns as usize)
            .filter(|rows| rows * columns as usize == count)
            .and_then(|rows| u32::try_from(rows).ok())
            .ok_or_else(|| Error::Invalid(format!("{count} heights do not make whole rows of {columns}")))?;
        crate::error::check_range("the cell size in metres", cell_m, 1e-9..=1e7)?;
        let grid = Grid::plain(UVec2::new(columns, rows), cell_m).map_err(Error::Invalid)?;
        Ok(Self { grid, heights_m })
    }
}

impl Source for Memory<'_> {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn read(&self, columns: Range<usize>, rows: Range<usize>) -> Result<Vec<f32>> {
        let all_rows = self.heights_m.chunks(self.grid.samples().x as usize);
        let window = all_rows.take(rows.end).skip(rows.start).flat_map(|row| &row[columns.clone()]);
        Ok(window.map(|&height| height_or_nan(height.into())).collect())
    }
}
