//! Water at a level.

use glam::{DVec2, DVec3};
use ridgelight::{Colors, Layer, Sun};

use crate::support::field::Field;
use crate::support::looks::{map_scene, pixel};
use crate::support::{Shot, exact_scene, place, render, try_render};

/// A wall 100 m high and a bed 50 m deep, or no bed at all.
fn coast(bed_m: f64) -> Field {
    Field::new(900, 300, 1.0, move |at: DVec2| if at.x <= 20.0 { 100.0 } else { bed_m })
}

#[test]
fn a_shadow_falls_on_the_water_and_not_on_the_bed_even_where_there_is_none() {
    let mut scene = map_scene();
    // The shadow ends 100 m / tan 10° = 567 m from the wall.
    (scene.sun, scene.water_level_m, scene.layers) =
        (Sun::new(270.0, 10.0), Some(0.0), vec![Layer::Sun, Layer::Depth]);
    scene.part.window = Some([540, 100, 100, 4]);
    for bed_m in [-50.0, f64::NAN] {
        let picture = render(&coast(bed_m).terrain(), &scene);
        let sun = picture.layer(Layer::Sun).unwrap();
        assert!(
            sun[25] == 0.0 && (sun[47] - 0.5).abs() < 0.02 && sun[70] == 1.0,
            "{bed_m}: {:?}",
            &sun[..100]
        );
        assert!(picture.layer(Layer::Depth).unwrap().iter().all(|depth_m| (depth_m - 101.0).abs() < 1e-3));
        assert!(pixel(&picture, 25, 1)[1] + 15 < pixel(&picture, 70, 1)[1]);
    }
}

#[test]
fn a_sea_that_is_stored_at_the_water_s_level_is_as_blue_as_a_deep_one_to_the_map_s_edge() {
    let mut scene = map_scene();
    scene.water_level_m = Some(0.0);
    let [stored, deep] = [0.0, f64::NAN].map(|bed_m| render(&coast(bed_m).terrain(), &scene));
    for (x, y) in [(400, 100), (899, 0), (400, 299)] {
        let [red, _, blue] = pixel(&stored, x, y);
        assert!(pixel(&stored, x, y) == pixel(&deep, x, y) && blue > red + 50, "{x},{y}");
    }
}

#[test]
fn water_reflects_more_sky_at_a_grazing_angle_and_extends_past_the_terrain() {
    let (terrain, mut scene) = (coast(-50.0).terrain(), exact_scene(9, 90));
    (scene.sun, scene.water_level_m) = (Sun::new(180.0, 40.0), Some(0.0));
    let shot =
        Shot { eye: DVec3::new(500.0, 100.0, 30.0), bearing_deg: 0.0, pitch_deg: -30.0, fov_deg: 90.0 };
    let seen = shot.take(&terrain, &scene);
    assert!(seen.iter().filter(|pixel| pixel.direction.z < -0.01).all(|pixel| pixel.at.z.abs() < 0.01));
    let picture = render(&terrain, &shot.aim(&scene));
    assert!(pixel(&picture, 4, 21)[0] > pixel(&picture, 4, 85)[0] + 40);

    let message = try_render(&terrain, &Shot { eye: shot.eye.with_z(-10.0), ..shot }.aim(&scene))
        .unwrap_err()
        .to_string();
    assert!(message.contains("under the water"), "{message}");
}

#[test]
fn water_mirrors_a_peak_that_is_out_of_view_and_ripples_blur_it() {
    let peak = |at: DVec2| (400.0 - 4.0 * at.distance(DVec2::new(1500.0, 2800.0))).max(-50.0);
    let (terrain, mut scene) = (Field::new(600, 600, 5.0, peak).terrain(), exact_scene(64, 200));
    (scene.camera.eye, scene.camera.bearing_deg) = (place(DVec3::new(1500.0, 800.0, 20.0)), Some(0.0));
    (scene.camera.pitch_deg, scene.camera.fov_deg, scene.samples) = (Some(-10.0), 10.0, 32);
    (scene.colors, scene.sun, scene.water_level_m) =
        (Colors::Uniform([255, 0, 0]), Sun::new(180.0, 20.0), Some(0.0));
    // The summit's image is atan(420 / 2000) = 11.86° below level, which is in row 137.
    let [still, rippled] = [0.0, 1.0].map(|ripples_deg| {
        scene.ripples_deg = ripples_deg;
        let picture = render(&terrain, &scene);
        [60, 128, 142, 195]
            .map(|row| i32::from(pixel(&picture, 32, row)[0]) - i32::from(pixel(&picture, 0, row)[0]))
    });
    assert!(still[0] > 30 && still[1] > 30 && still[2].abs() <= 2, "{still:?}");
    assert!(rippled[1] < still[1] - 10 && rippled[2] > 2 && rippled[3].abs() <= 2, "{rippled:?}");
}
