//! The irradiance at single points, interval by interval.

use std::time::SystemTime;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::step_sky::{ReceivedEnergy, StepSky, open_sky_view};
use super::timeline::SkyTimeline;
use crate::geo::{angles_deg, bearing, local_axes, refracted, system_time};
use crate::gpu::uniforms::Bearing;
use crate::monitor::reporter;
use crate::sunlight::crowns::{
    ELEVATION_ZONES, bearing_to_sun, hidden_in_zone, raised_horizon, zone_bearing,
};
use crate::sunlight::ground::Ground;
use crate::sunlight::horizon::PointTracer;
use crate::sunlight::hours::share_above;
use crate::sunlight::schedule::Schedule;
use crate::sunlight::sky_view::sky_in_azimuth;
use crate::{Horizon, Irradiation, North, Per, Position, Result, Site};

/// One azimuth every 0.25°, which is half the sun's width.
const AZIMUTHS: u32 = 1440;
/// A sun lower than the horizon's lowest point by this sine is not looked at again.
const NIGHT_MARGIN: f64 = 0.03;

/// The mean irradiance on a receiver over one interval, in W/m². It is NaN for an interval of daylight that
/// the weather lacks. In a longer period, such a gap counts as dark.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "plane of array", alias = "POA")]
pub struct Irradiance {
    /// When the interval begins.
    pub start: SystemTime,
    /// When it ends.
    pub end: SystemTime,
    /// The light straight from the sun.
    pub beam_w_m2: f64,
    /// The light from the sky.
    pub diffuse_w_m2: f64,
    /// The light from the surroundings.
    pub reflected_w_m2: f64,
    /// The sum of the three if the receiver stood on an open plain.
    pub unshaded_w_m2: f64,
}

/// The irradiance at some points over a span of time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct IrradianceSeries {
    /// For each point, its intervals in time order.
    pub points: Vec<Vec<Irradiance>>,
    /// One-line notices for the user, such as those about the weather.
    pub notices: Vec<String>,
}

/// A point's receiver, and what it sees in one scene.
struct PointReceiver {
    normal: Vec3,
    height_m: f32,
    albedo: f32,
    sky_view: f32,
    /// For each step, the direction to the sun and the share of it that is seen.
    suns: Vec<(DVec3, f32)>,
}

impl Site {
    /// Returns the irradiance at each of `positions`. With [`Per::Span`], there is a value for each interval
    /// of the weather, or else for each hour.
    pub fn irradiance(&self, positions: &[Position], settings: &Irradiation) -> Result<IrradianceSeries> {
        let site = Self { north: North::True, ..self.clone() };
        let (ground, schedule) = (site.ground_under(positions)?, Schedule::for_sums(&settings.span)?);
        let per = Some(settings.per).filter(|&per| per != Per::Span);
        let mut timeline = SkyTimeline::new(&site, settings, &schedule, per)?;
        let mut notices = std::mem::take(&mut timeline.notices);
        notices.extend(schedule.step_notice().into_iter().chain(site.albedo_notice(settings.albedo)?));
        let treeless = timeline.has_translucent_crowns().then(|| Ground::treeless(&site)).transpose()?;
        let scenes =
            [(&site, &ground)].into_iter().chain(treeless.iter().map(|(site, ground)| (site, ground)));
        let mut tracers = scenes
            .map(|(site, ground)| PointTracer::new(site, ground, positions))
            .collect::<Result<Vec<_>>>()?;
        notices.extend(tracers[0].notices.iter().cloned());

        let (mut points, mut on_progress) = (Vec::new(), reporter(|_| {}));
        for &position in positions {
            let receivers =
                tracers.iter_mut().map(|tracer| PointReceiver::new(tracer, position, settings, &timeline));
            points.push(intervals_of(
                &receivers.collect::<Result<Vec<_>>>()?,
                &timeline,
                site.sun_radius_rad(),
                per.is_none(),
            )?);
            on_progress(points.len() as f64 / positions.len() as f64)?;
        }
        Ok(IrradianceSeries { points, notices })
    }
}

/// The share of the sun's disc that is above a horizon.
fn visibility(to_sun: DVec3, horizon_rad: f64, radius_rad: f64) -> f32 {
    match (horizon_rad - to_sun.z.asin()) / radius_rad.max(1e-9) {
        1.0.. => 0.0,
        cut => share_above(cut as f32),
    }
}

impl PointReceiver {
    fn new(
        tracer: &mut PointTracer<'_>,
        position: Position,
        settings: &Irradiation,
        timeline: &SkyTimeline,
    ) -> Result<Self> {
        let (site, ground, horizon) = (tracer.site, tracer.ground, tracer.horizon(position, AZIMUTHS)?);
        let (own, radius_rad) = (horizon.patch.0.as_dvec2() + horizon.patch.1, site.sun_radius_rad());
        let point = own + ground.offset.as_dvec2();
        let (normal, basis) =
            (settings.orientation.normal_at(ground, point)?, ground.grid().basis(point, North::True));
        let axes = local_axes(horizon.place_deg.unwrap_or(timeline.place_deg));
        let night = ground.lowest_horizon(site.above_m) - radius_rad - NIGHT_MARGIN;
        let observe = |to_sun: DVec3| match axes * to_sun {
            to_sun if to_sun.z < night => (to_sun, 0.0),
            to_sun => {
                let to_sun = refracted(to_sun);
                (
                    to_sun,
                    visibility(
                        to_sun,
                        horizon.elevation_deg_at(angles_deg(to_sun)[0]).to_radians(),
                        radius_rad,
                    ),
                )
            }
        };
        let mut suns: Vec<_> =
            timeline.sun_paths.par_iter().flat_map_iter(|path| path.earth_fixed().map(observe)).collect();
        let mut slopes =
            Vec::from_iter(horizon.elevations_deg().iter().map(|angle| angle.to_radians().tan() as f32));
        if ground.has_trees() {
            let mut shaded =
                Vec::from_iter(suns.iter_mut().filter(|(to_sun, seen)| *seen < 1.0 && to_sun.z >= night));
            let rays = shaded
                .iter()
                .map(|(to_sun, _)| bearing_to_sun(basis, angles_deg(*to_sun), radius_rad.to_degrees()));
            let rays = Vec::from_iter(rays);
            for (((to_sun, seen), slope), ray) in
                shaded.iter_mut().zip(tracer.slopes(&horizon, &rays)?).zip(&rays)
            {
                *seen = if slope < ray.max_slope {
                    visibility(*to_sun, f64::from(slope).atan(), radius_rad)
                } else {
                    0.0
                };
            }
            slopes = slopes_among_trees(tracer, &horizon, basis)?;
        }
        let sky = horizon
            .azimuths_deg()
            .zip(slopes)
            .map(|(azimuth, slope)| sky_in_azimuth(normal, bearing(azimuth).as_vec2(), slope));
        Ok(Self {
            normal,
            height_m: (ground.pyramid().bare().height_m(0, point)?.unwrap_or(0.0) + site.above_m) as f32,
            albedo: site.albedo_at(own, settings.albedo)?,
            sky_view: (sky.map(f64::from).sum::<f64>() / f64::from(AZIMUTHS)) as f32,
            suns,
        })
    }
}

/// For each azimuth, the slope of a wall that would hide as much sky as the trees and the ground do.
fn slopes_among_trees(
    tracer: &mut PointTracer<'_>,
    horizon: &Horizon,
    basis: glam::DMat2,
) -> Result<Vec<f32>> {
    let zones_of = |azimuth_deg| {
        (0..ELEVATION_ZONES).map(move |zone| {
            zone_bearing(Bearing::above(basis * bearing(azimuth_deg), 0.0), azimuth_deg, zone)
        })
    };
    let zones = Vec::from_iter(horizon.azimuths_deg().flat_map(zones_of));
    let hidden = zones
        .iter()
        .zip(tracer.slopes(horizon, &zones)?)
        .map(|(zone, slope)| hidden_in_zone(zone, 0.0, slope));
    Ok(Vec::from_iter(hidden)
        .chunks(ELEVATION_ZONES)
        .map(|hidden| raised_horizon(0.0, hidden.iter().sum()))
        .collect())
}

/// `receivers` has the one in the whole scene, and then any in the scene without trees.
fn intervals_of(
    receivers: &[PointReceiver],
    timeline: &SkyTimeline,
    radius_rad: f64,
    shows_gaps: bool,
) -> Result<Vec<Irradiance>> {
    let PointReceiver { normal, height_m, albedo, .. } = receivers[0];
    let firsts =
        timeline.lights.iter().scan(0, |next, lights| Some(std::mem::replace(next, *next + lights.len())));
    let periods = timeline.periods.par_iter().zip(&timeline.lights).zip(Vec::from_iter(firsts));
    let intervals = periods.map(|((period, lights), first)| {
        let (mut total, mut unshaded) = (ReceivedEnergy::default(), 0.0);
        for (n, light) in (first..).zip(lights) {
            let to_sun = receivers[0].suns[n].0;
            let ([sky], cosine) =
                (light.sky.energy_at(to_sun.z, [height_m]), normal.dot(to_sun.as_vec3()).max(0.0));
            let received = |share: f32, seen: f32, sky_view| {
                let sky = sky.times(share);
                sky.received(
                    [sky.beam, sky.circumsolar].map(|light| light * cosine * seen),
                    normal,
                    sky_view,
                    albedo,
                )
            };
            for (scene, receiver) in receivers.iter().enumerate() {
                total.add(received(light.share(scene > 0), receiver.suns[n].1, receiver.sky_view));
            }
            unshaded += received(1.0, visibility(to_sun, 0.0, radius_rad), open_sky_view(normal)).global();
        }
        let ([start, end], has_gap) =
            (period.bounds, shows_gaps && lights.iter().any(|light| matches!(light.sky, StepSky::Missing)));
        let to_w = if has_gap { f64::NAN } else { 3.6e6 / end.duration_since(start).as_secs_f64() };
        let [beam_w_m2, diffuse_w_m2, reflected_w_m2, unshaded_w_m2] =
            [total.beam, total.diffuse, total.reflected, unshaded].map(|kwh| to_w * f64::from(kwh));
        let (start, end) = (system_time(start)?, system_time(end)?);
        Ok(Irradiance { start, end, beam_w_m2, diffuse_w_m2, reflected_w_m2, unshaded_w_m2 })
    });
    intervals.collect()
}
