//! Checks that a weather file suits a site and a span: its gaps, its station's place and its clock.

use glam::{DVec2, DVec3, Vec3Swizzles};
use jiff::Timestamp;

use crate::geo::local_axes;
use crate::sunlight::schedule::{Schedule, Step};
use crate::weather::WeatherInterval;
use crate::{Error, Result, Weather};

const EARTH_RADIUS_KM: f64 = 6371.0;
const MAX_STATION_KM: f64 = 50.0;
/// If gaps take more of the daylight than this, no sum is worth giving.
const MAX_MISSING_SHARE: f64 = 0.1;
/// How far the light's middle may be from noon. Clouds can move it far on single days, and little over
/// `MANY_DAYS`.
const MAX_LAG_HOURS: [f64; 2] = [2.5, 0.65];
const MANY_DAYS: f64 = 20.0;
/// How far the sum of beam and diffuse may be from the global irradiance, as a share of that.
const MAX_MISMATCH: f64 = 0.1;

pub(super) struct WeatherChecks {
    place_deg: DVec2,
    has_global_alone: bool,
    hours: f64,
    daylight_hours: f64,
    missing_hours: f64,
    first_missing: Option<Timestamp>,
    /// Sums of the direction to the sun, weighted by the measured light and by the sine of its elevation.
    toward_light: DVec3,
    toward_noon: DVec3,
    /// The light on level ground in Wh/m², as measured whole, and as the sum of beam and diffuse.
    global: f64,
    sum_of_parts: f64,
}

impl WeatherChecks {
    pub fn new(place_deg: DVec2, intervals: &[WeatherInterval]) -> Self {
        let mut values = intervals.iter().filter_map(|interval| interval.ghi_dni_dhi);
        Self {
            place_deg,
            has_global_alone: values.any(|[ghi, dni, dhi]| ghi > 0.0 && dni.is_nan() && dhi.is_nan()),
            hours: 0.0,
            daylight_hours: 0.0,
            missing_hours: 0.0,
            first_missing: None,
            toward_light: DVec3::ZERO,
            toward_noon: DVec3::ZERO,
            global: 0.0,
            sum_of_parts: 0.0,
        }
    }

    /// `to_sun` is east, north and up. `ghi_dni_dhi` is complete, or `None` in a gap.
    pub fn add(&mut self, step: &Step, to_sun: DVec3, ghi_dni_dhi: Option<[f32; 3]>) {
        let daylight_hours = if to_sun.z > 0.0 { step.hours() } else { 0.0 };
        self.hours += step.hours();
        self.daylight_hours += daylight_hours;
        if let Some([ghi, dni, dhi]) = ghi_dni_dhi.map(|values| values.map(f64::from)) {
            self.global += step.hours() * ghi;
            self.sum_of_parts += step.hours() * (dni * to_sun.z.max(0.0) + dhi);
            self.toward_light += to_sun * step.hours() * ghi;
            self.toward_noon += to_sun * daylight_hours * to_sun.z;
        } else if daylight_hours > 0.0 {
            self.missing_hours += daylight_hours;
            self.first_missing.get_or_insert(step.start);
        }
    }

    /// Returns the notices, or an error if too much is missing.
    pub fn finish(&self, weather: &Weather, schedule: &Schedule) -> Result<Vec<String>> {
        let missing_share = self.missing_hours / self.daylight_hours;
        let gaps = self.first_missing.map(|first| {
            let (hours, percent, first) = (self.missing_hours, 100.0 * missing_share, schedule.format_time(first));
            format!("it has no values for {hours:.1} hours of the span's daylight ({percent:.1}%), the first at {first}")
        });
        if let Some(gaps) = gaps.as_ref().filter(|_| missing_share > MAX_MISSING_SHARE) {
            return Err(Error::read(
                weather.path(),
                format!("{gaps}; it runs {}", weather.records().extent()),
            ));
        }
        let up = |place_deg| local_axes(place_deg).row(2);
        let station_km = weather
            .place_deg()
            .map(|station| EARTH_RADIUS_KM * up(station).angle_between(up(self.place_deg)));
        let split = "where it has global irradiance alone, Erbs's model splits that into beam and diffuse";
        let notices = [
            gaps.map(|gaps| format!("{gaps}; they count as dark")),
            (station_km.filter(|&km| km > MAX_STATION_KM))
                .map(|km| format!("its station is {km:.0} km from the terrain")),
            self.has_global_alone.then(|| split.to_owned()),
            self.lag_notice(),
((self.sum_of_parts / self.global - 1.0).abs() > MAX_MISMATCH).then(|| {
let [parts, global] = [self.sum_of_parts, self.global].map(|wh| wh / 1000.0);
format!("its dni and dhi, which are used, give level ground {parts:.2} kWh/m², but its ghi gives {global:.2}")
}),
        ];
        Ok(notices
            .into_iter()
            .flatten()
            .map(|notice| format!("{}: {notice}", weather.path().display()))
            .collect())
    }

    /// A wrong zone, or a wrong meaning of the stamps, moves the light away from the sun's noon.
    fn lag_notice(&self) -> Option<String> {
        let about_axis = |sum: DVec3| (local_axes(self.place_deg).transpose() * sum).xy().try_normalize();
        let lag_hours =
            about_axis(self.toward_light)?.angle_to(about_axis(self.toward_noon)?).to_degrees() / 15.0;
        (lag_hours.abs() > MAX_LAG_HOURS[usize::from(self.hours >= 24.0 * MANY_DAYS)]).then(|| {
            format!(
                "its light comes {:.1} hours {} than the terrain's sun; check --weather-timezone and --weather-stamps",
                lag_hours.abs(),
                if lag_hours > 0.0 { "later" } else { "earlier" }
            )
        })
    }
}
