//! `ridgelight render`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use ridgelight::{Gpu, Layer, Picture, Renderer, Scene, Terrain};

use super::output::Output;
use super::scene_flags::SceneFlags;
use super::{Usage, tell, values};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct Render {
    /// A single-band GeoTIFF of heights [default: the built-in sample]
    terrain: Option<PathBuf>,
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
}

impl Render {
    pub fn run(self) -> Result<()> {
        let mut scene = self.scene.scene();
        scene.layers = self.layer.iter().map(|&(layer, _)| layer).collect();
        scene.validate().map_err(|error| Usage(error.to_string()))?;
        let is_png = self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
        ensure!(is_png, Usage(format!("pictures are PNGs, so {} must end in .png", self.output.display())));

        let mut taken: Vec<_> = self.terrain.iter().filter_map(|path| path.canonicalize().ok()).collect();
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
            || self.terrain.as_ref().map_or_else(Terrain::sample, Terrain::open),
            || -> ridgelight::Result<_> {
                let gpu = self.adapter.as_deref().map_or_else(Gpu::new, Gpu::named)?;
                Ok((Renderer::new(&gpu)?, gpu))
            },
        );
        let (terrain, (mut renderer, gpu)) = (terrain?, device?);
        terrain.notices().for_each(|notice| tell("note", notice));

        // indicatif draws only on a terminal.
        let style = ProgressStyle::with_template("rendering {wide_bar} {percent:>3}%, {eta} left")?;
        let bar = ProgressBar::new(1000).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut has_started = false;
        let picture = renderer.render_with_progress(&terrain, scene, |share| {
            // Told only once the scene is accepted, so that a refusal is the one line printed.
            if !std::mem::replace(&mut has_started, true) && gpu.is_software() {
                tell(
                    "note",
                    format_args!("rendering on the processor, which is slower than a GPU ({})", gpu.name()),
                );
            }
            bar.set_position((share * 1000.0) as u64);
        })?;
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
    })
}
