//! Renders endless dunes from a formula, as `dunes.png`.
//!
//!     cargo run --release --example source

use std::error::Error;
use std::fs::File;

use ridgelight::{Gpu, Height, Layout, Place, Position, Region, Renderer, Scene, Source, Terrain};

struct Dunes;

impl Source for Dunes {
    fn layout(&self) -> ridgelight::Result<Layout> {
        Layout::endless(2.0, 0.0, 40.0)
    }

    fn read(&self, region: &Region) -> ridgelight::Result<Vec<f32>> {
        let height_m = |[x, y]: [f64; 2]| {
            let across = x / 90.0 + 0.7 * (y / 130.0).sin() + 0.4 * (y / 47.0 + x / 210.0).sin();
            (1.0 - across.sin().abs()) * (28.0 + 12.0 * (y / 310.0 + x / 530.0).sin())
        };
        Ok(region.positions().map(|at| height_m(at) as f32).collect())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut scene = Scene::default();
    scene.camera.eye = Some(Place::new(Position::Xy(0.0, 0.0), Height::AboveGround(120.0)));
    (scene.camera.bearing_deg, scene.camera.pitch_deg) = (Some(20.0), Some(-10.0));
    (scene.dryness, scene.view_distance_m) = (Some(1.0), Some(8000.0));

    let picture = Renderer::new(&Gpu::new()?)?.render(&Terrain::from_source(Dunes)?, &scene)?;
    Ok(picture.write_png(File::create("dunes.png")?)?)
}
