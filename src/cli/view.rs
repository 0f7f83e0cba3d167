//! `ridgelight view`

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::scene_file::SceneFileFlags;
use super::{cache, flags, note, usage_if_invalid};
use crate::{FrameTime, Settings, Viewer};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args([flags::terrain(), flags::adapter()]), args(flags::scene()), args(flags::group("Camera", flags::pick(["top", "orthographic"]))), args(flags::reading()))]
#[command(mut_arg("top", |top| top.help("Start in a view straight down, with north up")))]
#[command(mut_arg("size", |size| size.help("Of the window [default: 1280x720]")), after_help = "In the window, H shows the keys.")]
pub struct ViewArgs {
    #[command(flatten)]
    scene_file: SceneFileFlags,
    /// Fly a scripted path for this long, and print percentiles of the frame time as JSON
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    fly_through: Option<u64>,
}

impl ViewArgs {
    pub fn run(self, flags: &Settings) -> Result<()> {
        let settings = self.scene_file.overridden_by(flags)?;
        let unused = Viewer::ignored_keys(&settings);
        if !unused.is_empty() {
            note(format_args!(
                "these keys of the scene are only for `render`, and are left out: {}",
                unused.join(", ")
            ));
        }
        let mut viewer = Viewer::from_settings(&settings).map_err(usage_if_invalid)?;
        viewer.cache = cache::of_user()?;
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
