//! Files whose heights are easy to misread: each gives the right ones, a notice, or a refusal that names the
//! cause.

use png::{BitDepth, ColorType};
use ridgelight::{Import, Terrain, Unit};
use tiff::encoder::colortype::{Gray8, Gray16, Gray32Float};

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, assert_height, has_notice, height, hgt_of, png_of};

const UTM: [(u16, u16); 2] = [(MODEL, 1), (PROJECTED_CRS, 25832)];

fn range(terrain: &Terrain) -> [f64; 2] {
    [terrain.info().lowest_m, terrain.info().highest_m].map(|height_m| (height_m * 1e3).round() / 1e3)
}

fn utm(more: &[(u16, u16)]) -> Fixture {
    Fixture::square(2, 10.0, (5e5, 5e6), &[&UTM[..], more].concat())
}

#[test]
fn with_a_vertical_crs_the_scale_and_offset_are_in_the_tags_that_place_a_file() {
    let open = |more: &[_]| {
        Fixture { vertical_scale: (0.1, 50.0), ..utm(more) }.open_as::<Gray16>(&[1000, 1000, 1000, 1040])
    };
    assert_eq!(range(&open(&[(4096, 7837)]).unwrap()), [150.0, 154.0]);
    assert_eq!(range(&open(&[]).unwrap()), [1000.0, 1040.0]);
}

#[test]
fn a_band_s_unit_is_applied_or_gets_a_notice() {
    let open = |unit: &str| {
        let xml = format!(r#"<GDALMetadata><Item sample="0" role="unittype">{unit}</Item></GDALMetadata>"#);
        Fixture { metadata: Some(xml.leak()), ..utm(&[]) }.open(&[1.0, 1.0, 1.0, 1.5])
    };
    for (unit, metres) in
        [("km", 1000.0), ("Kilometers", 1000.0), ("fathoms", 1.829), ("feet above NAVD88", 0.305)]
    {
        assert_eq!((range(&open(unit))[0], open(unit).notices().count()), (metres, 0), "{unit}");
    }
    assert!(has_notice(&open("ells"), "\"ells\", is not known"));
}

#[test]
fn depths_stay_negative_in_another_unit() {
    let folder = Folder::new();
    utm(&[(4096, 10151)]).write::<Gray8>(&folder.join("a.tif"), &[100; 4]);
    assert_eq!(range(&folder.open("a.tif").unwrap()), [-100.0; 2]);
    assert_eq!(
        range(&folder.import(&["a.tif"], |import| import.z_unit = Some(Unit::Foot)).unwrap()),
        [-30.48; 2]
    );
}

#[test]
fn a_second_marker_is_no_data_with_a_notice_unless_the_user_names_the_only_one() {
    let folder = Folder::new();
    Fixture { no_data: Some("-32768"), ..utm(&[]) }
        .write::<Gray32Float>(&folder.join("a.tif"), &[-9999.0, -32768.0, 5.0, 6.0]);
    let terrain = folder.open("a.tif").unwrap();
    assert!(range(&terrain) == [5.0, 6.0] && has_notice(&terrain, "-9999"));
    assert_eq!(
        range(&folder.import(&["a.tif"], |import| import.no_data = Some(-32768.0)).unwrap()),
        [-9999.0, 6.0]
    );
}

#[test]
fn every_sample_on_the_rim_of_a_hole_has_its_height() {
    let mut heights: Vec<_> = (0..31 * 31).map(|n| n as f32).collect();
    let is_hole = |column: usize, row: usize| column % 3 == 2 && row % 3 == 2;
    (0..31 * 31).filter(|n| is_hole(n % 31, n / 31)).for_each(|n| heights[n] = f32::NAN);
    let cell = 1.0 / 1200.0;
    let terrain =
        Fixture::square(31, cell, (7.0, 46.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]).open(&heights);
    for (column, row) in
        (0..29 * 29).map(|n| (n % 29, n / 29)).filter(|(column, row)| column % 3 < 2 && row % 3 < 2)
    {
        let (x, y) = (7.0 + (column as f64 - 15.0) * cell, 46.0 - (row as f64 - 15.0) * cell);
        assert_height(&terrain, x, y, (31 * row + column) as f64);
    }
    assert!(height(&terrain, 7.0 - 13.99 * cell, 46.0 + 13.99 * cell).is_nan());
}

/// A tile whose pixels hold `codes` in turn.
fn web_tile(codes: [u32; 2]) -> Vec<u8> {
    let bytes: Vec<_> =
        (0..256 * 256).flat_map(|n| codes[n / 256 / 128].to_be_bytes()[1..].to_vec()).collect();
    png_of(256, ColorType::Rgb, BitDepth::Eight, &bytes)
}

#[test]
fn gsi_tiles_are_distinguished_from_terrain_rgb() {
    for (codes, expected) in [
        ([20_000, 80_000], [200.0, 800.0]),
        ([1 << 23, 377_600], [3776.0; 2]),
        ([(1 << 24) - 150, 500], [-1.5, 5.0]),
        ([102_000, 137_760], [200.0, 3776.0]),
    ] {
        assert_eq!(
            range(&Folder::new().write("t/12/3626/1617.png", web_tile(codes)).open("t").unwrap()),
            expected
        );
    }
    let sea_floor = Folder::new().write("t/12/100/1617.png", web_tile([20_000, 80_000])).open("t").unwrap();
    assert_eq!(range(&sea_floor), [-8000.0, -2000.0]);
}

#[test]
fn tiles_that_count_from_the_south_lie_in_the_north() {
    let folder = Folder::new();
    folder.write("t/12/2135/2637.png", web_tile([110_000; 2])).write("t/tilemapresource.xml", "<TileMap/>");
    for input in ["t", "t/12"] {
        assert!((folder.open(input).unwrap().info().centre_deg.unwrap()[1] - 45.92).abs() < 0.01);
    }
}

#[test]
fn a_file_that_is_cut_in_its_last_number_gets_a_notice() {
    let grid = |values: &str| format!("ncols 3\nnrows 2\nxllcorner 5000\nyllcorner 0\ncellsize 30\n{values}");
    let rows =
        |last: &str| format!("0 0 351.25\n30 0 351.50\n60 0 352.00\n0 30 351.75\n30 30 350.25\n60 30 {last}");
    for (name, text, is_cut) in [
        ("a.asc", grid("3501.25 3502.50 3503.00\n3504.12 3505.88 350"), true),
        ("a.asc", grid("3501 3502 3503\n3504 3505 35"), true),
        ("a.asc", grid("3501.25 3502.50 3503.00\n3504.12 3505.88 350.00"), false),
        ("a.asc", grid("3501.25 3502.5 3503\n3504.12 3505.88 3506"), false),
        ("a.xyz", rows("35"), true),
        ("a.xyz", rows("35.00"), false),
    ] {
        assert_eq!(
            has_notice(&Folder::new().write(name, &text).open(name).unwrap(), "cut short"),
            is_cut,
            "{text}"
        );
    }
}

#[test]
fn a_stray_row_is_named() {
    let folder = Folder::new();
    let refusal = folder.write("a.xyz", "0 0 1\n1 0 1\n0 1 1\n1 1 1\n1000000 1000000 1\n").refusal("a.xyz");
    assert!(refusal.contains("line 5: \"1000000 1000000 1\""), "{refusal}");
    let rows: String = (0..120)
        .map(|n| format!("{}.02 {}.55 9\n", 137_364 + n % 12 * 30, 5_201_626 - n / 12 * 30))
        .collect();
    let refusal = folder.write("a.xyz", format!("x y z\n0 0 0\n{rows}")).refusal("a.xyz");
    assert!(refusal.contains("line 2: \"0 0 0\""), "{refusal}");
}

#[test]
fn a_tile_of_eight_bits_among_wider_ones_gets_a_notice() {
    let folder = Folder::new();
    utm(&[]).write::<Gray16>(&folder.join("a.tif"), &[1; 4]);
    Fixture::square(2, 10.0, (5e5 + 20.0, 5e6), &UTM).write::<Gray8>(&folder.join("b.tif"), &[1; 4]);
    assert!(has_notice(&folder.import(&["a.tif", "b.tif"], |_| {}).unwrap(), "b.tif: it has 8 bits"));

    folder.write("t_0_0.png", png_of(3, ColorType::Grayscale, BitDepth::Sixteen, &[7; 18]));
    folder.write("t_1_0.png", png_of(3, ColorType::Grayscale, BitDepth::Eight, &[7; 9]));
    let tiles = folder.open("t_{x}_{y}.png").unwrap();
    assert_height(&tiles, 3.0, 1.0, 7.0);
    assert!(has_notice(&tiles, "t_1_0.png: it has 8 bits"));
}

#[test]
fn a_tile_with_no_crs_is_left_out_only_if_it_has_no_data() {
    let folder = Folder::new();
    utm(&[]).write::<Gray8>(&folder.join("t/b.tif"), &[1, 2, 3, 4]);
    let bare = Fixture { no_data: Some("0"), ..Fixture::square(2, 10.0, (5e5 - 20.0, 5e6), &[]) };
    bare.write::<Gray8>(&folder.join("t/a.tif"), &[0; 4]);
    assert_eq!(range(&folder.open("t").unwrap()), [1.0, 4.0]);
    bare.write::<Gray8>(&folder.join("t/a.tif"), &[0, 0, 0, 9]);
    assert!(folder.open("t").unwrap_err().to_string().contains("cannot be placed together"));
}

#[test]
fn a_tile_of_srtm_s_layout_may_have_any_usual_spacing() {
    let terrain = Folder::new()
        .write("N45E006.hgt", hgt_of(1801, |column, _| column as i16))
        .open("N45E006.hgt")
        .unwrap();
    assert_height(&terrain, 6.5, 45.5, 900.0);
}

#[test]
fn a_source_that_is_rewritten_during_a_build_fails_it() {
    let (folder, tall) = (Folder::new(), Fixture { columns: 2, ..Fixture::default() });
    let (source, output) = (folder.join("a.tif"), folder.join("a.pyramid"));
    tall.write::<Gray8>(&source, &[1; 1200]);
    let rewrite = |done| {
        if done > 0.0 {
            tall.write::<Gray8>(&source, &[2; 1202]);
        }
    };
    let error = Terrain::build(&[&source], &Import::default(), &output, rewrite).unwrap_err().to_string();
    assert!(error.contains("a.tif: it changed while it was read") && !output.exists(), "{error}");
}

#[test]
fn a_table_s_header_gives_the_unit_and_direction_of_its_heights() {
    for (header, first, expected_m) in [
        ("x,y,Elevation (ft)", 1000, 304.8),
        ("x,y,z_km", 1, 1000.0),
        ("x,y,altitude\nm,m,[cm]", 1000, 10.0),
        ("x,y,Depth (m)", 1000, -1000.0),
        ("x,y,depth", -1000, -1000.0),
    ] {
        let rows = ["0,0", "10,0", "0,10", "10,10"].map(|position| format!("{position},{first}\n")).concat();
        let terrain = Folder::new().write("a.csv", format!("{header}\n{rows}")).open("a.csv").unwrap();
        assert_height(&terrain, 5.0, 5.0, expected_m);
    }
}

#[test]
fn a_usual_fill_value_that_is_far_from_the_ground_gets_a_notice_before_any_scale() {
    let is_told = |terrain: Terrain| has_notice(&terrain, "is far from all others");
    let scaled = |values: &[u16]| {
        Fixture { vertical_scale: (0.1, 0.0), ..utm(&[(4096, 7837)]) }.open_as::<Gray16>(values).unwrap()
    };
    assert!(is_told(scaled(&[65535, 10000, 10010, 10020])));
    assert!(!is_told(scaled(&[9999, 10000, 10010, 10020])));
    assert!(is_told(utm(&[]).open(&[-999.9, 1000.0, 1001.0, 1002.0])));
    assert!(!is_told(utm(&[]).open(&[-999.9, -1000.0, -950.0, -800.0])));
}

#[test]
fn a_tile_with_no_unit_beside_one_in_feet_gets_a_notice() {
    let folder = Folder::new();
    utm(&[(4096, 6360)]).write::<Gray32Float>(&folder.join("all/a.tif"), &[1000.0; 4]);
    Fixture::square(2, 10.0, (5e5 + 20.0, 5e6), &UTM)
        .write::<Gray32Float>(&folder.join("all/b.tif"), &[1000.0; 4]);
    assert!(has_notice(&folder.open("all").unwrap(), "b.tif: its heights are taken as metres"));
}
