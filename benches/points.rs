//! Times gridding a LAZ point cloud beside only decoding it, on all cores.
//!
//! `cargo bench --bench points [-- MILLIONS]` needs GNU `time` and 3 GB in the temporary folder.

mod support;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use las::point::{Classification, Format};
use las::{Builder, Point, PointDataBuilder, Reader, Transform, Vector, Writer};
use support::{Survey, run, scatter};

const POINTS_PER_SQUARE_METRE: f64 = 8.0;
const SWATH_M: f64 = 400.0;
const BATCH_LEN: u64 = 1_000_000;

/// Writes a square survey as an aircraft scans it: line by line across one swath after another. Three in five
/// of the points are on the ground.
fn write_survey(path: &Path, format: u8, count: u64) -> Result<()> {
    let mut builder = Builder::from((1, 4));
    builder.point_format = Format { is_compressed: true, ..Format::new(format)? };
    let centimetres = Transform { scale: 0.01, offset: 0.0 };
    builder.transforms = Vector { x: centimetres, y: centimetres, z: centimetres };
    let header = builder.into_header()?;
    let (spacing_m, side_m) =
        (POINTS_PER_SQUARE_METRE.powf(-0.5), (count as f64 / POINTS_PER_SQUARE_METRE).sqrt());
    let [per_line, lines] = [SWATH_M, side_m].map(|length_m| (length_m / spacing_m) as u64);
    let survey = Survey::new(side_m as u64 + SWATH_M as u64);
    let point = |n: u64| {
        let (line, is_ground) = (n / per_line, scatter(3 * n) < 0.6);
        let x = (line / lines * per_line + n % per_line) as f64 * spacing_m + 0.3 * scatter(3 * n + 1);
        let y = (line % lines) as f64 * spacing_m + 0.3 * scatter(3 * n + 2);
        Point {
            x,
            y,
            z: survey.height_m(x as u64, y as u64)
                + if is_ground { 0.0 } else { 20.0 * scatter(n + count * 3) },
            intensity: (200.0 * scatter(n + count * 4)) as u16,
            classification: if is_ground { Classification::Ground } else { Classification::HighVegetation },
            gps_time: Some(n as f64 * 2e-6),
            return_number: 1,
            number_of_returns: 1,
            ..Point::default()
        }
    };
    let mut writer = Writer::from_path(path, header.clone())?;
    for first in (0..count).step_by(BATCH_LEN as usize) {
        let points = (first..count.min(first + BATCH_LEN)).map(point);
        writer.write_points(&PointDataBuilder::new().for_header(&header).build_from_points(points)?)?;
    }
    Ok(writer.close()?)
}

fn seconds_to_decode(path: &Path) -> Result<f64> {
    let (started, mut reader) = (Instant::now(), Reader::from_path(path)?);
    let mut points = PointDataBuilder::new().for_header(reader.header()).build();
    while reader.fill_points(BATCH_LEN, &mut points)? > 0 {}
    Ok(started.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let millions = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100);
    let temporary = tempfile::tempdir()?;
    let (folder, path) = (temporary.path(), temporary.path().join("survey.laz"));
    for format in [1, 6] {
        write_survey(&path, format, millions * 1_000_000)?;
        for surface in ["top", "ground"] {
            let decoding = seconds_to_decode(&path)?;
            let arguments = format!("build survey.laz --surface {surface} -o survey.pyramid");
            let (seconds, mib) = run(folder, env!("CARGO_BIN_EXE_ridgelight"), &arguments)?;
            let ratio = seconds / decoding;
            println!(
                "format {format}, {surface}: {seconds:.1} s, {mib:.0} MiB; decoding {decoding:.1} s; {ratio:.2} x as long"
            );
        }
    }
    Ok(())
}
