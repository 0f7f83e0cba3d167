//! The ground along each line, read from tiles that are as coarse as shadow rays would accept.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use glam::{DVec2, Vec2};

use super::frame::{GRAIN, SweepFrame};
use super::{NEAR, Sweep};
use crate::Result;
use crate::geo::cell_size_m;
use crate::pyramid::{TILE_CELLS, TILE_SIDE, Tile, TileKey};
use crate::residency::ERROR_PER_M;
use crate::source::Rect;

const CELLS: i64 = TILE_CELLS as i64;

pub(super) struct Lines<'a> {
    sweep: &'a Sweep<'a>,
    frame: &'a SweepFrame,
    /// Metres for one of `u`, under which no horizon is wanted.
    floor_m: f64,
    /// In the order that any line meets them.
    casters: Vec<Caster>,
    points: Vec<Vec2>,
}

struct Caster {
    key: TileKey,
    /// In `u` and `v`.
    samples: Rect,
    lines: RangeInclusive<i64>,
    top_m: f32,
    /// Held from the first line that needs it to the last, however small the cache is.
    tile: Option<Arc<Tile>>,
}

impl<'a> Lines<'a> {
    pub fn new(sweep: &'a Sweep<'a>, frame: &'a SweepFrame, floor: f64) -> Result<Self> {
        let mut lines =
            Self { sweep, frame, floor_m: floor * frame.step_m, casters: Vec::new(), points: Vec::new() };
        let roots = sweep.ground.roots(sweep.block.centre());
        lines.add_casters(&roots.keys, roots.top_level)?;
        Ok(lines)
    }

    /// `keys` are siblings.
    fn add_casters(&mut self, keys: &[TileKey], top_level: i32) -> Result<()> {
        let Self { sweep, frame, .. } = *self;
        let receivers = frame.rect(sweep.samples);
        let (own_lines, (first, last)) = (frame.lines_over(receivers), sweep.block.grown(NEAR + 1).area());
        let turned = |key: &TileKey| {
            frame.rect(Rect::square(key.area().0.as_i64vec2(), (TILE_CELLS << key.level) + 1))
        };
        let mut siblings: Vec<_> = keys.iter().map(|key| (turned(key), *key)).collect();
        siblings.sort_by_key(|(samples, _)| samples.first.to_array());

        for (samples, key) in siblings {
            let lines = frame.lines_over(samples);
            let gap = DVec2::ZERO.clamp(key.area().0 - last, key.area().1 - first);
            let distance_m = (sweep.basis.inverse() * gap).length();
            let is_met = lines.start() <= own_lines.end() && lines.end() >= own_lines.start();
            if !is_met || samples.end.x <= receivers.first.x || distance_m > sweep.ground.reach_m() {
                continue;
            }
            if key.level <= top_level {
                let Some(summary) = sweep.ground.pyramid().bare().summary(key)? else { continue };
                // Where a coarse tile fills in holes, it is off by a cell.
                let outline_m =
                    f64::from(summary.has_holes) * cell_size_m(sweep.basis).max_element() * key.scale();
                if key.level == 0 || f64::from(summary.error_m).max(outline_m) < distance_m * ERROR_PER_M {
                    self.casters.push(Caster {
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

    /// Where a line crosses columns and rows, from the nearest that is far ground to one of `columns`.
    /// Heights are lowered by the sag. Lines must be asked for in order.
    pub fn profile(&mut self, line: i64, columns: &Range<i64>) -> Result<&[Vec2]> {
        let Self { sweep, frame, .. } = *self;
        // Past all eyes, a point is no horizon unless it stands higher over the floor than all before it.
        let tilt_m = self.floor_m - 2.0 * frame.sag_m * columns.end as f64;
        let over_floor_m = |height_m: f32, u: f64| f64::from(height_m) - u * (tilt_m + frame.sag_m * u);
        let [first_m, last_m] = [columns.start, columns.end].map(|u| over_floor_m(sweep.lowest_m, u as f64));
        let (mut record_m, past_eyes) = (first_m.min(last_m) as f32, (columns.end + NEAR) as f32);
        let (mut reached, sag, tilt) =
            ((columns.start + NEAR) as f32 - 0.5, frame.sag_m as f32, tilt_m as f32);

        self.points.clear();
        for caster in &mut self.casters {
            if !caster.lines.contains(&line) {
                caster.tile = None;
                continue;
            }
            let (entry, exit) = (caster.samples.first.x as f64, caster.samples.end.x as f64);
            let highest_at = (-tilt_m / (2.0 * frame.sag_m).max(1e-30)).clamp(entry, exit);
            let is_low =
                entry > f64::from(past_eyes) && over_floor_m(caster.top_m, highest_at) < f64::from(record_m);
            if is_low || exit < f64::from(reached) {
                continue;
            }
            if caster.tile.is_none() {
                caster.tile = sweep.ground.pyramid().bare().tile(caster.key)?;
            }
            caster.cross(frame, line, reached as i64 - 1, |u, height_m| {
                let point = Vec2::new(u, height_m - sag * u * u);
                let over_floor_m = point.y - tilt * u;
                if u > reached && if u < past_eyes { !height_m.is_nan() } else { over_floor_m > record_m } {
                    self.points.push(point);
                    reached = u;
                    record_m = if u < past_eyes { record_m } else { over_floor_m };
                }
            });
        }
        Ok(&self.points)
    }
}

impl Caster {
    /// Gives `u` and the height wherever a line crosses a column or row of the tile, from about `from` on.
    #[inline(always)]
    fn cross(&self, frame: &SweepFrame, line: i64, from: i64, mut visit: impl FnMut(f32, f32)) {
        let Some(tile) = &self.tile else { return };
        let (corner, level, gain) = (self.samples.first, self.key.level, frame.gain);
        // From here on, columns, rows and grains are the tile's own.
        let stride = |u, v| frame.step(u, v).dot([1, TILE_SIDE as i64].into());
        let (along, aside) = (stride(1, 0), stride(0, 1));
        let origin = TILE_SIDE as i64 + 1 - CELLS * (along.min(0) + aside.min(0));
        let start = (frame.across(line, corner.x) - corner.y * GRAIN) >> level;
        let column_at = |grains: i64| (grains - start).div_euclid(gain.max(1));
        let [entry, exit] = if gain == 0 { [0, CELLS] } else { [column_at(0), column_at(CELLS * GRAIN)] };
        let (scale, per_gain) = ((1i64 << level) as f32, (gain as f32).recip());
        let between = |at: i64, step: i64, share: f32| {
            let [first, second] = [at, at + step].map(|at| tile.samples[at as usize]);
            if share == 0.0 { first } else { first + share * (second - first) }
        };

        for column in entry.max((from - corner.x) >> level).max(0)..=exit.min(CELLS) {
            let (u, v) = ((corner.x + (column << level)) as f32, start + gain * column);
            let (row, past) = (v >> GRAIN.ilog2(), v & (GRAIN - 1));
            let at = origin + column * along + row * aside;
            if (0..=CELLS * GRAIN).contains(&v) {
                visit(u, between(at, aside, past as f32 / GRAIN as f32));
            }
            if past + gain > GRAIN && column < CELLS && (-1..CELLS).contains(&row) {
                let share = (GRAIN - past) as f32 * per_gain;
                visit(u + share * scale, between(at + aside, along, share));
            }
        }
    }
}
