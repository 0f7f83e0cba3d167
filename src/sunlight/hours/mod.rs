//! Sun hours over a long span. Each sample's horizon is swept once in the directions where the sun passes,
//! and each step then compares the sun with the horizon between the two directions beside it.

mod compass;
mod tally;

use glam::{DMat2, DMat3, DVec2, DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::ground::Ground;
use super::rays::MapTracer;
use super::schedule::{Period, unix_s};
use super::sweep::Sweep;
use crate::geo::{Grid, Track, cell_size_m, local_axes, refracted};
use crate::source::Rect;
use crate::{North, Result, Site};
use compass::Compass;
pub(super) use compass::MOST_DIRECTIONS;
pub(super) use tally::Light;
use tally::{Disc, LightSums, WHOLE};

/// Horizons are kept as their sines, in this many parts.
const SINE_GRAINS: f32 = 32767.0;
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

    /// At a place, before they are refracted.
    pub fn suns(&self, place_deg: DVec2) -> impl Iterator<Item = DVec3> {
        let axes = local_axes(place_deg);
        self.moments.iter().map(move |moment| axes * moment.to_sun)
    }

    /// The sine of the sun's greatest elevation at a place.
    pub fn highest(&self, place_deg: DVec2) -> f64 {
        self.suns(place_deg).max_by(|a, b| a.z.total_cmp(&b.z)).map_or(-1.0, |to_sun| refracted(to_sun).z)
    }
}

/// The horizons of some samples of one block.
pub(super) struct Horizons<'a> {
    pub samples: Rect,
    sky: SunPositions<'a>,
    compass: Compass,
    /// For each direction, the sine at each sample.
    sines: Vec<Vec<i16>>,
}

/// How the sun is seen from the points of one block.
struct SunPositions<'a> {
    grid: &'a Grid,
    /// The block's basis, inverted.
    to_metres: DMat2,
    /// It serves where the grid has no longitude and latitude.
    place_deg: DVec2,
    radius_rad: f64,
    /// No sun is seen whose elevation has a lower sine before it is refracted.
    night: f64,
}

impl SunPositions<'_> {
    /// From the earth's axes to the local ones, and from those to the block's.
    fn axes_at(&self, point: DVec2) -> (DMat3, DMat2) {
        let place_deg = self.grid.lon_lat_deg(point).unwrap_or(self.place_deg);
        (local_axes(place_deg), self.to_metres * self.grid.basis(point, North::True))
    }

    fn compass(&self, block: Rect, passages: &[Passage]) -> Compass {
        let ((first, last), (axes, _)) = (block.area(), self.axes_at(block.centre()));
        // It bounds how far from the central sun that of a corner is.
        let departure = |corner: DVec2| {
            let (own, rebase) = self.axes_at(corner);
            (DMat3::from_mat2(rebase) * own - axes)
                .to_cols_array()
                .iter()
                .map(|term| term * term)
                .sum::<f64>()
                .sqrt()
        };
        let corners = [first, first.with_x(last.x), first.with_y(last.y), last];
        let spread_rad = 1.1 * corners.map(departure).into_iter().fold(1e-6, f64::max);
        let suns = passages.iter().flat_map(|passage| &passage.moments).map(|moment| axes * moment.to_sun);
        Compass::new(suns.filter(|to_sun| to_sun.z + spread_rad > self.night), spread_rad, self.radius_rad)
    }
}

impl<'a> Horizons<'a> {
    /// `on_share` hears how much is done.
    pub fn new(
        site: &Site,
        ground: &'a Ground,
        mut tracer: Option<&mut MapTracer<'_>>,
        samples: Rect,
        (passages, place_deg): (&[Passage], DVec2),
        on_share: &mut dyn FnMut(f64),
    ) -> Result<Self> {
        let sweep = Sweep::new(ground, samples, site.above_m, North::True)?;
        let (lowest, radius_rad) = (ground.lowest_swept_horizon(site.above_m), site.sun_radius_rad());
        let night = lowest - REFRACTION_RAD - radius_rad;
        let sky = SunPositions {
            grid: ground.grid(),
            to_metres: sweep.basis.inverse(),
            place_deg,
            radius_rad,
            night,
        };
        let compass = sky.compass(sweep.block, passages);
        let sines_of = |_, slopes: Vec<f32>| {
            let sine =
                |slope: &f32| tally::nearest(SINE_GRAINS * slope / (1.0 + slope * slope).sqrt()) as i16;
            slopes.iter().map(sine).collect()
        };
        let directions = compass.directions().map(|(azimuth_deg, floor)| (azimuth_deg, floor.max(lowest)));
        let (directions, mut sines) = (Vec::from_iter(directions), Vec::new());
        for some in directions.chunks(16 * rayon::current_num_threads()) {
            sines.extend(sweep.each(some, tracer.as_deref_mut(), sines_of)?);
            on_share(sines.len() as f64 / directions.len() as f64);
        }
        Ok(Self { samples, sky, compass, sines })
    }

    /// Cuts `samples` into squares that see the sun alike: a kilometre wide on 30 m cells, and 8 on 1 km cells.
    pub fn squares(&self, samples: Rect) -> impl Iterator<Item = (Rect, DVec2)> + use<> {
        let cell_m = cell_size_m(self.sky.to_metres.inverse()).max_element();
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
        let (axes, rebase) = self.sky.axes_at(centre.min(self.sky.grid.area().1));
        let mut tally = LightSums::new(square, self.samples, &self.sines, has_times);
        let light_in = |passage: &Passage| {
            for moment in
                passage.moments.iter().filter(|moment| axes.row(2).dot(moment.to_sun) > self.sky.night)
            {
                let apparent = refracted(axes * moment.to_sun);
                let to_sun = (rebase * apparent.xy()).extend(apparent.z).normalize();
                let Some(between) = self.compass.place(to_sun) else { break };
                let radius = (self.sky.radius_rad * to_sun.xy().length()) as f32 * SINE_GRAINS;
                let disc = Disc { between, middle: to_sun.z as f32 * SINE_GRAINS, radius: radius.max(0.01) };
                tally.add(disc, moment.weight, moment.clock);
            }
            tally.take(passage.step_hours)
        };
        passages.iter().map(light_in).collect()
    }
}
