//! The grid as one direction sees it: turned and mirrored so that lines run toward higher `u`, and gain
//! from 0 to 1 in `v` for each. Line `j` is at `v = j` where `u` is 0.

use std::ops::{Range, RangeInclusive};

use glam::{DVec2, I64Vec2};

use crate::source::Rect;

/// Across the lines, positions are whole multiples of a cell over this. So they are exact, and a line
/// that is meant to run along a row or through corners does.
pub(super) const GRAIN: i64 = 1 << 20;

pub(super) struct SweepFrame {
    origin: I64Vec2,
    /// Steps on the grid for one of `u` and one of `v`.
    along: I64Vec2,
    aside: I64Vec2,
    /// Grains of `v` for one of `u`.
    pub gain: i64,
    /// The length of a line for one of `u`.
    pub step_m: f64,
    /// The ground at `u` is lowered by this times its square.
    pub sag_m: f64,
}

impl SweepFrame {
    /// `velocity` is in cells for each metre.
    pub fn new(origin: I64Vec2, velocity: DVec2, bend_per_m: f64) -> Self {
        let (speed, sign) = (velocity.abs(), velocity.signum().as_i64vec2());
        let (along, aside) =
            if speed.x >= speed.y { (I64Vec2::X, I64Vec2::Y) } else { (I64Vec2::Y, I64Vec2::X) };
        let gain = (speed.min_element() / speed.max_element() * GRAIN as f64).round() as i64;
        let step_m = speed.max_element().recip();
        let aside = if gain == 0 { aside } else { aside * sign };
        Self { origin, along: along * sign, aside, gain, step_m, sag_m: bend_per_m * step_m * step_m }
    }

    /// A step on the grid.
    pub fn step(&self, u: i64, v: i64) -> I64Vec2 {
        u * self.along + v * self.aside
    }

    /// Some samples of the grid, in `u` and `v`.
    pub fn rect(&self, samples: Rect) -> Rect {
        let turn = |sample: I64Vec2| I64Vec2::new(sample.dot(self.along), sample.dot(self.aside));
        let [a, b] = [samples.first, samples.end - 1].map(|sample| turn(sample - self.origin));
        Rect { first: a.min(b), end: a.max(b) + 1 }
    }

    /// From `u` and `v` to a place among `samples`.
    pub fn indexer(&self, samples: Rect) -> impl Fn(i64, i64) -> usize + use<> {
        let stride = I64Vec2::new(1, samples.size().x as i64);
        let [origin, along, aside] =
            [self.origin - samples.first, self.along, self.aside].map(|step| step.dot(stride));
        move |u, v| (origin + u * along + v * aside) as usize
    }

    /// A line's `v`, in grains.
    pub fn across(&self, line: i64, u: i64) -> i64 {
        line * GRAIN + self.gain * u
    }

    /// The lines that pass between or beside samples, which are in `u` and `v`.
    pub fn lines_over(&self, samples: Rect) -> RangeInclusive<i64> {
        let last = samples.end - 1;
        (samples.first.y * GRAIN - self.gain * last.x).div_euclid(GRAIN)
            ..=-(self.gain * samples.first.x - last.y * GRAIN).div_euclid(GRAIN)
    }

    /// Where a line is less than a cell from one of `rows`.
    pub fn columns_beside(&self, line: i64, rows: Range<i64>) -> Range<i64> {
        if self.gain == 0 {
            return if rows.contains(&line) { i64::MIN..i64::MAX } else { 0..0 };
        }
        let first_past = |grains: i64| (grains - line * GRAIN).div_euclid(self.gain) + 1;
        first_past((rows.start - 1) * GRAIN)..first_past(rows.end * GRAIN - 1)
    }
}
