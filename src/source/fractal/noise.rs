//! Random fields on the samples of one level.
//!
//! They use only arithmetic that IEEE 754 fixes to the bit, so a seed is the same terrain on every machine.

use glam::{DVec2, I64Vec2, Vec2};

const CORNERS: [I64Vec2; 4] = [I64Vec2::ZERO, I64Vec2::X, I64Vec2::Y, I64Vec2::ONE];

/// A series of octaves, each born on the level where its wavelength is from 4 to 8 samples.
#[derive(Clone, Copy)]
pub(super) struct Octaves {
    pub top_level: u32,
    /// Each octave's wavelength in the samples of its own level.
    pub period: f64,
    count: u32,
    seed: u64,
}

impl Octaves {
    /// `wavelength` is the first octave's, in cells of level 0.
    pub fn new(seed: u64, wavelength: f64, count: u32) -> Self {
        let level = ((wavelength / 4.0) as u64).checked_ilog2();
        let top_level = level.unwrap_or(0);
        Self {
            top_level,
            period: wavelength / (1u64 << top_level) as f64,
            count: level.map_or(0, |_| count),
            seed,
        }
    }

    /// The number of the octave that is born on `level`.
    pub fn on(self, level: u32) -> Option<u32> {
        self.top_level.checked_sub(level).filter(|&octave| octave < self.count)
    }

    /// `part` tells apart the lattices of one octave, and `spacing` is in its wavelengths.
    pub fn lattice(self, octave: u32, part: u32, spacing: f64) -> NoiseLattice {
        let seed = scramble(self.seed ^ scramble(u64::from(octave) << 32 | u64::from(part)));
        let (turn, shift) = (pair_from(seed).as_dvec2(), pair_from(seed >> 32).as_dvec2());
        let axis = (turn + 1e-6) / (turn + 1e-6).length();
        NoiseLattice {
            seed,
            axis,
            per_sample: 1.0 / (self.period * spacing),
            shift,
            cell: I64Vec2::MIN,
            hashes: [0; 4],
        }
    }
}

/// A random value at each point of a square lattice, turned so that no two octaves line up.
pub(super) struct NoiseLattice {
    seed: u64,
    axis: DVec2,
    per_sample: f64,
    shift: DVec2,
    /// The latest cell and its corners' hashes, since the next sample is likely in it too.
    cell: I64Vec2,
    hashes: [u64; 4],
}

impl NoiseLattice {
    /// The sum over the four corners around `point` of `term`, which takes a corner's hash and the
    /// way from it to the point. Each is weighted by its nearness.
    #[inline(always)]
    fn blend(&mut self, point: DVec2, term: impl Fn(u64, Vec2) -> Vec2) -> Vec2 {
        let at = self.axis.rotate(point) * self.per_sample + self.shift;
        let cell = crate::geo::cell_of(at);
        if cell != self.cell {
            (self.cell, self.hashes) = (cell, CORNERS.map(|corner| hash(self.seed, cell + corner)));
        }
        let within = (at - cell.as_dvec2()).as_vec2();
        let share = within * within * (3.0 - 2.0 * within);
        let term = |n: usize| term(self.hashes[n], within - CORNERS[n].as_vec2());
        let mix = |a: Vec2, b: Vec2, share: f32| a + (b - a) * share;
        mix(mix(term(0), term(1), share.x), mix(term(2), term(3), share.x), share.y)
    }

    /// Gradient noise, from about -1 to 1.
    #[inline]
    pub fn swell(&mut self, point: DVec2) -> f32 {
        2.0 * self.blend(point, |hash, from_corner| pair_from(hash) * from_corner).element_sum()
    }

    /// A smooth vector field, from -1 to 1 each way.
    #[inline]
    pub fn drift(&mut self, point: DVec2) -> Vec2 {
        self.blend(point, |hash, _| pair_from(hash))
    }

    /// The cosine and sine of a wave that travels along the unit vector `across`, one period to a
    /// cell of the lattice. Its phase slips from cell to cell, so that stripes fork and end.
    #[inline]
    pub fn stripes(&mut self, point: DVec2, across: Vec2) -> Vec2 {
        let across = self.axis.as_vec2().rotate(across);
        let wave = self.blend(point, |hash, from_corner| {
            let turns = from_corner.dot(across) + pair_from(hash).x;
            Vec2::new(sine(turns + 0.25), sine(turns))
        });
        wave / wave.length().max(0.45)
    }
}

/// Two parabolas, within 6% of the sine of a few turns.
#[inline(always)]
fn sine(turns: f32) -> f32 {
    // Adding this leaves no bits for a fraction.
    const ROUNDER: f32 = 12_582_912.0;
    let rest = turns - ((turns + ROUNDER) - ROUNDER);
    rest * (8.0 - 16.0 * rest.abs())
}

/// From -1 to 1 each way, out of the low 32 bits.
#[inline(always)]
fn pair_from(hash: u64) -> Vec2 {
    Vec2::new(f32::from(hash as i16), f32::from((hash >> 16) as i16)) / 32768.0
}

#[inline]
pub(crate) fn hash(seed: u64, point: I64Vec2) -> u64 {
    let spread = |coordinate: i64, odd: u64| (coordinate as u64).wrapping_mul(odd);
    scramble(
        seed ^ spread(point.x, 0xd1b5_4a32_d192_ed03).wrapping_add(spread(point.y, 0xabc9_8388_fb8f_ac03)),
    )
}

/// SplitMix64's output function.
#[inline]
fn scramble(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
