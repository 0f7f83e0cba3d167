//! Accumulates the sunlight on a square of samples, one step at a time.

use super::groups::{GROUP_LEN, SquareHorizons, SunDisc, groups_of, round_to_int};
use crate::source::Rect;

/// The weight of a full step. Sums are integers, so they do not depend on how the samples are grouped.
pub(super) const STEP_WEIGHT: f32 = 1024.0;

/// For each sample in row-major order: the hours of sun, and the clock times of first and last light.
type SunTotals = Vec<[f32; 3]>;

pub(super) struct LightSums {
    square: Rect,
    groups: Vec<Group>,
    horizons: SquareHorizons,
    has_times: bool,
}

struct Group {
    samples: Rect,
    /// The light that reached the whole group at once.
    shared: LaneSums<1>,
    /// The further light that reached each sample.
    per_sample: LaneSums<GROUP_LEN>,
}

struct LaneSums<const N: usize> {
    weight: [i32; N],
    first: [f32; N],
    last: [f32; N],
}

impl<const N: usize> LaneSums<N> {
    const DARK: Self = Self { weight: [0; N], first: [f32::MAX; N], last: [-1.0; N] };

    #[inline(always)]
    fn add(&mut self, weights: [i32; N], clock: Option<[f32; 2]>) {
        self.weight.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
        let Some([start, end]) = clock else { return };
        for ((first, last), weight) in self.first.iter_mut().zip(&mut self.last).zip(weights) {
            *first = if weight > 0 && start < *first { start } else { *first };
            *last = if weight > 0 && end > *last { end } else { *last };
        }
    }
}

impl LightSums {
    pub fn new(square: Rect, horizons: SquareHorizons, has_times: bool) -> Self {
        let group = |samples| Group { samples, shared: LaneSums::DARK, per_sample: LaneSums::DARK };
        Self { square, groups: groups_of(square).map(group).collect(), horizons, has_times }
    }

    #[inline]
    pub fn add(&mut self, disc: SunDisc, weight: f32, clock: [f32; 2]) {
        let clock = self.has_times.then_some(clock);
        self.horizons.visit_lit(disc, |group, shade| match shade {
            None => self.groups[group].shared.add([weight as i32], clock),
            Some(shade) => self.groups[group]
                .per_sample
                .add(std::array::from_fn(|n| round_to_int(weight * shade.visibility(n))), clock),
        });
    }

    /// Returns the totals so far, and resets the sums.
    pub fn take_totals(&mut self, step_hours: f64) -> SunTotals {
        let mut totals = vec![[0.0; 3]; self.square.len()];
        for Group { samples, shared, per_sample } in &mut self.groups {
            for (n, at) in self.square.rows_of(*samples).flatten().enumerate() {
                let hours =
                    f64::from(shared.weight[0] + per_sample.weight[n]) * step_hours / f64::from(STEP_WEIGHT);
                let last = shared.last[0].max(per_sample.last[n]);
                totals[at] = [hours as f32, shared.first[0].min(per_sample.first[n]).min(last), last];
            }
            (*shared, *per_sample) = (LaneSums::DARK, LaneSums::DARK);
        }
        totals
    }
}
