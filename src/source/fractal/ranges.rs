//! The large forms: highlands and lowlands, the valleys that part them, and their ridges.

use super::Fractal;
use super::cascade::Cascade;
use super::noise::Octaves;
use crate::source::field::{Field, Rect};

/// Octaves above `scale`, which raise whole ranges and have no creases.
const UPLIFTS: u32 = 2;

pub(super) struct Ranges<'a> {
    fractal: &'a Fractal,
    pub octaves: Octaves,
    sum: Cascade,
}

impl<'a> Ranges<'a> {
    pub fn new(fractal: &'a Fractal) -> Self {
        let wavelength = fractal.scale_m / fractal.cell_m * f64::from(1 << UPLIFTS);
        let octaves = Octaves::new(fractal.seed, wavelength, fractal.octaves as u32 + UPLIFTS);
        Self { fractal, octaves, sum: Cascade::new() }
    }

    /// Heights in metres. Levels are asked for in order, from the top down.
    pub fn descend(&mut self, level: u32, rect: Rect) -> Field {
        let mut total = Field::filled(rect, 0.0);
        self.sum.descend(rect);
        self.sum.add_to(&mut total);
        if let Some(octave) = self.octaves.on(level) {
            self.add_octave(octave, &mut total);
        }
        let relief_m = self.fractal.relief_m as f32;
        total.values.iter_mut().for_each(|value| *value = relief_m * profile(*value));
        total
    }

    fn add_octave(&mut self, octave: u32, total: &mut Field) {
        let Fractal { roughness, ridges, warp, .. } = *self.fractal;
        let (mut swells, mut drifts) =
            (self.octaves.lattice(octave, 0, 1.0), self.octaves.lattice(octave, 1, 1.3));
        let reach = warp * 0.7 * self.octaves.period;
        let noise = total.rect.points().map(|point| {
            let point = point.as_dvec2();
            swells.swell(point + drifts.drift(point).as_dvec2() * reach)
        });
        let Some(finer) = octave.checked_sub(UPLIFTS) else {
            return self.sum.add_smooth(noise.map(|noise| 0.2 * noise).collect(), total);
        };
        let (amplitude, ridges) = ((0..finer).fold(1.5, |size, _| size * roughness as f32), ridges as f32);
        // High ground is rugged, and low ground is filled in.
        let weights: Vec<_> =
            total.values.iter().map(|&so_far| amplitude * (0.8 + so_far).clamp(0.25, 1.1)).collect();
        let noise: Vec<_> = noise.zip(&weights).map(|(noise, weight)| noise * weight).collect();
        let smooth =
            noise.iter().zip(weights).map(|(noise, weight)| (1.0 - ridges) * noise + ridges * 0.55 * weight);
        self.sum.add_smooth(smooth.collect(), total);
        self.sum.add_creased(noise.into_iter().map(|noise| 1.8 * ridges * noise).collect(), -1.0, total);
    }
}

/// From the sum of the octaves to a share of the relief: wide floors, and slopes that steepen upward.
fn profile(sum: f32) -> f32 {
    let soft_max = |x: f32, softness: f32| 0.5 * (x + (x * x + softness).sqrt());
    let share = soft_max(0.223 + 0.09 * sum, 0.002) + 0.32 * soft_max(sum + 0.05, 0.12);
    share - soft_max(share - 0.93, 0.004)
}
