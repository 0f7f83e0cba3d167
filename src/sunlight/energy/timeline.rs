//! Gives each step of a span its sun and its sky.

use glam::DVec2;
use jiff::Timestamp;

use super::clear_sky::{SunElevation, extraterrestrial_w_m2};
use super::decomposition::complete;
use super::step_sky::{SkyEnergy, StepSky};
use super::weather_checks::WeatherChecks;
use crate::geo::{Track, local_axes, refracted};
use crate::monitor::checkpoint;
use crate::sunlight::hours::SunPath;
use crate::sunlight::schedule::{MAX_STEPS, Period, Schedule, Step, unix_s};
use crate::sunlight::sky_cells::{MAX_EXACT_STEPS, sky_cells};
use crate::weather::WeatherInterval;
use crate::{Error, Irradiation, Per, Result, Site};

/// The sun's mean elevation over an interval of the weather is that at this many moments.
const MOMENTS_PER_INTERVAL: usize = 12;

pub(in crate::sunlight) struct SkyTimeline {
    pub periods: Vec<Period>,
    pub(super) sun_paths: Vec<SunPath>,
    /// For each period, those of its steps.
    pub(super) lights: Vec<Vec<StepLight>>,
    pub(super) place_deg: DVec2,
    pub notices: Vec<String>,
}

#[derive(Clone, Copy)]
pub(super) struct StepLight {
    pub sky: StepSky,
    /// The share of the light that trees do not stop.
    pub transmittance: f32,
}

impl StepLight {
    /// The share of the light that is followed through the scene with its trees, or through that without.
    pub fn share(&self, is_treeless: bool) -> f32 {
        if is_treeless { self.transmittance } else { 1.0 - self.transmittance }
    }
}

impl SkyTimeline {
    /// With `per` as `None`, each interval of the weather is a period, or else each hour.
    pub fn new(site: &Site, settings: &Irradiation, schedule: &Schedule, per: Option<Per>) -> Result<Self> {
        settings.validate()?;
        let (place_deg, mut notices) = (site.place_deg()?, Vec::new());
        let mut periods = schedule.periods(per.unwrap_or(Per::Hour))?;
        let mut intervals = Vec::new();
        if let Some(weather) = &settings.weather {
            let notice;
            (intervals, notice) = weather.records().intervals(schedule.from, schedule.to)?;
            notices.extend(
                weather.notices().chain(notice.map(|text| format!("{}: {text}", weather.path().display()))),
            );
            if per.is_none() {
                let within =
                    intervals.iter().map(|one| [one.start.max(schedule.from), one.end.min(schedule.to)]);
                periods = within
                    .filter(|[start, end]| start < end)
                    .map(|ends| schedule.period(ends, Per::Hour))
                    .collect();
            }
            restart_steps(&mut periods, &intervals, schedule)?;
        }
        let sun_paths =
            periods.iter().map(|period| SunPath::new(period, place_deg)).collect::<Result<Vec<_>>>()?;
        let mut checks = WeatherChecks::new(place_deg, &intervals);
        complete_all(&mut intervals, place_deg)?;

        let has_trees = site.terrain.has_trees();
        let mut light_of = |step: &Step, to_sun| {
            let (date, sine) = (schedule.zone.to_datetime(step.middle()).date(), refracted(to_sun).z);
            let (month, to_kwh) = (date.month() as usize - 1, step.hours() / 1000.0);
            let extraterrestrial = extraterrestrial_w_m2(date.day_of_year());
            let sky = match intervals.get(intervals.partition_point(|interval| interval.end <= step.start)) {
                None => StepSky::Clear {
                    linke: settings.linke[month] as f32,
                    diffuse: settings.diffuse,
                    extraterrestrial_kwh_m2: (extraterrestrial * to_kwh) as f32,
                },
                Some(WeatherInterval { ghi_dni_dhi, .. }) => {
                    checks.add(step, to_sun, *ghi_dni_dhi);
                    let sun = SunElevation::new(sine);
                    match ghi_dni_dhi.or((sine <= 0.0).then_some([0.0; 3])) {
                        Some(values) => StepSky::Measured(
                            SkyEnergy::new(values, extraterrestrial as f32, sun, settings.diffuse)
                                .times(to_kwh as f32),
                        ),
                        None => StepSky::Missing,
                    }
                }
            };
            StepLight {
                sky,
                transmittance: if has_trees { settings.crown_transmittance[month] as f32 } else { 0.0 },
            }
        };
        let lights = (periods.iter().zip(&sun_paths))
            .map(|(period, path)| {
                period.steps.iter().zip(path.suns(place_deg)).map(|(step, sun)| light_of(step, sun)).collect()
            })
            .collect();
        if let Some(weather) = &settings.weather {
            notices.extend(checks.finish(weather, schedule)?);
        }
        let unused = "there are no trees, so the crowns' transmittance changes nothing";
        notices.extend((!has_trees && settings.crown_transmittance != [0.0; 12]).then(|| unused.to_owned()));
        Ok(Self { periods, sun_paths, lights, place_deg, notices })
    }

    /// In each long period, merges the steps whose suns are in one sky cell.
    pub fn merge_steps(&mut self) -> Result<()> {
        for ((period, path), lights) in self.periods.iter_mut().zip(&mut self.sun_paths).zip(&mut self.lights)
        {
            if period.steps.len() <= MAX_EXACT_STEPS {
                continue;
            }
            let kind = |n: usize| {
                let linke = if let StepSky::Clear { linke, .. } = lights[n].sky { linke } else { 0.0 };
                [linke, lights[n].transmittance].map(f32::to_bits)
            };
            let cells = sky_cells(&period.steps, &Vec::from_iter(path.suns(self.place_deg)), kind);
            let merged = |members: &[usize]| StepLight {
                sky: members.iter().map(|&n| lights[n].sky).fold(StepSky::Missing, StepSky::merged),
                ..lights[members[0]]
            };
            *lights = cells.iter().map(|(_, members)| merged(members)).collect();
            period.steps = cells.into_iter().map(|(step, _)| step).collect();
            *path = SunPath::new(period, self.place_deg)?;
        }
        Ok(())
    }

    /// Whether any light passes through trees.
    pub(super) fn has_translucent_crowns(&self) -> bool {
        self.lights.iter().flatten().any(|light| light.transmittance > 0.0)
    }
}

/// Restarts the periods' steps with each interval, so that no step has two kinds of weather.
fn restart_steps(periods: &mut [Period], intervals: &[WeatherInterval], schedule: &Schedule) -> Result<()> {
    let mut count = 0;
    for Period { bounds: [start, end], steps, .. } in periods {
        let later = &intervals[intervals.partition_point(|interval| interval.end <= *start)..];
        let own = later.iter().take_while(|interval| interval.start < *end);
        *steps = own.flat_map(|one| schedule.steps(one.start.max(*start), one.end.min(*end))).collect();
        count += steps.len();
        if count > MAX_STEPS {
            return Err(Error::TooLarge(format!(
                "with this weather the span has over {MAX_STEPS} steps: shorten it"
            )));
        }
    }
    Ok(())
}

/// Derives the values that the intervals lack.
fn complete_all(intervals: &mut [WeatherInterval], place_deg: DVec2) -> Result<()> {
    let (mut track, axes) = (Track::new(place_deg), local_axes(place_deg));
    for WeatherInterval { start, end, ghi_dni_dhi } in intervals {
        let Some(values) = ghi_dni_dhi.as_mut().filter(|values| values.iter().any(|value| value.is_nan()))
        else {
            continue;
        };
        checkpoint()?;
        let (length_s, mut sum) = (unix_s(*end) - unix_s(*start), 0.0);
        let moments = MOMENTS_PER_INTERVAL.min((length_s / 60.0).ceil() as usize);
        for moment in 0..moments {
            let time_s = unix_s(*start) + length_s * (moment as f64 + 0.5) / moments as f64;
            sum += refracted(axes * track.at(time_s)?).z.max(0.0);
        }
        *values = complete(
            *values,
            (sum / moments as f64) as f32,
            extraterrestrial_w_m2(day_of_year(*start)) as f32,
        );
    }
    Ok(())
}

fn day_of_year(time: Timestamp) -> i16 {
    jiff::tz::Offset::UTC.to_datetime(time).day_of_year()
}
