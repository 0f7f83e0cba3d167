//! The directions to sweep in a block, and how low each one's horizon matters.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3Swizzles};

pub(in crate::sunlight) const MOST_DIRECTIONS: usize = 180;
/// Directions are whole multiples of a turn over this: 0.1°.
const MARKS: usize = 3600;
/// Under this, the sun is in much the same direction from all of a block.
const NARROW_RAD: f64 = 0.03;
/// A horizon is wanted down to this far under the lowest sun, since it is mixed with its neighbour.
const FLOOR_MARGIN_RAD: f64 = 0.1;

pub(super) struct Compass {
    /// Each direction's mark, in order, and the least elevation that matters there.
    directions: Vec<(usize, f64)>,
    /// For each mark, the last direction that is not past it.
    before: Vec<usize>,
}

/// Where an azimuth lies between two directions.
#[derive(Clone, Copy)]
pub(super) struct Between {
    pub sides: [usize; 2],
    pub toward_second: f32,
}

/// From 0 to `MARKS`.
fn mark_of(toward: DVec3) -> f64 {
    let turns = toward.x.atan2(toward.y) / TAU;
    MARKS as f64 * if turns < 0.0 { turns + 1.0 } else { turns }
}

impl Compass {
    /// `suns` are those that may be seen, from the block's centre. Elsewhere in it each is within `spread_rad`.
    ///
    /// A few days' suns get a direction each. More get those of a compass of 2° that they come near.
    pub fn new(suns: impl Iterator<Item = DVec3>, spread_rad: f64, radius_rad: f64) -> Self {
        const APART: f64 = (MARKS / MOST_DIRECTIONS) as f64;
        let [mut own, mut even] = [0, 1].map(|_| vec![f64::INFINITY; MARKS]);
        for to_sun in suns {
            let floor_rad = to_sun.z.clamp(-1.0, 1.0).asin() - spread_rad - radius_rad - FLOOR_MARGIN_RAD;
            let lower = |floors: &mut [f64], mark: f64| {
                let floor = &mut floors[mark.rem_euclid(MARKS as f64) as usize];
                *floor = floor.min(floor_rad);
            };
            let (mark, level) = (mark_of(to_sun), to_sun.xy().length());
            lower(&mut own, mark.round());
            let sideways =
                MARKS as f64 * if spread_rad < 0.9 * level { (spread_rad / level).asin() / TAU } else { 0.5 };
            for index in
                ((mark - sideways) / APART).floor() as i64..=((mark + sideways) / APART).ceil() as i64
            {
                lower(&mut even, index as f64 * APART);
            }
        }
        let [own, even] = [own, even].map(|floors| -> Vec<_> {
            floors.into_iter().enumerate().filter(|(_, floor)| floor.is_finite()).collect()
        });
        let directions = if own.len() <= MOST_DIRECTIONS && spread_rad < NARROW_RAD { own } else { even };
        let last_before = |mark| directions.partition_point(|&(at, _)| at <= mark).checked_sub(1);
        let before =
            (0..=MARKS).map(|mark| last_before(mark).unwrap_or(directions.len().saturating_sub(1))).collect();
        Self { directions, before }
    }

    /// Each direction's azimuth, and the least slope that matters there.
    pub fn directions(&self) -> impl Iterator<Item = (f64, f64)> {
        self.directions
            .iter()
            .map(|&(mark, floor_rad)| (360.0 * mark as f64 / MARKS as f64, floor_rad.max(-1.5).tan()))
    }

    /// `None` if the sun never rises.
    #[inline]
    pub fn place(&self, to_sun: DVec3) -> Option<Between> {
        let mark = mark_of(to_sun);
        let first = self.before[mark as usize];
        let (from, _) = self.directions.get(first)?;
        let second = if first + 1 < self.directions.len() { first + 1 } else { 0 };
        let turn_to = |mark: f64| mark - *from as f64 + if mark < *from as f64 { MARKS as f64 } else { 0.0 };
        let toward_second = (turn_to(mark) / turn_to(self.directions[second].0 as f64)).min(1.0) as f32;
        Some(Between { sides: [first, second], toward_second })
    }
}
