//! Measures how time and memory grow with the terrain, and over a long flight.
//!
//! `cargo bench --bench scale [-- pictures|maps|meshes|flight|levels]` needs Linux, GNU `time` and 3 GB in
//! the temporary folder.

mod support;

use std::time::Instant;

use anyhow::{Context, Result};
use ridgelight::{Gpu, Height, Observer, Place, Position, Renderer, Scene, Terrain};
use support::{Survey, run};

const MEMORY: u64 = 256 << 20;

fn pictures() -> Result<()> {
    let (folder, sides) = (tempfile::tempdir()?, [10_000, 32_000]);
    for side in sides {
        Terrain::build_from(&Survey::new(side), folder.path().join(format!("{side}.pyramid")), |_| {})?;
    }
    for (view, camera) in
        [("framed whole", ""), ("from 300 m up", " --eye 500,500,+300 --bearing 45 --pitch -8")]
    {
        let [small, large] = sides.map(|side| {
            let arguments = format!("render {side}.pyramid -o {side}.png --memory {MEMORY}{camera}");
            run(folder.path(), env!("CARGO_BIN_EXE_ridgelight"), &arguments)
        });
        let ((seconds, mib), (large_seconds, large_mib)) = (small?, large?);
        println!(
            "{view}: {seconds:.1} s, {mib:.0} MiB; on ten times the samples {large_seconds:.1} s ({:.2} x), \
             {large_mib:.0} MiB ({:.2} x)",
            large_seconds / seconds,
            large_mib / mib
        );
    }
    for light in ["--bounces 2", "--relief --size 4000x"] {
        let arguments = format!("render 10000.pyramid -o light.png --memory {MEMORY} {light}");
        let (seconds, mib) = run(folder.path(), env!("CARGO_BIN_EXE_ridgelight"), &arguments)?;
        println!("{light}: {seconds:.1} s, {mib:.0} MiB");
    }
    Ok(())
}

fn maps() -> Result<()> {
    let folder = tempfile::tempdir()?;
    Terrain::build_from(&Survey::new(4000), folder.path().join("survey.pyramid"), |_| {})?;
    for map in ["shadow --sun 250,12", "sky-view", "sun-hours --from 2026-12-21 --location 46N,8E"] {
        let arguments = format!("{map} survey.pyramid -o map.tif --memory {MEMORY}");
        let (seconds, mib) = run(folder.path(), env!("CARGO_BIN_EXE_ridgelight"), &arguments)?;
        println!("{map}: {seconds:.1} s, {mib:.0} MiB");
    }
    Ok(())
}

/// Measures meshing under the default budget.
fn meshes() -> Result<()> {
    let folder = tempfile::tempdir()?;
    Terrain::build_from(&Survey::new(10_000), folder.path().join("survey.pyramid"), |_| {})?;
    let arguments = "mesh survey.pyramid --tile-size 512 --max-error 0.5 -o tiles";
    let (seconds, mib) = run(folder.path(), env!("CARGO_BIN_EXE_ridgelight"), arguments)?;
    println!("in tiles: {seconds:.1} s, {mib:.0} MiB");
    Ok(())
}

fn resident_mib() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
    Ok(kib.context("the resident size is not known")?.parse::<u64>()? >> 10)
}

fn flight() -> Result<()> {
    let (terrain, mut renderer) = (Terrain::open("fractal:7")?, Renderer::new(&Gpu::new()?)?);
    terrain.set_memory(MEMORY)?;
    let (mut observer, mut scene, mut uploads) = (Observer::new(&terrain), Scene::default(), 0);
    (scene.width, scene.height, scene.samples) = (160, 90, 1);
    let started = Instant::now();
    for frame in 1..=10_000 {
        let (north, turn) = (40.0 * f64::from(frame), f64::from(frame) / 300.0);
        scene.camera.eye =
            Some(Place::new(Position::Xy(6000.0 * turn.sin(), north), Height::AboveGround(400.0)));
        (scene.camera.bearing_deg, scene.camera.pitch_deg) = (Some(27.0 * turn.cos()), Some(-8.0));
        observer.look(&scene)?;
        uploads += renderer.draw(&observer)?.stats().tiles_loaded;
        if frame % 1000 == 0 {
            let seconds = started.elapsed().as_secs_f64();
            println!(
                "frame {frame}: {} MiB resident, {uploads} tiles so far, {seconds:.0} s",
                resident_mib()?
            );
        }
    }
    Ok(())
}

/// Looks straight down from higher and higher, so that ever coarser tiles are generated.
fn levels() -> Result<()> {
    let (terrain, mut renderer) = (Terrain::open("fractal:7")?, Renderer::new(&Gpu::new()?)?);
    for distance_m in [8e3, 8e4, 8e5, 4e6] {
        let mut scene = Scene::default();
        (scene.camera.pitch_deg, scene.camera.distance_m) = (Some(-90.0), Some(distance_m));
        (scene.samples, scene.sun.elevation_deg) = (1, 89.0);
        let stats = renderer.render(&terrain, &scene)?.stats().clone();
        let each_ms = 1e3 * stats.load_seconds / stats.tiles_loaded as f64;
        println!("from {} km: {each_ms:.1} ms for each of {} tiles", distance_m / 1e3, stats.tiles_loaded);
    }
    Ok(())
}

fn main() -> Result<()> {
    let named: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let parts = [
        ("pictures", pictures as fn() -> Result<()>),
        ("maps", maps),
        ("meshes", meshes),
        ("flight", flight),
        ("levels", levels),
    ];
    let is_chosen = |name: &str| named.is_empty() || named.iter().any(|chosen| chosen == name);
    parts.iter().filter(|(name, _)| is_chosen(name)).try_for_each(|(_, part)| part())
}
