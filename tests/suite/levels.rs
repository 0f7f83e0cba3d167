//! Levels of detail: coarser levels need fewer tiles, and must not change the picture visibly.

use glam::{DVec2, DVec3, Vec3Swizzles};
use ridgelight::Sun;

use crate::support::field::{Field, mountains};
use crate::support::{Shot, exact_scene, mean, render};

const OVERLOOK: Shot =
    Shot { eye: DVec3::new(1500.0, 1200.0, 1600.0), bearing_deg: 45.0, pitch_deg: -17.0, fov_deg: 30.0 };

#[test]
fn default_detail_stays_within_a_pixel_and_keeps_the_shadows() {
    let field = Field::new(2049, 2049, 10.0, mountains(3));
    let (terrain, mut scene) = (field.terrain(), exact_scene(320, 180));
    let tiles = |scene: &_| render(&terrain, &OVERLOOK.aim(scene)).stats().tiles;
    let (exact, exact_tiles) = (OVERLOOK.take(&terrain, &scene), tiles(&scene));
    scene.detail_px = 1.0;
    let coarse = OVERLOOK.take(&terrain, &scene);
    assert!(tiles(&scene) < exact_tiles * 2 / 3, "{} of {exact_tiles} tiles", tiles(&scene));

    let pixel_rad = 2.0 * 15f64.to_radians().tan() / 180.0;
    for pixel in coarse.iter().filter(|pixel| pixel.depth_m.is_finite()) {
        assert!((pixel.at.z - field.height(pixel.at.xy())).abs() < pixel_rad * pixel.depth_m, "{pixel:?}");
    }
    let shadow_error = mean(
        coarse
            .iter()
            .zip(&exact)
            .map(|(a, b)| (a.visibility - b.visibility).abs())
            .filter(|error| !error.is_nan()),
    );
    assert!(shadow_error < 0.03, "{shadow_error}");
}

#[test]
fn seams_between_levels_neither_leak_rays_nor_cast_shadows() {
    // Furrows that run toward the sun are all lit, and coarser levels flatten them by different amounts.
    let furrows = |at: DVec2| 40.0 * (at.y / 23.0).sin() + 25.0 * (at.y / 7.0).sin();
    let terrain = Field::new(2049, 2049, 10.0, furrows).terrain();
    for (azimuth_deg, detail_px) in [(90.0, 1.0), (270.0, 1.0), (270.0, 4.0)] {
        let mut scene = exact_scene(320, 180);
        (scene.sun, scene.detail_px) = (Sun::new(azimuth_deg, 0.6), detail_px);
        for pixel in (Shot { pitch_deg: -22.0, ..OVERLOOK }).take(&terrain, &scene) {
            assert!(
                pixel.at.z.abs() < 65.1 && pixel.visibility > 0.999,
                "{azimuth_deg}, {detail_px}: {pixel:?}"
            );
        }
    }
}

#[test]
fn a_thin_wall_far_behind_the_camera_keeps_its_shadow_on_coarse_ground() {
    // On an odd column, so that no coarser level has a sample on it.
    let terrain =
        Field::new(4097, 513, 10.0, |at| if at.x == 1010.0 { 900.0 } else { (at.y / 40.0).sin() }).terrain();
    let mut scene = exact_scene(64, 64);
    (scene.sun, scene.detail_px) = (Sun::new(270.0, 2.5), 1.0);
    let shot = Shot {
        eye: DVec3::new(15_000.0, 2560.0, 5000.0),
        bearing_deg: 90.0,
        pitch_deg: -35.0,
        fov_deg: 25.0,
    };
    let pixels = shot.take(&terrain, &scene);
    for pixel in &pixels {
        let horizon_deg = ((900.0 - pixel.at.z) / (pixel.at.x - 1010.0)).atan().to_degrees();
        let expected = crate::support::disc_above((horizon_deg - 2.5) / crate::support::SUN_RADIUS_DEG);
        assert!(pixel.depth_m.is_nan() || (pixel.visibility - expected).abs() < 0.01, "{pixel:?}");
    }
    assert!([0.0, 1.0].iter().all(|&visibility| pixels.iter().any(|pixel| pixel.visibility == visibility)));
}

#[test]
fn coarse_levels_keep_the_outline_and_the_holes() {
    let in_hole_m = |at: DVec2| 2000.0 - at.distance(DVec2::splat(6000.0));
    let field = Field::new(1302, 1202, 10.0, |at| if in_hole_m(at) > 0.0 { f64::NAN } else { 0.0 });
    let mut scene = exact_scene(200, 200);
    scene.detail_px = 1.0;
    let shot =
        Shot { eye: DVec3::new(6000.0, 6000.0, 30_000.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 30.0 };
    assert_eq!(render(&field.terrain(), &shot.aim(&scene)).stats().tiles, 1);
    for pixel in shot.take(&field.terrain(), &scene) {
        let level = shot.eye.xy() - pixel.direction.xy() * shot.eye.z / pixel.direction.z;
        let is_on_top = pixel.at.z.abs() < 0.01;
        if field.height(level).is_finite() {
            assert!(is_on_top, "a hole grew: {pixel:?}");
        } else if is_on_top {
            assert!(
                (-15.0..160.0).contains(&in_hole_m(level)),
                "the terrain grew by over two pixels: {pixel:?}"
            );
        }
    }
}

#[test]
fn tiles_that_are_neither_visible_nor_casters_are_culled() {
    let terrain = Field::new(2049, 2049, 10.0, mountains(3)).terrain();
    let shot = Shot {
        eye: DVec3::new(11_500.0, 11_500.0, 3000.0),
        bearing_deg: 0.0,
        pitch_deg: -90.0,
        fov_deg: 10.0,
    };
    let tiles = |elevation_deg| {
        let mut scene = shot.aim(&exact_scene(16, 16));
        scene.sun = Sun::new(270.0, elevation_deg);
        render(&terrain, &scene).stats().tiles
    };
    assert!(tiles(60.0) < tiles(1.0) && tiles(1.0) < 40, "{} and {} of 85", tiles(60.0), tiles(1.0));
}
