//! Numbered heightmap files: on their own, and saved from the generator and edited.

use glam::DVec3;
use ridgelight::{Observer, Sun, Terrain};

use crate::support::folder::{Folder, assert_height, has_notice, height, png_of};
use crate::support::{Shot, exact_scene, try_render};

/// `value` takes the column and the row from the north-west.
fn tile(side: u32, value: impl Fn(u32, u32) -> u16) -> Vec<u8> {
    let bytes: Vec<_> = (0..side * side).flat_map(|n| value(n % side, n / side).to_be_bytes()).collect();
    png_of(side, png::ColorType::Grayscale, png::BitDepth::Sixteen, &bytes)
}

/// Tiles of the plane 1000 + x + 3 y, from -1,-1 to 0,0.
fn plane(side: u32, name: impl Fn(i32, i32) -> String) -> Folder {
    let (folder, stride) = (Folder::new(), side as i32 & !1);
    for (x, y) in [(-1, -1), (0, -1), (-1, 0), (0, 0)] {
        let value =
            |column, row| 1000 + x * stride + column as i32 + 3 * (y * stride + (side - 1 - row) as i32);
        folder.write(&name(x, y), tile(side, |column, row| value(column, row) as u16));
    }
    folder
}

fn assert_is_the_plane(terrain: &Terrain, north_by: f64) {
    for (x, y) in [(0.0, 0.0), (-0.5, -0.5), (-64.0, -64.0), (62.5, -20.0), (-3.0, 63.0)] {
        assert_height(terrain, x, y + north_by, 1000.0 + x + 3.0 * y);
    }
}

fn from_above(x: f64, y: f64, height_m: f64) -> Shot {
    Shot { eye: DVec3::new(x, y, height_m), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 30.0 }
}

#[test]
fn numbered_tiles_join_up_whether_they_abut_or_share_their_edges() {
    for side in [64, 65] {
        assert_is_the_plane(
            &plane(side, |x, y| format!("tile_{x}_{y}.png")).open("tile_{x}_{y}.png").unwrap(),
            0.0,
        );
    }
}

#[test]
fn numbers_may_be_spelt_and_ordered_in_any_way() {
    assert_is_the_plane(&plane(65, |x, y| format!("T{x:03}-{y:03}.PNG")).open("t{x}-{y}.png").unwrap(), 0.0);
    assert_is_the_plane(&plane(65, |x, y| format!("{y}/{x}.png")).open("{Y}/{X}.png").unwrap(), 0.0);

    let southward = plane(65, |x, y| format!("x{x}_y{}.png", -y));
    let guessed = southward.open("x{x}_y{y}.png").unwrap();
    assert_is_the_plane(&guessed, 0.0);
    assert!(has_notice(&guessed, "y counts southward"));
    assert_is_the_plane(&southward.open("x{x}_y{-y}.png").unwrap(), 0.0);
    assert_height(&southward.open("x{x}_y{+y}.png").unwrap(), 0.0, 100.0, 1000.0 + 3.0 * (100.0 - 128.0));
}

#[test]
fn a_missing_tile_is_flat_at_zero_and_is_warned_of_once() {
    let folder = plane(65, |x, y| format!("tile_{x}_{y}.png"));
    std::fs::remove_file(folder.join("tile_-1_0.png")).unwrap();
    let terrain = folder.open("tile_{x}_{y}.png").unwrap();
    let warnings = || terrain.notices().filter(|notice| notice.contains("tile_-1_0.png is missing")).count();
    assert_eq!(warnings(), 0);
    assert_height(&terrain, -30.0, 30.0, 0.0);
    try_render(&terrain, &exact_scene(16, 9)).unwrap();
    assert_height(&terrain, 5e6, -5e6, 0.0);
    assert_eq!(warnings(), 1);
}

#[test]
fn a_damaged_tile_is_read_only_when_needed_and_is_then_named() {
    let (folder, whole) = (Folder::new(), tile(65, |column, row| (column * row) as u16));
    folder.write("tile_0_0.png", &whole).write("tile_90000_0.png", &whole[..whole.len() / 2]);
    let terrain = folder.open("tile_{x}_{y}.png").unwrap();
    try_render(&terrain, &from_above(30.0, 30.0, 5000.0).aim(&exact_scene(16, 9))).unwrap();

    let scene = from_above(90_000.0 * 64.0, 30.0, 5000.0).aim(&exact_scene(16, 9));
    assert!(try_render(&terrain, &scene).unwrap_err().to_string().contains("tile_90000_0.png"));
    let mut observer = Observer::new(&terrain);
    observer.look(&scene).and_then(|()| observer.wait()).unwrap();
    assert!(observer.take_errors()[0].to_string().contains("tile_90000_0.png"));
}

#[test]
fn patterns_that_fit_nothing_and_tiles_that_differ_are_refused() {
    let folder = Folder::new();
    assert!(folder.refusal("tile_{x}_{y}.png").contains("no file has such a name"));
    folder.write("tile_0_0.png", tile(65, |_, _| 1)).write("tile_1_0.png", tile(33, |_, _| 1));
    let error = try_render(&folder.open("tile_{x}_{y}.png").unwrap(), &exact_scene(16, 9)).unwrap_err();
    assert!(error.to_string().contains("tile_1_0.png: it has 33 x 33 samples"), "{error}");
    folder.write("tile_00_0.png", tile(65, |_, _| 1));
    assert!(folder.open("tile_{x}_{y}.png").unwrap_err().to_string().contains("the same tile"));
}

#[test]
fn saved_tiles_are_the_generated_ground_and_are_never_overwritten() {
    let (folder, generated) = (Folder::new(), Terrain::open("fractal:7").unwrap());
    let save =
        |terrain: &Terrain, east| terrain.save_tiles([-10.0, 0.0, east, 10.0], folder.join("world"), |_| {});
    assert_eq!(
        save(&generated, 10.0).unwrap(),
        ["-1", "0"].map(|x| folder.join(&format!("world/tile_{x}_0.png")))
    );
    let (saved, alone) = (folder.open("world").unwrap(), folder.open("world/tile_0_0.png").unwrap());
    for (x, y) in [(0.0, 0.0), (-700.0, 301.0), (1024.0, 1024.0), (1025.0, 3.0), (9000.0, -9000.0)] {
        assert!((height(&saved, x, y) - height(&generated, x, y)).abs() < 4000.0 / 65535.0, "at {x},{y}");
    }
    assert!((height(&alone, 5.0, 7.0) * 4000.0 / 65535.0 - height(&saved, 10.0, 14.0)).abs() < 1e-3);

    assert_eq!(save(&generated, 1100.0).unwrap(), [folder.join("world/tile_1_0.png")]);
    let error = save(&Terrain::open("fractal:8").unwrap(), 10.0).unwrap_err();
    assert!(error.to_string().contains("another terrain"), "{error}");
}

#[test]
fn an_edited_tile_wins_over_the_generator_at_every_level() {
    let folder = Folder::new();
    Terrain::open("fractal:7")
        .unwrap()
        .save_tiles([-9.0, 0.0, -1.0, 9.0], folder.join("world"), |_| {})
        .unwrap();
    let terrain = folder.write("world/tile_-1_0.png", tile(513, |_, _| u16::MAX)).open("world").unwrap();
    assert_height(&terrain, -512.0, 512.0, 4000.0);
    assert_height(&terrain, 10.0, 512.0, height(&Terrain::open("fractal:7").unwrap(), 10.0, 512.0));

    let mut levels = Vec::new();
    for detail_px in [0.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0] {
        let (mut scene, shot) =
            (exact_scene(9, 9), Shot { fov_deg: 0.2, ..from_above(-512.0, 512.0, 24_000.0) });
        (scene.detail_px, scene.sun) = (detail_px, Sun::new(0.0, 89.0));
        for pixel in shot.take(&terrain, &scene) {
            // A quarter of the level's cell, where the generator's ground is over 1,000 m lower.
            assert!((pixel.at.z - 4000.0).abs() < 0.01 + 0.5 * detail_px, "{detail_px}: {pixel:?}");
        }
        let mut observer = Observer::new(&terrain);
        observer.look(&shot.aim(&scene)).and_then(|()| observer.wait()).unwrap();
        levels.extend(observer.tiles().map(|tile| tile.id().level).min());
    }
    assert_eq!(levels, [0, 1, 2, 3, 4, 5, 6, 7]);
}
