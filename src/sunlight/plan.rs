//! Plans a map: chooses the method for a measure, and prepares the bands, the legend and the notices.

use glam::DVec2;

use super::energy::{EnergyBands, EnergyWork, SkyTimeline};
use super::hours::SunPath;
use super::job::MapWork;
use super::overview::ChartLegend;
use super::quantities;
use super::schedule::{Period, Schedule, unix_s};
use super::sky_cells::{MAX_EXACT_STEPS, sky_cells};
use super::viewshed::ViewshedWork;
use crate::error::check_range;
use crate::geo::system_time;
use crate::output::{RasterContents, RasterQuantity};
use crate::url::without_keys;
use crate::{Error, Hours, Irradiation, Measure, Method, Per, Result, Site, Span, Sun, Viewshed};

/// The most bands that a TIFF can hold.
pub(super) const MAX_BANDS: usize = 65_535;
/// With more steps than this, horizons are much faster than rays.
const MAX_TRACED_STEPS: usize = 24;

pub(super) struct MapPlan {
    pub work: MapWork,
    pub contents: RasterContents,
    pub legend: ChartLegend,
    /// An upper bound on the values of the first band, if they have one.
    pub max_value: Option<f32>,
    pub notices: Vec<String>,
}

impl Site {
    pub(super) fn plan(&self, measure: &Measure) -> Result<MapPlan> {
        let mut plan = match measure {
            Measure::Shadow => self.plan_shadow(),
            Measure::Shadows(span) => self.plan_shadows(span),
            Measure::SunHours(hours) => self.plan_hours(hours),
            Measure::SkyView(azimuths) => plan_sky_view(*azimuths, false),
            Measure::SkyViewOnSlope(azimuths) => plan_sky_view(*azimuths, true),
            Measure::Irradiation(settings) if settings.components => {
                self.plan_energy(settings, EnergyBands::Components)
            }
            Measure::Irradiation(settings) => self.plan_energy(settings, EnergyBands::Global),
            Measure::BeamFactor(settings) => self.plan_energy(settings, EnergyBands::BeamFactor),
            Measure::Viewshed(viewshed) => self.plan_viewshed(viewshed),
        }?;
        let name_of = |terrain: &crate::Terrain| {
            let names = terrain.provenance.inputs.iter().take(8).map(|input| without_keys(input));
            Vec::from_iter(names.filter_map(|path| Some(path.file_name()?.display().to_string()))).join(", ")
        };
        let sources = [
            ("terrain", Some(&self.terrain)),
            ("surround", self.surround.as_ref()),
            ("albedo_raster", self.albedo.as_ref()),
        ];
        let sources = sources.into_iter().filter_map(|(key, terrain)| Some((key, name_of(terrain?))));
        let own = [
            ("quantity", plan.contents.quantities[0].description.to_owned()),
            ("above_m", self.above_m.to_string()),
        ];
        plan.contents.parameters.extend(own.into_iter().chain(sources.filter(|(_, name)| !name.is_empty())));
        Ok(plan)
    }

    fn sun_parameters(&self) -> Vec<(&'static str, String)> {
        vec![
            ("sun_diameter_deg", self.sun.diameter_deg.to_string()),
            ("shadow_rays", self.shadow_rays.to_string()),
        ]
    }

    /// The contents of a map that has the same quantities for each period. `name_of` names a band from its
    /// period's name and the index of its quantity.
    fn contents_over(
        &self,
        (span, schedule, periods): (&Span, &Schedule, &[Period]),
        quantities: &[RasterQuantity],
        name_of: impl Fn(&str, usize) -> String,
    ) -> RasterContents {
        let times = [
            ("from", schedule.format_time(schedule.from)),
            ("to", schedule.format_time(schedule.to)),
            ("timezone", span.timezone.clone()),
            ("step_s", schedule.step.as_secs().to_string()),
        ];
        let names =
            periods.iter().flat_map(|period| (0..quantities.len()).map(|kind| name_of(&period.name, kind)));
        RasterContents {
            band_names: names.collect(),
            quantities: quantities.to_vec(),
            intervals_s: periods.iter().map(|period| period.bounds.map(unix_s)).collect(),
            parameters: [times.to_vec(), self.sun_parameters()].concat(),
        }
    }

    /// Whether each step of a sum gets its own rays.
    fn traces_each_step(&self, method: Method, periods: &[Period]) -> Result<bool> {
        let steps: usize = periods.iter().map(|period| period.steps.len()).sum();
        match method {
            Method::Horizons if self.shadow_rays > 1 => {
                Err(Error::Invalid("slices of the sun are traced by rays, not by horizons".to_owned()))
            }
            Method::Auto => Ok(steps <= MAX_TRACED_STEPS || self.shadow_rays > 1),
            method => Ok(method == Method::Rays),
        }
    }

    fn plan_shadow(&self) -> Result<MapPlan> {
        let [azimuth, elevation] = self.terrain.sun_angles_deg(&self.sun)?;
        let time = self.sun.time.and_then(|time| jiff::Timestamp::try_from(time).ok());
        let angles = format!("azimuth {azimuth:.2}, elevation {elevation:.2}");
        let caption = time.map_or(format!("Sun at {angles}"), |time| format!("{time}, sun at {angles}"));
        let night = "the sun is below the horizon, so all is dark but what stands high enough to see it";
        Ok(MapPlan {
            work: MapWork::Shadows(vec![self.sun]),
            contents: RasterContents {
                parameters: [vec![("sun", angles.clone())], self.sun_parameters()].concat(),
                intervals_s: Vec::from_iter(time.map(|time| [unix_s(time); 2])),
                ..one_band(&time.map_or(angles, |time| time.to_string()), quantities::SHADOW)
            },
            legend: ChartLegend::of_share("Visible share of the sun's disc", caption, 1),
            max_value: Some(1.0),
            notices: Vec::from_iter((elevation < 0.0).then(|| night.to_owned())),
        })
    }

    fn plan_shadows(&self, span: &Span) -> Result<MapPlan> {
        let schedule = Schedule::new(span)?;
        let steps = schedule.periods(Per::Span)?.remove(0).steps;
        if steps.len() > MAX_BANDS {
            return Err(Error::TooLarge(format!(
                "the span has {} steps, and a map {MAX_BANDS} bands at most",
                steps.len()
            )));
        }
        let sun_at = |time| Ok(Sun { time: Some(system_time(time)?), ..self.sun });
        let suns = steps.iter().map(|step| sun_at(step.start)).collect::<Result<Vec<_>>>()?;
        let angles = suns.iter().map(|sun| self.terrain.sun_angles_deg(sun)).collect::<Result<Vec<_>>>()?;
        let [first, last] = [0, suns.len() - 1].map(|n| format!("{:.2},{:.2}", angles[n][0], angles[n][1]));
        let mut notices = vec![format!(
            "the sun's azimuth and elevation at the terrain's centre go from {first} to {last}"
        )];
        if let count @ 1.. = angles.iter().filter(|[_, elevation]| *elevation < 0.0).count() {
            notices.push(format!("the sun is below the horizon in {count} of the {} bands", suns.len()));
        }
        let instant =
            |start| Period { name: schedule.format_time(start), bounds: [start; 2], steps: Vec::new() };
        let instants = Vec::from_iter(steps.iter().map(|step| instant(step.start)));
        Ok(MapPlan {
            contents: self.contents_over((span, &schedule, &instants), &[quantities::SHADOW], |name, _| {
                name.to_owned()
            }),
            legend: ChartLegend::of_share(
                "Mean visible share of the sun's disc",
                schedule.caption(),
                suns.len(),
            ),
            work: MapWork::Shadows(suns),
            max_value: Some(1.0),
            notices,
        })
    }

    fn plan_hours(&self, hours: &Hours) -> Result<MapPlan> {
        let (schedule, place_deg) = (Schedule::for_sums(&hours.span)?, self.place_deg()?);
        let (mut periods, has_times) = (schedule.periods(hours.per)?, hours.first_and_last);
        let sun_paths =
            periods.iter().map(|period| SunPath::new(period, place_deg)).collect::<Result<Vec<_>>>()?;
        let quantities = &quantities::SUN_HOURS[..if has_times { 3 } else { 1 }];
        let name_of =
            |period: &str, kind: usize| format!("{period}{}", ["", " first light", " last light"][kind]);
        let mut contents = self.contents_over((&hours.span, &schedule, &periods), quantities, name_of);
        let max_value = periods[0].steps.iter().map(|step| step.hours()).sum::<f64>() as f32;
        let is_night = sun_paths.iter().all(|path| path.max_elevation_sine(place_deg) < 0.0);
        let night = "the sun stays below the horizon, so all is dark but what stands high enough to see it";
        let (mut notices, mut is_traced) =
            (Vec::from_iter(is_night.then_some(night)), self.traces_each_step(hours.method, &periods)?);
        if self.terrain.has_trees() && !is_traced {
            notices.push(
                "trees are traced by rays, so a map without them compares best if it has --method rays",
            );
            for (period, path) in
                periods.iter_mut().zip(&sun_paths).filter(|(period, _)| period.steps.len() > MAX_EXACT_STEPS)
            {
                let cells = sky_cells(&period.steps, &Vec::from_iter(path.suns(place_deg)), |_| ());
                period.steps = cells.into_iter().map(|(step, _)| step).collect();
            }
            is_traced = true;
        }
        contents.parameters.push(method_parameter(is_traced));
        Ok(MapPlan {
            contents,
            legend: ChartLegend::of_sum("Hours of direct sun", schedule.caption(), quantities.len()),
            max_value: Some(max_value),
            notices: notices.into_iter().map(str::to_owned).chain(schedule.step_notice()).collect(),
            work: if is_traced {
                MapWork::TracedHours { periods, has_times }
            } else {
                MapWork::SweptHours { sun_paths, place_deg, has_times }
            },
        })
    }

    fn plan_energy(&self, settings: &Irradiation, bands: EnergyBands) -> Result<MapPlan> {
        let schedule = Schedule::for_sums(&settings.span)?;
        let mut timeline = SkyTimeline::new(self, settings, &schedule, Some(settings.per))?;
        let traces_each_step = self.traces_each_step(settings.method, &timeline.periods)?;
        if settings.method != Method::Rays {
            timeline.merge_steps()?;
        }
        let quantities = match bands {
            EnergyBands::Global => &quantities::ENERGY[..1],
            EnergyBands::Components => &quantities::ENERGY[..],
            EnergyBands::BeamFactor => &[quantities::BEAM_FACTOR],
        };
        let name_of = |period: &str, kind: usize| match (settings.per, bands) {
            (Per::Span, _) => quantities[kind].name.to_owned(),
            (_, EnergyBands::Components) => format!("{period} {}", quantities[kind].name),
            _ => period.to_owned(),
        };
        let mut contents =
            self.contents_over((&settings.span, &schedule, &timeline.periods), quantities, name_of);
        let is_traced = traces_each_step || self.terrain.has_trees();
        contents.parameters.extend(settings.parameters().into_iter().chain([method_parameter(is_traced)]));
        let sky = if settings.weather.is_some() { "with measured weather" } else { "under a clear sky" };
        let caption = format!("{}, {sky}, {}", schedule.caption(), settings.orientation.describe());
        let mut notices = std::mem::take(&mut timeline.notices);
        notices.extend(schedule.step_notice().into_iter().chain(self.albedo_notice(settings.albedo)?));
        Ok(MapPlan {
            legend: match bands {
                EnergyBands::BeamFactor => {
                    ChartLegend::of_mean("Mean beam factor", caption, timeline.periods.len())
                }
                _ => ChartLegend::of_sum("Solar energy, kWh/m²", caption, quantities.len()),
            },
            work: MapWork::Energy(Box::new(EnergyWork::new(self, settings, timeline, bands, is_traced)?)),
            contents,
            max_value: None,
            notices,
        })
    }

    fn plan_viewshed(&self, viewshed: &Viewshed) -> Result<MapPlan> {
        let (work, count) = (ViewshedWork::new(self, viewshed)?, viewshed.eyes.len());
        let eyes = if count == 1 { viewshed.eyes[0].to_string() } else { format!("{count} places") };
        let caption =
            format!("From {} m above {eyes}, to {} m above the ground", viewshed.eye_above_m, self.above_m);
        let parameters = vec![
            ("eyes", eyes),
            ("eye_above_m", viewshed.eye_above_m.to_string()),
            ("range_m", viewshed.range_m.map_or("none".to_owned(), |range_m| range_m.to_string())),
            ("refraction", viewshed.refraction.to_string()),
        ];
        Ok(MapPlan {
            work: MapWork::Viewshed(work),
            contents: RasterContents { parameters, ..one_band("viewshed", quantities::VIEWSHED) },
            legend: ChartLegend::of_mean(
                if count == 1 { "Seen (1) or hidden (0)" } else { "Eyes that see it" },
                caption,
                1,
            ),
            max_value: Some(count as f32),
            notices: Vec::new(),
        })
    }

    /// Returns the longitude and latitude at which the sun is computed for the terrain's centre.
    pub(super) fn place_deg(&self) -> Result<DVec2> {
        self.sun.central_place_deg(self.terrain.pyramid().grid())
    }
}

fn one_band(name: &str, quantity: RasterQuantity) -> RasterContents {
    RasterContents {
        band_names: vec![name.to_owned()],
        quantities: vec![quantity],
        ..RasterContents::default()
    }
}

fn method_parameter(is_traced: bool) -> (&'static str, String) {
    ("method", if is_traced { "rays" } else { "horizons" }.to_owned())
}

fn plan_sky_view(azimuths: u32, is_on_slope: bool) -> Result<MapPlan> {
    check_range("the number of azimuths", azimuths, 1..=3600)?;
    let (title, quantity) = if is_on_slope {
        ("Sky view on the slope", quantities::SKY_VIEW_ON_SLOPE)
    } else {
        ("Sky view", quantities::SKY_VIEW)
    };
    Ok(MapPlan {
        work: MapWork::SkyView { azimuths, is_on_slope },
        contents: RasterContents {
            parameters: vec![("azimuths", azimuths.to_string())],
            ..one_band("sky view", quantity)
        },
        legend: ChartLegend::of_mean(title, format!("From {azimuths} azimuths"), 1),
        max_value: Some(1.0),
        notices: Vec::new(),
    })
}
