//! `ridgelight horizon`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::answer::Answer;
use super::output::{claim_as, claim_text, has_extension, write_text};
use super::points::PointFlags;
use super::site_flags::{SiteFlags, notices_of};
use super::{Usage, flags, note, with_progress};
use crate::{Draft, Horizon, Settings};

const HEADER: &str = "azimuth,elevation,distance";
const DOING: &str = "finding the horizon";

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(flags::pick(["north", "location"])), mut_group("place", |place| place.required(true)))]
pub struct HorizonArgs {
    #[command(flatten)]
    point: PointFlags,
    /// How many directions, evenly from north
    #[arg(long, value_name = "N", default_value_t = 360, value_parser = clap::value_parser!(u32).range(1..=36_000))]
    azimuths: u32,
    /// Azimuth, elevation and distance, or the elevations alone, as PVGIS takes them
    #[arg(long, value_enum, ignore_case = true, default_value = "csv")]
    format: HorizonFormatFlag,
    /// The file to write, which is the chart if it is a .png [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    /// Also write a chart, with the sun's paths at the solstices and the equinox
    #[arg(long, value_name = "F.png")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    site: SiteFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum HorizonFormatFlag {
    Csv,
    Pvgis,
}

impl HorizonArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        let (picture, table): (Vec<_>, Vec<_>) =
            self.output.iter().partition(|path| has_extension(path, &["png"]));
        let mut outputs = self.site.outputs(settings, &self.point.place.points);
        let table = table.first().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let charts = picture
            .iter()
            .copied()
            .chain(&self.chart)
            .map(|path| claim_as(path, "a chart", &["png"], &mut outputs));
        let charts = charts.collect::<Result<Vec<_>>>()?;
        let is_plain = charts.is_empty() && self.format == HorizonFormatFlag::Csv;
        let refusal = "a chart or a file for PVGIS shows one place: give --at in place of --points";
        ensure!(is_plain || self.point.place.at.is_some(), Usage(refusal.to_owned()));
        let site = self.site.open(
            settings,
            &settings.scene()?,
            self.point.place.at.as_slice(),
            self.point.min_distance,
        )?;
        let places = self.point.place.read(&site.terrain)?;
        if is_plain {
            places.write_table((HEADER, table.as_ref()), DOING, |positions| {
                let horizons = site.horizons(positions, self.azimuths)?;
                let notices = notices_of(&site, settings)?.chain(horizons[0].notices()).collect();
                Ok((horizons.iter().map(|horizon| self.rows(horizon)).collect(), notices))
            })?;
            return Ok(Answer::Done);
        }
        let horizon = with_progress(DOING, || site.horizon(places.positions[0], self.azimuths))?;
        notices_of(&site, settings)?.chain(horizon.notices()).for_each(note);
        let drafts = charts.iter().map(|chart| chart.draft(|file| horizon.write_chart(file)));
        Draft::publish(drafts.collect::<Result<Vec<_>, _>>()?)?;
        let header = (self.format == HorizonFormatFlag::Csv).then(|| HEADER.to_owned());
        let text = String::from_iter(header.into_iter().chain(self.rows(&horizon)).map(|row| row + "\n"));
        if picture.is_empty() {
            write_text(&text, table.as_ref())?;
        }
        Ok(Answer::Done)
    }

    fn rows(&self, horizon: &Horizon) -> Vec<String> {
        // Adding zero takes the sign off a zero.
        let rounded = |angle: f64| (angle * 1e3).round() / 1e3 + 0.0;
        let points = horizon.azimuths_deg().zip(horizon.elevations_deg()).zip(horizon.distances_m());
        let rows = points.map(|((azimuth, &elevation), distance)| match self.format {
            HorizonFormatFlag::Csv => {
                let distance = distance.map_or("nan".to_owned(), |metres| format!("{metres:.1}"));
                format!("{},{:.3},{distance}", rounded(azimuth), rounded(elevation))
            }
            // PVGIS takes no elevations below level.
            HorizonFormatFlag::Pvgis => format!("{:.2}", rounded(elevation.max(0.0))),
        });
        rows.collect()
    }
}
