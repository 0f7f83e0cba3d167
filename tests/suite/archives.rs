//! Zips, tars and gzips read as their contents do.

use std::io::{Cursor, Write};

use ridgelight::Outputs;

use crate::support::folder::{Folder, assert_height, has_notice, hgt_of, zip_of};
use crate::support::formats::{assert_is_plane, gdal, gzip_of, save_plane, tar_of, terrarium_of};
use crate::support::program::{fail, info};

#[test]
fn every_format_reads_from_every_archive_with_its_sidecars() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 30);
    for (driver, name) in
        [("AAIGrid", "b.asc"), ("EHdr", "c.bil"), ("netCDF", "d.nc"), ("HFA", "e.img"), ("VRT", "f.vrt")]
    {
        gdal(&folder, &format!("gdal_translate -of {driver} a.tif {name}"));
    }
    for names in [&["a.tif"][..], &["b.asc", "b.prj"], &["c.bil", "c.hdr", "c.prj"], &["d.nc"], &["e.img"]] {
        let files: Vec<_> = names
            .iter()
            .map(|name| (format!("Order 1/{}", name.to_uppercase()), folder.read(name)))
            .collect();
        let mut entries: Vec<_> = files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect();
        entries.extend([("readme.txt", &b"Thank you"[..]), ("__MACOSX/._A.TIF", b"junk")]);
        folder.write("a.zip", zip_of(&entries)).write("a.tar.gz", gzip_of(&tar_of(&entries)));
        folder
            .write("nested.zip", zip_of(&[("inner.zip", &zip_of(&entries))]))
            .write("download", zip_of(&entries));
        for name in names {
            folder.write(&format!("gz/{name}.gz"), gzip_of(&folder.read(name)));
        }
        for archive in ["a.zip", "a.tar.gz", "nested.zip", "download", &format!("gz/{}.gz", names[0])] {
            assert_is_plane(
                &folder.open(archive).unwrap_or_else(|error| panic!("{names:?}: {error}")),
                30,
                30,
            );
        }
    }
    folder.write("vrt.zip", zip_of(&[("f.vrt", &folder.read("f.vrt")), ("a.tif", &folder.read("a.tif"))]));
    assert_is_plane(&folder.open("vrt.zip").unwrap(), 30, 30);
    folder.write("N45E006.hgt.gz", gzip_of(&hgt_of(1201, |column, _| column as i16)));
    assert_height(&folder.open("N45E006.hgt.gz").unwrap(), 6.5, 45.5, 600.0);
}

#[test]
fn a_folder_of_more_zips_than_may_be_open_is_one_terrain() {
    let folder = Folder::new();
    for (column, row) in (0..400).map(|n| (n % 200 * 3, n / 200 * 3)) {
        save_plane(&folder, "tile.tif", (column, row), 3);
        folder.write(&format!("all/{column}_{row}.zip"), zip_of(&[("dem.tif", &folder.read("tile.tif"))]));
    }
    let terrain = folder.write("all/notes.zip", zip_of(&[("notes.pdf", b"%PDF")])).open("all").unwrap();
    assert_is_plane(&terrain, 600, 6);
    assert!(has_notice(&terrain, "notes.zip is left out"));
}

#[test]
fn a_path_may_go_on_inside_an_archive() {
    let folder = Folder::new();
    save_plane(&folder, "a.tif", (0, 0), 4);
    save_plane(&folder, "b.tif", (0, 0), 6);
    folder.write(
        "order.zip",
        zip_of(&[("dsm/a.tif", &folder.read("a.tif")), ("dtm/a.tif", &folder.read("b.tif"))]),
    );
    assert_eq!(info(&folder, "order.zip/dsm/a.tif")["width"], 4);
    assert_eq!(info(&folder, "order.zip/dtm")["width"], 6);
    assert!(fail(&folder, "info order.zip/dem").contains("holds no such file"));
    assert!(Outputs::new([folder.join("order.zip").join("dtm")]).claim(folder.join("order.zip")).is_err());
}

#[test]
fn webp_tiles_read_as_png_tiles_do_zipped_or_not() {
    let folder = Folder::new();
    let tile = |format| terrarium_of(format, |x, y| 500.0 + f64::from(x) + 0.5 * f64::from(y));
    folder
        .write("png/9/266/180.png", tile(image::ImageFormat::Png))
        .write("webp/9/266/180.webp", tile(image::ImageFormat::WebP));
    folder.write("tiles.zip", zip_of(&[("9/266/180.webp", &tile(image::ImageFormat::WebP))]));
    let expected = folder.open("png").unwrap().info();
    assert_eq!((expected.lowest_m, expected.highest_m), (500.0, 882.5));
    assert_eq!(
        ["webp", "tiles.zip"].map(|name| folder.open(name).unwrap().info()),
        [expected.clone(), expected]
    );
}

#[test]
fn an_archive_that_expands_without_bound_is_refused() {
    let folder = Folder::new();
    // The size in a zip's directory is all that is looked at, so a small entry can stand for a vast one.
    let mut zip = zip_of(&[("a.asc", &[b' '; 5000])]);
    let size_at = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    zip[size_at..size_at + 4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    assert!(folder.write("vast.zip", &zip).refusal("vast.zip").contains("unpack to over 1.0 GiB"));
    zip[size_at..size_at + 4].copy_from_slice(&10u32.to_le_bytes());
    assert!(folder.write("lying.zip", &zip).refusal("lying.zip").contains("size"));

    let deep = (0..9).fold(zip_of(&[("a.asc", b"1")]), |inner, _| zip_of(&[("a.zip", &inner)]));
    assert!(folder.write("deep.zip", deep).refusal("deep.zip").contains("deep in it"));
    let deep = (0..9).fold(b"1".to_vec(), |inner, _| gzip_of(&inner));
    assert!(folder.write("deep.gz", deep).refusal("deep.gz").contains("deep in it"));
}

#[test]
fn damage_that_only_the_checksum_shows_is_refused() {
    let folder = Folder::new();
    let grid = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2\n3 4\n";
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    archive.start_file("a.asc", stored).and_then(|()| Ok(archive.write_all(grid.as_bytes())?)).unwrap();
    let mut zip = archive.finish().unwrap().into_inner();
    let at = zip.windows(3).position(|bytes| bytes == b"3 4").unwrap();
    zip[at] = b'9';
    assert!(folder.write("a.zip", zip).refusal("a.zip").contains("damaged"));

    save_plane(&folder, "a.tif", (0, 0), 100);
    let gzip = gzip_of(&folder.read("a.tif"));
    assert!(folder.write("a.tif.gz", &gzip[..gzip.len() - 9]).refusal("a.tif.gz").contains("truncated"));
}
