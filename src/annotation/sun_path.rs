//! The sun's path over one day, with a mark at each hour. The terrain hides it, so it shows where the sun
//! will rise and set over the real skyline.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};

use super::Projector;
use super::clock::LocalTime;
use super::queries::{DepthQueries, Projected};
use crate::geo::{Grid, Track, local_axes, refracted};
use crate::output::{Align, Canvas};
use crate::{Error, North, Result};

const STEP_PX: f64 = 3.0;
const MAX_STEPS: f64 = 200_000.0;
/// Where no terrain hides the path, it ends at this sine of the elevation.
const LOWEST: f64 = -0.015;
const GOLD: [u8; 3] = [255, 205, 70];

pub(super) struct DrawnSunPath {
    line: Vec<Option<Projected>>,
    hours: Vec<(Projected, String)>,
}

impl DrawnSunPath {
    pub fn new(
        day: &LocalTime,
        grid: &Grid,
        north: North,
        projector: &Projector,
        queries: &mut DepthQueries,
    ) -> Result<Self> {
        let eye = projector.eye().clamp(grid.area().0, grid.area().1);
        let place_deg = grid.lon_lat_deg(eye).unwrap_or(day.place_deg);
        let (mut track, to_local) = (Track::new(place_deg), local_axes(place_deg));
        let mut project = |unix_s: f64| -> Result<_> {
            let to_sun: DVec3 = grid.count_from(north, eye, refracted(to_local * track.at(unix_s)?));
            let is_near = projector.distance_outside_m([to_sun; 2], 4.0 * STEP_PX) == 0.0;
            Ok((to_sun.z > LOWEST && is_near).then(|| queries.of_sky(projector, to_sun)).flatten())
        };

        let out_of_range = |error: jiff::Error| Error::Invalid(error.to_string());
        let start = day.time.start_of_day().map_err(out_of_range)?;
        let [start_s, end_s] =
            [&start, &start.tomorrow().map_err(out_of_range)?].map(|time| time.timestamp().as_second());
        let steps = (TAU / (STEP_PX * projector.pixel_width())).clamp(360.0, MAX_STEPS) as u32;
        let time_at =
            |step: u32| start_s as f64 + (end_s - start_s) as f64 * f64::from(step) / f64::from(steps);
        let line = (0..=steps).map(|step| project(time_at(step))).collect::<Result<_>>()?;
        let mut hours = Vec::new();
        for unix_s in (start_s..end_s).step_by(3600) {
            let time = jiff::Timestamp::from_second(unix_s)
                .map_err(out_of_range)?
                .to_zoned_datetime(start.time_zone().clone());
            hours.extend(project(unix_s as f64)?.map(|mark| (mark, time.strftime("%-H:%M").to_string())));
        }
        Ok(Self { line, hours })
    }

    pub fn draw(
        &self,
        canvas: &mut Canvas,
        projector: &Projector,
        queries: &DepthQueries,
        depths_m: &[f32],
        scale: f64,
    ) {
        (canvas.halo, canvas.halo_px) = (Some([30, 30, 40, 70].into()), scale);
        for run in queries.visible_runs(projector, &self.line, depths_m) {
            canvas.line(run, 2.0 * scale, GOLD);
        }
        (canvas.halo, canvas.halo_px) = (Some([30, 30, 40, 130].into()), 1.5 * scale);
        let mut last_label = DVec2::MAX;
        for (mark, hour) in
            self.hours.iter().filter(|(mark, _)| queries.is_visible(*mark, depths_m) == Some(true))
        {
            canvas.dot(mark.pixel, 5.0 * scale, GOLD);
            if ((mark.pixel - last_label).abs() / scale).cmpgt(DVec2::new(56.0, 24.0)).any() {
                canvas.text(
                    hour,
                    mark.pixel - 22.0 * scale * DVec2::Y,
                    19.0 * scale,
                    Align::Centre,
                    [255; 3],
                );
                last_label = mark.pixel;
            }
        }
    }
}
