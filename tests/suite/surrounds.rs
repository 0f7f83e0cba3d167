//! Pictures of a terrain with a surround, and the built-in terrains.

use glam::DVec2;
use ridgelight::{Layer, Scene, Settings, Sun, Terrain};

use crate::support::field::Field;
use crate::support::folder::Folder;
use crate::support::looks::{map_scene, plain};
use crate::support::program::{ridgelight, run};
use crate::support::{exact_scene, render};

/// Level ground at 90 m, with a wall 300 m higher from x = 1,000 on.
fn walled() -> Terrain {
    Field::new(100, 100, 50.0, |at: DVec2| if at.x >= 1000.0 { 390.0 } else { 90.0 }).terrain()
}

#[test]
fn a_map_keeps_its_own_area_and_gets_the_surround_s_shadow() {
    let (bare, mut scene) = (plain(61), map_scene());
    // The shadow ends at x = 1000 - 300 / tan 25° = 357.
    (scene.sun, scene.layers) = (Sun::new(90.0, 25.0), vec![Layer::Sun]);
    let [alone, joined] =
        [bare.clone(), bare.with_surround(&walled(), 10.0).unwrap()].map(|one| render(&one, &scene));
    assert_eq!((joined.width(), joined.height(), joined.world_file()), (61, 61, alone.world_file()));
    let row = &joined.layer(Layer::Sun).unwrap()[30 * 61..];
    assert_eq!([row[34], row[37]], [1.0, 0.0]);
}

#[test]
fn the_default_camera_stays_and_sees_past_the_terrain_s_edge() {
    let (bare, scene) = (plain(61), exact_scene(96, 64));
    let [alone, joined] =
        [bare.clone(), bare.with_surround(&walled(), 10.0).unwrap()].map(|one| render(&one, &scene));
    let [alone, joined] = [&alone, &joined].map(|picture| picture.layer(Layer::Depth).unwrap());
    assert!(alone.iter().zip(joined).all(|(own_m, other_m)| own_m.is_nan() || (own_m - other_m).abs() < 0.5));
    let hits = |depths_m: &[f32]| depths_m.iter().filter(|depth_m| !depth_m.is_nan()).count();
    assert!(hits(joined) > hits(alone) + 100, "{} and {}", hits(joined), hits(alone));
}

#[test]
fn samples_open_by_name_and_stay_names_in_a_saved_scene() {
    let rainier = Terrain::open("Sample:Rainier").unwrap();
    assert_eq!((rainier.info().columns, rainier.info().highest_m), (884, 4375.125));
    assert!(Settings::of(&Scene::default(), &rainier).has("terrain"));
    assert!(Terrain::open("sample:fuji").unwrap_err().to_string().contains("sample:rainier"));

    let folder = Folder::new();
    let scene = folder.join("scenes/a.toml");
    let flags = "sample:rainier --surround sample:rainier --size 32x18 -o a.png --save-scene scenes/a.toml";
    for arguments in [flags, "--scene scenes/a.toml -o b.png"] {
        let done = run(&mut ridgelight(&folder.join("."), &format!("render {arguments}")));
        assert_eq!(done.status, Some(0), "{}", done.errors);
    }
    assert_eq!(std::fs::read_to_string(scene).unwrap().matches("\"sample:rainier\"").count(), 2);
    assert_eq!(std::fs::read(folder.join("a.png")).unwrap(), std::fs::read(folder.join("b.png")).unwrap());
}
