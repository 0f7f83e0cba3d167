//! Traced ambient light, against closed forms.

use glam::DVec2;
use ridgelight::{Colors, Layer, Light, Overlay, Picture, Projection, Scene, Sun, Terrain};
use serde_json::json;

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::looks::{image_of, pixel, studio_scene};
use crate::support::scenery::{Files, courtyard, incline, rectangle};
use crate::support::{mean, render};

/// A sky that gives level ground an irradiance of 1, and no sun.
fn overcast(bounces: u32, grey: u8) -> Scene {
    let mut scene = studio_scene();
    (scene.sun, scene.sky_light, scene.sky.ground_albedo) = (Sun::new(0.0, -90.0), 1.0, 1.0);
    (scene.bounces, scene.colors) = (Some(bounces), Colors::Uniform([grey; 3]));
    scene
}

fn light_of(picture: &Picture) -> Vec<f64> {
    picture.layer(Layer::Light).unwrap().iter().copied().map(f64::from).collect()
}

/// A wall 100 m high along the east of a floor, which it meets at column 100.
fn cliff() -> Terrain {
    Field::new(140, 400, 2.0, |at: DVec2| ((at.x - 200.0) * 5.0).clamp(0.0, 100.0)).terrain()
}

#[test]
fn white_mountains_vanish_in_a_white_furnace() {
    let ridges = mountains(3);
    let terrain = Field::new(200, 200, 10.0, |at| 4.0 * ridges(at)).terrain();
    let [unreflected, furnace] = [0, 8].map(|bounces| light_of(&render(&terrain, &overcast(bounces, 255))));
    assert!(mean(unreflected) < 0.85);
    let worst = furnace.iter().map(|light| (light - 1.0).abs()).fold(0.0, f64::max);
    assert!(worst < 0.02 && (mean(furnace) - 1.0).abs() < 0.005, "{worst}");
}

/// From every point of a sphere, a cap of it covers the same share of the view: the cap's share of the area.
#[test]
fn a_spherical_pit_is_evenly_lit_by_the_geometric_series_of_its_bounces() {
    let (radius_m, depth_m, albedo) = (100.0, 50.0, 0.799);
    let from_centre = |at: DVec2| at.distance(DVec2::splat(100.0));
    let bowl =
        |at| (radius_m - depth_m - (radius_m * radius_m - from_centre(at).powi(2)).max(0.0).sqrt()).min(0.0);
    let (terrain, cap_share) = (Field::new(201, 201, 1.0, bowl).terrain(), depth_m / (2.0 * radius_m));
    for bounces in [0, 1, 4] {
        let light = light_of(&render(&terrain, &overcast(bounces, 231)));
        let expected =
            (1.0 - cap_share) * (0..=bounces as i32).map(|n| (albedo * cap_share).powi(n)).sum::<f64>();
        let errors = Vec::from_iter((30..=170).map(|column| light[100 * 201 + column] / expected - 1.0));
        let (worst, bias) = (errors.iter().fold(0.0, |most, error| error.abs().max(most)), mean(errors));
        assert!(
            worst < 0.05 && bias.abs() < 0.012,
            "{bounces} bounces: {worst} at worst, {bias} in the mean"
        );
    }
}

#[test]
fn a_sunlit_cliff_throws_its_colour_on_the_floor_in_both_lights() {
    let folder = Folder::new();
    image_of(140, 4, |x, _| Some(if x >= 100 { [250, 10, 10] } else { [128; 3] }))
        .save(folder.join("red.png"))
        .unwrap();
    let (terrain, mut scene) = (cliff(), studio_scene());
    (scene.sun, scene.imagery) =
        (Sun::new(270.0, 15.0), Some(Overlay::imagery(folder.join("red.png")).unwrap()));
    scene.colors = Colors::Natural;
    for light in [Light::Studio, Light::Daylight] {
        let redness = |bounces, column| {
            let mut scene = scene.clone();
            (scene.light, scene.bounces) = (light, Some(bounces));
            let [red, green, _] = pixel(&render(&terrain, &scene), column, 200);
            i32::from(red) - i32::from(green)
        };
        let [near, far] = [92, 5].map(|column| redness(1, column) - redness(0, column));
        assert!(near > 10 && near > 2 * far, "{light:?}: {near} and {far}");
    }
}

#[test]
fn windows_and_a_small_budget_give_the_same_light_as_the_whole_map() {
    let terrain = Field::new(1100, 560, 10.0, mountains(5)).terrain();
    let mut scene = studio_scene();
    (scene.sun, scene.bounces) = (Sun::new(250.0, 12.0), Some(1));
    let whole = light_of(&render(&terrain, &scene));
    let mut assert_same = |[column, row, columns, rows]: [i64; 4]| {
        scene.part.window = Some([column, row, columns, rows]);
        for (n, found) in (0..).zip(light_of(&render(&terrain, &scene))) {
            let expected = whole[((row + n / columns) * 1100 + column + n % columns) as usize];
            assert!((found - expected).abs() < 2e-3, "{n}: {found}, not {expected}");
        }
    };
    assert_same([500, 240, 30, 30]);
    terrain.set_memory(16 << 20).unwrap();
    assert_same([0, 250, 1100, 270]);
}

#[test]
fn light_changes_smoothly_as_the_sun_moves_and_is_not_left_over_from_the_last_picture() {
    let (terrain, mut scene) = (Field::new(120, 120, 20.0, mountains(7)).terrain(), studio_scene());
    (scene.bounces, scene.layers) = (Some(2), vec![Layer::Light, Layer::Sun]);
    let pictures = [200.0, 200.25, 20.0, 200.0].map(|azimuth_deg| {
        scene.sun = Sun::new(azimuth_deg, 15.0);
        render(&terrain, &scene)
    });
    assert_eq!(light_of(&pictures[0]), light_of(&pictures[3]));
    let change_in_shadow = |other: &Picture| {
        let is_dark =
            |&n: &usize| [&pictures[0], other].iter().all(|one| one.layer(Layer::Sun).unwrap()[n] == 0.0);
        let (before, after) = (light_of(&pictures[0]), light_of(other));
        (0..before.len()).filter(is_dark).map(|n| (after[n] - before[n]).abs()).fold(0.0, f64::max)
    };
    let [step, jump] = [&pictures[1], &pictures[2]].map(change_in_shadow);
    assert!(step < 0.01 && jump > 0.05, "{step} and {jump}");
}

#[test]
fn walls_and_crowns_hide_the_sky_and_reflect_light() {
    let at = |terrain: &Terrain, bounces, [x, y]: [f64; 2]| {
        let mut scene = overcast(bounces, 200);
        (scene.camera.projection, scene.width) = (Projection::Top, 120);
        scene.part.bounds = Some([x - 15.0, y - 15.0, x + 15.0, y + 15.0]);
        light_of(&render(terrain, &scene))[60 * 120 + 60]
    };
    // From the middle of a square well as deep as it is wide, the sky covers 0.24 of the view.
    let (yard, middle) = (courtyard(), [300.0, 305.0]);
    let [unreflected, reflected] = [0, 2].map(|bounces| at(&yard, bounces, middle));
    assert!((unreflected - 0.24).abs() < 0.06 && reflected > 1.3 * unreflected, "{unreflected}, {reflected}");

    let facts = json!({ "stems_per_ha": 600, "height": 25 });
    let wood = Files::stands([rectangle([200.0, 200.0, 290.0, 400.0], facts)]).on(&incline(21, 30.0, 0.0));
    let [beside, away] = [300.0, 510.0].map(|x| at(&wood, 0, [x, 300.0]));
    assert!(beside < 0.85 && away > 0.97, "{beside}, {away}");
}
