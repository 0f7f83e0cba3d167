//! Heights that a program already holds.

use super::{Layout, Rect, Region, Source};
use crate::{Error, Result};

pub(crate) struct Memory<'a> {
    layout: Layout,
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
        Ok(Self { layout: Layout::finite(columns, rows, cell_m)?, heights_m })
    }
}

impl Source for Memory<'_> {
    fn layout(&self) -> Result<Layout> {
        Ok(self.layout.clone())
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let all = Rect { first: Default::default(), end: self.layout.grid.samples().as_i64vec2() };
        Ok(all.rows_of(region.rect).map(|row| &self.heights_m[row]).collect::<Vec<_>>().concat())
    }
}
