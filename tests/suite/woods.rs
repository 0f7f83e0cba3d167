//! Woods that need no land cover, and crowns on slopes.

use glam::{DVec2, DVec3};
use ridgelight::{Layer, Position, Scenery, Sun, Terrain};

use crate::meshes::within;
use crate::object_meshes::instances;
use crate::support::field::Field;
use crate::support::looks::map_scene;
use crate::support::scenery::{Files, incline};
use crate::support::{Shot, exact_scene, render};

fn woods(stems_per_ha: f64) -> Scenery {
    let mut scenery = Scenery::default();
    scenery.woods_per_ha = Some(stems_per_ha);
    scenery
}

#[test]
fn trees_grow_on_wooded_slopes_and_not_in_water_on_cliffs_or_above_the_tree_line() {
    // The slope is 0.4, but for a cliff of 200 m from X = 1000 to 1100. The tree line is near 1,300 m.
    let ground =
        Field::new(401, 21, 10.0, |at| 0.4 * at.x + 1.6 * (at.x - 1000.0).clamp(0.0, 100.0)).terrain();
    let mut scenery = woods(100.0);
    (scenery.snow_line_m, scenery.water_level_m) = (Some(1800.0), Some(80.0));
    let trees =
        instances(&ground.with(&scenery).unwrap().mesh(&within(1.0)).unwrap(), "TRANSLATION").concat();
    let between = |west: f32, east: f32| trees.iter().filter(|foot| (west..east).contains(&foot.x)).count();
    // These 500 m are 10 hectares.
    assert!(between(400.0, 900.0).abs_diff(1000) < 30 && between(1150.0, 1250.0) > 100);
    assert_eq!([between(0.0, 190.0), between(1015.0, 1085.0), between(3400.0, 4000.0)], [0; 3]);
}

#[test]
fn a_fractal_has_trees_far_from_its_origin() {
    let (ground, mut scenery) = (Terrain::open("fractal:7").unwrap(), woods(200.0));
    scenery.snow_line_m = Some(9000.0);
    let (wooded, at) = (ground.with(&scenery).unwrap(), DVec2::new(-4e7, 6e7));
    let ground_m = ground.surface().height_m(Position::Xy(at.x, at.y)).unwrap().unwrap();
    let shot = Shot { eye: at.extend(ground_m + 900.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 40.0 };
    let [bare, wooded] = [&ground, &wooded].map(|terrain| shot.take(terrain, &exact_scene(200, 200)));
    let crowns =
        bare.iter().zip(&wooded).filter(|(bare, wooded)| bare.depth_m - wooded.depth_m > 3.0).count();
    assert!(crowns > 2000, "{crowns}");
}

#[test]
fn a_crown_on_a_slope_has_the_outline_that_it_has_on_level_ground() {
    let outline = |slope: f64| {
        let terrain =
            Files::trees("x,y,height,crown,species\n300,300,20,10,oak").on(&incline(21, 30.0, slope));
        let eye = DVec3::new(300.0, 220.0, 100.0 + 300.0 * slope + 13.0);
        let shot = Shot { eye, bearing_deg: 0.0, pitch_deg: 0.0, fov_deg: 11.0 };
        Vec::from_iter(shot.take(&terrain, &exact_scene(80, 80)).iter().map(|pixel| pixel.depth_m < 90.0))
    };
    let (level, sloping) = (outline(0.0), outline(0.6));
    let count = |is_counted: fn(bool, bool) -> bool| {
        level.iter().zip(&sloping).filter(|&(&level, &sloping)| is_counted(level, sloping)).count()
    };
    assert!(count(|a, b| a && b) > 1500 && count(|a, b| a != b) < 60, "{}", count(|a, b| a != b));
}

#[test]
fn an_eye_among_the_crowns_sees_trees_all_around() {
    let terrain = incline(41, 30.0, 0.4).with(&woods(400.0)).unwrap();
    let shot =
        Shot { eye: DVec3::new(600.0, 600.0, 341.7), bearing_deg: 0.0, pitch_deg: 10.0, fov_deg: 50.0 };
    let pixels = shot.take(&terrain, &exact_scene(40, 40));
    assert!(pixels.iter().filter(|pixel| pixel.depth_m < 60.0).count() > 1200);
}

#[test]
fn a_map_shows_the_top_of_a_tree_that_is_higher_than_all_the_ground() {
    let mut scene = map_scene();
    (scene.layers, scene.sun) = (vec![Layer::Sun], Sun::new(180.0, 50.0));
    let terrain = Files::trees("x,y,height,crown,species\n20,20,30,20,oak").on(&incline(41, 1.0, 0.0));
    assert_eq!(render(&terrain, &scene).layer(Layer::Sun).unwrap()[20 * 41 + 20], 1.0);
}
