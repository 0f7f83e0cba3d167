//! `ridgelight build`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ridgelight::Terrain;

use super::output::has_extension;
use super::terrain_flags::TerrainFlags;
use super::{Usage, progress, tell};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct BuildArgs {
    /// Elevation files and folders of them, which make one terrain
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The pyramid to write
    #[arg(short, long, value_name = "OUT.pyramid")]
    output: PathBuf,
    #[command(flatten)]
    flags: TerrainFlags,
}

impl BuildArgs {
    pub fn run(self) -> Result<()> {
        let import = self.flags.import()?;
        // Otherwise `-o *.tif` would replace the first of a mosaic's files.
        ensure!(
            has_extension(&self.output, &["pyramid"]),
            Usage(format!("{} must end in .pyramid", self.output.display()))
        );
        let terrain = Terrain::build(&self.input, &import, &self.output, progress("building"))?;
        terrain.notices().for_each(|notice| tell("note", notice));
        Ok(())
    }
}
