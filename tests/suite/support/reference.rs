//! The answers in f64, with no hierarchy and none of the shaders' algebra: a line is cut at every
//! grid line, and each piece is searched by sampling.

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::field::Field;

const STEPS_PER_PIECE: u32 = 24;

impl Field {
    /// The surface at `at`, continued from the patch that holds `inside`. NaN in a hole or outside.
    fn patch_height(&self, inside: DVec2, at: DVec2) -> f64 {
        let patch = (inside / self.cell_m).floor();
        if !(patch.cmpge(DVec2::ZERO) & patch.cmplt((self.samples - 1).as_dvec2())).all() {
            return f64::NAN;
        }
        let within = at / self.cell_m - patch;
        let corner = |east: u32, north: u32| {
            let row = self.samples.y - 1 - (patch.y as u32 + north);
            let weight =
                (DVec2::new(f64::from(1 - east), f64::from(1 - north)) - within).abs().element_product();
            weight * f64::from(self.heights[(row * self.samples.x + patch.x as u32 + east) as usize])
        };
        corner(0, 0) + corner(1, 0) + corner(0, 1) + corner(1, 1)
    }

    pub fn height(&self, at: DVec2) -> f64 {
        self.patch_height(at, at)
    }

    /// The stretches of t between grid lines, from 0 on. The last runs on, for a line that is vertical.
    fn pieces(&self, from: DVec2, velocity: DVec2) -> Vec<(f64, f64)> {
        let crossings = |axis: usize| {
            (0..self.samples[axis])
                .map(move |line| (f64::from(line) * self.cell_m - from[axis]) / velocity[axis])
        };
        let mut cuts: Vec<_> =
            crossings(0).chain(crossings(1)).filter(|t| (0.0..1e6).contains(t)).chain([0.0, 1e6]).collect();
        cuts.sort_by(f64::total_cmp);
        cuts.windows(2).map(|pair| (pair[0], pair[1])).filter(|(start, end)| start < end).collect()
    }

    /// Metres to the first point on or under the surface, or NaN.
    pub fn first_hit(&self, eye: DVec3, direction: DVec3) -> f64 {
        for (start, end) in self.pieces(eye.xy(), direction.xy()) {
            let inside = (eye + direction * start.midpoint(end)).xy();
            let is_under =
                |t: f64| (eye + direction * t).z <= self.patch_height(inside, (eye + direction * t).xy());
            if let Some(mut under) = steps(start, end).find(|&t| is_under(t)) {
                let mut over = start.max(under - (end - start) / f64::from(STEPS_PER_PIECE));
                for _ in 0..50 {
                    let middle = over.midpoint(under);
                    *(if is_under(middle) { &mut under } else { &mut over }) = middle;
                }
                return under;
            }
        }
        f64::NAN
    }

    /// The horizon's elevation from the surface at `at`. It is never below level.
    pub fn horizon_deg(&self, at: DVec2, azimuth_deg: f64) -> f64 {
        let (toward, ground_m) = (DVec2::from(azimuth_deg.to_radians().sin_cos()), self.height(at));
        let mut steepest = 0f64;
        for (start, end) in self.pieces(at, toward) {
            let inside = at + toward * start.midpoint(end);
            for t in steps(start.max(1e-6), end) {
                steepest = steepest.max((self.patch_height(inside, at + toward * t) - ground_m) / t);
            }
        }
        steepest.atan().to_degrees()
    }
}

fn steps(start: f64, end: f64) -> impl Iterator<Item = f64> {
    (0..=STEPS_PER_PIECE)
        .map(move |step| start + (end - start) * f64::from(step) / f64::from(STEPS_PER_PIECE))
}
