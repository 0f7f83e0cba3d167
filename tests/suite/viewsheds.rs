//! Viewsheds against geometry and a brute-force reference.

use glam::DVec2;
use ridgelight::{Measure, Part, Position, Viewshed};
use serde_json::json;
use tiff::encoder::colortype::Gray32Float;

use crate::support::MIN_MEMORY;
use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::scenery::{Files, incline, rectangle};
use crate::support::sunlight::{bands, map, site, window};

fn from(eyes: &[DVec2], above_m: f64) -> Viewshed {
    let mut viewshed = Viewshed::new(eyes.iter().map(|eye| Position::Xy(eye.x, eye.y)));
    viewshed.eye_above_m = above_m;
    viewshed
}

#[test]
fn mountains_hide_what_small_steps_along_each_line_find_hidden() {
    let (field, eye) = (Field::new(300, 90, 30.0, mountains(5)), DVec2::new(7_010.0, 1_333.0));
    let mut site = site(&field.terrain());
    for (eye_m, target_m) in [(150.0, 0.0), (1.7, 20.0)] {
        site.above_m = target_m;
        let is_seen = |n: usize| {
            let target = 30.0 * DVec2::new((n % 300) as f64, (89 - n / 300) as f64);
            let ([from_m, to_m], steps) = (
                [field.height(eye) + eye_m, f64::from(field.heights[n]) + target_m],
                eye.distance(target) as u32,
            );
            (1..steps)
                .map(|step| f64::from(step) / f64::from(steps))
                .all(|s| field.height(eye.lerp(target, s)) <= from_m + s * (to_m - from_m))
        };
        let seen = map(&site, &Measure::Viewshed(from(&[eye], eye_m)));
        let wrong = (0..seen.len()).step_by(7).filter(|&n| (seen[n] == 1.0) != is_seen(n)).count();
        let count = seen.iter().sum::<f32>();
        assert!(wrong <= 7 && (100.0..26_000.0).contains(&count), "{wrong} wrong, and {count} seen");
    }
}

#[test]
fn the_sea_is_seen_to_its_horizon_which_refraction_moves_away() {
    let (folder, centre) = (Folder::new(), DVec2::new(500_000.0, 5_000_000.0));
    Fixture::square(401, 100.0, centre.into(), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
        .write::<Gray32Float>(&folder.join("sea.tif"), &vec![0.0; 401 * 401]);
    let site = site(&folder.open("sea.tif").unwrap());
    for (refraction, range_m, expected_m) in
        [(0.0, None, 11_290.0), (0.25, None, 13_035.0), (1.0, None, 20_000.0), (0.0, Some(5_050.0), 5_000.0)]
    {
        let mut viewshed = from(&[centre], 10.0);
        (viewshed.refraction, viewshed.range_m) = (refraction, range_m);
        let east = bands(&site, &Measure::Viewshed(viewshed), &window([201, 200, 200, 1])).remove(0);
        let found_m = 100.0 * east.iter().sum::<f32>();
        assert!(
            (found_m - expected_m).abs() <= 100.0 && east.is_sorted_by(|a, b| a >= b),
            "{found_m} at {refraction}"
        );
    }
}

#[test]
fn many_eyes_count_as_each_alone_under_any_budget() {
    let site = site(&Field::new(300, 280, 30.0, mountains(6)).terrain());
    let eyes = [DVec2::new(0.0, 0.0), DVec2::new(4_515.0, 4_000.0), DVec2::new(8_970.0, 700.0)];
    let alone = eyes.map(|eye| map(&site, &Measure::Viewshed(from(&[eye], 60.0))));
    site.terrain.set_memory(MIN_MEMORY).unwrap();
    let counts = map(&site, &Measure::Viewshed(from(&eyes, 60.0)));
    assert!(
        counts.contains(&2.0)
            && (0..counts.len()).all(|n| counts[n] == alone.iter().map(|seen| seen[n]).sum::<f32>())
    );
    let outside = site.map(&Measure::Viewshed(from(&[DVec2::splat(-500.0)], 2.0)), &Part::default());
    assert!(outside.unwrap_err().to_string().contains("outside"));
}

#[test]
fn a_building_hides_the_ground_as_far_as_similar_triangles_say() {
    let built = Files::buildings([rectangle([20.2, 0.0, 29.8, 40.0], json!({ "height": 10 }))])
        .on(&incline(81, 1.0, 0.0));
    let row = bands(
        &site(&built),
        &Measure::Viewshed(from(&[DVec2::new(0.0, 20.0)], 20.0)),
        &window([0, 60, 81, 1]),
    )
    .remove(0);
    assert_eq!(Vec::from_iter((0..81).filter(|&x| row[x] == 0.0)), Vec::from_iter(30..60));
}
