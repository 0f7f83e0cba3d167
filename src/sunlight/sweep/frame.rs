//! The sweep frame: the grid's axes, swapped and mirrored for one azimuth.
//!
//! Lines run toward higher `u`, and `v` rises by between 0 and 1 for each unit of `u`. Line `j` passes
//! through `v = j` at `u = 0`.

use std::ops::{Range, RangeInclusive};

use glam::{DVec2, I64Vec2};

use crate::source::Rect;

/// One cell, in the fixed-point units of `v`. Fixed point is exact, so a line that should run along a row or
/// through the corners of cells does so.
pub(super) const FIXED_ONE: i64 = 1 << 20;

pub(super) struct SweepFrame {
    origin: I64Vec2,
    /// The offsets on the grid for one unit of `u` and one unit of `v`.
    u_axis: I64Vec2,
    v_axis: I64Vec2,
    /// The rise in fixed-point `v` for one unit of `u`.
    pub v_per_u: i64,
    /// The distance along a line for one unit of `u`.
    pub step_m: f64,
    /// The planet's curvature lowers the ground at `u` by this times `u` squared.
    pub curvature_m: f64,
}

impl SweepFrame {
    /// `velocity` is the direction of the lines, in cells per metre.
    pub fn new(origin: I64Vec2, velocity: DVec2, curvature_per_m: f64) -> Self {
        let (speed, sign) = (velocity.abs(), velocity.signum().as_i64vec2());
        let (u_axis, v_axis) =
            if speed.x >= speed.y { (I64Vec2::X, I64Vec2::Y) } else { (I64Vec2::Y, I64Vec2::X) };
        let v_per_u = (speed.min_element() / speed.max_element() * FIXED_ONE as f64).round() as i64;
        let step_m = speed.max_element().recip();
        let v_axis = if v_per_u == 0 { v_axis } else { v_axis * sign };
        Self {
            origin,
            u_axis: u_axis * sign,
            v_axis,
            v_per_u,
            step_m,
            curvature_m: curvature_per_m * step_m * step_m,
        }
    }

    /// Converts an offset in `u` and `v` to an offset on the grid.
    pub fn grid_offset(&self, u: i64, v: i64) -> I64Vec2 {
        u * self.u_axis + v * self.v_axis
    }

    /// Converts a rectangle of the grid's samples to `u` and `v`.
    pub fn rect(&self, samples: Rect) -> Rect {
        let to_frame = |sample: I64Vec2| I64Vec2::new(sample.dot(self.u_axis), sample.dot(self.v_axis));
        let [a, b] = [samples.first, samples.end - 1].map(|sample| to_frame(sample - self.origin));
        Rect { first: a.min(b), end: a.max(b) + 1 }
    }

    /// Returns a function from `u` and `v` to the row-major index in `samples`.
    pub fn indexer(&self, samples: Rect) -> impl Fn(i64, i64) -> usize + use<> {
        let stride = I64Vec2::new(1, samples.size().x as i64);
        let [origin, u_axis, v_axis] =
            [self.origin - samples.first, self.u_axis, self.v_axis].map(|step| step.dot(stride));
        move |u, v| (origin + u * u_axis + v * v_axis) as usize
    }

    /// Returns the fixed-point `v` of a line at `u`.
    pub fn v_at(&self, line: i64, u: i64) -> i64 {
        line * FIXED_ONE + self.v_per_u * u
    }

    /// Returns the lines that pass between or beside `samples`, which are given in `u` and `v`.
    pub fn lines_over(&self, samples: Rect) -> RangeInclusive<i64> {
        let last = samples.end - 1;
        (samples.first.y * FIXED_ONE - self.v_per_u * last.x).div_euclid(FIXED_ONE)
            ..=-(self.v_per_u * samples.first.x - last.y * FIXED_ONE).div_euclid(FIXED_ONE)
    }

    /// Returns the range of `u` in which a line is less than a cell from one of `rows`.
    pub fn columns_beside(&self, line: i64, rows: Range<i64>) -> Range<i64> {
        if self.v_per_u == 0 {
            return if rows.contains(&line) { i64::MIN..i64::MAX } else { 0..0 };
        }
        let first_past = |fixed_v: i64| (fixed_v - line * FIXED_ONE).div_euclid(self.v_per_u) + 1;
        first_past((rows.start - 1) * FIXED_ONE)..first_past(rows.end * FIXED_ONE - 1)
    }
}
