//! GeoTIFFs: their samples, their place on the earth, and those that cannot be read.

use glam::{DVec2, DVec3};
use ridgelight::{Layer, North, Sun, Terrain};
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::{Gray8, Gray16, Gray32Float, Gray64Float, GrayI16, GrayI32, RGB8};
use tiff::tags::Tag;

use crate::support::fixture::{Fixture, GEOGRAPHIC_CRS, MODEL, PROJECTED_CRS, RASTER_TYPE};
use crate::support::folder::Folder;
use crate::support::{Shot, exact_scene, mean, render};

const UTM: &[(u16, u16)] = &[(MODEL, 1), (PROJECTED_CRS, 32632)];

/// The height that a ray finds straight under `position`.
fn height(terrain: &Terrain, position: &str) -> f32 {
    let mut scene = exact_scene(1, 1);
    (scene.camera.eye, scene.camera.pitch_deg) = (format!("{position},1000").parse().ok(), Some(-90.0));
    1000.0 - render(terrain, &scene).layer(Layer::Depth).unwrap()[0]
}

fn assert_height(terrain: &Terrain, position: &str, expected_m: f32) {
    let found_m = height(terrain, position);
    assert!((found_m - expected_m).abs() < 0.01, "{found_m} at {position}, not {expected_m}");
}

/// 3 x 3 samples of 10 times their index.
fn ramp<T: From<u8>>() -> Vec<T> {
    (0..9).map(|n| T::from(10 * n)).collect()
}

#[test]
fn every_sample_type_and_its_no_data_are_read() {
    let fixture = Fixture { no_data: Some("80"), ..Fixture::square(3, 10.0, (0.0, 0.0), &[]) };
    let terrains = [
        fixture.open_as::<Gray8>(&ramp()),
        fixture.open_as::<Gray16>(&ramp()),
        fixture.open_as::<GrayI16>(&ramp()),
        fixture.open_as::<GrayI32>(&ramp()),
        fixture.open_as::<Gray32Float>(&ramp()),
        fixture.open_as::<Gray64Float>(&ramp()),
    ];
    for terrain in terrains.map(Result::unwrap) {
        assert_height(&terrain, "-5,5", 20.0);
        assert!(height(&terrain, "5,-5").is_nan());
    }
}

#[test]
fn no_data_is_found_however_its_tag_is_spelled() {
    let spellings = [
        (Some("-9999.9"), -9999.9),
        (Some(" -9999,9 "), -9999.9),
        (Some("NaN"), f32::NAN),
        (Some("-3.40282e+38"), f32::MIN),
        (None, 1.70141e38),
        (None, f32::INFINITY),
    ];
    for (no_data, marker) in spellings {
        let mut heights = ramp();
        heights[8] = marker;
        let terrain = Fixture { no_data, ..Fixture::square(3, 10.0, (0.0, 0.0), &[]) }.open(&heights);
        assert!(height(&terrain, "5,-5").is_nan(), "{no_data:?}");
        assert_height(&terrain, "-5,5", 20.0);
    }
}

#[test]
fn samples_lie_where_the_transform_puts_them() {
    let placed = |transform, short_keys: &[_]| {
        Fixture { columns: 3, transform, short_keys: short_keys.to_vec(), ..Fixture::default() }.open(&ramp())
    };
    let north_up = Some([100.0, 10.0, 0.0, 200.0, 0.0, -20.0]);
    assert_height(&placed(north_up, &[]), "115,180", 25.0);
    assert_height(&placed(north_up, &[(RASTER_TYPE, 2)]), "110,190", 25.0);
    assert_height(&placed(Some([100.0, 10.0, 0.0, 200.0, 0.0, 20.0]), &[]), "115,220", 25.0);
    assert_height(&placed(Some([100.0, 6.0, 8.0, 200.0, 8.0, -6.0]), &[]), "117,206", 25.0);

    let unplaced = placed(None, &[]);
    assert_height(&unplaced, "1,1.5", 25.0);
    assert!(unplaced.notices().any(|notice| notice.contains("no georeferencing")));
}

#[test]
fn heights_in_feet_become_metres_only_where_the_file_says_so() {
    let in_feet = |more: &[_]| {
        Fixture::square(3, 10.0, (1.6e6, 5e5), &[&[(MODEL, 1), (PROJECTED_CRS, 2286)], more].concat())
            .open(&ramp())
    };
    for stated in [in_feet(&[(4099, 9003)]), in_feet(&[(4096, 6360)])] {
        assert_height(&stated, "1.6e6,5e5", 12.192);
        assert_eq!(stated.notices().count(), 0);
    }
    assert_height(&in_feet(&[(4096, 5715), (4099, 9001)]), "1.6e6,5e5", -40.0);
    assert_height(&in_feet(&[]), "1.6e6,5e5", 40.0);
    assert!(in_feet(&[]).notices().any(|notice| notice.contains("taken as metres")));
}

#[test]
fn a_projection_spelled_out_in_keys_is_found_by_longitude_and_latitude() {
    // Expected positions are from PROJ 9.
    let cases: [(u16, &[_], _, _); 3] = [
        (15, &[(3081, -71.0), (3095, 0.0), (3092, 1.0)], "68.5S,78E", (2311091.374, 491237.636)),
        (1, &[(3080, 9.0), (3081, 0.0), (3082, 5e5), (3092, 0.9996)], "45N,12E", (736446.026, 4987329.505)),
        (
            11,
            &[(3078, 29.5), (3079, 45.5), (3080, -96.0), (3081, 23.0)],
            "40N,105W",
            (-760465.745, 1923013.980),
        ),
    ];
    for (method, parameters, position, xy) in cases {
        let keys = [(MODEL, 1), (GEOGRAPHIC_CRS, 4326), (PROJECTED_CRS, 32767), (3075, method), (3076, 9001)];
        let terrain = Fixture { double_keys: parameters.to_vec(), ..Fixture::square(3, 100.0, xy, &keys) }
            .open(&ramp());
        assert_height(&terrain, position, 40.0);
    }
}

/// The bearing and the metres from a pole 100 m high to the middle of its shadow, on the ground.
fn shadow_of_a_pole(fixture: &Fixture, centre: (f64, f64), north: North, sun: Sun) -> DVec2 {
    let mut heights = vec![0.0; 201 * 201];
    heights[100 * 201 + 100] = 100.0;
    let mut scene = exact_scene(300, 300);
    (scene.sun, scene.north) = (sun, north);
    let shot = Shot {
        eye: DVec3::new(centre.0, centre.1, 5000.0),
        bearing_deg: 0.0,
        pitch_deg: -90.0,
        fov_deg: 6.0,
    };
    let pixels = shot.take(&fixture.open(&heights), &scene);
    let dark = pixels.iter().filter(|pixel| pixel.visibility < 0.5).map(|pixel| pixel.at - shot.eye);
    DVec2::new(mean(dark.clone().map(|at| at.x)), mean(dark.map(|at| at.y)))
}

#[test]
fn a_shadow_has_its_true_bearing_and_length_in_any_crs() {
    let grids: [(&[_], _, _); 4] = [
        (UTM, 8.0, (800e3, 7000e3)),
        (&[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)], 1e-4, (20.0, 60.0)),
        (&[(MODEL, 1), (PROJECTED_CRS, 3857)], 16.0, (0.0, 8.4e6)),
        (&[(MODEL, 1), (PROJECTED_CRS, 2286)], 25.0, (1.2e6, 5e5)),
    ];
    for (keys, cell, centre) in grids {
        let middle = shadow_of_a_pole(
            &Fixture::square(201, cell, centre, keys),
            centre,
            North::True,
            Sun::new(240.0, 25.0),
        );
        // The shadow is about a triangle, whose middle is a third of the way along it.
        let length_m = 100.0 / 25f64.to_radians().tan();
        assert!((middle.x.atan2(middle.y).to_degrees() - 60.0).abs() < 0.7, "{keys:?}: {middle}");
        assert!((middle.length() / length_m - 0.3).abs() < 0.04, "{keys:?}: {middle}");
    }
}

#[test]
fn a_datum_spelled_out_in_keys_keeps_its_prime_meridian() {
    let keys = [(MODEL, 1), (GEOGRAPHIC_CRS, 32767), (PROJECTED_CRS, 32767), (3075, 9)];
    let double_keys = vec![
        (2057, 6_378_249.2),
        (2059, 293.466),
        (2061, 2.337_229_17),
        (3080, 0.0),
        (3081, 46.8),
        (3082, 6e5),
        (3083, 22e5),
    ];
    let terrain = Fixture { double_keys, ..Fixture::square(3, 100.0, (6e5, 22e5), &keys) }.open(&ramp());
    assert_height(&terrain, "46.8N,2.33722917E", 40.0);
}

#[test]
fn grid_north_is_plus_y_and_true_north_is_not() {
    // A wall along the grid's Y axis, 300 km east of the meridian, where the two norths are 5° apart.
    let heights: Vec<_> = (0..201 * 201).map(|n| if n % 201 == 100 { 200.0 } else { 0.0 }).collect();
    let terrain = Fixture::square(201, 10.0, (800e3, 7000e3), UTM).open(&heights);
    let beside_it = |north, x| {
        let mut scene = exact_scene(1, 1);
        (scene.sun, scene.north) = (Sun::new(180.0, 5.0), north);
        Shot { eye: DVec3::new(x, 7000e3, 500.0), bearing_deg: 0.0, pitch_deg: -90.0, fov_deg: 1.0 }
            .take(&terrain, &scene)[0]
            .visibility
    };
    assert_eq!(
        [North::Grid, North::True].map(|north| [799_960.0, 800_040.0].map(|x| beside_it(north, x))),
        [[1.0, 1.0], [0.0, 1.0]]
    );
}

#[test]
fn a_file_that_is_not_terrain_is_refused_with_its_name_and_the_cause() {
    let square = Fixture::square(3, 10.0, (5e5, 5e6), UTM);
    let refusals = [
        (square.open_as::<RGB8>(&[7; 27]), "3 bands"),
        (square.open_as::<Gray32Float>(&[f32::NAN; 9]), "every sample is no-data"),
        (square.open_as::<Gray8>(&[1; 3]), "at least 2 x 2"),
        (Fixture::square(3, 0.0, (0.0, 0.0), &[]).open_as::<Gray8>(&ramp()), "cell size"),
        (
            Fixture::square(3, 30.0, (5e5, 5e6), &[(MODEL, 2), (GEOGRAPHIC_CRS, 4326)])
                .open_as::<Gray8>(&ramp()),
            "outside the range",
        ),
    ];
    for (refusal, cause) in refusals {
        let error = refusal.unwrap_err().to_string();
        assert!(error.contains("fixture.tif") && error.contains(cause), "{error}");
    }
}

#[test]
fn scale_offset_and_the_band_unit_apply_after_no_data() {
    let metadata = r#"<GDALMetadata><Item sample="0" role="scale">0.5</Item><Item sample="0" role="offset">100</Item>
        <Item sample="0" role="unittype">ft</Item></GDALMetadata>"#;
    let fixture = Fixture {
        no_data: Some("80"),
        metadata: Some(metadata),
        ..Fixture::square(3, 10.0, (0.0, 0.0), &[])
    };
    let terrain = fixture.open_as::<Gray16>(&ramp()).unwrap();
    assert_height(&terrain, "-5,5", 110.0 * 0.3048);
    assert!(height(&terrain, "5,-5").is_nan());
}

#[test]
fn a_world_file_a_prj_a_mask_and_a_band_complete_a_plain_tiff() {
    let (folder, plain) = (Folder::new(), Fixture { columns: 3, ..Fixture::default() });
    let colors: Vec<u8> = ramp::<u8>().into_iter().flat_map(|height| [0, height, 255]).collect();
    plain.write::<RGB8>(&folder.join("a.tif"), &colors);
    plain.write::<Gray8>(&folder.join("a.tif.msk"), &[255, 255, 255, 255, 255, 255, 255, 255, 0]);
    folder.write("a.TFW", "10,0\r\n0\r\n0\r\n-10,0\r\n499990\r\n10\r\n");
    folder.write("a.prj", "Projection UTM\nZone 32\nDatum WGS84\nZunits NO\nUnits METERS\n");
    let terrain = folder.import(&["a.tif"], |import| import.band = Some(2)).unwrap();
    assert_height(&terrain, "499995,5", 20.0);
    assert_height(&terrain, "0.00001N,9E", 36.684);
    assert!(height(&terrain, "500005,-5").is_nan());
    assert!(
        folder
            .import(&["a.tif"], |import| import.band = Some(4))
            .unwrap_err()
            .to_string()
            .contains("no band 4")
    );
}

#[test]
fn a_strip_that_is_left_out_has_no_data() {
    let folder = Folder::new();
    let mut encoder = TiffEncoder::new(std::fs::File::create(folder.join("sparse.tif")).unwrap()).unwrap();
    let mut image = encoder.image_directory().unwrap();
    let offset = image.write_data(&[7u8; 4][..]).unwrap() as u32;
    for (tag, value) in [
        (Tag::ImageWidth, 2u16),
        (Tag::ImageLength, 4),
        (Tag::BitsPerSample, 8),
        (Tag::PhotometricInterpretation, 1),
        (Tag::RowsPerStrip, 2),
    ] {
        image.write_tag(tag, value).unwrap();
    }
    image.write_tag(Tag::StripOffsets, &[offset, 0][..]).unwrap();
    image.write_tag(Tag::StripByteCounts, &[4u32, 0][..]).unwrap();
    image.write_tag(Tag::GdalNodata, "255").unwrap();
    image.finish().unwrap();
    let info = folder.open("sparse.tif").unwrap().info();
    assert_eq!((info.lowest_m, info.highest_m, info.has_holes), (7.0, 7.0, true));
}
