//! Plans a map: chooses the method for a measure, and prepares the bands, the legend and the notices.

use glam::DVec2;

use super::crowns::{MAX_EXACT_STEPS, merge_by_sky_cell};
use super::hours::SunPath;
use super::job::MapWork;
use super::overview::ChartLegend;
use super::schedule::Schedule;
use crate::error::check_range;
use crate::geo::system_time;
use crate::output::RasterBand;
use crate::{Error, Hours, Measure, Method, Per, Result, Site, Span, Sun};

/// The most bands that a TIFF can hold.
pub(super) const MAX_BANDS: usize = 65_535;
/// With more steps than this, horizons are much faster than rays.
const MAX_TRACED_STEPS: usize = 24;
/// Longer steps are subdivided. A step uses the sun at its middle, so a step of one day would count as 24
/// hours of sun.
const MAX_STEP_HOURS: f64 = 3.0;

pub(super) struct MapPlan {
    pub work: MapWork,
    pub bands: Vec<RasterBand>,
    pub legend: ChartLegend,
    /// An upper bound on the values of the first band.
    pub max_value: f32,
    pub notices: Vec<String>,
}

impl Site {
    pub(super) fn plan(&self, measure: &Measure) -> Result<MapPlan> {
        match measure {
            Measure::Shadow => self.plan_shadow(),
            Measure::Shadows(span) => self.plan_shadows(span),
            Measure::SunHours(hours) => self.plan_hours(hours),
            Measure::SkyView(azimuths) => plan_sky_view(*azimuths),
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
            bands: vec![RasterBand { name: time.map_or(angles, |time| time.to_string()), unit: "" }],
            legend: ChartLegend::of_share("Visible share of the sun's disc", caption, 1),
            max_value: 1.0,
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
        Ok(MapPlan {
            bands: steps
                .iter()
                .map(|step| RasterBand { name: schedule.format_time(step.start), unit: "" })
                .collect(),
            legend: ChartLegend::of_share(
                "Mean visible share of the sun's disc",
                schedule.caption(),
                suns.len(),
            ),
            work: MapWork::Shadows(suns),
            max_value: 1.0,
            notices,
        })
    }

    fn plan_hours(&self, hours: &Hours) -> Result<MapPlan> {
        let (mut schedule, place_deg) = (Schedule::new(&hours.span)?, self.place_deg()?);
        let mut periods = schedule.periods(hours.per)?;
        let step_hours = periods.iter().map(|period| period.steps[0].hours()).fold(0.0, f64::max);
        if step_hours > MAX_STEP_HOURS {
            let step = Span::new(hours.span.from, hours.span.to).step;
            let length = hours.span.to.duration_since(hours.span.from).unwrap_or_default();
            schedule = Schedule::new(&Span { step: step.max(length / (1 << 20)), ..hours.span.clone() })?;
            periods = schedule.periods(hours.per)?;
        }
        let sun_paths =
            periods.iter().map(|period| SunPath::new(period, place_deg)).collect::<Result<Vec<_>>>()?;
        let band_kinds = &[("", "h"), (" first light", "h"), (" last light", "h")]
            [..if hours.first_and_last { 3 } else { 1 }];
        let bands = Vec::from_iter(periods.iter().flat_map(|period| {
            band_kinds.iter().map(|(kind, unit)| RasterBand { name: format!("{}{kind}", period.name), unit })
        }));
        let max_value = periods[0].steps.iter().map(|step| step.hours()).sum::<f64>() as f32;
        let is_night = sun_paths.iter().all(|path| path.max_elevation_sine(place_deg) < 0.0);
        let night = "the sun stays below the horizon, so all is dark but what stands high enough to see it";
        let has_trees = self.terrain.objects.as_ref().is_some_and(|objects| objects.has_trees());
        let steps: usize = periods.iter().map(|period| period.steps.len()).sum();
        let auto_uses_rays = steps <= MAX_TRACED_STEPS || self.shadow_rays > 1;
        let is_traced = match hours.method {
            Method::Horizons if self.shadow_rays > 1 => {
                return Err(Error::Invalid(
                    "slices of the sun are traced by rays, not by horizons".to_owned(),
                ));
            }
            Method::Auto => auto_uses_rays,
            method => method == Method::Rays,
        };
        let (mut notices, has_times) = (Vec::from_iter(is_night.then_some(night)), hours.first_and_last);
        if has_trees && !is_traced {
            notices.push(
                "trees are traced by rays, so a map without them compares best if it has --method rays",
            );
            for (period, path) in
                periods.iter_mut().zip(&sun_paths).filter(|(period, _)| period.steps.len() > MAX_EXACT_STEPS)
            {
                period.steps = merge_by_sky_cell(&period.steps, path.suns(place_deg));
            }
        }
        if step_hours > MAX_STEP_HOURS {
            notices.push(
                "a step of over 3 hours cannot tell day from night, so shorter ones are taken; \
                 for a band each day give --per day",
            );
        } else if step_hours > 1.0 {
            notices.push(
                "each step counts as the moment at its middle, so steps of over an hour give rough sums",
            );
        }
        Ok(MapPlan {
            bands,
            legend: ChartLegend::of_hours(schedule.caption(), band_kinds.len()),
            max_value,
            notices: notices.into_iter().map(str::to_owned).collect(),
            work: if is_traced || has_trees {
                MapWork::TracedHours { periods, has_times }
            } else {
                MapWork::SweptHours { sun_paths, place_deg, has_times }
            },
        })
    }

    /// Returns the longitude and latitude at which the sun is computed for the terrain's centre.
    pub(super) fn place_deg(&self) -> Result<DVec2> {
        self.sun.central_place_deg(self.terrain.pyramid().grid())
    }
}

fn plan_sky_view(azimuths: u32) -> Result<MapPlan> {
    check_range("the number of azimuths", azimuths, 1..=3600)?;
    Ok(MapPlan {
        work: MapWork::SkyView(azimuths),
        bands: vec![RasterBand { name: "sky view".to_owned(), unit: "" }],
        legend: ChartLegend::of_sky_view(azimuths),
        max_value: 1.0,
        notices: Vec::new(),
    })
}
