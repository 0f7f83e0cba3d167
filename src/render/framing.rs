//! Chooses what a scene leaves open about its camera, so that any terrain is well framed.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::camera::{CameraAxes, STANDING_EYE_M, ViewContext};
use crate::Result;
use crate::pyramid::TileKey;

/// Points along a side of the lattice that stands in for the terrain.
const LATTICE: u32 = 65;
/// The picture's bottom edge is checked for ground in this many parts.
const STRIPS: usize = 8;
/// From beside a terrain wider than this, most of it would be lost in haze or behind the horizon.
const WIDEST_LANDSCAPE_M: f64 = 400e3;

pub(super) struct Framing<'a> {
    context: ViewContext<'a>,
    extent: DVec2,
    /// Points of the surface as (column, row, exaggerated metres). Never empty.
    ground: Vec<DVec3>,
    /// Whether each is next to the end of the data.
    is_rim: Vec<bool>,
}

impl<'a> Framing<'a> {
    /// Of endless terrain it frames a part: that around `target`, if there is one.
    pub fn new(context: ViewContext<'a>, target: Option<DVec3>) -> Result<Self> {
        let (first, last) = context.pyramid.home();
        let extent = last - first;
        let first = target
            .filter(|_| context.pyramid.grid().is_endless())
            .map_or(first, |target| target.xy() - extent / 2.0);
        let level = (TileKey::level_spanning(extent.max_element()) - 1).max(0);
        let lattice = (0..LATTICE * LATTICE).map(|n| UVec2::new(n % LATTICE, n / LATTICE));
        let point = |at: UVec2| first + at.as_dvec2() / f64::from(LATTICE - 1) * extent;
        let mut heights =
            lattice.clone().map(|at| context.ground_m(level, point(at))).collect::<Result<Vec<_>>>()?;
        if heights.iter().flatten().count() < 4 {
            // The data is specks that the lattice misses, so frame the whole grid.
            heights.fill(Some(f64::from(context.pyramid.bounds().high_m) * context.scene.exaggeration));
        }
        let height = |x: u32, y: u32| {
            heights.get((y * LATTICE + x) as usize).copied().flatten().filter(|_| x < LATTICE)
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

    /// The middle of the data, drawn a little toward its high ground.
    pub fn middle(&self) -> DVec3 {
        let mean = self.ground.iter().sum::<DVec3>() / self.ground.len() as f64;
        mean.with_z(mean.z + 0.25 * (self.bounds().1.z - mean.z))
    }

    /// Low enough to show the sky. Mountains are seen from nearly level, plains from higher up, and
    /// whole countries from above.
    pub fn pitch_deg(&self) -> f64 {
        let (least, most) = self.bounds();
        let size_m = (self.context.basis(self.middle().xy()).inverse() * (most - least).xy()).length();
        if size_m > WIDEST_LANDSCAPE_M {
            return -90.0;
        }
        let ruggedness = ((most.z - least.z) / size_m / 0.1).min(1.0);
        -self.context.scene.camera.fov_deg.min(60.0) * (0.36 - 0.16 * ruggedness)
    }

    /// Northward, unless the ground falls that way more steeply than the sight does, and so would be hidden behind its own side.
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

    /// With the horizon in the picture it is a landscape, whose ground reaches the bottom edge and
    /// whose summits stay under the top. Otherwise it is a map, and all the terrain fits.
    pub fn distance_m(&self, target: DVec3, axes: CameraAxes) -> f64 {
        let scene = self.context.scene;
        let half_fov = (scene.camera.fov_deg / 2.0).to_radians();
        let reach = scene.size().as_dvec2() / f64::from(scene.size().y) * half_fov.tan();
        let to_metres = self.context.basis(target.xy()).inverse();
        // Each point's metres ahead of the target, and how far ahead of the eye it meets a side and the top.
        let seen_at = |point: DVec3| {
            let level = to_metres * (point - target).xy();
            let offset = level.extend(point.z - target.z - self.context.drop_m(level));
            (offset.dot(axes.forward), DVec2::new(offset.dot(axes.right), offset.dot(axes.up)) / reach)
        };
        let seen = self.ground.iter().copied().map(seen_at);
        let floor_m = self.context.floor_m() * scene.exaggeration;
        let feet =
            self.ground.iter().filter(|_| scene.is_transparent).map(|point| seen_at(point.with_z(floor_m)));

        // The data may reach a step of the lattice farther out.
        let step_m = (to_metres * self.extent).length() / f64::from(LATTICE - 1);
        let fitting_m = step_m / reach.min_element()
            + seen
                .clone()
                .chain(feet)
                .map(|(ahead, depths)| depths.abs().max_element() - ahead)
                .fold(0.0, f64::max);
        if !(-half_fov.sin()..0.0).contains(&axes.forward.z) {
            return fitting_m;
        }
        // For each strip, the farthest eye from which the near rim is still under the bottom edge.
        let mut hidden_m = [f64::NAN; STRIPS];
        let near_rim = seen
            .clone()
            .zip(&self.is_rim)
            .filter(|((ahead, depths), is_rim)| **is_rim && *ahead < 0.0 && depths.x.abs() < -depths.y);
        for ((ahead, depths), _) in near_rim {
            let strip = (((0.5 - 0.5 * depths.x / depths.y) * STRIPS as f64) as usize).min(STRIPS - 1);
            hidden_m[strip] = hidden_m[strip].min(-depths.y - ahead);
        }
        let filled_m = hidden_m.into_iter().fold(fitting_m, f64::min);
        let touching_m = hidden_m.into_iter().fold(filled_m, f64::max);
        let under_top_m = seen
            .map(|(ahead, depths)| if depths.y > 0.0 { 1.25 * depths.y - ahead } else { 0.0 })
            .fold(0.0, f64::max);
        // A narrow terrain cannot fill the edge without the eye coming too close.
        (0.98 * filled_m).max(0.7 * touching_m).max(under_top_m)
    }

    /// The least and the most metres to the right of `target` and above it, in parallel sights.
    pub fn outline_m(&self, target: DVec3, axes: CameraAxes, floor_m: f64) -> (DVec2, DVec2) {
        let to_metres = self.context.basis(target.xy()).inverse();
        let feet = self.ground.iter().map(|point| point.with_z(floor_m));
        let seen = self.ground.iter().copied().chain(feet).map(|point| {
            let offset = (to_metres * (point - target).xy()).extend(point.z - target.z);
            DVec2::new(offset.dot(axes.right), offset.dot(axes.up))
        });
        crate::geo::area_around(seen)
    }

    /// Over the highest ground, by enough to see down its flanks.
    pub fn lookout(&self) -> Result<DVec3> {
        let (least, most) = self.bounds();
        let top = self.ground.iter().copied().find(|point| point.z == most.z).unwrap_or(most);
        let ground_m = self.context.ground_m(0, top.xy())?.map_or(top.z, |ground_m| ground_m.max(top.z));
        Ok(top.with_z(ground_m + (0.15 * (most.z - least.z)).max(STANDING_EYE_M)))
    }

    fn bounds(&self) -> (DVec3, DVec3) {
        self.ground
            .iter()
            .fold((DVec3::MAX, DVec3::MIN), |(least, most), &point| (least.min(point), most.max(point)))
    }
}
