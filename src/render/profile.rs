//! Measures where a frame's time goes.

use super::renderer::still;
use crate::frame::{FrameDescriptor, FrameOutput, Hits, Pass, Run, Sampling, Tracer};
use crate::gpu::uniforms::STEPS;
use crate::{Renderer, Result, Scene, Terrain};

/// What one pass takes for one sample of each pixel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassCost {
    /// Such as `primary` or `shadow`. Passes may come and go from release to release.
    pub name: &'static str,
    /// Its time on the device, by timestamp queries. Where there are none, it is the wall time from each of its
    /// submissions to the end of that.
    pub seconds: f64,
    /// The rays that it traced, if it traces any.
    pub rays: u64,
    /// Their steps in all: one for each node that is tested on the way down the quadtree, one for each square that
    /// is tested in a tile, and two for each patch.
    pub steps: u64,
    /// The tiles and the working buffers on the device, which the passes share.
    pub device_bytes: u64,
}

impl Renderer {
    /// Times the passes of `scene`, and then runs them again to count their steps.
    pub fn profile(&mut self, terrain: &Terrain, scene: &Scene) -> Result<Vec<PassCost>> {
        self.tracer.retrying(&terrain.pager, |tracer| {
            let (frame, _) = still(tracer, terrain, scene)?;
            let frame = FrameDescriptor {
                sampling: Sampling::Uniform(1),
                may_fuse: false,
                output: FrameOutput::None,
                keeps_layers: false,
                ..frame
            };
            let mut run = Run::new(frame.clone());
            tracer.queue.times_each_dispatch = true;
            let finished = run.finish(tracer, &mut |_| {});
            tracer.queue.times_each_dispatch = false;
            finished?;

            let (times, device_bytes) = (run.costs.device.times(), tracer.device_bytes());
            let [_, primary_steps] = count(tracer, &frame, vec![Pass::Primary])?;
            let [hits, steps] = count(tracer, &frame, vec![Pass::Primary, Pass::Shadow])?;
            let cost_of = |pass: &Pass| {
                let (rays, steps) = match pass {
                    Pass::Primary => (frame.uniforms.size.element_product().into(), primary_steps),
                    Pass::Shadow => (hits * frame.slices.len() as u64, steps.saturating_sub(primary_steps)),
                    _ => (0, 0),
                };
                let took = times.iter().filter(|(name, _)| {
                    *name == pass.name() || (*pass == Pass::Shade && *name == Pass::Background.name())
                });
                let seconds = took.map(|(_, took)| took.as_secs_f64()).sum();
                PassCost { name: pass.name(), seconds, rays, steps, device_bytes }
            };
            Ok(frame.passes.iter().map(cost_of).collect())
        })
    }
}

/// The pixels that hit anything, and the steps of all rays of `passes`.
fn count(tracer: &mut Tracer, frame: &FrameDescriptor, passes: Vec<Pass>) -> Result<[u64; 2]> {
    let mut counting = FrameDescriptor {
        passes,
        hits: Hits::traced(),
        inspection: STEPS,
        keeps_layers: true,
        ..frame.clone()
    };
    counting.features.is_inspecting = true;
    let (mut hits, mut steps) = (0, 0);
    Run::new(counting).finish(tracer, &mut |strip| {
        for &[distance_m, own_steps] in strip.layers().flatten() {
            (hits, steps) = (hits + u64::from(distance_m >= 0.0), steps + own_steps as u64);
        }
    })?;
    Ok([hits, steps])
}
