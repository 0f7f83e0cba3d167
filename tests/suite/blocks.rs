//! The block world, in pictures.

use glam::{DVec2, DVec3};
use ridgelight::{Overlay, Position, Sun, Terrain};
use serde_json::json;

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::scenery::{blocks, collection, feature, incline, rectangle};
use crate::support::{Pixel, Shot, exact_scene};

#[test]
fn every_hit_is_on_a_cube_of_any_size_on_finite_and_endless_terrain() {
    let finite = Field::new(41, 41, 30.0, mountains(2)).terrain();
    for (ground, block_m) in [(&finite, 6.0), (&finite, 75.0), (&Terrain::open("fractal:7").unwrap(), 3.5)] {
        let (mut surface, [mut tops, mut sides]) = (ground.surface(), [0, 0]);
        let mut top_m = |at: DVec2| {
            let middle = ((at / block_m).floor() + 0.5) * block_m;
            surface
                .height_m(Position::Xy(middle.x, middle.y))
                .unwrap()
                .map(|height_m| (height_m / block_m).round() * block_m)
        };
        let eye = DVec3::new(480.0, 300.0, top_m(DVec2::new(480.0, 300.0)).unwrap() + 600.0);
        let shot = Shot { eye, bearing_deg: 25.0, pitch_deg: -60.0, fov_deg: 25.0 };
        for Pixel { at, direction, .. } in
            shot.take(&ground.with(&blocks(block_m)).unwrap(), &exact_scene(80, 80))
        {
            let [before, after] = [-0.05, 0.05].map(|metres| at + metres * direction);
            let (Some(before_m), Some(after_m)) = (top_m(before.truncate()), top_m(after.truncate())) else {
                panic!("{at}")
            };
            // A ray that only clips an edge has already left the block again.
            let is_on_edge = (at / block_m - (at / block_m).round())
                .abs()
                .cmplt(DVec3::splat(0.06 / block_m))
                .bitmask()
                .count_ones()
                > 1;
            assert!(is_on_edge || (before.z > before_m && after.z < after_m), "{block_m} {at}");
            *(if before_m == after_m { &mut tops } else { &mut sides }) += 1;
        }
        assert!(tops > 1000 && sides > 100, "{tops} {sides}");
    }
}

#[test]
fn each_step_shades_the_next_as_far_as_geometry_says() {
    // Steps of 10 m, every 50 m.
    let (terrain, mut scene) = (incline(21, 30.0, 0.2).with(&blocks(10.0)).unwrap(), exact_scene(100, 20));
    scene.sun = Sun::new(90.0, 30.0);
    let shot =
        Shot { eye: DVec3::new(300.0, 300.0, 1160.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 0.4 };
    // The next step is at 320, and its shadow is 17.32 m long.
    let pixels = shot.take(&terrain, &scene);
    for Pixel { at, visibility, .. } in pixels.into_iter().filter(|pixel| (pixel.at.x - 302.68).abs() > 0.25)
    {
        assert_eq!(visibility, f64::from(at.x < 302.68), "{at}");
    }
}

#[test]
fn roads_are_level_across_and_lakes_all_over() {
    let (folder, mut scenery) = (Folder::new(), blocks(2.0));
    let road =
        feature("LineString", json!([[101.0, 0.0], [101.0, 600.0]]), json!({ "class": "road", "width": 22 }));
    folder.write(
        "cover.geojson",
        collection([road, rectangle([200.0, 200.0, 260.0, 400.0], json!({ "natural": "water" }))]),
    );
    scenery.land_cover = Some(Overlay::land_cover(folder.join("cover.geojson"), None).unwrap());
    let shot =
        Shot { eye: DVec3::new(180.0, 300.0, 4500.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 0.1 };
    let pixels = shot.take(&incline(21, 30.0, 0.4).with(&scenery).unwrap(), &exact_scene(200, 6));
    let levels = |from: f64, to: f64| {
        let mut levels: Vec<_> = pixels
            .iter()
            .filter(|pixel| (from..to).contains(&pixel.at.x))
            .map(|pixel| pixel.at.z.round() as i32)
            .collect();
        levels.sort_unstable();
        levels.dedup();
        levels
    };
    assert!(
        levels(91.0, 111.0) == [140] && levels(201.0, 259.0).len() == 1 && levels(120.0, 190.0).len() > 12
    );
}
