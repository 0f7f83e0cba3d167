//! The viewer's camera, which orbits, pans, zooms, flies and walks, and never passes through the ground.
//!
//! A *point* here is a column, a row, and a height in exaggerated metres. An *offset* is a vector from the
//! eye, in metres east, north and up.

use glam::{DMat2, DVec2, DVec3, Vec3Swizzles};

use super::rounding::round_to;
use crate::geo::{Grid, angles_deg, cell_size_m};
use crate::render::{CameraAxes, STANDING_EYE_M, ViewContext};
use crate::{Camera, Error, Height, North, Place, Position, Projection, Result, Scene, Surface, Terrain};

/// How far the eye may go from the centre of a finite terrain, in multiples of the terrain's diagonal.
const MAX_DISTANCE_DIAGONALS: f64 = 200.0;
/// How high the eye may rise above endless terrain, in cells.
const MAX_ALTITUDE_CELLS: f64 = 1e6;
/// A move is tested against the ground once for each cell that it crosses, up to this many times.
const MAX_COLLISION_CHECKS: f64 = 16.0;
const WALKING_M_PER_S: f64 = 3.0;

/// An orthographic camera looks down at least this steeply, so that it sees a bounded part of endless
/// terrain.
const MAX_PARALLEL_PITCH_DEG: f64 = -10.0;
/// The pitch that a camera takes when it leaves the top view.
const OBLIQUE_PITCH_DEG: f64 = -35.0;

pub(super) struct FreeCamera {
    terrain: Terrain,
    surface: Surface,
    north: North,
    exaggeration: f64,
    pub eye: DVec3,
    pub bearing_deg: f64,
    pub pitch_deg: f64,
    pub is_walking: bool,
    /// `Perspective`, `Orthographic` or `Top`. In the last two the eye may be anywhere on the central ray,
    /// even underground.
    pub projection: Projection,
    /// A parallel projection shows as much as a perspective one would at this distance.
    span_distance_m: f64,
    /// The distance to the last focus point. It is used again when the cursor is over the sky.
    focus_m: f64,
}

impl FreeCamera {
    /// Starts at the pose from which a `Renderer` would draw `scene`.
    pub fn new(terrain: &Terrain, scene: &Scene) -> Result<Self> {
        let Camera { projection, distance_m, .. } = scene.camera;
        let mut scene =
            Scene { camera: Camera { projection: Projection::Perspective, ..scene.camera }, ..scene.clone() };
        if projection.is_parallel() && scene.camera.eye.is_none() {
            scene.camera.pitch_deg.get_or_insert(framing_pitch_deg(scene.camera.fov_deg));
        }
        // The panel will cover a part of the window, and a slab must fit in the rest.
        scene.width -= if scene.is_slab() { scene.width / 5 } else { 0 };
        let pose = ViewContext::still(terrain.pyramid(), &scene, &scene.slab_of(terrain)?).pose()?;
        let mut camera = Self {
            terrain: terrain.clone(),
            surface: terrain.surface(),
            north: scene.north,
            exaggeration: scene.exaggeration,
            eye: pose.eye,
            // Unlike `forward`, the right axis has a bearing even when the camera looks straight down.
            bearing_deg: (angles_deg(pose.axes.right)[0] - 90.0).rem_euclid(360.0),
            pitch_deg: angles_deg(pose.axes.forward)[1],
            is_walking: scene.camera.eye.is_some_and(|eye| eye.height == Height::OnGround),
            projection: Projection::Perspective,
            span_distance_m: 0.0,
            focus_m: 0.0,
        };
        camera.focus_m = 2.0 * camera.altitude_m() / (-pose.axes.forward.z).max(0.2);
        if projection.is_parallel() {
            let (centre, forward) = (camera.point_of(scene.camera.look_at), pose.axes.forward);
            camera.focus_m =
                distance_m.unwrap_or(camera.offset_to(centre).dot(forward).max(camera.clearance_m()));
            camera.set_projection(if projection.is_map() { Projection::Top } else { projection }, None);
        }
        Ok(camera)
    }

    /// The point on the ground at a place, or else in the middle of the terrain.
    fn point_of(&mut self, place: Option<Place>) -> DVec3 {
        let (first, last) = self.terrain.pyramid().home();
        let point =
            place.and_then(|place| self.grid().point(place.position).ok()).unwrap_or(first.midpoint(last));
        point.extend(self.floor_m(point))
    }

    /// Puts the camera at the same place on another form of its terrain.
    pub fn change_terrain(&mut self, terrain: &Terrain) {
        let xy = self.grid().xy(self.eye.xy());
        (self.terrain, self.surface) = (terrain.clone(), terrain.surface());
        self.eye = self.grid().transform().inverse().transform_point2(xy).extend(self.eye.z);
        self.move_to(self.eye);
    }

    /// Changes the projection, and keeps what is in the middle of the picture there. `hit` is the ground
    /// there, if there is any.
    pub fn set_projection(&mut self, projection: Projection, hit: Option<DVec3>) {
        let centre = self.focus_point(self.axes().forward, hit);
        if !self.projection.is_parallel() {
            self.span_distance_m = self.focus_m;
        }
        (self.bearing_deg, self.pitch_deg) = match (self.projection, projection) {
            (_, Projection::Top) => (0.0, -90.0),
            (Projection::Top, _) => (self.bearing_deg, OBLIQUE_PITCH_DEG),
            (_, Projection::Orthographic) => (self.bearing_deg, self.pitch_deg.min(MAX_PARALLEL_PITCH_DEG)),
            _ => (self.bearing_deg, self.pitch_deg),
        };
        (self.projection, self.is_walking, self.focus_m) = (projection, false, self.span_distance_m);
        self.jump_to(self.eye_for(centre, self.axes().forward * self.span_distance_m));
    }

    /// Walks to a position, or flies until it is in the middle of the picture.
    pub fn go_to(&mut self, position: Position) -> Result<()> {
        let point = self.grid().point(position)?;
        let Some(ground_m) = self.ground_m(point) else {
            let cause = self.grid().explain_outside(position);
            return Err(Error::Invalid(cause.unwrap_or_else(|| format!("{position} is in a hole"))));
        };
        if self.is_walking {
            self.walk_at(point);
            return Ok(());
        }
        self.turn(0.0, (MAX_PARALLEL_PITCH_DEG - self.pitch_deg).min(0.0));
        self.jump_to(self.eye_for(point.extend(ground_m), self.axes().forward * self.focus_m));
        Ok(())
    }

    /// The point in the middle of the view, at the last focus distance.
    pub fn centre(&self) -> DVec3 {
        self.point_at(self.axes().forward * self.focus_m)
    }

    /// Moves the eye at once, and lifts it if that puts it underground.
    fn jump_to(&mut self, eye: DVec3) {
        if eye.is_finite() {
            self.eye = eye;
            self.move_to(eye);
        }
    }

    /// Converts the pose for use in a scene. The window draws the rounded values too, so that the copied
    /// command is short and still gives exactly the same pixels.
    pub fn to_scene_camera(&self, fov_deg: f64) -> Camera {
        let is_parallel = self.projection.is_parallel();
        let point =
            if is_parallel { self.point_at(self.axes().forward * self.span_distance_m) } else { self.eye };
        let (xy, cell_m) = (self.grid().xy(point.xy()), self.cell_m());
        let precision_m = (1e-4 * cell_m).min(1e-3);
        let precision_xy = precision_m / cell_m * self.grid().transform().matrix2.x_axis.length();
        let position = Position::Xy(round_to(xy.x, precision_xy), round_to(xy.y, precision_xy));
        let height = Height::Absolute(round_to(point.z / self.exaggeration, precision_m / self.exaggeration));
        Camera {
            projection: if is_parallel { Projection::Orthographic } else { Projection::Perspective },
            eye: (!is_parallel).then_some(Place::new(position, height)),
            look_at: is_parallel.then_some(Place::new(position, height)),
            distance_m: is_parallel.then(|| round_to(self.span_distance_m, precision_m)),
            bearing_deg: Some(round_to(self.bearing_deg, 1e-3) % 360.0),
            pitch_deg: Some(round_to(self.pitch_deg, 1e-3)),
            fov_deg,
        }
    }

    pub fn axes(&self) -> CameraAxes {
        CameraAxes::facing(self.bearing_deg, self.pitch_deg)
    }

    /// Changes the vertical exaggeration, and scales the eye's height with it.
    pub fn set_exaggeration(&mut self, exaggeration: f64) {
        if exaggeration != self.exaggeration {
            self.eye.z *= exaggeration / self.exaggeration;
            self.exaggeration = exaggeration;
            self.move_to(self.eye);
        }
    }

    /// Returns the point to orbit, pan or zoom about. That is `hit`, if the ray along `direction` hit the
    /// ground. Otherwise it is the point on that ray at the last focus distance.
    pub fn focus_point(&mut self, direction: DVec3, hit: Option<DVec3>) -> DVec3 {
        let point = hit.unwrap_or_else(|| self.point_at(self.offset_along(direction, self.focus_m)));
        self.focus_m = self.offset_to(point).length().max(self.clearance_m());
        point
    }

    /// The offset at `distance_m` along a pixel's ray. `direction` is the ray that a perspective camera has
    /// for that pixel.
    fn offset_along(&self, direction: DVec3, distance_m: f64) -> DVec3 {
        let forward = self.axes().forward;
        match self.projection.is_parallel() {
            true => {
                (direction / direction.dot(forward) - forward) * self.span_distance_m + forward * distance_m
            }
            false => direction * distance_m,
        }
    }

    /// The top view does not turn.
    pub fn turn(&mut self, right_deg: f64, up_deg: f64) {
        let max_pitch_deg = match self.projection {
            Projection::Top => return,
            Projection::Orthographic => MAX_PARALLEL_PITCH_DEG,
            _ => 90.0,
        };
        self.bearing_deg = (self.bearing_deg + right_deg).rem_euclid(360.0);
        self.pitch_deg = (self.pitch_deg + up_deg).clamp(-90.0, max_pitch_deg);
    }

    /// Rotates about `pivot`, which keeps its place in the picture.
    pub fn orbit(&mut self, pivot: DVec3, right_deg: f64, up_deg: f64) {
        let (offset_m, before) = (self.offset_to(pivot), self.axes());
        self.turn(right_deg, up_deg);
        let CameraAxes { forward, right, up } = self.axes();
        let rotated_m = forward * offset_m.dot(before.forward)
            + right * offset_m.dot(before.right)
            + up * offset_m.dot(before.up);
        self.move_to(self.eye_for(pivot, rotated_m));
    }

    /// Moves the eye so that `grabbed` lies along `direction`. The move is horizontal if the ray points down
    /// steeply enough, and otherwise parallel to the image plane.
    pub fn pan(&mut self, grabbed: DVec3, direction: DVec3) {
        let (offset_m, forward) = (self.offset_to(grabbed), self.axes().forward);
        if self.projection.is_parallel() {
            return self.move_to(self.eye_for(grabbed, self.offset_along(direction, offset_m.dot(forward))));
        }
        let is_steep = direction.z.max(offset_m.normalize_or_zero().z) < -0.05;
        let length_m =
            if is_steep { offset_m.z / direction.z } else { offset_m.dot(forward) / direction.dot(forward) };
        self.move_to(self.eye_for(grabbed, direction * length_m));
    }

    /// Multiplies the distance to `target` by `factor`, but stops short of the target.
    pub fn zoom(&mut self, target: DVec3, factor: f64) {
        let offset_m = self.offset_to(target);
        let factor = factor.max((2.0 * self.clearance_m() / offset_m.length()).min(1.0));
        let goal = self.eye_for(target, offset_m * factor);
        if self.is_in_range(goal) {
            (self.focus_m, self.span_distance_m) = (self.focus_m * factor, self.span_distance_m * factor);
            self.move_to(goal);
        }
    }

    /// Flies or walks. `motion` gives the seconds of movement to the right, forward and up. The flying speed
    /// is proportional to the altitude.
    pub fn translate(&mut self, motion: DVec3) {
        let CameraAxes { forward, right, .. } = self.axes();
        let step = if self.is_walking {
            (right * motion.x + DVec3::Z.cross(right) * motion.y) * WALKING_M_PER_S.max(0.25 * self.cell_m())
        } else if self.projection.is_parallel() {
            (right * motion.x + DVec3::Z.cross(right) * motion.y) * 0.3 * self.span_distance_m
        } else {
            (right * motion.x + forward * motion.y + DVec3::Z * motion.z)
                * self.altitude_m().max(4.0 * self.clearance_m())
        };
        self.move_to(self.eye + (self.basis(self.eye.xy()) * step.xy()).extend(step.z));
    }

    /// Starts walking at `point`. Returns false, and changes nothing, if there is no ground there.
    pub fn walk_at(&mut self, point: DVec2) -> bool {
        let Some(ground_m) = self.ground_m(point) else { return false };
        (self.eye, self.pitch_deg, self.is_walking) =
            (point.extend(ground_m + self.clearance_m()), 0.0, true);
        self.projection = Projection::Perspective;
        true
    }

    /// Fits the whole terrain in view. On endless terrain, it shows the land around the eye.
    pub fn frame_all(&mut self, scene: &Scene) -> Result<()> {
        let (xy, fov_deg) = (self.grid().xy(self.eye.xy()), scene.camera.fov_deg);
        let camera = Camera {
            look_at: self
                .grid()
                .is_endless()
                .then_some(Place::new(Position::Xy(xy.x, xy.y), Height::OnGround)),
            bearing_deg: Some(self.bearing_deg),
            projection: self.projection,
            pitch_deg: Some(framing_pitch_deg(fov_deg)),
            fov_deg,
            ..Camera::default()
        };
        *self = Self::new(&self.terrain, &Scene { camera, ..scene.clone() })?;
        Ok(())
    }

    /// The eye's height above the ground, or above the terrain's lowest point where there is no ground.
    pub fn altitude_m(&mut self) -> f64 {
        (self.eye.z - self.floor_m(self.eye.xy())).max(self.clearance_m())
    }

    /// Returns the ground's unexaggerated height in metres and its slope in degrees, if there is data at
    /// `point`.
    pub fn height_and_slope(&mut self, point: DVec2) -> Option<(f64, f64)> {
        let xy = self.grid().xy(point);
        let [_, _, up] = self.surface.normal(Position::Xy(xy.x, xy.y)).ok()??;
        Some((self.ground_m(point)? / self.exaggeration, up.acos().to_degrees()))
    }

    /// The offset from the eye to `point`, allowing for the earth's curvature.
    pub fn offset_to(&self, point: DVec3) -> DVec3 {
        let horizontal_m = self.basis(self.eye.xy()).inverse() * (point - self.eye).xy();
        horizontal_m.extend(point.z - self.eye.z - self.curvature_drop_m(horizontal_m))
    }

    /// The inverse of `offset_to`.
    fn point_at(&self, offset_m: DVec3) -> DVec3 {
        self.eye
            + (self.basis(self.eye.xy()) * offset_m.xy())
                .extend(offset_m.z + self.curvature_drop_m(offset_m.xy()))
    }

    /// Returns the eye from which `point` is at `offset_m`. The result depends on the basis at the new eye,
    /// so it is found by two fixed-point iterations.
    fn eye_for(&self, point: DVec3, offset_m: DVec3) -> DVec3 {
        let from = |near: DVec2| point.xy() - self.basis(near) * offset_m.xy();
        from(from(self.eye.xy())).extend(point.z - offset_m.z - self.curvature_drop_m(offset_m.xy()))
    }

    /// Moves the eye toward `goal`, with collision. A flying camera is lifted over any ground in its way. A
    /// walking camera follows the ground, and stops where the ground ends.
    fn move_to(&mut self, goal: DVec3) {
        if !goal.is_finite() || !self.is_in_range(goal) {
            return;
        }
        if self.projection.is_parallel() {
            self.eye = goal;
            return;
        }
        let (step, clearance_m) = (goal - self.eye, self.clearance_m());
        let is_above_terrain = goal.z.min(self.eye.z) > self.highest_m() + clearance_m;
        let checks =
            if is_above_terrain { 1.0 } else { step.xy().length().ceil().clamp(1.0, MAX_COLLISION_CHECKS) };
        for _ in 0..checks as u32 {
            let next = self.eye + step / checks;
            self.eye = match self.ground_m(next.xy()) {
                Some(ground_m) if self.is_walking => next.with_z(ground_m + clearance_m),
                None if self.is_walking => return,
                ground_m => next.with_z(next.z.max(ground_m.unwrap_or(self.lowest_m()) + clearance_m)),
            };
        }
    }

    /// Whether the eye may move to `point`. An eye that is already out of range may always move closer.
    fn is_in_range(&self, point: DVec3) -> bool {
        let (grid, up_m) = (self.grid(), point.z - self.highest_m());
        if grid.is_endless() {
            return grid.has_point(point.xy())
                && (up_m < MAX_ALTITUDE_CELLS * self.cell_m() || point.z <= self.eye.z);
        }
        let distance_cells = |point: DVec3| {
            (point.xy() - grid.centre())
                .extend((point.z - self.highest_m()).max(0.0) / self.cell_m())
                .length()
        };
        distance_cells(point) <= distance_cells(self.eye).max(MAX_DISTANCE_DIAGONALS * grid.area().1.length())
    }

    /// The ground's exaggerated height. A tile that cannot be read counts as a hole, and the observer reports
    /// the error.
    fn ground_m(&mut self, point: DVec2) -> Option<f64> {
        let xy = self.grid().xy(point);
        Some(self.surface.height_m(Position::Xy(xy.x, xy.y)).ok()?? * self.exaggeration)
    }

    fn floor_m(&mut self, point: DVec2) -> f64 {
        self.ground_m(point).unwrap_or(self.lowest_m())
    }

    fn lowest_m(&self) -> f64 {
        f64::from(self.terrain.pyramid().bounds().low_m) * self.exaggeration
    }

    fn highest_m(&self) -> f64 {
        f64::from(self.terrain.pyramid().bounds().high_m) * self.exaggeration
    }

    /// The eye's least height above the ground. It is a person's eye height, or less on a terrain with tiny
    /// cells, such as a scanned model.
    fn clearance_m(&self) -> f64 {
        STANDING_EYE_M.min(20.0 * self.cell_m())
    }

    fn cell_m(&self) -> f64 {
        cell_size_m(self.basis(self.eye.xy())).x
    }

    fn curvature_drop_m(&self, offset_m: DVec2) -> f64 {
        if self.projection.is_parallel() {
            0.0
        } else {
            self.grid().curvature_per_m() * offset_m.length_squared()
        }
    }

    fn basis(&self, point: DVec2) -> DMat2 {
        self.grid().basis(point, self.north)
    }

    fn grid(&self) -> &Grid {
        self.terrain.pyramid().grid()
    }
}

/// Automatic framing fits the whole terrain only if the horizon is out of the picture.
fn framing_pitch_deg(fov_deg: f64) -> f64 {
    -(fov_deg / 2.0 + 1.0).max(40.0)
}
