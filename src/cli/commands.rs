//! The list of commands.

use clap::{Parser, Subcommand};

#[cfg(feature = "viewer")]
use super::view;
use super::{
    benchmark, build, cache, height, horizon, info, irradiation, maps, mesh, render, save, sun_times,
};

/// Real sunlight on real terrain, fast
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Render a picture of a terrain
    Render(Box<render::RenderArgs>),
    /// Explore a terrain and its sunlight in a window
    #[cfg(feature = "viewer")]
    View(Box<view::ViewArgs>),
    /// Map how much of the sun each sample sees, at one time or several
    Shadow(Box<maps::ShadowArgs>),
    /// Map the hours of direct sun over a day, a season or a year
    SunHours(Box<maps::SunHoursArgs>),
    /// Map how much of the sky each sample sees
    SkyView(Box<maps::SkyViewArgs>),
    /// Map solar energy in kWh/m², or give it for roofs and points
    Irradiation(Box<irradiation::IrradiationArgs>),
    /// Map what can be seen from one place or from many
    Viewshed(Box<maps::ViewshedArgs>),
    /// Give the horizon all round a point
    Horizon(Box<horizon::HorizonArgs>),
    /// Tell when a point is lit, day by day
    SunTimes(Box<sun_times::SunTimesArgs>),
    /// Export a light mesh with a guaranteed error, or tiles of them
    Mesh(Box<mesh::MeshArgs>),
    /// Import elevation files into one pyramid, which needs them no more
    Build(build::BuildArgs),
    /// Tell what a terrain is and where, and what was assumed
    Info(info::InfoArgs),
    /// Print the ground's height at points, in metres
    Height(height::HeightArgs),
    /// Save a part of a generated terrain as heightmap files, which can be edited
    Save(save::SaveArgs),
    /// List or clear the pyramids that were built on first use
    Cache(cache::CacheArgs),
    /// Measure each pass of a frame on this machine
    Benchmark(benchmark::BenchmarkArgs),
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = "In bash, add to ~/.bashrc: source <(ridgelight completions bash)")]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
