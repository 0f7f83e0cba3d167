//! Chooses the azimuths to sweep in a block, and the lowest horizon that matters in each.

use std::f64::consts::TAU;

use glam::{DVec3, Vec3Swizzles};

pub(in crate::sunlight) const MAX_DIRECTIONS: usize = 180;
/// Azimuths are whole numbers of ticks, and a full turn has this many. A tick is 0.1°.
const TICKS_PER_TURN: usize = 3600;
/// If the sun's direction varies by less than this across a block, each sun may get its own azimuth.
const MAX_EXACT_SPREAD_RAD: f64 = 0.03;
/// Horizons are found down to this far below the lowest sun, because each is interpolated with its neighbour.
const ELEVATION_MARGIN_RAD: f64 = 0.1;

pub(super) struct AzimuthSet {
    /// Each azimuth in ticks, ascending, with the lowest elevation that matters there, in radians.
    directions: Vec<(usize, f64)>,
    /// For each tick, the index of the last azimuth at or before it.
    before: Vec<usize>,
}

/// The two swept azimuths on either side of a direction, and the interpolation weight of the second.
#[derive(Clone, Copy)]
pub(super) struct AzimuthBracket {
    pub sides: [usize; 2],
    pub toward_second: f32,
}

/// Returns the azimuth of a direction in ticks, from 0 to `TICKS_PER_TURN`.
fn azimuth_ticks(toward: DVec3) -> f64 {
    let turns = toward.x.atan2(toward.y) / TAU;
    TICKS_PER_TURN as f64 * if turns < 0.0 { turns + 1.0 } else { turns }
}

impl AzimuthSet {
    /// `suns` are the directions, from the block's centre, of the suns that may be visible. Elsewhere in the
    /// block, each direction differs by up to `spread_rad`.
    ///
    /// If the suns are few, as over a few days, each gets its own azimuth. Otherwise the azimuths are the
    /// multiples of 2° that some sun comes near.
    pub fn new(suns: impl Iterator<Item = DVec3>, spread_rad: f64, radius_rad: f64) -> Self {
        const SPACING: f64 = (TICKS_PER_TURN / MAX_DIRECTIONS) as f64;
        let [mut per_sun, mut regular] = [0, 1].map(|_| vec![f64::INFINITY; TICKS_PER_TURN]);
        for to_sun in suns {
            let min_elevation_rad =
                to_sun.z.clamp(-1.0, 1.0).asin() - spread_rad - radius_rad - ELEVATION_MARGIN_RAD;
            let lower = |minima: &mut [f64], tick: f64| {
                let minimum = &mut minima[tick.rem_euclid(TICKS_PER_TURN as f64) as usize];
                *minimum = minimum.min(min_elevation_rad);
            };
            let (tick, horizontal) = (azimuth_ticks(to_sun), to_sun.xy().length());
            lower(&mut per_sun, tick.round());
            let sideways = TICKS_PER_TURN as f64
                * if spread_rad < 0.9 * horizontal { (spread_rad / horizontal).asin() / TAU } else { 0.5 };
            for index in
                ((tick - sideways) / SPACING).floor() as i64..=((tick + sideways) / SPACING).ceil() as i64
            {
                lower(&mut regular, index as f64 * SPACING);
            }
        }
        let [per_sun, regular] = [per_sun, regular].map(|minima| -> Vec<_> {
            minima.into_iter().enumerate().filter(|(_, minimum)| minimum.is_finite()).collect()
        });
        let directions = if per_sun.len() <= MAX_DIRECTIONS && spread_rad < MAX_EXACT_SPREAD_RAD {
            per_sun
        } else {
            regular
        };
        let last_before = |tick| directions.partition_point(|&(at, _)| at <= tick).checked_sub(1);
        let before = (0..=TICKS_PER_TURN)
            .map(|tick| last_before(tick).unwrap_or(directions.len().saturating_sub(1)))
            .collect();
        Self { directions, before }
    }

    /// Returns each azimuth in degrees, with the lowest slope that matters there.
    pub fn directions(&self) -> impl Iterator<Item = (f64, f64)> {
        self.directions.iter().map(|&(tick, min_elevation_rad)| {
            (360.0 * tick as f64 / TICKS_PER_TURN as f64, min_elevation_rad.max(-1.5).tan())
        })
    }

    /// Returns the swept azimuths on either side of `to_sun`, or `None` if there are none because the sun
    /// never rises.
    #[inline]
    pub fn bracket(&self, to_sun: DVec3) -> Option<AzimuthBracket> {
        let tick = azimuth_ticks(to_sun);
        let first = self.before[tick as usize];
        let (from, _) = self.directions.get(first)?;
        let second = if first + 1 < self.directions.len() { first + 1 } else { 0 };
        let ticks_to =
            |tick: f64| tick - *from as f64 + if tick < *from as f64 { TICKS_PER_TURN as f64 } else { 0.0 };
        let toward_second = (ticks_to(tick) / ticks_to(self.directions[second].0 as f64)).min(1.0) as f32;
        Some(AzimuthBracket { sides: [first, second], toward_second })
    }
}
