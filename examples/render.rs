//! Renders a terrain under a low sun, as `evening.png`.
//!
//!     cargo run --release --example render -- [DEM]

use std::error::Error;
use std::fs::File;

use ridgelight::{Gpu, Renderer, Scene, Sun, Terrain};

fn main() -> Result<(), Box<dyn Error>> {
    let terrain = std::env::args_os().nth(1).map_or_else(Terrain::sample, Terrain::open)?;
    let mut scene = Scene::default();
    scene.sun = Sun::new(255.0, 6.0);
    scene.camera.bearing_deg = Some(340.0);

    let picture = Renderer::new(&Gpu::new()?)?.render(&terrain, &scene)?;
    picture.write_png(File::create("evening.png")?)?;
    println!("evening.png took {:.2} s", picture.stats().frame_seconds);
    Ok(())
}
