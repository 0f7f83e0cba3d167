//! Every sample's horizon in one direction, in time linear in the samples (Timonen and Westerholm 2010).
//!
//! Parallel *lines* cross the grid one cell apart. Each is walked back from its far end while a convex
//! hull keeps the ground that can still be a horizon. Lines miss the samples, so a sample looks at the
//! hulls on both sides of it, and only at their far ground. Its near ground is read along its own ray.

mod frame;
mod hull;
mod line;
mod near;

use glam::{DMat2, DVec2, I64Vec2};
use rayon::prelude::*;

use super::crowns::{SKY_BANDS, hidden_in, raised, sky_band};
use super::ground::Ground;
use super::rays::MapTracer;
use crate::geo::bearing;
use crate::gpu::uniforms::Bearing;
use crate::source::{Field, Rect};
use crate::{North, Result};
use frame::{GRAIN, SweepFrame};
use hull::Hull;
use line::Lines;

/// Lines, and the levels that far ground is read on, are laid out for each *block*: a square of this
/// side that is fixed on the grid. So a sample's horizon does not depend on what is mapped with it.
pub(super) const BLOCK_SIDE: usize = 1024;
/// Columns of near ground.
const NEAR: i64 = 20;

/// Some samples of one block. Its slopes and azimuths are by the block's basis.
pub(super) struct Sweep<'a> {
    ground: &'a Ground,
    pub samples: Rect,
    pub block: Rect,
    pub basis: DMat2,
    above_m: f32,
    /// Of the samples and their near ground.
    heights: Field,
    lowest_m: f32,
    has_loose_edges: bool,
}

impl<'a> Sweep<'a> {
    pub fn new(ground: &'a Ground, samples: Rect, above_m: f64, north: North) -> Result<Self> {
        let (first, last) = ground.grid().area();
        let all = Rect { first: first.as_i64vec2(), end: last.as_i64vec2() + 1 };
        let corner = samples.first.div_euclid(I64Vec2::splat(BLOCK_SIDE as i64)) * BLOCK_SIDE as i64;
        let block = Rect::square(corner, BLOCK_SIDE).overlap(all).expect("the samples are on the grid");
        let heights = ground.pyramid().bare().read(0, samples.grown(NEAR + 1))?;
        Ok(Self {
            basis: ground.grid().basis(block.centre(), north),
            above_m: above_m as f32,
            lowest_m: heights.values.iter().copied().fold(f32::MAX, f32::min),
            has_loose_edges: near::has_loose_edges(&heights),
            ground,
            samples,
            block,
            heights,
        })
    }

    /// Takes metres east and north at `point` to those by the block's basis.
    pub fn rebase(&self, point: DVec2, north: North) -> DMat2 {
        self.basis.inverse() * self.ground.grid().basis(point, north)
    }

    /// What `take` makes of the azimuth and the `slopes` of each of `directions`, which are azimuths and floors.
    /// Objects are finer than any line, so `tracer` finds the slopes that they make. All others are still swept, so
    /// that maps with and without an object differ only where it casts. Among trees, the slope is that of a wall
    /// which would hide as much of a level receiver's sky.
    pub fn each<T: Send>(
        &self,
        directions: &[(f64, f64)],
        tracer: Option<&mut MapTracer<'_>>,
        take: impl Fn(f64, Vec<f32>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Some(tracer) = tracer else {
            let swept =
                |&(azimuth_deg, floor): &(f64, f64)| Ok(take(azimuth_deg, self.slopes(azimuth_deg, floor)?));
            return directions.par_iter().with_max_len(1).map(swept).collect();
        };
        let wanted: Vec<_> =
            self.heights.cut(self.samples).values.iter().map(|height| !height.is_nan()).collect();
        let (roofs, mut taken) = (self.ground.roofs(self.samples)?, Vec::new());
        let bands = if self.ground.has_trees() { SKY_BANDS } else { 1 };
        let bearings = directions.iter().flat_map(|&(azimuth_deg, floor)| {
            let whole = Bearing::above(self.basis * bearing(azimuth_deg), floor);
            (0..bands).map(move |band| if bands == 1 { whole } else { sky_band(whole, azimuth_deg, band) })
        });
        let (bearings, mut swept, mut hidden) = (Vec::from_iter(bearings), Vec::new(), Vec::new());
        tracer.horizons_of_objects(self.samples, &wanted, &bearings, &mut |n, horizons| {
            let (azimuth_deg, floor) = directions[n / bands];
            if n % bands == 0 {
                (swept, hidden) = (self.slopes(azimuth_deg, floor)?, vec![0.0; self.samples.len()]);
            }
            for (index, [distance_m, traced]) in horizons.into_iter().enumerate() {
                let (slope, is_on_roof) = (&mut swept[index], roofs[index].is_some());
                if bands == 1 && (is_on_roof || (distance_m >= 0.0 && traced > *slope)) {
                    *slope = traced;
                } else if bands > 1 && (is_on_roof || distance_m >= 0.0) {
                    *slope = if is_on_roof { floor as f32 } else { *slope };
                    hidden[index] += hidden_in(&bearings[n], *slope, traced);
                }
            }
            if n % bands + 1 == bands {
                let slopes = swept.iter().zip(&hidden).map(|(&slope, &hidden)| raised(slope, hidden));
                taken.push(take(azimuth_deg, slopes.collect()));
            }
            Ok(())
        })?;
        Ok(taken)
    }

    /// The slope of each sample's horizon, or `floor` if that is more. A high floor spares far ground.
    fn slopes(&self, azimuth_deg: f64, floor: f64) -> Result<Vec<f32>> {
        let frame = SweepFrame::new(
            self.block.first,
            self.basis * bearing(azimuth_deg),
            self.ground.grid().bend_per_m(),
        );
        let mut near = vec![floor as f32; self.samples.len()];
        near::raise(self, &frame, &mut near);
        let mut slopes = self.far_slopes(&frame, floor, &near)?;
        slopes.iter_mut().zip(near).for_each(|(slope, near)| *slope = slope.max(near));
        Ok(slopes)
    }

    fn far_slopes(&self, frame: &SweepFrame, floor: f64, near: &[f32]) -> Result<Vec<f32>> {
        let Rect { first, end } = frame.rect(self.samples);
        let (to_slope, floor_m, sag) =
            (frame.step_m.recip() as f32, (floor * frame.step_m) as f32, frame.sag_m as f32);
        let (heights, in_heights) = (&self.heights.values[..], frame.indexer(self.heights.rect));
        let (mut slopes, in_slopes) = (vec![0.0; self.samples.len()], frame.indexer(self.samples));
        let (mut lines, mut hull) = (Lines::new(self, frame, floor)?, Hull::default());

        for line in frame.lines_over(Rect { first, end }) {
            let columns = frame.columns_beside(line, first.y..end.y);
            let columns = columns.start.max(first.x)..columns.end.min(end.x);
            if columns.is_empty() {
                continue;
            }
            let mut ahead = lines.profile(line, &columns)?.iter().rev().peekable();
            hull.clear();
            for u in columns.rev() {
                while let Some(&point) = ahead.next_if(|point| point.x >= (u + NEAR) as f32) {
                    hull.add_nearer(point);
                }
                // The line passes between two samples of this column. Each has it weighted by nearness.
                let (at, v) = (u as f32, frame.across(line, u));
                let (row, past) = (v >> GRAIN.ilog2(), (v & (GRAIN - 1)) as f32 / GRAIN as f32);
                for (row, weight) in [(row, 1.0 - past), (row + 1, past)] {
                    if (first.y..end.y).contains(&row) {
                        let eye_m = heights[in_heights(u, row)] + self.above_m - sag * at * at;
                        let rise_m = hull.steepest_from(at, eye_m) + 2.0 * sag * at;
                        let (index, slope) =
                            (in_slopes(u, row), to_slope * if rise_m > floor_m { rise_m } else { floor_m });
                        // On an even slope, the line that is uphill of the sample looks steepest where it begins. That
                        // is no summit, and the sample's own ray has the true height there.
                        slopes[index] +=
                            weight * if hull.is_nearest_steepest() { slope.min(near[index]) } else { slope };
                    }
                }
            }
        }
        Ok(slopes)
    }
}
