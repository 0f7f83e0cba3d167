//! Tests lines of sight with the skyline pass. A ray is aimed along each line, and stops at whatever first
//! raises it.

use glam::{DVec2, I64Vec2, Vec2};

use super::scene::MapScene;
use crate::Result;
use crate::frame::{Pass, Sequence, Tracer};
use crate::gpu::uniforms::Bearing;
use crate::source::Rect;

/// A shorter line cannot be blocked.
const MIN_LENGTH_M: f32 = 1e-3;
/// Tiles are selected for rays as steep downward as this.
const MIN_SLOPE: f64 = -1e3;

#[derive(Clone, Copy)]
pub(in crate::sunlight) struct SightLine {
    /// Cells per metre.
    velocity: Vec2,
    length_m: f32,
    rise_m: f32,
}

#[derive(Clone, Copy)]
pub(in crate::sunlight) enum SightOrigin {
    /// Each line starts over its own sample.
    Samples,
    /// All start over one position within the patch of a cell.
    Point(I64Vec2, DVec2),
}

impl SightLine {
    /// `cells` and `rise_m` go from the line's start to its end. `length_m` is measured on the map.
    pub fn new(cells: DVec2, length_m: f64, rise_m: f64) -> Self {
        Self { velocity: (cells / length_m).as_vec2(), length_m: length_m as f32, rise_m: rise_m as f32 }
    }

    pub fn reverse(&mut self) {
        (self.velocity, self.rise_m) = (-self.velocity, -self.rise_m);
    }

    fn bearing(&self, bend: f32) -> Bearing {
        let min_slope = self.rise_m / self.length_m - bend * self.length_m;
        let max_slope = min_slope + 1e-6 * (0.1 + min_slope.abs());
        Bearing { velocity: self.velocity, from_m: 0.0, min_slope, max_slope, foliage_gap_slope: max_slope }
    }
}

impl MapScene<'_> {
    pub(super) fn remove_blocked(
        &self,
        tracer: &mut Tracer,
        samples: Rect,
        lines: &mut [Option<SightLine>],
        (origin, above_m): (SightOrigin, f64),
        bend: f64,
    ) -> Result<()> {
        let traced = || lines.iter().map(|line| line.filter(|line| line.length_m > MIN_LENGTH_M));
        let Some(longest_m) = traced().flatten().map(|line| line.length_m).reduce(f32::max) else {
            return Ok(());
        };
        let mask = Vec::from_iter(traced().map(|line| line.is_some()));
        let rays = match origin {
            SightOrigin::Samples => self.rays_from_samples(samples, &mask)?,
            SightOrigin::Point(cell, within) => {
                self.rays_from_point((cell, within), samples.size().as_uvec2(), &mask)?
            }
        };
        let describe = |_| {
            let mut all_round = self.horizon_search_sun(0.0, MIN_SLOPE, f64::MAX)?;
            // A ray must get through the patch in which its half ends.
            all_round.reach_m =
                f64::from(longest_m) / 2.0 + 2.0 * self.ground.grid().cell_m_at(samples.centre()).length();
            let mut frame = self.frame(&rays, all_round, Pass::Skyline)?;
            let unused = Bearing::above(DVec2::X, 0.0);
            frame.bearings =
                traced().map(|line| line.map_or(unused, |line| line.bearing(bend as f32))).collect();
            (frame.uniforms.origin_lift_m, frame.uniforms.bend) = (above_m as f32, bend as f32);
            frame.features.traces_sight_lines = true;
            Ok(frame)
        };
        let results = self.trace_frame(tracer, &mut Sequence::new(1), 0, &describe)?;
        for ((line, [blocked_at_m, _]), is_traced) in lines.iter_mut().zip(results).zip(mask) {
            // The halves overlap a little, so that rounding leaves no gap between them.
            line.take_if(|line| is_traced && (0.0..=0.501 * line.length_m).contains(&blocked_at_m));
        }
        Ok(())
    }
}
