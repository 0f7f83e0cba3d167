//! When one point is lit: the sun followed across its horizon.

use std::time::SystemTime;

use glam::DVec2;
use jiff::{SignedDuration, Timestamp};

use super::ground::Ground;
use super::rays::MapTracer;
use super::schedule::{Schedule, system_time, unix_s};
use crate::geo::{Track, angles_deg, bearing, local_axes, refracted, slice};
use crate::gpu::uniforms::Bearing;
use crate::{Error, Horizon, North, Per, Position, Result, Site, Span};

/// One every 0.05°, which the sun crosses in about ten seconds.
const AZIMUTHS: u32 = 7200;
const LEAST_STEP_S: f64 = 5.0;
/// The sun never moves faster.
const DEG_PER_S: f64 = 360.5 / 86_400.0;
/// The horizon's extremes are kept for this many degrees either side of each azimuth.
const SECTOR_DEG: i32 = 2;
/// Refraction sets in at once, with this much.
const REFRACTION_DEG: f64 = 0.7;
const MOST_DAYS: i64 = 36_600;
/// Among trees there is a ray for each of these, and then one for each second between two that differ.
const TRACED_STEP: SignedDuration = SignedDuration::from_secs(15);
const DAYS_TRACED_AT_ONCE: usize = 8;
const MOST_RAYS_AT_ONCE: usize = 32_768;

/// A stretch of one day in which a point sees any of the sun's disc.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spell {
    /// To the second.
    pub start: SystemTime,
    /// When the light goes, or the day or the span ends.
    pub end: SystemTime,
    /// The sun's, from true north.
    pub start_azimuth_deg: f64,
    /// Likewise.
    pub end_azimuth_deg: f64,
}

impl Site {
    /// The spells of sun at `position` over up to a century, in order. The span's step plays no part.
    /// Also returns the horizon that they were found on.
    pub fn spells(&self, position: Position, span: &Span) -> Result<(Vec<Spell>, Horizon)> {
        let (schedule, central_deg) = (Schedule::new(span)?, self.place_deg()?);
        if schedule.to.duration_since(schedule.from).as_hours() > 24 * MOST_DAYS {
            return Err(Error::TooLarge("the span is over a century, which is the limit".to_owned()));
        }
        let horizon = Self { north: North::True, ..self.clone() }.horizon(position, AZIMUTHS)?;
        let mut watch = Watch::new(self, &horizon, horizon.place_deg.unwrap_or(central_deg));
        let (mut spells, mut days, ground) = (Vec::new(), vec![schedule.from], Ground::of(self)?);
        while let Some(&start) = days.last().filter(|&&start| start < schedule.to) {
            days.push(schedule.next_start(start, Per::Day)?);
        }
        if ground.has_trees() {
            let mut tracer = MapTracer::new(self, &ground)?;
            for first in (0..days.len() - 1).step_by(DAYS_TRACED_AT_ONCE) {
                let some = &days[first..(first + DAYS_TRACED_AT_ONCE + 1).min(days.len())];
                watch.trace(some, &ground, &mut tracer, &mut spells)?;
            }
        } else {
            days.array_windows().try_for_each(|&[start, end]| watch.follow(start, end, &mut spells))?;
        }
        Ok((spells, horizon))
    }
}

struct Watch<'a> {
    horizon: &'a Horizon,
    place_deg: DVec2,
    track: Track,
    /// The top of each slice of the sun, in degrees across and up from its centre.
    tops_deg: Vec<DVec2>,
    radius_deg: f64,
    /// The lowest and highest horizon near each whole degree of azimuth.
    extremes_deg: Vec<[f64; 2]>,
}

#[derive(Clone, Copy)]
struct Sighting {
    time: Timestamp,
    azimuth_deg: f64,
    elevation_deg: f64,
    is_lit: bool,
    /// It stays so for at least this long.
    steady_s: f64,
}

impl<'a> Watch<'a> {
    fn new(site: &Site, horizon: &'a Horizon, place_deg: DVec2) -> Self {
        let (radius_deg, per_degree) = (site.sun.diameter_deg / 2.0, AZIMUTHS as i32 / 360);
        let extremes = |degree: i32| {
            let sector = (degree - SECTOR_DEG) * per_degree..=(degree + 1 + SECTOR_DEG) * per_degree;
            let elevations =
                sector.map(|index| horizon.elevations_deg[index.rem_euclid(AZIMUTHS as i32) as usize]);
            elevations.fold([90f64, -90f64], |[lowest, highest], at| [lowest.min(at), highest.max(at)])
        };
        let slices = slice(site.sun_radius_rad(), site.shadow_rays);
        let tops_deg = slices
            .iter()
            .map(|slice| DVec2::new(slice.across, slice.half_height).map(|t| t.atan().to_degrees()));
        let extremes_deg = (0..=360).map(extremes).collect();
        Self {
            horizon,
            place_deg,
            track: Track::new(place_deg),
            tops_deg: tops_deg.collect(),
            radius_deg,
            extremes_deg,
        }
    }

    fn look(&mut self, time: Timestamp) -> Result<Sighting> {
        let to_sun = refracted(local_axes(self.place_deg) * self.track.at(unix_s(time))?);
        let ([azimuth_deg, elevation_deg], level) =
            (angles_deg(to_sun), to_sun.truncate().length().max(1e-9));
        let clears =
            |top: &DVec2| elevation_deg + top.y > self.horizon.elevation_deg_at(azimuth_deg + top.x / level);
        // It must come down or up to the sector's horizon, or else leave the sector.
        let [lowest, highest] = self.extremes_deg[azimuth_deg as usize];
        let jump_deg = if elevation_deg < 1.0 { REFRACTION_DEG } else { 0.0 };
        let gap_deg = (elevation_deg - highest).max(lowest - elevation_deg - self.radius_deg) - jump_deg;
        let sideways_deg = 0.9 * f64::from(SECTOR_DEG) * level - self.radius_deg;
        let steady_s = gap_deg.min(sideways_deg) / DEG_PER_S;
        Ok(Sighting { time, azimuth_deg, elevation_deg, is_lit: self.tops_deg.iter().any(clears), steady_s })
    }

    fn follow(&mut self, start: Timestamp, end: Timestamp, spells: &mut Vec<Spell>) -> Result<()> {
        let mut now = self.look(start)?;
        let mut changes = Vec::from_iter(now.is_lit.then_some(now));
        while now.time < end {
            let step = SignedDuration::from_secs(now.steady_s.max(LEAST_STEP_S) as i64);
            let mut next = self.look((now.time + step).min(end))?;
            if next.is_lit != now.is_lit {
                while let seconds @ 2.. = next.time.duration_since(now.time).as_secs() {
                    let middle = self.look(now.time + SignedDuration::from_secs(seconds / 2))?;
                    *(if middle.is_lit == now.is_lit { &mut now } else { &mut next }) = middle;
                }
                changes.push(next);
            }
            now = next;
        }
        changes.extend(now.is_lit.then_some(now));
        add_spells(&changes, spells)
    }

    /// As `follow`, for the days that begin and end at `bounds`, where the sun may also shine under the horizon's trees.
    fn trace(
        &mut self,
        bounds: &[Timestamp],
        ground: &Ground,
        tracer: &mut MapTracer<'_>,
        spells: &mut Vec<Spell>,
    ) -> Result<()> {
        let every = |step, start: Timestamp, end| {
            std::iter::successors(Some(start), move |&time| Some(time + step))
                .take_while(move |&time| time < end)
        };
        let times = bounds.array_windows().flat_map(|&[start, end]| every(TRACED_STEP, start, end));
        let mut all = self.look_by_rays(times.chain(bounds.last().copied()), ground, tracer)?;
        let changing = all.array_windows().filter(|[before, after]| before.is_lit != after.is_lit);
        let between = changing
            .flat_map(|[before, after]| every(SignedDuration::from_secs(1), before.time, after.time).skip(1));
        all.extend(self.look_by_rays(Vec::from_iter(between).into_iter(), ground, tracer)?);
        all.sort_by_key(|sighting| sighting.time);
        bounds.array_windows().try_for_each(|&[start, end]| {
            let day =
                &all[all.partition_point(|one| one.time < start)..all.partition_point(|one| one.time <= end)];
            let within = day
                .array_windows()
                .filter(|[before, after]| before.is_lit != after.is_lit)
                .map(|[_, after]| after);
            let [first, last] = [day.first(), day.last()].map(|end| end.filter(|end| end.is_lit));
            add_spells(&Vec::from_iter(first.into_iter().chain(within).chain(last).copied()), spells)
        })
    }

    fn look_by_rays(
        &mut self,
        times: impl Iterator<Item = Timestamp>,
        ground: &Ground,
        tracer: &mut MapTracer<'_>,
    ) -> Result<Vec<Sighting>> {
        let mut all = times.map(|time| self.look(time)).collect::<Result<Vec<_>>>()?;
        let (cell, within) = (self.horizon.patch.0 + ground.offset, self.horizon.patch.1);
        let basis = ground.grid().basis(cell.as_dvec2() + within, North::True);
        let lowest_deg = ground.lowest_horizon(self.horizon.above_m).atan().to_degrees() - self.radius_deg;
        let ray_to = |sun: &Sighting| {
            let [least_slope, most_slope] = [-self.radius_deg.max(1e-4), self.radius_deg]
                .map(|up_deg| (sun.elevation_deg + up_deg).min(89.99).to_radians().tan() as f32);
            Bearing {
                least_slope,
                most_slope,
                open_under: most_slope,
                ..Bearing::above(basis * bearing(sun.azimuth_deg), 0.0)
            }
        };
        let mut shaded =
            Vec::from_iter(all.iter_mut().filter(|sun| !sun.is_lit && sun.elevation_deg > lowest_deg));
        for some in shaded.chunks_mut(MOST_RAYS_AT_ONCE) {
            let horizons = tracer.skyline((cell, within), some.iter().map(|sun| ray_to(sun)))?;
            for (sun, [slope, _]) in some.iter_mut().zip(horizons) {
                sun.is_lit = slope < ray_to(sun).most_slope.into();
            }
        }
        Ok(all)
    }
}

/// `changes` are each spell's first and last sighting.
fn add_spells(changes: &[Sighting], spells: &mut Vec<Spell>) -> Result<()> {
    for [first, last] in changes.as_chunks().0.iter().filter(|[first, last]| first.time < last.time) {
        let (start, end) = (system_time(first.time)?, system_time(last.time)?);
        spells.push(Spell {
            start,
            end,
            start_azimuth_deg: first.azimuth_deg,
            end_azimuth_deg: last.azimuth_deg,
        });
    }
    Ok(())
}
