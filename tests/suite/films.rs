//! Films as FFmpeg decodes them, the times of their frames, and flights along a track.

use std::process::Command;

use glam::{DVec2, DVec3, Vec3Swizzles};
use ridgelight::{Camera, Height, Position, Scene, Settings, Terrain};
use serde_json::json;

use crate::support::field::{Field, mountains};
use crate::support::folder::{Folder, height};
use crate::support::mean;
use crate::support::program::{Run, ridgelight, run};
use crate::support::vectors::{drawing_of, feature};

fn render(folder: &Folder, arguments: &str) -> Run {
    run(&mut ridgelight(&folder.join("."), &format!("render --samples 1 --turntable --frames 3 {arguments}")))
}

/// All of a film's frames as RGBA.
fn decoded(folder: &Folder, name: &str) -> Vec<u8> {
    let decoder: &[&str] = if name.ends_with("webm") { &["-c:v", "libvpx-vp9"] } else { &[] };
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg
        .args(decoder)
        .arg("-i")
        .arg(folder.join(name))
        .args("-vsync 0 -f rawvideo -pix_fmt rgba -".split(' '));
    ffmpeg.output().unwrap().stdout
}

#[test]
fn each_format_holds_every_frame_at_an_odd_size_in_a_folder_that_is_made() {
    let folder = Folder::new();
    for name in ["new/deep/f_#.png", "a/-f.gif", "a/f:1%d.mp4", "F.WEBM"] {
        let done = render(&folder, &format!("--size 81x45 --output={name}"));
        assert!(
            done.status == Some(0) && done.errors.contains("even sides") == name.ends_with("mp4"),
            "{}",
            done.errors
        );
    }
    let frames =
        [1, 2, 3].map(|n| image::open(folder.join(&format!("new/deep/f_{n}.png"))).unwrap().into_rgba8());
    for (name, [width, height]) in [("a/-f.gif", [81, 45]), ("a/f:1%d.mp4", [82, 46]), ("F.WEBM", [81, 45])] {
        let film = decoded(&folder, name);
        assert_eq!(film.len(), 3 * 4 * width * height, "{name}");
        for (frame, expected) in film.chunks(4 * width * height).zip(&frames) {
            let rows = frame.chunks(4 * width).zip(expected.chunks(4 * 81));
            let errors = Vec::from_iter(
                rows.flat_map(|(row, own)| row.iter().zip(own)).map(|(a, b)| f64::from(*a) - f64::from(*b)),
            );
            let bias = [0, 1, 2].map(|channel| mean(errors.iter().copied().skip(channel).step_by(4)).abs());
            let error = mean(errors.iter().map(|error| error.abs()));
            assert!(error < 4.0 && bias.iter().all(|bias| *bias < 2.0), "{name}: {error}, {bias:?}");
        }
    }
}

#[test]
fn a_webm_keeps_transparency() {
    let folder = Folder::new();
    assert_eq!(render(&folder, "--size 64x48 --orthographic --transparent -o a.webm").status, Some(0));
    let film = decoded(&folder, "a.webm");
    assert!(film[3] < 5 && film[4 * (24 * 64 + 32) + 3] > 250);
}

#[test]
fn a_gif_keeps_its_rate_although_its_delays_are_whole_hundredths() {
    let folder = Folder::new();
    assert_eq!(render(&folder, "--size 16x9 --fps 30 -o a.gif").status, Some(0));
    let mut decoder =
        gif::DecodeOptions::new().read_info(std::fs::File::open(folder.join("a.gif")).unwrap()).unwrap();
    assert_eq!(
        Vec::from_iter(std::iter::from_fn(|| Some(decoder.read_next_frame().unwrap()?.delay))),
        [3, 4, 3]
    );
}

#[test]
fn a_film_that_cannot_be_made_is_refused_before_any_work_and_leaves_nothing() {
    let folder = Folder::new();
    for (arguments, status, cause) in [
        ("missing.tif --turntable -o new/a.mp4", 1, "new/a.mp4: MP4 needs FFmpeg, which is not installed"),
        ("missing.tif --turntable -o new/deep/a.gif", 1, "missing.tif"),
        ("-o a.gif", 2, "is a film"),
        ("--turntable --fps 60 -o a.gif", 2, "to 50"),
        ("--turntable --transparent -o new/a.gif", 2, ".webm"),
        ("--turntable --daylight -o a.gif", 2, "--daylight needs --from"),
        ("--from 2026-12-21T00:00Z --to 2026-12-21T06:00Z --daylight -o a.gif", 2, "the sun is down"),
    ] {
        let done = run(ridgelight(&folder.join("."), &format!("render {arguments}")).env("PATH", ""));
        assert!(done.status == Some(status) && done.errors.contains(cause), "{arguments}: {}", done.errors);
    }
    assert!(folder.join(".").read_dir().unwrap().all(|entry| entry.unwrap().file_name() == "cache"));
}

#[cfg(unix)]
#[test]
fn a_failure_of_ffmpeg_is_passed_on_and_the_earlier_film_is_kept() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::new();
    let script = "#!/bin/sh\nif [ \"$2\" = -encoders ]; then echo ' V..... libx264 H.264'; else echo 'No space' >&2; exit 1; fi\n";
    folder.write("bin/ffmpeg", script).write("a.mp4", "earlier");
    std::fs::set_permissions(folder.join("bin/ffmpeg"), PermissionsExt::from_mode(0o755)).unwrap();
    let done = run(ridgelight(&folder.join("."), "render --turntable --size 32x18 --samples 1 -o a.mp4")
        .env("PATH", folder.join("bin")));
    assert!(
        done.status == Some(1) && done.errors.contains("a.mp4: FFmpeg failed: No space"),
        "{}",
        done.errors
    );
    assert_eq!(std::fs::read(folder.join("a.mp4")).unwrap(), b"earlier");
}

#[test]
fn daylight_leaves_out_the_night_by_steps_and_by_frames() {
    let terrain = Terrain::sample().unwrap();
    let elevations_deg = |key: &str, value: &str| {
        let mut settings = Settings::default();
        let keys = [
            ("from", "2026-12-21"),
            ("to", "2026-12-22"),
            ("timezone", "-05:00"),
            ("daylight", "true"),
            (key, value),
        ];
        keys.iter().for_each(|(key, value)| settings.set(key, value).unwrap());
        let frames = settings.frames(&Scene::default(), &terrain).unwrap();
        Vec::from_iter(frames.iter().map(|frame| terrain.sun_angles_deg(&frame.sun).unwrap()[1]))
    };
    // The sun is up from 7:46 to 17:24.
    let hourly = elevations_deg("step", "1h");
    assert!(hourly.len() == 2 * 10 && hourly.iter().all(|&elevation| elevation > 0.0), "{hourly:?}");
    let spread = elevations_deg("frames", "200");
    assert!(spread.len() == 200 && spread[0] < 0.0 && spread.iter().all(|&elevation| elevation > -0.5));
    assert!(spread.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 1.2), "{spread:?}");
}

fn eye_and_target(camera: &Camera) -> [DVec3; 2] {
    [camera.eye, camera.look_at].map(|place| match place.map(|place| (place.position, place.height)) {
        Some((Position::Xy(x, y), Height::Absolute(z))) => DVec3::new(x, y, z),
        other => panic!("{other:?}"),
    })
}

#[test]
fn a_flight_follows_a_jagged_track_smoothly_and_clear_of_the_ground() {
    let terrain = Field::new(401, 401, 15.0, |at| 3.0 * mountains(6)(at)).terrain();
    // Switchbacks with a receiver's noise, out and then back along the same path.
    let out = (0..2000)
        .map(f64::from)
        .map(|n| DVec2::new(1500.0 + 1.5 * n, 3000.0 + 150.0 * (n / 25.0).sin() + 4.0 * (7.0 * n).sin()));
    let track = Vec::from_iter(out.clone().chain(out.rev()));
    let drawing = drawing_of(&[feature(
        "LineString",
        json!(Vec::from_iter(track.iter().map(DVec2::to_array))),
        json!({}),
    )]);
    let mut scene = Scene::default();
    (scene.camera.distance_m, scene.camera.pitch_deg) = (Some(800.0), Some(-5.0));
    let poses = Vec::from_iter(scene.follow(&terrain, &drawing, 400).unwrap().iter().map(eye_and_target));

    for [eye, target] in &poses {
        assert!(eye.z > height(&terrain, eye.x, eye.y) + 30.0, "{eye}");
        assert!(track.iter().any(|point| point.distance(target.xy()) < 80.0), "{target}");
    }
    assert!(poses[0][1].xy().distance(track[0]) < 80.0 && poses[200][1].x > 4400.0);
    assert!(poses[100][0].x < poses[100][1].x - 600.0 && poses[300][0].x > poses[300][1].x + 600.0);
    let turns_deg = poses
        .windows(2)
        .map(|pair| (pair[0][1] - pair[0][0]).angle_between(pair[1][1] - pair[1][0]).to_degrees());
    let jerks_m = poses.windows(3).map(|three| (three[0][0] - 2.0 * three[1][0] + three[2][0]).length());
    let [turn_deg, jerk_m] = [turns_deg.fold(0.0, f64::max), jerks_m.fold(0.0, f64::max)];
    assert!(turn_deg < 5.0 && jerk_m < 12.0, "{turn_deg}°, {jerk_m} m");

    let points = drawing_of(&[feature("Point", json!([100, 100]), json!({}))]);
    assert!(scene.follow(&terrain, &points, 9).unwrap_err().to_string().contains("no line"));
}
