//! Cuts a sun that is too wide to count as a flat disc into slices of equal solid angle. `wide_sun.wgsl`
//! describes such a slice.

use std::f64::consts::PI;

use glam::DVec2;

use super::Slice;

/// The number of steps in azimuth by which sums over the sun are taken.
const STEPS: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct WideSun {
    pub radius_rad: f64,
    pub elevation_rad: f64,
}

impl WideSun {
    /// Returns `count` slices from left to right. Each one's `across` runs from -1 to 1 over the azimuths
    /// that the sun covers.
    pub fn slices(self, count: u32) -> Vec<Slice> {
        let weights = Vec::from_iter(self.steps().map(|[low, high]| (high - low).max(1e-12)));
        let (total, share) = (weights.iter().sum::<f64>(), f64::from(count).recip());
        let (mut step, mut before) = (0, 0.0);
        let slice = |index: u32| {
            let wanted = total * share * (f64::from(index) + 0.5);
            while before + weights[step] < wanted {
                (before, step) = (before + weights[step], step + 1);
            }
            let across = 2.0 * (step as f64 + (wanted - before) / weights[step]) / STEPS as f64 - 1.0;
            Slice { across, half_height: 0.0, share, is_wide: true }
        };
        (0..count).map(slice).collect()
    }

    /// The irradiance on open, level ground, as a share of that on a face turned to the sun.
    pub fn level_share(self) -> f64 {
        let weight = |&[low, high]: &[f64; 2]| high - low;
        let total: f64 = self.steps().map(|ends| weight(&ends)).sum();
        let sum: f64 = self.steps().map(|ends| weight(&ends) * mean_level_cosine(ends)).sum();
        self.exact_gain() * sum / total
    }

    /// The factor that turns the mean cosine over `slices` into an irradiance. It includes a small
    /// correction, so that open, level ground is lit exactly however few slices there are.
    pub fn gain(self, slices: &[Slice]) -> f64 {
        let mean: f64 = slices.iter().map(|one| one.share * mean_level_cosine(self.sines(one.across))).sum();
        if mean > 1e-4 { self.level_share() / mean } else { self.exact_gain() }
    }

    /// The sun's solid angle, divided by its projected solid angle on a face turned to it.
    fn exact_gain(self) -> f64 {
        2.0 / (1.0 + self.radius_rad.cos())
    }

    fn steps(self) -> impl Iterator<Item = [f64; 2]> {
        (0..STEPS).map(move |step| self.sines((2 * step + 1) as f64 / STEPS as f64 - 1.0))
    }

    /// The sines of the elevations of a slice's lower and upper ends, as `wide_slice` in the shader finds
    /// them.
    fn sines(self, across: f64) -> [f64; 2] {
        let (up, horizontal) = self.elevation_rad.sin_cos();
        let sine_ratio = self.radius_rad.sin() / horizontal.max(1e-5);
        let turn = across * if sine_ratio < 1.0 { sine_ratio.asin() } else { PI };
        let projected = DVec2::new(horizontal * turn.cos(), up);
        let half = (self.radius_rad.cos() / projected.length()).min(1.0).acos();
        [-1.0, 1.0].map(|side| {
            let end = DVec2::from_angle(projected.to_angle() + side * half);
            if end.x < 0.0 { side } else { end.y }
        })
    }
}

/// The mean over a slice of the cosine on level ground, which is 0 below the horizon.
fn mean_level_cosine([low, high]: [f64; 2]) -> f64 {
    (high.max(0.0).powi(2) - low.max(0.0).powi(2)) / (2.0 * (high - low).max(1e-12))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sun(diameter_deg: f64, elevation_deg: f64) -> WideSun {
        WideSun { radius_rad: (diameter_deg / 2.0).to_radians(), elevation_rad: elevation_deg.to_radians() }
    }

    #[test]
    fn a_sun_that_is_wholly_up_lights_level_ground_by_the_sine_of_its_elevation() {
        for (diameter_deg, elevation_deg) in
            [(5.0, 10.0), (60.0, 45.0), (90.0, 45.0), (90.0, 70.0), (160.0, 90.0)]
        {
            let share = sun(diameter_deg, elevation_deg).level_share();
            let expected = f64::to_radians(elevation_deg).sin();
            assert!((share / expected - 1.0).abs() < 1e-3, "{diameter_deg} {elevation_deg}: {share}");
        }
    }

    #[test]
    fn a_half_set_sun_lights_level_ground_as_its_closed_form_says() {
        let half_set = sun(90.0, 0.0);
        let (radius, (sine, cosine)) = (half_set.radius_rad, half_set.radius_rad.sin_cos());
        let expected = (radius - sine * cosine) / (PI * sine * sine);
        assert!((half_set.level_share() / expected - 1.0).abs() < 1e-3);
    }

    #[test]
    fn slices_are_symmetric_and_crowd_toward_the_middle() {
        let across = Vec::from_iter(sun(40.0, 30.0).slices(7).iter().map(|slice| slice.across));
        assert!(across.iter().zip(across.iter().rev()).all(|(left, right)| (left + right).abs() < 1e-9));
        assert!(0.0 < across[4] && across[4] < across[6] - across[5] && across[6] < 1.0, "{across:?}");
    }
}
