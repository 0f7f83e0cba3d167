//! Slabs, against the closed forms of a tube that stands on a floor.

use glam::{DVec2, DVec3, Vec3Swizzles};
use ridgelight::{Colors, Layer, Light, Outline, Precision, Projection, Scene, Sun, Terrain};
use serde_json::{Value, json};

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::vectors::{circle, feature, save_features};
use crate::support::{MIN_MEMORY, Shot, assert_identical, exact_scene, place, render, try_render};

const CENTRE: DVec2 = DVec2::splat(1000.0);
const RADII_M: [f64; 2] = [500.0, 200.0];
const TOP_M: f64 = 100.0;
const BASE_M: f64 = 150.0;

/// A plateau whose cells are so large that an outline which followed them would be far off.
fn plateau() -> Terrain {
    Field::new(21, 21, 100.0, |_| TOP_M).terrain()
}

fn outline_of(polygons: &[Value]) -> Option<Outline> {
    let features = Vec::from_iter(polygons.iter().map(|rings| feature("Polygon", rings.clone(), json!({}))));
    Some(Outline::open(save_features(&Folder::new(), "clip.geojson", &features)).unwrap())
}

fn tube(width: u32, height: u32) -> Scene {
    let mut scene = exact_scene(width, height);
    scene.part.clip = outline_of(&[json!(RADII_M.map(|radius_m| circle(CENTRE, radius_m)))]);
    (scene.base_m, scene.colors) = (Some(BASE_M), Colors::Plain);
    scene
}

/// The distance to the tube along a ray from outside it, and the normal there.
fn tube_hit(eye: DVec3, direction: DVec3) -> Option<(f64, DVec3)> {
    let (from, along) = (eye.xy() - CENTRE, direction.xy());
    let to_top = (TOP_M - eye.z) / direction.z;
    let mut hits = Vec::from_iter(
        (RADII_M[1]..RADII_M[0]).contains(&(from + along * to_top).length()).then_some((to_top, DVec3::Z)),
    );
    for (radius_m, side) in [(RADII_M[0], -1.0), (RADII_M[1], 1.0)] {
        let (a, b, c) =
            (along.length_squared(), from.dot(along), from.length_squared() - radius_m * radius_m);
        let t = (-b + side * (b * b - a * c).sqrt()) / a;
        let normal = (-side * (from + along * t) / radius_m).extend(0.0);
        hits.extend((TOP_M - BASE_M..TOP_M).contains(&(eye.z + direction.z * t)).then_some((t, normal)));
    }
    hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))
}

const SHOT: Shot =
    Shot { eye: DVec3::new(700.0, -900.0, 900.0), bearing_deg: 9.0, pitch_deg: -24.0, fov_deg: 20.0 };

#[test]
fn the_outline_and_its_hole_are_followed_exactly() {
    let (mut walls, mut wrong) = (0, 0);
    for pixel in SHOT.take(&plateau(), &tube(200, 120)) {
        let expected = tube_hit(SHOT.eye, pixel.direction);
        walls += usize::from(expected.is_some_and(|(_, normal)| normal.z == 0.0));
        wrong += usize::from(expected.map_or(!pixel.depth_m.is_nan(), |(depth_m, _)| {
            !(-0.5..0.5).contains(&(pixel.depth_m - depth_m))
        }));
    }
    // A few rays graze a circle, which the polygon only approximates.
    assert!(walls > 4000 && wrong < 12, "{wrong} wrong, and {walls} on walls");
}

#[test]
fn walls_are_lit_by_their_direction_and_shadow_each_other() {
    let mut scene = tube(200, 120);
    (scene.light, scene.sky_light, scene.sky.ground_albedo, scene.sun) =
        (Light::Studio, 0.0, 0.0, Sun::new(230.0, 20.0));
    scene.layers.push(Layer::Light);
    let (terrain, (sin, cos)) = (plateau(), 20f64.to_radians().sin_cos());
    let to_sun = (DVec2::from(230f64.to_radians().sin_cos()) * cos).extend(sin);
    let picture = render(&terrain, &SHOT.aim(&scene));
    let (mut lit, mut shadowed, mut wrong) = (0, 0, 0);
    for (pixel, &light) in SHOT.take(&terrain, &scene).iter().zip(picture.layer(Layer::Light).unwrap()) {
        let Some((_, normal)) = tube_hit(SHOT.eye, pixel.direction)
            .filter(|(_, normal)| normal.dot(to_sun) > 0.1 && normal.z == 0.0)
        else {
            continue;
        };
        // Inside the hole, the sun must clear the rim opposite.
        let is_inner = pixel.at.xy().distance(CENTRE) < 300.0;
        let chord_m = 2.0 * RADII_M[1] * normal.dot(to_sun) / cos;
        let is_lit = !is_inner || pixel.at.z + chord_m * sin / cos > TOP_M;
        (lit, shadowed) = (lit + usize::from(is_lit), shadowed + usize::from(!is_lit));
        wrong +=
            usize::from((f64::from(light) - f64::from(u8::from(is_lit)) * normal.dot(to_sun)).abs() > 0.01);
    }
    assert!(
        lit > 2000 && shadowed > 100 && wrong < 60,
        "{wrong} wrong, of {lit} lit and {shadowed} shadowed"
    );
}

/// The tube from straight above, with 10 m to a pixel, under a sun from the west that makes its shadow 300 m
/// long.
fn from_above() -> Scene {
    let mut scene = tube(200, 200);
    (scene.camera.projection, scene.camera.pitch_deg, scene.camera.fov_deg) =
        (Projection::Orthographic, Some(-90.0), 90.0);
    (scene.camera.look_at, scene.camera.distance_m) = (place(CENTRE.extend(TOP_M)), Some(1000.0));
    (scene.sun, scene.samples, scene.layers) = (Sun::new(270.0, 0.5f64.atan().to_degrees()), 0, Vec::new());
    scene
}

#[test]
fn the_shadow_on_the_floor_has_its_length_a_soft_edge_and_is_kept_in_alpha() {
    let mut scene = from_above();
    scene.is_transparent = true;
    let rgba = render(&plateau(), &scene).to_rgba();
    let alpha_at = |east_m: f64| f64::from(rgba[4 * (100 * 200 + (100.0 + east_m / 10.0) as usize) + 3]);
    assert_eq!(
        [alpha_at(-900.0), alpha_at(-400.0), alpha_at(400.0), alpha_at(950.0)],
        [0.0, 255.0, 255.0, 0.0]
    );
    let full = alpha_at(690.0);
    assert!(
        (60.0..200.0).contains(&full) && (0.3..0.6).contains(&(alpha_at(800.0) / full)),
        "{full}, {}",
        alpha_at(800.0)
    );
    assert!(alpha_at(770.0) > alpha_at(800.0) && alpha_at(800.0) > alpha_at(830.0) && alpha_at(830.0) > 0.0);
    // The walls hide some sky even on the sunny side.
    assert!(alpha_at(-510.0) > 3.0);
}

#[test]
fn the_open_floor_has_its_very_colour_under_any_sun_and_at_any_precision() {
    for (sun, precision) in [
        ((60.0, 0.533), Precision::Eight),
        ((10.0, 60.0), Precision::Eight),
        ((-3.0, 0.533), Precision::Sixteen),
    ] {
        let mut scene = from_above();
        (scene.sun.elevation_deg, scene.sun.diameter_deg) = sun;
        (scene.background, scene.precision) = (Some([37, 201, 120]), precision);
        let picture = render(&plateau(), &scene);
        let western_columns = picture.rgb().chunks(3 * 200).flat_map(|row| row[..3 * 20].chunks(3));
        assert!(western_columns.into_iter().all(|rgb| rgb == [37, 201, 120]), "{sun:?}");
    }
}

#[test]
fn the_walls_have_their_colour() {
    let mut scene = SHOT.aim(&tube(200, 120));
    scene.wall_color = Some([20, 20, 230]);
    let (terrain, picture) = (plateau(), render(&plateau(), &scene));
    for (pixel, rgb) in SHOT
        .take(&terrain, &scene)
        .iter()
        .zip(picture.rgb().chunks(3))
        .filter(|(pixel, _)| pixel.at.z < TOP_M - 1.0)
    {
        assert!(rgb[2] / 2 > rgb[0], "{rgb:?} at {}", pixel.at);
    }
}

#[test]
fn polygons_that_touch_overlap_or_repeat_make_one_slab() {
    let terrain = Field::new(201, 201, 10.0, mountains(3)).terrain();
    let rectangle = |west: f64, east: f64| {
        json!([[[west, 500.0], [east, 500.0], [east, 1500.0], [west, 1500.0], [west, 500.0]]])
    };
    let mut scene = exact_scene(160, 100);
    scene.part.bounds = Some([400.0, 500.0, 1600.0, 1500.0]);
    let shot =
        Shot { eye: DVec3::new(-600.0, -700.0, 1500.0), bearing_deg: 42.0, pitch_deg: -28.0, fov_deg: 30.0 };
    scene.base_m = Some(500.0);
    let whole = shot.take(&terrain, &scene);
    scene.part.bounds = None;
    scene.part.clip = outline_of(&[
        rectangle(400.0, 800.0),
        rectangle(800.0, 1300.0),
        rectangle(1100.0, 1600.0),
        rectangle(400.0, 800.0),
    ]);
    let pairs = whole.iter().zip(shot.take(&terrain, &scene));
    let differing = pairs
        .filter(|(a, b)| (a.depth_m - b.depth_m).abs() > 0.05 || (a.visibility - b.visibility).abs() > 0.02)
        .count();
    assert!(whole.iter().filter(|pixel| pixel.depth_m > 0.0).count() > 5000 && differing < 5, "{differing}");
}

#[test]
fn terrain_that_is_cut_away_still_shadows_the_ground_but_not_the_floor() {
    let terrain = Field::new(201, 201, 10.0, |at| if at.x < 200.0 { 900.0 } else { TOP_M }).terrain();
    let mut scene = from_above();
    (scene.layers, scene.is_transparent) = (vec![Layer::Sun], true);
    let picture = render(&terrain, &scene);
    assert_eq!(picture.layer(Layer::Sun).unwrap()[100 * 200 + 70], 0.0);
    assert_eq!(picture.to_rgba()[4 * (100 * 200 + 25) + 3], 0);
}

#[test]
fn a_slab_with_water_does_not_depend_on_the_budget() {
    let field = Field::new(1400, 1400, 3.0, mountains(2));
    let mut scene = exact_scene(160, 100);
    scene.part.clip = outline_of(&[json!([
        circle(DVec2::splat(2100.0), 2000.0),
        circle(DVec2::new(1500.0, 1200.0), 400.0)
    ])]);
    (scene.water_level_m, scene.sun) = (Some(220.0), Sun::new(290.0, 15.0));
    let (ample, scarce) = (field.terrain(), field.terrain());
    scarce.set_memory(MIN_MEMORY).unwrap();
    let [ample, scarce] = [ample, scarce].map(|terrain| render(&terrain, &scene));
    assert!(scarce.stats().tiles_loaded > ample.stats().tiles_loaded);
    assert_identical(&ample, &scarce);
}

#[test]
fn a_slab_is_framed_whole_in_each_projection_and_on_endless_terrain() {
    let terrain = Terrain::open("fractal:3").unwrap();
    let mut scene = exact_scene(120, 80);
    scene.background = Some([255; 3]);
    assert!(try_render(&terrain, &scene).unwrap_err().to_string().contains("--bounds"));
    (scene.part.bounds, scene.detail_px) = (Some([50_000.0, -9000.0, 53_000.0, -7000.0]), 1.0);
    for projection in [Projection::Perspective, Projection::Orthographic, Projection::Top] {
        scene.camera.projection = projection;
        let picture = render(&terrain, &scene);
        let rows = Vec::from_iter(picture.layer(Layer::Depth).unwrap().chunks(picture.width() as usize));
        let border = rows
            .iter()
            .flat_map(|row| [row[0], row[row.len() - 1]])
            .chain([rows[0], rows[rows.len() - 1]].concat());
        let share =
            rows.concat().iter().filter(|depth| !depth.is_nan()).count() as f64 / rows.concat().len() as f64;
        assert!(border.into_iter().all(f32::is_nan) && share > 0.25, "{projection:?}: {share}");
    }
}
