//! Files of every format, damaged at random: each opens or is refused by name, and none panics.
//! `PROPTEST_CASES` makes a longer fuzzing run of it.

use png::{BitDepth, ColorType};
use proptest::prelude::*;
use proptest::sample::Index;
use ridgelight::Position;
use tiff::encoder::colortype::Gray32Float;

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, exr_of, hgt_of, png_of, zip_of};
use crate::support::seeded;

const GRID: &str = "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 5000000\ncellsize 10\nNODATA_value -9999\n1 2.5 3\n4 5 -9999\n";
const PRJ: &str = r#"PROJCS["UTM",GEOGCS["WGS",DATUM["D",SPHEROID["S",6378137.0,298.257]],PRIMEM["G",0.0],UNIT["Degree",0.01745329]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",500000.0],PARAMETER["Central_Meridian",9.0],UNIT["Meter",1.0]],VERTCS["V",UNIT["Foot",0.3048]]"#;
/// What parsers trip over.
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

/// The file to damage, the file to open, and the sound contents of the first.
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
    vec![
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

fn edits() -> impl Strategy<Value = Vec<(Index, usize, Vec<u8>)>> {
    let word = prop::sample::select(&WORDS[..]).prop_map(|word| word.as_bytes().to_vec());
    let edit = prop_oneof![
        (any::<Index>(), Just(1), prop::collection::vec(any::<u8>(), 1)),
        (any::<Index>(), 0usize..6, word),
        (any::<Index>(), 1usize..400, Just(vec![]))
    ];
    prop::collection::vec(edit, 1..4)
}

#[test]
fn damage_never_panics() {
    let folder = Folder::new();
    let specimens = specimens(&folder);
    for (damaged, opened, sound) in &specimens {
        folder.write(damaged, sound).open(opened).unwrap();
    }
    proptest!(seeded(600), |(specimen: Index, edits in edits())| {
        let (damaged, opened, mut bytes) = specimen.get(&specimens).clone();
        for (at, length, replacement) in edits {
            let start = at.index(bytes.len() + 1);
            bytes.splice(start..(start + length).min(bytes.len()), replacement);
        }
        match folder.write(damaged, bytes).open(opened) {
            Ok(terrain) => {
                let [x, y, ..] = terrain.info().bounds;
                prop_assert!(terrain.surface().height_m(Position::Xy(x, y)).is_ok());
            }
            Err(error) => prop_assert!(error.to_string().contains(opened), "{error}"),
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
