//! The geometry of a camera over a terrain: its pose, and the conversions between places, grid points and
//! metres. `placement` uses these to resolve a scene's camera.

use std::sync::Arc;

use glam::{DMat2, DVec2, DVec3, Vec3Swizzles};

use crate::geo::{Area, bearing, direction};
use crate::pyramid::Pyramid;
use crate::residency::TileProvider;
use crate::terrain::Slab;
use crate::{Error, Height, Place, Result, Scene, Terrain};

/// The height of the eye above the ground, if its place has no height.
pub(crate) const STANDING_EYE_M: f64 = 1.7;
/// The limit on a camera's coordinates, in cells from a finite grid's origin or in metres of height. Shaders
/// count cells in an `i32`.
const MAX_COORDINATE: f64 = 1e9;
/// The thickness of the base under a cut-out terrain, as a fraction of the terrain's diagonal.
const BASE_THICKNESS: f64 = 0.02;

/// A camera's position and orientation. Positions are (column, row, exaggerated metres).
pub(crate) struct Pose {
    pub eye: DVec3,
    /// Converts metres east and north to columns and rows.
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

    /// The axes of a camera that looks along `view`. If that is straight down, north is up in the picture.
    pub(super) fn along(view: DVec3) -> Self {
        let forward = view.normalize();
        let right = forward.cross(DVec3::Z).normalize_or(DVec3::X);
        Self { forward, right, up: right.cross(forward) }
    }
}

/// A terrain together with the scene that views it, which sets its exaggeration, water level and north.
#[derive(Clone, Copy)]
pub(crate) struct ViewContext<'a> {
    pub pyramid: &'a Pyramid,
    /// The source of ground heights.
    pub provider: &'a dyn TileProvider,
    pub scene: &'a Scene,
    /// The result of `Scene::slab_of`.
    pub slab: Option<&'a Slab>,
    /// If this is set, an eye below the surface of this level or of level 0 is lifted above it. Otherwise an
    /// eye below the ground is an error.
    pub floor_level: Option<i32>,
}

impl Scene {
    /// The slab that this scene cuts from a terrain, if it shows one.
    pub(crate) fn slab_of(&self, terrain: &Terrain) -> Result<Option<Arc<Slab>>> {
        self.is_slab().then(|| terrain.slab(&self.part)).transpose()
    }
}

impl<'a> ViewContext<'a> {
    /// The context of a still picture, which waits for the tiles that it needs.
    pub fn still(pyramid: &'a Pyramid, scene: &'a Scene, slab: &'a Option<Arc<Slab>>) -> Self {
        Self { pyramid, provider: pyramid, scene, slab: slab.as_deref(), floor_level: None }
    }

    pub fn basis(self, point: DVec2) -> DMat2 {
        self.pyramid.grid().basis(point, self.scene.north)
    }

    /// The exaggerated height of the ground on `level`, or of the water if that is higher. It is `None` where
    /// the terrain has no data.
    pub fn ground_m(self, level: i32, point: DVec2) -> Result<Option<f64>> {
        let water_m = self.scene.water_level_m;
        let ground_m = self.provider.height_m(level, point)?;
        Ok(ground_m.map(|ground_m| ground_m.max(water_m.unwrap_or(f64::MIN)) * self.scene.exaggeration))
    }

    /// Whether the terrain at a point is in the picture, and has not been cut away.
    pub(super) fn shows(self, point: DVec2) -> bool {
        self.slab.is_none_or(|slab| slab.contains(point))
    }

    /// The area that the default camera frames.
    pub(super) fn home(self) -> Area {
        self.slab.map_or(self.pyramid.home(), |slab| slab.area)
    }

    pub(super) fn diagonal_m(self) -> f64 {
        let (first, last) = self.home();
        let centre = self.slab.map_or(self.pyramid.grid().centre(), |_| first.midpoint(last));
        (self.basis(centre).inverse() * (last - first)).length()
    }

    pub(super) fn water_m(self) -> Option<f64> {
        self.scene.water_level_m.map(|level_m| level_m * self.scene.exaggeration)
    }

    /// How far the planet's curvature lowers the ground at a horizontal offset of `offset_m`.
    pub fn drop_m(self, offset_m: DVec2) -> f64 {
        self.pyramid.grid().curvature_per_m() * offset_m.length_squared()
    }

    /// The vector from `eye` to `target`, in metres east, north and up.
    pub(super) fn offset_m(self, eye: DVec3, target: DVec3) -> DVec3 {
        let horizontal_m = self.basis(eye.xy()).inverse() * (target - eye).xy();
        horizontal_m.extend(target.z - eye.z - self.drop_m(horizontal_m))
    }

    /// Converts a place to (column, row, exaggerated metres). A place with no height ends up `on_ground_m`
    /// above the ground. Errors call the place `what`.
    pub(super) fn locate(self, place: Place, what: &str, on_ground_m: f64) -> Result<DVec3> {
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
            Height::OnGround => ground_m()? + on_ground_m,
        };
        let located = point.extend(height_m);
        if !self.is_in_range(located) {
            return Err(Error::Invalid(format!("{what} is too far from the terrain")));
        }
        Ok(located)
    }

    pub(super) fn is_in_range(self, point: DVec3) -> bool {
        let is_near =
            self.pyramid.grid().has_point(point.xy()) || point.xy().abs().max_element() <= MAX_COORDINATE;
        point.is_finite() && is_near && point.z.abs() <= MAX_COORDINATE
    }

    /// Whether the terrain is drawn as a solid block with a base, and with no backdrop around it.
    pub(super) fn is_cut_out(self) -> bool {
        self.scene.is_transparent || self.scene.camera.projection.is_parallel() || self.slab.is_some()
    }

    /// The height at which the terrain's sides end, without exaggeration.
    pub(super) fn floor_m(self) -> f64 {
        let ground_m = self.slab.map_or(self.pyramid.bounds().low_m.into(), |slab| slab.lowest_m);
        let lowest_m = ground_m.min(self.scene.water_level_m.unwrap_or(f64::MAX));
        let base_m =
            self.scene.base_m.unwrap_or(BASE_THICKNESS * self.diagonal_m() / self.scene.exaggeration);
        lowest_m - if self.is_cut_out() { base_m } else { 0.0 }
    }

    /// A height just above the ground, its objects and the water, in exaggerated metres.
    pub(super) fn ceiling_m(self) -> f64 {
        let highest_m = f64::from(self.pyramid.top_m()).max(self.scene.water_level_m.unwrap_or(f64::MIN));
        (highest_m + 1.0) * self.scene.exaggeration
    }
}
