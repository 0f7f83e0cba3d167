//! Sun hours over a long span, by horizon mapping.
//!
//! Each sample's horizon is swept once, in the azimuths that the sun passes through. Each step then compares
//! the sun with the horizon interpolated between the two nearest azimuths. `azimuths` chooses the azimuths to
//! sweep, `groups` makes the comparison, and `sums` accumulates the light.

mod azimuths;
mod groups;
mod sums;

use glam::{DMat2, DMat3, DVec2, DVec3, I64Vec2, Vec3Swizzles};
use rayon::prelude::*;

use super::ground::Ground;
use super::rays::MapTracer;
use super::schedule::{Period, unix_s};
use super::sweep::Sweep;
use crate::geo::{Grid, Track, cell_size_m, corners_of, local_axes, refracted};
use crate::monitor::{Progress, checkpoint};
use crate::source::{Field, Rect};
use crate::{North, Result, Site};
use azimuths::AzimuthSet;
pub(super) use azimuths::MAX_DIRECTIONS;
pub(super) use groups::{GROUP_LEN, Lanes, groups_of, lane_indices, share_above};
use groups::{SquareHorizons, SunDisc};
use sums::{LightSums, STEP_WEIGHT};

/// A horizon is stored as the sine of its elevation times this, in an `i16`.
const SINE_SCALE: f32 = 32767.0;
/// The most that atmospheric refraction raises the sun.
const MAX_REFRACTION_RAD: f64 = 0.011;
pub(super) const MAX_SQUARE_SIDE: usize = 32;

/// The sun's position at each step of one period.
pub(super) struct SunPath {
    positions: Vec<SunPosition>,
    /// The duration that a weight of `STEP_WEIGHT` stands for.
    step_hours: f64,
}

struct SunPosition {
    /// The direction to the sun, in earth-fixed axes.
    to_sun: DVec3,
    weight: f32,
    clock: [f32; 2],
}

impl SunPath {
    pub fn new(period: &Period, place_deg: DVec2) -> Result<Self> {
        checkpoint()?;
        let step_hours = period.steps[0].hours();
        let positions = period.steps.par_iter().with_min_len(1024).map_init(
            || Track::new(place_deg),
            |track, step| {
                let weight = (step.hours() / step_hours * f64::from(STEP_WEIGHT)).round() as f32;
                Ok(SunPosition { to_sun: track.at(unix_s(step.middle()))?, weight, clock: step.clock })
            },
        );
        Ok(Self { positions: positions.collect::<Result<_>>()?, step_hours })
    }

    pub fn step_count(&self) -> usize {
        self.positions.len()
    }

    /// Returns each direction to the sun in earth-fixed axes.
    pub fn earth_fixed(&self) -> impl Iterator<Item = DVec3> {
        self.positions.iter().map(|position| position.to_sun)
    }

    /// Returns each direction to the sun in the local axes of a place, without refraction.
    pub fn suns(&self, place_deg: DVec2) -> impl Iterator<Item = DVec3> {
        let axes = local_axes(place_deg);
        self.earth_fixed().map(move |to_sun| axes * to_sun)
    }

    /// Returns the sine of the sun's greatest apparent elevation at a place.
    pub fn max_elevation_sine(&self, place_deg: DVec2) -> f64 {
        self.suns(place_deg).max_by(|a, b| a.z.total_cmp(&b.z)).map_or(-1.0, |to_sun| refracted(to_sun).z)
    }
}

/// Splits `samples` into squares that share one direction to the sun. Returns each square's part of
/// `samples`, and the whole square. That is 1 km wide on 30 m cells, and 8 km wide on 1 km cells.
pub(super) fn sun_squares(samples: Rect, cell_m: f64) -> impl Iterator<Item = [Rect; 2]> {
    let side = 1 << ((64e3 / cell_m).sqrt() as usize).clamp(1, MAX_SQUARE_SIDE).ilog2();
    samples
        .cut_from(I64Vec2::ZERO, side)
        .map(move |square| [square, Rect::square(square.first & !(side as i64 - 1), side)])
}

/// The horizons of a rectangle of samples within one block.
pub(super) struct HorizonMap<'a> {
    pub samples: Rect,
    block_axes: BlockAxes<'a>,
    azimuths: AzimuthSet,
    /// For each azimuth, the scaled sine of each sample's horizon.
    sines: Vec<Vec<i16>>,
}

/// Converts earth-fixed directions to the local directions at the points of one block.
struct BlockAxes<'a> {
    grid: &'a Grid,
    /// The inverse of the block's basis.
    to_metres: DMat2,
    /// The longitude and latitude to use if the grid has none.
    place_deg: DVec2,
    radius_rad: f64,
    /// The sun cannot be visible if the sine of its unrefracted elevation is below this.
    min_sun_sine: f64,
}

impl BlockAxes<'_> {
    /// Returns the transform from earth-fixed axes to the local axes at `point`, and the transform from those
    /// to the block's axes.
    fn axes_at(&self, point: DVec2) -> (DMat3, DMat2) {
        let place_deg = self.grid.lon_lat_deg(point).unwrap_or(self.place_deg);
        (local_axes(place_deg), self.to_metres * self.grid.basis(point, North::True))
    }

    fn azimuths(&self, block: Rect, sun_paths: &[SunPath]) -> AzimuthSet {
        let (axes, _) = self.axes_at(block.centre());
        // An upper bound on the angle between the sun at a corner and the sun at the block's centre.
        let deviation = |corner: DVec2| {
            let (own, rebase) = self.axes_at(corner);
            (DMat3::from_mat2(rebase) * own - axes)
                .to_cols_array()
                .iter()
                .map(|term| term * term)
                .sum::<f64>()
                .sqrt()
        };
        let spread_rad = 1.1 * corners_of(block.area()).map(deviation).into_iter().fold(1e-6, f64::max);
        let suns = sun_paths.iter().flat_map(|path| &path.positions).map(|position| axes * position.to_sun);
        AzimuthSet::new(
            suns.filter(|to_sun| to_sun.z + spread_rad > self.min_sun_sine),
            spread_rad,
            self.radius_rad,
        )
    }
}

impl<'a> HorizonMap<'a> {
    /// Sweeps the horizons of `samples` in the azimuths that `sun_paths` need. Calls `on_progress` with the
    /// fraction done.
    pub fn new(
        site: &Site,
        ground: &'a Ground,
        mut tracer: Option<&mut MapTracer<'_>>,
        samples: Rect,
        (sun_paths, place_deg): (&[SunPath], DVec2),
        on_progress: Progress<'_>,
    ) -> Result<Self> {
        let sweep = Sweep::new(ground, samples, site.above_m, North::True)?;
        let (lowest, radius_rad) = (ground.lowest_swept_horizon(site.above_m), site.sun_radius_rad());
        let min_sun_sine = lowest - MAX_REFRACTION_RAD - radius_rad;
        let block_axes = BlockAxes {
            grid: ground.grid(),
            to_metres: sweep.basis.inverse(),
            place_deg,
            radius_rad,
            min_sun_sine,
        };
        let azimuths = block_axes.azimuths(sweep.block, sun_paths);
        let sines_of = |_, slopes: Vec<f32>| {
            let sine =
                |slope: &f32| groups::round_to_int(SINE_SCALE * slope / (1.0 + slope * slope).sqrt()) as i16;
            slopes.iter().map(sine).collect()
        };
        let directions =
            azimuths.directions().map(|(azimuth_deg, min_slope)| (azimuth_deg, min_slope.max(lowest)));
        let (directions, mut sines) = (Vec::from_iter(directions), Vec::new());
        for batch in directions.chunks(16 * rayon::current_num_threads()) {
            sines.extend(sweep.map_horizons(batch, tracer.as_deref_mut(), sines_of)?);
            on_progress(sines.len() as f64 / directions.len() as f64)?;
        }
        Ok(Self { samples, block_axes, azimuths, sines })
    }

    /// Returns the `sun_squares` of some of this map's samples.
    pub fn squares(&self, samples: Rect) -> impl Iterator<Item = [Rect; 2]> + use<> {
        sun_squares(samples, cell_size_m(self.block_axes.to_metres.inverse()).max_element())
    }

    pub fn of_square(&self, square: Rect) -> SquareHorizons {
        SquareHorizons::new(square, self.samples, &self.sines)
    }

    pub fn suns_over(&self, whole_square: Rect) -> SquareSuns<'_> {
        let (axes, rebase) =
            self.block_axes.axes_at(whole_square.centre().min(self.block_axes.grid.area().1));
        SquareSuns { map: self, axes, rebase }
    }

    /// Returns the bands of one of `squares`, for each of `sun_paths` in turn: its hours of sun, and then any
    /// times of first and last light.
    pub fn sun_hours(
        &self,
        [square, whole]: [Rect; 2],
        sun_paths: &[SunPath],
        has_times: bool,
    ) -> Vec<Field> {
        let (suns, mut sums) =
            (self.suns_over(whole), LightSums::new(square, self.of_square(square), has_times));
        let bands_of = |path: &SunPath| {
            for position in &path.positions {
                if let Some((_, disc)) = suns.risen(position.to_sun) {
                    sums.add(disc, position.weight, position.clock);
                }
            }
            hour_bands(square, sums.take_totals(path.step_hours), has_times)
        };
        sun_paths.iter().flat_map(bands_of).collect()
    }
}

/// Splits each sample's hours of sun, and its times of first and last light, into bands.
pub(super) fn hour_bands(rect: Rect, totals: Vec<[f32; 3]>, has_times: bool) -> impl Iterator<Item = Field> {
    (0..if has_times { 3 } else { 1 })
        .map(move |kind| Field { rect, values: totals.iter().map(|total| total[kind]).collect() })
}

/// Finds the sun as the samples of one square see it.
pub(super) struct SquareSuns<'a> {
    map: &'a HorizonMap<'a>,
    /// As `BlockAxes::axes_at` gives them.
    axes: DMat3,
    rebase: DMat2,
}

impl SquareSuns<'_> {
    /// Returns the apparent direction of a sun as east, north and up, and its disc among the swept horizons.
    /// It is `None` if no sample can see that sun.
    #[inline]
    pub fn risen(&self, earth_fixed: DVec3) -> Option<(DVec3, SunDisc)> {
        let BlockAxes { radius_rad, min_sun_sine, .. } = self.map.block_axes;
        let apparent = refracted(Some(self.axes * earth_fixed).filter(|to_sun| to_sun.z > min_sun_sine)?);
        let to_sun = (self.rebase * apparent.xy()).extend(apparent.z).normalize();
        let (bracket, radius) =
            (self.map.azimuths.bracket(to_sun)?, (radius_rad * to_sun.xy().length()) as f32 * SINE_SCALE);
        Some((apparent, SunDisc { bracket, centre: to_sun.z as f32 * SINE_SCALE, radius: radius.max(0.01) }))
    }
}
