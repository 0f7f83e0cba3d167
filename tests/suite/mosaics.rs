//! Several files as one terrain, and filling what they lack.

use glam::DVec2;
use tiff::encoder::colortype::Gray32Float;

use crate::support::field::Field;
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, assert_height, has_notice, height, hgt_of};

fn plane(at: DVec2) -> f64 {
    100.0 + 0.5 * at.x - 0.25 * at.y
}

/// `side` x `side` cells of `cell` metres, from a south-west corner.
fn piece(
    folder: &Folder,
    name: &str,
    corner: (f64, f64),
    side: u32,
    cell: f64,
    ground: impl Fn(DVec2) -> f64,
) {
    let (corner, half) = (DVec2::from(corner), f64::from(side) * cell / 2.0);
    let field = Field::new(side, side, cell, |at| ground(at + corner + cell / 2.0));
    Fixture::square(side, cell, (corner + half).into(), &[])
        .write::<Gray32Float>(&folder.join(name), &field.heights);
}

#[test]
fn a_folder_is_seamless_and_its_gaps_take_the_fill_value() {
    let folder = Folder::new();
    piece(&folder, "dem/a.tif", (0.0, 0.0), 200, 1.0, |at| {
        if at == DVec2::splat(50.5) { f64::NAN } else { plane(at) }
    });
    piece(&folder, "dem/east/b.TIF", (200.0, 0.0), 200, 1.0, plane);
    piece(&folder, "dem/c.tif", (0.0, 200.0), 200, 1.0, plane);
    folder.write("dem/readme.txt", "1 2 3").write("dem/preview.png", "x").write("dem/._a.tif", "x");
    for fill_value in [None, Some(-1.0)] {
        let terrain = folder.import(&["dem"], |import| import.fill_value = fill_value).unwrap();
        assert_eq!((terrain.info().columns, terrain.info().rows, terrain.notices().count()), (400, 400, 2));
        for at in [DVec2::new(200.0, 100.0), DVec2::new(7.0, 200.2), DVec2::new(399.5, 0.5)] {
            assert_height(&terrain, at.x, at.y, plane(at));
        }
        assert_height(&terrain, 300.0, 300.0, fill_value.unwrap_or(f64::NAN));
        assert_height(&terrain, 50.0, 50.0, f64::NAN);
    }
}

#[test]
fn the_finest_data_wins_and_coarser_data_is_resampled_across_its_seams() {
    let folder = Folder::new();
    piece(&folder, "a.tif", (0.0, 0.0), 30, 10.0, plane);
    piece(&folder, "b.tif", (300.0, 0.0), 30, 10.0, plane);
    piece(&folder, "fine.tif", (100.0, 100.0), 40, 1.0, |at| if at.x > 130.0 { f64::NAN } else { 7.0 });
    let terrain = folder.import(&["a.tif", "b.tif", "fine.tif"], |_| {}).unwrap();
    assert!(
        terrain.info().cell_size_m == [1.0; 2]
            && !terrain.info().has_holes
            && has_notice(&terrain, "a.tif, and 1 more: it is resampled onto the grid of fine.tif")
    );
    assert_height(&terrain, 110.0, 110.0, 7.0);
    for at in (150..590).map(|x| DVec2::new(f64::from(x), 120.3)).chain([DVec2::new(135.0, 110.0)]) {
        assert_height(&terrain, at.x, at.y, plane(at));
    }
}

#[test]
fn files_with_and_without_a_crs_are_refused_by_naming_two() {
    let folder = Folder::new();
    let utm = [(MODEL, 1), (PROJECTED_CRS, 32632)];
    for (name, keys) in [("a.tif", &utm[..]), ("b.tif", &utm), ("c.tif", &[])] {
        Fixture::square(2, 10.0, (5e5, 5e6), keys).write::<Gray32Float>(&folder.join(name), &[0.0; 4]);
    }
    let message = folder.open("").unwrap_err().to_string();
    assert!(["a.tif", "c.tif", "EPSG:32632", "none"].iter().all(|part| message.contains(part)), "{message}");
}

#[test]
fn tiles_on_either_side_of_the_antimeridian_are_neighbours() {
    let folder = Folder::new();
    folder
        .write("S17E179.hgt", hgt_of(1201, |_, _| 1))
        .write("S17W180.hgt", hgt_of(1201, |x, _| if x == 0 { 1 } else { 2 }));
    let terrain = folder.open("").unwrap();
    assert_eq!(terrain.info().columns, 2401);
    assert_eq!(terrain.surface().height_m("16.5S,179.5W".parse().unwrap()).unwrap(), Some(2.0));
}

#[test]
fn voids_are_closed_smoothly_and_a_margin_is_left_open() {
    let is_void = |at: DVec2| {
        let is_ring = (30.0..70.0).contains(&at.distance(DVec2::splat(256.0)));
        is_ring || at.distance(DVec2::new(100.0, 400.0)) < 2.0 || at.distance(DVec2::new(250.0, 0.0)) < 6.0
    };
    let folder = Folder::new();
    piece(&folder, "a.tif", (0.0, 0.0), 500, 1.0, |at| {
        if is_void(at) || at.x + at.y > 850.0 { f64::NAN } else { plane(at) }
    });
    let terrain = folder.import(&["a.tif"], |import| import.fill_voids = true).unwrap();
    for at in (0..400).map(|n| DVec2::new(f64::from(n) + 0.5, 256.5)).chain([DVec2::new(100.0, 400.0)]) {
        let tolerance = if is_void(at) { 0.3 } else { 1e-4 };
        assert!((height(&terrain, at.x, at.y) - plane(at)).abs() < tolerance, "{at}");
    }
    assert!(
        height(&terrain, 250.0, 1.0).is_finite()
            && height(&terrain, 480.0, 480.0).is_nan()
            && has_notice(&terrain, "left open: 1")
    );
}

#[test]
fn masks_hillshades_and_strays_in_a_folder_are_left_out_by_name() {
    let folder = Folder::new();
    piece(&folder, "tile/DEM.tif", (0.0, 0.0), 4, 1.0, plane);
    piece(&folder, "tile/AUXFILES/A.tif", (0.0, 0.0), 4, 1.0, |_| 1.0);
    piece(&folder, "tile/copy.tif", (0.0, 0.0), 4, 1.0, |_| 2.0);
    Fixture::square(4, 1.0, (2.0, 2.0), &[])
        .write::<tiff::encoder::colortype::Gray8>(&folder.join("a_shade.tif"), &[3; 16]);
    let terrain = folder.write("empty.tif", "").write("2024/10/5/1.png", "x").open("").unwrap();
    assert_height(&terrain, 2.0, 2.0, plane(DVec2::splat(2.0)));
    for part in [
        "a_shade.tif is left out",
        "empty.tif is left out",
        "A.tif is left out",
        "1 more files",
        "same ground as DEM.tif",
    ] {
        assert!(has_notice(&terrain, part), "{part}: {:?}", terrain.notices().collect::<Vec<_>>());
    }
}

#[test]
fn a_few_points_at_the_edge_of_a_survey_gain_no_data_between_them() {
    let (folder, whole) = (
        Folder::new(),
        (0..100).map(|n| format!("{} {} 5\n", 100 + n % 10, 100 + n / 10)).collect::<String>(),
    );
    let terrain =
        folder.write("a.xyz", whole).write("b.xyz", "110 100 7\n110 104 7\n114 100 7\n").open("").unwrap();
    assert_height(&terrain, 111.0, 101.0, f64::NAN);
    assert_eq!(terrain.info().highest_m, 7.0);
}
