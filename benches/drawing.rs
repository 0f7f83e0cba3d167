//! Measures what a long track and many labels add to the command's time, and the memory of a poster and of a
//! long film.
//!
//! `cargo bench --bench drawing` needs GNU `time`, and FFmpeg.

#[expect(dead_code)]
mod support;

use std::fmt::Write;
use std::path::Path;

use anyhow::Result;
use glam::DVec2;
use support::{run, scatter};

const CENTRE: DVec2 = DVec2::new(-121.75, 46.855);
const HALF_SIZE: DVec2 = DVec2::new(0.11, 0.075);
const TRIES: usize = 7;

/// A random walk in steps of about 5 m, as a GPS receiver logs it.
fn track(points: u64) -> Result<String> {
    let (mut text, mut at, mut heading) = ("<gpx><trk><trkseg>\n".to_owned(), DVec2::ZERO, DVec2::X);
    for n in 0..points {
        heading = if at.length() > 1.0 {
            -at.normalize()
        } else {
            DVec2::from_angle(0.5 * (scatter(n) - 0.5)).rotate(heading)
        };
        at += 6e-4 * heading;
        let DVec2 { x, y } = CENTRE + HALF_SIZE * at;
        writeln!(
            text,
            "<trkpt lat='{y:.7}' lon='{x:.7}'><ele>1500</ele><time>2026-01-01T00:00:00Z</time></trkpt>"
        )?;
    }
    Ok(text + "</trkseg></trk></gpx>")
}

fn stations(count: u64) -> String {
    let station = |n: u64| {
        let DVec2 { x, y } =
            CENTRE + HALF_SIZE * (2.0 * DVec2::new(scatter(2 * n), scatter(2 * n + 1)) - 1.0);
        format!("<wpt lat='{y}' lon='{x}'><name>Station {n}</name></wpt>\n")
    };
    format!("<gpx>{}</gpx>", String::from_iter((0..count).map(station)))
}

fn disc() -> String {
    let ring = (0..=2000).map(|n| {
        (CENTRE + HALF_SIZE * DVec2::from_angle(f64::from(n % 2000) * std::f64::consts::TAU / 2000.0))
            .to_array()
    });
    serde_json::json!({ "type": "Polygon", "coordinates": [Vec::from_iter(ring)] }).to_string()
}

fn render(folder: &Path, arguments: &str) -> Result<(f64, f64)> {
    run(folder, env!("CARGO_BIN_EXE_ridgelight"), &format!("render sample:rainier {arguments}"))
}

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (name, text) in
        [("track.gpx", track(100_000)?), ("stations.gpx", stations(5000)), ("disc.geojson", disc())]
    {
        std::fs::write(folder.path().join(name), text)?;
    }
    for (view, flags) in [("the default view", ""), ("a map", " --top --size 1920x1080")] {
        let (drawings, mut best) = (["", " --draw track.gpx", " --draw stations.gpx"], [f64::MAX; 3]);
        for _ in 0..TRIES {
            for (best, drawing) in best.iter_mut().zip(drawings) {
                *best = best.min(render(folder.path(), &format!("-o a.png{flags}{drawing}"))?.0);
            }
        }
        let [track, labels] = [1, 2].map(|n| 100.0 * (best[n] / best[0] - 1.0));
        println!(
            "{view}: {:.2} s, {track:+.0}% with 100,000 points, {labels:+.0}% with 5,000 labels",
            best[0]
        );
    }
    for (format, frames) in [("gif", 30), ("gif", 600), ("mp4", 30), ("mp4", 600)] {
        let (seconds, mib) = render(
            folder.path(),
            &format!("--turntable --frames {frames} --size 480x --samples 1 -o film.{format}"),
        )?;
        println!("{frames} frames as {format}: {seconds:.0} s, {mib:.0} MiB");
    }
    for side in [1200, 12_000] {
        let poster = "--orthographic --clip disc.geojson --draw track.gpx --draw stations.gpx --title Rainier --memory 256MiB";
        let (seconds, mib) = render(folder.path(), &format!("{poster} --size {side}x{side} -o poster.png"))?;
        println!(
            "a poster of {side} a side: {seconds:.0} s, {:.0} MiB beside the picture",
            mib - f64::from((3 * side * side) >> 20)
        );
    }
    Ok(())
}
