//! What the benchmarks share.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use ridgelight::{Layout, Region, Source};

/// A cheap hash, scaled to the range from 0 to 1.
pub fn scatter(n: u64) -> f64 {
    let mixed = n.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 11) as f64 / (1u64 << 53) as f64
}

/// Hills at 1 m, with a laser scan's noise.
pub struct Survey {
    pub side: u64,
    waves: Vec<f64>,
}

impl Survey {
    pub fn new(side: u64) -> Self {
        let wave = |n: u64| (1..8).map(|k| 2f64.powi(k) * (n as f64 / 2.3f64.powi(k)).sin()).sum();
        Self { side, waves: (0..2 * side).map(wave).collect() }
    }

    pub fn height_m(&self, column: u64, row: u64) -> f64 {
        let hills_m = self.waves[column as usize] + self.waves[(row + column / 2) as usize];
        900.0 + hills_m + 0.1 * scatter(row * self.side + column)
    }
}

impl Source for Survey {
    fn layout(&self) -> ridgelight::Result<Layout> {
        Layout::finite(self.side as u32, self.side as u32, 1.0)
    }

    fn read(&self, region: &Region) -> ridgelight::Result<Vec<f32>> {
        let to_the_centimetre =
            |[x, y]: [f64; 2]| (self.height_m(x as u64, y as u64) * 100.0).round() / 100.0;
        Ok(region.positions().map(|at| to_the_centimetre(at) as f32).collect())
    }
}

/// Runs a program, and returns its time in seconds and its peak memory in MiB.
pub fn run(folder: &Path, program: &str, arguments: &str) -> Result<(f64, f64)> {
    let mut command = Command::new("time");
    command.current_dir(folder).args(["--format=%M", "--output=peak", program]).args(arguments.split(' '));
    let started = Instant::now();
    ensure!(command.status().context("GNU time is needed")?.success(), "{program} failed");
    let seconds = started.elapsed().as_secs_f64();
    Ok((seconds, std::fs::read_to_string(folder.join("peak"))?.trim().parse::<f64>()? / 1024.0))
}
