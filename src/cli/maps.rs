//! `ridgelight shadow`, `sun-hours` and `sky-view`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use ridgelight::{Draft, Hours, Measure, Method, Per, Site};

use super::output::{claim_as, has_extension};
use super::part_flags::PartFlags;
use super::scene_flags::{NorthFlag, sun_note};
use super::site_flags::{DiscFlags, SiteFlags, tell_notices};
use super::span_flags::SpanFlags;
use super::{Usage, progress, tell, time, values};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(group = ArgGroup::new("when").args(["sun", "time", "from"]).required(true))]
#[command(mut_arg("from", |from| from.required(false)))]
pub struct ShadowArgs {
    /// Degrees clockwise from north, and up from level
    #[arg(long, value_name = "AZ,EL", value_parser = values::sun, allow_hyphen_values = true)]
    sun: Option<(f64, f64)>,
    /// What --sun counts from: the pole, or +Y
    #[arg(long, value_enum, ignore_case = true, default_value = "true")]
    north: NorthFlag,
    /// The real sun, as in 2026-12-21T15:30-08:00
    #[arg(long)]
    time: Option<String>,
    #[command(flatten)]
    span: SpanFlags,
    /// A span has a band for each step
    #[arg(long, default_value = "1h", value_parser = time::step, requires = "from")]
    step: Duration,
    #[command(flatten)]
    disc: DiscFlags,
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct SunHoursArgs {
    #[command(flatten)]
    span: SpanFlags,
    /// Each counts with the sun at its middle
    #[arg(long, default_value = "10m", value_parser = time::step)]
    step: Duration,
    /// A band for each day or month
    #[arg(long, value_enum, ignore_case = true)]
    per: Option<PerFlag>,
    /// Add bands for the first and last light, in hours from midnight
    #[arg(long)]
    first_last: bool,
    /// How shade is found; horizons are far quicker, and blur the shadows of walls a little [default: rays for
    /// up to 24 steps, and among trees]
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodFlag>,
    #[command(flatten)]
    disc: DiscFlags,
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
struct MapFlags {
    /// The map to write: a float32 GeoTIFF, or a .png of linear 16-bit grey
    #[arg(short, long, value_name = "OUT.tif")]
    output: PathBuf,
    /// Also write a coloured picture with a legend
    #[arg(long, value_name = "F.png")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    part: PartFlags,
    #[command(flatten)]
    site: SiteFlags,
}

/// What to map on a site, and what to tell of it.
type MapRequest = (Measure, Option<String>);

impl ShadowArgs {
    pub fn run(self) -> Result<()> {
        let moment =
            self.time.as_ref().map(|text| time::moment(text, self.span.timezone.as_ref())).transpose()?;
        let time = moment.as_ref().map(time::system_time).transpose()?;
        self.span.from.as_ref().map(|_| self.span.check()).transpose()?;
        let set = |site: &mut Site| {
            (site.sun.azimuth_deg, site.sun.elevation_deg) = self.sun.unwrap_or_default();
            (site.sun.time, site.north) = (time, self.north.into());
            self.disc.apply(site);
        };
        self.map.write(set, |site| {
            if self.span.from.is_none() {
                return Ok((Measure::Shadow, sun_note(&site.terrain, &site.sun)?));
            }
            let mut zoned = self.span.on(site)?;
            zoned.span.step = self.step;
            Ok((Measure::Shadows(zoned.span), zoned.note))
        })
    }
}

impl SunHoursArgs {
    pub fn run(self) -> Result<()> {
        self.span.check()?;
        self.map.write(
            |site| self.disc.apply(site),
            |site| {
                let zoned = self.span.on(site)?;
                let mut hours = Hours::new(zoned.span);
                (hours.span.step, hours.first_and_last) = (self.step, self.first_last);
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
                Ok((Measure::SunHours(hours), zoned.note))
            },
        )
    }
}

impl SkyViewArgs {
    pub fn run(self) -> Result<()> {
        self.map.write(|_| {}, |_| Ok((Measure::SkyView(self.azimuths), None)))
    }
}

impl MapFlags {
    fn write(
        &self,
        set: impl FnOnce(&mut Site),
        order: impl FnOnce(&Site) -> Result<MapRequest>,
    ) -> Result<()> {
        let mut outputs = self.site.outputs();
        self.part.clip.iter().for_each(|clip| outputs.protect(clip));
        let output = claim_as(&self.output, "a map", &["tif", "tiff", "png"], &mut outputs)?;
        let chart =
            self.chart.as_ref().map(|path| claim_as(path, "a chart", &["png"], &mut outputs)).transpose()?;
        let part = self.part.part()?;

        let site = self.site.open(set)?;
        let (measure, note) = order(&site)?;
        let (map, is_png) = (site.map(&measure, &part)?, has_extension(&self.output, &["png"]));
        let bands = map.bands().len();
        ensure!(
            bands == 1 || !is_png,
            Usage(format!("a PNG holds one band, and this map has {bands}: write a .tif"))
        );
        let white = (is_png && matches!(measure, Measure::SunHours(_)))
            .then(|| "white is the whole span, night included".to_owned());
        let told = site.terrain.notices().count();
        tell_notices(&site, note.into_iter().chain(map.notices()).chain(white));

        let show = progress("mapping");
        let (draft, overview) = output.draft_slowly(|file| {
            if is_png { map.write_png(file, show) } else { map.write_geotiff(file, show) }
        })?;
        let chart = chart.as_ref().map(|chart| chart.draft(|file| overview.write_chart(file))).transpose()?;
        site.terrain.notices().skip(told).for_each(|notice| tell("note", notice));
        Ok(Draft::publish(chart.into_iter().chain([draft]))?)
    }
}
