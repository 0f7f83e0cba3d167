//! Raw samples with a header of ESRI's or ENVI's.

use crate::support::folder::{Folder, assert_height, has_notice};
use crate::support::formats::{assert_is_plane, gdal, save_plane};

#[test]
fn what_gdal_writes_reads_as_its_source() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 9);
    for (options, name) in [
        ("EHdr", "a.flt"),
        ("EHdr -ot Int16", "b.bil"),
        ("ENVI", "c.dat"),
        ("ENVI -ot UInt16 -co SUFFIX=ADD", "d.img"),
    ] {
        gdal(&folder, &format!("gdal_translate -of {options} a.tif {name}"));
        let terrain = folder.open(name).unwrap();
        assert_is_plane(&terrain, 9, 9);
        assert_eq!(terrain.notices().count(), 0, "{name}");
    }
}

#[test]
fn a_float_grid_is_placed_by_its_lower_left_corner() {
    let folder = Folder::new();
    let header = "ncols 2\r\nnrows 2\r\nxllcorner 100\r\nyllcorner 200\r\ncellsize 2,5\r\nNODATA_value -9999\r\nbyteorder MSBFIRST\r\n";
    folder.write("A.HDR", header).write("A.FLT", [1f32, 2.0, 3.0, 4.0].map(f32::to_be_bytes).as_flattened());
    for name in ["A.FLT", "A.HDR"] {
        assert_height(&folder.open(name).unwrap(), 101.25, 201.25, 3.0);
    }
}

#[test]
fn gtopo30_has_signed_heights_though_its_header_does_not_say_so() {
    let folder = Folder::new();
    let header = "BYTEORDER M\nLAYOUT BIL\nNROWS 2\nNCOLS 3\nNBITS 16\nNODATA -9999\nULXMAP 35\nULYMAP 31\nXDIM 0.00833333333333\nYDIM 0.00833333333333";
    folder
        .write("E020N40.HDR", header)
        .write("E020N40.DEM", [-400i16, 5, -9999, 7, 8, 9].map(i16::to_be_bytes).as_flattened());
    let terrain = folder.open("E020N40.DEM").unwrap();
    assert_eq!((terrain.info().lowest_m, terrain.info().has_holes), (-400.0, true));
    assert!(has_notice(&terrain, "no PIXELTYPE") && has_notice(&terrain, "EPSG:4326"));
}

#[test]
fn each_layout_gives_the_band_that_is_asked_for() {
    let folder = Folder::new();
    let layouts: [(_, &[u8]); 3] = [
        ("BIL", &[0, 1, 1, 5, 6, 1, 1, 7, 8]),
        ("BIP", &[0, 1, 5, 1, 6, 1, 7, 1, 8]),
        ("BSQ", &[0, 1, 1, 1, 1, 5, 6, 7, 8]),
    ];
    for (layout, bytes) in layouts {
        folder.write("a.bil", bytes).write(
            "a.hdr",
            format!("NROWS 2\nNCOLS 2\nNBANDS 2\nNBITS 8\nSKIPBYTES 1\nLAYOUT {layout}\nULXMAP 0\nULYMAP 1"),
        );
        let terrain = folder.import(&["a.bil"], |import| import.band = Some(2)).unwrap();
        for (x, y, height_m) in [(0.0, 1.0, 5.0), (1.0, 1.0, 6.0), (0.0, 0.0, 7.0), (1.0, 0.0, 8.0)] {
            assert_height(&terrain, x, y, height_m);
        }
    }
}

#[test]
fn a_missing_or_impossible_header_is_refused() {
    let folder = Folder::new();
    assert!(folder.write("a.bil", [0; 8]).refusal("a.bil").contains("no .hdr"));
    assert!(
        folder
            .write("a.hdr", "NROWS 900000\nNCOLS 900000\nNBITS 16")
            .refusal("a.bil")
            .contains("more than 8 bytes hold")
    );
    assert!(folder.write("a.hdr", "NCOLS 2\nNBITS 16").refusal("a.bil").contains("a.hdr: it has no nrows"));
}
