//! Output files: no run loses a file or leaves a stray one, and each output follows its format.

use std::fs;
use std::io::Write;

use ridgelight::{Draft, Outputs};
use tiff::encoder::colortype::Gray32Float;

use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::program::{Run, ridgelight, run};

/// A folder with `tiles/west.tif` and `tiles/east.tif`, which are level at 100 m.
fn folder() -> Folder {
    let folder = Folder::new();
    for (name, x) in [("tiles/west.tif", 5e5), ("tiles/east.tif", 5e5 + 90.0)] {
        Fixture::square(9, 10.0, (x, 5e6), &[(MODEL, 1), (PROJECTED_CRS, 32632)])
            .write::<Gray32Float>(&folder.join(name), &[100.0; 81]);
    }
    folder
}

fn attempt(folder: &Folder, arguments: &str) -> Run {
    run(&mut ridgelight(&folder.join("."), arguments))
}

#[track_caller]
fn succeed(folder: &Folder, arguments: &str) -> Run {
    let run = attempt(folder, arguments);
    assert_eq!(run.status, Some(0), "{arguments}: {}", run.errors);
    run
}

/// Each file's name and contents, but for the cache.
fn contents(folder: &Folder) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let all = walkdir::WalkDir::new(folder.join(".")).sort_by_file_name().into_iter();
    let paths =
        all.filter_entry(|entry| entry.file_name() != "cache").map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
}

#[test]
fn no_output_replaces_a_file_that_is_read_or_is_of_another_format() {
    let folder = folder();
    succeed(&folder, "save fractal:7 --bounds 0,0,1,1 -o world");
    folder.write("other.tif", "mine").write("utm.prj", "EPSG:32632").write("f_2.png", "mine");
    let before = contents(&folder);
    for (arguments, cause) in [
        ("sky-view tiles -o tiles/west.tif", "part of the input"),
        ("sky-view tiles -o tiles/east.tif tiles/west.tif", "part of the input"),
        ("sky-view -o tiles/east.tif tiles/west.tif", "a tile of the terrain"),
        ("sky-view fractal:7 --surround tiles -o tiles/west.tif", "part of the input"),
        ("render tiles -o a.png --layer sun=tiles/east.tif", "part of the input"),
        ("render world -o world/tile_0_0.png", "part of the input"),
        ("render world -o a.png --save-scene world/terrain.toml", "part of the input"),
        ("render world/tile_{x}_{y}.png -o world/tile_0_0.png", "part of the input"),
        ("horizon tiles --at 5e5,5e6 -o other.tif", "another format"),
        ("sun-times tiles --at 5e5,5e6 --from 2026-06-21 -o other.tif", "another format"),
        ("render tiles -o a.png --stats other.tif", "another format"),
        ("render tiles --crs utm.prj -o utm.prj --format png", "another format"),
        ("mesh tiles --format stl -o other.tif", "another format"),
        ("benchmark tiles -o other.tif", "another format"),
        (
            "render tiles --eye 5e5,5e6,200 --eye-to 5e5,5e6,50 --bearing 0 --frames 4 --size 8x8 -o f_#.png",
            "frame 3: the eye is underground",
        ),
    ] {
        let run = attempt(&folder, arguments);
        assert!(run.status != Some(0) && run.errors.contains(cause), "{arguments}: {}", run.errors);
        assert!(contents(&folder) == before, "{arguments}");
    }
}

#[test]
fn results_in_a_terrain_s_folder_are_not_its_heights_and_can_be_replaced() {
    let folder = folder();
    for _ in 0..2 {
        succeed(&folder, "sky-view tiles --azimuths 1 -o tiles/a.tif");
        succeed(&folder, "horizon tiles --at 5e5,5e6 -o tiles/a.csv");
    }
    let run = succeed(&folder, "height tiles --crs EPSG:32632 5e5,5e6");
    assert!(run.printed == "100.000\n" && run.errors.contains("a.tif is left out"), "{}", run.errors);
    assert!(succeed(&folder, "height tiles/a.tif 5e5,5e6").errors.contains("that ridgelight wrote"));
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_mode_and_loses_what_was_derived_from_it() {
    use std::os::unix::fs::PermissionsExt;

    let folder = folder();
    folder.write("a.tif", "old").write("a.tif.aux.xml", "<PAMDataset/>").write("a.tif.ovr", "old");
    fs::set_permissions(folder.join("a.tif"), fs::Permissions::from_mode(0o600)).unwrap();
    succeed(&folder, "sky-view tiles --azimuths 1 -o a.tif");
    assert_eq!(folder.join("a.tif").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!folder.join("a.tif.aux.xml").exists() && !folder.join("a.tif.ovr").exists());

    for _ in 0..2 {
        succeed(&folder, "render tiles --top --size 8x8 --sun-to 0,30 --frames 2 -o map.png");
        assert!(fs::read_to_string(folder.join("map.png.aux.xml")).unwrap().contains("EPSG:32632"));
    }
}

#[test]
fn the_next_run_removes_what_a_stopped_one_left_but_not_a_live_draft() {
    let folder = folder();
    let live = Outputs::default()
        .claim(folder.join("live.txt"))
        .unwrap()
        .draft(|file| write!(file, "whole"))
        .unwrap();
    for (arguments, place) in
        [("mesh tiles --tile-size 4 -o meshes", "."), ("save fractal:7 --bounds 0,0,1,1 -o world", "world")]
    {
        let left = format!("{place}/.ridgelight-stoppd.part");
        folder.write(&left, "").write(&format!("{left}.d/0_0.glb"), "half");
        succeed(&folder, arguments);
    }
    Draft::publish([live]).unwrap();
    let hidden =
        contents(&folder).into_iter().filter(|(path, _)| path.to_string_lossy().contains(".ridgelight-"));
    assert_eq!((hidden.count(), fs::read(folder.join("live.txt")).unwrap()), (0, b"whole".to_vec()));
}

#[test]
fn a_tiff_has_its_directory_and_values_on_word_boundaries() {
    let folder = folder();
    for (side, crs) in [(3, "EPSG:32632"), (4, "ESRI:102014"), (5, "EPSG:3857"), (6, "none")] {
        succeed(
            &folder,
            &format!("sky-view tiles --crs {crs} --window 0,0,{side},{side} --azimuths 1 -o a.tif"),
        );
        succeed(&folder, &format!("render tiles --crs {crs} --top --size {side}x{side} -o b.tif"));
        for bytes in ["a.tif", "b.tif"].map(|name| fs::read(folder.join(name)).unwrap()) {
            let number = |at: usize, size: usize| {
                bytes[at..at + size].iter().rev().fold(0, |all, &byte| all << 8 | usize::from(byte))
            };
            let directory = number(4, 4);
            // The bytes of a value of each of TIFF's types.
            let size_of =
                |entry| [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8][number(entry + 2, 2)] * number(entry + 4, 4);
            let entries = (0..number(directory, 2)).map(|n| directory + 2 + 12 * n);
            let mut offsets = entries
                .filter(|&entry| size_of(entry) > 4)
                .map(|entry| number(entry + 8, 4))
                .chain([directory]);
            assert!(offsets.all(|offset| offset % 2 == 0), "{side} in {crs}");
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_scene_that_could_not_name_its_terrain_is_refused() {
    use std::os::unix::ffi::OsStrExt;

    let (folder, name) = (folder(), std::ffi::OsStr::from_bytes(b"h\xf6he.tif"));
    fs::rename(folder.join("tiles/west.tif"), folder.join(".").join(name)).unwrap();
    let run = run(ridgelight(&folder.join("."), "render -o a.png --save-scene a.toml").arg(name));
    assert!(run.errors.contains("not UTF-8") && !folder.join("a.toml").exists(), "{}", run.errors);
}

#[test]
fn a_flag_that_is_given_twice_is_refused_or_gets_a_notice() {
    let folder = folder();
    for arguments in [
        "horizon tiles --at 5e5,5e6 --at 500010,5e6",
        "render tiles --land-cover a.png --land-cover=b.png -o c.png",
    ] {
        let run = attempt(&folder, arguments);
        assert!(run.status == Some(2) && run.errors.contains("takes one value"), "{}", run.errors);
    }
    let run = succeed(&folder, "horizon tiles --at 5e5,5e6 --azimuths 9 --azimuths 2");
    assert!(run.printed.lines().count() == 3 && run.errors.contains("--azimuths is given more than once"));
}

#[test]
fn a_huge_file_is_refused_as_a_crs() {
    let folder = folder();
    fs::File::create(folder.join("a.prj")).unwrap().set_len(600 << 20).unwrap();
    let run = attempt(&folder, "info tiles --crs a.prj");
    assert!(run.status == Some(1) && run.errors.contains("a.prj: it is over 1 MiB"), "{}", run.errors);
}

#[test]
fn no_world_file_is_left_that_would_misplace_a_picture() {
    let folder = folder();
    succeed(&folder, "render tiles --top --size 8x8 -o a.png");
    assert!(folder.join("a.pgw").exists());
    succeed(&folder, "render tiles --size 8x8 -o a.png");
    assert!(!folder.join("a.pgw").exists());

    image::RgbImage::new(4, 4).save(folder.join("photo.jpg")).unwrap();
    let run = attempt(&folder, "render tiles --imagery photo.jpg --top --size 8x8 -o photo.jpeg");
    assert!(
        run.errors.contains("an input's world file") && !folder.join("photo.jgw").exists(),
        "{}",
        run.errors
    );
}
