//! What the sun asks of a tile: whether it can shade a tile in sight, and whether it is fine enough for that.

use glam::{DMat2, DVec2, Vec3Swizzles};

use super::view::{Block, Sighting, View};
use crate::geo::{Grid, SunField, area_around, cell_size_m};

/// These three are the rule in `horizon.wgsl` and `shadow.wgsl`.
pub(crate) const NEAR_CELLS: f64 = 32.0;
pub(crate) const ERROR_PER_M: f64 = 1.0 / 856.0;
pub(crate) const GRAIN_PER_M: f64 = 1.0 / 128.0;

/// The shadow rays of one picture, taken together.
#[derive(Clone)]
pub(crate) struct Sunward {
    pub suns: SunField,
    pub radius_rad: f64,
    /// The tangent of the widest angle between a ray and the sun's centre, sideways.
    pub across: f64,
    /// How far the rays run at most.
    pub reach_m: f64,
    /// The error that they accept for each metre of distance.
    pub error_per_m: f64,
}

/// A tile that primary rays may stop at, and so shadow rays may start from.
pub(super) struct Receiver {
    pub block: Block,
    /// The error that its shadow rays accept at any distance.
    pub slack_m: f64,
    /// Likewise, the cells of objects.
    pub grain_m: f64,
    /// The top of the highest tile found to shade it.
    pub ceiling_m: f32,
    /// From points of the grid to metres toward the sun and across.
    to_sun_axes: DMat2,
    span: Interval,
    /// How much its rays may differ from those at its centre, in length and in angle.
    wobble: f64,
    near_m: f64,
    /// The lowest ray's, in the terrain's own heights.
    slope: f64,
    /// How far a ray's bearing may be from the sun's.
    spread_rad: f64,
    reach_m: f64,
    bend: f64,
    error_per_m: f64,
}

/// The least and the most metres toward the sun and across.
type Interval = (DVec2, DVec2);

fn span(block: &Block, to_sun_axes: DMat2) -> Interval {
    area_around(block.corners().map(|corner| to_sun_axes * corner))
}

impl Receiver {
    pub fn new(block: Block, sighting: &Sighting, grid: &Grid, view: &View, sunward: &Sunward) -> Self {
        let (central_basis, to_sun) =
            (grid.basis(block.centre(), view.north), sunward.suns.at(block.centre()));
        let (to_metres, bearing) = (central_basis.inverse(), to_sun.xy().normalize_or(DVec2::Y));
        // Doubled for what lies between the corners, and never zero, for the rounding on the device.
        let most = |departure: &dyn Fn(DVec2) -> f64, least: f64| {
            2.0 * block.corners().map(departure).into_iter().fold(0.0, f64::max) + least
        };
        let course =
            |corner| grid.basis(corner, view.north) * sunward.suns.at(corner).xy().normalize_or(bearing);
        let wobble = most(&|corner| (to_metres * course(corner)).distance(bearing), 1e-4);
        let sag_rad = sunward.radius_rad + most(&|corner| sunward.suns.at(corner).distance(to_sun), 1e-6);
        let to_sun_axes = DMat2::from_cols(bearing, bearing.perp()).transpose() * to_metres;
        Self {
            block,
            // Twice its own error, so that neighbours like it are accepted as they are.
            slack_m: (2.0 * block.error_m).min(sighting.unseen_m),
            grain_m: sighting.grain_m,
            ceiling_m: block.bounds.high_m,
            to_sun_axes,
            span: span(&Block { area: sighting.area, ..block }, to_sun_axes),
            wobble,
            near_m: NEAR_CELLS * block.key.scale() * cell_size_m(central_basis).element_sum(),
            slope: (to_sun.z.asin() - sag_rad).max(-1.57).tan() / view.exaggeration,
            spread_rad: sunward.across.atan2(to_sun.xy().length()) + 2.0 * wobble,
            reach_m: sunward.reach_m,
            bend: grid.bend_per_m() / view.exaggeration,
            error_per_m: sunward.error_per_m / view.exaggeration,
        }
    }

    /// The least distance at which one of its shadow rays may meet `caster`, or `None` if none can.
    pub fn distance_to_caster_m(&self, caster: &Block) -> Option<f64> {
        let (least, most) = span(caster, self.to_sun_axes);
        let (least, most) = (least - self.span.1, most - self.span.0);
        let gap = DVec2::ZERO.clamp(least, most).abs();
        // Under a sun near the zenith, the slices of its disc point every way.
        if self.spread_rad < 1.5 && gap.y > most.x * self.spread_rad.tan() {
            return None;
        }
        let nearest_m = gap.length() / (1.0 + self.wobble);
        let farthest_m = least.abs().max(most.abs()).length() / (1.0 - self.wobble).max(1e-3);
        let lowest_at_m = (-self.slope / (2.0 * self.bend).max(1e-20)).clamp(nearest_m, farthest_m);
        let lowest_m =
            f64::from(self.block.bounds.low_m) + lowest_at_m * (self.slope + self.bend * lowest_at_m);
        (nearest_m <= self.reach_m && f64::from(caster.bounds.high_m) >= lowest_m).then_some(nearest_m)
    }

    /// Whether a ray that meets `caster` at `distance_m` or later may enter its children.
    pub fn needs_finer_than(&self, caster: &Block, distance_m: f64) -> bool {
        (distance_m <= self.near_m && caster.key.level > self.block.key.level.max(0))
            || caster.error_m > self.slack_m.max(distance_m * self.error_per_m)
            || caster.grain_m.is_some_and(|grain_m| grain_m > self.grain_m.max(distance_m * GRAIN_PER_M))
    }
}
