//! Automatic framing: chooses the camera's target, pitch, bearing and distance where the scene does not give
//! them. It works on a coarse lattice of points on the terrain.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::camera::{CameraAxes, STANDING_EYE_M, ViewContext};
use crate::geo::{area_around, box_around};
use crate::pyramid::TileKey;
use crate::{Camera, Result};

/// The number of points along a side of the lattice.
const LATTICE_SIDE: u32 = 65;
/// The picture's bottom edge is divided into this many bins, and each is checked for ground.
const EDGE_BINS: usize = 8;
/// A wider terrain is viewed from above. From the side, the haze and the horizon would hide most of it.
const WIDEST_LANDSCAPE_M: f64 = 400e3;
/// The ratio of a picture's size to that of a slab in it, which leaves room for its shadow. It does not
/// depend on the sun, so that the camera of a time-lapse stays still.
pub(super) const SLAB_MARGIN: f64 = 1.2;

pub(super) struct Framing<'a> {
    context: ViewContext<'a>,
    /// The size of the framed area, in cells.
    extent: DVec2,
    /// The lattice's points that have data, as (column, row, exaggerated metres). It is never empty.
    ground: Vec<DVec3>,
    /// For each point of `ground`, whether it is at the edge of the data.
    is_rim: Vec<bool>,
}

impl<'a> Framing<'a> {
    /// Samples the terrain. On endless terrain it samples an area around `target`, or else the home area.
    pub fn new(context: ViewContext<'a>, target: Option<DVec3>) -> Result<Self> {
        let (first, last) = context.home();
        let extent = last - first;
        let first = target
            .filter(|_| context.pyramid.grid().is_endless() && context.slab.is_none())
            .map_or(first, |target| target.xy() - extent / 2.0);
        let level = (TileKey::level_spanning(extent.max_element()) - 1).max(0);
        let lattice =
            (0..LATTICE_SIDE * LATTICE_SIDE).map(|n| UVec2::new(n % LATTICE_SIDE, n / LATTICE_SIDE));
        let point = |at: UVec2| first + at.as_dvec2() / f64::from(LATTICE_SIDE - 1) * extent;
        let height_at = |at| match context.slab {
            Some(slab) => {
                Ok(slab.rough_height_m(point(at)).map(|height_m| height_m * context.scene.exaggeration))
            }
            None => context.ground_m(level, point(at)),
        };
        let mut heights = lattice.clone().map(height_at).collect::<Result<Vec<_>>>()?;
        if heights.iter().flatten().count() < 4 {
            // The data is so sparse that the lattice misses it, so frame the whole grid.
            heights.fill(Some(f64::from(context.pyramid.bounds().high_m) * context.scene.exaggeration));
        }
        let height = |x: u32, y: u32| {
            heights.get((y * LATTICE_SIDE + x) as usize).copied().flatten().filter(|_| x < LATTICE_SIDE)
        };
        let is_rim = |UVec2 { x, y }| {
            x == 0
                || y == 0
                || [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
                    .iter()
                    .any(|&(x, y)| height(x, y).is_none())
        };
        let (ground, is_rim) =
            lattice.filter_map(|at| Some((point(at).extend(height(at.x, at.y)?), is_rim(at)))).unzip();
        Ok(Self { context, extent, ground, is_rim })
    }

    /// The centroid of the data, raised a quarter of the way to its highest point.
    pub fn default_target(&self) -> DVec3 {
        let mean = self.ground.iter().sum::<DVec3>() / self.ground.len() as f64;
        mean.with_z(mean.z + 0.25 * (self.bounds().1.z - mean.z))
    }

    /// The default pitch, which is shallow enough to show the sky. Mountains are seen almost horizontally and
    /// plains from higher up. A very wide terrain is seen from straight above.
    pub fn pitch_deg(&self) -> f64 {
        let (min, max) = self.bounds();
        let size_m = (self.context.basis(self.default_target().xy()).inverse() * (max - min).xy()).length();
        if size_m > WIDEST_LANDSCAPE_M {
            return -90.0;
        }
        let ruggedness = ((max.z - min.z) / size_m / 0.1).min(1.0);
        -self.context.scene.camera.fov_deg.min(60.0) * (0.36 - 0.16 * ruggedness)
    }

    /// The default bearing, which is north. It is south if the ground falls northward more steeply than the
    /// camera looks down, because the terrain's own side would then hide its surface.
    pub fn bearing_deg(&self, pitch_deg: f64) -> f64 {
        let mean = self.ground.iter().sum::<DVec3>() / self.ground.len() as f64;
        let to_metres = self.context.basis(mean.xy()).inverse();
        let moments = self.ground.iter().map(|point| {
            let north_m = (to_metres * (*point - mean).xy()).y;
            north_m * DVec2::new(north_m, point.z - mean.z)
        });
        let [run, rise] = moments.sum::<DVec2>().to_array();
        if pitch_deg < 0.0 && rise < run * pitch_deg.to_radians().tan() { 180.0 } else { 0.0 }
    }

    /// The default distance from `target`. If the horizon is in the picture, the ground reaches the bottom
    /// edge and the summits stay below the top edge. Otherwise the whole terrain fits in the picture.
    pub fn distance_m(&self, target: DVec3, axes: CameraAxes) -> f64 {
        let scene = self.context.scene;
        let half_fov = (scene.camera.fov_deg / 2.0).to_radians();
        let half_tangents = scene.size().as_dvec2() / f64::from(scene.size().y) * half_fov.tan();
        let to_metres = self.context.basis(target.xy()).inverse();
        // Returns a point's depth beyond the target, and the signed depths from the eye at which the point
        // would lie on the picture's right edge and on its top edge.
        let project = |point: DVec3| {
            let horizontal_m = to_metres * (point - target).xy();
            let offset = horizontal_m.extend(point.z - target.z - self.context.drop_m(horizontal_m));
            (
                offset.dot(axes.forward),
                DVec2::new(offset.dot(axes.right), offset.dot(axes.up)) / half_tangents,
            )
        };
        let projected = self.ground.iter().copied().map(project);
        let floor_m = self.context.floor_m() * scene.exaggeration;
        let shows_base = scene.is_transparent || self.context.slab.is_some();
        let base = self.ground.iter().filter(|_| shows_base).map(|point| project(point.with_z(floor_m)));

        // The data may extend one lattice step beyond its outermost points.
        let step_m = (to_metres * self.extent).length() / f64::from(LATTICE_SIDE - 1);
        let fitting_m = step_m / half_tangents.min_element()
            + projected
                .clone()
                .chain(base)
                .map(|(ahead, depths)| depths.abs().max_element() - ahead)
                .fold(0.0, f64::max);
        if self.context.slab.is_some() {
            // The lattice's step makes up the rest of the margin.
            return SLAB_MARGIN.sqrt() * fitting_m;
        }
        if !(-half_fov.sin()..0.0).contains(&axes.forward.z) {
            return fitting_m;
        }
        // For each bin, the greatest distance at which the terrain's near edge is still below the picture.
        let mut rim_hidden_m = [f64::NAN; EDGE_BINS];
        let near_rim = projected
            .clone()
            .zip(&self.is_rim)
            .filter(|((ahead, depths), is_rim)| **is_rim && *ahead < 0.0 && depths.x.abs() < -depths.y);
        for ((ahead, depths), _) in near_rim {
            let bin = (((0.5 - 0.5 * depths.x / depths.y) * EDGE_BINS as f64) as usize).min(EDGE_BINS - 1);
            rim_hidden_m[bin] = rim_hidden_m[bin].min(-depths.y - ahead);
        }
        let filled_m = rim_hidden_m.into_iter().fold(fitting_m, f64::min);
        let touching_m = rim_hidden_m.into_iter().fold(filled_m, f64::max);
        let under_top_m = projected
            .map(|(ahead, depths)| if depths.y > 0.0 { 1.25 * depths.y - ahead } else { 0.0 })
            .fold(0.0, f64::max);
        // A narrow terrain would fill the whole bottom edge only from too close, so the distance is limited.
        (0.98 * filled_m).max(0.7 * touching_m).max(under_top_m)
    }

    /// Moves `target` across the view until a slab is in the middle of a perspective picture. Its near side
    /// looks larger than its far side, and would leave it low.
    pub fn centred_target(&self, mut target: DVec3, axes: CameraAxes) -> DVec3 {
        let (basis, floor_m) =
            (self.context.basis(target.xy()), self.context.floor_m() * self.context.scene.exaggeration);
        for _ in 0..3 {
            let distance_m = self.distance_m(target, axes);
            let (min, max) = area_around(
                self.offsets_m(target, axes, floor_m)
                    .map(|offset| offset.xy() / (1.0 + offset.z / distance_m)),
            );
            let shift_m = axes.right * min.midpoint(max).x + axes.up * min.midpoint(max).y;
            target += (basis * shift_m.xy()).extend(shift_m.z);
        }
        target
    }

    /// The terrain's bounding box in an orthographic view, in metres to the right of `target` and above it.
    pub fn projected_bounds_m(&self, target: DVec3, axes: CameraAxes, floor_m: f64) -> (DVec2, DVec2) {
        area_around(self.offsets_m(target, axes, floor_m).map(|offset| offset.xy()))
    }

    /// The ground and the floor under it, in metres to the right of `target`, above it and beyond it.
    fn offsets_m(&self, target: DVec3, axes: CameraAxes, floor_m: f64) -> impl Iterator<Item = DVec3> {
        let to_metres = self.context.basis(target.xy()).inverse();
        let base = self.ground.iter().map(move |point| point.with_z(floor_m));
        self.ground.iter().copied().chain(base).map(move |point| {
            let offset = (to_metres * (point - target).xy()).extend(point.z - target.z);
            DVec3::new(offset.dot(axes.right), offset.dot(axes.up), offset.dot(axes.forward))
        })
    }

    /// The default eye of a panorama: far enough above the highest point to see down its slopes.
    pub fn panorama_eye(&self) -> Result<DVec3> {
        let (min, max) = self.bounds();
        let top = self.ground.iter().copied().find(|point| point.z == max.z).unwrap_or(max);
        let ground_m = self.context.ground_m(0, top.xy())?.map_or(top.z, |ground_m| ground_m.max(top.z));
        Ok(top.with_z(ground_m + (0.15 * (max.z - min.z)).max(STANDING_EYE_M)))
    }

    fn bounds(&self) -> (DVec3, DVec3) {
        box_around(self.ground.iter().copied())
    }
}

/// The bearing and the pitch of a camera that shows the terrain as a block: an orthographic one, or one over
/// a slab. By default it looks down at a corner. If it looks straight down, north is up by default.
pub(super) fn block_angles_deg(camera: &Camera) -> [f64; 2] {
    let pitch_deg = camera.pitch_deg.unwrap_or(-30.0);
    [camera.bearing_deg.unwrap_or(if pitch_deg == -90.0 { 0.0 } else { 30.0 }), pitch_deg]
}
