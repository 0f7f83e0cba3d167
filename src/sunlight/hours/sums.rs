//! Accumulates the sunlight on a square of samples, one step at a time.
//!
//! Samples are taken in groups of 8 x 8. At most steps, the sun is wholly above a group's highest horizon or
//! wholly below its lowest, so the group's samples need not be tested one by one.

use glam::I64Vec2;

use super::azimuths::AzimuthBracket;
use crate::source::Rect;

/// The weight of a full step. Sums are integers, so they do not depend on how the samples are grouped.
pub(super) const STEP_WEIGHT: f32 = 1024.0;
const GROUP_SIDE: usize = 8;
const GROUP_LEN: usize = GROUP_SIDE * GROUP_SIDE;

/// For each sample in row-major order: the hours of sun, and the clock times of first and last light.
pub(in crate::sunlight) type SunTotals = Vec<[f32; 3]>;

/// The sun's disc. Its centre and radius are scaled sines of elevation, as horizons are.
#[derive(Clone, Copy)]
pub(super) struct SunDisc {
    pub bracket: AzimuthBracket,
    pub centre: f32,
    pub radius: f32,
}

pub(super) struct LightSums {
    square: Rect,
    groups: Vec<Group>,
    /// For each azimuth, the horizons of each group.
    horizons: Vec<Vec<GroupHorizons>>,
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

struct GroupHorizons {
    lowest: f32,
    highest: f32,
    sines: [f32; GROUP_LEN],
}

/// Rounds a number below 2²² in magnitude, by adding a constant that makes the float's last bit worth 1.
/// Unlike `as`, this vectorises.
#[inline(always)]
pub(super) fn round_to_int(value: f32) -> i32 {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// Returns the share of a disc above a line that is `cut` radii above its centre, to within 0.003.
#[inline(always)]
fn share_above(cut: f32) -> f32 {
    let cut = if cut < 1.0 { cut } else { 1.0 };
    let cut = if cut > -1.0 { cut } else { -1.0 };
    0.5 - cut * (std::f32::consts::FRAC_2_PI - cut * cut * (0.0899 + 0.04672 * cut * cut))
}

impl LightSums {
    /// `sines` holds the horizons of `samples` for each azimuth, and `samples` contains `square`.
    pub fn new(square: Rect, samples: Rect, sines: &[Vec<i16>], has_times: bool) -> Self {
        let group = |samples| Group { samples, shared: LaneSums::DARK, per_sample: LaneSums::DARK };
        let groups: Vec<_> = square.cut_from(I64Vec2::ZERO, GROUP_SIDE).map(group).collect();
        // A partial group is padded by repeating its own samples.
        let indices_of = |group: &Group| -> Vec<_> {
            let indices: Vec<_> = group.samples.points().map(|sample| samples.index(sample)).collect();
            indices.into_iter().cycle().take(GROUP_LEN).collect()
        };
        let indices: Vec<_> = groups.iter().map(indices_of).collect();
        let group_horizons = |all: &[i16], indices: &[usize]| {
            let sines: [i16; GROUP_LEN] = std::array::from_fn(|n| all[indices[n]]);
            let (lowest, highest) =
                sines.iter().fold((i16::MAX, i16::MIN), |(a, b), &sine| (a.min(sine), b.max(sine)));
            GroupHorizons { lowest: lowest.into(), highest: highest.into(), sines: sines.map(f32::from) }
        };
        let of_direction =
            |all: &Vec<i16>| indices.iter().map(|indices| group_horizons(all, indices)).collect();
        Self { square, groups, horizons: sines.iter().map(of_direction).collect(), has_times }
    }

    #[inline]
    pub fn add(&mut self, disc: SunDisc, weight: f32, clock: [f32; 2]) {
        let AzimuthBracket { sides: [first, second], toward_second } = disc.bracket;
        let sides = self.horizons[first].iter().zip(&self.horizons[second]);
        let (clock, per_radius) = (self.has_times.then_some(clock), disc.radius.recip());
        let [left_weight, right_weight, sun_centre] =
            [1.0 - toward_second, toward_second, disc.centre].map(|term| term * per_radius);
        let cut = |left: f32, right: f32| left_weight * left + right_weight * right - sun_centre;
        for (group, (left, right)) in self.groups.iter_mut().zip(sides) {
            if cut(left.highest, right.highest) <= -1.0 {
                group.shared.add([weight as i32], clock);
            } else if cut(left.lowest, right.lowest) < 1.0 {
                let lit = |n: usize| round_to_int(weight * share_above(cut(left.sines[n], right.sines[n])));
                group.per_sample.add(std::array::from_fn(lit), clock);
            }
        }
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
