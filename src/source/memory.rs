//! Heights that a program already holds.

use glam::UVec2;

use super::{Source, Window, height_or_nan};
use crate::error::check_range;
use crate::geo::{Grid, plain_transform};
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
        check_range("the cell size in metres", cell_m, 1e-9..=1e7)?;
        let samples = UVec2::new(columns, rows);
        let grid = Grid::flat(samples, plain_transform(samples, cell_m), 1.0).map_err(Error::Invalid)?;
        Ok(Self { grid, heights_m })
    }
}

impl Source for Memory<'_> {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        let rows = self
            .heights_m
            .chunks(self.grid.samples().x as usize)
            .take(window.rows.end)
            .skip(window.rows.start);
        Ok(Some(
            rows.flat_map(|row| &row[window.columns.clone()])
                .map(|&height| height_or_nan(height.into()))
                .collect(),
        ))
    }

    fn notices(&self) -> Vec<String> {
        Vec::new()
    }
}
