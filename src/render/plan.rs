//! Turns a scene into plain data for the device, and for the choice of tiles.

use glam::{DVec2, UVec2, Vec3Swizzles};

use super::camera::{Axes, Pose, Stage};
use super::sky::Air;
use crate::geo::{Slice, SunField, cell_size_m, slice};
use crate::gpu::uniforms::{self, FAR_M, Frame};
use crate::pyramid::{MOST_REACH, USUAL_REACH};
use crate::residency::{ERROR_PER_M, Scope, Selection, Sunward, View};
use crate::{Colors, Error, Exposure, Result};

/// Cells that endless terrain is seen over with no simplifying. Beyond, a view has too many tiles.
const MOST_EXACT_REACH: f64 = (1 << 17) as f64;

#[derive(Clone)]
pub(super) struct Plan {
    pub frame: Frame,
    pub air: Air,
    pub bases: Vec<[f32; 4]>,
    pub suns: Vec<[f32; 4]>,
    pub slices: Vec<Slice>,
    pub samples: u32,
    /// The debug view, for kernels that have them.
    pub inspection: u32,
    pub view: View,
    pub sunward: Sunward,
}

impl Plan {
    pub fn new(stage: Stage<'_>) -> Result<Self> {
        let Stage { pyramid, scene, .. } = stage;
        scene.validate()?;
        let pose = stage.pose()?;
        let (view_distance_m, shadow_reach_m) = reaches_m(stage, &pose)?;
        let roots = pyramid.roots(pose.eye.xy(), shadow_reach_m / cell_size_m(pose.basis).x);
        let Axes { forward, right, up } = pose.axes;
        let (grid, bounds) = (pyramid.grid(), pyramid.bounds());
        let size = UVec2::new(scene.width, scene.height);
        let pixel = 2.0 * (scene.camera.fov_deg / 2.0).to_radians().tan() / f64::from(size.y);
        // A pixel wider all round, for rays that round outward.
        let reach = (size.as_dvec2() / 2.0 + 1.0) * pixel;
        let view = View {
            eye: pose.eye.xy(),
            eye_height_m: pose.eye.z,
            basis: pose.basis,
            north: scene.north,
            exaggeration: scene.exaggeration,
            scope: Scope::Frustum {
                sides: [
                    forward * reach.x + right,
                    forward * reach.x - right,
                    forward * reach.y + up,
                    forward * reach.y - up,
                ],
                detail_rad: scene.detail_px * pixel,
            },
            distance_m: view_distance_m,
            roots,
        };
        let radius_rad = (scene.sun.diameter_deg / 2.0).to_radians();
        let (suns, slices) =
            (SunField::new(&scene.sun, grid, scene.north)?, slice(radius_rad, scene.shadow_rays));
        let to_sun = suns.at(view.eye);
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = scene.exposure;

        let frame = Frame {
            forward: forward.as_vec3(),
            right: (right * pixel).as_vec3(),
            eye_height_m: (pose.eye.z / scene.exaggeration) as f32,
            down: (-up * pixel).as_vec3(),
            eye_basis: pose.basis.as_mat2().to_cols_array(),
            eye_anchor: (view.eye.floor() - view.roots.area.0).as_ivec2(),
            eye_offset: view.eye.rem_euclid(DVec2::ONE).as_vec2(),
            size,
            to_sun: to_sun.as_vec3(),
            sun_radius: radius_rad as f32,
            sun_bearing: to_sun.xy().normalize_or(DVec2::Y).as_vec2(),
            colors: match scene.colors {
                Colors::Plain => 0,
                Colors::Natural => 1,
            },
            tree_line_m: tree_line_m(grid.lon_lat_deg(grid.centre()).map_or(45.0, |centre| centre.y)) as f32,
            exposure: stops.exp2() as f32,
            exposure_is_fixed: matches!(scene.exposure, Exposure::Fixed(_)).into(),
            view_distance_m: view_distance_m as f32,
            shadow_reach_m: shadow_reach_m as f32,
            ..Frame::over(pyramid, &view.roots, scene.exaggeration)
        };
        let air = Air {
            haze: scene.sky.haze as f32,
            ground_albedo: scene.sky.ground_albedo as f32,
            sin_sun_elevation: suns.central.z as f32,
            altitude_km: (bounds.low_m.midpoint(bounds.high_m) / 1000.0).clamp(0.1, 5.0),
        };
        Ok(Self {
            frame,
            air,
            bases: uniforms::bases(grid, scene.north),
            suns: uniforms::suns(grid, &suns),
            sunward: Sunward {
                suns,
                radius_rad,
                across: -slices[0].across,
                reach_m: shadow_reach_m,
                error_per_m: ERROR_PER_M,
            },
            slices,
            samples: scene.samples,
            inspection: 0,
            view,
        })
    }

    pub fn select(&self, stage: Stage<'_>) -> Result<Selection> {
        Selection::new(stage.pyramid, stage.supply, &self.view, &self.sunward)
    }
}

/// How far the eye sees, and how far shadows are cast. A short view does not shorten them.
fn reaches_m(Stage { pyramid, scene, .. }: Stage<'_>, pose: &Pose) -> Result<(f64, f64)> {
    if !pyramid.grid().is_endless() {
        return Ok((scene.view_distance_m.unwrap_or(FAR_M), FAR_M));
    }
    let (cell_m, bounds) = (cell_size_m(pose.basis).x, pyramid.bounds());
    let [low_m, high_m] =
        [bounds.low_m, bounds.high_m].map(|height_m| f64::from(height_m) * scene.exaggeration);
    let usual_m = (16.0 * (high_m - low_m))
        .max(8.0 * (pose.eye.z - low_m))
        .clamp(USUAL_REACH * cell_m, MOST_REACH * cell_m);
    let (most_m, with) = if scene.detail_px > 0.0 {
        (MOST_REACH * cell_m, "")
    } else {
        (MOST_EXACT_REACH * cell_m, " with --detail 0")
    };
    match scene.view_distance_m.unwrap_or(usual_m.min(most_m)) {
        view_m if view_m <= most_m => Ok((view_m, view_m.max(usual_m))),
        _ => Err(Error::TooLarge(format!("the view distance on this terrain{with} is {most_m} m at most"))),
    }
}

/// Roughly where forest ends: level through the tropics, and down to the sea in the Arctic.
fn tree_line_m(latitude_deg: f64) -> f64 {
    (3800.0 - 105.0 * (latitude_deg.abs() - 28.0).max(0.0)).max(-200.0)
}
