//! Picking: finds the ground under the cursor by tracing a single ray through the latest frame's quadtree.

use glam::{DVec3, UVec2, Vec3Swizzles};

use crate::frame::{FrameDescriptor, Pass, Run, Tracer};
use crate::residency::View;
use crate::{Camera, Result};

/// The point where a pick ray hits the terrain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PickHit {
    /// The column, the row, and the height in exaggerated metres.
    pub point: DVec3,
    /// The sun's visibility at the point.
    pub visibility: f64,
}

/// Traces one pick ray at a time, and caches the last result. Directions are unit vectors in (east, north,
/// up), and must be in view, since the frame has no tiles for anything else.
#[derive(Default)]
pub(super) struct Picker {
    frame: Option<(FrameDescriptor, View)>,
    /// For an orthographic frame, the distance of its camera. A direction then stands for the parallel ray
    /// that it crosses at that distance.
    parallel_distance_m: Option<f64>,
    pending: Option<PickRay>,
    /// The direction of the last ray that was started in `frame`.
    last_direction: Option<DVec3>,
    last_hit: Option<PickHit>,
}

impl Picker {
    /// Sets the frame that later rays are traced through, with its view and its camera.
    pub fn set_frame(&mut self, frame: FrameDescriptor, view: View, camera: &Camera) {
        (self.frame, self.last_direction) = (Some((frame, view)), None);
        self.parallel_distance_m = camera.distance_m.filter(|_| camera.projection.is_parallel());
    }

    #[cfg(test)]
    pub fn is_pending(&self) -> bool {
        self.pending.is_some()
    }

    /// Returns the last result without blocking, and starts a new ray if that result is out of date.
    pub fn poll(&mut self, tracer: &mut Tracer, direction: DVec3) -> Result<Option<PickHit>> {
        tracer.queue.poll()?;
        if let Some(ray) = self.pending.take_if(|ray| ray.run.can_finish()) {
            self.last_hit = ray.finish(tracer)?;
        }
        if self.pending.is_none() && self.last_direction != Some(direction) {
            self.start(tracer, direction)?;
        }
        Ok(self.last_hit)
    }

    /// Returns the result for `direction`, and blocks if it is not known yet.
    pub fn pick(&mut self, tracer: &mut Tracer, direction: DVec3) -> Result<Option<PickHit>> {
        if self.last_direction != Some(direction) {
            self.start(tracer, direction)?;
        }
        if let Some(ray) = self.pending.take() {
            self.last_hit = ray.finish(tracer)?;
        }
        Ok(self.last_hit)
    }

    fn start(&mut self, tracer: &mut Tracer, direction: DVec3) -> Result<()> {
        if let Some((frame, view)) = &self.frame {
            let (mut ray, mut view) =
                (frame.for_rays(UVec2::ONE, vec![Pass::Primary, Pass::Shadow]), view.clone());
            ray.is_preview = true;
            match self.parallel_distance_m {
                None => ray.uniforms.forward = direction.as_vec3(),
                Some(distance_m) => {
                    let forward = frame.uniforms.forward.as_dvec3();
                    let aside_m = distance_m * (direction / direction.dot(forward) - forward);
                    (view.eye, view.eye_height_m) =
                        (view.eye + view.basis * aside_m.xy(), view.eye_height_m + aside_m.z);
                    ray.uniforms.eye_offset += (view.basis * aside_m.xy()).as_vec2();
                    ray.uniforms.eye_height_m += (aside_m.z / view.exaggeration) as f32;
                }
            }
            let mut run = Run::new(ray);
            while run.record(tracer)? {}
            self.pending = Some(PickRay { run, view, is_straight: self.parallel_distance_m.is_some() });
            self.last_direction = Some(direction);
        }
        Ok(())
    }
}

/// A pick ray in flight, from the eye of `view`.
struct PickRay {
    run: Run,
    view: View,
    /// Whether the ray ignores the earth's curvature, as parallel rays do.
    is_straight: bool,
}

impl PickRay {
    /// Reads the result back, and blocks if the device has not finished.
    fn finish(mut self, tracer: &mut Tracer) -> Result<Option<PickHit>> {
        let [mut distance_m, mut visibility] = [-1.0, 0.0];
        self.run
            .finish(tracer, &mut |strip| strip.layers().for_each(|row| [distance_m, visibility] = row[0]))?;

        let Self { view, run, is_straight } = &self;
        let offset_m = run.frame.uniforms.forward.as_dvec3() * f64::from(distance_m);
        let curvature_per_m =
            if *is_straight { 0.0 } else { run.frame.tree.pager.pyramid.grid().curvature_per_m() };
        let height_m = view.eye_height_m + offset_m.z + curvature_per_m * offset_m.xy().length_squared();
        // The picture does not show the terrain's sides below the floor, so a hit there counts as a miss.
        let floor_m = f64::from(run.frame.uniforms.floor_m) * view.exaggeration - 1e-4 * offset_m.length();
        let point = (view.eye + view.basis * offset_m.xy()).extend(height_m);
        Ok((distance_m >= 0.0 && height_m >= floor_m)
            .then_some(PickHit { point, visibility: visibility.into() }))
    }
}
