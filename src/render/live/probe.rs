//! Finds what lies under the cursor with a single ray, through the quadtree that the picture has already.

use glam::{DVec3, UVec2, Vec3Swizzles};

use crate::Result;
use crate::frame::{FrameDescriptor, FrameOutput, Hits, Pass, Run, Sampling, Tracer};
use crate::residency::View;

/// What a ray from the eye meets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    /// Column, row and exaggerated metres.
    pub point: DVec3,
    pub visibility: f64,
}

pub(super) struct Probe {
    /// A unit vector in (east, north, up).
    pub direction: DVec3,
    pub run: Run,
    view: View,
}

impl Probe {
    /// Submits its ray. `view` is that of `frame`, and has `direction` in it.
    pub fn start(
        tracer: &mut Tracer,
        frame: &FrameDescriptor,
        view: &View,
        direction: DVec3,
    ) -> Result<Self> {
        let mut ray = FrameDescriptor {
            passes: vec![Pass::Primary, Pass::Shadow],
            hits: Hits::traced(),
            sampling: Sampling::Uniform(1),
            sky_rows: 0,
            inspection: 0,
            is_preview: true,
            output: FrameOutput::None,
            keeps_layers: true,
            ..frame.clone()
        };
        (ray.uniforms.forward, ray.uniforms.size) = (direction.as_vec3(), UVec2::ONE);
        let mut run = Run::new(ray);
        while run.record(tracer)? {}
        Ok(Self { direction, run, view: view.clone() })
    }

    /// Waits for it, unless its run can collect.
    pub fn finish(mut self, tracer: &mut Tracer) -> Result<Option<Spot>> {
        let [mut distance_m, mut visibility] = [-1.0, 0.0];
        self.run
            .finish(tracer, &mut |strip| strip.layers().for_each(|row| [distance_m, visibility] = row[0]))?;

        let (Self { view, run, .. }, way) = (&self, self.direction * f64::from(distance_m));
        let curvature_per_m = run.frame.tree.pager.pyramid.grid().curvature_per_m();
        let height_m = view.eye_height_m + way.z + curvature_per_m * way.xy().length_squared();
        // The picture hides the foot of the terrain's sides.
        let floor_m = f64::from(run.frame.uniforms.floor_m) * view.exaggeration - 1e-4 * way.length();
        let point = (view.eye + view.basis * way.xy()).extend(height_m);
        Ok((distance_m >= 0.0 && height_m >= floor_m)
            .then_some(Spot { point, visibility: visibility.into() }))
    }
}
