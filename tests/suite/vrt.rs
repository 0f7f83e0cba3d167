//! VRT mosaics, as terrain and as imagery.

use ridgelight::Overlay;
use tiff::encoder::colortype::RGB8;

use crate::support::fixture::Fixture;
use crate::support::folder::{Folder, assert_height, has_notice, height};
use crate::support::formats::{assert_is_plane, gdal, plane_m, plane_xy, save_plane, vrt_of};
use crate::support::looks::{BLUE, GREY, RED, assert_color, map_scene, plain};
use crate::support::program::{fail, info};
use crate::support::render;

#[test]
fn a_mosaic_reads_as_its_files_and_its_gaps_stay_open() {
    let folder = Folder::new();
    for (name, first) in [("tiles/a.tif", (0, 0)), ("tiles/b.tif", (300, 0)), ("c.tif", (0, 300))] {
        save_plane(&folder, name, first, 300);
    }
    gdal(&folder, "gdal_translate -of AAIGrid c.tif tiles/c.asc");
    gdal(&folder, "gdalbuildvrt north.vrt tiles/a.tif tiles/b.tif");
    folder
        .write("all.vrt", vrt_of((600, 600), &[("north.vrt", 600, (0, 0)), ("tiles\\c.asc", 300, (0, 300))]));
    assert_is_plane(&folder.open("all.vrt").unwrap(), 600, 600);

    let (x, y) = plane_xy(450, 450);
    assert_height(&folder.open("all.vrt").unwrap(), x, y, f64::NAN);
    folder.write("gap.vrt", vrt_of((600, 600), &[("tiles/a.tif", 300, (0, 0))]));
    assert_height(&folder.import(&["gap.vrt"], |import| import.fill_value = Some(7.0)).unwrap(), x, y, 7.0);
}

#[test]
fn scaling_and_resampling_give_what_gdal_gives() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 24);
    let cases = [
        "-srcwin 3 4 10 12 -scale 0 1 5 7",
        "-outsize 8 12",
        "-outsize 60 60 -ot Int16",
        "-a_scale 0.5 -a_offset 3 -a_nodata 1003",
    ];
    for options in cases {
        gdal(&folder, &format!("gdal_translate -of VRT {options} a.tif a.vrt"));
        gdal(&folder, "gdal_translate a.vrt expected.tif");
        let [own, expected] = ["a.vrt", "expected.tif"].map(|name| folder.open(name).unwrap());
        assert_eq!(own.info(), expected.info(), "{options}");
        let (x, y) = plane_xy(7, 9);
        assert_height(&own, x, y, height(&expected, x, y));
    }
    gdal(&folder, "gdalwarp -of VRT -t_srs EPSG:32632 a.tif warped.vrt");
    let warped = folder.open("warped.vrt").unwrap();
    assert_is_plane(&warped, 24, 24);
    assert!(has_notice(&warped, "GDAL has converted"));
}

#[test]
fn its_files_are_watched_and_protected_and_needed_only_within_a_crop() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 4);
    folder.write("a.vrt", vrt_of((2_000_000, 4), &[("/elsewhere/a.tif", 4, (0, 0)), ("b.tif", 4, (4, 0))]));
    assert!(fail(&folder, "info a.vrt").contains("--crop takes a part"));
    assert!(
        fail(&folder, "info a.vrt --crop 500000,5199960,500080,5200000")
            .contains("\"b.tif\", and there is no such file")
    );

    let flags = "a.vrt --crop 500000,5199960,500040,5200000";
    let (first, (x, y)) = (info(&folder, flags), plane_xy(0, 0));
    assert!(first["min"] == plane_m(x, y) && first["notices"].to_string().contains("not where it says"));
    save_plane(&folder, "a.tif", (10, 0), 4);
    assert_eq!(info(&folder, flags)["min"], plane_m(x + 100.0, y));
    assert!(fail(&folder, &format!("sky-view {flags} -o a.tif")).contains("part of the input"));
}

#[test]
fn vrts_that_name_themselves_or_multiply_are_refused() {
    let folder = Folder::new();
    save_plane(&folder, "0.tif", (0, 0), 4);
    folder
        .write("a.vrt", vrt_of((4, 4), &[("./b.vrt", 4, (0, 0))]))
        .write("b.vrt", vrt_of((4, 4), &[("a.vrt", 4, (0, 0))]));
    assert!(folder.refusal("a.vrt").contains("refers to itself"));
    assert!(
        folder
            .write("c.tif", vrt_of((4, 4), &[("c.tif", 4, (0, 0))]))
            .refusal("c.tif")
            .contains("must be named .vrt")
    );

    for level in 1..7 {
        let inner = format!("{}.{}", level - 1, if level == 1 { "tif" } else { "vrt" });
        folder.write(&format!("{level}.vrt"), vrt_of((4, 4), &[(inner.as_str(), 4, (0, 0)); 100]));
    }
    assert!(folder.refusal("6.vrt").contains("repeat each other"));
    let magnified = vrt_of((1_000_000, 1_000_000), &[("0.tif", 1_000_000, (0, 0))]).replacen(
        r#"xSize="1000000" ySize="1000000""#,
        r#"xSize="4" ySize="4""#,
        1,
    );
    assert!(folder.write("vast.vrt", magnified).refusal("vast.vrt").contains("magnifies"));
}

#[test]
fn a_mosaic_of_images_is_imagery() {
    let folder = Folder::new();
    // Their pixels are a quarter of the terrain's cells, so a coarser level is read.
    for (name, color, x) in [("a.tif", RED, 45.0), ("b.tif", BLUE, 145.0)] {
        Fixture::square(40, 2.5, (x, 45.0), &[])
            .write::<RGB8>(&folder.join(name), [color; 1600].as_flattened());
    }
    gdal(&folder, "gdalbuildvrt a.vrt a.tif b.tif");
    let mut scene = map_scene();
    scene.imagery = Some(Overlay::imagery(folder.join("a.vrt")).unwrap());
    let picture = render(&plain(20), &scene);
    for (x, y, color) in [(7, 15, RED), (12, 15, BLUE), (10, 5, GREY)] {
        assert_color(&picture, x, y, color);
    }
}
