//! The `ridgelight` command, run as its users run it.

use std::fs;
use std::path::Path;
use std::process::Command;

use tiff::decoder::{Decoder, DecodingResult};
use tiff::encoder::colortype::Gray32Float;

use crate::support::fixture::Fixture;
use crate::support::program::{ridgelight, run};

fn command(folder: &Path, arguments: &str) -> Command {
    ridgelight(folder, &format!("render --size 32x18 {arguments}"))
}

/// A folder with `level.tif`: 100 m high, from -50 to 50 each way.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    Fixture::square(101, 1.0, (0.0, 0.0), &[])
        .write::<Gray32Float>(&folder.path().join("level.tif"), &[100.0; 101 * 101]);
    folder
}

fn contents(folder: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| !path.ends_with("cache"));
    let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect();
    files.sort();
    files
}

#[test]
fn the_sample_renders_to_the_same_bytes_each_time() {
    let folder = folder();
    let [first, second] = ["a.png", "b.PNG"].map(|name| {
        let run = run(&mut command(folder.path(), &format!("-o {name}")));
        assert_eq!(run.status, Some(0), "{}", run.errors);
        assert_eq!(
            run.errors.lines().count(),
            usize::from(ridgelight::Gpu::new().unwrap().is_software()),
            "{}",
            run.errors
        );
        fs::read(folder.path().join(name)).unwrap()
    });
    assert_eq!(first, second);
    assert_eq!(image::load_from_memory(&first).unwrap().into_rgb8().dimensions(), (32, 18));
}

#[test]
fn layers_and_stats_are_written_and_negative_numbers_need_no_equals_sign() {
    let folder = folder();
    let flags = "level.tif -o a.png --eye -10,-10,+20 --pitch -90 --sun -90,-5 --size 3x3 --colors Plain \
                 --layer depth=d.tif --layer sun=s.tif --stats s.json";
    let run = run(&mut command(folder.path(), flags));
    assert_eq!(run.status, Some(0), "{}", run.errors);
    let centre =
        |name| match Decoder::new(fs::File::open(folder.path().join(name)).unwrap()).unwrap().read_image() {
            Ok(DecodingResult::F32(values)) => values[4],
            other => panic!("{other:?}"),
        };
    assert_eq!((centre("d.tif"), centre("s.tif")), (20.0, 0.0));
    let stats: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("s.json")).unwrap()).unwrap();
    assert!(stats["frame_seconds"].is_f64() && stats["tiles"] == 1, "{stats}");
}

#[test]
fn a_pictures_comment_is_the_command_that_renders_it() {
    let folder = folder();
    let heights: Vec<_> = (0..48u16).flat_map(|n| (n * n % 97).to_be_bytes()).collect();
    fs::write(folder.path().join("hills.raw"), heights).unwrap();
    for flags in [
        "--sun -20,5.5 --look-at 36.6N,84.25W --bearing -30 --pitch -20 --distance 9000 --exposure -1",
        "./hills.raw --raw-size 8x6 --raw-type i16 --big-endian --south-first --z-unit dm --nodata 4 --cell-size 3 \
         --fill-voids --crs none --time 2026-06-21T18:30+02:00 --location 46N,7E --north grid --sun-diameter 2 --haze 3 \
         --ground-albedo 0.5 --eye 1,1,+9 --fov 70 --view-distance 20 --colors plain --exaggeration 0.5 \
         --fixed-exposure --samples 2 --shadow-rays 2 --detail 0",
    ] {
        let first = run(&mut command(folder.path(), &format!("-o a.png {flags}")));
        assert_eq!(first.status, Some(0), "{}", first.errors);
        assert_eq!(
            first.errors.contains("the sun at 46N,7E is at azimuth 2"),
            flags.contains("--time"),
            "{}",
            first.errors
        );
        let bytes = fs::read(folder.path().join("a.png")).unwrap();
        let reader = png::Decoder::new(std::io::Cursor::new(&bytes)).read_info().unwrap();
        let comment = reader
            .info()
            .utf8_text
            .iter()
            .find(|text| text.keyword == "Comment")
            .unwrap()
            .get_text()
            .unwrap();
        assert_eq!(comment.matches(" --").count(), 1 + flags.matches("--").count(), "{comment}");
        let again = run(&mut ridgelight(
            folder.path(),
            &format!("{} -o b.png", comment.strip_prefix("ridgelight").unwrap()),
        ));
        assert!(fs::read(folder.path().join("b.png")).unwrap() == bytes, "{comment}: {}", again.errors);
    }
}

#[test]
fn bad_input_gets_one_line_and_changes_nothing() {
    let folder = folder();
    let inside = |name| folder.path().join(name);
    fs::write(inside("old.png"), "an earlier picture").unwrap();
    fs::write(inside("notes.tif"), "this is not a TIFF, though it is named as one").unwrap();
    fs::write(inside("cut.tif"), &fs::read(inside("level.tif")).unwrap()[..20_000]).unwrap();
    fs::create_dir(inside("folder.png")).unwrap();
    let before = contents(folder.path());

    let cases = [
        ("missing.tif", 1, "missing.tif"),
        ("cut.tif", 1, "cut.tif: the file ends too early"),
        ("notes.tif", 1, "notes.tif: it is not a TIFF"),
        ("-o nowhere/new.png", 1, "cannot write nowhere/new.png"),
        ("-o folder.png", 1, "cannot write folder.png"),
        ("--stats nowhere/s.json", 1, "cannot write nowhere/s.json"),
        ("--layer depth=d.png", 2, "depth=FILE.tif"),
        ("level.tif --crs EPSG:1", 2, "EPSG:1 is not a known code"),
        ("level.tif --layer depth=./level.tif", 1, "also the input"),
        ("level.tif --eye 0,0,99", 1, "underground"),
        ("level.tif --eye 0,0,200 --look-at 0,0,200", 1, "at the place that it looks at"),
        ("--adapter abacus", 1, "no adapter is named \"abacus\""),
        ("--sun 255,200", 2, "elevation must be from -90 to 90, not 200"),
        ("--sun 255", 2, "as in 255,6"),
        ("--sun nan,5", 2, "azimuth"),
        ("--time 2026-12-21T15:30", 2, "has no offset from UTC"),
        ("--time 2026-12-21T15:30 --timezone Mars/Olympus", 2, "as in Europe/Zurich"),
        ("level.tif --time 2026-12-21T15:30Z", 1, "needs --location"),
        ("--size 0x100", 2, "from 1 up"),
        ("--size 100x100000", 2, "height must be from 1 to 32768"),
        ("--samples 0", 2, "samples"),
        ("--memory 1MiB", 2, "the least is 16.0 MiB"),
        ("--memory lots", 2, "as in 256MiB"),
        ("--view-distance 0", 2, "view distance"),
        ("fractal:7 --view-distance 1e9", 1, "view distance on this terrain"),
        ("fractal:seven", 1, "a seed is a whole number"),
        ("--eye here", 2, "is not a place"),
        ("--eye 0,0,200 --distance 5", 2, "give one"),
        ("--layer normals=n.tif", 2, "depth=FILE.tif"),
        ("-o new.bmp", 2, "must end in .png"),
    ];
    for (flags, status, cause) in cases {
        let run = run(&mut command(folder.path(), &format!("-o old.png {flags}")));
        let lines = run.errors.lines().filter(|line| !line.contains("is given more than once"));
        assert!(
            run.status == Some(status) && lines.count() == 1 && run.errors.contains(cause),
            "{flags}: {}",
            run.errors
        );
        assert_eq!(contents(folder.path()), before, "{flags}");
    }
}

#[test]
fn with_no_adapter_the_package_is_named() {
    let folder = folder();
    // The OpenGL backend is not compiled in, so choosing it leaves none.
    let run = run(command(folder.path(), "-o a.png").env("WGPU_BACKEND", "gl"));
    assert!(run.status == Some(1) && run.errors.contains("mesa-vulkan-drivers"), "{}", run.errors);
}

#[test]
fn a_built_pyramid_answers_info_and_height_with_no_adapter() {
    let folder = folder();
    let printed = |arguments| {
        let run = run(ridgelight(folder.path(), arguments).env("WGPU_BACKEND", "gl"));
        assert_eq!(run.status, Some(0), "{}", run.errors);
        run.printed
    };
    printed("build level.tif --z-unit ft -o level.pyramid");
    fs::remove_file(folder.path().join("level.tif")).unwrap();
    let info: serde_json::Value = serde_json::from_str(&printed("info level.pyramid --json")).unwrap();
    assert!(info["width"] == 101 && info["crs"].is_null() && info["cell_size_m"][1] == 1.0, "{info}");
    assert!(printed("info level.pyramid").contains("30.48 to 30.48 m"));
    assert_eq!(printed("height level.pyramid -10,-10.5 60,0 -50,50"), "30.480\nnan\n30.480\n");
}

#[test]
fn height_reads_a_table_and_hints_at_swapped_numbers() {
    let folder = folder();
    fs::write(
        folder.path().join("points.csv"),
        "\u{feff}name;lat;lon\r\nin;36,6;-84,2\r\n\r\nswapped;-84,2;36,6\r\n",
    )
    .unwrap();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/pyramids/jacksboro.pyramid");
    let run = run(ridgelight(folder.path(), "height")
        .arg(sample)
        .stdin(fs::File::open(folder.path().join("points.csv")).unwrap()));
    let expected = ridgelight::Terrain::sample()
        .unwrap()
        .surface()
        .height_m(ridgelight::Position::Xy(-84.2, 36.6))
        .unwrap()
        .unwrap();
    assert_eq!(run.printed, format!("{expected:.3}\nnan\n"));
    assert!(
        run.errors.contains("spans -84.41333,36.44667 to")
            && run.errors.contains("did you mean 36.6N,84.2W?"),
        "{}",
        run.errors
    );
}

#[test]
fn processes_share_a_cache_that_lists_and_clears() {
    let folder = folder();
    let start = |_| {
        ridgelight(folder.path(), "height level.tif 0,0")
            .stdout(std::process::Stdio::piped())
            .spawn()
            .unwrap()
    };
    for child in [1, 2, 3, 4].map(start) {
        assert_eq!(child.wait_with_output().unwrap().stdout, b"100.000\n");
    }
    let listed = || run(&mut ridgelight(folder.path(), "cache")).printed.matches("level_tif-").count();
    assert_eq!((listed(), contents(&folder.path().join("cache")).len()), (1, 1));
    assert_eq!(run(&mut ridgelight(folder.path(), "cache clear")).status, Some(0));
    assert_eq!(listed(), 0);
}

#[test]
fn saved_tiles_make_a_folder_that_opens_as_the_endless_terrain() {
    let folder = folder();
    let printed = |arguments| {
        let run = run(&mut ridgelight(folder.path(), arguments));
        assert_eq!(run.status, Some(0), "{}", run.errors);
        run.printed
    };
    assert!(printed("save fractal:7 --bounds -9,1,-1,9 -o world").trim_end().ends_with("tile_-1_0.png"));
    assert_eq!(printed("height world 5000,-5000"), printed("height fractal:7 5000,-5000"));
    let info: serde_json::Value = serde_json::from_str(&printed("info world --json")).unwrap();
    assert!(info["endless"] == true && info["width"].is_null() && info["max"] == 4000.0, "{info}");
}

#[test]
fn the_benchmark_gives_the_same_figures_as_a_table_and_as_json() {
    let folder = folder();
    let run = run(&mut ridgelight(folder.path(), "benchmark level.tif --size 64x36 --runs 1 -o out.json"));
    let json: serde_json::Value =
        serde_json::from_slice(&fs::read(folder.path().join("out.json")).unwrap()).unwrap();
    let (view, primary) = (&json["views"][2], &json["views"][2]["passes"][0]);
    assert!(
        primary["name"] == "primary"
            && primary["rays"] == 64 * 36
            && view["device_bytes"].as_u64() > Some(400_000)
    );
    let row = run.printed.lines().find(|line| line.starts_with("steep    primary")).unwrap();
    assert!(row.ends_with(&format!(" {:.1}", primary["steps_per_ray"].as_f64().unwrap())), "{row}");
}

#[test]
fn completions_know_the_flags_in_each_shell() {
    for shell in ["bash", "zsh", "fish", "PowerShell"] {
        let run = run(&mut ridgelight(Path::new("."), &format!("completions {shell}")));
        assert!(run.status == Some(0) && run.printed.contains("shadow-rays"), "{shell}");
    }
}
