//! `ridgelight irradiation`

use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::Offset;

use super::answer::Answer;
use super::map_flags::{MapFlags, SumFlags};
use super::output::{claim_text, number_cell, timestamp};
use super::points::PointFlags;
use super::site_flags::{notices_of, span_flags};
use super::{Usage, cache, flags, note, with_progress};
use crate::{
    Diffuse, Import, Irradiance, Irradiation, Measure, Orientation, Per, Settings, Site, Span, Stamps,
    Weather, WeatherImport,
};

/// The five after `time` have pvlib's names.
const SERIES_HEADER: &str =
    "time,poa_global,poa_direct,poa_diffuse,poa_sky_diffuse,poa_ground_diffuse,poa_unshaded,shading_loss";
const FOR_MAPS_ALONE: [&str; 9] =
    ["window", "bounds", "clip", "chart", "zones", "max_slope", "method", "shadow-rays", "beam_factor"];
const ALBEDO_BUDGET_BYTES: u64 = 32 << 20;

#[derive(Args)]
#[command(allow_negative_numbers = true, args_override_self = true)]
#[command(args(span_flags()), args(flags::pick(["step"])), mut_arg("from", |from| from.required(true)))]
#[command(mut_arg("step", |step| step.help("Each step counts with the sun at its middle [default: 10m]")))]
#[command(mut_group("place", |place| place.conflicts_with_all(FOR_MAPS_ALONE)))]
#[command(mut_arg("output", |output| output
    .required_unless_present("place")
    .help("The map to write, in kWh/m², as a .tif or a .nc; or the table of --at, --points or --zones")))]
pub struct IrradiationArgs {
    /// Measured sunshine: EPW, TMY3, a download from PVGIS or NSRDB, or a table with time, ghi and any of dni
    /// and dhi [default: a clear sky]
    #[arg(long, value_name = "F")]
    weather: Option<PathBuf>,
    /// What the weather's times mark [default: as its format says, or else the start]
    #[arg(long, value_enum, ignore_case = true, requires = "weather")]
    weather_stamps: Option<StampsFlag>,
    /// The zone of the weather's times, if they have no offset
    #[arg(long, value_name = "ZONE", requires = "weather", allow_hyphen_values = true)]
    weather_timezone: Option<String>,
    /// A clear sky's Linke turbidity: one number, or twelve from January on [default: 3]
    #[arg(long, value_name = "L", value_parser = by_month, conflicts_with = "weather")]
    linke: Option<[f64; 12]>,
    /// How diffuse light is spread over the sky
    #[arg(long, value_enum, ignore_case = true, default_value = "perez")]
    diffuse: DiffuseFlag,
    /// The share of light that the surroundings reflect: a number, or a raster [default: 0.2]
    #[arg(long, value_name = "A")]
    albedo: Option<PathBuf>,
    /// A fixed receiver in place of the ground's slope, from 0 for level to 90 for upright
    #[arg(long, value_name = "DEGREES")]
    tilt: Option<f64>,
    /// The azimuth that it faces [default: toward the equator]
    #[arg(long, value_name = "AZIMUTH", requires = "tilt")]
    facing: Option<f64>,
    /// The share of light that passes through trees: one number, or twelve from January on [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = by_month)]
    crown_transmittance: Option<[f64; 12]>,
    /// Write four bands: global, beam, diffuse and reflected
    #[arg(long)]
    components: bool,
    /// Write the beam on the receiver divided by that on open, level ground, as snow and climate models take
    /// it
    #[arg(long, conflicts_with = "components")]
    beam_factor: bool,
    #[command(flatten)]
    sum: SumFlags,
    #[command(flatten)]
    point: PointFlags,
    #[command(flatten)]
    map: MapFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum StampsFlag {
    Start,
    Middle,
    End,
}

#[derive(Clone, Copy, ValueEnum)]
enum DiffuseFlag {
    Perez,
    Isotropic,
}

fn by_month(text: &str) -> Result<[f64; 12], String> {
    let words = text.split([',', ';', ' ']).filter(|word| !word.is_empty());
    match words.map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[all]) => Ok([all; 12]),
        numbers => (numbers.ok().and_then(|numbers| numbers.try_into().ok()))
            .ok_or_else(|| "give one number, as in 2.5, or twelve with commas between them".to_owned()),
    }
}

impl IrradiationArgs {
    pub fn run(self, settings: &Settings) -> Result<Answer> {
        // The span is set once the terrain is open. All else is checked first, since an import can take long.
        let mut irradiation = self.without_span();
        irradiation.validate().map_err(Usage::from)?;
        let mut settings = settings.clone();
        irradiation.weather =
            self.weather.as_ref().map(|path| Weather::open(path, &self.weather_import())).transpose()?;
        if let Some(zone) = irradiation.weather.as_ref().map(Weather::timezone)
            && settings.set_default_timezone(zone)?
        {
            note(format_args!("days and times are in the weather's zone, {zone}; --timezone changes that"));
        }
        let place = &self.point.place;
        let inputs =
            Vec::from_iter(self.weather.iter().chain(self.albedo_file()).chain(&place.points).cloned());
        if place.at.is_some() || place.points.is_some() {
            return self.write_series(&settings, &inputs, irradiation);
        }
        self.map.write(&settings, &inputs, |site| {
            self.fit_to(site, &settings, &mut irradiation)?;
            Ok(if self.beam_factor {
                Measure::BeamFactor(irradiation)
            } else {
                Measure::Irradiation(irradiation)
            })
        })
    }

    fn albedo_number(&self) -> Option<f64> {
        self.albedo.as_ref()?.to_str()?.replace(',', ".").parse().ok()
    }

    fn albedo_file(&self) -> Option<&PathBuf> {
        self.albedo.as_ref().filter(|_| self.albedo_number().is_none())
    }

    fn weather_import(&self) -> WeatherImport {
        let mut import = WeatherImport::default();
        import.timezone.clone_from(&self.weather_timezone);
        import.stamps = self.weather_stamps.map(|stamps| match stamps {
            StampsFlag::Start => Stamps::Start,
            StampsFlag::Middle => Stamps::Middle,
            StampsFlag::End => Stamps::End,
        });
        import
    }

    fn without_span(&self) -> Irradiation {
        let mut all = Irradiation::new(Span::new(UNIX_EPOCH, UNIX_EPOCH + Duration::from_secs(1)));
        (all.per, all.method, all.components) = (self.sum.per(), self.sum.method(), self.components);
        all.linke = self.linke.unwrap_or(all.linke);
        all.albedo = self.albedo_number().unwrap_or(all.albedo);
        all.crown_transmittance = self.crown_transmittance.unwrap_or(all.crown_transmittance);
        all.diffuse = match self.diffuse {
            DiffuseFlag::Perez => Diffuse::Perez,
            DiffuseFlag::Isotropic => Diffuse::Isotropic,
        };
        if let Some(tilt_deg) = self.tilt {
            all.orientation = Orientation::Fixed { tilt_deg, facing_deg: self.facing.unwrap_or(180.0) };
        }
        all
    }

    /// Sets what depends on the terrain, and opens any raster of albedo.
    fn fit_to(&self, site: &mut Site, settings: &Settings, irradiation: &mut Irradiation) -> Result<()> {
        irradiation.span = settings.span(&site.terrain)?.context("--from is required")?;
        if let Some(tilt_deg) = self.tilt.filter(|&tilt_deg| tilt_deg > 0.0 && self.facing.is_none()) {
            let is_south = site
                .terrain
                .info()
                .centre_deg
                .or(site.sun.location_deg)
                .is_some_and(|[_, latitude]| latitude < 0.0);
            irradiation.orientation =
                Orientation::Fixed { tilt_deg, facing_deg: if is_south { 0.0 } else { 180.0 } };
            note(format_args!(
                "the receiver faces {}; --facing changes that",
                if is_south { "north" } else { "south" }
            ));
        }
        if let Some(path) = self.albedo_file() {
            let (cache, mut import) = (cache::of_user()?, Import::default());
            import.memory = Some(ALBEDO_BUDGET_BYTES);
            site.albedo = Some(with_progress("importing", || cache.open(&[path], &import, |_| {}))?);
        }
        Ok(())
    }

    fn write_series(
        &self,
        settings: &Settings,
        inputs: &[PathBuf],
        mut irradiation: Irradiation,
    ) -> Result<Answer> {
        let mut outputs = self.map.site.outputs(settings, inputs);
        let output = self.map.output.as_ref().map(|path| claim_text(path, &mut outputs)).transpose()?;
        let mut site = self.map.site.open(
            settings,
            &settings.scene()?,
            self.point.place.at.as_slice(),
            self.point.min_distance,
        )?;
        self.fit_to(&mut site, settings, &mut irradiation)?;
        let zone = DateTimeParser::new().parse_time_zone(&irradiation.span.timezone)?;
        // pandas reads a column as times only if it has one offset throughout. But a day must keep its date.
        let is_by_date = matches!(irradiation.per, Per::Day | Per::Month);
        let offset_of = |one: &Irradiance| {
            zone.to_offset(timestamp(if is_by_date { one.start } else { irradiation.span.from }))
        };
        let places = self.point.place.read(&site.terrain)?;
        places.write_table((SERIES_HEADER, output.as_ref()), "following the sun", |positions| {
            let series = site.irradiance(positions, &irradiation)?;
            let rows = series
                .points
                .iter()
                .map(|all| all.iter().map(|one| series_row(one, offset_of(one))).collect());
            let summary = places.names.is_none().then(|| summary_of(&series.points[0]));
            let notices = notices_of(&site, settings)?.chain(series.notices.clone());
            Ok((rows.collect(), notices.chain(summary).collect()))
        })?;
        Ok(Answer::Timed(irradiation.span.timezone))
    }
}

fn global_w_m2(one: &Irradiance) -> f64 {
    one.beam_w_m2 + one.diffuse_w_m2 + one.reflected_w_m2
}

fn loss(global: f64, unshaded: f64) -> f64 {
    if unshaded == 0.0 { 0.0 } else { 1.0 - global / unshaded }
}

fn series_row(one: &Irradiance, offset: Offset) -> String {
    let Irradiance {
        beam_w_m2: beam,
        diffuse_w_m2: sky,
        reflected_w_m2: ground,
        unshaded_w_m2: unshaded,
        ..
    } = *one;
    let cells =
        [global_w_m2(one), beam, sky + ground, sky, ground, unshaded].map(|value| number_cell(value, 2));
    let (time, loss) =
        (timestamp(one.start).display_with_offset(offset), number_cell(loss(global_w_m2(one), unshaded), 4));
    format!("{time},{},{loss}", cells.join(","))
}

fn summary_of(series: &[Irradiance]) -> String {
    let kwh = |value_of: fn(&Irradiance) -> f64| {
        let of_interval = |one: &Irradiance| {
            value_of(one) * one.end.duration_since(one.start).unwrap_or_default().as_secs_f64() / 3.6e6
        };
        series.iter().map(of_interval).filter(|kwh| !kwh.is_nan()).sum::<f64>()
    };
    let (global, unshaded) = (kwh(global_w_m2), kwh(|one| one.unshaded_w_m2));
    format!(
        "the point gets {} kWh/m², and loses {}% to shading",
        number_cell(global, 2),
        number_cell(100.0 * loss(global, unshaded), 1)
    )
}
