//! Sets a scene's camera on a terrain.

use glam::{DMat2, DVec2, DVec3, Vec3Swizzles};

use super::framing::Framing;
use crate::geo::{bearing, direction};
use crate::pyramid::Pyramid;
use crate::residency::TileProvider;
use crate::{Error, Height, Place, Projection, Result, Scene};

pub(crate) const STANDING_EYE_M: f64 = 1.7;
/// Cells from a finite grid's origin. The device counts them in an `i32`.
const FARTHEST_EYE: f64 = 1e9;
/// Where an eye on endless terrain is given nothing to look at, it looks north and this far down.
const ENDLESS_PITCH_DEG: f64 = -5.0;

/// A camera in place. Positions are (column, row, exaggerated metres).
pub(crate) struct Pose {
    pub eye: DVec3,
    pub basis: DMat2,
    pub axes: CameraAxes,
}

/// A camera's unit axes in (east, north, up).
#[derive(Clone, Copy)]
pub(crate) struct CameraAxes {
    pub forward: DVec3,
    pub right: DVec3,
    pub up: DVec3,
}

impl CameraAxes {
    pub fn facing(bearing_deg: f64, pitch_deg: f64) -> Self {
        let (forward, right) = (direction(bearing_deg, pitch_deg), -bearing(bearing_deg).perp().extend(0.0));
        Self { forward, right, up: right.cross(forward) }
    }

    /// Looking straight down, north is up.
    pub(super) fn along(sight: DVec3) -> Self {
        let forward = sight.normalize();
        let right = forward.cross(DVec3::Z).normalize_or(DVec3::X);
        Self { forward, right, up: right.cross(forward) }
    }
}

/// A terrain as one scene has it.
#[derive(Clone, Copy)]
pub(crate) struct ViewContext<'a> {
    pub pyramid: &'a Pyramid,
    pub provider: &'a dyn TileProvider,
    pub scene: &'a Scene,
    /// If there is one, an eye that is under this level's surface or level 0's is lifted, and not refused.
    pub floor_level: Option<i32>,
}

impl<'a> ViewContext<'a> {
    /// One that waits for the tiles that it needs.
    pub fn still(pyramid: &'a Pyramid, scene: &'a Scene) -> Self {
        Self { pyramid, provider: pyramid, scene, floor_level: None }
    }

    pub fn pose(self) -> Result<Pose> {
        let camera = &self.scene.camera;
        let look_at =
            camera.look_at.map(|place| self.locate(place, "the place to look at", 0.0)).transpose()?;
        let is_panorama = camera.projection == Projection::Panorama;
        let eye = match camera.eye {
            Some(eye) => self.locate(eye, "the eye", STANDING_EYE_M)?,
            None if is_panorama => Framing::new(self, look_at)?.lookout()?,
            None => return self.orbit(look_at),
        };
        let eye = self.checked_eye(eye)?;
        let basis = self.basis(eye.xy());
        if camera.bearing_deg.is_some() || camera.pitch_deg.is_some() || (is_panorama && look_at.is_none()) {
            let axes = CameraAxes::facing(camera.bearing_deg.unwrap_or(0.0), camera.pitch_deg.unwrap_or(0.0));
            return Ok(Pose { eye, basis, axes });
        }
        if look_at.is_none() && self.pyramid.grid().is_endless() {
            return Ok(Pose { eye, basis, axes: CameraAxes::facing(0.0, ENDLESS_PITCH_DEG) });
        }
        let sight = self.sight(
            eye,
            look_at.map_or_else(|| Framing::new(self, None).map(|framing| framing.middle()), Ok)?,
        );
        if sight.length() < 1e-6 || (camera.look_at.is_some() && camera.look_at == camera.eye) {
            return Err(Error::Invalid("the eye is at the place that it looks at".to_owned()));
        }
        Ok(Pose { eye, basis, axes: CameraAxes::along(sight) })
    }

    fn orbit(self, look_at: Option<DVec3>) -> Result<Pose> {
        let (camera, framing) = (&self.scene.camera, Framing::new(self, look_at)?);
        let target = look_at.unwrap_or_else(|| framing.middle());
        let pitch_deg = camera.pitch_deg.unwrap_or_else(|| framing.pitch_deg());
        let default_deg = || if look_at.is_none() { framing.bearing_deg(pitch_deg) } else { 0.0 };
        let axes = CameraAxes::facing(camera.bearing_deg.unwrap_or_else(default_deg), pitch_deg);
        let back = -axes.forward * camera.distance_m.unwrap_or_else(|| framing.distance_m(target, axes));
        let basis = self.basis(target.xy());
        let mut eye = target + (basis * back.xy()).extend(back.z + self.drop_m(back.xy()));

        // A camera that was left to us is ours to keep clear of the ground.
        let min_m = self.ground_m(0, eye.xy())?.map(|ground_m| ground_m + 0.02 * back.length());
        match min_m
            .filter(|&min_m| eye.z < min_m && (camera.pitch_deg.is_none() || camera.distance_m.is_none()))
        {
            Some(min_m) => {
                eye.z = min_m;
                Ok(Pose {
                    eye,
                    basis: self.basis(eye.xy()),
                    axes: CameraAxes::along(self.sight(eye, target)),
                })
            }
            None => Ok(Pose { eye: self.checked_eye(eye)?, basis, axes }),
        }
    }

    pub fn basis(self, point: DVec2) -> DMat2 {
        self.pyramid.grid().basis(point, self.scene.north)
    }

    /// Or the water over it.
    pub fn ground_m(self, level: i32, point: DVec2) -> Result<Option<f64>> {
        let water_m = self.scene.water_level_m;
        let ground_m = self.provider.height_m(level, point)?;
        Ok(ground_m.map(|ground_m| ground_m.max(water_m.unwrap_or(f64::MIN)) * self.scene.exaggeration))
    }

    fn water_m(self) -> Option<f64> {
        self.scene.water_level_m.map(|level_m| level_m * self.scene.exaggeration)
    }

    /// How far the ground has curved below level, at `offset_m`.
    pub fn drop_m(self, offset_m: DVec2) -> f64 {
        self.pyramid.grid().curvature_per_m() * offset_m.length_squared()
    }

    /// From `eye` to `target`, in metres east, north and up.
    pub(super) fn sight(self, eye: DVec3, target: DVec3) -> DVec3 {
        let level = self.basis(eye.xy()).inverse() * (target - eye).xy();
        level.extend(target.z - eye.z - self.drop_m(level))
    }

    pub(super) fn locate(self, place: Place, what: &str, standing_m: f64) -> Result<DVec3> {
        let grid = self.pyramid.grid();
        let point = grid.point(place.position)?;
        let ground_m = || {
            self.ground_m(0, point)?.or(self.water_m()).ok_or_else(|| {
                let in_hole = || {
                    format!(
                        "{} is in a hole; give it a height, as in X,Y,Z, or use --fill-voids",
                        place.position
                    )
                };
                Error::Invalid(format!(
                    "{what} has no ground under it: {}",
                    grid.explain_outside(place.position).unwrap_or_else(in_hole)
                ))
            })
        };
        let height_m = match place.height {
            Height::Absolute(height_m) => height_m * self.scene.exaggeration,
            Height::AboveGround(above_m) => ground_m()? + above_m,
            Height::OnGround => ground_m()? + standing_m,
        };
        let located = point.extend(height_m);
        if !self.is_in_reach(located) {
            return Err(Error::Invalid(format!("{what} is too far from the terrain")));
        }
        Ok(located)
    }

    fn is_in_reach(self, point: DVec3) -> bool {
        let is_near =
            self.pyramid.grid().has_point(point.xy()) || point.xy().abs().max_element() <= FARTHEST_EYE;
        point.is_finite() && is_near && point.z.abs() <= FARTHEST_EYE
    }

    fn checked_eye(self, eye: DVec3) -> Result<DVec3> {
        if !self.is_in_reach(eye) {
            return Err(Error::Invalid("the eye is too far from the terrain".to_owned()));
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
