//! The flags that all the commands for maps share, and the files that they write.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::answer::{Answer, PlannedMap};
use super::output::{claim_as, claim_text, has_extension, number_cell, text_cell, write_parts};
use super::site_flags::{SiteFlags, notices_of};
use super::{Usage, flags, note, with_progress};
use crate::{Draft, Map, Measure, Method, Output, Per, Position, Settings, Site, ZonalSums, Zones};

#[derive(Args)]
#[command(args(flags::pick(["window", "bounds", "clip"])))]
pub struct MapFlags {
    /// The map to write: a float32 GeoTIFF, a .nc of CF NetCDF, or a .png of linear 16-bit grey
    #[arg(short, long, value_name = "OUT.tif", required_unless_present = "zones")]
    pub output: Option<PathBuf>,
    /// Also write a coloured picture with a legend
    #[arg(long, value_name = "F.png")]
    chart: Option<PathBuf>,
    /// In place of a map, write a table of each polygon's area on the slope, its mean and its total
    #[arg(long, value_name = "F", conflicts_with = "chart")]
    zones: Option<PathBuf>,
    /// Leave steeper samples out of the zones, such as the walls around a roof
    #[arg(long, value_name = "DEGREES", requires = "zones")]
    max_slope: Option<f64>,
    #[command(flatten)]
    pub site: SiteFlags,
    /// The places that the map is about, if its command names any.
    #[arg(skip)]
    pub places: Vec<Position>,
}

/// The flags of a sum over time.
#[derive(Args)]
pub struct SumFlags {
    /// A band for each hour, day or month
    #[arg(long, value_enum, ignore_case = true)]
    per: Option<PerFlag>,
    /// How shade is found; horizons are far quicker, and blur the shadows of walls a little [default: rays
    /// for up to 24 steps, and among trees]
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodFlag>,
}

#[derive(Clone, Copy, ValueEnum)]
enum PerFlag {
    Hour,
    Day,
    Month,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodFlag {
    Rays,
    Horizons,
}

impl SumFlags {
    pub fn per(&self) -> Per {
        match self.per {
            None => Per::Span,
            Some(PerFlag::Hour) => Per::Hour,
            Some(PerFlag::Day) => Per::Day,
            Some(PerFlag::Month) => Per::Month,
        }
    }

    pub fn method(&self) -> Method {
        match self.method {
            None => Method::Auto,
            Some(MethodFlag::Rays) => Method::Rays,
            Some(MethodFlag::Horizons) => Method::Horizons,
        }
    }
}

impl MapFlags {
    /// `measure_on` gives what to map, and may change the site. It needs that, because dates may be in its
    /// terrain's solar time. `inputs` are the other files that it reads.
    pub fn write(
        &self,
        settings: &Settings,
        inputs: &[PathBuf],
        measure_on: impl FnOnce(&mut Site) -> Result<Measure>,
    ) -> Result<Answer> {
        ensure!(self.output.is_some() || self.chart.is_none(), Usage("--chart needs --output".to_owned()));
        let mut outputs = self.site.outputs(settings, inputs.iter().chain(&self.zones));
        let claim = |path: &PathBuf| match self.zones {
            Some(_) => claim_text(path, &mut outputs),
            None => claim_as(path, "a map", &["tif", "tiff", "png", "nc"], &mut outputs),
        };
        let output = self.output.as_ref().map(claim).transpose()?;
        let chart =
            self.chart.as_ref().map(|path| claim_as(path, "a chart", &["png"], &mut outputs)).transpose()?;
        let (scene, mut zones) = (settings.scene()?, self.zones.as_ref().map(Zones::open).transpose()?);
        zones.iter_mut().zip(self.max_slope).for_each(|(zones, degrees)| zones.max_slope_deg = degrees);

        let mut site = self.site.open(settings, &scene, &self.places, 0.0)?;
        let measure = measure_on(&mut site)?;
        let (map, is_png) = (site.map(&measure, &scene.part)?, self.output_is("png"));
        let bands = map.bands().len();
        ensure!(
            bands == 1 || !is_png,
            Usage(format!("a PNG holds one band, and this map has {bands}: write a .tif"))
        );
        let white = (is_png && matches!(measure, Measure::SunHours(_)))
            .then(|| "white is the whole span, night included".to_owned());
        let printed = site.terrain.notices().count();
        notices_of(&site, settings)?.chain(map.notices()).chain(white).for_each(note);
        match (zones, output) {
            (Some(zones), output) => write_zones(
                &map,
                with_progress("mapping", || map.sum_over(&zones, |_| {}))?,
                output.as_ref(),
            )?,
            (None, Some(output)) => self.write_raster(&map, output, chart)?,
            (None, None) => {
                let has_time_axis = has_periods(&measure);
                return Ok(Answer::Map(Box::new(PlannedMap { map, terrain: site.terrain, has_time_axis })));
            }
        }
        site.terrain.notices().skip(printed).for_each(note);
        Ok(Answer::Done)
    }

    fn output_is(&self, extension: &str) -> bool {
        self.output.as_ref().is_some_and(|path| has_extension(path, &[extension]))
    }

    fn write_raster(&self, map: &Map, output: Output, chart: Option<Output>) -> Result<()> {
        let (draft, overview) = output.draft_slowly(|file| {
            with_progress("mapping", || match (self.output_is("png"), self.output_is("nc")) {
                (true, _) => map.write_png(file, |_| {}),
                (_, true) => map.write_netcdf(file, |_| {}),
                _ => map.write_geotiff(file, |_| {}),
            })
        })?;
        let chart = chart.as_ref().map(|chart| chart.draft(|file| overview.write_chart(file))).transpose()?;
        Ok(Draft::publish(chart.into_iter().chain([draft]))?)
    }
}

fn has_periods(measure: &Measure) -> bool {
    match measure {
        Measure::SunHours(hours) => hours.per != Per::Span,
        Measure::Irradiation(energy) | Measure::BeamFactor(energy) => energy.per != Per::Span,
        other => matches!(other, Measure::Shadows(_)),
    }
}

fn write_zones(map: &Map, sums: ZonalSums, output: Option<&Output>) -> Result<()> {
    sums.notices.iter().for_each(note);
    let has_bands = map.bands().len() > 1;
    let header = if has_bands { "name,band,area,mean,total\n" } else { "name,area,mean,total\n" };
    let rows = sums.zones.iter().map(|zone| {
        let row = |(band, &total): (&str, &f64)| {
            let band = if has_bands { format!(",{band}") } else { String::new() };
            let numbers = [(zone.area_m2, 2), (total / zone.area_m2, 5), (total, 3)]
                .map(|(value, decimals)| number_cell(value, decimals));
            format!("{}{band},{}\n", text_cell(&zone.name, output), numbers.join(","))
        };
        map.bands().zip(&zone.totals).map(row).collect()
    });
    write_parts([header.to_owned()].into_iter().chain(rows).map(Ok), output)
}
