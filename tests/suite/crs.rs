//! Coordinate reference systems, however they are stated. Expected positions are from PROJ 9.5.

use ridgelight::{Measure, Part, Position, Projection, Terrain};
use tiff::encoder::colortype::Gray32Float;

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS};
use crate::support::folder::{Folder, has_notice};
use crate::support::{exact_scene, render, sunlight};

/// 3 x 3 samples of 10, a unit apart around `x`,`y`.
fn around([x, y]: [f64; 2], crs: &str) -> ridgelight::Result<Terrain> {
    let grid = format!(
        "ncols 3\nnrows 3\nxllcenter {}\nyllcenter {}\ncellsize 1\n{}",
        x - 1.0,
        y - 1.0,
        "10 ".repeat(9)
    );
    Folder::new().write("a.asc", grid).import(&["a.asc"], |import| import.crs = Some(crs.to_owned()))
}

#[track_caller]
fn assert_centre(terrain: &Terrain, [lon, lat]: [f64; 2], within_m: f64) {
    let [own_lon, own_lat] = terrain.info().centre_deg.unwrap();
    let away_m = 111e3 * ((own_lon - lon) * lat.to_radians().cos()).hypot(own_lat - lat);
    assert!(away_m < within_m, "{:?} is {away_m} m off", terrain.info().crs);
}

fn esri_wkt(datum: &str, spheroid: &str, [x_0, lon_0, k_0]: [f64; 3]) -> String {
    format!(
        r#"PROJCS["Grid",GEOGCS["GCS",DATUM["{datum}",SPHEROID["S",{spheroid}]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],PROJECTION["Transverse_Mercator"],PARAMETER["False_Easting",{x_0}],PARAMETER["False_Northing",0.0],PARAMETER["Central_Meridian",{lon_0}],PARAMETER["Scale_Factor",{k_0}],PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]"#
    )
}

#[test]
fn a_code_lands_where_proj_puts_it() {
    for (crs, place, xy) in [
        ("EPSG:9794", [6.0, 45.9], [932_544.8, 6_537_786.9]),
        ("EPSG:9473", [148.2, -36.4], [1_451_130.8, -4_069_714.8]),
        ("EPSG:27205", [174.8, -36.9], [303_161.9, 697_565.3]),
        ("EPSG:27701", [20.0, 5.0], [5_455_001.4, 5_603_851.8]),
        ("EPSG:5513", [15.7, 50.7], [987_064.6, 643_919.5]),
        ("EPSG:5516", [15.7, 50.7], [-5_643_919.4, -5_987_064.5]),
        ("EPSG:27572", [6.0, 45.9], [884_193.0, 2_106_592.7]),
        ("EPSG:31281", [10.5, 47.0], [12_698.7, 5_206_791.0]),
        ("EPSG:5174", [127.0, 37.5], [199_930.3, 444_198.9]),
        ("EPSG:3396", [10.4, 51.0], [3_598_348.6, 5_652_579.5]),
        ("EPSG:6991", [35.0, 32.0], [200_137.8, 656_336.7]),
        ("EPSG:2056", [7.6, 46.0], [2_612_500.6, 1_094_284.1]),
        ("EPSG:26911", [-117.0, 40.0], [500_000.0, 4_427_757.2]),
        ("EPSG:26711", [-117.0, 40.0], [500_079.3, 4_427_558.6]),
        ("EPSG:26706", [-147.0, 64.0], [500_115.9, 7_096_868.2]),
        ("EPSG:6247", [-74.1, 4.6], [97_506.9, 100_417.3]),
        ("EPSG:2053", [29.0, -26.0], [-0.0, 2_876_834.6]),
        ("EPSG:3785", [8.0, 46.0], [890_555.9, 5_780_349.2]),
        ("ESRI:102014", [8.0, 46.0], [-153_741.4, 1_813_566.6]),
        ("ESRI:102003", [-105.0, 40.0], [-760_465.7, 316_227.7]),
    ] {
        let terrain = around(xy, crs).unwrap();
        assert_centre(&terrain, place, 1.5);
        assert_eq!(terrain.notices().filter(|notice| notice.contains("datum")).count(), 0, "{crs}");
        let [lon, lat] = terrain.info().centre_deg.unwrap();
        assert_eq!(terrain.surface().height_m(Position::LonLat(lon, lat)).unwrap(), Some(10.0), "{crs}");
    }
}

#[test]
fn a_datum_is_shifted_by_its_name_or_else_gets_a_notice() {
    let greek = around(
        [326_658.5, 4_318_391.9],
        &esri_wkt("D_GGRS_1987", "6378137.0,298.257222101", [5e5, 24.0, 0.9996]),
    )
    .unwrap();
    assert_centre(&greek, [22.0, 39.0], 1.0);
    let homemade =
        around([5e5, 5e6], &esri_wkt("D_Mine", "6377397.155,299.1528128", [5e5, 9.0, 1.0])).unwrap();
    assert!(has_notice(&homemade, "datum") && !has_notice(&greek, "datum"));
}

#[test]
fn heights_take_their_unit_and_direction_from_any_spelling_of_a_crs() {
    let utm = esri_wkt("D_WGS_1984", "6378137.0,298.257223563", [5e5, 9.0, 0.9996]);
    let survey_feet = 10.0 * 1200.0 / 3937.0;
    for (crs, expected_m) in [
        ("EPSG:7405".to_owned(), 10.0),
        ("EPSG:8767".to_owned(), survey_feet),
        ("EPSG:32632+10151".to_owned(), -10.0),
        ("urn:ogc:def:crs,crs:EPSG::25832,crs:EPSG::6360".to_owned(), survey_feet),
        ("+proj=utm +zone=32 +datum=WGS84 +vunits=us-ft".to_owned(), survey_feet),
        ("+proj=utm +zone=32 +datum=WGS84 +axis=end".to_owned(), -10.0),
        (format!(r#"{utm},VERTCS["D",VDATUM["M"],PARAMETER["Direction",-1.0],UNIT["Meter",1.0]]"#), -10.0),
        (
            format!(
                r#"COMPD_CS["C",{utm},VERT_CS["D",VERT_DATUM["M",2005],UNIT["foot",0.3048,AUTHORITY["EPSG","9002"]],AXIS["Depth",DOWN]]]"#
            ),
            -3.048,
        ),
    ] {
        let found_m = around([5e5, 3e5], &crs).unwrap().info().highest_m;
        assert!((found_m - expected_m).abs() < 1e-5, "{crs}: {found_m}");
    }
}

#[test]
fn the_angles_of_a_projection_may_be_grads_or_degrees() {
    for origin in [52.0, 46.8] {
        let keys = [(MODEL, 1), (GEOGRAPHIC_CRS, 4807), (2054, 9105), (PROJECTED_CRS, 32767), (3075, 9)];
        let double_keys = vec![(3080, 0.0), (3081, origin), (3082, 6e5), (3083, 22e5), (3092, 0.999_877_42)];
        let terrain = Fixture { double_keys, ..Fixture::square(3, 10.0, (884_193.0, 2_106_592.7), &keys) }
            .open(&[0.0; 9]);
        assert_centre(&terrain, [6.0, 45.9], 1.0);
        assert!(has_notice(&terrain, "grads"));
    }
}

#[test]
fn cells_are_measured_on_the_ellipsoid_where_a_projection_takes_it_for_a_sphere() {
    let terrain = around([0.0, 6_378_137.0 * 46f64.to_radians()], "EPSG:4087").unwrap();
    let [across_m, down_m] = terrain.info().cell_size_m;
    assert!((across_m - 0.695_86).abs() < 1e-4 && (down_m - 0.998_49).abs() < 1e-4, "{across_m} x {down_m}");
}

#[test]
fn coordinates_that_do_not_suit_their_crs_are_shown_with_a_remedy() {
    let refusal = around([32_322_000.0, 5_726_000.0], "EPSG:25832").unwrap_err().to_string();
    assert!(refusal.contains("32321999,5725999") && refusal.contains("EPSG:4647"), "{refusal}");
    assert!(has_notice(&around([3_500_000.0, 5_726_000.0], "EPSG:25832").unwrap(), "--crs"));
    let past_the_pole = Fixture::square(21, 0.01, (0.0, 90.0), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)]);
    let refusal = past_the_pole.open_as::<Gray32Float>(&[0.0; 441]).unwrap_err().to_string();
    assert!(refusal.contains("latitude of 90.1"), "{refusal}");
    let mislabelled = Fixture::square(3, 5e-4, (-87.5, 13.5), &[(MODEL, 1), (PROJECTED_CRS, 32616)]);
    assert!(has_notice(&mislabelled.open(&[0.0; 9]), "--crs EPSG:4326"));
}

/// The keys of a map of `terrain`, each as its four numbers.
fn keys_of_map(terrain: &Terrain) -> Vec<[u16; 4]> {
    let (site, mut file) = (sunlight::site(terrain), std::io::Cursor::new(Vec::new()));
    site.map(&Measure::SkyView(1), &Part::default()).unwrap().write_geotiff(&mut file, |_| {}).unwrap();
    file.set_position(0);
    let keys =
        tiff::decoder::Decoder::new(file).unwrap().get_tag_u16_vec(tiff::tags::Tag::GeoKeyDirectoryTag);
    keys.unwrap().as_chunks().0.to_vec()
}

#[test]
fn a_map_has_the_horizontal_crs_alone_even_one_that_is_not_understood() {
    let open = |code| {
        Fixture::square(3, 10.0, (5e5, 5e6), &[(MODEL, 1), (PROJECTED_CRS, code), (4096, 6360)])
            .open(&[0.0; 9])
    };
    assert!(has_notice(&open(27200), "not understood"));
    for code in [26910, 27200, 31999] {
        let keys = keys_of_map(&open(code));
        assert!(
            keys.contains(&[PROJECTED_CRS, 0, 1, code]) && keys.iter().all(|key| key[0] < 4096),
            "{keys:?}"
        );
    }
}

#[test]
fn the_crs_beside_a_picture_is_text_and_has_the_terrain_s_own_unit() {
    let crs_file = |terrain: &Terrain| {
        let mut scene = exact_scene(4, 4);
        scene.camera.projection = Projection::Top;
        let xml = render(terrain, &scene).crs_file().unwrap();
        let document = roxmltree::Document::parse(&xml).unwrap();
        document.descendants().find(|node| node.has_tag_name("SRS")).unwrap().text().unwrap().to_owned()
    };
    let wkt =
        esri_wkt("D_WGS_1984", "6378137.0,298.257223563", [5e5, 9.0, 0.9996]).replace("Grid", "a<b>&]]>");
    assert_eq!(crs_file(&around([5e5, 5e6], &wkt).unwrap()), wkt);

    let in_feet = Fixture::square(
        3,
        30.0,
        (1_325_000.0, 553_000.0),
        &[(MODEL, 1), (PROJECTED_CRS, 32149), (3076, 9003)],
    )
    .open(&[0.0; 9]);
    let again = around([1_325_000.0, 553_000.0], &crs_file(&in_feet)).unwrap();
    assert_centre(&again, in_feet.info().centre_deg.unwrap(), 0.1);
}
