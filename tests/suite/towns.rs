//! Surface models of towns, split into ground, buildings and trees.

use glam::{DVec2, DVec3};
use ridgelight::{Colors, Position, Projection, Scenery, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::folder::Folder;
use crate::support::looks::{map_scene, pixel};
use crate::support::program::{ridgelight, run};
use crate::support::scenery::incline;
use crate::support::{Shot, exact_scene, render};

/// The streets run at an angle to the grid. Each square of this side has a house in its middle, and a tree at
/// its corner.
const PLOT_M: f64 = 40.0;
const STREET_RAD: f64 = 0.4;
const HALF_HOUSE_M: DVec2 = DVec2::new(9.0, 6.0);

fn from_streets(along: DVec2) -> DVec2 {
    DVec2::from_angle(STREET_RAD).rotate(along)
}

fn ground_m(at: DVec2) -> f64 {
    50.0 + 0.03 * at.x
}

/// Houses with eaves 9 m high and a ridge of 13 m, and rough trees of 12 m.
fn surface_model() -> Field {
    Field::new(241, 241, 1.0, |at| {
        let along = DVec2::from_angle(-STREET_RAD).rotate(at);
        let middle = ((along / PLOT_M).floor() + 0.5) * PLOT_M;
        let from_middle = (along - middle).abs();
        let from_tree_m = from_middle.distance(DVec2::splat(PLOT_M / 2.0));
        if from_middle.cmplt(HALF_HOUSE_M).all() {
            ground_m(from_streets(middle)) + 13.0 - 4.0 * from_middle.y / HALF_HOUSE_M.y
        } else if from_tree_m < 4.5 {
            ground_m(at) + 12.0 - 0.25 * from_tree_m.powi(2) + (at.x * at.y * 1.7).sin()
        } else {
            ground_m(at)
        }
    })
}

fn as_town(surface: &Terrain) -> ridgelight::Result<Terrain> {
    let mut scenery = Scenery::default();
    scenery.is_town = true;
    surface.with(&scenery)
}

pub fn town() -> Terrain {
    as_town(&surface_model().terrain()).unwrap()
}

#[test]
fn a_wall_at_an_angle_to_the_grid_is_upright_and_straight() {
    // The eye is 14 m in front of the long wall of the house at 140,60.
    let eye = from_streets(DVec2::new(140.0, 40.0));
    let bearing_deg = -STREET_RAD.to_degrees();
    let shot = Shot { eye: eye.extend(ground_m(eye) + 4.5), bearing_deg, pitch_deg: 0.0, fov_deg: 24.0 };
    let spread_m = |terrain: &Terrain| {
        let pixels = shot.take(terrain, &exact_scene(120, 50));
        let ahead_m = pixels.iter().map(|pixel| (pixel.at.truncate() - eye).dot(from_streets(DVec2::Y)));
        [ahead_m.clone().fold(f64::MAX, f64::min), ahead_m.fold(0.0, f64::max)]
    };
    let ([near_m, far_m], [melted_near_m, melted_far_m]) =
        (spread_m(&town()), spread_m(&surface_model().terrain()));
    assert!(far_m - near_m < 0.3 && (near_m - 14.0).abs() < 0.5, "{near_m} to {far_m}");
    assert!(melted_far_m - melted_near_m > 1.0);
}

#[test]
fn roofs_trees_and_ground_keep_their_heights_and_have_their_own_colours() {
    let (town, mut scene) = (town(), map_scene());
    (scene.colors, scene.camera.projection) = (Colors::Town, Projection::Grid);
    let map = render(&town, &scene);
    let seen_at = |x: f64, y: f64| {
        let at = from_streets(DVec2::new(x, y));
        let shot = Shot { eye: at.extend(100.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 1.0 };
        let top: DVec3 = shot.take(&town, &exact_scene(1, 1))[0].at;
        (top.z - ground_m(at), pixel(&map, at.x.round() as u32, 240 - at.y.round() as u32).map(i32::from))
    };
    let ((roof_m, roof), (tree_m, tree), (street_m, street)) =
        (seen_at(140.0, 63.0), seen_at(160.0, 80.0), seen_at(140.0, 78.0));
    assert!((roof_m - 11.0).abs() < 0.4 && (tree_m - 12.0).abs() < 1.5 && street_m.abs() < 0.2);
    assert!(tree[1] > tree[0] + 10 && (street[0] - street[1]).abs() < 8, "{tree:?} {street:?}");
    assert!(roof[1] < street[1] - 15 && roof[1] < roof[0] + 8, "{roof:?}");

    let under_house = from_streets(DVec2::new(140.0, 60.0));
    let bare_m = town.surface().height_m(Position::Xy(under_house.x, under_house.y)).unwrap().unwrap();
    assert!((bare_m - ground_m(under_house)).abs() < 0.2);
}

#[test]
fn only_a_town_gets_the_notice_that_offers_its_colours() {
    let folder = Folder::new();
    for (field, flags, is_offered) in [
        (surface_model(), "", true),
        (surface_model(), "--colors town", false),
        (Field::new(241, 241, 1.0, |at| mountains(1)(8.0 * at) / 8.0), "", false),
        // The filter for bare ground cuts the tops off these smooth knolls.
        (Field::new(241, 241, 1.0, |at| 6.0 * ((at.x / 6.0).sin() + (at.y / 7.0).sin())), "", false),
        (Field::new(241, 241, 1.0, |at| 4.0 * mountains(2)(15.0 * at) / 15.0), "", false),
    ] {
        let heights: Vec<_> = field.heights.iter().map(f32::to_string).collect();
        let header = "ncols 241\nnrows 241\nxllcorner 0\nyllcorner 0\ncellsize 1";
        folder.write("a.asc", format!("{header}\n{}\n", heights.join(" ")));
        let arguments = format!("render a.asc --size 32x32 --samples 1 -o a.png {flags}");
        let done = run(&mut ridgelight(&folder.join("."), &arguments));
        assert_eq!(
            (done.status, done.errors.contains("--colors town")),
            (Some(0), is_offered),
            "{}",
            done.errors
        );
    }
}

#[test]
fn cells_too_coarse_for_houses_are_refused() {
    assert!(as_town(&incline(21, 30.0, 0.0)).unwrap_err().to_string().contains("--buildings"));
}
