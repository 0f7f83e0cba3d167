//! Sorts the points of a cloud into cells, in one pass and in bounded memory.

use std::hint::select_unpredictable;
use std::ops::ControlFlow;
use std::path::PathBuf;

use glam::{DVec2, I64Vec2, USizeVec2, Vec3Swizzles};

use crate::budget::share;
use crate::geo::{Area, MAX_SIDE, widened};
use crate::monitor::Progress;
use crate::source::Window;
use crate::source::formats::las::LasFile;
use crate::source::raster::{Fault, Scratch};
use crate::source::spool::Spool;
use crate::{Error, Result};

/// Stands for the height of a point that only shows that its cell was surveyed.
pub(super) const NOT_GROUND: f32 = f32::INFINITY;
/// The side of the blocks in which cells are given their heights.
const BLOCK: usize = 1024;
/// The column and row of the first point. A header's bounds may be wrong, so the grid can grow from there in
/// every direction.
const MIDDLE: i64 = 1 << 24;
const BATCH_BYTES_PER_THREAD: usize = 8 << 20;
/// The blocks that have points may always have this many cells, and beyond that this many for each point.
const ALWAYS_ALLOWED_CELLS: u64 = 1 << 27;
const MAX_CELLS_PER_POINT: u64 = 400;

pub(super) struct Bins {
    /// Each point's height, in its cell.
    pub heights: Spool,
    /// The heights of the points on water, if only the ground is wanted.
    pub water: Spool,
    /// The cells from the first that has a point to the last.
    pub extent: Window,
    /// The extent of each file, counted from the first cell of `extent`.
    pub covered: Vec<Window>,
    cell: f64,
    /// The multiples of `cell` at which column 0 starts, and at which row 0 does. Rows run south.
    origin: I64Vec2,
    stray_count: u64,
    /// The names of the files that have points, but none on the ground or on water.
    unclassified: Vec<PathBuf>,
}

impl Bins {
    /// Bins the points that lie in `kept`, into cells whose edges are multiples of `cell`.
    pub fn of(
        files: &[LasFile],
        cell: f64,
        kept: Option<Area>,
        is_ground: bool,
        scratch: &Scratch,
        on_progress: Progress<'_>,
    ) -> Result<Self> {
        let (mut heights, mut origin, mut extents) = (Spool::new(scratch), None, Vec::new());
        let (mut water, mut unclassified) = (Spool::new(scratch), Vec::new());
        let (total, mut done) = (files.iter().map(|las| las.point_count).sum::<u64>(), 0);
        let (mut stray_count, mut kept_count) = (0, 0);
        let batch_bytes = (scratch.budget.bytes_for(share::TILES_IN_MAKING) / 3)
            .min(BATCH_BYTES_PER_THREAD * rayon::current_num_threads());
        let (kept, too_wide) = (kept.unwrap_or((DVec2::MIN, DVec2::MAX)), too_wide(cell));
        let is_in = |xy: DVec2, (min, max): Area| (xy.cmpge(min) & xy.cmple(max)).all();
        for las in files {
            let (stated, mut first, mut last) =
                (widened(las.bounds, DVec2::splat(cell)), USizeVec2::MAX, USizeVec2::ZERO);
            let mut has_heights = false;
            let read = las.for_each_batch(batch_bytes, |records| {
                let points = las.points_in(records);
                done += points.len() as u64;
                for point in points.flatten().filter(|point| is_in(point.position.xy(), kept)) {
                    let multiples = floor(point.position.xy() / cell);
                    let origin = *origin.get_or_insert_with(|| origin_near(multiples));
                    let at = I64Vec2::new(multiples.x - origin.x, origin.y - multiples.y);
                    if (at - MIDDLE).abs().max_element() > MIDDLE / 2 {
                        return Err(too_wide.as_str().into());
                    }
                    let (at, counts) = (at.as_usizevec2(), point.is_ground | !is_ground);
                    heights.put(
                        at.x,
                        at.y,
                        select_unpredictable(counts, point.position.z as f32, NOT_GROUND),
                    )?;
                    if point.is_water && is_ground {
                        water.put(at.x, at.y, point.position.z as f32)?;
                        has_heights = true;
                    }
                    (first, last, has_heights) = (first.min(at), last.max(at), has_heights | counts);
                    stray_count += u64::from(!is_in(point.position.xy(), stated));
                    kept_count += 1;
                }
                on_progress(done as f64 / total as f64).map_err(Fault::Other)?;
                Ok(ControlFlow::Continue(()))
            });
            read.map_err(|fault| fault.of(&las.file.path))?;
            if first.cmple(last).all() {
                extents.push(Window::new(first, last + 1));
                unclassified.extend((!has_heights).then(|| las.file.name()));
            }
        }

        let refuse = |cause: &str| Err(Error::read(&files[0].file.path, cause));
        let around = |a: Window, b: Window| Window::new(a.first().min(b.first()), a.end().max(b.end()));
        let Some((extent, origin)) = extents.iter().cloned().reduce(around).zip(origin) else {
            return refuse("all its points are noise, withheld or outside --crop");
        };
        if unclassified.len() == extents.len() {
            return refuse(
                "none of its points is of class 2, the ground; classify it first, as PDAL's filters.smrf does",
            );
        }
        if (extent.end() - extent.first()).max_element() > MAX_SIDE as usize {
            return refuse(&too_wide);
        }
        if (extent.end() - extent.first()).min_element() < 2 {
            return refuse(&format!(
                "its points span fewer than 2 x 2 cells of {cell}; --cell-size makes them smaller"
            ));
        }
        let covered =
            extents.iter().map(|own| Window::new(own.first() - extent.first(), own.end() - extent.first()));
        let bins = Self {
            heights,
            water,
            covered: covered.collect(),
            extent,
            cell,
            origin,
            stray_count,
            unclassified,
        };
        if (bins.blocks().len() * BLOCK * BLOCK) as u64
            > ALWAYS_ALLOWED_CELLS.max(MAX_CELLS_PER_POINT * kept_count)
        {
            return refuse(&format!(
                "its points are far too few for cells of {cell}, or it is damaged; --cell-size makes them larger"
            ));
        }
        Ok(bins)
    }

    /// The blocks of cells that have points, in row-major order.
    pub fn blocks(&self) -> Vec<Window> {
        let mut all: Vec<_> =
            self.heights.occupied().map(|part| part.first() / BLOCK).map(|at| (at.y, at.x)).collect();
        all.sort_unstable();
        all.dedup();
        all.into_iter()
            .map(|(y, x)| USizeVec2::new(x, y) * BLOCK)
            .map(|first| Window::new(first, first + BLOCK))
            .collect()
    }

    /// The X,Y of the centre of the first cell of `extent`.
    pub fn north_west(&self) -> DVec2 {
        (self.origin.as_dvec2() + self.extent.first().as_dvec2() * DVec2::new(1.0, -1.0) + 0.5) * self.cell
    }

    pub fn notices(&self) -> Vec<String> {
        let count = self.stray_count;
        let stray = format!(
            "{count} points lie outside the bounds that their header states, so a file may be damaged"
        );
        let unclassified = self.unclassified.first().map(|name| {
            let (name, count) = (name.display(), self.unclassified.len());
            format!("no point is of class 2 in {count} of the files, such as {name}, so the ground there is only interpolated")
        });
        unclassified.into_iter().chain((count > 0).then_some(stray)).collect()
    }
}

/// An origin that puts the cell at these `multiples` near the `MIDDLE`. It is on the lattice of blocks, so
/// that the heights do not depend on which point comes first.
fn origin_near(multiples: I64Vec2) -> I64Vec2 {
    (multiples & !(BLOCK as i64 - 1)) + I64Vec2::new(-MIDDLE, MIDDLE)
}

/// Rounds down, without the call into the maths library that `f64::floor` is on a plain x86-64.
#[inline]
fn floor(values: DVec2) -> I64Vec2 {
    let towards_zero = values.clamp(DVec2::splat(-1e15), DVec2::splat(1e15)).as_i64vec2();
    towards_zero - I64Vec2::from(values.cmplt(towards_zero.as_dvec2()))
}

fn too_wide(cell: f64) -> String {
    format!(
        "its points span over {MAX_SIDE} cells of {cell}, which is the limit; --cell-size makes them larger, and \
         --crop leaves out stray points"
    )
}
