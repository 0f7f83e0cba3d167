//! Noise functions on the samples of one level.
//!
//! They use only operations that IEEE 754 defines to the bit, so a seed gives the same terrain on every
//! machine.

use glam::{DVec2, I64Vec2, Vec2};

const CORNERS: [I64Vec2; 4] = [I64Vec2::ZERO, I64Vec2::X, I64Vec2::Y, I64Vec2::ONE];

/// A series of octaves. Each is added on the level where its wavelength is from 4 to 8 samples.
#[derive(Clone, Copy)]
pub(super) struct Octaves {
    pub top_level: u32,
    /// The wavelength of every octave, in samples of that octave's own level.
    pub period: f64,
    count: u32,
    seed: u64,
}

impl Octaves {
    /// `wavelength` is that of the first octave, in cells of level 0.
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

    /// Returns the index of the octave that is added on `level`, if there is one.
    pub fn octave_on(self, level: u32) -> Option<u32> {
        self.top_level.checked_sub(level).filter(|&octave| octave < self.count)
    }

    /// Returns a lattice for `octave`. Each `part` gives an independent lattice, and `spacing` is in
    /// wavelengths.
    pub fn lattice(self, octave: u32, part: u32, spacing: f64) -> NoiseLattice {
        let seed = splitmix64(self.seed ^ splitmix64(u64::from(octave) << 32 | u64::from(part)));
        let (direction, shift) = (pair_from(seed).as_dvec2(), pair_from(seed >> 32).as_dvec2());
        let axis = (direction + 1e-6) / (direction + 1e-6).length();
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

/// A square lattice with a random value at each point. It is rotated at random, so that no two octaves line
/// up.
pub(super) struct NoiseLattice {
    seed: u64,
    axis: DVec2,
    per_sample: f64,
    shift: DVec2,
    /// The latest cell and the hashes of its corners, cached because the next sample is likely to be in it
    /// too.
    cell: I64Vec2,
    hashes: [u64; 4],
}

impl NoiseLattice {
    /// Interpolates `term` between the four lattice corners around `point`, with smoothstep weights. `term`
    /// takes a corner's hash, and the offset from that corner to the point.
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

    /// Returns gradient noise, from about -1 to 1.
    #[inline]
    pub fn gradient_noise(&mut self, point: DVec2) -> f32 {
        2.0 * self.blend(point, |hash, from_corner| pair_from(hash) * from_corner).element_sum()
    }

    /// Returns two channels of value noise, each from -1 to 1.
    #[inline]
    pub fn value_noise(&mut self, point: DVec2) -> Vec2 {
        self.blend(point, |hash, _| pair_from(hash))
    }

    /// Returns the cosine and sine of a wave that travels along the unit vector `across`, with one period for
    /// each lattice cell. The phase shifts from cell to cell, so that the stripes fork and end.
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

/// Approximates the sine of a small number of `turns` with two parabolas, to within 6%.
#[inline(always)]
fn sine(turns: f32) -> f32 {
    // Adding this leaves no bits for a fraction, so adding and subtracting it rounds to a whole number.
    const ROUNDER: f32 = 12_582_912.0;
    let rest = turns - ((turns + ROUNDER) - ROUNDER);
    rest * (8.0 - 16.0 * rest.abs())
}

/// Returns two numbers from -1 to 1, made from the low 32 bits of `hash`.
#[inline(always)]
fn pair_from(hash: u64) -> Vec2 {
    Vec2::new(f32::from(hash as i16), f32::from((hash >> 16) as i16)) / 32768.0
}

#[inline]
pub(crate) fn hash(seed: u64, point: I64Vec2) -> u64 {
    let spread = |coordinate: i64, odd: u64| (coordinate as u64).wrapping_mul(odd);
    splitmix64(
        seed ^ spread(point.x, 0xd1b5_4a32_d192_ed03).wrapping_add(spread(point.y, 0xabc9_8388_fb8f_ac03)),
    )
}

/// SplitMix64's output function.
#[inline]
fn splitmix64(word: u64) -> u64 {
    let word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}
