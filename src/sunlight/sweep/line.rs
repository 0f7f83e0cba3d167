//! The terrain profile along each sweep line, read from tiles as coarse as shadow rays would accept.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use glam::{DVec2, Vec2};

use super::frame::{FIXED_ONE, SweepFrame};
use super::{NEAR_COLUMNS, Sweep};
use crate::Result;
use crate::geo::cell_size_m;
use crate::pyramid::{TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::residency::SHADOW_ERROR_PER_M;
use crate::source::Rect;

const CELLS: i64 = TILE_CELLS as i64;

/// Reads the profiles of the lines of one azimuth.
pub(super) struct LineProfiles<'a> {
    sweep: &'a Sweep<'a>,
    frame: &'a SweepFrame,
    /// The lowest horizon that matters, as a rise in metres per unit of `u`.
    min_rise_m: f64,
    /// The tiles that may cast onto the samples, in the order in which any line meets them.
    casters: Vec<CasterTile>,
    points: Vec<Vec2>,
}

/// A tile that some lines cross.
struct CasterTile {
    key: TileKey,
    /// The tile's samples, in `u` and `v`.
    samples: Rect,
    lines: RangeInclusive<i64>,
    top_m: f32,
    /// The tile is held from the first line that needs it to the last, however small the cache is.
    tile: Option<Arc<Tile>>,
}

impl<'a> LineProfiles<'a> {
    pub fn new(sweep: &'a Sweep<'a>, frame: &'a SweepFrame, min_slope: f64) -> Result<Self> {
        let mut lines = Self {
            sweep,
            frame,
            min_rise_m: min_slope * frame.step_m,
            casters: Vec::new(),
            points: Vec::new(),
        };
        let roots = sweep.ground.roots(sweep.block.centre());
        lines.add_casters(&roots.keys, roots.top_level)?;
        Ok(lines)
    }

    /// Descends the quadtree from the sibling tiles `keys`, and adds the coarsest tiles that are accurate
    /// enough.
    fn add_casters(&mut self, keys: &[TileKey], top_level: i32) -> Result<()> {
        let Self { sweep, frame, .. } = *self;
        let receivers = frame.rect(sweep.samples);
        let (own_lines, (first, last)) =
            (frame.lines_over(receivers), sweep.block.grown(NEAR_COLUMNS + 1).area());
        let in_frame = |key: &TileKey| {
            frame.rect(Rect::square(key.area().0.as_i64vec2(), (TILE_CELLS << key.level) + 1))
        };
        let mut siblings: Vec<_> = keys.iter().map(|key| (in_frame(key), *key)).collect();
        siblings.sort_by_key(|(samples, _)| samples.first.to_array());

        for (samples, key) in siblings {
            let lines = frame.lines_over(samples);
            let gap = DVec2::ZERO.clamp(key.area().0 - last, key.area().1 - first);
            let distance_m = (sweep.basis.inverse() * gap).length();
            let is_crossed = lines.start() <= own_lines.end() && lines.end() >= own_lines.start();
            if !is_crossed || samples.end.x <= receivers.first.x || distance_m > sweep.ground.reach_m() {
                continue;
            }
            if key.level <= top_level {
                let Some(summary) = sweep.ground.pyramid().bare().summary(key)? else { continue };
                // A coarse tile fills in holes, so its outline may be off by one of its cells.
                let outline_m =
                    f64::from(summary.has_holes) * cell_size_m(sweep.basis).max_element() * key.scale();
                if key.level == 0
                    || f64::from(summary.error_m).max(outline_m) < distance_m * SHADOW_ERROR_PER_M
                {
                    self.casters.push(CasterTile {
                        key,
                        samples,
                        lines,
                        top_m: summary.bounds.high_m,
                        tile: None,
                    });
                    continue;
                }
            }
            self.add_casters(&key.children(), top_level)?;
        }
        Ok(())
    }

    /// Returns the points where a line crosses columns and rows, nearest first. They start where the ground
    /// becomes far ground for the first of `columns`. Heights are lowered for the planet's curvature. Lines
    /// must be requested in order.
    pub fn profile(&mut self, line: i64, columns: &Range<i64>) -> Result<&[Vec2]> {
        let Self { sweep, frame, .. } = *self;
        // Beyond all the eyes, a point can be a horizon only if it stands higher above the line of minimum
        // slope than every point before it.
        let tilt_m = self.min_rise_m - 2.0 * frame.curvature_m * columns.end as f64;
        let clearance_m = |height_m: f32, u: f64| f64::from(height_m) - u * (tilt_m + frame.curvature_m * u);
        let [first_m, last_m] = [columns.start, columns.end].map(|u| clearance_m(sweep.lowest_m, u as f64));
        let (mut max_clearance_m, past_eyes) =
            (first_m.min(last_m) as f32, (columns.end + NEAR_COLUMNS) as f32);
        let (mut reached, curvature, tilt) =
            ((columns.start + NEAR_COLUMNS) as f32 - 0.5, frame.curvature_m as f32, tilt_m as f32);

        self.points.clear();
        for caster in &mut self.casters {
            if !caster.lines.contains(&line) {
                caster.tile = None;
                continue;
            }
            let (entry, exit) = (caster.samples.first.x as f64, caster.samples.end.x as f64);
            let highest_at = (-tilt_m / (2.0 * frame.curvature_m).max(1e-30)).clamp(entry, exit);
            let is_low = entry > f64::from(past_eyes)
                && clearance_m(caster.top_m, highest_at) < f64::from(max_clearance_m);
            if is_low || exit < f64::from(reached) {
                continue;
            }
            if caster.tile.is_none() {
                caster.tile = sweep.ground.pyramid().bare().tile(caster.key)?;
            }
            caster.for_each_crossing(frame, line, reached as i64 - 1, |u, height_m| {
                let point = Vec2::new(u, height_m - curvature * u * u);
                let clearance_m = point.y - tilt * u;
                if u > reached
                    && if u < past_eyes { !height_m.is_nan() } else { clearance_m > max_clearance_m }
                {
                    self.points.push(point);
                    reached = u;
                    max_clearance_m = if u < past_eyes { max_clearance_m } else { clearance_m };
                }
            });
        }
        Ok(&self.points)
    }
}

impl CasterTile {
    /// Calls `visit` with `u` and the height wherever a line crosses a column or row of the tile, starting at
    /// about `u = from`.
    #[inline(always)]
    fn for_each_crossing(&self, frame: &SweepFrame, line: i64, from: i64, mut visit: impl FnMut(f32, f32)) {
        let Some(tile) = &self.tile else { return };
        let (corner, level, v_per_u) = (self.samples.first, self.key.level, frame.v_per_u);
        // From here on, columns, rows and fixed-point positions are in the tile's own cells.
        let stride = |u, v| frame.grid_offset(u, v).dot([1, TILE_SIDE as i64].into());
        let (u_stride, v_stride) = (stride(1, 0), stride(0, 1));
        let origin = TILE_SIDE as i64 + 1 - CELLS * (u_stride.min(0) + v_stride.min(0));
        let start = (frame.v_at(line, corner.x) - corner.y * FIXED_ONE) >> level;
        let column_at = |fixed_v: i64| (fixed_v - start).div_euclid(v_per_u.max(1));
        let [entry, exit] =
            if v_per_u == 0 { [0, CELLS] } else { [column_at(0), column_at(CELLS * FIXED_ONE)] };
        let (scale, u_per_v) = ((1i64 << level) as f32, (v_per_u as f32).recip());
        let lerp = |at: i64, step: i64, share: f32| {
            let [first, second] = [at, at + step].map(|at| tile.samples[at as usize]);
            if share == 0.0 { first } else { first + share * (second - first) }
        };

        for column in entry.max((from - corner.x) >> level).max(0)..=exit.min(CELLS) {
            let (u, v) = ((corner.x + (column << level)) as f32, start + v_per_u * column);
            let (row, fraction) = (v >> FIXED_ONE.ilog2(), v & (FIXED_ONE - 1));
            let at = origin + column * u_stride + row * v_stride;
            if (0..=CELLS * FIXED_ONE).contains(&v) {
                visit(u, lerp(at, v_stride, fraction as f32 / FIXED_ONE as f32));
            }
            if fraction + v_per_u > FIXED_ONE && column < CELLS && (-1..CELLS).contains(&row) {
                let share = (FIXED_ONE - fraction) as f32 * u_per_v;
                visit(u + share * scale, lerp(at + v_stride, u_stride, share));
            }
        }
    }
}
