//! `ridgelight save`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::{flags, one_line, terrain, with_progress};
use crate::Settings;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(arg(flags::single_terrain("fractal:SEED, a .toml file, or a folder that was saved before")))]
#[command(args(flags::pick(["bounds"])), args(flags::reading()))]
#[command(mut_arg("bounds", |bounds| bounds.required(true).help("The ground to save, in metres. It grows to whole tiles")))]
pub struct SaveArgs {
    /// Where the tiles go. It then opens as the terrain, and tiles that are there already stay as they are
    #[arg(short, long, value_name = "FOLDER")]
    output: PathBuf,
}

impl SaveArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let bounds = settings.scene()?.part.bounds.context("--bounds is required")?;
        let terrain = terrain::open(settings)?;
        let saved = with_progress("saving", || terrain.save_tiles(bounds, &self.output, |_| {}))?;
        let mut out = std::io::stdout().lock();
        Ok(saved.iter().try_for_each(|path| writeln!(out, "{}", one_line(path.display())))?)
    }
}
