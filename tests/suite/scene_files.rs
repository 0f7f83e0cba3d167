//! Scenes that are saved and read again.

use ridgelight::Settings;

use crate::support::folder::Folder;
use crate::support::looks::{RED, image_of};
use crate::support::program::{ridgelight, run};

/// The picture's bytes, which hold the command for its scene too.
#[track_caller]
fn png(folder: &Folder, arguments: &str) -> Vec<u8> {
    let run = run(&mut ridgelight(&folder.join("."), &format!("render -o out.png {arguments}")));
    assert_eq!(run.status, Some(0), "{}", run.errors);
    std::fs::read(folder.join("out.png")).unwrap()
}

#[test]
fn a_saved_scene_gives_the_same_picture_after_its_folder_has_moved() {
    let folder = Folder::new();
    image::GrayImage::from_fn(40, 30, |x, y| [(x * y % 90) as u8].into())
        .save(folder.join("old/dem.png"))
        .unwrap();
    image_of(9, 9, |x, _| (x > 4).then_some(RED)).save(folder.join("old/it's\"odd.png")).unwrap();
    folder.write("old/atlas", "0 red\n90 blue");
    let first = png(
        &folder,
        "old/dem.png --cell-size 30 --imagery old/it's\"odd.png --colors old/atlas --water-level 20 --orthographic --pitch -40 \
         --time 2026-03-01T16:00+01:00 --location 46N,8E --size 48x --samples 2 --bits 16 --exposure -0.5 --save-scene old/a.toml",
    );
    std::fs::rename(folder.join("old"), folder.join("new")).unwrap();
    assert!(png(&folder, "--scene new/a.toml") == first);
}

/// Users keep these, so this text must go on meaning what it does.
const VERSION_1: &str = r#"version = 1
time = 2026-06-21T18:00:00-04:00
eye = "36.5N,84.3W,+900"
bearing = 40
Pitch = -12.5
size = [32, 18]
samples = 1
fixed_exposure = true
transparent = false
colours = "Atlas"
"#;

#[test]
fn flags_override_a_scene_and_whatever_in_it_they_contradict() {
    let (folder, rest) = (Folder::new(), "--size 32x18 --samples 1 --fixed-exposure --colors atlas");
    folder.write("a.toml", VERSION_1);
    for (given, meant) in [
        ("", "--time 2026-06-21T22:00Z --eye 36.5N,84.3W,+900 --bearing 40 --pitch -12.5"),
        ("--sun 90,20 --bearing 10", "--sun 90,20 --eye 36.5N,84.3W,+900 --bearing 10 --pitch -12.5"),
        ("--look-at 36.6N,84.2W", "--time 2026-06-21T22:00Z --eye 36.5N,84.3W,+900 --look-at 36.6N,84.2W"),
        ("--top", "--time 2026-06-21T22:00Z --top"),
    ] {
        assert!(
            png(&folder, &format!("--scene a.toml {given}")) == png(&folder, &format!("{meant} {rest}")),
            "{given}"
        );
    }
}

#[test]
fn a_flag_that_ends_a_scene_s_time_lapse_drops_all_of_it() {
    let folder = Folder::new();
    folder.write("a.toml", "turntable = true\nframes = 3\nfps = 5\nsize = \"20x\"\nsamples = 1");
    assert!(png(&folder, "--scene a.toml --top") == png(&folder, "--top --size 20x --samples 1"));
}

#[test]
fn a_fault_in_a_scene_is_named_with_its_line() {
    let folder = Folder::new();
    for (line, cause) in [
        ("hase = 2", "did you mean haze?"),
        ("[camera]", "no sections"),
        ("haze = 99", "from 0 to 50"),
        ("sun = 250", "as in 255,6"),
        ("time = \"2026-01-01\"", "time of day"),
        ("top = 3", "true or false"),
        ("north = \"up\"", "grid"),
        ("output = \"b.png\"", "command line"),
        ("from = \"bad\"", "not a date"),
        ("colors = \"atlass\"", "neither a file nor a name"),
        ("version = 2", "newer"),
        ("fov = ", "line 3"),
    ] {
        folder.write("a.toml", format!("# A scene\r\nsamples = 1\r\n{line}\r\n"));
        let run = run(&mut ridgelight(&folder.join("."), "render --scene a.toml -o a.png"));
        assert!(
            run.status == Some(1) && run.errors.contains("a.toml: line 3: ") && run.errors.contains(cause),
            "{line}: {}",
            run.errors
        );
    }
}

#[test]
fn a_flag_switches_a_key_off_with_those_that_need_it() {
    let folder = Folder::new();
    folder.write(
        "a.toml",
        "top = true\nwindow = [0, 0, 50, 50]\nwater_level = 500\nsize = \"20x\"\nsamples = 1",
    );
    let plain = png(&folder, "--size 20x --samples 1");
    assert!(png(&folder, "--scene a.toml --unset water-level,top") == plain);
    assert!(png(&folder, "--scene a.toml --unset top") != plain);
    let run = run(&mut ridgelight(&folder.join("."), "render --scene a.toml --unset watr-level -o a.png"));
    assert!(run.status == Some(2) && run.errors.contains("did you mean water-level?"), "{}", run.errors);
}

#[test]
fn a_scene_that_is_saved_over_itself_keeps_its_time_lapse() {
    let folder = Folder::new();
    folder.write("a.toml", "turntable = true\nframes = 2\nsize = \"20x\"\nsamples = 1");
    png(&folder, "--scene a.toml --haze 2.5 --memory 64MiB --save-scene a.toml");
    assert_eq!(
        std::fs::read_to_string(folder.join("a.toml")).unwrap(),
        "version = 1\nhaze = 2.5\nsize = \"20x\"\nsamples = 1\nturntable = true\nframes = 2\n"
    );
}

fn settings(pairs: &[(&str, &str)]) -> Settings {
    let mut settings = Settings::default();
    pairs.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
    settings
}

#[test]
fn every_kind_of_value_is_read_back_as_it_was_written() {
    let folder = Folder::new();
    let mut all = settings(&[
        ("terrain", "fractal:7"),
        ("crs", "+proj=longlat +R=1737400"),
        ("z-unit", "US survey foot"),
        ("height-range", "-5,0.25"),
        ("encoding", "Mapbox"),
        ("raw-type", "F16"),
        ("fill-voids", "true"),
        ("planet-radius", "moon"),
        ("timezone", "+0530"),
        ("location", "46.85N,121.76W"),
        ("north", "true"),
        ("eye", "1,2,+30"),
        ("size", "x700"),
        ("bits", "16"),
        ("samples", "auto"),
        ("exposure", "1e-7"),
        ("seed", "18446744073709551615"),
        ("wooded-classes", "41"),
        ("from", "2026-06-21"),
        ("step", "90m"),
        ("memory", "1.5GiB"),
    ]);
    all.set_list("trees", [folder.join("-a, b.csv"), folder.join("12")]).unwrap();
    all.set("colors", folder.write("atlas", "0 red\n90 blue").join("atlas")).unwrap();

    let path = folder.write("a.toml", all.to_toml(folder.join(".")).unwrap()).join("a.toml");
    assert_eq!(Settings::open(path).unwrap(), all);
    assert_eq!(serde_json::from_str::<Settings>(&serde_json::to_string(&all).unwrap()).unwrap(), all);
}

#[test]
fn a_plus_sign_in_a_list_still_means_above_the_ground() {
    let folder = Folder::new();
    let read = Settings::open(folder.write("a.toml", "eye = [1_000, 2.5, +30]").join("a.toml")).unwrap();
    assert_eq!(read, settings(&[("eye", "1000,2.5,+30")]));
    assert_ne!(read, settings(&[("eye", "1000,2.5,30")]));
}

#[test]
fn a_file_s_version_and_contradictions_are_named() {
    let folder = Folder::new();
    for (text, cause) in [
        ("bounces = 2\nversion = 2", "line 2: this ridgelight reads scenes of version 1"),
        ("top = true\npanorama = false\npitch = -5", "line 3: pitch cannot go with top"),
    ] {
        let error = Settings::open(folder.write("a.toml", text).join("a.toml")).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn overriding_reports_the_keys_that_it_drops() {
    let old = [("from", "2026-06-21"), ("step", "1h"), ("fps", "5"), ("top", "true"), ("window", "0,0,9,9")];
    for (new, dropped) in [
        (("sun", "90,5"), &["from", "step", "fps"][..]),
        (("frames", "3"), &["step"]),
        (("pitch", "-5"), &["top", "window"]),
        (("top", "false"), &["window"]),
        (("haze", "2"), &[]),
    ] {
        let mut merged = settings(&old);
        assert_eq!(merged.override_with(&settings(&[new])), dropped, "{new:?}");
        merged.validate().unwrap();
    }
    let mut slab = settings(&[("orthographic", "true"), ("window", "0,0,9,9")]);
    assert!(slab.override_with(&settings(&[("pitch", "-50")])).is_empty());
}
