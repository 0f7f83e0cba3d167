//! The cameras of a turntable animation, which orbits a terrain once.

use glam::Vec3Swizzles;

use super::camera::{CameraAxes, ViewContext};
use super::framing::{Framing, block_angles_deg};
use crate::geo::angles_deg;
use crate::{Camera, Error, Height, Place, Position, Projection, Result, Scene, Terrain};

/// The default distance makes the terrain fit from this many evenly spaced bearings.
const FITTED_BEARINGS: u32 = 72;

impl Scene {
    /// Returns the cameras of one full orbit in `frames` steps, starting from this scene's camera.
    ///
    /// They all have the same target, pitch and distance. If the scene does not give those, they are chosen
    /// to keep the whole terrain in view.
    #[doc(alias = "orbit")]
    pub fn turntable(&self, terrain: &Terrain, frames: u32) -> Result<Vec<Camera>> {
        self.validate()?;
        let (slab, terrain) = (self.slab_of(terrain)?, terrain.as_drawn());
        let (context, camera) = (ViewContext::still(terrain.pyramid(), self, &slab), &self.camera);
        let is_parallel = match camera.projection {
            Projection::Perspective => false,
            Projection::Orthographic => true,
            _ => return Err(Error::Invalid("a map or a panorama cannot be on a turntable".to_owned())),
        };
        let look_at =
            camera.look_at.map(|place| context.locate(place, "the place to look at", 0.0)).transpose()?;
        let framing = Framing::new(context, look_at)?;
        let target = look_at.unwrap_or_else(|| framing.default_target());
        let to_target =
            camera.eye.map(|_| context.pose().map(|pose| context.offset_m(pose.eye, target))).transpose()?;
        // This pitch puts the horizon above the picture, so that the framing fits the whole terrain.
        let default_pitch_deg = -(camera.fov_deg / 2.0 + 12.0).min(89.0);
        let requested_deg = if is_parallel || slab.is_some() {
            block_angles_deg(camera)
        } else {
            [camera.bearing_deg.unwrap_or(0.0), camera.pitch_deg.unwrap_or(default_pitch_deg)]
        };
        let [bearing_deg, pitch_deg] =
            to_target.map_or(requested_deg, |to_target| angles_deg(to_target.normalize()));

        let fitting_m = |index| {
            let axes = CameraAxes::facing(360.0 * f64::from(index) / f64::from(FITTED_BEARINGS), pitch_deg);
            if is_parallel {
                context.half_height_m(&framing, target, axes) / (camera.fov_deg / 2.0).to_radians().tan()
            } else {
                framing.distance_m(target, axes)
            }
        };
        let distance_m = to_target.map(|to_target| to_target.length()).or(camera.distance_m);
        let distance_m =
            distance_m.unwrap_or_else(|| (0..FITTED_BEARINGS).map(fitting_m).fold(0.0, f64::max));
        let xy = terrain.pyramid().grid().xy(target.xy());
        let camera_of = |frame| Camera {
            eye: None,
            look_at: Some(Place::new(
                Position::Xy(xy.x, xy.y),
                Height::Absolute(target.z / self.exaggeration),
            )),
            bearing_deg: Some((bearing_deg + 360.0 * f64::from(frame) / f64::from(frames)).rem_euclid(360.0)),
            pitch_deg: Some(pitch_deg),
            distance_m: Some(distance_m),
            ..*camera
        };
        Ok((0..frames).map(camera_of).collect())
    }
}
