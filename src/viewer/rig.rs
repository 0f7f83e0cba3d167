//! The camera's moves. None takes it through the ground.
//!
//! A point is (column, row, exaggerated metres), and a *sight* is metres (east, north, up) from the eye.

use glam::{DMat2, DVec2, DVec3, Vec3Swizzles};

use crate::geo::{Grid, angles_deg, cell_size_m};
use crate::render::{CameraAxes, STANDING_EYE_M, ViewContext};
use crate::{Camera, Height, North, Place, Position, Result, Scene, Surface, Terrain};

/// The terrain's sizes that the eye may go from a finite one.
const MAX_SIZES_AWAY: f64 = 200.0;
/// Cells that the eye may rise over endless terrain.
const MAX_CELLS_UP: f64 = 1e6;
/// A move is checked against the ground once in each cell, but no more often than this.
const MAX_CHECKS: f64 = 16.0;
const WALKING_M_PER_S: f64 = 3.0;

pub(super) struct Rig {
    terrain: Terrain,
    surface: Surface,
    north: North,
    exaggeration: f64,
    pub eye: DVec3,
    pub bearing_deg: f64,
    pub pitch_deg: f64,
    pub is_walking: bool,
    /// How far the ground last was, for when the cursor is over the sky.
    focus_m: f64,
}

impl Rig {
    /// Where a still of `scene` has its camera.
    pub fn new(terrain: &Terrain, scene: &Scene) -> Result<Self> {
        let pose = ViewContext::still(terrain.pyramid(), scene).pose()?;
        let mut rig = Self {
            terrain: terrain.clone(),
            surface: terrain.surface(),
            north: scene.north,
            exaggeration: scene.exaggeration,
            eye: pose.eye,
            // Unlike `forward`, this has a bearing even when the camera looks straight down.
            bearing_deg: (angles_deg(pose.axes.right)[0] - 90.0).rem_euclid(360.0),
            pitch_deg: angles_deg(pose.axes.forward)[1],
            is_walking: scene.camera.eye.is_some_and(|eye| eye.height == Height::OnGround),
            focus_m: 0.0,
        };
        rig.focus_m = 2.0 * rig.altitude_m() / (-pose.axes.forward.z).max(0.2);
        Ok(rig)
    }

    /// Rounded, so that the command for this view is short and yet gives the very same pixels.
    pub fn camera(&self, fov_deg: f64) -> Camera {
        let (xy, cell_m) = (self.grid().xy(self.eye.xy()), self.cell_m());
        let grain_m = (1e-4 * cell_m).min(1e-3);
        let grain_xy = grain_m / cell_m * self.grid().transform().matrix2.x_axis.length();
        let position = Position::Xy(rounded(xy.x, grain_xy), rounded(xy.y, grain_xy));
        let height = Height::Absolute(rounded(self.eye.z / self.exaggeration, grain_m / self.exaggeration));
        Camera {
            eye: Some(Place::new(position, height)),
            bearing_deg: Some(rounded(self.bearing_deg, 1e-3) % 360.0),
            pitch_deg: Some(rounded(self.pitch_deg, 1e-3)),
            fov_deg,
            ..Camera::default()
        }
    }

    pub fn axes(&self) -> CameraAxes {
        CameraAxes::facing(self.bearing_deg, self.pitch_deg)
    }

    /// The eye stays over the same ground.
    pub fn exaggerate(&mut self, exaggeration: f64) {
        if exaggeration != self.exaggeration {
            self.eye.z *= exaggeration / self.exaggeration;
            self.exaggeration = exaggeration;
            self.go(self.eye);
        }
    }

    /// What to move about: the ground that a ray along `direction` `hit`, or else a point as far as the last.
    pub fn anchor(&mut self, direction: DVec3, hit: Option<DVec3>) -> DVec3 {
        let point = hit.unwrap_or_else(|| self.point_at(direction * self.focus_m));
        self.focus_m = self.sight(point).length().max(self.clearance_m());
        point
    }

    pub fn turn(&mut self, right_deg: f64, up_deg: f64) {
        self.bearing_deg = (self.bearing_deg + right_deg).rem_euclid(360.0);
        self.pitch_deg = (self.pitch_deg + up_deg).clamp(-90.0, 90.0);
    }

    /// Turns, and moves so that `pivot` stays where it is in the picture.
    pub fn orbit(&mut self, pivot: DVec3, right_deg: f64, up_deg: f64) {
        let (sight, before) = (self.sight(pivot), self.axes());
        self.turn(right_deg, up_deg);
        let CameraAxes { forward, right, up } = self.axes();
        let turned =
            forward * sight.dot(before.forward) + right * sight.dot(before.right) + up * sight.dot(before.up);
        self.go(self.eye_for(pivot, turned));
    }

    /// Moves so that `grabbed` is along `direction`: on the level where that ray looks down, and else across the view.
    pub fn pan(&mut self, grabbed: DVec3, direction: DVec3) {
        let (sight, forward) = (self.sight(grabbed), self.axes().forward);
        let is_steep = direction.z.max(sight.normalize_or_zero().z) < -0.05;
        let length_m =
            if is_steep { sight.z / direction.z } else { sight.dot(forward) / direction.dot(forward) };
        self.go(self.eye_for(grabbed, direction * length_m));
    }

    /// Multiplies the distance to `target`.
    pub fn zoom(&mut self, target: DVec3, factor: f64) {
        let sight = self.sight(target);
        let factor = factor.max((2.0 * self.clearance_m() / sight.length()).min(1.0));
        self.focus_m *= factor;
        self.go(self.eye_for(target, sight * factor));
    }

    /// `wish` is to the right, ahead and up, in seconds of travel.
    pub fn travel(&mut self, wish: DVec3) {
        let CameraAxes { forward, right, .. } = self.axes();
        let way = if self.is_walking {
            (right * wish.x + DVec3::Z.cross(right) * wish.y) * WALKING_M_PER_S.max(0.25 * self.cell_m())
        } else {
            (right * wish.x + forward * wish.y + DVec3::Z * wish.z)
                * self.altitude_m().max(4.0 * self.clearance_m())
        };
        self.go(self.eye + (self.basis(self.eye.xy()) * way.xy()).extend(way.z));
    }

    /// Stands on the ground at `point`, and returns whether there is any.
    pub fn walk_at(&mut self, point: DVec2) -> bool {
        let Some(ground_m) = self.ground_m(point) else { return false };
        (self.eye, self.pitch_deg, self.is_walking) =
            (point.extend(ground_m + self.clearance_m()), 0.0, true);
        true
    }

    /// Shows all of a finite terrain, or the land around the eye.
    pub fn frame(&mut self, scene: &Scene) -> Result<()> {
        let (xy, fov_deg) = (self.grid().xy(self.eye.xy()), scene.camera.fov_deg);
        let camera = Camera {
            look_at: self
                .grid()
                .is_endless()
                .then_some(Place::new(Position::Xy(xy.x, xy.y), Height::OnGround)),
            bearing_deg: Some(self.bearing_deg),
            // With the horizon out of the picture, all is made to fit.
            pitch_deg: Some(-(fov_deg / 2.0 + 1.0).max(40.0)),
            fov_deg,
            ..Camera::default()
        };
        *self = Self::new(&self.terrain, &Scene { camera, ..scene.clone() })?;
        Ok(())
    }

    /// The eye's height over the ground, or over the plain that lies around it.
    pub fn altitude_m(&mut self) -> f64 {
        (self.eye.z - self.floor_m(self.eye.xy())).max(self.clearance_m())
    }

    /// The ground's own height and its slope in degrees, where the samples give them.
    pub fn survey(&mut self, point: DVec2) -> Option<(f64, f64)> {
        let xy = self.grid().xy(point);
        let [_, _, up] = self.surface.normal(Position::Xy(xy.x, xy.y)).ok()??;
        Some((self.ground_m(point)? / self.exaggeration, up.acos().to_degrees()))
    }

    pub fn sight(&self, point: DVec3) -> DVec3 {
        let level = self.basis(self.eye.xy()).inverse() * (point - self.eye).xy();
        level.extend(point.z - self.eye.z - self.drop_m(level))
    }

    fn point_at(&self, sight: DVec3) -> DVec3 {
        self.eye + (self.basis(self.eye.xy()) * sight.xy()).extend(sight.z + self.drop_m(sight.xy()))
    }

    /// Where the eye has `point` at `sight`. The basis there is not known until it is found, so it goes round twice.
    fn eye_for(&self, point: DVec3, sight: DVec3) -> DVec3 {
        let from = |near: DVec2| point.xy() - self.basis(near) * sight.xy();
        from(from(self.eye.xy())).extend(point.z - sight.z - self.drop_m(sight.xy()))
    }

    /// A flier is lifted over whatever is in the way. A walker stops where the ground ends.
    fn go(&mut self, goal: DVec3) {
        if !goal.is_finite() || !self.may_be_at(goal) {
            return;
        }
        let (way, clearance_m) = (goal - self.eye, self.clearance_m());
        let is_over_all = goal.z.min(self.eye.z) > self.terrain_m(true) + clearance_m;
        let checks = if is_over_all { 1.0 } else { way.xy().length().ceil().clamp(1.0, MAX_CHECKS) };
        for _ in 0..checks as u32 {
            let next = self.eye + way / checks;
            self.eye = match self.ground_m(next.xy()) {
                Some(ground_m) if self.is_walking => next.with_z(ground_m + clearance_m),
                None if self.is_walking => return,
                ground_m => next.with_z(next.z.max(ground_m.unwrap_or(self.terrain_m(false)) + clearance_m)),
            };
        }
    }

    fn may_be_at(&self, point: DVec3) -> bool {
        let (grid, up_m) = (self.grid(), point.z - self.terrain_m(true));
        if grid.is_endless() {
            return grid.has_point(point.xy())
                && (up_m < MAX_CELLS_UP * self.cell_m() || point.z <= self.eye.z);
        }
        let away = |point: DVec3| {
            (point.xy() - grid.centre())
                .extend((point.z - self.terrain_m(true)).max(0.0) / self.cell_m())
                .length()
        };
        away(point) <= away(self.eye).max(MAX_SIZES_AWAY * grid.area().1.length())
    }

    /// A tile that cannot be read counts as a hole. The observer tells of it.
    fn ground_m(&mut self, point: DVec2) -> Option<f64> {
        let xy = self.grid().xy(point);
        Some(self.surface.height_m(Position::Xy(xy.x, xy.y)).ok()?? * self.exaggeration)
    }

    fn floor_m(&mut self, point: DVec2) -> f64 {
        self.ground_m(point).unwrap_or(self.terrain_m(false))
    }

    fn terrain_m(&self, is_highest: bool) -> f64 {
        let bounds = self.terrain.pyramid().bounds();
        f64::from(if is_highest { bounds.high_m } else { bounds.low_m }) * self.exaggeration
    }

    /// A model on a table is walked by someone smaller.
    fn clearance_m(&self) -> f64 {
        STANDING_EYE_M.min(20.0 * self.cell_m())
    }

    fn cell_m(&self) -> f64 {
        cell_size_m(self.basis(self.eye.xy())).x
    }

    fn drop_m(&self, offset_m: DVec2) -> f64 {
        self.grid().curvature_per_m() * offset_m.length_squared()
    }

    fn basis(&self, point: DVec2) -> DMat2 {
        self.grid().basis(point, self.north)
    }

    fn grid(&self) -> &Grid {
        self.terrain.pyramid().grid()
    }
}

/// To the decimal place of `grain`, or the next finer.
pub(super) fn rounded(value: f64, grain: f64) -> f64 {
    let scale = 10f64.powi((-grain.log10() - 1e-6).ceil().max(0.0) as i32);
    // Adding zero takes the sign off a negative one.
    (value * scale).round() / scale + 0.0
}
