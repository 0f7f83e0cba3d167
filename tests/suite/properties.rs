//! Seeded terrain, cameras and suns, against the f64 reference.

use glam::{DVec2, Vec3Swizzles};
use proptest::prelude::*;
use ridgelight::Sun;

use crate::support::field::{Field, mountains};
use crate::support::{SUN_RADIUS_DEG, Shot, disc_above, exact_scene, seeded};

/// Sizes that fall on, just past and far from the edges of tiles.
fn side() -> impl Strategy<Value = u32> {
    prop_oneof![2u32..20, 256u32..259, 513u32..515, 100u32..700]
}

/// Directions along rows, columns and diagonals as often as any other.
fn azimuth() -> impl Strategy<Value = f64> {
    prop_oneof![0.0..360.0, (0..8).prop_map(|eighth| 45.0 * f64::from(eighth))]
}

#[derive(Debug)]
struct Case {
    samples: (u32, u32),
    seed: u32,
    has_holes: bool,
    /// The eye's place as a share of the terrain's size. Beyond 0 to 1, it is beside it.
    across: DVec2,
    above_m: f64,
    angles_deg: (f64, f64, f64),
    sun: Sun,
}

prop_compose! {
    fn cases()(
        samples in (side(), side()),
        seed in 0u32..1000,
        has_holes: bool,
        across in (-0.2..1.2, -0.2..1.2),
        above_m in prop_oneof![Just(1.0), 5.0..2000.0],
        angles_deg in (azimuth(), prop_oneof![3 => -60.0..5.0, 1 => Just(-90.0)], 10.0..120.0),
        sun in (azimuth(), 1.0..25.0),
    ) -> Case {
        Case { samples, seed, has_holes, across: across.into(), above_m, angles_deg, sun: Sun::new(sun.0, sun.1) }
    }
}

impl Case {
    fn build(&self) -> (Field, Shot) {
        let land = mountains(self.seed);
        let is_hole = |at: DVec2| self.has_holes && (at.x / 170.0).sin() * (at.y / 110.0).sin() > 0.8;
        let field = Field::new(self.samples.0, self.samples.1, 10.0, |at| {
            if is_hole(at) { f64::NAN } else { 2000.0 + land(at) }
        });
        let position = self.across * field.size_m();
        // Beside the terrain or over a hole, the eye is about as high as the ground would be.
        let ground_m =
            Some(field.height(position)).filter(|height| !height.is_nan()).unwrap_or(2000.0 + land(position));
        let (bearing_deg, pitch_deg, fov_deg) = self.angles_deg;
        let shot = Shot { eye: position.extend(ground_m + self.above_m), bearing_deg, pitch_deg, fov_deg };
        (field, shot)
    }
}

#[test]
fn hits_and_shadows_equal_the_reference() {
    let [hits, soft, wrong] = std::array::from_fn(|_| std::cell::Cell::new(0));
    proptest!(seeded(96), |(case in cases())| {
        let (field, shot) = case.build();
        let mut scene = exact_scene(21, 15);
        scene.sun = case.sun;
        let wrong_before = wrong.get();
        for pixel in shot.take(&field.terrain(), &scene) {
            let depth_m = field.first_hit(shot.eye, pixel.direction);
            let mut is_right = (depth_m.is_nan() && pixel.depth_m.is_nan()) || (pixel.depth_m - depth_m).abs() < 0.01 + 1e-4 * depth_m;
            let hit = shot.eye + pixel.direction * depth_m;
            // The solid's sides have no horizon of their own.
            if is_right && (field.height(hit.xy()) - hit.z).abs() < 1e-3 {
                let at = hit.xy();
                let visibility = disc_above((field.horizon_deg(at, case.sun.azimuth_deg) - case.sun.elevation_deg) / SUN_RADIUS_DEG);
                // Far casters may be off by an eighth of the sun's width, which is 0.16 of its area.
                is_right = (pixel.visibility - visibility).abs() < 0.16;
                hits.update(|count| count + 1);
                soft.update(|count| count + u32::from(0.2 < visibility && visibility < 0.8));
            }
            wrong.update(|count| count + u32::from(!is_right));
        }
        // A ray that grazes a crest, or starts on a crease, may round either way.
        prop_assert!(wrong.get() - wrong_before <= 1, "{} pixels are wrong", wrong.get() - wrong_before);
    });
    assert!(
        hits.get() > 8000 && soft.get() > 40 && wrong.get() <= 4,
        "{hits:?} hits, {soft:?} soft, {wrong:?} wrong"
    );
}
