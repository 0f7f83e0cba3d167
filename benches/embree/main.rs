//! Times a 1080p frame against Embree's rays for the same frame, on the same cores.
//!
//! `cargo bench --bench embree` needs Embree 3 (Debian: libembree-dev) and 3 GB of memory. ridgelight runs on
//! the software driver, traces one shadow ray for each pixel and shades it. Embree traces 16 shadow rays to
//! the sun's disc for a soft shadow, or one for a hard shadow, and shades nothing.

mod peer;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use glam::{Vec2, Vec3};
use peer::{PACKET, Quads};
use rayon::prelude::*;
use ridgelight::{Colors, Gpu, Height, Layer, Place, Position, Renderer, Scene, Sun, Terrain};

const SIDE: usize = 4097;
const CELL_M: f32 = 30.0;
const SIZE: [u32; 2] = [1920, 1080];
const FOV_DEG: f32 = 40.0;
const SUN_DEG: [f32; 2] = [250.0, 12.0];
const SUN_RADIUS_DEG: f32 = 0.533 / 2.0;
const RUNS: usize = 3;
/// Embree's shadow rays start this far over their hits, or they would meet their own quads.
const BIAS_M: f32 = 0.05;
/// Each view's name, eye and target.
const VIEWS: [(&str, [f32; 3], [f32; 3]); 3] = [
    ("oblique", [10e3, 10e3, 8000.0], [40e3, 42e3, 0.0]),
    ("low", [62e3, 48e3, 2000.0], [72e3, 60e3, 400.0]),
    ("steep", [61e3, 42e3, 44e3], [61e3, 61e3, 500.0]),
];

/// The built-in sample's heights, mirrored outward. On cells of 30 m they are as steep as high mountains.
fn heights_m() -> Result<Vec<f32>> {
    let sample = Terrain::sample()?;
    let (info, mut surface) = (sample.info(), sample.surface());
    let ([west, south, east, north], columns, rows) =
        (info.bounds, info.columns as usize, info.rows as usize);
    // The fractional position across the sample, kept just inside its edges.
    let mirrored = |n: usize, count: usize| {
        let folded = (n % (2 * (count - 1))).abs_diff(count - 1);
        (1.0 - folded as f64 / (count - 1) as f64).clamp(1e-6, 1.0 - 1e-6)
    };
    let height_m = |n: usize| {
        let (x, y) = (
            west + (east - west) * mirrored(n % SIDE, columns),
            north - (north - south) * mirrored(n / SIDE, rows),
        );
        Ok(surface.height_m(Position::Xy(x, y))?.context("the sample has a hole")? as f32)
    };
    (0..SIDE * SIDE).map(height_m).collect()
}

/// `count` directions to the sun's disc, along a golden spiral. One is its centre.
fn to_sun(count: usize) -> Vec<Vec3> {
    let [azimuth, elevation] = SUN_DEG.map(f32::to_radians);
    let centre = (Vec2::new(azimuth.sin(), azimuth.cos()) * elevation.cos()).extend(elevation.sin());
    let (across, up) = centre.any_orthonormal_pair();
    let radius = if count == 1 { 0.0 } else { SUN_RADIUS_DEG.to_radians().tan() };
    let offset =
        |n: usize| Vec2::from_angle(2.399_963 * n as f32) * radius * ((n as f32 + 0.5) / count as f32).sqrt();
    (0..count).map(offset).map(|offset| (centre + offset.x * across + offset.y * up).normalize()).collect()
}

/// Embree's seconds for a frame, and the mean visibility of the sun from its hits.
fn peer_frame(quads: &Quads, eye: Vec3, target: Vec3, shadow_rays: usize) -> (f64, f64) {
    let (forward, [width, height], suns) = ((target - eye).normalize(), SIZE, to_sun(shadow_rays));
    let right = forward.cross(Vec3::Z).normalize() * 2.0 * (FOV_DEG / 2.0).to_radians().tan() / height as f32;
    let down = forward.cross(right);
    let corner = forward - right * (width as f32 - 1.0) / 2.0 - down * (height as f32 - 1.0) / 2.0;
    // A packet is 4 x 4 pixels.
    let trace = |block: u32| {
        let (x, y) = (4 * (block % (width / 4)), 4 * (block / (width / 4)));
        let direction =
            |lane: usize| corner + right * (x + lane as u32 % 4) as f32 + down * (y + lane as u32 / 4) as f32;
        let origins =
            quads.hits(eye, std::array::from_fn(direction)).map(|hit| Some(hit? + BIAS_M * Vec3::Z));
        let hits = origins.iter().flatten().count();
        [hits, suns.iter().filter(|_| hits > 0).map(|&sun| quads.count_open(origins, sun)).sum()]
    };
    let (started, blocks) = (Instant::now(), 0..width * height / PACKET as u32);
    let [hits, open] = blocks.into_par_iter().map(trace).reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    (started.elapsed().as_secs_f64(), open as f64 / (hits * shadow_rays) as f64)
}

fn scene(eye: [f32; 3], target: [f32; 3]) -> Scene {
    let place = |at: [f32; 3]| {
        Some(Place::new(Position::Xy(at[0].into(), at[1].into()), Height::Absolute(at[2].into())))
    };
    let mut scene = Scene::default();
    ([scene.width, scene.height], scene.samples, scene.colors) = (SIZE, 1, Colors::Plain);
    (scene.camera.eye, scene.camera.look_at, scene.camera.fov_deg) =
        (place(eye), place(target), FOV_DEG.into());
    scene.sun = Sun::new(SUN_DEG[0].into(), SUN_DEG[1].into());
    scene
}

fn main() -> Result<()> {
    let (heights_m, gpu) = (heights_m()?, Gpu::named("software")?);
    let (terrain, mut renderer) =
        (Terrain::from_heights(&heights_m, SIDE as u32, CELL_M.into())?, Renderer::new(&gpu)?);
    let point = |(n, &height_m): (usize, &f32)| {
        (CELL_M * Vec2::new((n % SIDE) as f32, (SIDE - 1 - n / SIDE) as f32)).extend(height_m)
    };
    let quads = Quads::new(&Vec::from_iter(heights_m.iter().enumerate().map(point)));

    println!("{}; best of {RUNS}\n\nview     ridgelight  Embree soft  ratio  Embree hard  ratio", gpu.name());
    let mut products = [1.0; 2];
    for (name, eye, target) in VIEWS {
        let (mut scene, mut best) = (scene(eye, target), [f64::MAX; 3]);
        let mut peer_visibility = 0.0;
        for _ in 0..RUNS {
            // The sun moves each time, so that the sky's tables are recomputed.
            scene.sun.elevation_deg += 1e-4;
            let own = renderer.render(&terrain, &scene)?.stats().frame_seconds;
            let [soft, hard] = [16, 1].map(|rays| peer_frame(&quads, eye.into(), target.into(), rays));
            (best, peer_visibility) = ([best[0].min(own), best[1].min(soft.0), best[2].min(hard.0)], soft.1);
        }
        scene.layers.push(Layer::Sun);
        let picture = renderer.render(&terrain, &scene)?;
        let lit =
            Vec::from_iter(picture.layer(Layer::Sun).into_iter().flatten().filter(|share| !share.is_nan()));
        let visibility = lit.iter().map(|&&share| f64::from(share)).sum::<f64>() / lit.len() as f64;
        ensure!(
            (visibility - peer_visibility).abs() < 0.03,
            "{name}: {visibility} is lit here, and {peer_visibility} in Embree"
        );

        let [own, soft, hard] = best;
        println!(
            "{name:<8} {own:>8.3} s {soft:>10.3} s {:>6.2} {hard:>10.3} s {:>6.2}",
            soft / own,
            hard / own
        );
        products = [products[0] * soft / own, products[1] * hard / own];
    }
    let [soft, hard] = products.map(f64::cbrt);
    println!("geometric mean {soft:>24.2} {hard:>19.2}");
    Ok(())
}
