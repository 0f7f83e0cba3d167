//! Profiles a frame: measures the time, the rays and the traversal steps of each pass.

use super::renderer::still;
use crate::frame::{FrameDescriptor, FrameOutput, Hits, Pass, Run, Sampling, Tracer};
use crate::gpu::uniforms::STEPS;
use crate::{Renderer, Result, Scene, Terrain};

/// The cost of one pass, for one sample of each pixel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassCost {
    /// The pass's name, such as `primary` or `shadow`. The set of passes may change between releases.
    pub name: &'static str,
    /// The pass's time on the device, from timestamp queries. A device without them gives the wall time from
    /// the start to the end of each submission.
    pub seconds: f64,
    /// The number of rays that the pass traced, which may be 0.
    pub rays: u64,
    /// The total traversal steps of those rays. Testing a quadtree node or a square within a tile counts as
    /// one step, and testing a patch as two.
    pub steps: u64,
    /// The device memory of the tiles and the working buffers, which all passes share.
    pub device_bytes: u64,
}

impl Renderer {
    /// Times the passes of `scene`, and then runs them again to count their steps.
    pub fn profile(&mut self, terrain: &Terrain, scene: &Scene) -> Result<Vec<PassCost>> {
        self.tracer.retrying(&terrain.as_drawn().pager, |tracer| {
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
            let [_, primary_steps] = count_steps(tracer, &frame, vec![Pass::Primary])?;
            let [hits, steps] = count_steps(tracer, &frame, vec![Pass::Primary, Pass::Shadow])?;
            let cost_of = |pass: &Pass| {
                let (rays, steps) = match pass {
                    Pass::Primary => (frame.uniforms.size.element_product().into(), primary_steps),
                    Pass::Shadow => (hits * frame.slices.len() as u64, steps.saturating_sub(primary_steps)),
                    _ => (0, 0),
                };
                let durations = times.iter().filter(|(name, _)| {
                    *name == pass.name() || (*pass == Pass::Shade && *name == Pass::Background.name())
                });
                let seconds = durations.map(|(_, duration)| duration.as_secs_f64()).sum();
                PassCost { name: pass.name(), seconds, rays, steps, device_bytes }
            };
            Ok(frame.passes.iter().map(cost_of).collect())
        })
    }
}

/// Runs `passes`, and returns the number of pixels that hit anything and the total traversal steps.
fn count_steps(tracer: &mut Tracer, frame: &FrameDescriptor, passes: Vec<Pass>) -> Result<[u64; 2]> {
    let mut counting = FrameDescriptor {
        passes,
        hits: Hits::traced(),
        indirect: None,
        debug_view: STEPS,
        keeps_layers: true,
        ..frame.clone()
    };
    counting.features.has_debug_view = true;
    let (mut hits, mut steps) = (0, 0);
    Run::new(counting).finish(tracer, &mut |strip| {
        for &[distance_m, pixel_steps] in strip.layers().flatten() {
            (hits, steps) = (hits + u64::from(distance_m >= 0.0), steps + pixel_steps as u64);
        }
    })?;
    Ok([hits, steps])
}
