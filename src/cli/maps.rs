//! `ridgelight shadow`, `sun-hours`, `sky-view` and `viewshed`

use anyhow::{Context, Result};
use clap::{ArgGroup, Args};

use super::answer::Answer;
use super::map_flags::{MapFlags, SumFlags};
use super::points::PlaceFlags;
use super::site_flags::span_flags;
use super::{Usage, flags};
use crate::{Hours, Measure, Settings, Viewshed};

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
    #[command(flatten)]
    sum: SumFlags,
    /// Add bands for the first and last light, in hours from midnight
    #[arg(long, conflicts_with = "zones")]
    first_last: bool,
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
pub struct SkyViewArgs {
    /// How many directions the horizon is found in
    #[arg(long, value_name = "N", default_value_t = 72, value_parser = clap::value_parser!(u32).range(1..=3600))]
    azimuths: u32,
    /// For a receiver that lies on the ground's slope, and not level
    #[arg(long)]
    on_slope: bool,
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true, mut_group("place", |place| place.required(true)))]
#[command(mut_arg("above", |above| above.default_value("1.7").help("The eye's height above the ground")))]
#[command(mut_arg("points", |points| points.help("Count the eyes at many places: a table, or the points of a vector file")))]
pub struct ViewshedArgs {
    #[command(flatten)]
    eyes: PlaceFlags,
    /// The height above the ground of what is looked at
    #[arg(long, value_name = "METRES", default_value_t = 0.0)]
    target_above: f64,
    /// How far an eye sees [default: without limit]
    #[arg(long, value_name = "METRES")]
    range: Option<f64>,
    /// How much the air bends a line of sight, as a share of the earth's curvature: 0.13 in ordinary air, or
    /// 1 for a flat earth
    #[arg(long, value_name = "K", default_value_t = 0.0)]
    refraction: f64,
    #[command(flatten)]
    map: MapFlags,
}

impl ShadowArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        let mut settings = settings.clone();
        if !settings.has("step") {
            settings.set("step", "1h")?;
        }
        self.map.write(&settings, &[], |site| {
            Ok(settings.span(&site.terrain)?.map_or(Measure::Shadow, Measure::Shadows))
        })
    }
}

impl SunHoursArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        self.map.write(settings, &[], |site| {
            let mut hours = Hours::new(settings.span(&site.terrain)?.context("--from is required")?);
            (hours.first_and_last, hours.per, hours.method) =
                (self.first_last, self.sum.per(), self.sum.method());
            Ok(Measure::SunHours(hours))
        })
    }
}

impl SkyViewArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        let measure = if self.on_slope { Measure::SkyViewOnSlope } else { Measure::SkyView };
        self.map.write(settings, &[], |_| Ok(measure(self.azimuths)))
    }
}

impl ViewshedArgs {
    pub fn run(mut self, settings: &Settings) -> Result<Answer> {
        self.map.places.extend(self.eyes.at);
        let mut viewshed = Viewshed::new([]);
        (viewshed.eye_above_m, viewshed.range_m, viewshed.refraction) =
            (self.map.site.above, self.range, self.refraction);
        viewshed.validate().map_err(Usage::from)?;
        self.map.write(settings, self.eyes.points.as_slice(), |site| {
            site.above_m = self.target_above;
            site.validate().map_err(Usage::from)?;
            viewshed.eyes = self.eyes.read(&site.terrain)?.positions;
            Ok(Measure::Viewshed(viewshed))
        })
    }
}
