//! Scenes whose answer is a formula.

use glam::{DVec2, DVec3};
use ridgelight::{Layer, Sun};

use crate::support::field::Field;
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::{SUN_RADIUS_DEG, Shot, disc_above, exact_scene, render};

const EARTH_RADIUS_M: f64 = 6_371_000.0;

fn from_above(x: f64, y: f64, z: f64, fov_deg: f64) -> Shot {
    Shot { eye: DVec3::new(x, y, z), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg }
}

/// A wall one sample thick and 400 m high, along x = 100.
fn ridge() -> Field {
    Field::new(900, 40, 10.0, |at| if at.x == 100.0 { 400.0 } else { 0.0 })
}

#[test]
fn a_tilted_plane_is_hit_where_it_is_and_is_its_own_horizon() {
    let gradient = DVec2::new(0.25, -0.125);
    let terrain = Field::new(600, 300, 8.0, |at| 3000.0 + gradient.dot(at)).terrain();
    let shot =
        Shot { eye: DVec3::new(500.0, 300.0, 4000.0), bearing_deg: 50.0, pitch_deg: -45.0, fov_deg: 25.0 };
    for cut in [-2.0, -0.5, 0.0, 0.7, 2.0] {
        let mut scene = exact_scene(40, 30);
        scene.sun = Sun::new(90.0, gradient.x.atan().to_degrees() - cut * SUN_RADIUS_DEG);
        for pixel in shot.take(&terrain, &scene) {
            assert!((pixel.at.z - 3000.0 - gradient.dot(pixel.at.truncate())).abs() < 2e-3, "{pixel:?}");
            assert!((pixel.visibility - disc_above(cut)).abs() < 2e-3, "cut {cut}: {pixel:?}");
        }
    }
}

#[test]
fn a_ridge_casts_a_shadow_of_the_right_length_and_penumbra() {
    let mut scene = exact_scene(400, 4);
    scene.sun = Sun::new(270.0, 4.0);
    let reach_m = |elevation_deg: f64| 100.0 + 400.0 / elevation_deg.to_radians().tan();
    // The ridge itself is far out of view.
    let pixels = from_above(reach_m(4.0), 200.0, 3000.0, 0.25).take(&ridge().terrain(), &scene);
    for pixel in &pixels {
        let horizon_deg = (400.0 / (pixel.at.x - 100.0)).atan().to_degrees();
        assert!(
            (pixel.visibility - disc_above((horizon_deg - 4.0) / SUN_RADIUS_DEG)).abs() < 1e-3,
            "{pixel:?}"
        );
    }
    let soft: Vec<_> =
        pixels[..400].iter().filter(|pixel| 0.0 < pixel.visibility && pixel.visibility < 1.0).collect();
    let width_m = soft.last().unwrap().at.x - soft[0].at.x;
    assert!(
        (width_m - (reach_m(4.0 - SUN_RADIUS_DEG) - reach_m(4.0 + SUN_RADIUS_DEG))).abs() < 7.0,
        "{width_m}"
    );
}

#[test]
fn a_point_sun_casts_a_hard_shadow_that_exaggeration_lengthens() {
    for exaggeration in [1.0, 2.5] {
        let mut scene = exact_scene(400, 4);
        (scene.sun, scene.exaggeration) = (Sun::new(270.0, 10.0), exaggeration);
        scene.sun.diameter_deg = 0.0;
        let edge_m = 100.0 + 400.0 * exaggeration / 10f64.to_radians().tan();
        for pixel in from_above(edge_m, 200.0, 1000.0, 0.1).take(&ridge().terrain(), &scene) {
            assert_eq!(pixel.visibility, f64::from(pixel.at.x > edge_m), "{pixel:?}");
        }
    }
}

#[test]
fn slices_see_the_sun_pass_behind_an_upright_edge() {
    // A tall wall across the sun's path ends at y = 100, so its shadow's side is 38 m soft.
    let terrain =
        Field::new(4200, 200, 1.0, |at| if at.x == 50.0 && at.y <= 100.0 { 5e4 } else { 0.0 }).terrain();
    let mut scene = exact_scene(1, 100);
    (scene.sun, scene.shadow_rays) = (Sun::new(270.0, 5.0), 64);
    for pixel in from_above(4150.0, 100.0, 1000.0, 3.0).take(&terrain, &scene) {
        let aside_deg = ((101.0 - pixel.at.y) / 4100.0).to_degrees() * 5f64.to_radians().cos();
        assert!((pixel.visibility - disc_above(aside_deg / SUN_RADIUS_DEG)).abs() < 0.015, "{pixel:?}");
    }
}

/// 400 km of sea around a UTM zone's meridian, with one sample of `peak_m` in the middle.
fn sea(peak_m: f32) -> ridgelight::Terrain {
    let mut heights = vec![0.0; 401 * 401];
    heights[200 * 401 + 200] = peak_m;
    Fixture::square(401, 1000.0, (500e3, 5000e3), &[(MODEL, 1), (PROJECTED_CRS, 32632)]).open(&heights)
}

#[test]
fn the_sea_ends_at_the_curved_horizon() {
    let dip_deg = (2.0 * 1000.0 / EARTH_RADIUS_M).sqrt().to_degrees();
    let shot =
        Shot { eye: DVec3::new(500e3, 5000e3, 1000.0), bearing_deg: 30.0, pitch_deg: -dip_deg, fov_deg: 0.2 };
    let pixels = shot.take(&sea(0.0), &exact_scene(1, 200));
    assert_eq!(pixels.iter().position(|pixel| pixel.depth_m.is_finite()), Some(100));
    for pixel in &pixels[100..] {
        let drop_m = pixel.depth_m.powi(2) / (2.0 * EARTH_RADIUS_M);
        assert!((pixel.at.z + drop_m).abs() < 0.5, "{pixel:?}");
    }
}

#[test]
fn a_summit_is_lit_by_a_sun_below_the_horizontal() {
    let terrain = sea(4000.0);
    let mut scene = from_above(500e3 - 0.5, 5000e3 + 0.1, 4100.0, 0.1).aim(&exact_scene(1, 1));
    let dip_deg = (2.0 * 3997.6 / EARTH_RADIUS_M).sqrt().atan().to_degrees();
    for cut in [-1.5, 0.0, 0.5, 1.5] {
        scene.sun = Sun::new(270.0, -dip_deg - cut * SUN_RADIUS_DEG);
        let visibility = f64::from(render(&terrain, &scene).layer(Layer::Sun).unwrap()[0]);
        assert!((visibility - disc_above(cut)).abs() < 5e-3, "cut {cut}: {visibility}");
    }
}

#[test]
fn a_hole_is_not_drawn_and_casts_no_shadow() {
    // Every patch of the wall has a corner in the no-data on either side of it.
    let wall = |at: DVec2| {
        if at.x == 100.0 {
            400.0
        } else if (at.x - 100.0).abs() == 10.0 {
            f64::NAN
        } else {
            0.0
        }
    };
    let mut scene = exact_scene(1, 1);
    scene.sun = Sun::new(270.0, 4.0);
    let terrain = Field::new(40, 40, 10.0, wall).terrain();
    let below = |x| from_above(x, 205.0, 1000.0, 1.0).take(&terrain, &scene)[0];
    assert!(
        [81.0, 95.0, 105.0, 119.0].iter().all(|&x| below(x).depth_m.is_nan() && below(x).visibility.is_nan())
    );
    assert!(
        [79.0, 121.0, 300.0]
            .iter()
            .all(|&x| (below(x).depth_m - 1000.0).abs() < 1e-3 && below(x).visibility == 1.0)
    );
}

#[test]
fn a_ray_that_skims_a_long_slope_finishes() {
    // It tests all 32,000 patches on its way, which is more than one dispatch may do.
    let terrain =
        Field::new(32_001, 2, 1.0, |at| if at.x == 32_000.0 { 9000.0 } else { at.x / 8.0 }).terrain();
    let pitch_deg = 0.125f64.atan().to_degrees();
    let shot = Shot { eye: DVec3::new(0.0, 0.5, 0.05), bearing_deg: 90.0, pitch_deg, fov_deg: 1.0 };
    let pixel = shot.take(&terrain, &exact_scene(1, 1))[0];
    assert!((pixel.at.x - 31_999.0).abs() < 0.05, "{pixel:?}");
}
