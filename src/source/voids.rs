//! Fills the voids in a terrain, each with a smooth membrane that meets the heights around its rim.
//!
//! Voids are found row by row, and each is filled as soon as it ends. Only the voids that cross the current
//! row are in memory.

use std::collections::VecDeque;
use std::ops::Range;

use glam::USizeVec2;
use rustc_hash::FxHashSet;

use super::laplace::{MAX_SWEEPS, solve_laplace};
use super::raster::{Scratch, ValueReader};
use super::reader::HeightReader;
use super::spool::Spool;
use super::{Window, runs_of_blocks};
use crate::Result;
use crate::budget::share;
use crate::geo::Grid;
use crate::monitor::Progress;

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

/// Which voids are filled.
pub(super) struct VoidRule {
    /// Tells a void's samples by their value. Outside a reader's occupied windows, that is NaN.
    pub is_void: fn(f32) -> bool,
    /// A void that reaches the grid's edge is filled only if it has at most this many samples.
    pub max_edge_samples: f64,
    /// The only windows to fill, if not all.
    pub within: Option<Vec<Window>>,
}

impl VoidRule {
    /// The rule for the holes in any terrain on `grid`.
    pub fn for_holes(grid: &Grid) -> Self {
        let max_edge_samples = MARGIN_SHARE * grid.samples().as_dvec2().element_product();
        Self { is_void: f32::is_nan, max_edge_samples, within: None }
    }
}

/// Wraps a reader, and supplies heights for its voids.
pub(super) struct VoidFiller {
    source: Box<dyn HeightReader>,
    rule: VoidRule,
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

impl VoidFiller {
    pub fn new(
        source: Box<dyn HeightReader>,
        rule: VoidRule,
        scratch: &Scratch,
        on_progress: Progress<'_>,
    ) -> Result<Self> {
        let (size, occupied) = (source.grid().samples().as_usizevec2(), source.occupied());
        // Reading a window takes about twice the memory of the window itself.
        let batch_rows = scratch.budget.capacity_for(share::VOID_SEARCH, 2 * size.x * size_of::<f32>());
        let batch_rows = batch_rows.clamp(ROWS_ABOVE, MAX_BATCH_ROWS);
        let spans = runs_of_blocks(&occupied, USizeVec2::new(1, batch_rows));
        let mut filled = Self {
            source,
            rule,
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
                let ended = open.advance(row, gaps_in(row, size.x, &loaded, filled.rule.is_void));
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
        let whole = Window::whole(self.source.grid().samples());
        let window = bounds.grown(1).overlap(&whole).unwrap_or(whole.clone());
        let is_margin = window != bounds.grown(1) || bounds.columns.start.min(bounds.rows.start) == 0;
        if window.len() > MAX_VOID_SAMPLES || (is_margin && count as f64 > self.rule.max_edge_samples) {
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
        let mut is_unvisited: Vec<_> = heights.iter().copied().map(self.rule.is_void).collect();
        heights.iter_mut().filter(|height| height.is_infinite()).for_each(|height| *height = f32::NAN);
        solve_laplace(&mut heights, width, MAX_SWEEPS)?;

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

/// Returns the runs of void samples in `row`. Everything outside the `loaded` windows is NaN.
fn gaps_in(
    row: usize,
    width: usize,
    loaded: &[(Vec<f32>, Window)],
    is_void: fn(f32) -> bool,
) -> Vec<Range<usize>> {
    let (mut gaps, mut end) = (Vec::<Range<usize>>::new(), 0);
    let mut add = |run: Range<usize>, value: f32| match gaps.last_mut() {
        _ if run.is_empty() || !is_void(value) => {}
        Some(last) if last.end == run.start => last.end = run.end,
        _ => gaps.push(run),
    };
    for (heights, window) in loaded {
        add(std::mem::replace(&mut end, window.columns.end)..window.columns.start, f32::NAN);
        let heights = &heights[window.index(window.columns.start, row)..][..window.columns.len()];
        for (column, &height) in window.columns.clone().zip(heights).filter(|(_, height)| !height.is_finite())
        {
            add(column..column + 1, height);
        }
    }
    add(end..width, f32::NAN);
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

impl HeightReader for VoidFiller {
    fn grid(&self) -> &Grid {
        self.source.grid()
    }

    fn occupied(&self) -> Vec<Window> {
        let filled = self.filled_blocks.iter().map(|&block| Window::new(block * BLOCK, (block + 1) * BLOCK));
        let whole = Window::whole(self.grid().samples());
        self.source.occupied().into_iter().chain(filled.filter_map(|block| block.overlap(&whole))).collect()
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        let mut heights = self.read_source(window)?;
        let fills = self.fills.read(window).map_err(|fault| fault.of(&self.scratch.folder))?;
        let mut may_fill = vec![self.rule.within.is_none(); window.len()];
        let parts = self.rule.within.iter().flatten().filter_map(|part| part.overlap(window));
        parts.for_each(|part| window.fill(&mut may_fill, &part, true));
        for ((height, fill), may_fill) in heights.iter_mut().zip(fills).zip(may_fill) {
            *height = if may_fill && !fill.is_nan() { fill } else { *height };
        }
        Ok(Some(heights))
    }

    fn notices(&self) -> Vec<String> {
        let count = self.unfilled_count;
        let left = (count > 0)
            .then(|| format!("areas with no data that are too large to be voids are left open: {count}"));
        self.source.notices().into_iter().chain(left).collect()
    }
}
