//! Times importing a 10 x 10 km survey at 1 m beside GDAL, and then opening and asking its pyramid.
//!
//! `cargo bench --bench import [-- SIDE]` needs `gdal_translate`, GNU `time` and 5 GB in the temporary
//! folder.

mod support;

use std::fs::File;
use std::hint::black_box;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use ridgelight::{Position, Terrain};
use support::{Survey, run, scatter};

const ORIGIN: (f64, f64) = (400_000.0, 5_600_000.0);

/// Writes the survey as text, with heights in whole centimetres.
fn write_survey(path: &Path, side: u64) -> Result<()> {
    let (survey, mut file) = (Survey::new(side), BufWriter::new(File::create(path)?));
    for (row, column) in (0..side).flat_map(|row| (0..side).map(move |column| (row, column))) {
        let height = survey.height_m(column, row);
        let (x, y, centimetres) =
            (ORIGIN.0 as u64 + column, ORIGIN.1 as u64 + side - row, (height * 100.0) as u64);
        writeln!(file, "{x}.50 {y}.50 {}.{:02}", centimetres / 100, centimetres % 100)?;
    }
    Ok(file.into_inner()?.sync_all()?)
}

fn compare(folder: &Path, what: &str, peer: &str, ours: &str) -> Result<()> {
    let (peer_seconds, peer_mib) = run(folder, "gdal_translate", peer)?;
    let (seconds, mib) = run(folder, env!("CARGO_BIN_EXE_ridgelight"), ours)?;
    let ratio = peer_seconds / seconds;
    println!(
        "{what}: {seconds:.1} s, {mib:.0} MiB; GDAL {peer_seconds:.1} s, {peer_mib:.0} MiB; {ratio:.1} x its speed"
    );
    Ok(())
}

fn time_queries(terrain: &Terrain, what: &str, offset: impl Fn(u64) -> (f64, f64)) -> Result<()> {
    let positions: Vec<_> = (0..4_000_000)
        .map(offset)
        .map(|(x, y)| Position::Xy(ORIGIN.0 + 2.0 + x, ORIGIN.1 + 2.0 + y))
        .collect();
    let mut surface = terrain.surface();
    let millions_a_second = |started: Instant| positions.len() as f64 / started.elapsed().as_secs_f64() / 1e6;
    ensure!(surface.heights_m(&positions)?.iter().all(Option::is_some), "a query missed the terrain");
    // The tiles are now cached, so this times the queries alone.
    let started = Instant::now();
    positions
        .iter()
        .try_for_each(|&position| surface.height_m(position).map(|height| _ = black_box(height)))?;
    let (singly, started) = (millions_a_second(started), Instant::now());
    positions
        .chunks(1000)
        .try_for_each(|batch| surface.heights_m(batch).map(|heights| _ = black_box(heights)))?;
    println!(
        "heights, {what}: {singly:.1} million a second singly, {:.1} by the thousand",
        millions_a_second(started)
    );
    Ok(())
}

fn main() -> Result<()> {
    let side = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(10_000);
    let temporary = tempfile::tempdir()?;
    let folder = temporary.path();
    write_survey(&folder.join("survey.xyz"), side)?;
    compare(
        folder,
        "XYZ",
        "-q -a_srs EPSG:25832 survey.xyz survey.tif",
        "build survey.xyz --crs EPSG:25832 -o xyz.pyramid",
    )?;
    let to_cog = "-q -of COG -co NUM_THREADS=2 -co COMPRESS=DEFLATE survey.tif cog.tif";
    compare(folder, "GeoTIFF", to_cog, "build survey.tif -o survey.pyramid")?;
    let mib = |name| Ok::<_, std::io::Error>(folder.join(name).metadata()?.len() >> 20);
    println!("size: {} MiB; the COG {} MiB", mib("survey.pyramid")?, mib("cog.tif")?);

    let started = Instant::now();
    let terrain = Terrain::open(folder.join("survey.pyramid"))?;
    println!("opening: {:.1} ms", started.elapsed().as_secs_f64() * 1e3);
    let reach = (side as f64 - 4.0).min(4000.0);
    time_queries(&terrain, "along paths", |n| {
        (reach * (n % 5000) as f64 / 5000.0, reach * scatter(n / 5000))
    })?;
    time_queries(&terrain, "at random in 1 x 1 km", |n| {
        (reach / 4.0 * scatter(2 * n), reach / 4.0 * scatter(2 * n + 1))
    })?;
    time_queries(&terrain, "at random in 4 x 4 km", |n| (reach * scatter(2 * n), reach * scatter(2 * n + 1)))
}
