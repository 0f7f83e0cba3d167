//! Shadows in the haze, and bodies with other air.

use glam::{DVec2, DVec3};
use ridgelight::{Colors, Import, Scene, Sun, Terrain};

use crate::support::field::Field;
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::looks::{map_scene, pixel};
use crate::support::{exact_scene, place, render};

#[test]
fn a_ridge_out_of_view_shades_the_haze_in_front_of_a_black_wall() {
    // The ridge runs along the western edge, and its shadow covers the line of sight but not the wall.
    let haze = |ridge_m: f64| {
        let height = |at: DVec2| match at.to_array() {
            [_, (19_000.0..)] => 3000.0,
            [1000.0..1500.0, 0.0..18_000.0] => ridge_m,
            _ => 0.0,
        };
        let mut scene = exact_scene(32, 32);
        (scene.camera.eye, scene.camera.bearing_deg) = (place(DVec3::new(5000.0, 1000.0, 500.0)), Some(0.0));
        (scene.camera.fov_deg, scene.sky.haze) = (5.0, 3.0);
        (scene.colors, scene.sun) = (Colors::Uniform([0; 3]), Sun::new(270.0, 6.0));
        f64::from(pixel(&render(&Field::new(200, 400, 50.0, height).terrain(), &scene), 16, 12)[1])
    };
    // The line of sight is 3,500 m from the ridge, where its shadow has dropped by 368 m.
    let [none, low, high] = [0.0, 700.0, 1500.0].map(haze);
    assert!((none - low).abs() <= 1.0 && high < 0.7 * none, "{none}, {low}, {high}");
}

#[test]
fn the_moon_has_a_black_sky_and_grey_ground_and_mars_a_red_sky() {
    let mut scene = Scene::default();
    (scene.width, scene.height, scene.sun) = (64, 48, Sun::new(200.0, 30.0));
    let [moon, mars] = [1_737_400.0, 3_389_500.0].map(|radius_m| {
        let mut import = Import::default();
        import.planet_radius_m = Some(radius_m);
        render(&Terrain::import(&["sample:jacksboro"], &import, |_| {}).unwrap(), &scene)
    });
    let (ground, sky) = (pixel(&moon, 32, 44), pixel(&mars, 32, 1));
    assert_eq!(pixel(&moon, 32, 1), [0; 3]);
    assert!(ground[0] > 50 && ground[0].abs_diff(ground[2]) < 10, "{ground:?}");
    assert!(sky[0] > sky[1] && sky[1] > sky[2], "{sky:?}");
}

#[test]
fn the_sea_bed_is_not_green() {
    let heights = Vec::from_iter((0..100 * 100).map(|n| (n % 100) as f32 * 20.0 - 1500.0));
    let terrain =
        Fixture::square(100, 200.0, (500_000.0, 5e6), &[(MODEL, 1), (PROJECTED_CRS, 32632)]).open(&heights);
    let mut scene = map_scene();
    scene.colors = Colors::Natural;
    let picture = render(&terrain, &scene);
    let [deep, shallow, land] = [5, 72, 85].map(|column| pixel(&picture, column, 50));
    assert!(
        deep[2] > deep[1] && shallow[0] > shallow[1] && land[1] > land[0].max(land[2]),
        "{deep:?} {shallow:?} {land:?}"
    );
}
