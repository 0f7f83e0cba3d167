//! `ridgelight build`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use ridgelight::{Settings, Terrain};

use super::output::has_extension;
use super::{Usage, flags, note, with_progress};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::required_terrain().value_name("INPUT").help("Elevation files and folders of them, which make one terrain")))]
#[command(args(flags::reading()))]
pub struct BuildArgs {
    /// The pyramid to write
    #[arg(short, long, value_name = "OUT.pyramid")]
    output: PathBuf,
}

impl BuildArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let import = settings.import()?;
        // Otherwise `-o *.tif` would replace the first of a mosaic's files.
        ensure!(
            has_extension(&self.output, &["pyramid"]),
            Usage(format!("{} must end in .pyramid", self.output.display()))
        );
        let terrain =
            with_progress("building", || Terrain::build(settings.inputs(), &import, &self.output, |_| {}))?;
        terrain.notices().for_each(note);
        Ok(())
    }
}
