//! Parts of maps, and the files that maps are written as.

use std::fs::File;

use ridgelight::{Measure, Outline, Part, Site, Sun, Terrain};
use tiff::encoder::colortype::Gray32Float;

use crate::support::MIN_MEMORY;
use crate::support::field::{Field, mountains};
use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS, RASTER_TYPE};
use crate::support::folder::{Folder, assert_height};
use crate::support::sunlight::{bands, gaps, map, measures, site, window};

const UTM: [(u16, u16); 2] = [(MODEL, 1), (PROJECTED_CRS, 32632)];

fn cut(values: &[f32], columns: usize, window: [i64; 4]) -> Vec<f32> {
    let [column, row, width, height] = window.map(|n| n as usize);
    values
        .chunks(columns)
        .skip(row)
        .take(height)
        .flat_map(|row| &row[column..column + width])
        .copied()
        .collect()
}

#[test]
fn a_map_is_the_same_in_any_window_and_under_any_budget() {
    let heights = Field::new(1300, 280, 20.0, mountains(4)).heights;
    let terrain = Fixture { columns: 1300, ..Fixture::square(280, 20.0, (6e5, 5e6), &UTM) }.open(&heights);
    let site = site(&terrain);
    let wholes = measures().map(|measure| map(&site, &measure));
    for (bytes, part) in [(1 << 30, [1001, 249, 47, 13]), (MIN_MEMORY, [755, 3, 545, 277])] {
        terrain.set_memory(bytes).unwrap();
        for (measure, whole) in measures().iter().zip(&wholes) {
            let (_, worst) = gaps(&bands(&site, measure, &window(part))[0], &cut(whole, 1300, part));
            assert!(worst < 1e-6, "{measure:?} in {part:?}: {worst}");
        }
    }
}

#[test]
fn endless_terrain_is_mapped_by_the_window() {
    let mut site = site(&Terrain::open("fractal:7").unwrap());
    site.sun = Sun::new(200.0, 35.0);
    let error = site.map(&Measure::Shadow, &Part::default()).unwrap_err();
    assert!(error.to_string().contains("--window"), "{error}");
    for measure in [Measure::Shadow, Measure::SkyView(2)] {
        let [wide, narrow] = [[-40, -1_000_030, 80, 60], [-5, -1_000_000, 10, 20]]
            .map(|part| bands(&site, &measure, &window(part)));
        assert!(gaps(&narrow[0], &cut(&wide[0], 80, [35, 30, 10, 20])).1 < 1e-6, "{measure:?}");
        assert!(
            wide[0].iter().any(|&value| value < 0.95) && wide[0].iter().any(|&value| value > 0.8),
            "{measure:?}"
        );
    }
}

/// 21 x 21 samples, 10 m apart, around 9°E on the equator.
fn equator() -> Site {
    site(&Fixture::square(21, 10.0, (5e5, 0.0), &UTM).open(&[0.0; 21 * 21]))
}

#[test]
fn bounds_and_windows_are_cut_to_the_terrain_or_else_refused() {
    let of = |window, bounds| {
        let mut part = Part::default();
        (part.window, part.bounds) = (window, bounds);
        equator().map(&Measure::Shadow, &part).map(|map| (map.window(), map.notices().count()))
    };
    assert_eq!(of(None, Some([499_980.0, -25.0, 500_015.0, 1e9])).unwrap(), ([8, 0, 4, 13], 1));
    assert_eq!(of(Some([15, -2, 10, 10]), None).unwrap(), ([15, 0, 6, 8], 2));
    for (window, bounds, cause) in [
        (Some([21, 0, 5, 5]), None, "window is outside"),
        (Some([i64::MAX, i64::MIN, i64::MAX, 1]), None, "window is outside"),
        (None, Some([8.9, -0.1, 9.1, 0.1]), "span 499900,-100,500100,100"),
        (None, Some([f64::NAN; 4]), "bounds are outside"),
        (Some([0, 0, 2, 2]), Some([5e5, -9.0, 6e5, 9.0]), "share no sample"),
    ] {
        let error = of(window, bounds).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_clip_is_the_same_however_it_was_saved() {
    // A square of 9 x 9 samples less one of 3 x 3, and the same overlapped by a part of itself.
    let ring = |half: f64, (x, y): (f64, f64), metre: f64| {
        let corners = [(-1., -1.), (1., -1.), (1., 1.), (-1., 1.), (-1., -1.)];
        format!("{:?}", corners.map(|(east, north)| [x + east * half * metre, y + north * half * metre, 7.0]))
    };
    let rings = |centre, metre| format!("[{},{}]", ring(45.0, centre, metre), ring(15.0, centre, metre));
    let polygon = |rings: &str| format!(r#"{{"type":"Polygon","coordinates":{rings}}}"#);
    let feature = |geometry: &str| {
        format!(r#"{{"type":"Feature","properties":{{"name":"Zürich"}},"geometry":{geometry}}}"#)
    };
    let named = |crs: &str, features: &str| {
        format!(
            r#"{{"type":"FeatureCollection","crs":{{"type":"name","properties":{{"name":"{crs}"}}}},"features":[{features}]}}"#
        )
    };
    let (degrees, metres) = (rings((9.0, 0.0), 9e-6), rings((5e5, 0.0), 1.0));
    let corner = format!("[{}]", ring(5.0, (500_040.0, 40.0), 1.0));
    let plain = feature(&polygon(&degrees));
    let files: [Vec<u8>; 9] = [
        named("urn:ogc:def:crs,crs:EPSG::32632,crs:EPSG::5773", &feature(&polygon(&metres))).into(),
        polygon(&degrees).into(),
        polygon(&metres).into(),
        format!(r#"{{"type":"MultiPolygon","coordinates":[{metres},{corner}]}}"#).into(),
        named("urn:ogc:def:crs:OGC:1.3:CRS84", &format!("{},{plain}", feature("null"))).into(),
        named("urn:ogc:def:crs:EPSG::3857", &feature(&polygon(&rings((1_001_875.4, 0.0), 1.0)))).into(),
        format!("\u{feff}\r\n{plain}\r\n").into(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        plain.chars().map(|letter| letter as u8).collect(),
    ];
    let (folder, is_hole) =
        (Folder::new(), |n: usize| (3..6).contains(&(n % 9)) && (3..6).contains(&(n / 9)));
    for file in files {
        let mut part = Part::default();
        part.clip = Some(Outline::open(folder.write("plot.geojson", &file).join("plot.geojson")).unwrap());
        let map = equator().map(&Measure::SkyView(4), &part).unwrap();
        assert_eq!(map.window(), [6, 6, 9, 9], "{}", String::from_utf8_lossy(&file));
        let expected: Vec<_> = (0..81).map(|n| if is_hole(n) { f32::NAN } else { 1.0 }).collect();
        assert_eq!(gaps(&map.values(|_| {}).unwrap()[0], &expected).1, 0.0);
    }
    for (text, cause) in [
        (r#"{"type":"Point","coordinates":[9,0]}"#, "no polygon"),
        (&plain[..70], "not GeoJSON"),
        (&named("EPSG:1", &plain), "is not known"),
    ] {
        let error =
            Outline::open(folder.write("bad.geojson", text).join("bad.geojson")).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("bad.geojson"), "{error}");
    }
}

#[test]
fn a_geotiff_lies_on_its_terrain_in_its_crs() {
    let (folder, heights) = (Folder::new(), Field::new(300, 300, 10.0, mountains(6)).heights);
    let north_up = Fixture::square(300, 10.0, (6e5, 5e6), &UTM);
    let turned = Fixture { transform: Some([6e5, 8.0, 6.0, 5e6, 6.0, -8.0]), ..north_up.clone() };
    let by_points = Fixture { short_keys: [&UTM[..], &[(RASTER_TYPE, 2)]].concat(), ..north_up.clone() };
    let custom = "+proj=laea +lat_0=12 +lon_0=10 +ellps=GRS80";
    for (fixture, crs) in [
        (&north_up, None),
        (&turned, None),
        (&by_points, None),
        (&north_up, Some("EPSG:25833")),
        (&north_up, Some(custom)),
    ] {
        fixture.write::<Gray32Float>(&folder.join("in.tif"), &heights);
        let terrain = folder.import(&["in.tif"], |import| import.crs = crs.map(str::to_owned)).unwrap();
        let map = site(&terrain).map(&Measure::SkyView(3), &Part::default()).unwrap();
        map.write_geotiff(File::create(folder.join("out.tif")).unwrap(), |_| {}).unwrap();
        let written = folder.open("out.tif").unwrap();
        let place =
            |terrain: &Terrain| (terrain.info().crs, terrain.info().bounds, terrain.info().centre_deg);
        assert_eq!(place(&written), place(&terrain));

        let [x, a, b, y, c, d] = fixture.transform.unwrap();
        let (values, half) =
            (map.values(|_| {}).unwrap(), if std::ptr::eq(fixture, &by_points) { 0.0 } else { 0.5 });
        for (column, row) in [(0, 0), (299, 3), (255, 256), (270, 299)] {
            let (along, down) = (column as f64 + half, row as f64 + half);
            assert_height(
                &written,
                x + a * along + b * down,
                y + c * along + d * down,
                values[0][row * 300 + column].into(),
            );
        }
    }
}
