//! `ridgelight build`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::output::has_extension;
use super::{Usage, flags, note, with_progress};
use crate::{Settings, Terrain};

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
        check_pyramid_name(&self.output)?;
        let terrain =
            with_progress("building", || Terrain::build(settings.inputs(), &import, &self.output, |_| {}))?;
        terrain.notices().for_each(note);
        Ok(())
    }
}

/// Otherwise `-o *.tif` would replace the first of a mosaic's files.
pub fn check_pyramid_name(path: &Path) -> Result<(), Usage> {
    if has_extension(path, &["pyramid"]) {
        Ok(())
    } else {
        Err(Usage(format!("{} must end in .pyramid", path.display())))
    }
}
