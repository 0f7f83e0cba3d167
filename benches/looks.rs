//! Measures what the ground's texture and imagery add to a frame, and the memory of a very large picture.
//!
//! `cargo bench --bench looks` needs GNU `time`.

mod support;

use anyhow::Result;
use image::{Rgb, RgbImage};
use ridgelight::{Gpu, Overlay, Renderer, Scene, Terrain};
use support::{Survey, run, scatter};

const SIDE: u64 = 6000;
const TRIES: usize = 5;

/// The least time that a frame of each scene takes.
fn best_seconds(renderer: &mut Renderer, terrain: &Terrain, scenes: [&Scene; 2]) -> Result<[f64; 2]> {
    let mut best = [f64::MAX; 2];
    for _ in 0..TRIES {
        for (best, scene) in best.iter_mut().zip(scenes) {
            *best = best.min(renderer.render(terrain, scene)?.stats().frame_seconds);
        }
    }
    Ok(best)
}

fn measure_texture() -> Result<()> {
    let (mut renderer, terrain) = (Renderer::new(&Gpu::new()?)?, Terrain::open("sample:rainier")?);
    for (view, eye, pitch_deg) in [
        ("framed whole", None, None),
        ("from 1,000 m up", Some("46.775N,121.75W,+1000"), Some(-15.0)),
        ("on a meadow", Some("46.7865N,121.7345W"), Some(0.0)),
        ("on scree", Some("46.815N,121.725W"), Some(5.0)),
    ] {
        let mut textured = Scene::default();
        (textured.camera.eye, textured.camera.pitch_deg) = (eye.map(str::parse).transpose()?, pitch_deg);
        textured.camera.bearing_deg = Some(0.0);
        let mut smooth = textured.clone();
        smooth.texture = 0.0;
        let [without, with] = best_seconds(&mut renderer, &terrain, [&smooth, &textured])?;
        println!(
            "{view}: {without:.2} s, and {with:.2} s of which {:.0}% is texture",
            100.0 * (1.0 - without / with)
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    measure_texture()?;
    let folder = tempfile::tempdir()?;
    let [pyramid, imagery] = ["survey.pyramid", "imagery.png"].map(|name| folder.path().join(name));
    let terrain =
        Terrain::build_from(&Survey::new(SIDE), &pyramid, |_| {}).and_then(|_| Terrain::open(&pyramid))?;
    let speckle = |x: u32, y: u32| {
        Rgb([1, 2, 3].map(|channel| (200.0 * scatter(u64::from(channel * (x / 3 + 9001 * (y / 3))))) as u8))
    };
    RgbImage::from_fn(9000, 9000, speckle).save(&imagery)?;

    let (mut renderer, overlay) = (Renderer::new(&Gpu::new()?)?, Overlay::imagery(&imagery)?);
    for (view, eye, pitch_deg) in
        [("from 300 m up", "500,500,+300", -8.0), ("from above", "3000,3000,+4000", -80.0)]
    {
        let mut plain = Scene::default();
        (plain.camera.eye, plain.camera.bearing_deg) = (Some(eye.parse()?), Some(45.0));
        (plain.camera.pitch_deg, plain.samples) = (Some(pitch_deg), 1);
        plain.colors = ridgelight::Colors::Plain;
        let mut draped = plain.clone();
        draped.imagery = Some(overlay.clone());
        let best = best_seconds(&mut renderer, &terrain, [&plain, &draped])?;
        println!(
            "{view}: {:.3} s, and {:.3} s with imagery ({:+.0}%)",
            best[0],
            best[1],
            100.0 * (best[1] / best[0] - 1.0)
        );
    }
    drop((renderer, terrain, overlay));

    for more in ["", " --imagery imagery.png", " --imagery imagery.png --bits 16"] {
        let arguments =
            format!("render survey.pyramid --top --size 8000x8000 --samples 1 -o large.png{more}");
        let (seconds, mib) = run(folder.path(), env!("CARGO_BIN_EXE_ridgelight"), &arguments)?;
        println!("8000 x 8000{more}: {seconds:.0} s, {mib:.0} MiB");
    }
    Ok(())
}
