//! `ridgelight shadow`, `sun-hours` and `sky-view`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use ridgelight::{Draft, Hours, Measure, Method, Per, Settings, Terrain};

use super::output::{claim_as, has_extension};
use super::site_flags::{SiteFlags, print_notices, span_flags};
use super::{Usage, flags, note, with_progress};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(flags::pick(["sun", "north", "time", "step"])), args(span_flags()))]
#[command(group = ArgGroup::new("when").args(["sun", "time", "from"]).required(true))]
#[command(mut_arg("sun", |sun| sun.help("Degrees clockwise from north, and up from level")))]
#[command(mut_arg("step", |step| step.help("A span has a band for each step [default: 1h]")))]
pub struct ShadowArgs {
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(span_flags()), args(flags::pick(["step"])), mut_arg("from", |from| from.required(true)))]
#[command(mut_arg("step", |step| step.help("Each step counts with the sun at its middle [default: 10m]")))]
pub struct SunHoursArgs {
    /// A band for each day or month
    #[arg(long, value_enum, ignore_case = true)]
    per: Option<PerFlag>,
    /// Add bands for the first and last light, in hours from midnight
    #[arg(long)]
    first_last: bool,
    /// How shade is found; horizons are far quicker, and blur the shadows of walls a little [default: rays
    /// for up to 24 steps, and among trees]
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodFlag>,
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct SkyViewArgs {
    /// How many directions the horizon is found in
    #[arg(long, value_name = "N", default_value_t = 72, value_parser = clap::value_parser!(u32).range(1..=3600))]
    azimuths: u32,
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum PerFlag {
    Day,
    Month,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodFlag {
    Rays,
    Horizons,
}

#[derive(Args)]
#[command(args(flags::pick(["window", "bounds", "clip"])))]
struct MapFlags {
    /// The map to write: a float32 GeoTIFF, or a .png of linear 16-bit grey
    #[arg(short, long, value_name = "OUT.tif")]
    output: PathBuf,
    /// Also write a coloured picture with a legend
    #[arg(long, value_name = "F.png")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    site: SiteFlags,
}

impl ShadowArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let mut settings = settings.clone();
        if !settings.has("step") {
            settings.set("step", "1h")?;
        }
        self.map
            .write(&settings, |terrain| Ok(settings.span(terrain)?.map_or(Measure::Shadow, Measure::Shadows)))
    }
}

impl SunHoursArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        self.map.write(settings, |terrain| {
            let mut hours = Hours::new(settings.span(terrain)?.context("--from is required")?);
            hours.first_and_last = self.first_last;
            hours.per = match self.per {
                None => Per::Span,
                Some(PerFlag::Day) => Per::Day,
                Some(PerFlag::Month) => Per::Month,
            };
            hours.method = match self.method {
                None => Method::Auto,
                Some(MethodFlag::Rays) => Method::Rays,
                Some(MethodFlag::Horizons) => Method::Horizons,
            };
            Ok(Measure::SunHours(hours))
        })
    }
}

impl SkyViewArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        self.map.write(settings, |_| Ok(Measure::SkyView(self.azimuths)))
    }
}

impl MapFlags {
    /// `measure_on` gives what to map. It needs the terrain, because dates may be in its solar time.
    fn write(&self, settings: &Settings, measure_on: impl FnOnce(&Terrain) -> Result<Measure>) -> Result<()> {
        let mut outputs = self.site.outputs(settings);
        let output = claim_as(&self.output, "a map", &["tif", "tiff", "png"], &mut outputs)?;
        let chart =
            self.chart.as_ref().map(|path| claim_as(path, "a chart", &["png"], &mut outputs)).transpose()?;
        let scene = settings.scene()?;

        let site = self.site.open(settings, &scene, 0.0)?;
        let measure = measure_on(&site.terrain)?;
        let (map, is_png) = (site.map(&measure, &scene.part)?, has_extension(&self.output, &["png"]));
        let bands = map.bands().len();
        ensure!(
            bands == 1 || !is_png,
            Usage(format!("a PNG holds one band, and this map has {bands}: write a .tif"))
        );
        let white = (is_png && matches!(measure, Measure::SunHours(_)))
            .then(|| "white is the whole span, night included".to_owned());
        let printed = site.terrain.notices().count();
        print_notices(&site, settings.notices(&site.terrain)?.into_iter().chain(map.notices()).chain(white));

        let (draft, overview) = output.draft_slowly(|file| {
            with_progress("mapping", || {
                if is_png { map.write_png(file, |_| {}) } else { map.write_geotiff(file, |_| {}) }
            })
        })?;
        let chart = chart.as_ref().map(|chart| chart.draft(|file| overview.write_chart(file))).transpose()?;
        site.terrain.notices().skip(printed).for_each(note);
        Ok(Draft::publish(chart.into_iter().chain([draft]))?)
    }
}
