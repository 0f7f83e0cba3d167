//! Gives each cell of a cloud its height, and fills the gaps that are narrow enough to fill block by block.

use std::hint::select_unpredictable;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::bins::{Bins, NOT_GROUND};
use super::closing::closed;
use crate::budget::share;
use crate::geo::Grid;
use crate::monitor::Progress;
use crate::parallel::on_threads;
use crate::source::Window;
use crate::source::laplace::solve_laplace;
use crate::source::raster::{Fault, Outcome, Scratch, ValueReader};
use crate::source::reader::HeightReader;
use crate::source::spool::Spool;
use crate::{Result, lock};

/// A gap of up to this many cells across is within the survey, even where it reaches the survey's edge. Each
/// block is filled together with as many cells around it.
pub(super) const APRON: usize = 64;
/// Most gaps are a cell or two, and converge in a few sweeps.
const SWEEPS: usize = 3;
/// The working memory of one block.
const BYTES_PER_BLOCK: usize = 40 << 20;

/// The heights of a cloud. A cell is NaN outside the survey, and infinite under a wide building or wood.
pub(super) struct CloudSurface {
    grid: Grid,
    heights: Spool,
    occupied: Vec<Window>,
    /// Whether any cell is infinite, and whether any is NaN.
    pub has_wide_objects: bool,
    pub has_gaps: bool,
    scratch: Scratch,
}

pub(super) fn fill(
    bins: &Bins,
    grid: Grid,
    is_ground: bool,
    scratch: &Scratch,
    on_progress: Progress<'_>,
) -> Outcome<CloudSurface> {
    let (blocks, heights, origin) = (bins.blocks(), Mutex::new(Spool::new(scratch)), bins.extent.first());
    let threads = scratch
        .budget
        .capacity_for(share::TILES_IN_MAKING, BYTES_PER_BLOCK)
        .min(rayon::current_num_threads());
    let [with_height, under_objects] = [0, 0].map(AtomicUsize::new);
    let fill_block = |block: &Window| {
        let Some(own) = block.overlap(&bins.extent) else { return Ok(()) };
        // Every window starts on one lattice, so that neighbours have the same coarse solutions.
        let window = Window::new(own.first() / APRON * APRON, own.end()).grown(APRON);
        let cells = heights_in(bins, &window, is_ground)?;
        for row in own.rows.clone() {
            let cells = &cells[window.index(own.columns.start, row)..][..own.columns.len()];
            with_height.fetch_add(cells.iter().filter(|cell| cell.is_finite()).count(), Ordering::Relaxed);
            under_objects
                .fetch_add(cells.iter().filter(|cell| cell.is_infinite()).count(), Ordering::Relaxed);
            lock(&heights).put_row(own.columns.start - origin.x, row - origin.y, cells)?;
        }
        Outcome::Ok(())
    };
    for (done, batch) in (1..).zip(blocks.chunks(8 * threads)) {
        on_threads(threads, batch.len(), |n| {
            fill_block(&batch[n]).map_err(|fault| fault.of(&scratch.folder))
        })
        .map_err(Fault::Other)?;
        on_progress(f64::from(done) / blocks.len().div_ceil(8 * threads) as f64).map_err(Fault::Other)?;
    }
    let own = blocks.iter().filter_map(|block| block.overlap(&bins.extent));
    let occupied = own.map(|own| Window::new(own.first() - origin, own.end() - origin)).collect();
    let heights = std::mem::replace(&mut *lock(&heights), Spool::new(scratch));
    let [with_height, under_objects] = [with_height, under_objects].map(AtomicUsize::into_inner);
    let (has_wide_objects, has_gaps) = (under_objects > 0, with_height + under_objects < bins.extent.len());
    Ok(CloudSurface { grid, heights, occupied, has_wide_objects, has_gaps, scratch: scratch.clone() })
}

/// Returns the heights of `window`. They are right only from `APRON` cells inside it.
fn heights_in(bins: &Bins, window: &Window, is_ground: bool) -> Outcome<Vec<f32>> {
    let (columns, mut is_surveyed) = (window.columns.len(), vec![false; window.len()]);
    let mut heights = vec![f32::NAN; window.len()];
    if is_ground {
        heights = means_in(&bins.heights, window, &mut is_surveyed)?;
        // A lake that is filled from its banks would stand above its own surface.
        if bins.water.occupied().next().is_some() {
            let levels = means_in(&bins.water, window, &mut is_surveyed)?;
            heights
                .iter_mut()
                .zip(levels)
                .filter(|(own, _)| own.is_nan())
                .for_each(|(own, level)| *own = level);
        }
    } else {
        // `f32::max` returns whichever operand is not NaN.
        bins.heights.for_each_in(window, |index, height| heights[index] = heights[index].max(height))?;
    }

    let has_height: Vec<_> = heights.iter().map(|height| !height.is_nan()).collect();
    let is_filled = closed(&has_height, columns, APRON / 2);
    let is_surveyed = if is_ground { closed(&is_surveyed, columns, APRON / 2) } else { is_surveyed };
    solve_laplace(&mut heights, columns, SWEEPS).map_err(Fault::Other)?;
    for ((height, is_filled), is_surveyed) in heights.iter_mut().zip(is_filled).zip(is_surveyed) {
        if !is_filled {
            *height = if is_surveyed { NOT_GROUND } else { f32::NAN };
        }
    }
    Ok(heights)
}

/// Returns each cell's mean height, without the points that are `NOT_GROUND`, and marks those with any point.
fn means_in(points: &Spool, window: &Window, is_surveyed: &mut [bool]) -> Outcome<Vec<f32>> {
    let mut sums = vec![(0f64, 0u32); window.len()];
    points.for_each_in(window, |index, height| {
        let ((sum, count), counts) = (sums[index], height != NOT_GROUND);
        sums[index] = (sum + f64::from(select_unpredictable(counts, height, 0.0)), count + u32::from(counts));
        is_surveyed[index] = true;
    })?;
    Ok(sums.into_iter().map(|(sum, count)| (sum / f64::from(count)) as f32).collect())
}

impl HeightReader for CloudSurface {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn occupied(&self) -> Vec<Window> {
        self.occupied.clone()
    }

    fn read(&mut self, window: &Window) -> Result<Option<Vec<f32>>> {
        self.heights.read(window).map(Some).map_err(|fault| fault.of(&self.scratch.folder))
    }

    fn notices(&self) -> Vec<String> {
        Vec::new()
    }
}
