//! `ridgelight benchmark`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};

use super::output::{claim_text, write_text};
use super::{flags, note, terrain, with_progress};
use crate::{Monitor, Outputs, PassCost, Renderer, Scene, Settings, Terrain};

/// The name of each view, and its camera's pitch in degrees.
const VIEWS: [(&str, f64); 3] = [("low", -6.0), ("oblique", -18.0), ("steep", -60.0)];

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::terrain().default_value("fractal:7").help("Any terrain that `render` takes")))]
#[command(args(flags::pick(["size", "adapter"])), args(flags::reading()))]
#[command(mut_arg("size", |size| size.default_value("1920x1080").help("In pixels")))]
pub struct BenchmarkArgs {
    /// Each time is the best of this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1000), default_value_t = 3)]
    runs: u32,
    /// Also write the figures as JSON
    #[arg(short, long, value_name = "F.json")]
    output: Option<PathBuf>,
}

struct Measured {
    view: &'static str,
    frame_seconds: f64,
    tiles: usize,
    passes: Vec<PassCost>,
}

impl BenchmarkArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let mut scene = settings.scene()?;
        scene.samples = 1;
        let mut outputs = Outputs::new(settings.files());
        let output = self.output.as_ref().map(|path| claim_text(path, &mut outputs));
        let (output, terrain, gpu) = (output.transpose()?, terrain::open(settings)?, settings.gpu()?);
        gpu.notices().for_each(note);
        let mut renderer = Renderer::new(&gpu)?;
        let measure = |(view, pitch_deg)| {
            scene.camera.pitch_deg = Some(pitch_deg);
            // One picture's progress says nothing about the whole benchmark's, so it is not shown.
            Monitor::new().watch(|| Measured::of(view, &mut renderer, &terrain, &scene, self.runs))
        };
        let views =
            with_progress("measuring", || VIEWS.into_iter().map(measure).collect::<Result<Vec<_>>>())?;

        let mut out = std::io::stdout().lock();
        writeln!(out, "{}; {} x {}; best of {}\n", gpu.name(), scene.width, scene.height, self.runs)?;
        writeln!(out, "view     pass            ms   Mrays/s  steps/ray  tiles  device MiB")?;
        views.iter().try_for_each(|view| view.print(&mut out))?;
        let Some(output) = output else { return Ok(()) };
        let views = Vec::from_iter(views.iter().map(Measured::json));
        let json = json!({ "adapter": gpu.name(), "size": [scene.width, scene.height], "runs": self.runs, "views": views });
        write_text(&format!("{json:#}\n"), Some(&output))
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
        let (mrays_per_second, mib) = (self.rays() as f64 / frame_seconds / 1e6, self.device_bytes() >> 20);
        writeln!(
            out,
            "{view:<8} frame    {:>9.2} {mrays_per_second:>9.1} {tiles:>17} {mib:>11}",
            1e3 * frame_seconds
        )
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
