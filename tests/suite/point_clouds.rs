//! LAS and LAZ files, and how they are gridded.

use std::collections::HashMap;

use ridgelight::{PointSurface, Position, Terrain};

use crate::support::MIN_MEMORY;
use crate::support::fixture::{MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, assert_height, has_notice, height, zip_of};
use crate::support::formats::{CORNER, CloudPoint, WITHHELD, geokeys_record, las_of};
use crate::support::program::{info, succeed};

/// `count` points that spread evenly but not regularly over a rectangle, in metres from `CORNER`.
fn scattered(count: u32, [width, depth]: [f64; 2]) -> impl Iterator<Item = (f64, f64)> + Clone {
    let along =
        |n: u32, step: f64, size: f64| ((f64::from(n) * step).fract() * size * 100.0).floor() / 100.0 + 0.005;
    (0..count).map(move |n| (along(n, 0.754_877_666, width), along(n, 0.569_840_291, depth)))
}

fn ground_m(x: f64, y: f64) -> f64 {
    50.0 + 0.1 * x + 0.05 * y
}

fn laz_of(points: impl IntoIterator<Item = CloudPoint>) -> Vec<u8> {
    let placed = points.into_iter().map(|(x, y, z, class)| (CORNER.0 + x, CORNER.1 + y, z, class));
    las_of(6, true, &[geokeys_record(&[(MODEL, 1), (PROJECTED_CRS, 32632)])], placed)
}

fn height_at(terrain: &Terrain, x: f64, y: f64) -> f64 {
    height(terrain, CORNER.0 + x, CORNER.1 + y)
}

#[test]
fn the_top_is_each_cells_highest_point_in_every_format_and_under_any_budget() {
    let folder = Folder::new();
    let classes = [1, 2, 5, 6, 7, 18, WITHHELD];
    let points: Vec<CloudPoint> = (scattered(240_000, [240.0, 120.0]).zip(0u32..))
        .map(|((x, y), n)| {
            (CORNER.0 + x, CORNER.1 + y - 7.0, f64::from(n * 7919 % 1000) / 10.0, classes[n as usize % 7])
        })
        .collect();
    let mut tops = HashMap::new();
    for &(x, y, z, _) in points.iter().filter(|point| point.3 < 7) {
        let top = tops.entry([x, y].map(|at| (at / 2.0).floor() as i64)).or_insert(z);
        *top = z.max(*top);
    }
    let (west, east): (Vec<_>, Vec<_>) = points.iter().partition(|point| point.0 < CORNER.0 + 101.0);
    folder
        .write("a.las", las_of(1, false, &[], points.clone()))
        .write("b.laz", las_of(1, true, &[], points.clone()));
    folder
        .write("c/west.laz", las_of(6, true, &[], west))
        .write("c/east.zip", zip_of(&[("east.las", &las_of(6, false, &[], east))]));
    for (name, memory) in [("a.las", None), ("b.laz", Some(MIN_MEMORY)), ("c", None)] {
        let terrain =
            folder.import(&[name], |import| (import.cell_size, import.memory) = (Some(2.0), memory)).unwrap();
        let mut surface = terrain.surface();
        for (&[i, j], top) in &tops {
            let found = surface.height_m(Position::Xy(2.0 * i as f64 + 1.0, 2.0 * j as f64 + 1.0)).unwrap();
            assert!(
                found.is_some_and(|found| (found - top).abs() < 1e-3),
                "{name}: {found:?} in cell {i},{j}, not {top}"
            );
        }
    }
}

#[test]
fn the_ground_goes_on_under_buildings_of_any_size() {
    let folder = Folder::new();
    let is_roof = |x: f64, y: f64| {
        ((20.0..50.0).contains(&x) && (20.0..40.0).contains(&y)) || (x > 100.0 && x < 200.0 && y > 70.0)
    };
    let point = |(x, y)| if is_roof(x, y) { (x, y, 120.0, 6) } else { (x, y, ground_m(x, y), 2) };
    folder.write("a.laz", laz_of(scattered(120_000, [250.0, 160.0]).map(point)));
    let ground = folder.import(&["a.laz"], |import| import.surface = Some(PointSurface::Ground)).unwrap();
    assert!(!ground.info().has_holes && ground.info().highest_m < ground_m(250.0, 160.0));
    assert!((height_at(&ground, 30.0, 25.0) - ground_m(30.0, 25.0)).abs() < 0.05);
    // Nothing holds the membrane where the large roof meets the survey's edge.
    assert!((height_at(&ground, 150.0, 100.0) - ground_m(150.0, 100.0)).abs() < 1.0);
    assert_eq!(height_at(&folder.open("a.laz").unwrap(), 150.0, 100.0), 120.0);

    folder.write("b.laz", laz_of(scattered(100, [9.0, 9.0]).map(|(x, y)| (x, y, 0.0, 1))));
    let refusal =
        folder.import(&["b.laz"], |import| import.surface = Some(PointSurface::Ground)).unwrap_err();
    assert!(refusal.to_string().contains("class 2"));
}

#[test]
fn water_is_ground_and_a_tile_that_has_neither_is_named() {
    let folder = Folder::new();
    let point = |(x, y)| if (30.0..70.0).contains(&x) { (x, y, 990.0, 9) } else { (x, y, 1000.0, 2) };
    folder.write("all/a.laz", laz_of(scattered(20_000, [100.0; 2]).map(point)));
    folder.write("all/b.laz", laz_of(scattered(20_000, [100.0; 2]).map(|(x, y)| (x + 100.0, y, 900.0, 1))));
    let ground = folder.import(&["all"], |import| import.surface = Some(PointSurface::Ground)).unwrap();
    assert_eq!([10.0, 50.0].map(|x| height_at(&ground, x, 50.0).round()), [1000.0, 990.0]);
    assert!(has_notice(&ground, "such as b.laz"));
}

#[test]
fn lakes_and_rivers_are_filled_but_not_what_was_never_surveyed() {
    let folder = Folder::new();
    let is_water = |x: f64, y: f64| (x - 80.0).hypot(y - 80.0) < 60.0 || (170.0..200.0).contains(&x);
    let points =
        scattered(300_000, [500.0, 300.0]).filter(|&(x, y)| !is_water(x, y) && (x < 350.0 || y < 150.0));
    let terrain = folder.write("a.laz", laz_of(points.map(|(x, y)| (x, y, 9.0, 2)))).open("a.laz").unwrap();
    assert!(
        [(80.0, 80.0), (185.0, 3.0)].iter().all(|&(x, y)| (height_at(&terrain, x, y) - 9.0).abs() < 1e-3)
    );
    assert!(height_at(&terrain, 355.0, 155.0).is_nan());

    for (column, row) in (0..9).filter(|&n| n != 4).map(|n| (f64::from(n % 3), f64::from(n / 3))) {
        let points =
            scattered(20_000, [100.0; 2]).map(|(x, y)| (x + 100.0 * column, y + 100.0 * row, 9.0, 2));
        folder.write(&format!("ring/{column}_{row}.laz"), laz_of(points));
    }
    assert!(height_at(&folder.open("ring").unwrap(), 110.0, 110.0).is_nan());
}

#[test]
fn the_cells_suit_the_density_even_of_a_corridor() {
    let folder = Folder::new();
    let cell_m = |points: Vec<(f64, f64)>| {
        let terrain = folder
            .write("a.laz", laz_of(points.into_iter().map(|(x, y)| (x, y, 0.0, 2))))
            .open("a.laz")
            .unwrap();
        assert!(has_notice(&terrain, "--cell-size changes"));
        (terrain.info().cell_size_m[0] * 100.0).round() / 100.0
    };
    assert_eq!(
        [1500, 5000, 20_000].map(|count| cell_m(scattered(count, [50.0; 2]).collect())),
        [2.0, 1.0, 0.5]
    );
    assert_eq!(cell_m(scattered(30_000, [1000.0, 10.0]).map(|(x, y)| (x, x + y)).collect()), 1.0);
}

#[test]
fn the_crs_and_the_units_are_those_that_the_file_states() {
    let folder = Folder::new();
    let points = || scattered(400, [20.0; 2]).map(|(x, y)| (CORNER.0 + x, CORNER.1 + y, 1000.0, 2));
    let keys = geokeys_record(&[(MODEL, 1), (PROJECTED_CRS, 32632), (4099, 9002)]);
    let wkt = r#"COMPD_CS["a",PROJCS["b",AUTHORITY["EPSG","25832"]],VERT_CS["c",UNIT["US survey foot",0.304800609601219]]]"#;
    folder.write("keys.las", las_of(1, false, &[keys], points()));
    folder.write("wkt.laz", las_of(6, true, &[(2112, format!("{wkt}\0").into())], points()));
    folder.write("prj.las", las_of(0, false, &[], points())).write("prj.prj", "EPSG:32633");
    let sizeless = wkt.replace("0.304800609601219", "1.0");
    folder.write("sizeless.las", las_of(6, false, &[(2112, sizeless.into())], points()));
    let feet_over_navd88 = geokeys_record(&[(MODEL, 1), (PROJECTED_CRS, 2903), (4096, 5703)]);
    assert!(has_notice(
        &folder.write("a.las", las_of(1, false, &[feet_over_navd88], points())).open("a.las").unwrap(),
        "--z-unit"
    ));
    for (name, crs, height_m) in [
        ("sizeless.las", "EPSG:25832", 304.8006),
        ("keys.las", "EPSG:32632", 304.8),
        ("wkt.laz", "EPSG:25832", 304.8006),
        ("prj.las", "EPSG:32633", 1000.0),
    ] {
        let terrain = folder.open(name).unwrap();
        assert_eq!(terrain.info().crs.as_deref(), Some(crs));
        assert_height(&terrain, CORNER.0 + 9.0, CORNER.1 + 9.0, height_m);
    }
}

#[test]
fn the_flags_reach_a_scene_file_and_a_crop_leaves_out_other_files() {
    let folder = Folder::new();
    let points = scattered(8000, [40.0; 2]).zip([2, 5].into_iter().cycle());
    let sound = laz_of(points.map(|((x, y), class)| (x, y, f64::from(class), class)));
    let far = laz_of(scattered(8000, [40.0; 2]).map(|(x, y)| (x + 900.0, y, 0.0, 2)));
    folder.write("all/a.laz", sound).write("all/b.laz", &far[..far.len() - 200]);
    let flags = "all --surface ground --cell-size 2 --crop 500010,5200010,500030,5200020";
    let described = info(&folder, flags);
    assert_eq!(
        (&described["width"], &described["height"], &described["max"]),
        (&10.into(), &5.into(), &2.0.into())
    );
    succeed(&folder, &format!("render {flags} --size 16x16 -o a.png --save-scene a.toml"));
    succeed(&folder, "render --scene a.toml -o b.png");
    assert!(folder.read("a.png") == folder.read("b.png"));
    assert!(folder.refusal("all").contains("b.laz"));
}

#[test]
fn impossible_counts_and_cells_are_refused() {
    let folder = Folder::new();
    let mut las = las_of(
        1,
        false,
        &[],
        scattered(2000, [9000.0; 2]).map(|(x, y)| (CORNER.0 + x, CORNER.1 + y, 0.0, 2)),
    );
    folder.write("a.las", &las);
    for (cell_size, cause) in [(0.01, "far too few"), (0.001, "the limit"), (1e5, "makes them smaller")] {
        assert!(
            folder
                .import(&["a.las"], |import| import.cell_size = Some(cell_size))
                .unwrap_err()
                .to_string()
                .contains(cause)
        );
    }
    las[107..111].copy_from_slice(&u32::MAX.to_le_bytes());
    assert!(folder.write("a.las", las).refusal("a.las").contains("claims 4294967295 points"));
}
