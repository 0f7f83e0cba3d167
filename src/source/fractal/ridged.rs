//! The fractal's base terrain: ridged, domain-warped noise that forms highlands, lowlands, valleys and
//! ridges.

use super::Fractal;
use super::noise::Octaves;
use super::octave_sum::OctaveSum;
use crate::source::field::{Field, Rect};

/// The number of octaves that are wider than `scale`. They raise whole mountain ranges, and have no creases.
const UPLIFT_OCTAVES: u32 = 2;

pub(super) struct RidgedNoise<'a> {
    fractal: &'a Fractal,
    pub octaves: Octaves,
    sum: OctaveSum,
}

impl<'a> RidgedNoise<'a> {
    pub fn new(fractal: &'a Fractal) -> Self {
        let wavelength = fractal.scale_m / fractal.cell_m * f64::from(1 << UPLIFT_OCTAVES);
        let octaves = Octaves::new(fractal.seed, wavelength, fractal.octaves as u32 + UPLIFT_OCTAVES);
        Self { fractal, octaves, sum: OctaveSum::new() }
    }

    /// Returns the heights of `rect` in metres. Call it for each level in turn, from the coarsest to the
    /// finest.
    pub fn descend(&mut self, level: u32, rect: Rect) -> Field {
        let mut total = Field::filled(rect, 0.0);
        self.sum.descend(rect);
        self.sum.add_to(&mut total);
        if let Some(octave) = self.octaves.octave_on(level) {
            self.add_octave(octave, &mut total);
        }
        let relief_m = self.fractal.relief_m as f32;
        total.values.iter_mut().for_each(|value| *value = relief_m * profile(*value));
        total
    }

    fn add_octave(&mut self, octave: u32, total: &mut Field) {
        let Fractal { roughness, ridges, warp, .. } = *self.fractal;
        let (mut height_lattice, mut warp_lattice) =
            (self.octaves.lattice(octave, 0, 1.0), self.octaves.lattice(octave, 1, 1.3));
        let warp_distance = warp * 0.7 * self.octaves.period;
        let noise = total.rect.points().map(|point| {
            let point = point.as_dvec2();
            height_lattice.gradient_noise(point + warp_lattice.value_noise(point).as_dvec2() * warp_distance)
        });
        let Some(finer) = octave.checked_sub(UPLIFT_OCTAVES) else {
            return self.sum.add_smooth(noise.map(|noise| 0.2 * noise).collect(), total);
        };
        let (amplitude, ridges) = ((0..finer).fold(1.5, |size, _| size * roughness as f32), ridges as f32);
        // Scale the octave by the height so far, so that high ground is rugged and low ground is smooth.
        let weights: Vec<_> =
            total.values.iter().map(|&so_far| amplitude * (0.8 + so_far).clamp(0.25, 1.1)).collect();
        let noise: Vec<_> = noise.zip(&weights).map(|(noise, weight)| noise * weight).collect();
        let smooth =
            noise.iter().zip(weights).map(|(noise, weight)| (1.0 - ridges) * noise + ridges * 0.55 * weight);
        self.sum.add_smooth(smooth.collect(), total);
        self.sum.add_creased(noise.into_iter().map(|noise| 1.8 * ridges * noise).collect(), -1.0, total);
    }
}

/// Maps the sum of the octaves to a fraction of the relief. The curve gives wide valley floors, and slopes
/// that steepen upward.
fn profile(sum: f32) -> f32 {
    let soft_max = |x: f32, softness: f32| 0.5 * (x + (x * x + softness).sqrt());
    let share = soft_max(0.223 + 0.09 * sum, 0.002) + 0.32 * soft_max(sum + 0.05, 0.12);
    share - soft_max(share - 0.93, 0.004)
}
