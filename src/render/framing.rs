//! Chooses what a scene leaves open about its camera, so that any terrain is well framed.

use glam::{DVec2, DVec3, UVec2, Vec3Swizzles};

use super::camera::{Axes, Stage};

/// Points along a side of the lattice that stands in for the terrain.
const LATTICE: u32 = 65;
/// The picture's bottom edge is checked for ground in this many parts.
const STRIPS: usize = 8;

pub(super) struct Framing<'a> {
    stage: Stage<'a>,
    /// Points of the surface as (column, row, exaggerated metres). Never empty.
    ground: Vec<DVec3>,
}

impl<'a> Framing<'a> {
    pub fn new(stage: Stage<'a>) -> Self {
        let extent = stage.pyramid.grid().extent();
        let lattice = (0..LATTICE * LATTICE)
            .map(|n| UVec2::new(n % LATTICE, n / LATTICE).as_dvec2() / f64::from(LATTICE - 1) * extent);
        let mut ground: Vec<_> =
            lattice.clone().filter_map(|point| Some(point.extend(stage.ground_m(point)?))).collect();
        if ground.len() < 4 {
            // The data is specks that the lattice misses, so frame the whole grid.
            let height_m = f64::from(stage.pyramid.bounds().high_m) * stage.scene.exaggeration;
            ground = lattice.map(|point| point.extend(height_m)).collect();
        }
        Self { stage, ground }
    }

    /// The middle of the data, drawn a little toward its high ground.
    pub fn middle(&self) -> DVec3 {
        let mean = self.ground.iter().sum::<DVec3>() / self.ground.len() as f64;
        mean.with_z(mean.z + 0.25 * (self.bounds().1.z - mean.z))
    }

    /// Low enough to show the sky. Mountains are seen from nearly level, and plains from higher up.
    pub fn pitch_deg(&self) -> f64 {
        let (least, most) = self.bounds();
        let size_m = (self.stage.basis(self.middle().xy()).inverse() * (most - least).xy()).length();
        let ruggedness = ((most.z - least.z) / size_m / 0.1).min(1.0);
        -self.stage.scene.camera.fov_deg.min(60.0) * (0.36 - 0.16 * ruggedness)
    }

    /// With the horizon in the picture it is a landscape, whose ground reaches the bottom edge.
    /// Otherwise it is a map, and all the terrain fits.
    pub fn distance_m(&self, target: DVec3, axes: Axes) -> f64 {
        let scene = self.stage.scene;
        let half_fov = (scene.camera.fov_deg / 2.0).to_radians();
        let reach = DVec2::new(f64::from(scene.width) / f64::from(scene.height), 1.0) * half_fov.tan();
        let to_metres = self.stage.basis(target.xy()).inverse();
        // Each point's metres ahead of the target, and how far ahead of the eye it meets a side and the top.
        let seen = self.ground.iter().map(|&point| {
            let offset = (to_metres * (point - target).xy()).extend(point.z - target.z);
            (offset.dot(axes.forward), DVec2::new(offset.dot(axes.right), offset.dot(axes.up)) / reach)
        });

        // The data may reach a step of the lattice farther out.
        let step_m = (to_metres * self.stage.pyramid.grid().extent()).length() / f64::from(LATTICE - 1);
        let fitting_m = step_m / reach.min_element()
            + seen.clone().map(|(ahead, depths)| depths.abs().max_element() - ahead).fold(1e-3, f64::max);
        if -axes.forward.z > half_fov.sin() {
            return fitting_m;
        }
        // For each strip, the farthest eye from which some ground still lies on the bottom edge.
        let mut farthest_m = [f64::NAN; STRIPS];
        for (ahead, depths) in seen.filter(|(_, depths)| depths.x.abs() < -depths.y) {
            let strip = ((0.5 - 0.5 * depths.x / depths.y) * STRIPS as f64) as usize;
            farthest_m[strip.min(STRIPS - 1)] = farthest_m[strip.min(STRIPS - 1)].max(-depths.y - ahead);
        }
        let filled_m = farthest_m.into_iter().fold(fitting_m, f64::min);
        let touching_m = farthest_m.into_iter().fold(1e-3, f64::max);
        // A narrow terrain cannot fill the edge without the eye coming too close.
        (0.97 * filled_m).max(0.7 * touching_m)
    }

    fn bounds(&self) -> (DVec3, DVec3) {
        self.ground
            .iter()
            .fold((DVec3::MAX, DVec3::MIN), |(least, most), &point| (least.min(point), most.max(point)))
    }
}
