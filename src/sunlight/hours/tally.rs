//! Adds up the light on a square of samples, step by step. Most steps light or darken whole *groups* of
//! 8 x 8 samples, which their least and greatest horizon tell.

use glam::I64Vec2;

use super::compass::Between;
use crate::source::Rect;

/// The weight of a whole step. Sums are integers, so they are the same in any grouping.
pub(super) const WHOLE: f32 = 1024.0;
const GROUP_SIDE: usize = 8;
const GROUP: usize = GROUP_SIDE * GROUP_SIDE;

/// Hours of sun, and the first and last light by the clock, for each sample in reading order.
pub(in crate::sunlight) type Light = Vec<[f32; 3]>;

/// The sun, with heights in the same grains of a sine as horizons.
#[derive(Clone, Copy)]
pub(super) struct Disc {
    pub between: Between,
    pub middle: f32,
    pub radius: f32,
}

pub(super) struct LightSums {
    square: Rect,
    groups: Vec<Group>,
    /// For each direction, each group's horizons.
    skylines: Vec<Vec<Skyline>>,
    has_times: bool,
}

struct Group {
    samples: Rect,
    /// What all its samples had, and what each had besides.
    shared: Sums<1>,
    own: Sums<GROUP>,
}

struct Sums<const N: usize> {
    weight: [i32; N],
    first: [f32; N],
    last: [f32; N],
}

impl<const N: usize> Sums<N> {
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

struct Skyline {
    lowest: f32,
    highest: f32,
    sines: [f32; GROUP],
}

/// Rounds a number under 2²² by making it a float whose last bit is 1. Unlike `as`, this vectorises.
#[inline(always)]
pub(super) fn nearest(value: f32) -> i32 {
    const SHIFT: f32 = 12_582_912.0;
    (value + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// The share of a disc above a line `cut` radii over its centre, within 0.003.
#[inline(always)]
fn share_above(cut: f32) -> f32 {
    let cut = if cut < 1.0 { cut } else { 1.0 };
    let cut = if cut > -1.0 { cut } else { -1.0 };
    0.5 - cut * (std::f32::consts::FRAC_2_PI - cut * cut * (0.0899 + 0.04672 * cut * cut))
}

impl LightSums {
    /// `sines` are those of `samples`, which hold `square`.
    pub fn new(square: Rect, samples: Rect, sines: &[Vec<i16>], has_times: bool) -> Self {
        let group = |samples| Group { samples, shared: Sums::DARK, own: Sums::DARK };
        let groups: Vec<_> = square.cut_from(I64Vec2::ZERO, GROUP_SIDE).map(group).collect();
        // A small group is filled up with its own samples.
        let places_of = |group: &Group| -> Vec<_> {
            let places: Vec<_> = group.samples.points().map(|sample| samples.index(sample)).collect();
            places.into_iter().cycle().take(GROUP).collect()
        };
        let places: Vec<_> = groups.iter().map(places_of).collect();
        let skyline = |all: &[i16], places: &[usize]| {
            let sines: [i16; GROUP] = std::array::from_fn(|n| all[places[n]]);
            let (lowest, highest) =
                sines.iter().fold((i16::MAX, i16::MIN), |(a, b), &sine| (a.min(sine), b.max(sine)));
            Skyline { lowest: lowest.into(), highest: highest.into(), sines: sines.map(f32::from) }
        };
        let of_direction = |all: &Vec<i16>| places.iter().map(|places| skyline(all, places)).collect();
        Self { square, groups, skylines: sines.iter().map(of_direction).collect(), has_times }
    }

    #[inline]
    pub fn add(&mut self, disc: Disc, weight: f32, clock: [f32; 2]) {
        let Between { sides: [first, second], toward_second } = disc.between;
        let sides = self.skylines[first].iter().zip(&self.skylines[second]);
        let (clock, per_radius) = (self.has_times.then_some(clock), disc.radius.recip());
        let [on_left, on_right, level] =
            [1.0 - toward_second, toward_second, disc.middle].map(|term| term * per_radius);
        let cut = |left: f32, right: f32| on_left * left + on_right * right - level;
        for (group, (left, right)) in self.groups.iter_mut().zip(sides) {
            if cut(left.highest, right.highest) <= -1.0 {
                group.shared.add([weight as i32], clock);
            } else if cut(left.lowest, right.lowest) < 1.0 {
                let lit = |n: usize| nearest(weight * share_above(cut(left.sines[n], right.sines[n])));
                group.own.add(std::array::from_fn(lit), clock);
            }
        }
    }

    /// The light so far. It then starts anew.
    pub fn take(&mut self, step_hours: f64) -> Light {
        let mut light = vec![[0.0; 3]; self.square.len()];
        for Group { samples, shared, own } in &mut self.groups {
            for (n, place) in self.square.rows_of(*samples).flatten().enumerate() {
                let hours = f64::from(shared.weight[0] + own.weight[n]) * step_hours / f64::from(WHOLE);
                let last = shared.last[0].max(own.last[n]);
                light[place] = [hours as f32, shared.first[0].min(own.first[n]).min(last), last];
            }
            (*shared, *own) = (Sums::DARK, Sums::DARK);
        }
        light
    }
}
