//! `ridgelight save`

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::terrain_flags::TerrainFlags;
use super::{one_line, progress, values};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct SaveArgs {
    /// fractal:SEED, a .toml file, or a folder that was saved before
    terrain: PathBuf,
    /// The ground to save, in metres. It grows to whole tiles
    #[arg(long, value_name = "W,S,E,N", value_parser = values::bounds, allow_hyphen_values = true)]
    bounds: [f64; 4],
    /// Where the tiles go. It then opens as the terrain, and tiles that are there already stay as they are
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl SaveArgs {
    pub fn run(self) -> Result<()> {
        let saved =
            self.flags.open(&[self.terrain])?.save_tiles(self.bounds, &self.output, progress("saving"))?;
        let mut out = std::io::stdout().lock();
        Ok(saved.iter().try_for_each(|path| writeln!(out, "{}", one_line(path.display())))?)
    }
}
