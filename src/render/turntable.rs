//! Cameras that go once round a terrain.

use glam::Vec3Swizzles;

use super::camera::{CameraAxes, ViewContext};
use super::framing::Framing;
use super::lens::block_angles_deg;
use crate::geo::angles_deg;
use crate::{Camera, Error, Height, Place, Position, Projection, Result, Scene, Terrain};

/// Bearings from which the terrain is made to fit.
const TRIALS: u32 = 72;

impl Scene {
    /// The cameras of a turn in `frames` steps, starting from this scene's. They share one target, pitch
    /// and distance, and where the scene leaves those open, all the terrain stays in view.
    pub fn turntable(&self, terrain: &Terrain, frames: u32) -> Result<Vec<Camera>> {
        self.validate()?;
        let (context, camera) = (ViewContext::still(terrain.pyramid(), self), &self.camera);
        let is_parallel = match camera.projection {
            Projection::Perspective => false,
            Projection::Orthographic => true,
            _ => return Err(Error::Invalid("a map or a panorama cannot be on a turntable".to_owned())),
        };
        let look_at =
            camera.look_at.map(|place| context.locate(place, "the place to look at", 0.0)).transpose()?;
        let framing = Framing::new(context, look_at)?;
        let target = look_at.unwrap_or_else(|| framing.middle());
        let sight =
            camera.eye.map(|_| context.pose().map(|pose| context.sight(pose.eye, target))).transpose()?;
        // With the horizon out of the picture, all is made to fit.
        let down_deg = -(camera.fov_deg / 2.0 + 12.0).min(89.0);
        let given = if is_parallel {
            block_angles_deg(camera)
        } else {
            [camera.bearing_deg.unwrap_or(0.0), camera.pitch_deg.unwrap_or(down_deg)]
        };
        let [bearing_deg, pitch_deg] = sight.map_or(given, |sight| angles_deg(sight.normalize()));

        let fitting_m = |trial| {
            let axes = CameraAxes::facing(360.0 * f64::from(trial) / f64::from(TRIALS), pitch_deg);
            if is_parallel {
                context.half_height_m(&framing, target, axes) / (camera.fov_deg / 2.0).to_radians().tan()
            } else {
                framing.distance_m(target, axes)
            }
        };
        let distance_m = sight.map(|sight| sight.length()).or(camera.distance_m);
        let distance_m = distance_m.unwrap_or_else(|| (0..TRIALS).map(fitting_m).fold(0.0, f64::max));
        let xy = terrain.pyramid().grid().xy(target.xy());
        let turned = |frame| Camera {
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
        Ok((0..frames).map(turned).collect())
    }
}
