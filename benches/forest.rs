//! Measures a frame with a million trees on 10 x 10 km, against the bare terrain's.
//!
//! `cargo bench --bench forest` needs GNU `time`.

mod support;

use std::fmt::Write;

use anyhow::{Context, Result};
use ridgelight::Terrain;
use serde_json::Value;
use support::{Survey, run, scatter};

const SIDE: u64 = 10_000;
const TREES: u64 = 1_000_000;
const TRIES: usize = 3;
const VIEWS: [(&str, &str); 5] = [
    ("Framed whole", ""),
    ("From 1,500 m up", " --eye 2000,2000,+1500 --bearing 45 --pitch -25"),
    ("From 300 m up", " --eye 500,500,+300 --bearing 45 --pitch -15"),
    ("From 50 m up", " --eye 3000,3000,+50 --bearing 45 --pitch -12"),
    ("On foot", " --eye 3000,3000 --bearing 45 --pitch 0 --fov 60"),
];

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    Terrain::build_from(&Survey::new(SIDE), folder.path().join("survey.pyramid"), |_| {})?;
    let mut table = "x,y,height,species\n".to_owned();
    for tree in 0..TREES {
        let [x, y, size, kind] = [0, 1, 2, 3].map(|n| scatter(4 * tree + n));
        let (side_m, species) = ((SIDE - 1) as f64, if kind < 0.6 { "spruce" } else { "beech" });
        writeln!(table, "{:.2},{:.2},{:.1},{species}", side_m * x, side_m * y, 12.0 + 16.0 * size)?;
    }
    std::fs::write(folder.path().join("trees.csv"), table)?;

    for (view, camera) in VIEWS {
        // The frame's seconds, the process's, and its MiB.
        let mut best = [[f64::MAX; 3]; 2];
        for _ in 0..TRIES {
            for (best, trees) in best.iter_mut().zip(["", " --trees trees.csv"]) {
                let arguments = format!(
                    "render survey.pyramid --samples 1 --sun 250,25 --stats stats.json -o out.png{camera}{trees}"
                );
                let (seconds, mib) = run(folder.path(), env!("CARGO_BIN_EXE_ridgelight"), &arguments)?;
                let stats: Value = serde_json::from_slice(&std::fs::read(folder.path().join("stats.json"))?)?;
                let frame = stats["frame_seconds"].as_f64().context("the frame's time is missing")?;
                *best = [best[0].min(frame), best[1].min(seconds), best[2].min(mib)];
            }
        }
        let [bare, wooded] =
            best.map(|[frame, seconds, mib]| format!("{frame:.2} s of {seconds:.1} s, {mib:.0} MiB"));
        println!("{view}: bare {bare}; with trees {wooded}; {:.2} x the frame", best[1][0] / best[0][0]);
    }
    Ok(())
}
