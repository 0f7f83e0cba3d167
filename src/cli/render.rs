//! `ridgelight render`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ridgelight::{Gpu, Layer, Picture, Renderer, Scene};

use super::output::{Output, has_extension};
use super::scene_flags::{SceneFlags, sun_note};
use super::terrain_flags::TerrainFlags;
use super::{Usage, progress, tell, values};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct Render {
    /// Elevation files, folders of them, a pyramid, fractal:SEED, a .toml file, or tile_{x}_{y}.png
    /// [default: the built-in sample]
    terrain: Vec<PathBuf>,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Also write depth=F.tif (metres from the eye) or sun=F.tif (sun visibility); may be repeated
    #[arg(long, value_name = "NAME=F.tif", value_parser = values::layer)]
    layer: Vec<(Layer, PathBuf)>,
    /// Also write timings
    #[arg(long, value_name = "F.json")]
    stats: Option<PathBuf>,
    /// Use the adapter with this in its name, such as nvidia, integrated or software [default: the fastest kind]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl Render {
    pub fn run(self) -> Result<()> {
        let mut scene = self.scene.applied_to(Scene::default())?;
        scene.layers = self.layer.iter().map(|&(layer, _)| layer).collect();
        let is_png = has_extension(&self.output, &["png"]);
        ensure!(is_png, Usage(format!("pictures are PNGs, so {} must end in .png", self.output.display())));

        let mut taken = Output::inputs(&self.terrain);
        let mut claim = |path: &PathBuf| Output::claim(path, &mut taken);
        let png = claim(&self.output)?;
        let layers =
            self.layer.iter().map(|(layer, path)| Ok((*layer, claim(path)?))).collect::<Result<Vec<_>>>()?;
        let stats = self.stats.as_ref().map(claim).transpose()?;

        let (picture, gpu) = self.picture(&scene)?;

        // All are written before any is put in place, so that a full disk changes none.
        let mut drafts = vec![png.draft(|file| picture.write_png(file))?];
        for (layer, output) in &layers {
            drafts.push(output.draft(|file| picture.write_layer(*layer, file))?);
        }
        if let Some(output) = &stats {
            drafts.push(output.draft(|file| writeln!(file, "{:#}", stats_json(&picture, &gpu)))?);
        }
        drafts.into_iter().try_for_each(|draft| draft.publish())
    }

    fn picture(&self, scene: &Scene) -> Result<(Picture, Gpu)> {
        let (terrain, device) = rayon::join(
            || self.flags.open(&self.terrain),
            || -> ridgelight::Result<_> {
                let gpu = self.adapter.as_deref().map_or_else(Gpu::new, Gpu::named)?;
                Ok((Renderer::new(&gpu)?, gpu))
            },
        );
        let (terrain, (mut renderer, gpu)) = (terrain?, device?);

        let mut notes: Vec<_> = terrain.notices().collect();
        let told = notes.len();
        // An eye beside the terrain is usual where there is also a place on it to look at.
        let aim = scene.camera.look_at.or(scene.camera.eye);
        notes.extend(aim.and_then(|place| terrain.explain_outside(place.position)));
        notes.extend(sun_note(&terrain, &scene.sun)?);
        if gpu.is_software() {
            notes.push(format!("rendering on the processor, which is slower than a GPU ({})", gpu.name()));
        }
        let mut show = progress("rendering");
        let picture = renderer.render_with_progress(&terrain, scene, move |share| {
            // Told only once the scene is accepted, so that a refusal is the one line printed.
            notes.drain(..).for_each(|note| tell("note", note));
            show(share);
        })?;
        terrain.notices().skip(told).for_each(|notice| tell("note", notice));
        Ok((picture, gpu))
    }
}

fn stats_json(picture: &Picture, gpu: &Gpu) -> serde_json::Value {
    let stats = picture.stats();
    serde_json::json!({
        "adapter": gpu.name(),
        "frame_seconds": stats.frame_seconds,
        "load_seconds": stats.load_seconds,
        "tiles": stats.tiles,
        "tiles_loaded": stats.tiles_loaded,
    })
}
