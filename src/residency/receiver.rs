//! Tests tiles as shadow casters: whether a tile can shadow a visible tile, and whether it is fine enough for
//! that.

use std::f64::consts::PI;

use glam::{DMat2, DVec2, Vec3Swizzles};

use super::view::{TileBox, View, ViewTest};
use crate::geo::{Grid, SunField, area_around, cell_size_m};

/// These three must equal the constants of the level-of-detail rule in `horizon_ray.wgsl` and `shadow.wgsl`.
pub(crate) const NEAR_CELLS: f64 = 32.0;
pub(crate) const SHADOW_ERROR_PER_M: f64 = 1.0 / 856.0;
pub(crate) const CASTER_CELL_PER_M: f64 = 1.0 / 128.0;

/// A description of all the shadow rays of one frame.
#[derive(Clone)]
pub(crate) struct ShadowRays {
    pub suns: SunField,
    pub radius_rad: f64,
    /// The tangent of the largest sideways angle between a ray and the sun's centre.
    pub across: f64,
    /// The greatest length of a ray.
    pub reach_m: f64,
    /// The error that a ray accepts in a tile, per metre of distance.
    pub error_per_m: f64,
}

/// A tile at which camera rays may stop, and from which shadow rays may therefore start.
pub(super) struct ReceiverTile {
    pub tile_box: TileBox,
    /// The error that its shadow rays accept in a tile at any distance.
    pub max_caster_error_m: f64,
    /// The size of objects' cells that its shadow rays accept at any distance.
    pub max_caster_cell_m: f64,
    /// The top of the highest tile found so far that may shadow it.
    pub max_caster_height_m: f32,
    /// Converts points of the grid to *sun space*: metres toward the sun, and metres across that direction.
    to_sun_space: DMat2,
    sun_space_box: SunSpaceBox,
    /// A bound on how much its rays differ from the ray at its centre, in relative length and in angle.
    deviation: f64,
    /// Within this distance, its rays use no tile coarser than its own level.
    near_field_m: f64,
    /// The slope of its lowest ray, without exaggeration.
    slope: f64,
    /// How far a ray's bearing may be from the sun's.
    spread_rad: f64,
    reach_m: f64,
    bend: f64,
    error_per_m: f64,
}

/// The minimum and maximum corners of a box in sun space.
type SunSpaceBox = (DVec2, DVec2);

fn sun_space_box(tile_box: &TileBox, to_sun_space: DMat2) -> SunSpaceBox {
    area_around(tile_box.corners().map(|corner| to_sun_space * corner))
}

impl ReceiverTile {
    pub fn new(
        tile_box: TileBox,
        view_test: &ViewTest,
        grid: &Grid,
        view: &View,
        shadow_rays: &ShadowRays,
    ) -> Self {
        let (central_basis, to_sun) =
            (grid.basis(tile_box.centre(), view.north), shadow_rays.suns.at(tile_box.centre()));
        let (to_metres, bearing) = (central_basis.inverse(), to_sun.xy().normalize_or(DVec2::Y));
        // The largest difference at a corner is doubled to cover the tile's interior. The margin allows for
        // rounding on the device.
        let upper_bound = |difference: &dyn Fn(DVec2) -> f64, margin: f64| {
            2.0 * tile_box.corners().map(difference).into_iter().fold(0.0, f64::max) + margin
        };
        let velocity_at =
            |corner| grid.basis(corner, view.north) * shadow_rays.suns.at(corner).xy().normalize_or(bearing);
        let deviation = upper_bound(&|corner| (to_metres * velocity_at(corner)).distance(bearing), 1e-4);
        let drop_rad = shadow_rays.radius_rad
            + upper_bound(&|corner| shadow_rays.suns.at(corner).distance(to_sun), 1e-6);
        let sine_ratio = shadow_rays.across.atan().sin() / to_sun.xy().length().max(1e-12);
        let max_turn_rad = if sine_ratio < 1.0 { sine_ratio.asin() } else { PI };
        let to_sun_space = DMat2::from_cols(bearing, bearing.perp()).transpose() * to_metres;
        Self {
            tile_box,
            // Twice the tile's own error, so that similar neighbours need no refinement.
            max_caster_error_m: (2.0 * tile_box.error_m).min(view_test.max_error_m),
            max_caster_cell_m: view_test.max_caster_cell_m,
            max_caster_height_m: tile_box.bounds.high_m,
            to_sun_space,
            sun_space_box: sun_space_box(&TileBox { area: view_test.area, ..tile_box }, to_sun_space),
            deviation,
            near_field_m: NEAR_CELLS * tile_box.key.scale() * cell_size_m(central_basis).element_sum(),
            slope: (to_sun.z.asin() - drop_rad).max(-1.57).tan() / view.exaggeration,
            spread_rad: max_turn_rad + 2.0 * deviation,
            reach_m: shadow_rays.reach_m,
            bend: grid.curvature_per_m() / view.exaggeration,
            error_per_m: shadow_rays.error_per_m / view.exaggeration,
        }
    }

    /// The shortest distance at which one of its shadow rays may meet `caster`, or `None` if none can.
    pub fn distance_to_caster_m(&self, caster: &TileBox) -> Option<f64> {
        let (min, max) = sun_space_box(caster, self.to_sun_space);
        let (min, max) = (min - self.sun_space_box.1, max - self.sun_space_box.0);
        let gap = DVec2::ZERO.clamp(min, max).abs();
        // Under a sun near the zenith, the slices of its disc point every way.
        if self.spread_rad < 1.5 && gap.y > max.x * self.spread_rad.tan() {
            return None;
        }
        let nearest_m = gap.length() / (1.0 + self.deviation);
        let farthest_m = min.abs().max(max.abs()).length() / (1.0 - self.deviation).max(1e-3);
        let lowest_at_m = (-self.slope / (2.0 * self.bend).max(1e-20)).clamp(nearest_m, farthest_m);
        let lowest_m =
            f64::from(self.tile_box.bounds.low_m) + lowest_at_m * (self.slope + self.bend * lowest_at_m);
        (nearest_m <= self.reach_m && f64::from(caster.bounds.high_m) >= lowest_m).then_some(nearest_m)
    }

    /// Whether a ray that meets `caster` at `distance_m` or beyond may descend to the caster's children.
    pub fn needs_finer_than(&self, caster: &TileBox, distance_m: f64) -> bool {
        (distance_m <= self.near_field_m && caster.key.level > self.tile_box.key.level.max(0))
            || caster.error_m > self.max_caster_error_m.max(distance_m * self.error_per_m)
            || caster
                .object_cell_m
                .is_some_and(|cell_m| cell_m > self.max_caster_cell_m.max(distance_m * CASTER_CELL_PER_M))
    }
}
