//! `ridgelight horizon`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use ridgelight::{Draft, Position, Settings};

use super::output::{claim_as, claim_text, has_extension, write_text};
use super::site_flags::{SiteFlags, print_notices};
use super::{flags, with_progress};

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(flags::pick(["north", "location"])))]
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

#[derive(Args)]
pub struct PointFlags {
    /// X,Y in the terrain's CRS, or WGS 84 as in 45.976N,7.658E
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true)]
    pub at: Position,
    /// Leave out the ground that is nearer than this, such as the roof that one stands on
    #[arg(long, value_name = "METRES", default_value_t = 0.0)]
    pub min_distance: f64,
}

#[derive(Clone, Copy, ValueEnum)]
enum HorizonFormatFlag {
    Csv,
    Pvgis,
}

impl HorizonArgs {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let (picture, table): (Vec<_>, Vec<_>) =
            self.output.iter().partition(|path| has_extension(path, &["png"]));
        let mut outputs = self.site.outputs(settings);
        let table = table.first().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let charts = picture
            .iter()
            .copied()
            .chain(&self.chart)
            .map(|path| claim_as(path, "a chart", &["png"], &mut outputs));
        let charts = charts.collect::<Result<Vec<_>>>()?;
        let site = self.site.open(settings, &settings.scene()?, self.point.min_distance)?;
        let horizon = with_progress("finding the horizon", || site.horizon(self.point.at, self.azimuths))?;
        print_notices(&site, horizon.notices());

        let drafts = charts.iter().map(|chart| chart.draft(|file| horizon.write_chart(file)));
        Draft::publish(drafts.collect::<Result<Vec<_>, _>>()?)?;
        if picture.is_empty() { write_text(&self.table(&horizon), table.as_ref()) } else { Ok(()) }
    }

    fn table(&self, horizon: &ridgelight::Horizon) -> String {
        // Adding zero takes the sign off a zero.
        let rounded = |angle: f64| (angle * 1e3).round() / 1e3 + 0.0;
        let points = horizon.azimuths_deg().zip(horizon.elevations_deg()).zip(horizon.distances_m());
        let lines = points.map(|((azimuth, &elevation), distance)| match self.format {
            HorizonFormatFlag::Csv => {
                let distance = distance.map_or("nan".to_owned(), |metres| format!("{metres:.1}"));
                format!("{},{:.3},{distance}\n", rounded(azimuth), rounded(elevation))
            }
            // PVGIS takes no elevations below level.
            HorizonFormatFlag::Pvgis => format!("{:.2}\n", rounded(elevation.max(0.0))),
        });
        let header =
            matches!(self.format, HorizonFormatFlag::Csv).then(|| "azimuth,elevation,distance\n".to_owned());
        header.into_iter().chain(lines).collect()
    }
}
