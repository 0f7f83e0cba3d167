//! `ridgelight benchmark`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use ridgelight::{Gpu, Outputs, PassCost, Renderer, Scene, Terrain};
use serde_json::{Value, json};

use super::output::{claim_text, put_text};
use super::terrain_flags::TerrainFlags;
use super::{Usage, progress, tell, values};

/// Each frames the terrain from a pitch of its own.
const VIEWS: [(&str, f64); 3] = [("low", -6.0), ("oblique", -18.0), ("steep", -60.0)];

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct BenchmarkArgs {
    /// Any terrain that `render` takes
    #[arg(default_value = "fractal:7")]
    terrain: Vec<PathBuf>,
    /// In pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1920x1080")]
    size: (u32, u32),
    /// Each time is the best of this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000), default_value_t = 3)]
    runs: u32,
    /// Also write the figures as JSON
    #[arg(short, long, value_name = "F.json")]
    output: Option<PathBuf>,
    /// Use the adapter with this in its name [default: the fastest kind]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    #[command(flatten)]
    flags: TerrainFlags,
}

struct Measured {
    view: &'static str,
    frame_seconds: f64,
    tiles: usize,
    passes: Vec<PassCost>,
}

impl BenchmarkArgs {
    pub fn run(self) -> Result<()> {
        let mut scene = Scene::default();
        ((scene.width, scene.height), scene.samples) = (self.size, 1);
        scene.validate().map_err(Usage::from)?;
        let mut outputs = Outputs::new(self.terrain.iter().chain(&self.flags.crs_file()));
        let output = self.output.as_ref().map(|path| claim_text(path, &mut outputs));
        let (output, terrain) = (output.transpose()?, self.flags.open(&self.terrain)?);
        let gpu = self.adapter.as_deref().map_or_else(Gpu::new, Gpu::named)?;
        gpu.notices().for_each(|notice| tell("note", notice));
        let (mut renderer, mut show, mut views) = (Renderer::new(&gpu)?, progress("measuring"), Vec::new());
        for (view, pitch_deg) in VIEWS {
            scene.camera.pitch_deg = Some(pitch_deg);
            views.push(Measured::of(view, &mut renderer, &terrain, &scene, self.runs)?);
            show(views.len() as f64 / VIEWS.len() as f64);
        }
        drop(show);

        let mut out = std::io::stdout().lock();
        writeln!(out, "{}; {} x {}; best of {}\n", gpu.name(), self.size.0, self.size.1, self.runs)?;
        writeln!(out, "view     pass            ms   Mrays/s  steps/ray  tiles  device MiB")?;
        views.iter().try_for_each(|view| view.print(&mut out))?;
        let Some(output) = output else { return Ok(()) };
        let views = Vec::from_iter(views.iter().map(Measured::json));
        let json = json!({ "adapter": gpu.name(), "size": self.size, "runs": self.runs, "views": views });
        put_text(&format!("{json:#}\n"), Some(&output))
    }
}

impl Measured {
    fn of(
        view: &'static str,
        renderer: &mut Renderer,
        terrain: &Terrain,
        scene: &Scene,
        runs: u32,
    ) -> Result<Self> {
        // This loads the tiles.
        let tiles = renderer.render(terrain, scene)?.stats().tiles;
        let mut best =
            Self { view, frame_seconds: f64::MAX, tiles, passes: renderer.profile(terrain, scene)? };
        for run in 0..runs {
            // A new sun each time, so that the sky is made again.
            let mut moved = scene.clone();
            moved.sun.elevation_deg += 0.001 * f64::from(run + 1);
            best.frame_seconds =
                best.frame_seconds.min(renderer.render(terrain, &moved)?.stats().frame_seconds);
        }
        for _ in 1..runs {
            for (best, pass) in best.passes.iter_mut().zip(renderer.profile(terrain, scene)?) {
                best.seconds = best.seconds.min(pass.seconds);
            }
        }
        Ok(best)
    }

    fn device_bytes(&self) -> u64 {
        self.passes.iter().map(|pass| pass.device_bytes).max().unwrap_or(0)
    }

    fn rays(&self) -> u64 {
        self.passes.iter().map(|pass| pass.rays).sum()
    }

    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let Self { view, frame_seconds, tiles, .. } = self;
        for &PassCost { name, seconds, rays, steps, .. } in &self.passes {
            write!(out, "{view:<8} {name:<8} {:>9.2}", 1e3 * seconds)?;
            if rays > 0 {
                write!(out, " {:>9.1} {:>10.1}", rays as f64 / seconds / 1e6, steps as f64 / rays as f64)?;
            }
            writeln!(out)?;
        }
        let (pace, mib) = (self.rays() as f64 / frame_seconds / 1e6, self.device_bytes() >> 20);
        writeln!(out, "{view:<8} frame    {:>9.2} {pace:>9.1} {tiles:>17} {mib:>11}", 1e3 * frame_seconds)
    }

    fn json(&self) -> Value {
        let of_pass = |&PassCost { name, seconds, rays, steps, .. }| {
            json!({
                "name": name,
                "seconds": seconds,
                "rays": rays,
                "rays_per_second": rays as f64 / seconds,
                "steps_per_ray": (rays > 0).then(|| steps as f64 / rays as f64),
            })
        };
        json!({
            "name": self.view,
            "frame_seconds": self.frame_seconds,
            "rays_per_second": self.rays() as f64 / self.frame_seconds,
            "tiles": self.tiles,
            "device_bytes": self.device_bytes(),
            "passes": Vec::from_iter(self.passes.iter().map(of_pass)),
        })
    }
}
