//! The entry points for a host program. It gives the same words as a shell would, so the flags, their
//! defaults and their checks exist once. A command with no `--output` returns an `Answer`.
//!
//! All but `flags_of` are to be run within `Call::enter`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use clap::builder::Resettable;
use clap::{Arg, ArgMatches, CommandFactory};

use super::answer::Answer;
use super::build::check_pyramid_name;
use super::commands::Cli;
use super::open_terrain::OpenTerrain;
use super::picture_files::parse_layer_or_name;
use super::usage::with_keys_hidden;
use super::{Usage, cache, dispatch, flags, info, note, terrain, usage_if_invalid, with_progress};
use crate::source::HeightArray;
use crate::terrain::{awaits_place, build_array};
use crate::{Position, Settings};

/// The commands that can give their result without a file.
const ANSWERING: [&str; 7] = ["render", "shadow", "sun-hours", "sky-view", "irradiation", "viewshed", "mesh"];

static PARSER: LazyLock<clap::Command> = LazyLock::new(|| {
    let optional = |output: Arg| output.required(false).required_unless_present(Resettable::Reset);
    let parser = ANSWERING.into_iter().fold(Cli::command().no_binary_name(true), |parser, name| {
        parser.mut_subcommand(name, |command| command.mut_arg("output", optional))
    });
    parser.mut_subcommand("render", |render| {
        render.mut_arg("layer", |layer| layer.value_parser(parse_layer_or_name))
    })
});

/// The flags of a command, without its inputs.
pub fn flags_of(command: &str) -> impl Iterator<Item = &'static Arg> {
    PARSER
        .find_subcommand(command)
        .into_iter()
        .flat_map(clap::Command::get_arguments)
        .filter(|flag| !flag.is_positional())
}

/// Runs the command whose name is the first of `words`.
pub fn run(words: &[OsString]) -> Result<Answer> {
    dispatch::run(&parse(words)?)
}

/// Opens the terrain that a command's `words` name.
pub fn open(words: &[OsString]) -> Result<OpenTerrain> {
    let settings = settings_of(words)?;
    let is_ready = !awaits_place(settings.inputs(), &settings.import()?);
    let ground = is_ready.then(|| terrain::open(&settings)).transpose()?;
    ground.iter().flat_map(|ground| ground.notices()).for_each(note);
    Ok(OpenTerrain::new(settings, ground))
}

/// What `ridgelight info --json` prints.
pub fn info_of(terrain: &OpenTerrain) -> Option<serde_json::Value> {
    terrain.ground.as_ref().map(info::json_of)
}

/// Imports an array by the flags among `words`, and returns the path of its pyramid. With no `output`, that
/// is in the cache.
pub fn import_array(array: &HeightArray, words: &[OsString], output: Option<&Path>) -> Result<PathBuf> {
    let (import, cache) = (settings_of(words)?.import()?, cache::of_user()?);
    output.map(check_pyramid_name).transpose()?;
    Ok(with_progress("importing", || match output {
        Some(output) => build_array(array, &import, output).map(|()| output.to_owned()),
        None => cache.add_array(array, &import),
    })?)
}

/// Returns the ground's height at each position, or NaN where it has none.
pub fn heights_m(open: &OpenTerrain, positions: &[Position]) -> Result<Vec<f64>> {
    let terrain = open.ground.clone().map_or_else(|| terrain::open_around(&open.settings, positions), Ok)?;
    let (mut surface, mut heights_m) = (terrain.surface(), Vec::with_capacity(positions.len()));
    for batch in positions.chunks(1 << 16) {
        crate::monitor::checkpoint()?;
        heights_m.extend(surface.heights_m(batch)?.into_iter().map(|height_m| height_m.unwrap_or(f64::NAN)));
    }
    let missing = positions.iter().zip(&heights_m).filter(|(_, height_m)| height_m.is_nan());
    missing.filter_map(|(&position, _)| terrain.explain_outside(position)).take(1).for_each(note);
    Ok(heights_m)
}

fn parse(words: &[OsString]) -> Result<ArgMatches, Usage> {
    Ok(PARSER.clone().try_get_matches_from(words).map_err(with_keys_hidden)?)
}

fn settings_of(words: &[OsString]) -> Result<Settings> {
    let settings = flags::read(&parse(words)?)?;
    settings.validate().map_err(usage_if_invalid)?;
    Ok(settings)
}
