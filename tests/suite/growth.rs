//! An import's work is proportional to its data, and its memory stays within the budget.

use std::fs::File;

use ridgelight::{Import, Terrain};
use tiff::encoder::TiffEncoder;
use tiff::encoder::colortype::{Gray8, Gray32Float};
use tiff::tags::Tag;

use crate::support::fixture::Fixture;
use crate::support::folder::{Folder, assert_height, has_notice, height};

/// An import reports progress once for each row of tiles that it reads, and less often for coarser levels.
fn import_counting(folder: &Folder, name: &str, import: &Import) -> (Terrain, usize) {
    let mut steps = 0;
    (Terrain::import(&[folder.join(name)], import, |_| steps += 1).unwrap(), steps)
}

#[test]
fn the_blocks_that_a_sparse_file_leaves_out_are_not_read() {
    const SIDE: u32 = 64_000;
    let folder = Folder::new();
    let mut encoder = TiffEncoder::new(File::create(folder.join("a.tif")).unwrap()).unwrap();
    let (mut image, count) = (encoder.image_directory().unwrap(), (SIDE / 256).pow(2) as usize);
    let (mut offsets, mut lengths) = (vec![0u32; count], vec![0u32; count]);
    (offsets[count - 1], lengths[count - 1]) =
        (image.write_data(&[7u8; 1 << 16][..]).unwrap() as u32, 1 << 16);
    for (tag, value) in
        [(Tag::ImageWidth, SIDE), (Tag::ImageLength, SIDE), (Tag::TileWidth, 256), (Tag::TileLength, 256)]
    {
        image.write_tag(tag, value).unwrap();
    }
    image.write_tag(Tag::BitsPerSample, 8u16).unwrap();
    image.write_tag(Tag::PhotometricInterpretation, 1u16).unwrap();
    image.write_tag(Tag::TileOffsets, &offsets[..]).unwrap();
    image.write_tag(Tag::TileByteCounts, &lengths[..]).unwrap();
    image.write_tag(Tag::GdalNodata, "255").unwrap();
    image.finish().unwrap();
    let (terrain, steps) = import_counting(&folder, "a.tif", &Import::default());
    assert_height(&terrain, 63_744.0, 255.0, 7.0);
    assert!(steps < 20, "{steps}");
}

#[test]
fn voids_are_filled_in_files_that_are_far_apart_and_the_sea_between_is_left() {
    let (folder, mut import) = (Folder::new(), Import::default());
    for (name, x) in [("t/a.tif", 0.0), ("t/b.tif", 2e5)] {
        let heights: Vec<_> = (0..25).map(|n| if n == 12 { f32::NAN } else { (n % 5) as f32 }).collect();
        Fixture::square(5, 1.0, (x, -x), &[]).write::<Gray32Float>(&folder.join(name), &heights);
    }
    import.fill_voids = true;
    let (terrain, _) = import_counting(&folder, "t", &import);
    assert_height(&terrain, 2e5, -2e5, 2.0);
    assert!(height(&terrain, 1e5, -1e5).is_nan() && has_notice(&terrain, "left open: 1"));
    let refusal = folder.import(&["t"], |import| import.fill_value = Some(0.0)).unwrap_err().to_string();
    assert!(refusal.contains("--water-level"), "{refusal}");
}

#[test]
fn voids_of_any_shape_are_filled_alike_under_any_budget() {
    const SIZE: [usize; 2] = [2000, 150];
    let is_void = |x: usize, y: usize| {
        let is_comb = (100..140).contains(&x) && (20..120).contains(&y) && (x % 4 < 2 || y > 115);
        is_comb || (x > 200 && (x * 7919 + y * y * 104_729) % 11 < 3)
    };
    let plane = |x: usize, y: usize| x as f32 / 8.0 + y as f32 / 4.0;
    let sample =
        |n: usize| if is_void(n % SIZE[0], n / SIZE[0]) { f32::NAN } else { plane(n % SIZE[0], n / SIZE[0]) };
    let folder = Folder::new();
    Fixture { columns: SIZE[0] as u32, ..Fixture::default() }
        .write::<Gray32Float>(&folder.join("a.tif"), &Vec::from_iter((0..SIZE[0] * SIZE[1]).map(sample)));
    let [small, large] = [16 << 20, 1 << 30].map(|bytes| {
        let terrain = folder
            .import(&["a.tif"], |import| (import.fill_voids, import.memory) = (true, Some(bytes)))
            .unwrap();
        assert!(!terrain.info().has_holes);
        let (mut surface, last) = (terrain.surface(), (SIZE[1] - 1) as f64);
        let at = |n: usize| {
            surface.height_m(ridgelight::Position::Xy((n % SIZE[0]) as f64, last - (n / SIZE[0]) as f64))
        };
        (0..SIZE[0] * SIZE[1]).map(at).map(|height_m| height_m.unwrap().unwrap()).collect::<Vec<_>>()
    });
    assert!(small == large);
    assert!((0..small.len()).all(|n| (small[n] - f64::from(plane(n % SIZE[0], n / SIZE[0]))).abs() < 0.5));
}

#[test]
fn a_far_coarser_file_is_refused_as_part_of_a_mosaic() {
    let folder = Folder::new();
    for (name, cell) in [("t/a.tif", 0.05), ("t/b.tif", 2000.0)] {
        Fixture::square(20, cell, (1e3, 1e3), &[]).write::<Gray8>(&folder.join(name), &[1; 400]);
    }
    let refusal = folder.open("t").unwrap_err().to_string();
    assert!(refusal.contains("b.tif") && refusal.contains("--surround"), "{refusal}");
}

/// The command's peak resident memory, as last sampled before it ended.
#[cfg(target_os = "linux")]
fn peak_mib(folder: &Folder, arguments: &str) -> u64 {
    let (mut child, mut peak_kib) =
        (crate::support::program::ridgelight(&folder.join("."), arguments).spawn().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let peak =
            status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()?.parse().ok());
        peak_kib = peak.unwrap_or(peak_kib);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success());
    peak_kib / 1024
}

#[cfg(target_os = "linux")]
#[test]
fn a_mosaic_of_many_files_is_imported_within_the_budget() {
    let folder = Folder::new();
    // Each would keep 2 MiB of blocks if it stayed open.
    for n in 0..100 {
        let centre = (730.0 * f64::from(n % 10), -730.0 * f64::from(n / 10));
        let name = if n == 0 { "first/0.tif".to_owned() } else { format!("rest/{n}.tif") };
        Fixture::square(730, 1.0, centre, &[])
            .write::<Gray32Float>(&folder.join(&name), &vec![n as f32; 730 * 730]);
    }
    let [one, all] = ["first", "first rest"]
        .map(|inputs| peak_mib(&folder, &format!("build {inputs} --memory 64MiB -o a.pyramid")));
    assert!(all > 32 && all < one + 80, "{one} MiB for one file, and {all} for all");
}
