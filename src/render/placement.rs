//! Places a scene's camera on a terrain. `framing` chooses whatever the scene leaves unspecified.

use glam::{DVec3, Vec3Swizzles};

use super::camera::{CameraAxes, Pose, STANDING_EYE_M, ViewContext};
use super::framing::{Framing, block_angles_deg};
use crate::{Error, Projection, Result};

/// The default pitch of an eye on endless terrain that has no target. It faces north.
const ENDLESS_PITCH_DEG: f64 = -5.0;

impl ViewContext<'_> {
    /// Resolves the scene's camera to a position and an orientation.
    pub fn pose(self) -> Result<Pose> {
        let camera = &self.scene.camera;
        let look_at =
            camera.look_at.map(|place| self.locate(place, "the place to look at", 0.0)).transpose()?;
        let is_panorama = camera.projection == Projection::Panorama;
        let eye = match camera.eye {
            Some(eye) => self.locate(eye, "the eye", STANDING_EYE_M)?,
            None if is_panorama => Framing::new(self, look_at)?.panorama_eye()?,
            None => return self.orbit(look_at),
        };
        let eye = self.checked_eye(eye)?;
        let basis = self.basis(eye.xy());
        if camera.bearing_deg.is_some() || camera.pitch_deg.is_some() || (is_panorama && look_at.is_none()) {
            let axes = CameraAxes::facing(camera.bearing_deg.unwrap_or(0.0), camera.pitch_deg.unwrap_or(0.0));
            return Ok(Pose { eye, basis, axes });
        }
        if look_at.is_none() && self.pyramid.grid().is_endless() && self.slab.is_none() {
            return Ok(Pose { eye, basis, axes: CameraAxes::facing(0.0, ENDLESS_PITCH_DEG) });
        }
        let to_target = self.offset_m(
            eye,
            look_at.map_or_else(|| Framing::new(self, None).map(|framing| framing.default_target()), Ok)?,
        );
        if to_target.length() < 1e-6 || (camera.look_at.is_some() && camera.look_at == camera.eye) {
            return Err(Error::Invalid("the eye is at the place that it looks at".to_owned()));
        }
        Ok(Pose { eye, basis, axes: CameraAxes::along(to_target) })
    }

    /// The pose of a camera that has no eye. It stands back from its target, along its bearing and pitch.
    fn orbit(self, look_at: Option<DVec3>) -> Result<Pose> {
        let (camera, framing) = (&self.scene.camera, Framing::new(self, look_at)?);
        let target = look_at.unwrap_or_else(|| framing.default_target());
        let pitch_deg = camera.pitch_deg.unwrap_or_else(|| framing.pitch_deg());
        let default_deg = || if look_at.is_none() { framing.bearing_deg(pitch_deg) } else { 0.0 };
        let [bearing_deg, pitch_deg] = match self.slab {
            Some(_) => block_angles_deg(camera),
            None => [camera.bearing_deg.unwrap_or_else(default_deg), pitch_deg],
        };
        let axes = CameraAxes::facing(bearing_deg, pitch_deg);
        let is_free_slab = self.slab.is_some() && look_at.is_none() && camera.distance_m.is_none();
        let target = if is_free_slab { framing.centred_target(target, axes) } else { target };
        let back = -axes.forward * camera.distance_m.unwrap_or_else(|| framing.distance_m(target, axes));
        let basis = self.basis(target.xy());
        let mut eye = target + (basis * back.xy()).extend(back.z + self.drop_m(back.xy()));

        // If the pitch or the distance was chosen automatically, keep the eye above the ground.
        let min_m = self
            .ground_m(0, eye.xy())?
            .filter(|_| self.shows(eye.xy()))
            .map(|ground_m| ground_m + 0.02 * back.length());
        match min_m
            .filter(|&min_m| eye.z < min_m && (camera.pitch_deg.is_none() || camera.distance_m.is_none()))
        {
            Some(min_m) => {
                eye.z = min_m;
                Ok(Pose {
                    eye,
                    basis: self.basis(eye.xy()),
                    axes: CameraAxes::along(self.offset_m(eye, target)),
                })
            }
            None => Ok(Pose { eye: self.checked_eye(eye)?, basis, axes }),
        }
    }

    /// Checks that the eye is above the ground and the water, or lifts it there if `floor_level` is set.
    fn checked_eye(self, eye: DVec3) -> Result<DVec3> {
        if !self.is_in_range(eye) {
            return Err(Error::Invalid("the eye is too far from the terrain".to_owned()));
        }
        if !self.shows(eye.xy()) {
            return Ok(eye);
        }
        if let Some(level) = self.floor_level {
            let floors_m = [self.ground_m(0, eye.xy())?, self.ground_m(level, eye.xy())?, self.water_m()];
            let floor_m = floors_m.into_iter().flatten().fold(f64::MIN, f64::max);
            return Ok(if eye.z <= floor_m { eye.with_z(floor_m + STANDING_EYE_M) } else { eye });
        }
        match self.ground_m(0, eye.xy())?.or(self.water_m()) {
            Some(water_m) if eye.z <= water_m && Some(water_m) == self.water_m() => {
                Err(Error::Invalid("the eye is under the water (X,Y,+2 is 2 m above it)".to_owned()))
            }
            Some(ground_m) if eye.z <= ground_m => {
                let [eye_m, ground_m] = [eye.z, ground_m].map(|height_m| height_m / self.scene.exaggeration);
                Err(Error::Invalid(format!(
                    "the eye is underground: it is at {eye_m:.1} m, and the ground there is at {ground_m:.1} m \
                     (X,Y,+2 is 2 m above the ground)"
                )))
            }
            _ => Ok(eye),
        }
    }
}
