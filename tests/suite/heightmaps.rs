//! Images, raw files, SRTM tiles and web tiles.

use png::{BitDepth, ColorType};
use proptest::prelude::*;
use ridgelight::{Encoding, Position, SampleType};

use crate::support::folder::{Folder, assert_height, exr_of, has_notice, hgt_of, png_of, zip_of};
use crate::support::seeded;

/// 3 x 2 samples from the north-west, as shares of a type's span.
const SHARES: [f64; 6] = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0];

#[test]
fn every_heightmap_spans_the_range_given() {
    let folder = Folder::new();
    let (bytes, words) = (
        SHARES.map(|share| (share * 255.0).round() as u8),
        SHARES.map(|share| (share * 65535.0).round() as u16),
    );
    folder
        .write("8.png", png_of(3, ColorType::Grayscale, BitDepth::Eight, &bytes))
        .write(
            "16.PNG",
            png_of(3, ColorType::Grayscale, BitDepth::Sixteen, words.map(u16::to_be_bytes).as_flattened()),
        )
        .write(
            "grey.png",
            png_of(
                3,
                ColorType::Rgba,
                BitDepth::Eight,
                bytes.map(|grey| [grey, grey, grey, 255]).as_flattened(),
            ),
        )
        .write("a.exr", exr_of(&folder, (3, 2), |x, y| (SHARES[3 * y + x] as f32, 0.0, 9.0)))
        .write("a.r16", words.map(u16::to_le_bytes).as_flattened())
        .write("a.r32", SHARES.map(|share| (share as f32).to_le_bytes()).as_flattened());
    for name in ["8.png", "16.PNG", "grey.png", "a.exr", "a.r16", "a.r32"] {
        let terrain = folder
            .import(&[name], |import| {
                (import.cell_size, import.height_range, import.raw_size) =
                    (Some(30.0), Some((-100.0, 900.0)), Some((3, 2)))
            })
            .unwrap();
        for (x, y, expected) in [(0.0, 30.0, -100.0), (60.0, 0.0, 900.0), (15.0, 0.0, 600.0)] {
            assert_height(&terrain, x, y, expected);
        }
    }
    let unscaled = folder.open("8.png").unwrap();
    assert_height(&unscaled, 2.0, 0.0, 255.0);
    assert!(has_notice(&unscaled, "--height-range") && has_notice(&unscaled, "--cell-size"));
    assert!(folder.refusal("a.r16").contains("--raw-size"));
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn a_raw_file_is_read_in_any_type_and_order(
        (columns, rows) in (2u32..600, 2u32..6),
        sample_type in prop::sample::select(vec![SampleType::I16, SampleType::U32, SampleType::F16, SampleType::F64]),
        (big_endian, south_first) in (any::<bool>(), any::<bool>()),
    ) {
        let sample = |n: u32| {
            let value = n % columns + 100 * (n / columns);
            let mut bytes = match sample_type {
                SampleType::I16 => (value as i16).to_le_bytes().to_vec(),
                SampleType::U32 => value.to_le_bytes().to_vec(),
                SampleType::F16 => half::f16::from_f64(value.into()).to_le_bytes().to_vec(),
                _ => f64::from(value).to_le_bytes().to_vec(),
            };
            if big_endian { bytes.reverse() }
            bytes
        };
        let terrain = Folder::new().write("a.raw", (0..columns * rows).flat_map(sample).collect::<Vec<_>>()).import(&["a.raw"], |import| {
            (import.raw_size, import.raw_type, import.big_endian, import.south_first) = (Some((columns, rows)), Some(sample_type), big_endian, south_first);
        });
        let x = f64::from(columns) - 1.5;
        assert_height(&terrain.unwrap(), x, 0.0, x + if south_first { 0.0 } else { 100.0 * f64::from(rows - 1) });
    }
}

#[test]
fn a_photograph_is_refused() {
    let photo = png_of(2, ColorType::Rgb, BitDepth::Eight, &[9, 9, 9, 9, 9, 9, 9, 9, 9, 200, 30, 10]);
    assert!(Folder::new().write("photo.png", photo).refusal("photo.png").contains("photograph"));
}

#[test]
fn srtm_tiles_lie_where_their_names_say_zipped_or_not() {
    let slope = |side: usize| {
        hgt_of(side, move |x, y| {
            if (x, y) == (1, 1) { i16::MIN } else { (x / (side / 1200) + y / (side / 1200)) as i16 - 50 }
        })
    };
    let (coarse, folder) = (slope(1201), Folder::new());
    folder
        .write("s09w078.hgt", slope(3601))
        .write("S09W078.SRTMGL3.hgt.zip", zip_of(&[("S09W078.hgt", &coarse)]));
    for name in ["s09w078.hgt", "S09W078.SRTMGL3.hgt.zip"] {
        let terrain = folder.open(name).unwrap();
        for (x, y, expected) in [(-77.0, -9.0, 2350.0), (-77.5, -8.25, 850.0), (-77.9999, -8.0001, f64::NAN)]
        {
            assert_height(&terrain, x, y, expected);
        }
    }

    let entries = [
        ("SC18/S09W078.hgt", &coarse[..]),
        ("SC18/S09W077.hgt", &coarse),
        ("__MACOSX/._S09W078.hgt", b"x"),
        ("readme.txt", b"x"),
    ];
    assert_eq!(
        folder.write("SC18.zip", zip_of(&entries)).open("SC18.zip").unwrap().info().bounds.map(f64::round),
        [-78.0, -9.0, -76.0, -8.0]
    );
    assert!(folder.write("alps.hgt", &coarse).refusal("alps.hgt").contains("as N45E006.hgt"));
    assert!(
        folder.write("N01E001.hgt", &coarse[2..]).refusal("N01E001.hgt").contains("not a whole SRTM tile")
    );
}

#[test]
fn web_tiles_join_at_their_deepest_zoom() {
    // 1,000 m and 1,010 m in each encoding.
    for (encoding, west, east) in [
        (Encoding::Terrarium, [131, 232, 0], [131, 242, 0]),
        (Encoding::TerrainRgb, [1, 173, 176], [1, 174, 20]),
    ] {
        let (tile, folder) = (
            |color: [u8; 3]| png_of(256, ColorType::Rgb, BitDepth::Eight, &color.repeat(256 * 256)),
            Folder::new(),
        );
        folder
            .write("tiles/10/511/340.png", tile(west))
            .write("tiles/10/512/340@2x.png", tile(east))
            .write("tiles/0/0/0.png", tile(west));
        for given in [Some(encoding), None] {
            let terrain = folder.import(&["tiles"], |import| import.encoding = given).unwrap();
            // The two meet at the prime meridian, by London.
            let seam = terrain.surface().height_m(Position::LonLat(0.0, 51.5)).unwrap().unwrap();
            assert!(
                (seam - 1005.0).abs() < 1e-3
                    && terrain.info().columns == 512
                    && has_notice(&terrain, "only zoom 10"),
                "{seam}"
            );
            assert_eq!(has_notice(&terrain, "--encoding"), given.is_none());
        }
    }
}

#[test]
fn the_encoding_is_detected_from_opaque_pixels() {
    let pixels = [[0; 4].repeat(256 * 100), [131, 232, 0, 255].repeat(256 * 156)].concat();
    let info = Folder::new()
        .write("3/1/1.png", png_of(256, ColorType::Rgba, BitDepth::Eight, &pixels))
        .open("")
        .unwrap()
        .info();
    assert_eq!((info.highest_m, info.has_holes), (1000.0, true));
}
