//! Files of every format, damaged at random: each opens or is refused by name, and none panics.
//! `PROPTEST_CASES` makes a longer fuzzing run of it.

use std::path::Path;

use png::{BitDepth, ColorType};
use proptest::prelude::*;
use proptest::sample::Index;
use ridgelight::{
    Irradiation, Legend, Measure, Outline, Overlay, Part, Position, Ramp, Scenery, Span, Terrain, Weather,
    WeatherImport,
};
use serde_json::json;
use tiff::encoder::colortype::{Gray8, Gray32Float, RGB8};

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, exr_of, hgt_of, png_of, zip_of};
use crate::support::formats::{
    CORNER, Variable, geokeys_record, gzip_of, las_of, netcdf_of, tar_of, terrarium_of, vrt_of,
};
use crate::support::looks::{image_of, map_scene};
use crate::support::program::{ridgelight, run};
use crate::support::scenery::{collection, incline, rectangle};
use crate::support::sunlight::{site, time};
use crate::support::{seeded, try_render};

const GRID: &str = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\nNODATA_value -9999\n1 2.5 3\n4 5 -9999\n";
const PRJ: &str = r#"PROJCS["UTM",GEOGCS["WGS",DATUM["D",SPHEROID["S",6378137.0,298.257]],PRIMEM["G",0.0],UNIT["Degree",0.01745329]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],PARAMETER["Central_Meridian",9.0],UNIT["Meter",1.0]],VERTCS["V",UNIT["Foot",0.3048]]"#;
/// Tokens that often break parsers.
const WORDS: [&str; 16] = [
    "-",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "0",
    "99999999999",
    "\n",
    "\r",
    ",",
    ";",
    "\"",
    "[",
    "]",
    "é",
    "\u{feff}",
];

/// The file to damage, the file to open, and the undamaged contents of the first.
fn specimens(folder: &Folder) -> Vec<(&'static str, &'static str, Vec<u8>)> {
    let keys = [(MODEL, 1), (GEOGRAPHIC_CRS, 4326), (PROJECTED_CRS, 32767), (3075, 1)];
    let fixture = Fixture {
        no_data: Some("8"),
        double_keys: vec![(3080, 9.0), (3092, 1.0)],
        ..Fixture::square(3, 10.0, (5e3, 5e6), &keys)
    };
    fixture.write::<Gray32Float>(&folder.join("a.tif"), &[1.0; 9]);
    let png = png_of(3, ColorType::Grayscale, BitDepth::Sixteen, &[7; 12]);
    folder.write("b.asc", GRID).write("b.png", &png).write("mosaic/1.asc", GRID);
    let esri = "BYTEORDER I\nLAYOUT BIL\nNROWS 2\nNCOLS 3\nNBITS 16\nPIXELTYPE SIGNEDINT\nULXMAP 5\nULYMAP 9\nXDIM 2\nYDIM 2\n";
    let envi = "ENVI\nsamples = 3\nlines = 2\ndata type = 2\nmap info = {UTM, 1, 1, 5e5, 5e6, 9, 9, 32, North, WGS-84}\n";
    folder.write("esri.bil", [7; 12]).write("envi.bil", [7; 12]).write("plain.asc", GRID);
    let entries = [("a.asc", GRID.as_bytes()), ("a.prj", PRJ.as_bytes())];
    vec![
        ("esri.hdr", "esri.bil", esri.into()),
        ("envi.hdr", "envi.bil", envi.into()),
        ("a.vrt", "a.vrt", vrt_of((6, 2), &[("plain.asc", 3, (0, 0)), ("plain.asc", 3, (3, 0))]).into()),
        ("grid.zip", "grid.zip", zip_of(&entries)),
        ("grid.tar", "grid.tar", tar_of(&entries)),
        ("grid.asc.gz", "grid.asc.gz", gzip_of(GRID.as_bytes())),
        ("tiles/9/266/180.webp", "tiles", terrarium_of(image::ImageFormat::WebP, |x, _| f64::from(x / 64))),
        ("a.tif", "a.tif", std::fs::read(folder.join("a.tif")).unwrap()),
        ("a.asc", "a.asc", GRID.into()),
        ("a.csv", "a.csv", "title\nid;x;y;z\n1;0,5;0;1\n2;1,5;0;2\n3;0,5;1;\"3\"\n4;1,5;1;4\n".into()),
        ("a.xyz", "a.xyz", "0 0 1\n1 0 2\n2 0 2\n0 1 3\n1 1 4\n2 1 4\n".into()),
        ("b.prj", "b.asc", PRJ.into()),
        ("b.pgw", "b.png", "10\n0\n0\n-10\n100\n200\n".into()),
        ("a.png", "a.png", png),
        ("a.exr", "a.exr", exr_of(folder, (3, 2), |x, _| (x as f32, 0f32, 0f32))),
        ("a.zip", "a.zip", zip_of(&[("N00E000.hgt", &hgt_of(1201, |_, _| 0))])),
        ("mosaic/2.asc", "mosaic", GRID.replace("cellsize 10", "cellsize 17").into()),
    ]
}

/// An edit's offset, the number of bytes that it removes, and the bytes that it inserts.
type Edit = (Index, usize, Vec<u8>);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let word = prop::sample::select(&WORDS[..]).prop_map(|word| word.as_bytes().to_vec());
    let edit = prop_oneof![
        (any::<Index>(), Just(1), prop::collection::vec(any::<u8>(), 1)),
        (any::<Index>(), 0usize..6, word),
        (any::<Index>(), 1usize..400, Just(vec![]))
    ];
    prop::collection::vec(edit, 1..4)
}

fn damaged(sound: &[u8], edits: Vec<Edit>) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for (at, length, replacement) in edits {
        let start = at.index(bytes.len() + 1);
        bytes.splice(start..(start + length).min(bytes.len()), replacement);
    }
    bytes
}

/// Each specimen is a file's name and valid contents. `read` must accept those, and its errors must name the
/// file.
fn assert_survives(cases: u32, specimens: &[(&str, Vec<u8>)], read: impl Fn(&Path) -> Result<(), String>) {
    let folder = Folder::new();
    for (name, sound) in specimens {
        read(&folder.write(name, sound).join(name)).unwrap();
    }
    proptest!(seeded(cases), |(specimen: Index, edits in edits())| {
        let (name, sound) = specimen.get(specimens);
        if let Err(message) = read(&folder.write(name, damaged(sound, edits)).join(name)) {
            prop_assert!(message.contains(name), "{message}");
        }
    });
}

fn told<T>(result: ridgelight::Result<T>) -> Result<(), String> {
    result.map(drop).map_err(|error| error.to_string())
}

#[test]
fn damaged_terrain_never_panics() {
    let folder = Folder::new();
    let specimens = specimens(&folder);
    for (name, opened, sound) in &specimens {
        folder.write(name, sound).open(opened).unwrap();
    }
    proptest!(seeded(1000), |(specimen: Index, edits in edits())| {
        let (name, opened, sound) = specimen.get(&specimens);
        match folder.write(name, damaged(sound, edits)).open(opened) {
            Ok(terrain) => {
                let [x, y, ..] = terrain.info().bounds;
                prop_assert!(terrain.surface().height_m(Position::Xy(x, y)).is_ok());
            }
            Err(error) => prop_assert!(error.to_string().contains(opened), "{error}"),
        }
    });
}

#[test]
fn damaged_netcdf_and_point_clouds_never_panic() {
    let variables: [Variable<'_>; 3] = [
        ("lon", &["lon"], &[("units", "degrees_east")], vec![7.0, 7.5, 8.0]),
        ("lat", &["lat"], &[("units", "degrees_north")], vec![46.0, 46.5]),
        ("z", &["lat", "lon"], &[("scale_factor", "0.5"), ("_FillValue", "-1")], vec![9.0; 6]),
    ];
    let netcdf = |is_version_4| netcdf_of(is_version_4, &[("lat", 2), ("lon", 3)], &variables);
    let points =
        (0..60).map(|n| (CORNER.0 + f64::from(n % 8), CORNER.1 + f64::from(n / 8), f64::from(n % 5), 2));
    let cloud = |format, is_compressed| {
        las_of(format, is_compressed, &[geokeys_record(&[(PROJECTED_CRS, 32632)])], points.clone())
    };
    let specimens = [
        ("3.nc", netcdf(false)),
        ("4.nc", netcdf(true)),
        ("a.las", cloud(1, false)),
        ("1.laz", cloud(1, true)),
        ("6.laz", cloud(6, true)),
    ];
    assert_survives(500, &specimens, |path| told(Terrain::open(path)));
}

#[test]
fn damaged_shapes_and_tree_tables_never_panic() {
    let bounds = [10.0, 10.0, 40.0, 40.0];
    let shape = |facts| collection([rectangle(bounds, facts)]).into_bytes();
    let specimens = [
        ("clip.geojson", shape(json!({}))),
        ("stands.geojson", shape(json!({ "stems_per_ha": 90, "species": "fir 7, oak 3", "height": "9 m" }))),
        ("buildings.geojson", shape(json!({ "height": 7, "min_height": 2, "color": "#a04020" }))),
        ("trees.csv", "Plot 1\nx;y;height (ft);dbh;species\n10,5;20;40;30;oak\n30;\"25\";50;;fir\n".into()),
    ];
    let ground = incline(6, 10.0, 0.1);
    assert_survives(800, &specimens, |path| {
        let mut scenery = Scenery::default();
        match path.file_stem().unwrap().to_str().unwrap() {
            "clip" => return told(Outline::open(path)),
            "stands" => scenery.stands.push(path.into()),
            "buildings" => scenery.buildings.push(path.into()),
            _ => scenery.trees.push(path.into()),
        }
        let terrain = ground.with(&scenery).map_err(|error| error.to_string())?;
        told(terrain.surface().height_m(Position::Xy(20.0, 20.0)))
    });
}

#[test]
fn damaged_imagery_and_land_cover_never_panic() {
    let (folder, terrain) = (Folder::new(), incline(6, 10.0, 0.0));
    let image = image::DynamicImage::from(image_of(9, 9, |x, _| Some([30 * x as u8, 0, 0]))).into_rgb8();
    let fixture = Fixture::square(9, 6.0, (25.0, 25.0), &[]);
    fixture.write::<RGB8>(&folder.join("a.tif"), &image);
    fixture.write::<Gray8>(&folder.join("cover.tif"), &[10; 81]);
    for name in ["a.png", "a.jpg"] {
        image.save(folder.join(name)).unwrap();
    }
    let specimens = ["a.tif", "a.png", "a.jpg", "cover.tif"]
        .map(|name| (name, std::fs::read(folder.join(name)).unwrap()));
    assert_survives(300, &specimens, |path| {
        let mut scene = map_scene();
        let opened = match path.ends_with("cover.tif") {
            true => Overlay::land_cover(path, None).map(|cover| scene.land_cover = Some(cover)),
            false => Overlay::imagery(path).map(|imagery| scene.imagery = Some(imagery)),
        };
        // Pixels are decoded only when they are drawn.
        told(opened.and_then(|()| try_render(&terrain, &scene)))
    });
}

#[test]
fn damaged_ramps_and_legends_never_panic() {
    let specimens = [
        ("ramp.txt", "nv 0 0 0 0\n80% 20 20 200\n60 green\n20,#c81414\n".into()),
        ("ramp.csv", "Heights\nelevation (ft);r;g;b\n0,5;1;2;3\n100;4;5;6\n".into()),
        ("ramp.cpt", "# COLOR_MODEL = HSV\n0 120 1 1 10 0 1 1 L\n10 0-1-1 20 red\nB 0 0 0\n".into()),
        ("legend.csv", "class,name,color\n10,\"forest, old\",#006400\n80,water,0 100 200\n".into()),
    ];
    assert_survives(2000, &specimens, |path| {
        if path.ends_with("legend.csv") { told(Legend::open(path)) } else { told(Ramp::open(path)) }
    });
}

#[test]
fn damaged_weather_never_panics() {
    let epw_row = |hour: u8| format!("1999,6,21,{hour},60,?,0,0,0,0,0,0,0,500,400,200\n");
    let epw =
        "LOCATION,A,-,B,C,1,46,8,1,400\nDATA PERIODS,1,1,Data\n".to_owned() + &epw_row(12) + &epw_row(13);
    let specimens = [
        ("a.epw", epw.into()),
        ("a.csv", "Latitude: 46\ntime;ghi (Wh/m2)\n21.6.2026 11:00Z;500,5\n21.6.2026 12:00Z;NA\n21.6.2026 13:00Z;9\n".into()),
        ("b.csv", "Time Zone\n1\nYear,Month,Day,Hour,DNI,DHI\n2026,6,21,12,7,8\n2026,6,21,13,7,8\n".into()),
    ];
    let plain = site(&incline(2, 10.0, 0.0));
    let noon = ["2026-06-21T11:00Z", "2026-06-21T12:00Z"].map(time);
    assert_survives(2000, &specimens, |path| {
        let mut irradiation = Irradiation::new(Span::new(noon[0], noon[1]));
        irradiation.weather =
            Some(Weather::open(path, &WeatherImport::default()).map_err(|error| error.to_string())?);
        told(plain.map(&Measure::Irradiation(irradiation), &Part::default()))
    });
}

#[test]
fn a_damaged_scene_never_panics() {
    let folder = Folder::new();
    let attempt = |arguments: &str| run(&mut ridgelight(&folder.join("."), arguments));
    folder.write("a.asc", GRID);
    let saved = attempt(
        "render a.asc --size 8x8 --eye 500000,5000000,+90 --time 2026-03-01T16:00+01:00 --location 46N,8E \
         --water-level 2 --exposure -0.5 --save-scene sound.toml -o a.png",
    );
    assert_eq!(saved.status, Some(0), "{}", saved.errors);
    let sound = std::fs::read(folder.join("sound.toml")).unwrap();
    proptest!(seeded(150), |(edits in edits())| {
        folder.write("a.toml", damaged(&sound, edits));
        let run = attempt("render --scene a.toml --size 8x8 -o a.png");
        let is_refused = matches!(run.status, Some(1 | 2)) && run.errors.contains("error: ");
        prop_assert!(run.status == Some(0) || is_refused, "{}", run.errors);
    });
}

#[test]
fn a_damaged_list_of_positions_is_refused_by_its_line() {
    let terrain = incline(6, 10.0, 0.0);
    let sound = "Stations\nname;x;y\n#1;1,5;2\n\"two\nlines\";3;4\n".as_bytes();
    assert_eq!(terrain.read_positions(sound).map(Result::unwrap).count(), 2);
    proptest!(seeded(2000), |(edits in edits())| {
        for error in terrain.read_positions(&damaged(sound, edits)[..]).filter_map(Result::err) {
            prop_assert!(error.to_string().contains("line "), "{error}");
        }
    });
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_position_that_parses_survives_being_printed(text in "[-+0-9.,; \tNSEWe°'\"]{0,14}") {
        if let Ok(position) = text.parse::<Position>() {
            prop_assert_eq!(position.to_string().parse::<Position>().unwrap(), position);
        }
    }
}
