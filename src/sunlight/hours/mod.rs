//! Sun hours over a long span. Each sample's horizon is swept every 2° where the sun passes, and each
//! step then compares the sun with the horizon between the two directions beside it.

mod tally;

use std::f64::consts::{PI, TAU};

use glam::{DMat2, DMat3, DVec2, DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::ground::Ground;
use super::schedule::{Period, unix_s};
use super::sweep::Sweep;
use crate::geo::{Track, cell_size_m, local_axes, refracted};
use crate::source::Rect;
use crate::{North, Result, Site};
pub(super) use tally::Light;
use tally::{Disc, Tally, WHOLE};

pub(super) const DIRECTIONS: usize = 180;
/// Horizons are kept as their sines, in this many parts.
const SINE_GRAINS: f32 = 32767.0;
/// A horizon is wanted down to this far under the lowest sun, since it is mixed with its neighbour.
const FLOOR_MARGIN_RAD: f64 = 0.1;
/// The most that the air lifts the sun by.
const REFRACTION_RAD: f64 = 0.011;

/// The suns of a period.
pub(super) struct Passage {
    moments: Vec<Moment>,
    /// What a weight of `WHOLE` stands for.
    step_hours: f64,
}

struct Moment {
    /// In the earth's axes.
    to_sun: DVec3,
    weight: f32,
    clock: [f32; 2],
}

impl Passage {
    pub fn new(period: &Period, place_deg: DVec2) -> Result<Self> {
        let step_hours = period.steps[0].hours();
        let moments = period.steps.par_iter().with_min_len(1024).map_init(
            || Track::new(place_deg),
            |track, step| {
                let weight = (step.hours() / step_hours * f64::from(WHOLE)).round() as f32;
                Ok(Moment { to_sun: track.at(unix_s(step.middle()))?, weight, clock: step.clock })
            },
        );
        Ok(Self { moments: moments.collect::<Result<_>>()?, step_hours })
    }

    pub fn steps(&self) -> usize {
        self.moments.len()
    }

    /// The sine of the sun's greatest elevation at a place.
    pub fn highest(&self, place_deg: DVec2) -> f64 {
        let axes = local_axes(place_deg);
        let suns = self.moments.iter().map(|moment| axes * moment.to_sun);
        suns.max_by(|a, b| a.z.total_cmp(&b.z)).map_or(-1.0, |to_sun| refracted(to_sun).z)
    }
}

/// The horizons of some samples of one block.
pub(super) struct Horizons<'a> {
    site: &'a Site,
    ground: &'a Ground,
    pub samples: Rect,
    /// The block's basis, inverted.
    to_metres: DMat2,
    place_deg: DVec2,
    /// The sine at each sample, for each direction that the sun comes near.
    sines: Vec<Option<Vec<i16>>>,
}

impl<'a> Horizons<'a> {
    /// `place_deg` serves where the grid has no longitude and latitude. `on_share` hears how much is done.
    pub fn new(
        site: &'a Site,
        ground: &'a Ground,
        samples: Rect,
        (passages, place_deg): (&[Passage], DVec2),
        on_share: &mut dyn FnMut(f64),
    ) -> Result<Self> {
        let sweep = Sweep::new(ground, samples, site.above_m, North::True)?;
        let mut horizons = Self {
            site,
            ground,
            samples,
            to_metres: sweep.basis.inverse(),
            place_deg,
            sines: vec![None; DIRECTIONS],
        };
        let floors = horizons.floors(&sweep, passages);
        let wanted: Vec<_> =
            floors.iter().enumerate().filter_map(|(index, &floor)| Some((index, floor?))).collect();
        let sines_of = |&(index, floor): &(usize, f64)| -> Result<_> {
            let slopes = sweep.slopes(360.0 * index as f64 / DIRECTIONS as f64, floor)?;
            let sine = |slope: f32| tally::nearest(SINE_GRAINS * slope / (1.0 + slope * slope).sqrt()) as i16;
            Ok((index, slopes.into_iter().map(sine).collect()))
        };
        let mut done = 0;
        for some in wanted.chunks(8 * rayon::current_num_threads()) {
            for (index, sines) in some.par_iter().with_max_len(1).map(sines_of).collect::<Result<Vec<_>>>()? {
                horizons.sines[index] = Some(sines);
            }
            done += some.len();
            on_share(done as f64 / wanted.len() as f64);
        }
        Ok(horizons)
    }

    fn axes_at(&self, point: DVec2) -> DMat3 {
        local_axes(self.ground.grid().lon_lat_deg(point).unwrap_or(self.place_deg))
    }

    fn rebase(&self, point: DVec2) -> DMat2 {
        self.to_metres * self.ground.grid().basis(point, North::True)
    }

    /// For each direction that the sun comes near anywhere in the block, the lowest slope that matters.
    fn floors(&self, sweep: &Sweep<'_>, passages: &[Passage]) -> [Option<f64>; DIRECTIONS] {
        let ((first, last), axes) = (sweep.block.area(), self.axes_at(sweep.block.centre()));
        // How far from the central sun that of any corner may be, by the block's basis.
        let departure = |corner: DVec2| {
            let [own, rebase] = [self.axes_at(corner), DMat3::from_mat2(self.rebase(corner))];
            (rebase * own - axes).to_cols_array().iter().map(|term| term * term).sum::<f64>().sqrt()
        };
        let corners = [first, first.with_x(last.x), first.with_y(last.y), last];
        let spread_rad = 1.25 * corners.map(departure).into_iter().fold(1e-6, f64::max);
        let (lowest, radius_rad) =
            (self.ground.lowest_horizon(self.site.above_m), self.site.sun_radius_rad());

        let mut lowest_rad = [f64::INFINITY; DIRECTIONS];
        for to_sun in passages.iter().flat_map(|passage| &passage.moments).map(|moment| axes * moment.to_sun)
        {
            let elevation_rad = to_sun.z.clamp(-1.0, 1.0).asin();
            if elevation_rad + REFRACTION_RAD + spread_rad + radius_rad < lowest.atan() {
                continue;
            }
            let level = to_sun.xy().length();
            let sideways_rad = if spread_rad < 0.9 * level { (spread_rad / level).asin() } else { PI };
            let [left, right] =
                [-sideways_rad, sideways_rad].map(|turn| direction_at(to_sun.x.atan2(to_sun.y) + turn));
            for direction in left.floor() as i64..=right.floor() as i64 + 1 {
                let known = &mut lowest_rad[direction.rem_euclid(DIRECTIONS as i64) as usize];
                *known = known.min(elevation_rad - spread_rad - radius_rad - FLOOR_MARGIN_RAD);
            }
        }
        lowest_rad.map(|angle| angle.is_finite().then(|| angle.max(-1.5).tan().max(lowest)))
    }

    /// Cuts `samples` into squares that see the sun alike: a kilometre wide on 30 m cells, and 8 on 1 km cells.
    pub fn squares(&self, samples: Rect) -> impl Iterator<Item = (Rect, DVec2)> + use<> {
        let cell_m = cell_size_m(self.to_metres.inverse()).max_element();
        let side = 1 << ((64e3 / cell_m).sqrt() as usize).clamp(1, 32).ilog2();
        let centre = move |square: Rect| Rect::square(square.first & !(side as i64 - 1), side).centre();
        samples.cut_from(I64Vec2::ZERO, side).map(move |square| (square, centre(square)))
    }

    /// The light on one of `squares` in each of `passages`.
    pub fn light(
        &self,
        (square, centre): (Rect, DVec2),
        passages: &[Passage],
        has_times: bool,
    ) -> Vec<Light> {
        let centre = centre.min(self.ground.grid().area().1);
        let (axes, rebase, radius) = (self.axes_at(centre), self.rebase(centre), self.site.sun_radius_rad());
        let night = self.ground.lowest_horizon(self.site.above_m) - REFRACTION_RAD - radius;
        let mut tally = Tally::new(square, self.samples, &self.sines, has_times);
        let light_in = |passage: &Passage| {
            for moment in passage.moments.iter().filter(|moment| axes.row(2).dot(moment.to_sun) > night) {
                let apparent = refracted(axes * moment.to_sun);
                let to_sun = (rebase * apparent.xy()).extend(apparent.z).normalize();
                let direction = direction_at(to_sun.x.atan2(to_sun.y) + TAU);
                let disc = Disc {
                    direction: direction as usize % DIRECTIONS,
                    toward_next: (direction - f64::from(direction as u32)) as f32,
                    middle: to_sun.z as f32 * SINE_GRAINS,
                    radius: ((radius * to_sun.xy().length()) as f32 * SINE_GRAINS).max(0.01),
                };
                tally.add(disc, moment.weight, moment.clock);
            }
            tally.take(passage.step_hours)
        };
        passages.iter().map(light_in).collect()
    }
}

/// An azimuth, counted in directions.
fn direction_at(azimuth_rad: f64) -> f64 {
    azimuth_rad * (DIRECTIONS as f64 / TAU)
}
