//! The source for heights that a program already holds in a slice.

use super::{Layout, Rect, Region, Source};
use crate::{Error, Result};

pub(crate) struct MemorySource<'a> {
    layout: &'a Layout,
    /// One height for each sample, in row-major order.
    heights_m: &'a [f32],
}

impl<'a> MemorySource<'a> {
    pub fn new(heights_m: &'a [f32], layout: &'a Layout) -> Result<Self> {
        let (size, count) = (layout.finite_size()?, heights_m.len());
        if size.as_usizevec2().element_product() != count {
            return Err(Error::Invalid(format!(
                "there are {count} heights for a layout of {} x {} samples",
                size.x, size.y
            )));
        }
        Ok(Self { layout, heights_m })
    }
}

impl Source for MemorySource<'_> {
    fn layout(&self) -> Result<Layout> {
        Ok(self.layout.clone())
    }

    fn read(&self, region: &Region) -> Result<Vec<f32>> {
        let all = Rect { first: Default::default(), end: self.layout.grid.samples().as_i64vec2() };
        Ok(all.rows_of(region.rect).map(|row| &self.heights_m[row]).collect::<Vec<_>>().concat())
    }
}

/// Returns how many rows of `columns` are in `count` items, and fails if any are left over. The message calls
/// the items `noun`.
pub(crate) fn whole_rows(count: usize, columns: u32, noun: &str) -> Result<u32> {
    count
        .checked_div(columns as usize)
        .filter(|rows| rows * columns as usize == count)
        .and_then(|rows| u32::try_from(rows).ok())
        .ok_or_else(|| Error::Invalid(format!("{count} {noun} do not make whole rows of {columns}")))
}
