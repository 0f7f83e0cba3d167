//! Studio light, wide suns and reliefs.

use std::f64::consts::PI;

use glam::DVec2;
use ridgelight::{Colors, Layer, Projection, Scene, Sun, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::looks::{map_scene, pixel, plain, studio_scene};
use crate::support::program::{ridgelight, run};
use crate::support::scenery::incline;
use crate::support::{disc_above, mean, render};

fn light_at(terrain: &Terrain, scene: &Scene, x: u32, y: u32) -> f64 {
    let picture = render(terrain, scene);
    picture.layer(Layer::Light).unwrap()[(y * picture.width() + x) as usize].into()
}

fn sunlit(azimuth_deg: f64, elevation_deg: f64, diameter_deg: f64) -> Scene {
    let mut scene = studio_scene();
    (scene.sun, scene.sky_light, scene.samples) = (Sun::new(azimuth_deg, elevation_deg), 0.0, 0);
    scene.sun.diameter_deg = diameter_deg;
    scene
}

#[test]
fn a_sun_of_any_width_lights_a_slope_by_its_cosine_and_the_sky_by_the_share_that_it_sees() {
    let (terrain, tilt) = (incline(60, 10.0, 0.3), 0.3f64.atan());
    for diameter_deg in [0.0, 0.5, 10.0, 45.0, 90.0] {
        let mut scene = sunlit(270.0, 55.0, diameter_deg);
        scene.sky_light = 0.4;
        let expected = (55f64.to_radians() + tilt).sin() + 0.4 * (1.0 + tilt.cos()) / 2.0;
        let found = light_at(&terrain, &scene, 30, 30);
        assert!((found - expected).abs() < 0.006, "{diameter_deg}: {found}, not {expected}");
    }
}

#[test]
fn a_wall_hides_half_of_a_wide_sun_overhead() {
    let terrain = Field::new(60, 2000, 1.0, |at: DVec2| if at.x > 30.5 { 300.0 } else { 0.0 }).terrain();
    let mut scene = sunlit(0.0, 90.0, 120.0);
    (scene.part.window, scene.samples) = (Some([20, 1000, 9, 1]), 64);
    // A long wall that ends at an angle from the zenith leaves a strip of this width more than half.
    let expected = 0.5 + 2.0 * (3f64 / 300.0) / (PI * 60f64.to_radians().sin());
    assert!((light_at(&terrain, &scene, 8, 0) - expected).abs() < 0.02);
}

#[test]
fn the_shadow_of_an_upright_edge_has_the_disc_s_penumbra() {
    let is_in_tower = |at: DVec2| at.x < 10.5 && at.y < 20.5;
    let terrain = Field::new(500, 41, 1.0, |at| if is_in_tower(at) { 500.0 } else { 0.0 }).terrain();
    for diameter_deg in [1.0, 4.0] {
        let (picture, radius) =
            (render(&terrain, &sunlit(270.0, 5.0, diameter_deg)), (diameter_deg / 2.0).to_radians());
        let error = |row: u32| {
            // The tower's side leans from y = 21 at its foot to 20 at its top.
            let aside = (40.0 - f64::from(row) - 20.92) / 440.0;
            let found = f64::from(picture.layer(Layer::Light).unwrap()[row as usize * 500 + 450])
                / 5f64.to_radians().sin();
            let expected = disc_above((-aside / radius).clamp(-1.0, 1.0));
            (found - expected).abs()
        };
        let mean_error = mean((14..26).map(error));
        assert!(mean_error < 0.06, "{diameter_deg}: {mean_error}");
    }
}

#[test]
fn depth_and_sun_visibility_do_not_depend_on_the_samples_or_the_light() {
    let terrain = Field::new(100, 100, 20.0, mountains(2)).terrain();
    let mut scene = Scene::default();
    (scene.width, scene.height, scene.samples, scene.sun.diameter_deg) = (96, 64, 1, 5.0);
    (scene.layers, scene.water_level_m) = (vec![Layer::Depth, Layer::Sun], Some(200.0));
    let single = render(&terrain, &scene);
    (scene.samples, scene.bounces) = (0, Some(1));
    let many = render(&terrain, &scene);
    for layer in [Layer::Depth, Layer::Sun] {
        let [own, other] =
            [&single, &many].map(|one| bytemuck::cast_slice::<_, u32>(one.layer(layer).unwrap()));
        assert_eq!(own, other);
    }
}

#[test]
fn one_colour_appears_as_it_was_given_and_a_plain_map_is_neutral() {
    let mut scene = sunlit(0.0, 90.0, 0.5);
    scene.colors = Colors::Uniform([180, 120, 60]);
    let found = pixel(&render(&plain(8), &scene), 4, 4);
    assert!(found.iter().zip([180, 120, 60]).all(|(own, given)| own.abs_diff(given) <= 1), "{found:?}");

    let mut scene = map_scene();
    scene.sun = Sun::new(315.0, 12.0);
    let picture = render(&Field::new(80, 80, 20.0, mountains(1)).terrain(), &scene);
    assert!(picture.rgb().chunks(3).all(|rgb| rgb[0] == rgb[1] && rgb[1] == rgb[2]));
}

#[test]
fn a_relief_is_white_on_open_level_ground_and_in_holes_and_never_black() {
    let ridges = mountains(4);
    let height = |at: DVec2| match at.x {
        ..200.0 => f64::NAN,
        ..800.0 => 1000.0,
        _ => ridges(at),
    };
    let (terrain, mut scene) = (Field::new(150, 100, 20.0, height).terrain(), Scene::relief());
    scene.camera.projection = Projection::Grid;
    let picture = render(&terrain, &scene);
    assert_eq!([pixel(&picture, 3, 50), pixel(&picture, 25, 50)], [[255; 3]; 2]);
    assert!((40..140).contains(picture.rgb().iter().min().unwrap()));
}

#[test]
fn gentle_terrain_is_exaggerated_to_suit_a_relief_and_steep_terrain_is_not() {
    let factors =
        [0.0, 0.001, 0.2, 2.0].map(|slope| incline(300, 10.0, slope).relief_exaggeration().unwrap());
    assert_eq!(factors, [1.0, 20.0, 4.5, 1.0]);
}

#[test]
fn the_command_writes_a_georeferenced_relief_with_one_band_of_8_or_16_bits() {
    let folder = Folder::new();
    let relief = |flags: &str| {
        run(&mut ridgelight(&folder.join("."), &format!("render --relief --window 9,9,40,30 {flags}")))
    };
    let written = relief("-o relief.tif");
    assert!(
        written.status == Some(0) && written.errors.contains("heights are exaggerated"),
        "{}",
        written.errors
    );
    let info = folder.open("relief.tif").unwrap().info();
    assert_eq!((info.crs, info.columns, info.rows), (Terrain::sample().unwrap().info().crs, 40, 30));

    assert!(!relief("--bits 16 --exaggeration 3 -o relief.png").errors.contains("exaggerated"));
    assert_eq!(image::open(folder.join("relief.png")).unwrap().color(), image::ColorType::L16);
    assert!(folder.join("relief.pgw").exists());

    for (flags, cause) in [
        ("--bounces 9", "from 0 to 8"),
        ("--sky-light -1", "from 0 to 50"),
        ("--sun-diameter 170", "from 0 to 160"),
        ("--colors #12345", "#rrggbb"),
        ("--transparent", "cannot be used with"),
    ] {
        let refused = relief(&format!("{flags} -o refused.png"));
        assert!(refused.status == Some(2) && refused.errors.contains(cause), "{flags}: {}", refused.errors);
    }
}
