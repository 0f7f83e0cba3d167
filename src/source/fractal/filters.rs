//! Filters on the fractal's heights: smoothing, terraces and erosion gullies.

use glam::Vec2;

use super::noise::Octaves;
use super::octave_sum::OctaveSum;
use crate::geo::cell_of;
use crate::source::field::Field;

/// The largest smoothing radius, in cells.
pub(in crate::source) const MAX_RADIUS: f64 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::source) enum Filter {
    Smooth { radius_m: f64 },
    Terrace { step_m: f64, strength: f64 },
    Erode { scale_m: f64, octaves: f64, strength: f64 },
}

/// A filter, with the state that it carries from each level to the next finer one.
pub(super) struct FilterStage {
    filter: Filter,
    cell_m: f64,
    pub octaves: Octaves,
    gullies: OctaveSum,
}

impl FilterStage {
    pub fn new(filter: Filter, seed: u64, cell_m: f64) -> Self {
        let octaves = match filter {
            Filter::Erode { scale_m, octaves, .. } => Octaves::new(seed, scale_m / cell_m, octaves as u32),
            _ => Octaves::new(seed, 0.0, 0),
        };
        Self { filter, cell_m, octaves, gullies: OctaveSum::new() }
    }

    fn cell_m(&self, level: u32) -> f64 {
        self.cell_m * (1u64 << level) as f64
    }

    /// Returns how many samples at each edge of the result on `level` are invalid because they lack
    /// neighbours.
    pub fn margin(&self, level: u32) -> i64 {
        match self.filter {
            Filter::Smooth { radius_m } => (radius_m / self.cell_m(level)) as i64,
            Filter::Terrace { .. } => 0,
            Filter::Erode { .. } => self.octaves.octave_on(level).is_some().into(),
        }
    }

    /// Filters `heights`. Call it for each level in turn, from the coarsest to the finest.
    pub fn apply(&mut self, level: u32, heights: &mut Field) {
        match self.filter {
            Filter::Smooth { radius_m } => smooth(heights, (radius_m / self.cell_m(level)) as f32),
            Filter::Terrace { step_m, strength } => terrace(heights, step_m, strength),
            Filter::Erode { .. } if level > self.octaves.top_level => {}
            Filter::Erode { strength, .. } => {
                self.gullies.descend(heights.rect);
                self.gullies.add_to(heights);
                if let Some(octave) = self.octaves.octave_on(level) {
                    self.carve(octave, self.cell_m(level) as f32, strength as f32, heights);
                }
            }
        }
    }

    /// Cuts parallel gullies straight down each slope. The next octave's gullies run down the walls of these,
    /// so they branch as streams do.
    fn carve(&mut self, octave: u32, cell_m: f32, strength: f32, heights: &mut Field) {
        // `|cos| - |sin|` is close to a triangle wave of half the period, so the lattice spacing is doubled.
        let mut lattice = self.octaves.lattice(octave, 0, 2.0);
        // Fine gullies are shallower in proportion to their width, or the ground would be all steps.
        let strength = strength * (0.3 + (0..octave).fold(0.7, |share, _| share * 0.6));
        let depth_m = strength * 0.25 * self.octaves.period as f32 * cell_m;
        let (columns, last) = (heights.rect.size().x, heights.values.len() - 1);
        let wave_at = |(n, point): (usize, glam::I64Vec2)| {
            let rise =
                |step: usize| heights.values[(n + step).min(last)] - heights.values[n.saturating_sub(step)];
            let gradient = Vec2::new(rise(1), rise(columns)) / (2.0 * cell_m);
            let slope = gradient.length().max(1e-9);
            // Level ground gets no gullies, and cliffs are no rougher than steep slopes.
            let slope_factor = slope * slope / (0.08 + slope * slope);
            (lattice.stripes(point.as_dvec2(), gradient.perp() / slope) * (depth_m * slope_factor)).into()
        };
        let (valleys, ridges) = heights.rect.points().enumerate().map(wave_at).unzip::<f32, f32, _, _>();
        self.gullies.add_creased(valleys, 1.0, heights);
        self.gullies.add_creased(ridges, -1.0, heights);
    }
}

/// Applies a tent filter whose weight falls to zero at `radius` samples.
fn smooth(heights: &mut Field, radius: f32) {
    let reach = radius as usize;
    if reach == 0 {
        return;
    }
    let weights: Vec<_> = (0..=2 * reach).map(|n| radius - n.abs_diff(reach) as f32).collect();
    let total: f32 = weights.iter().sum();
    for stride in [1, heights.rect.size().x] {
        let mut sums = vec![0.0; heights.values.len()];
        for (n, weight) in weights.iter().enumerate() {
            for (sum, height) in sums[reach * stride..].iter_mut().zip(&heights.values[n * stride..]) {
                *sum += weight / total * height;
            }
        }
        heights.values = sums;
    }
}

/// Pulls each height toward the nearest multiple of `step_m`.
fn terrace(heights: &mut Field, step_m: f64, strength: f64) {
    for height in &mut heights.values {
        let steps = f64::from(*height) / step_m;
        let within = steps - cell_of(glam::DVec2::splat(steps)).x as f64;
        let riser = (2.5 * within - 0.75).clamp(0.0, 1.0);
        *height += (strength * step_m * (riser * riser * (3.0 - 2.0 * riser) - within)) as f32;
    }
}
