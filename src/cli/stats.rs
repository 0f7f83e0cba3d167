//! What `render --stats` writes.

use std::time::Instant;

use crate::{Gpu, Stats};

/// Over all the frames of one command.
pub struct Totals {
    started: Instant,
    setup_seconds: f64,
    frames: u32,
    sums: Stats,
}

impl Totals {
    /// For a command that `started` then, and has now opened its terrain and its device.
    pub fn after_setup(started: Instant) -> Self {
        Self { started, setup_seconds: started.elapsed().as_secs_f64(), frames: 0, sums: Stats::default() }
    }

    pub fn add(&mut self, stats: &Stats) {
        let sums = &mut self.sums;
        self.frames += 1;
        sums.frame_seconds += stats.frame_seconds;
        sums.load_seconds += stats.load_seconds;
        sums.device_seconds =
            stats.device_seconds.map(|seconds| seconds + sums.device_seconds.unwrap_or(0.0));
        sums.tiles = sums.tiles.max(stats.tiles);
        sums.tiles_loaded += stats.tiles_loaded;
    }

    /// All time that is not otherwise counted went into writing.
    pub fn json(&self, gpu: &Gpu) -> serde_json::Value {
        let (Self { setup_seconds, sums, .. }, frames) = (self, f64::from(self.frames));
        let total_seconds = self.started.elapsed().as_secs_f64();
        serde_json::json!({
            "adapter": gpu.name(),
            "frames": self.frames,
            "setup_seconds": setup_seconds,
            "load_seconds": sums.load_seconds,
            "frame_seconds": sums.frame_seconds / frames,
            "device_seconds": sums.device_seconds.map(|seconds| seconds / frames),
            "write_seconds": (total_seconds - setup_seconds - sums.load_seconds - sums.frame_seconds).max(0.0),
            "total_seconds": total_seconds,
            "tiles": sums.tiles,
            "tiles_loaded": sums.tiles_loaded,
        })
    }
}
