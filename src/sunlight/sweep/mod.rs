//! Finds every sample's horizon in one azimuth, in linear time (Timonen and Westerholm 2010).
//!
//! Parallel lines cross the grid one cell apart. Each line is walked back from its far end, while a convex
//! hull keeps the ground that can still form a horizon. The lines pass between the samples, so a sample
//! interpolates between the hulls on its two sides, and uses them only for far ground. Near ground is read
//! along the sample's own ray.
//!
//! `frame` defines the coordinates of the lines, `line` reads the ground along them, `hull` keeps the convex
//! hull, and `near` handles the near ground.

mod frame;
mod hull;
mod input;
mod line;
mod near;

use glam::{DMat2, DVec2, I64Vec2};
use rayon::prelude::*;

use super::crowns::{ELEVATION_ZONES, hidden_in_zone, raised_horizon, zone_bearing};
use super::ground::Ground;
use super::rays::MapTracer;
use crate::geo::bearing;
use crate::gpu::uniforms::Bearing;
use crate::source::Rect;
use crate::{Monitor, North, Result};
use frame::{FIXED_ONE, SweepFrame};
use hull::Hull;
use input::NEAR_COLUMNS;
pub(super) use input::Sweep;
use line::LineProfiles;

/// The side of a block: a square that is fixed on the grid. Lines and the levels of far ground are chosen for
/// each block, so a sample's horizon does not depend on which other samples are mapped.
pub(super) const BLOCK_SIDE: usize = 1024;

impl<'a> Sweep<'a> {
    pub fn new(ground: &'a Ground, samples: Rect, above_m: f64, north: North) -> Result<Self> {
        let (first, last) = ground.grid().area();
        let all = Rect { first: first.as_i64vec2(), end: last.as_i64vec2() + 1 };
        let corner = samples.first.div_euclid(I64Vec2::splat(BLOCK_SIDE as i64)) * BLOCK_SIDE as i64;
        let block = Rect::square(corner, BLOCK_SIDE).overlap(all).expect("the samples are on the grid");
        let heights = ground.pyramid().bare().read(0, samples.grown(NEAR_COLUMNS + 1))?;
        Ok(Self {
            basis: ground.grid().basis(block.centre(), north),
            above_m: above_m as f32,
            lowest_m: heights.values.iter().copied().fold(f32::MAX, f32::min),
            has_dangling_edges: near::has_dangling_edges(&heights),
            ground,
            samples,
            block,
            heights,
        })
    }

    /// Returns the matrix that converts metres east and north at `point` to metres in the block's basis.
    pub fn rebase(&self, point: DVec2, north: North) -> DMat2 {
        self.basis.inverse() * self.ground.grid().basis(point, north)
    }

    /// Finds the horizons in each of `directions`, which are pairs of an azimuth and a minimum slope. Calls
    /// `convert` with each azimuth and its slopes, and returns the results in order.
    ///
    /// Objects are finer than the lines, so `tracer` finds the horizons that objects form. All other horizons
    /// are still swept, so that maps with and without an object differ only in its shadow. Among trees, the
    /// slope is that of a wall that would hide as much of a level receiver's sky.
    pub fn map_horizons<T: Send>(
        &self,
        directions: &[(f64, f64)],
        tracer: Option<&mut MapTracer<'_>>,
        convert: impl Fn(f64, Vec<f32>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let Some(tracer) = tracer else {
            let monitor = Monitor::current();
            let swept = |&(azimuth_deg, min_slope): &(f64, f64)| {
                monitor.check()?;
                Ok(convert(azimuth_deg, self.slopes(azimuth_deg, min_slope)?))
            };
            return directions.par_iter().with_max_len(1).map(swept).collect();
        };
        let mask: Vec<_> =
            self.heights.cut(self.samples).values.iter().map(|height| !height.is_nan()).collect();
        let (roofs, mut results) = (self.ground.roofs(self.samples)?, Vec::new());
        let zones = if self.ground.has_trees() { ELEVATION_ZONES } else { 1 };
        let bearings = directions.iter().flat_map(|&(azimuth_deg, min_slope)| {
            let whole = Bearing::above(self.basis * bearing(azimuth_deg), min_slope);
            (0..zones)
                .map(move |zone| if zones == 1 { whole } else { zone_bearing(whole, azimuth_deg, zone) })
        });
        let (bearings, mut swept, mut hidden) = (Vec::from_iter(bearings), Vec::new(), Vec::new());
        tracer.horizons_of_objects(self.samples, &mask, &bearings, &mut |n, horizons| {
            let (azimuth_deg, min_slope) = directions[n / zones];
            if n % zones == 0 {
                (swept, hidden) = (self.slopes(azimuth_deg, min_slope)?, vec![0.0; self.samples.len()]);
            }
            for (index, [distance_m, traced]) in horizons.into_iter().enumerate() {
                let (slope, is_on_roof) = (&mut swept[index], roofs[index].is_some());
                if zones == 1 && (is_on_roof || (distance_m >= 0.0 && traced > *slope)) {
                    *slope = traced;
                } else if zones > 1 && (is_on_roof || distance_m >= 0.0) {
                    *slope = if is_on_roof { min_slope as f32 } else { *slope };
                    hidden[index] += hidden_in_zone(&bearings[n], *slope, traced);
                }
            }
            if n % zones + 1 == zones {
                let slopes = swept.iter().zip(&hidden).map(|(&slope, &hidden)| raised_horizon(slope, hidden));
                results.push(convert(azimuth_deg, slopes.collect()));
            }
            Ok(())
        })?;
        Ok(results)
    }

    /// Returns the slope of each sample's horizon, clamped to at least `min_slope`. A higher minimum lets
    /// more far ground be skipped.
    fn slopes(&self, azimuth_deg: f64, min_slope: f64) -> Result<Vec<f32>> {
        let frame = SweepFrame::new(
            self.block.first,
            self.basis * bearing(azimuth_deg),
            self.ground.grid().curvature_per_m(),
        );
        let mut near = vec![min_slope as f32; self.samples.len()];
        near::raise_horizons(self, &frame, &mut near);
        let mut slopes = self.far_slopes(&frame, min_slope, &near)?;
        slopes.iter_mut().zip(near).for_each(|(slope, near)| *slope = slope.max(near));
        Ok(slopes)
    }

    fn far_slopes(&self, frame: &SweepFrame, min_slope: f64, near: &[f32]) -> Result<Vec<f32>> {
        let Rect { first, end } = frame.rect(self.samples);
        let (to_slope, min_rise_m, curvature) =
            (frame.step_m.recip() as f32, (min_slope * frame.step_m) as f32, frame.curvature_m as f32);
        let (heights, in_heights) = (&self.heights.values[..], frame.indexer(self.heights.rect));
        let (mut slopes, in_slopes) = (vec![0.0; self.samples.len()], frame.indexer(self.samples));
        let (mut lines, mut hull) = (LineProfiles::new(self, frame, min_slope)?, Hull::default());

        for line in frame.lines_over(Rect { first, end }) {
            let columns = frame.columns_beside(line, first.y..end.y);
            let columns = columns.start.max(first.x)..columns.end.min(end.x);
            if columns.is_empty() {
                continue;
            }
            let mut ahead = lines.profile(line, &columns)?.iter().rev().peekable();
            hull.clear();
            for u in columns.rev() {
                while let Some(&point) = ahead.next_if(|point| point.x >= (u + NEAR_COLUMNS) as f32) {
                    hull.add_nearer(point);
                }
                // The line passes between two samples of this column, and contributes to each with a linear
                // weight.
                let (at, v) = (u as f32, frame.v_at(line, u));
                let (row, fraction) =
                    (v >> FIXED_ONE.ilog2(), (v & (FIXED_ONE - 1)) as f32 / FIXED_ONE as f32);
                for (row, weight) in [(row, 1.0 - fraction), (row + 1, fraction)] {
                    if (first.y..end.y).contains(&row) {
                        let eye_m = heights[in_heights(u, row)] + self.above_m - curvature * at * at;
                        let rise_m = hull.steepest_from(at, eye_m) + 2.0 * curvature * at;
                        let (index, slope) = (
                            in_slopes(u, row),
                            to_slope * if rise_m > min_rise_m { rise_m } else { min_rise_m },
                        );
                        // On a uniform slope, the line uphill of the sample looks steepest at its nearest
                        // point. That point is no real summit, so the sample's own ray, which has the true
                        // height there, limits the slope.
                        slopes[index] +=
                            weight * if hull.is_nearest_steepest() { slope.min(near[index]) } else { slope };
                    }
                }
            }
        }
        Ok(slopes)
    }
}
