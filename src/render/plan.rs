//! Turns a scene into plain data for the device: the uniforms, the sun's slices and the tiles.

use glam::{DVec2, UVec2, Vec3Swizzles};

use super::camera::{Axes, Stage, bearing, direction};
use super::slices::{Slice, slice};
use super::uniforms::{Air, Frame};
use crate::pyramid::Pyramid;
use crate::residency::{Selection, View};
use crate::{Colors, Exposure, Result, Scene};

pub(super) struct Plan {
    pub frame: Frame,
    pub air: Air,
    pub bases: Vec<[f32; 4]>,
    pub slices: Vec<Slice>,
    pub samples: u32,
    pub selection: Selection,
}

impl Plan {
    pub fn new(pyramid: &Pyramid, scene: &Scene) -> Result<Self> {
        scene.validate()?;
        let pose = Stage { pyramid, scene }.pose()?;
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
            sides: [
                forward * reach.x + right,
                forward * reach.x - right,
                forward * reach.y + up,
                forward * reach.y - up,
            ],
            detail_rad: scene.detail_px * pixel,
        };
        let (slices, sunward) = slice(scene.sun, scene.shadow_rays, scene.exaggeration);
        let to_sun = direction(scene.sun.azimuth_deg, scene.sun.elevation_deg);
        let (Exposure::Auto(stops) | Exposure::Fixed(stops)) = scene.exposure;

        let frame = Frame {
            forward: forward.as_vec3(),
            exaggeration: scene.exaggeration as f32,
            right: (right * pixel).as_vec3(),
            eye_height_m: (pose.eye.z / scene.exaggeration) as f32,
            down: (-up * pixel).as_vec3(),
            bend: (grid.bend_per_m() / scene.exaggeration) as f32,
            eye_basis: pose.basis.as_mat2().to_cols_array(),
            eye_anchor: view.eye.floor().as_ivec2(),
            eye_offset: view.eye.rem_euclid(DVec2::ONE).as_vec2(),
            size,
            extent: grid.extent().as_ivec2(),
            to_sun: to_sun.as_vec3(),
            sun_radius: (scene.sun.diameter_deg / 2.0).to_radians() as f32,
            sun_bearing: bearing(scene.sun.azimuth_deg).as_vec2(),
            lowest_m: bounds.low_m,
            highest_m: bounds.high_m,
            root_level: pyramid.root().level as u32,
            colors: match scene.colors {
                Colors::Plain => 0,
                Colors::Natural => 1,
            },
            tree_line_m: tree_line_m(grid.central_latitude_deg().unwrap_or(45.0)) as f32,
            exposure: stops.exp2() as f32,
            exposure_is_fixed: matches!(scene.exposure, Exposure::Fixed(_)).into(),
            padding: [0; 3],
        };
        let air = Air {
            haze: scene.sky.haze as f32,
            ground_albedo: scene.sky.ground_albedo as f32,
            sin_sun_elevation: to_sun.z as f32,
            altitude_km: (bounds.low_m.midpoint(bounds.high_m) / 1000.0).clamp(0.1, 5.0),
        };
        Ok(Self {
            frame,
            air,
            bases: grid.lattice(scene.north).map(|basis| basis.as_mat2().to_cols_array()).collect(),
            slices,
            samples: scene.samples,
            selection: Selection::new(pyramid, &view, &sunward)?,
        })
    }
}

/// Roughly where forest ends: level through the tropics, and down to the sea in the Arctic.
fn tree_line_m(latitude_deg: f64) -> f64 {
    (3800.0 - 105.0 * (latitude_deg.abs() - 28.0).max(0.0)).max(-200.0)
}
