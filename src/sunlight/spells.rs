//! The sun times of one point: the intervals in which the sun is above the point's horizon.

use std::time::SystemTime;

use glam::{DMat3, DVec2};
use jiff::{SignedDuration, Timestamp};
use rayon::prelude::*;

use super::crowns::bearing_to_sun;
use super::horizon::PointTracer;
use super::schedule::{Schedule, unix_s};
use crate::geo::{Track, angles_deg, local_axes, refracted, slice, system_time};
use crate::monitor::reporter;
use crate::{Error, Horizon, North, Per, Position, Result, Site, Span};

/// One azimuth every 0.05°, which the sun crosses in about ten seconds.
const AZIMUTHS: u32 = 7200;
const MIN_STEP_S: f64 = 5.0;
/// An upper bound on the sun's angular speed.
const MAX_SUN_DEG_PER_S: f64 = 360.5 / 86_400.0;
/// The horizon's minimum and maximum are kept for a sector of this many degrees on each side of each azimuth.
const SECTOR_DEG: i32 = 2;
/// The jump in the sun's apparent elevation where the refraction model starts to apply.
const REFRACTION_JUMP_DEG: f64 = 0.7;
const MAX_DAYS: i64 = 36_600;
/// Among trees, a ray is traced at this interval. Where two consecutive rays differ, a ray is then traced for
/// each second between them.
const TRACED_STEP: SignedDuration = SignedDuration::from_secs(15);
const DAYS_TRACED_AT_ONCE: usize = 8;
/// The days that one thread follows at a time, for each point.
const DAYS_PER_TASK: usize = 16;

/// An interval within one day during which any of the sun's disc is visible from a point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "sunrise")]
#[doc(alias = "sunset")]
#[doc(alias = "sun times")]
pub struct Spell {
    /// When the sunlight begins, to the second.
    pub start: SystemTime,
    /// When the sunlight ends, or else when the day or the span ends.
    pub end: SystemTime,
    /// The sun's azimuth at `start`, from true north.
    pub start_azimuth_deg: f64,
    /// The sun's azimuth at `end`, from true north.
    pub end_azimuth_deg: f64,
}

impl Site {
    /// Returns the intervals of sunlight at `position` in time order, and the horizon that was used to find
    /// them. The span may be up to a century long, and its step is ignored.
    pub fn spells(&self, position: Position, span: &Span) -> Result<(Vec<Spell>, Horizon)> {
        Ok(self.spells_at_each(&[position], span)?.remove(0))
    }

    /// As [`spells`](Self::spells) for each of `positions`, and far faster than one at a time.
    pub fn spells_at_each(&self, positions: &[Position], span: &Span) -> Result<Vec<(Vec<Spell>, Horizon)>> {
        let (schedule, central_deg) = (Schedule::new(span)?, self.place_deg()?);
        if schedule.to.duration_since(schedule.from).as_hours() > 24 * MAX_DAYS {
            return Err(Error::TooLarge("the span is over a century, which is the limit".to_owned()));
        }
        let (site, mut days) = (Self { north: North::True, ..self.clone() }, vec![schedule.from]);
        while let Some(&start) = days.last().filter(|&&start| start < schedule.to) {
            days.push(schedule.next_start(start, Per::Day)?);
        }
        let (ground, mut on_progress) = (site.ground_under(positions)?, reporter(|_| {}));
        let (mut tracer, mut results) = (PointTracer::new(&site, &ground, positions)?, Vec::new());
        let (day_count, threads) = (days.len() - 1, rayon::current_num_threads());
        let batch_len = if ground.has_trees() { DAYS_TRACED_AT_ONCE } else { DAYS_PER_TASK * threads };
        let track = Track::remembering(central_deg, [schedule.from, schedule.to].map(unix_s));
        for &position in positions {
            let (horizon, mut spells) = (tracer.horizon(position, AZIMUTHS)?, Vec::new());
            let mut tracker =
                SunTracker::new(&site, &horizon, horizon.place_deg.unwrap_or(central_deg), track.clone());
            for first in (0..day_count).step_by(batch_len) {
                let batch = &days[first..(first + batch_len + 1).min(days.len())];
                if ground.has_trees() {
                    tracker.trace_spells(batch, &mut tracer, &mut spells)?;
                } else {
                    let of_day =
                        |tracker: &mut SunTracker<'_>, day: &[Timestamp]| tracker.find_spells(day[0], day[1]);
                    let days: Result<Vec<_>> =
                        batch.par_windows(2).map_with(tracker.clone(), of_day).collect();
                    spells.extend(days?.concat());
                }
                let share = (first + batch.len() - 1) as f64 / day_count as f64;
                on_progress((results.len() as f64 + share) / positions.len() as f64)?;
            }
            results.push((spells, horizon));
        }
        Ok(results)
    }
}

/// Follows the sun across one point's horizon.
#[derive(Clone)]
struct SunTracker<'a> {
    horizon: &'a Horizon,
    /// The rotation from earth-fixed axes to those of the point.
    axes: DMat3,
    track: Track,
    /// The top of each slice of the sun's disc, in degrees across and up from the disc's centre.
    tops_deg: Vec<DVec2>,
    radius_deg: f64,
    /// The lowest and highest horizon near each whole degree of azimuth.
    extremes_deg: Vec<[f64; 2]>,
}

/// The sun's apparent position at one time, and whether the point is lit.
#[derive(Clone, Copy)]
struct SunObservation {
    time: Timestamp,
    azimuth_deg: f64,
    elevation_deg: f64,
    is_lit: bool,
    /// A lower bound on the time until `is_lit` changes.
    steady_s: f64,
}

impl<'a> SunTracker<'a> {
    fn new(site: &Site, horizon: &'a Horizon, place_deg: DVec2, track: Track) -> Self {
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
            axes: local_axes(place_deg),
            track,
            tops_deg: tops_deg.collect(),
            radius_deg,
            extremes_deg,
        }
    }

    fn observe(&mut self, time: Timestamp) -> Result<SunObservation> {
        let to_sun = refracted(self.axes * self.track.at(unix_s(time))?);
        let ([azimuth_deg, elevation_deg], horizontal) =
            (angles_deg(to_sun), to_sun.truncate().length().max(1e-9));
        let clears = |top: &DVec2| {
            elevation_deg + top.y > self.horizon.elevation_deg_at(azimuth_deg + top.x / horizontal)
        };
        // Before `is_lit` can change, the sun must either reach the sector's range of horizons or leave the
        // sector.
        let [lowest, highest] = self.extremes_deg[azimuth_deg as usize];
        let jump_deg = if elevation_deg < 1.0 { REFRACTION_JUMP_DEG } else { 0.0 };
        let gap_deg = (elevation_deg - highest).max(lowest - elevation_deg - self.radius_deg) - jump_deg;
        let sideways_deg = 0.9 * f64::from(SECTOR_DEG) * horizontal - self.radius_deg;
        let steady_s = gap_deg.min(sideways_deg) / MAX_SUN_DEG_PER_S;
        Ok(SunObservation {
            time,
            azimuth_deg,
            elevation_deg,
            is_lit: self.tops_deg.iter().any(clears),
            steady_s,
        })
    }

    /// Returns the spells from `start` to `end`. It advances in safe steps, and finds each change by
    /// bisection.
    fn find_spells(&mut self, start: Timestamp, end: Timestamp) -> Result<Vec<Spell>> {
        let mut now = self.observe(start)?;
        let mut changes = Vec::from_iter(now.is_lit.then_some(now));
        while now.time < end {
            let step = SignedDuration::from_secs(now.steady_s.max(MIN_STEP_S) as i64);
            let mut next = self.observe((now.time + step).min(end))?;
            if next.is_lit != now.is_lit {
                while let seconds @ 2.. = next.time.duration_since(now.time).as_secs() {
                    let middle = self.observe(now.time + SignedDuration::from_secs(seconds / 2))?;
                    *(if middle.is_lit == now.is_lit { &mut now } else { &mut next }) = middle;
                }
                changes.push(next);
            }
            now = next;
        }
        changes.extend(now.is_lit.then_some(now));
        let mut spells = Vec::new();
        add_spells(&changes, &mut spells).map(|()| spells)
    }

    /// Appends the spells of the days that begin and end at `bounds`. Unlike `find_spells`, it traces rays,
    /// because the sun may shine under the trees that form the horizon.
    fn trace_spells(
        &mut self,
        bounds: &[Timestamp],
        tracer: &mut PointTracer<'_>,
        spells: &mut Vec<Spell>,
    ) -> Result<()> {
        let every = |step, start: Timestamp, end| {
            std::iter::successors(Some(start), move |&time| Some(time + step))
                .take_while(move |&time| time < end)
        };
        let times = bounds.array_windows().flat_map(|&[start, end]| every(TRACED_STEP, start, end));
        let mut observations = self.observe_with_rays(times.chain(bounds.last().copied()), tracer)?;
        let changing = observations.array_windows().filter(|[before, after]| before.is_lit != after.is_lit);
        let between = changing
            .flat_map(|[before, after]| every(SignedDuration::from_secs(1), before.time, after.time).skip(1));
        observations.extend(self.observe_with_rays(Vec::from_iter(between).into_iter(), tracer)?);
        observations.sort_by_key(|observation| observation.time);
        bounds.array_windows().try_for_each(|&[start, end]| {
            let day = &observations[observations.partition_point(|sun| sun.time < start)
                ..observations.partition_point(|sun| sun.time <= end)];
            let within = day
                .array_windows()
                .filter(|[before, after]| before.is_lit != after.is_lit)
                .map(|[_, after]| after);
            let [first, last] = [day.first(), day.last()].map(|end| end.filter(|end| end.is_lit));
            add_spells(&Vec::from_iter(first.into_iter().chain(within).chain(last).copied()), spells)
        })
    }

    /// Observes the sun at each of `times`, and traces a ray wherever the horizon alone would hide it.
    fn observe_with_rays(
        &mut self,
        times: impl Iterator<Item = Timestamp>,
        tracer: &mut PointTracer<'_>,
    ) -> Result<Vec<SunObservation>> {
        let mut observations = times.map(|time| self.observe(time)).collect::<Result<Vec<_>>>()?;
        let (ground, (cell, within)) = (tracer.ground, self.horizon.patch);
        let basis = ground.grid().basis((cell + ground.offset).as_dvec2() + within, North::True);
        let lowest_deg = ground.lowest_horizon(self.horizon.above_m).atan().to_degrees() - self.radius_deg;
        let shaded = Vec::from_iter(
            observations.iter_mut().filter(|sun| !sun.is_lit && sun.elevation_deg > lowest_deg),
        );
        let rays = shaded
            .iter()
            .map(|sun| bearing_to_sun(basis, [sun.azimuth_deg, sun.elevation_deg], self.radius_deg));
        let rays = Vec::from_iter(rays);
        for ((sun, slope), ray) in shaded.into_iter().zip(tracer.slopes(self.horizon, &rays)?).zip(&rays) {
            sun.is_lit = slope < ray.max_slope;
        }
        Ok(observations)
    }
}

/// Appends a spell for each pair in `changes`, which holds the start and the end of each spell in turn.
fn add_spells(changes: &[SunObservation], spells: &mut Vec<Spell>) -> Result<()> {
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
