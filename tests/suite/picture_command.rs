//! `render`'s formats, maps and time-lapses, as files.

use std::fs::File;
use std::io::BufReader;

use image::DynamicImage;
use tiff::decoder::{Decoder, DecodingResult};

use crate::support::fixture::{Fixture, MODEL, PROJECTED_CRS};
use crate::support::folder::Folder;
use crate::support::mean;
use crate::support::program::{Run, ridgelight, run};

fn render(folder: &Folder, arguments: &str) -> Run {
    run(&mut ridgelight(&folder.join("."), &format!("render --samples 1 {arguments}")))
}

#[track_caller]
fn rendered(folder: &Folder, arguments: &str) -> String {
    let run = render(folder, arguments);
    assert_eq!(run.status, Some(0), "{}", run.errors);
    run.errors
}

fn open(folder: &Folder, name: &str) -> DynamicImage {
    image::ImageReader::open(folder.join(name)).unwrap().with_guessed_format().unwrap().decode().unwrap()
}

fn tiff_of(folder: &Folder, name: &str) -> DecodingResult {
    Decoder::new(File::open(folder.join(name)).unwrap()).unwrap().read_image().unwrap()
}

fn difference(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    mean(a.iter().zip(b).map(|(a, b)| a.abs_diff(*b).into()))
}

#[test]
fn each_format_holds_the_same_picture() {
    let folder = Folder::new();
    for output in ["a.png", "deep.png --bits 16", "a.JPG", "nameless --format jpeg", "a.tif", "a.exr"] {
        rendered(&folder, &format!("--size 64x --sun 0,8 -o {output}"));
    }
    let (plain, deep) = (open(&folder, "a.png").into_rgb8(), open(&folder, "deep.png"));
    assert!(matches!(&deep, DynamicImage::ImageRgb16(values) if values.iter().any(|value| value % 257 != 0)));
    assert!(difference(&plain, &deep.into_rgb8()) < 0.5 && plain.dimensions() == (64, 36));
    assert!(
        ["a.JPG", "nameless"].iter().all(|name| difference(&plain, &open(&folder, name).into_rgb8()) < 3.0)
    );
    assert!(matches!(tiff_of(&folder, "a.tif"), DecodingResult::U8(bytes) if bytes == *plain));

    let blank = |size: exr::math::Vec2<usize>, _: &_| vec![0.0; size.area()];
    let set = |reds: &mut Vec<f32>, at: exr::math::Vec2<usize>, (red, ..): (f32, f32, f32, f32)| {
        reds[at.y() * 64 + at.x()] = red
    };
    let reds = exr::prelude::read_first_rgba_layer_from_file(folder.join("a.exr"), blank, set)
        .unwrap()
        .layer_data
        .channel_data
        .pixels;
    assert!(reds.iter().any(|&red| red > 1.5), "the sun's glow is not clipped");
    assert!(
        reds.iter()
            .zip(plain.pixels())
            .all(|(&red, pixel)| (red < 0.1) == (pixel[0] < 100) || (60..140).contains(&pixel[0]))
    );
}

#[test]
fn a_map_and_its_layers_are_placed_as_the_terrain_is() {
    let folder = Folder::new();
    let fixture = Fixture::square(30, 10.0, (400_000.0, 5_000_000.0), &[(MODEL, 1), (PROJECTED_CRS, 32632)]);
    fixture.write::<tiff::encoder::colortype::Gray32Float>(&folder.join("dem.tif"), &[7.0; 900]);
    rendered(&folder, "dem.tif --top -o map.tif --layer shade=shade.tif");
    rendered(&folder, "dem.tif --top -o map.png");
    let place = |name: &str, band| {
        let info = folder.import(&[name], |import| import.band = band).unwrap().info();
        (info.columns, info.rows, info.crs, info.centre_deg)
    };
    for (name, band) in [("map.tif", Some(2)), ("shade.tif", None), ("map.png", Some(2))] {
        assert_eq!(place(name, band), place("dem.tif", None), "{name}");
    }
    assert!(folder.join("map.pgw").exists() && !folder.join("map.tfw").exists());
}

#[test]
fn a_time_lapse_s_frames_are_the_stills_and_its_exposure_is_steady() {
    let folder = Folder::new();
    let span = "--size 48x27 --from 2026-06-21T05:00-04:00 --to 2026-06-21T09:00-04:00";
    rendered(&folder, &format!("{span} -o day_###.png --stats stats.json"));
    rendered(&folder, &format!("{span} -o day.png --fps 10"));
    rendered(&folder, "--size 48x27 --time 2026-06-21T08:50-04:00 -o last.png");
    assert!(!folder.join("day_025.png").exists());
    let frames: Vec<_> = (1..=24).map(|n| open(&folder, &format!("day_{n:03}.png")).into_rgb8()).collect();
    assert!(frames[23] == open(&folder, "last.png").into_rgb8());
    let brightness: Vec<_> = frames.iter().map(|frame| mean(frame.iter().map(|&byte| byte.into()))).collect();
    let turns = brightness.windows(3).filter(|three| {
        (three[1] - three[0]).min(three[1] - three[2]) > 1.0
            || (three[0] - three[1]).min(three[2] - three[1]) > 1.0
    });
    assert!(turns.count() <= 1 && brightness[0] < brightness[23], "{brightness:?}");
    let stats: serde_json::Value =
        serde_json::from_reader(File::open(folder.join("stats.json")).unwrap()).unwrap();
    assert!(stats["frames"] == 24 && stats["tiles_loaded"] == stats["tiles"], "{stats}");

    let mut animation =
        png::Decoder::new(BufReader::new(File::open(folder.join("day.png")).unwrap())).read_info().unwrap();
    assert_eq!(animation.info().animation_control.unwrap().num_frames, 24);
    for frame in &frames {
        let mut bytes = vec![0; frame.len()];
        animation.next_frame(&mut bytes).unwrap();
        let control = animation.info().frame_control.unwrap();
        assert!(bytes == **frame && control.delay_den == 10 * control.delay_num);
    }
}

#[test]
fn a_time_lapse_ends_on_its_last_sun_unless_it_is_a_loop() {
    let folder = Folder::new();
    rendered(&folder, "--size 32x18 --sun 90,10 --sun-to 270,30 --frames 3 -o open%d.png");
    rendered(&folder, "--size 32x18 --sun 90,30 --sun-to 450,30 --frames 2 -o loop{n}.png");
    rendered(&folder, "--size 32x18 --turntable --frames 2 -o turn#.png");
    assert!(open(&folder, "open3.png") == open(&folder, "loop0002.png"));
    assert!(
        open(&folder, "open1.png") != open(&folder, "open2.png")
            && open(&folder, "turn1.png") != open(&folder, "turn2.png")
    );
}

#[test]
fn a_flight_s_frames_are_the_stills_along_it() {
    let (folder, flags) = (Folder::new(), "--size 32x18 --bearing 20 --pitch -10");
    rendered(
        &folder,
        &format!("{flags} --eye -84.25,36.5,+100 --eye-to -84.25,36.625,+900 --frames 3 -o fly#.png"),
    );
    rendered(&folder, &format!("{flags} --eye -84.25,36.5625,+500 -o still.png"));
    let [first, middle, still] = ["fly1.png", "fly2.png", "still.png"].map(|name| open(&folder, name));
    assert!(middle == still && first != still);
}

#[test]
fn wrong_usage_names_its_cause_and_writes_nothing() {
    let folder = Folder::new();
    for (arguments, cause) in [
        ("-o a.bmp", "must end in"),
        ("-o a.png --format exr", "--format"),
        ("-o a.jpg --transparent", "JPEG"),
        ("-o a.png --colors alpin", "alpine"),
        ("-o a.png --background red --transparent", "--transparent"),
        ("-o a.png --top --eye 0,0", "--eye"),
        ("-o a.jpg --turntable", "frame_####"),
        ("-o a#.png --turntable --layer depth=d.tif", "frame_####"),
        ("-o a.png --frames 3", "--turntable"),
        ("-o a.png --from 2026-01-02 --to 2026-01-01", "backward"),
        ("-o a.png --from 2026-01-01 --to 2030-01-01 --step 1m", "limit"),
        ("-o a.png --eye -84.25,36.5,+100 --eye-to -84.25,36.6,2000", "form of --eye"),
        ("-o a.png --size x", "7000x"),
    ] {
        let run = render(&folder, arguments);
        assert!(run.status == Some(2) && run.errors.contains(cause), "{arguments}: {}", run.errors);
    }
    assert_eq!(folder.join(".").read_dir().unwrap().count(), 0);
}
