//! Trees and buildings in pictures and in sunlight, against geometry.

use glam::{DVec2, DVec3};
use ridgelight::{Layer, Measure, Method, Overlay, Scenery, Sun, Terrain};
use serde_json::json;

use crate::support::field::Field;
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::scenery::{Files, collection, courtyard, homestead, incline, mixed_stand, rectangle};
use crate::support::sunlight::{day, hours, map, shadow, site};
use crate::support::{
    MIN_MEMORY, Pixel, SUN_RADIUS_DEG, Shot, assert_identical, disc_above, exact_scene, mean, render,
};

fn from_above(terrain: &Terrain, over: DVec2, fov_deg: f64, sun: Sun) -> Vec<Pixel> {
    let mut scene = exact_scene(200, 200);
    (scene.sun, scene.detail_px) = (sun, 1.0);
    Shot { eye: over.extend(1100.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg }.take(terrain, &scene)
}

#[test]
fn a_building_s_shadow_has_its_closed_form_length_and_penumbra() {
    let building = Files::buildings([rectangle([271.3, 270.0, 283.7, 330.0], json!({ "height": 20 }))]);
    for (cell_m, elevation_deg) in [(30.0, 25.0), (2.0, 14.0)] {
        let terrain = building.on(&incline((600.0 / cell_m) as u32 + 1, cell_m, 0.0));
        let tip = 283.7 + 20.0 / f64::to_radians(elevation_deg).tan();
        let pixels = from_above(&terrain, DVec2::new(tip, 300.0), 0.5, Sun::new(270.0, elevation_deg));
        let error = |pixel: &Pixel| {
            let horizon_deg = (20.0 / (pixel.at.x - 283.7)).atan().to_degrees();
            (pixel.visibility - disc_above((horizon_deg - elevation_deg) / SUN_RADIUS_DEG)).abs()
        };
        assert!((mean(pixels.iter().map(|pixel| pixel.visibility)) - 0.5).abs() < 0.01);
        assert!(pixels.iter().map(error).fold(0.0, f64::max) < 0.04, "{cell_m}");
    }
}

#[test]
fn walls_and_yards_are_where_they_were_drawn_on_a_coarse_terrain() {
    let mut roofed = 0;
    for Pixel { at, .. } in from_above(&courtyard(), DVec2::new(300.0, 305.0), 4.0, Sun::new(0.0, 80.0)) {
        let inside =
            |least: DVec2, most: DVec2| (at.truncate() - least).min(most - at.truncate()).min_element();
        let inside_m = inside((280.0, 280.0).into(), (320.0, 330.0).into())
            .min(-inside((290.0, 295.0).into(), (310.0, 315.0).into()));
        // The height counts from the lowest ground under it.
        let expected_m = if inside_m > 0.0 { 148.0 } else { 100.0 + 0.1 * at.x };
        assert!(inside_m.abs() < 0.5 || (at.z - expected_m).abs() < 0.05, "{at}");
        roofed += usize::from(inside_m > 0.5);
    }
    assert!(roofed > 10_000);
}

#[test]
fn no_camera_ray_passes_under_a_building_on_a_slope() {
    let building =
        Files::buildings([rectangle([280.0, 300.0, 320.0, 310.0], json!({ "building:levels": "9" }))]);
    let shot =
        Shot { eye: DVec3::new(300.0, 200.0, 255.0), bearing_deg: 0.0, pitch_deg: -1.0, fov_deg: 20.0 };
    let mut on_wall = 0;
    for pixel in shot.take(&building.on(&incline(21, 30.0, 0.5)), &exact_scene(120, 120)) {
        let at = shot.eye + pixel.direction * 100.0 / pixel.direction.y;
        if at.z > 100.0 + 0.5 * at.x && at.z < 240.0 + 26.9 && (at.x - 300.0).abs() < 19.5 {
            assert!(pixel.at.y < 300.05, "{}", pixel.at);
            on_wall += 1;
        }
    }
    assert!(on_wall > 3000);
}

#[test]
fn a_stand_has_its_stated_density_and_height() {
    // Crowns this narrow stand apart, so that the picture's can be counted.
    let facts = json!({ "stems_per_ha": 150, "height": 20, "crown_width": 1.2, "species": "beech" });
    let terrain = Files::stands([rectangle([260.0, 260.0, 360.0, 360.0], facts)]).on(&incline(21, 30.0, 0.0));
    let mut scene = exact_scene(800, 800);
    scene.detail_px = 1.0;
    let shot =
        Shot { eye: DVec3::new(310.0, 310.0, 10_100.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 0.63 };
    let mut crowns: Vec<_> =
        shot.take(&terrain, &scene).iter().map(|pixel| pixel.at).filter(|at| at.z > 101.0).collect();
    crowns.sort_by(|a, b| b.z.total_cmp(&a.z));
    let mut tops = Vec::<DVec3>::new();
    for at in crowns {
        tops.extend(tops.iter().all(|top| top.truncate().distance(at.truncate()) > 1.1).then_some(at));
    }
    assert!(tops.len().abs_diff(150) <= 8, "{}", tops.len());
    // Leaves make a top up to half a metre ragged.
    let mean_m = mean(tops.iter().map(|top| top.z - 100.0));
    assert!((19.0..20.3).contains(&mean_m), "{mean_m}");
    assert!(tops.iter().any(|top| top.z < 116.0) && tops.iter().any(|top| top.z > 122.0));
}

#[test]
fn objects_on_a_tile_s_edge_have_no_seam() {
    let sun = Sun::new(200.0, 35.0);
    // This is a whole number of cells from the corner, and on no edge of the tiles that are drawn.
    let [on_edge, within] = [1024.0, 1060.0].map(|middle| {
        let pixels = from_above(&homestead(DVec2::splat(middle)), DVec2::splat(middle), 2.6, sun);
        Vec::from_iter(
            pixels.into_iter().map(|pixel| Pixel { at: pixel.at - DVec3::new(middle, middle, 0.0), ..pixel }),
        )
    });
    let by_house = |pixel: &Pixel| pixel.at.x > -9.0 && pixel.at.y < 8.0;
    for (a, b) in on_edge.iter().zip(&within).filter(|(a, _)| by_house(a)) {
        assert!((a.at.z - b.at.z).abs() < 0.01 && (a.visibility - b.visibility).abs() < 0.02, "{a:?} {b:?}");
    }
    // A tree's boughs depend on its place. Its crown is whole on both sides of the edge.
    for (stem, radius_m, low_m) in [(DVec2::new(0.0, 15.0), 1.5, 109.0), (DVec2::new(-16.0, 0.0), 0.8, 107.0)]
    {
        let crown: Vec<_> =
            on_edge.iter().filter(|pixel| pixel.at.truncate().distance(stem) < radius_m).collect();
        assert!(crown.len() > 20 && crown.iter().all(|pixel| pixel.at.z > low_m), "{stem}");
    }
}

#[test]
fn a_forest_is_the_same_under_any_budget_and_differs_with_its_seed() {
    let (ground, mut seeded) = (incline(21, 30.0, 0.1), Scenery::default());
    seeded.seed = 1;
    let shot =
        Shot { eye: DVec3::new(300.0, 150.0, 190.0), bearing_deg: 0.0, pitch_deg: -25.0, fov_deg: 30.0 };
    let mut scene = shot.aim(&exact_scene(240, 135));
    scene.detail_px = 1.0;
    let [roomy, tight, other] = [Scenery::default(), Scenery::default(), seeded]
        .map(|scenery| mixed_stand().try_on(&ground, scenery).unwrap());
    tight.set_memory(MIN_MEMORY).unwrap();
    let [roomy, tight, other] = [roomy, tight, other].map(|terrain| render(&terrain, &scene));
    assert_identical(&roomy, &tight);
    assert!(tight.stats().tiles_loaded > roomy.stats().tiles_loaded);
    assert!(roomy.layer(Layer::Depth) != other.layer(Layer::Depth));
}

#[test]
fn woods_grow_on_wooded_classes_alone_and_are_canopy_from_afar() {
    let (folder, mut scenery) = (Folder::new(), Scenery::default());
    let classes = [([0.0, 0.0, 3000.0, 6000.0], "forest"), ([3000.0, 0.0, 6000.0, 6000.0], "meadow")];
    folder.write(
        "cover.geojson",
        collection(classes.map(|(bounds, class)| rectangle(bounds, json!({ "class": class })))),
    );
    scenery.land_cover = Some(Overlay::land_cover(folder.join("cover.geojson"), None).unwrap());
    scenery.woods_per_ha = Some(500.0);
    let terrain = incline(201, 30.0, 0.0).with(&scenery).unwrap();
    for fov_deg in [6.0, 110.0] {
        let pixels = from_above(&terrain, DVec2::splat(3000.0), fov_deg, Sun::new(0.0, 80.0));
        let [west, east] = [-1.0, 1.0].map(|side: f64| {
            mean(
                pixels
                    .iter()
                    .filter(|pixel| side * (pixel.at.x - 3000.0) > 2.0 * fov_deg)
                    .map(|pixel| pixel.at.z - 100.0),
            )
        });
        assert!((7.0..15.0).contains(&west) && east.abs() < 0.01, "{west} {east}");
    }
}

#[test]
fn with_no_flags_a_building_changes_only_what_it_shades() {
    // With a CRS, so that the horizon dips under what is high.
    let heights =
        Field::new(81, 81, 2.0, |at| 100.0 + 4.0 * (0.37 * at.x).sin() * (0.23 * at.y).sin()).heights;
    let ground = Fixture::square(81, 2.0, (500_080.0, 5_100_080.0), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
        .open(&heights);
    let footprint = [500_061.0, 5_100_101.0, 500_099.0, 5_100_111.0];
    let planned = Files::buildings([rectangle(footprint, json!({ "height": 20 }))]).on(&ground);
    let winter = Measure::SunHours(hours(day("2026-12-21"), Method::Auto));
    let [without, with] = [&ground, &planned].map(|terrain| map(&site(terrain), &winter));
    let lost = Vec::from_iter(without.iter().zip(with).map(|(without, with)| without - with));
    // Rows run from the north, and the building is in those from 25 to 29.
    let (north, south) = (&lost[..25 * 81], &lost[30 * 81..]);
    assert!(north.iter().all(|&hours| hours >= 0.0) && north.iter().any(|&hours| hours > 3.0));
    assert!(south.iter().all(|&hours| hours == 0.0));
}

#[test]
fn maps_show_what_a_building_takes_from_its_neighbours() {
    let ground = incline(61, 2.0, 0.0);
    let planned =
        Files::buildings([rectangle([31.0, 41.0, 89.0, 51.0], json!({ "height": 15 }))]).on(&ground);
    let at = |values: &[f32], x: usize, y: usize| f64::from(values[(60 - y / 2) * 61 + x / 2]);

    let noon = shadow(&site(&planned), 180.0, 30.0);
    assert_eq!([40, 46, 52, 76, 78].map(|y| at(&noon, 60, y)), [1.0, 1.0, 0.0, 0.0, 1.0]);

    let winter = |method| Measure::SunHours(hours(day("2026-12-21"), method));
    let without = map(&site(&ground), &winter(Method::Rays));
    for method in [Method::Rays, Method::Horizons] {
        let with = map(&site(&planned), &winter(method));
        let lost = |x, y| at(&without, x, y) - at(&with, x, y);
        assert!(
            lost(60, 30).abs() < 0.05 && lost(60, 46).abs() < 0.05 && at(&with, 60, 54) == 0.0,
            "{method:?}"
        );
        assert!((1.0..7.0).contains(&lost(100, 70)), "{method:?} {}", lost(100, 70));
    }
    // The wall is as high as it is far, so it hides cos² / (1 + cos²) of the light at an angle to the side.
    let (tangent, root) = (29.0_f64 / 15.0, 2.0_f64.sqrt());
    let hidden = (tangent.atan() - (tangent / root).atan() / root) / std::f64::consts::PI;
    let sky_view = at(&map(&site(&planned), &Measure::SkyView(72)), 60, 66);
    assert!((1.0 - hidden - sky_view).abs() < 0.006, "{sky_view}");
}
