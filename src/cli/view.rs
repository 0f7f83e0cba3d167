//! `ridgelight view`

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use ridgelight::{FrameTime, Viewer};

use super::cache;
use super::scene_flags::SceneFlags;
use super::terrain_flags::TerrainFlags;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(mut_arg("size", |size| size.help("Of the window [default: 1280x720]")), after_help = "In the window, H shows the keys.")]
pub struct ViewArgs {
    /// Elevation files, folders of them, a pyramid, fractal:SEED, a .toml file, or tile_{x}_{y}.png
    /// [default: the built-in sample]
    terrain: Vec<PathBuf>,
    /// Start from a saved scene; flags override it
    #[arg(long = "scene", value_name = "F.toml")]
    scene_file: Option<PathBuf>,
    /// Use the adapter with this in its name, such as nvidia, integrated or software [default: the fastest kind]
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// Fly a scripted course for this long, and print percentiles of the frame time as JSON
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    fly_through: Option<u64>,
    #[command(flatten)]
    scene: SceneFlags,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl ViewArgs {
    pub fn run(self) -> Result<()> {
        let mut viewer = Viewer::default();
        viewer.scene = self.scene.applied_to(viewer.scene)?;
        self.scene.look.colors.open_files(&mut viewer.scene)?;
        viewer.scenery = self.scene.scenery(&viewer.scene)?;
        // A side that was left out follows from the other.
        let (width, height) = (viewer.scene.width, viewer.scene.height);
        viewer.scene.width = if width > 0 { width } else { height * 16 / 9 };
        viewer.scene.height = if height > 0 { height } else { (width * 9).div_ceil(16) };
        viewer.utc_offset_minutes = self.scene.time()?.map(|time| time.offset().seconds() / 60);
        viewer.import = self.flags.import_for(&self.terrain)?;
        viewer.cache = cache::of_user()?;
        (viewer.inputs, viewer.adapter) = (self.terrain, self.adapter);
        let Some(seconds) = self.fly_through else { return Ok(viewer.run()?) };
        let frames = viewer.fly_through(Duration::from_secs(seconds))?;
        Ok(writeln!(std::io::stdout(), "{:#}", report(frames))?)
    }
}

fn report(mut frames: Vec<FrameTime>) -> serde_json::Value {
    frames.sort_by_key(|frame| frame.size);
    let median_size = frames.get(frames.len() / 2).map(|frame| frame.size);
    frames.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    let tenths = |value: f64| (10.0 * value).round() / 10.0;
    let ms = |percent: usize| {
        frames.get(frames.len().saturating_sub(1) * percent / 100).map(|frame| tenths(1e3 * frame.seconds))
    };
    serde_json::json!({
        "frames": frames.len(),
        "frames_per_second": tenths(frames.len() as f64 / frames.iter().map(|frame| frame.seconds).sum::<f64>()),
        "frame_ms": { "p50": ms(50), "p90": ms(90), "p99": ms(99), "worst": ms(100) },
        "median_size": median_size,
    })
}
