//! The formats that GDAL converts.

use crate::support::folder::{Folder, has_notice};
use crate::support::formats::{assert_is_plane, gdal, save_plane};
use crate::support::program::{info, ridgelight, run};

#[test]
fn gdal_converts_with_a_notice_whatever_the_name_holds() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 12);
    gdal(&folder, "gdal_translate -of HFA a.tif a.img");
    gdal(&folder, "gdal_translate -of SAGA a.tif b.sdat");
    gdal(&folder, "gdal_translate -of GSBG a.tif c.grd");
    gdal(&folder, "gdal_translate -of GPKG a.tif d.gpkg");
    gdal(&folder, "gdal_translate -of BAG a.tif e.bag");
    let awkward = "-of x; $(touch y) 'é\".img";
    folder.write(awkward, folder.read("a.img"));
    for (name, format) in [
        (awkward, "Erdas Imagine"),
        ("b.sdat", "SAGA"),
        ("b.sgrd", "SAGA"),
        ("e.bag", "BAG"),
        ("c.grd", "Surfer"),
        ("d.gpkg", "no format that is built in"),
    ] {
        let terrain = folder.open(name).unwrap();
        assert_is_plane(&terrain, 12, 12);
        assert!(has_notice(&terrain, format) && has_notice(&terrain, "GDAL has converted"), "{name}");
    }
    let cropped = info(&folder, "a.img --crop 500030,5199900,500070,5199950");
    assert_eq!([&cropped["width"], &cropped["height"]], [4, 5]);
    assert_eq!(cropped["min"], 1000.0 + 7.0 + 22.0);
    let left: Vec<_> =
        std::fs::read_dir(folder.join("cache")).unwrap().flatten().map(|entry| entry.path()).collect();
    assert!(left.len() == 1 && left[0].extension().unwrap() == "pyramid", "{left:?}");
}

#[test]
fn without_gdal_the_format_and_the_package_are_named() {
    let folder = Folder::new();
    folder
        .write("a.img", "EHFA_HEADER_TAG")
        .write("n45.dt1", "UHL1")
        .write("grid/hdr.adf", "GRID1.2")
        .write("b.xyzzy", [1, 0, 2]);
    for (name, format) in
        [("a.img", "Erdas Imagine"), ("n45.dt1", "DTED"), ("grid", "Arc/Info"), ("b.xyzzy", "no format")]
    {
        let run = run(ridgelight(&folder.join("."), &format!("info {name}")).env("PATH", ""));
        assert!(
            run.status == Some(1) && [name, format, "gdal-bin"].iter().all(|part| run.errors.contains(part)),
            "{}",
            run.errors
        );
    }
}

#[test]
fn gdals_own_complaint_is_passed_on() {
    let folder = Folder::new();
    assert!(folder.write("a.dem", "not a DEM").refusal("a.dem").contains("GDAL cannot read it"));
}

#[test]
fn a_variable_that_a_vrt_names_is_watched() {
    let folder = Folder::new();
    let lowest_m = |first| {
        save_plane(&folder, "a.tif", first, 4);
        gdal(&folder, "gdal_translate -of netCDF a.tif a.nc");
        if !folder.join("a.vrt").exists() {
            gdal(&folder, "gdal_translate -of VRT NETCDF:\"a.nc\":Band1 a.vrt");
        }
        info(&folder, "a.vrt")["min"].clone()
    };
    assert_ne!(lowest_m((0, 0)), lowest_m((9, 0)));
}
