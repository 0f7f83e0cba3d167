//! The pyramid file: lossless, whole or absent, and opened by every later version.

use std::fs;

use ridgelight::{Import, Position, Terrain};

use crate::support::field::{Field, mountains};
use crate::support::folder::{Folder, assert_height};
use crate::support::{exact_scene, render, try_render};

const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pyramids/version-1.pyramid");

#[test]
fn a_file_of_version_1_opens_whole() {
    let terrain = Terrain::open(VERSION_1).unwrap();
    let info = terrain.info();
    assert_eq!((info.columns, info.rows, info.levels, info.crs.as_deref()), (300, 4, 2, Some("EPSG:32632")));
    assert!(terrain.notices().any(|notice| notice.contains("-9999")));
    for (column, row) in (0..300).flat_map(|column| (0..4).map(move |row| (column, row))) {
        let expected =
            if (column, row) == (5, 0) { f64::NAN } else { f64::from((column * 7 + row * 13) % 50) / 4.0 };
        assert_height(
            &terrain,
            500_005.0 + 10.0 * f64::from(column),
            4_999_995.0 - 10.0 * f64::from(row),
            expected,
        );
    }
    assert_eq!(render(&terrain, &exact_scene(8, 8)).stats().tiles, 3);
}

#[test]
fn a_built_file_keeps_every_sample_and_needs_its_source_no_more() {
    let (folder, field) = (Folder::new(), Field::new(600, 600, 1.0, |at| mountains(1)(at * 10.0) - 300.0));
    folder.write("a.r32", bytemuck::cast_slice(&field.heights));
    let mut shares = Vec::new();
    Terrain::build(&[folder.join("a.r32")], &Import::default(), folder.join("a.pyramid"), |share| {
        shares.push(share)
    })
    .unwrap();
    assert!(shares.is_sorted() && shares.last() == Some(&1.0), "{shares:?}");
    fs::remove_file(folder.join("a.r32")).unwrap();
    assert!(folder.join("a.pyramid").metadata().unwrap().len() < 600 * 600 * 4 * 5 / 4);

    let mut surface = folder.open("a.pyramid").unwrap().surface();
    for (n, &height) in (0u32..).zip(&field.heights) {
        assert_eq!(
            surface.height_m(Position::Xy((n % 600).into(), (599 - n / 600).into())).unwrap(),
            Some(height.into())
        );
    }
}

#[test]
fn a_build_that_fails_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    folder
        .write("in/short.asc", "ncols 3\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3")
        .write("out/a.pyramid", "old");
    assert!(
        Terrain::build(
            &[folder.join("in/short.asc")],
            &Import::default(),
            folder.join("out/a.pyramid"),
            |_| {}
        )
        .is_err()
    );
    assert_eq!(
        (fs::read(folder.join("out/a.pyramid")).unwrap(), folder.join("out").read_dir().unwrap().count()),
        (b"old".to_vec(), 1)
    );
}

#[test]
fn every_damaged_or_missing_byte_is_noticed() {
    let (folder, whole) = (Folder::new(), fs::read(VERSION_1).unwrap());
    let is_refused = |bytes: &[u8]| {
        let pictured = folder
            .write("a.pyramid", bytes)
            .open("a.pyramid")
            .and_then(|terrain| try_render(&terrain, &exact_scene(1, 1)));
        pictured.is_err_and(|error| error.to_string().contains("a.pyramid"))
    };
    assert!(!is_refused(&whole));
    for index in (0..48).chain((48..whole.len()).step_by(37)) {
        assert!(
            is_refused(&[&whole[..index], &[whole[index] ^ 4], &whole[index + 1..]].concat()),
            "byte {index}"
        );
        assert!(is_refused(&whole[..index]), "{index} bytes");
    }
}

#[test]
fn a_newer_version_and_flags_that_cannot_apply_are_refused() {
    let (folder, mut bytes) = (Folder::new(), fs::read(VERSION_1).unwrap());
    let flagged = folder.write("a.pyramid", &bytes).import(&["a.pyramid"], |import| import.fill_voids = true);
    assert!(flagged.unwrap_err().to_string().contains("settled when it was built"));
    bytes[12] = 200;
    assert!(folder.write("renamed.bin", bytes).refusal("renamed.bin").contains("version 200"));
}
