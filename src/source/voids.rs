//! Closes the holes in a source, each with a membrane stretched over its rim.

use std::ops::Range;

use glam::USizeVec2;

use super::Window;
use super::files::Reader;
use super::raster::Values;
use super::spool::{Scratch, Spool};
use crate::Result;
use crate::geo::Grid;

/// The largest rectangle around a void that is filled: 4,096 x 4,096.
const MOST_SAMPLES: usize = 1 << 24;
/// A void that reaches the grid's edge and is over this share of it is the sea, or a margin.
const MARGIN_SHARE: f64 = 0.01;

pub(super) struct Filled {
    grid: Grid,
    spool: Spool,
    scratch: Scratch,
    notices: Vec<String>,
}

/// Neighbouring samples of one row that have no data.
struct Run {
    row: usize,
    columns: Range<usize>,
    /// An earlier run of the same void, or itself.
    link: usize,
}

impl Filled {
    pub fn new(mut source: impl Reader, scratch: &Scratch) -> Result<Self> {
        let mut filled = Self {
            grid: source.grid().clone(),
            spool: Spool::new(scratch),
            scratch: scratch.clone(),
            notices: Vec::new(),
        };
        let mut runs = filled.copy(&mut source)?;
        // Links only point back, so one pass takes each run to its void's first.
        for index in 0..runs.len() {
            runs[index].link = runs[runs[index].link].link;
        }
        runs.sort_by_key(|run| run.link);
        let mut left = 0;
        for void in runs.chunk_by(|a, b| a.link == b.link) {
            left += usize::from(!filled.fill(void)?);
        }
        filled.notices = source.notices();
        if left > 0 {
            filled
                .notices
                .push(format!("areas with no data that are too large to be voids are left open: {left}"));
        }
        Ok(filled)
    }

    /// Spools the source, and returns the runs that it lacks, linked where they touch.
    fn copy(&mut self, source: &mut impl Reader) -> Result<Vec<Run>> {
        let size = self.grid.samples().as_usizevec2();
        let (mut runs, mut above) = (Vec::<Run>::new(), 0..0);
        let band = self.scratch.budget.holds(1.0 / 32.0, size.x * size_of::<f32>());
        for top in (0..size.y).step_by(band) {
            let window = Window { columns: 0..size.x, rows: top..(top + band).min(size.y) };
            let heights = source.read(&window)?.unwrap_or_else(|| vec![f32::NAN; window.len()]);
            for (row, heights) in window.rows.zip(heights.chunks(size.x)) {
                let (first, mut column) = (runs.len(), 0);
                for stretch in heights.chunk_by(|a, b| a.is_nan() == b.is_nan()) {
                    let columns = column..column + stretch.len();
                    column = columns.end;
                    if stretch[0].is_nan() {
                        runs.push(Run { row, columns, link: runs.len() });
                        link_last(&mut runs, &mut above);
                    } else {
                        columns
                            .zip(stretch)
                            .try_for_each(|(column, &height)| self.put(column, row, height))?;
                    }
                }
                above = first..runs.len();
            }
        }
        Ok(runs)
    }

    fn put(&mut self, column: usize, row: usize, height: f32) -> Result<()> {
        self.spool.put(column, row, height).map_err(|fault| fault.of(&self.scratch.folder))
    }

    /// Returns whether it was small enough to fill.
    fn fill(&mut self, void: &[Run]) -> Result<bool> {
        let size = self.grid.samples().as_usizevec2();
        let first =
            void.iter().map(|run| USizeVec2::new(run.columns.start, run.row)).fold(size, USizeVec2::min);
        let end =
            void.iter().map(|run| USizeVec2::new(run.columns.end, run.row + 1)).fold(first, USizeVec2::max);
        let share =
            void.iter().map(|run| run.columns.len()).sum::<usize>() as f64 / size.element_product() as f64;
        let window = Window::new(first.saturating_sub(USizeVec2::ONE), (end + 1).min(size));
        if window.len() > MOST_SAMPLES
            || (share > MARGIN_SHARE && (first.min_element() == 0 || end.cmpeq(size).any()))
        {
            return Ok(false);
        }
        let mut heights = self.spool.read(&window).map_err(|fault| fault.of(&self.scratch.folder))?;
        stretch(&mut heights, window.columns.len());
        for run in void {
            run.columns
                .clone()
                .try_for_each(|column| self.put(column, run.row, heights[window.index(column, run.row)]))?;
        }
        Ok(true)
    }
}

/// Joins the last run to those of the row above that it touches, and drops from `above` those that
/// no later run can.
fn link_last(runs: &mut [Run], above: &mut Range<usize>) {
    let root = |runs: &mut [Run], mut index: usize| {
        while runs[index].link != index {
            runs[index].link = runs[runs[index].link].link;
            index = runs[index].link;
        }
        index
    };
    let last = runs.len() - 1;
    let columns = runs[last].columns.clone();
    above.start += runs[above.clone()].partition_point(|run| run.columns.end <= columns.start);
    for other in
        above.start..above.start + runs[above.clone()].partition_point(|run| run.columns.start < columns.end)
    {
        let (a, b) = (root(runs, other), root(runs, last));
        runs[a.max(b)].link = a.min(b);
    }
}

/// Gives each NaN the mean of its neighbours, starting from the same solved at half the resolution.
fn stretch(heights: &mut [f32], columns: usize) {
    const SWEEPS: usize = 60;
    let rows = heights.len() / columns;
    let open: Vec<_> = (0..heights.len()).filter(|&index| heights[index].is_nan()).collect();
    if open.is_empty() || heights.len() == 1 {
        return;
    }
    let mean = |samples: [Option<f32>; 4]| {
        let known = samples.into_iter().flatten().filter(|height| !height.is_nan());
        known.clone().sum::<f32>() / known.count() as f32
    };
    let at =
        |heights: &[f32], x: usize, y: usize| (x < columns && y < rows).then(|| heights[y * columns + x]);
    let half = columns.div_ceil(2);
    let block = |n: usize| {
        mean([(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| at(heights, n % half * 2 + x, n / half * 2 + y)))
    };
    let mut coarse: Vec<_> = (0..half * rows.div_ceil(2)).map(block).collect();
    stretch(&mut coarse, half);

    for &index in &open {
        heights[index] = coarse[index / columns / 2 * half + index % columns / 2];
    }
    for &index in open.iter().cycle().take(SWEEPS * open.len()) {
        let (x, y) = (index % columns, index / columns);
        heights[index] = mean(
            [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)]
                .map(|(x, y)| at(heights, x, y)),
        );
    }
}

impl Reader for Filled {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        self.spool.read(window).map(Some).map_err(|fault| fault.of(&self.scratch.folder))
    }

    fn notices(&self) -> Vec<String> {
        self.notices.clone()
    }
}
