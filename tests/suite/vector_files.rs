//! GPX, shapefiles and GeoPackages, against the same features as GeoJSON. GDAL writes the last two.

use std::process::Command;

use glam::DVec2;
use ridgelight::{Colors, Drawing, Outline, Projection, Scene, Terrain};
use serde_json::json;

use crate::support::folder::Folder;
use crate::support::program::{ridgelight, run};
use crate::support::render;
use crate::support::vectors::{circle, feature, save_features};

fn ogr2ogr(folder: &Folder, arguments: &str) {
    let done = run(Command::new("ogr2ogr").current_dir(folder.join(".")).args(arguments.split(' ')));
    assert_eq!(done.status, Some(0), "{}", done.errors);
}

fn map_of(change: impl FnOnce(&mut Scene)) -> Vec<u8> {
    let mut scene = Scene::default();
    (scene.camera.projection, scene.colors, scene.width, scene.height, scene.samples) =
        (Projection::Top, Colors::Plain, 200, 200, 1);
    change(&mut scene);
    render(&Terrain::sample().unwrap(), &scene).rgb().to_vec()
}

fn drawn(folder: &Folder, names: &[&str]) -> Vec<u8> {
    map_of(|scene| {
        scene.annotations.drawings.extend(names.iter().map(|name| Drawing::open(folder.join(name)).unwrap()))
    })
}

/// Coordinates that were projected and back move edges by a little.
#[track_caller]
fn assert_alike(a: &[u8], b: &[u8], name: &str) {
    assert!(a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.abs_diff(*b) < 24), "{name}");
}

fn hike() -> Folder {
    let folder = Folder::new();
    save_features(
        &folder,
        "path.geojson",
        &[feature("LineString", json!([[-84.35, 36.5], [-84.2, 36.55], [-84.15, 36.7]]), json!({}))],
    );
    save_features(
        &folder,
        "hut.geojson",
        &[feature("Point", json!([-84.25, 36.62]), json!({ "name": "Hütte <&> é" }))],
    );
    folder
}

#[test]
fn gpx_is_the_same_however_a_device_writes_it() {
    let folder = hike();
    let expected = drawn(&folder, &["path.geojson", "hut.geojson"]);
    assert!(expected != map_of(|_| {}));
    let points = r#"<trkpt lat="36.5" lon="-84.35"><time>yesterday</time></trkpt><trkpt lon="-84.2" lat=" 36.55"/><trkpt lat="36.7" lon="-84.15"/>"#;
    let body = format!(
        r#"<wpt lat="36.62" lon="-84.25"><name>Hütte &lt;&amp;> é</name></wpt><trk><name>A</name><trkseg/><trkseg>{points}</trkseg></trk>"#
    );
    let clean = format!(
        r#"<?xml version="1.0"?><gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{body}</gpx>"#
    );
    let utf16 = [0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes);
    for (name, bytes) in [
        ("clean.gpx", clean.clone().into_bytes()),
        ("BARE.GPX", format!("\r\n<gpx>{body}</gpx>\r\n\0").into_bytes()),
        (
            "latin.gpx",
            clean.replace("?>", " encoding='ISO-8859-1'?>").chars().map(|letter| letter as u8).collect(),
        ),
        ("utf16.gpx", utf16.collect()),
        ("commas.gpx", clean.replace("36.", "36,").replace("84.", "84,").into_bytes()),
        ("cdata.gpx", clean.replace("Hütte &lt;&amp;> é", "<![CDATA[ Hütte <&> é ]]>").into_bytes()),
        (
            "route.gpx",
            clean
                .replace("<trkseg/><trkseg>", "")
                .replace("</trkseg>", "")
                .replace("trk", "rte")
                .into_bytes(),
        ),
    ] {
        assert!(drawn(folder.write(name, bytes), &[name]) == expected, "{name}");
    }
}

#[test]
fn shapefiles_and_geopackages_in_any_crs_and_encoding_are_drawn_as_geojson_is() {
    let folder = hike();
    let expected = drawn(&folder, &["path.geojson", "hut.geojson"]);
    let custom = "+proj=laea\t+lat_0=30\t+lon_0=-80\t+datum=WGS84";
    for (n, (crs, options)) in [
        ("EPSG:32616", "-dim XYZ -lco ENCODING=UTF-8"),
        ("EPSG:2274", "-dim XY"),
        (custom, "-lco ENCODING=CP1252"),
    ]
    .iter()
    .enumerate()
    {
        for name in ["path", "hut"] {
            ogr2ogr(&folder, &format!("-t_srs {crs} {options} {name}{n}.shp {name}.geojson"));
            ogr2ogr(&folder, &format!("-t_srs {crs} -append -nln {name}_é hike{n}.gpkg {name}.geojson"));
        }
        assert_alike(&drawn(&folder, &[&format!("path{n}.shp"), &format!("hut{n}.shp")]), &expected, crs);
        assert_alike(&drawn(&folder, &[&format!("hike{n}.gpkg")]), &expected, crs);
    }
    ogr2ogr(&folder, "-t_srs EPSG:3857 mixed.gpkg path.geojson");
    ogr2ogr(&folder, "-update mixed.gpkg hut.geojson");
    assert_alike(&drawn(&folder, &["mixed.gpkg"]), &expected, "two CRSs");
}

#[test]
fn a_shapefile_s_islands_and_holes_clip_as_geojson_s_do() {
    let (folder, centre) = (Folder::new(), DVec2::new(-84.27, 36.58));
    let rings =
        json!([[circle(centre, 0.1), circle(centre, 0.07)], [circle(centre, 0.05), circle(centre, 0.02)]]);
    save_features(&folder, "park.geojson", &[feature("MultiPolygon", rings, json!({}))]);
    ogr2ogr(&folder, "park.shp park.geojson");
    let clipped = |name| map_of(|scene| scene.part.clip = Some(Outline::open(folder.join(name)).unwrap()));
    assert!(clipped("park.shp") == clipped("park.geojson"));
}

#[test]
fn a_deleted_row_takes_its_own_shape_with_it() {
    let folder = hike();
    let hut = |x: f64, name: &str| feature("Point", json!([x, 36.62]), json!({ "name": name }));
    save_features(&folder, "two.geojson", &[hut(-84.15, "Gone"), hut(-84.25, "Hütte <&> é")]);
    ogr2ogr(&folder, "two.shp two.geojson");
    let mut table = std::fs::read(folder.join("two.dbf")).unwrap();
    let first_row = usize::from(u16::from_le_bytes([table[8], table[9]]));
    table[first_row] = b'*';
    assert!(drawn(folder.write("two.dbf", table), &["two.shp"]) == drawn(&folder, &["hut.geojson"]));
}

#[test]
fn a_damaged_shapefile_is_refused_or_read_but_never_panics() {
    let folder = hike();
    ogr2ogr(&folder, "whole.shp path.geojson -sql SELECT\t'a'\tAS\tname,\t2.5\tAS\tsize\tFROM\tpath");
    let mut refused = 0;
    for damaged in ["shp", "shx", "dbf"] {
        let whole = |part: &str| std::fs::read(folder.join(&format!("whole.{part}"))).unwrap();
        for (at, byte) in
            (0..whole(damaged).len()).flat_map(|at| [(at, Some(0xff)), (at, Some(0)), (at, None)])
        {
            let mut bytes = whole(damaged);
            match byte {
                Some(byte) => bytes[at] = byte,
                None => bytes.truncate(at),
            }
            for part in ["shp", "shx", "dbf"] {
                folder.write(&format!("a.{part}"), whole(part));
            }
            refused += usize::from(
                Drawing::open(folder.write(&format!("a.{damaged}"), bytes).join("a.shp")).is_err(),
            );
        }
    }
    assert!(refused > 300, "{refused}");
}

#[test]
fn a_bad_file_is_refused_by_name_and_feature_and_the_earlier_output_is_kept() {
    let folder = hike();
    let good = feature("Point", json!([-84.25, 36.6]), json!({}));
    let styled = |name: &str, style| {
        save_features(&folder, name, &[good.clone(), feature("Point", json!([-84.25, 36.6]), style)])
    };
    styled("color.geojson", json!({ "marker-color": "reddish" }));
    styled("width.geojson", json!({ "stroke-width": -2 }));
    styled("name.geojson", json!({ "name": "a".repeat(1001) }));
    folder.write(
        "lat.gpx",
        "<gpx>\n<wpt lat='1' lon='2'/>\n<trk><trkseg><trkpt lat='north' lon='2'/></trkseg></trk></gpx>",
    );
    folder
        .write("cut.gpx", "<gpx><trk>")
        .write("kml.gpx", "<kml/>")
        .write("empty.gpx", "<gpx/>")
        .write("text.gpkg", "a");
    ogr2ogr(&folder, "hut.gpkg hut.geojson");
    folder.write("out.png", "earlier");
    for (name, cause) in [
        ("color.geojson", "feature 2: its marker-color, \"reddish\", is not a colour"),
        ("width.geojson", "feature 2: its stroke-width"),
        ("name.geojson", "feature 2: its name is over 1000"),
        ("lat.gpx", "feature 2: the point on line 3 has lat=\"north\""),
        ("cut.gpx", "it is not GPX"),
        ("kml.gpx", "it is not GPX"),
        ("empty.gpx", "it has no point"),
        ("text.gpkg", "it is not a GeoPackage"),
        ("hut.gpkg", "a GeoPackage is read with GDAL's ogr2ogr, which is not installed"),
    ] {
        let done =
            run(ridgelight(&folder.join("."), &format!("render --draw {name} -o out.png")).env("PATH", ""));
        assert!(
            done.status == Some(1) && done.errors.contains(&format!("{name}: {cause}")),
            "{}",
            done.errors
        );
    }
    assert_eq!(std::fs::read(folder.join("out.png")).unwrap(), b"earlier");
}
