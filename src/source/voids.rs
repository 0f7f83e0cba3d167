//! Fills the voids in a terrain, each with a smooth membrane that meets the heights around its rim.
//!
//! Voids are found row by row, and each is filled as soon as it ends. Only the voids that cross the current
//! row are in memory.

use std::collections::VecDeque;
use std::ops::Range;

use glam::USizeVec2;
use rustc_hash::FxHashSet;

use super::raster::{Scratch, ValueReader};
use super::reader::HeightReader;
use super::spool::Spool;
use super::{Window, runs_of_blocks};
use crate::Result;
use crate::budget::share;
use crate::geo::Grid;
use crate::monitor::{Progress, checkpoint};

/// A void is filled only if its bounding rectangle has at most this many samples: 4,096 x 4,096.
const MAX_VOID_SAMPLES: usize = 1 << 24;
/// A void that reaches the grid's edge and covers more than this fraction of the grid is taken as sea or a
/// margin, and is not filled.
const MARGIN_SHARE: f64 = 0.01;
/// Each batch of rows is read with this many rows above it, so that a small void across its top needs no
/// further read.
const ROWS_ABOVE: usize = 8;
const MAX_BATCH_ROWS: usize = 256;
const BLOCK: USizeVec2 = USizeVec2::splat(256);

/// Wraps a reader, and supplies heights for its voids.
pub(super) struct VoidFiller<R> {
    source: R,
    /// The heights that were interpolated for voids.
    fills: Spool,
    /// The blocks of size `BLOCK` that hold any of `fills`.
    filled_blocks: FxHashSet<USizeVec2>,
    unfilled_count: usize,
    scratch: Scratch,
}

/// A 4-connected component of samples with no data.
struct Void {
    bounds: Window,
    count: usize,
    /// One of the void's samples, from which a flood fill finds the rest.
    seed: USizeVec2,
}

/// The state of a row-by-row connected-component labelling: the voids that reach the latest row.
#[derive(Default)]
struct OpenVoids {
    /// The latest row's runs of no data from left to right, each with the index of its void.
    runs: Vec<(Range<usize>, usize)>,
    voids: Vec<Void>,
}

impl<R: HeightReader> VoidFiller<R> {
    pub fn new(source: R, scratch: &Scratch, on_progress: Progress<'_>) -> Result<Self> {
        let (size, occupied) = (source.grid().samples().as_usizevec2(), source.occupied());
        // Reading a window takes about twice the memory of the window itself.
        let batch_rows = scratch.budget.capacity_for(share::VOID_SEARCH, 2 * size.x * size_of::<f32>());
        let batch_rows = batch_rows.clamp(ROWS_ABOVE, MAX_BATCH_ROWS);
        let spans = runs_of_blocks(&occupied, USizeVec2::new(1, batch_rows));
        let mut filled = Self {
            source,
            fills: Spool::new(scratch),
            filled_blocks: FxHashSet::default(),
            unfilled_count: 0,
            scratch: scratch.clone(),
        };
        let mut open = OpenVoids::default();
        for (batch, top) in (0..size.y).step_by(batch_rows).enumerate() {
            let (rows, mut loaded) = (top..(top + batch_rows).min(size.y), Vec::new());
            for columns in spans.get(&batch).into_iter().flatten() {
                let window =
                    Window { columns: columns.clone(), rows: top.saturating_sub(ROWS_ABOVE)..rows.end };
                loaded.push((filled.read_source(&window)?, window));
            }
            for row in rows.clone() {
                let ended = open.advance(row, gaps_in(row, size.x, &loaded));
                ended.into_iter().try_for_each(|void| filled.fill(void, &loaded))?;
            }
            on_progress(rows.end as f64 / size.y as f64)?;
        }
        open.advance(size.y, Vec::new()).into_iter().try_for_each(|void| filled.fill(void, &[]))?;
        Ok(filled)
    }

    fn read_source(&mut self, window: &Window) -> Result<Vec<f32>> {
        Ok(self.source.read(window)?.unwrap_or_else(|| vec![f32::NAN; window.len()]))
    }

    /// Fills one void. Only the source's own heights are used, so the order of voids makes no difference.
    fn fill(&mut self, Void { bounds, count, seed }: Void, loaded: &[(Vec<f32>, Window)]) -> Result<()> {
        let whole = Window::new(USizeVec2::ZERO, self.source.grid().samples().as_usizevec2());
        let window = bounds.grown(1).overlap(&whole).unwrap_or(whole.clone());
        let is_margin = window != bounds.grown(1) || bounds.columns.start.min(bounds.rows.start) == 0;
        if window.len() > MAX_VOID_SAMPLES || (is_margin && count as f64 > MARGIN_SHARE * whole.len() as f64)
        {
            self.unfilled_count += 1;
            return Ok(());
        }
        // The void may lie outside the source's occupied windows: between its files, or in sparse blocks.
        let blocks = bounds.blocks_touched(BLOCK);
        self.filled_blocks
            .extend(blocks.rows.flat_map(|y| blocks.columns.clone().map(move |x| USizeVec2::new(x, y))));
        let (Window { columns, rows }, width) = (&window, window.columns.len());
        let mut heights =
            match loaded.iter().find(|(_, around)| around.overlap(&window).as_ref() == Some(&window)) {
                Some((all, around)) => rows
                    .clone()
                    .flat_map(|row| &all[around.index(columns.start, row)..][..width])
                    .copied()
                    .collect(),
                None => self.read_source(&window)?,
            };
        let mut is_unvisited: Vec<_> = heights.iter().map(|height| height.is_nan()).collect();
        solve_laplace(&mut heights, width)?;

        // Other voids may reach into the window, so flood fill from the seed to store only this void's
        // samples.
        let mut pending = VecDeque::from([window.index(seed.x, seed.y)]);
        is_unvisited[pending[0]] = false;
        while let Some(index) = pending.pop_front() {
            let (x, y) = (index % width, index / width);
            let put = self.fills.put(columns.start + x, rows.start + y, heights[index]);
            put.map_err(|fault| fault.of(&self.scratch.folder))?;
            for (x, y) in [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)] {
                if x < width && y < rows.len() && std::mem::take(&mut is_unvisited[y * width + x]) {
                    pending.push_back(y * width + x);
                }
            }
        }
        Ok(())
    }
}

/// Returns the runs of no data in `row`. Everything outside the `loaded` windows has no data.
fn gaps_in(row: usize, width: usize, loaded: &[(Vec<f32>, Window)]) -> Vec<Range<usize>> {
    let (mut gaps, mut start) = (Vec::new(), 0);
    for (heights, window) in loaded {
        let heights = &heights[window.index(window.columns.start, row)..][..window.columns.len()];
        for (column, _) in window.columns.clone().zip(heights).filter(|(_, height)| !height.is_nan()) {
            gaps.extend((start < column).then_some(start..column));
            start = column + 1;
        }
    }
    gaps.extend((start < width).then_some(start..width));
    gaps
}

impl OpenVoids {
    /// Adds the `gaps` of the next row, and returns the voids that ended above that row.
    fn advance(&mut self, row: usize, gaps: Vec<Range<usize>>) -> Vec<Void> {
        let (first_new, mut voids) = (self.voids.len(), std::mem::take(&mut self.voids));
        voids.extend(gaps.iter().map(|columns| Void {
            bounds: Window { columns: columns.clone(), rows: row..row + 1 },
            count: columns.len(),
            seed: USizeVec2::new(columns.start, row),
        }));
        // This is a union-find, in which each void links to a later void that it was merged into.
        let mut links: Vec<_> = (0..voids.len()).collect();
        let root = |links: &mut [usize], mut index: usize| {
            while links[index] != index {
                links[index] = links[links[index]];
                index = links[index];
            }
            index
        };
        let mut above = &self.runs[..];
        for (new, gap) in (first_new..).zip(&gaps) {
            above = &above[above.iter().take_while(|(run, _)| run.end <= gap.start).count()..];
            for &(_, old) in above.iter().take_while(|(run, _)| run.start < gap.end) {
                let old = root(&mut links, old);
                if old != new {
                    links[old] = new;
                    voids[new] = voids[new].merged(&voids[old]);
                }
            }
        }
        self.runs =
            (first_new..).zip(gaps).map(|(new, gap)| (gap, root(&mut links, new) - first_new)).collect();
        // A void that was merged keeps its index, and its count is set to 0.
        voids
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| links[*index] != *index)
            .for_each(|(_, void)| void.count = 0);
        self.voids = voids.split_off(first_new);
        voids.retain(|void| void.count > 0);
        voids
    }
}

impl Void {
    fn merged(&self, other: &Self) -> Self {
        let around = |a: &Range<usize>, b: &Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        let (own, others) = (&self.bounds, &other.bounds);
        let bounds =
            Window { columns: around(&own.columns, &others.columns), rows: around(&own.rows, &others.rows) };
        Self { bounds, count: self.count + other.count, seed: self.seed }
    }
}

/// Replaces each NaN by solving Laplace's equation. The solution at half the resolution is the first guess,
/// and Gauss-Seidel sweeps then set each unknown to the mean of its neighbours.
fn solve_laplace(heights: &mut [f32], columns: usize) -> Result<()> {
    const SWEEPS: usize = 60;
    let rows = heights.len() / columns;
    let open: Vec<_> = (0..heights.len() as u32).filter(|&index| heights[index as usize].is_nan()).collect();
    if open.is_empty() || heights.len() == 1 {
        return Ok(());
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
    solve_laplace(&mut coarse, half)?;

    for index in open.iter().map(|&index| index as usize) {
        heights[index] = coarse[index / columns / 2 * half + index % columns / 2];
    }
    for _ in 0..SWEEPS {
        checkpoint()?;
        for index in open.iter().map(|&index| index as usize) {
            let (x, y) = (index % columns, index / columns);
            heights[index] = mean(
                [(x.wrapping_sub(1), y), (x + 1, y), (x, y.wrapping_sub(1)), (x, y + 1)]
                    .map(|(x, y)| at(heights, x, y)),
            );
        }
    }
    Ok(())
}

impl<R: HeightReader> HeightReader for VoidFiller<R> {
    fn grid(&self) -> &Grid {
        self.source.grid()
    }

    fn occupied(&self) -> Vec<Window> {
        let filled = self.filled_blocks.iter().map(|&block| Window::new(block * BLOCK, (block + 1) * BLOCK));
        self.source.occupied().into_iter().chain(filled).collect()
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        let mut heights = self.read_source(window)?;
        let fills = self.fills.read(window).map_err(|fault| fault.of(&self.scratch.folder))?;
        // `f32::max` returns whichever operand is not NaN.
        heights.iter_mut().zip(fills).for_each(|(height, fill)| *height = height.max(fill));
        Ok(Some(heights))
    }

    fn notices(&self) -> Vec<String> {
        let count = self.unfilled_count;
        let left = (count > 0)
            .then(|| format!("areas with no data that are too large to be voids are left open: {count}"));
        self.source.notices().into_iter().chain(left).collect()
    }
}
