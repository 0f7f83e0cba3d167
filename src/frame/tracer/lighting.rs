//! Records the passes that prepare light for all strips: the sky, the shadows in the air and traced ambient
//! light.

use glam::UVec3;

use super::Tracer;
use crate::Result;
use crate::frame::indirect::BrickDispatch;
use crate::frame::{FrameDescriptor, Pass};
use crate::gpu::{DeviceCommand, Dispatch, Workgroups};

impl Tracer {
    /// Brings the sky's tables and the froxels up to date for a frame that is being bound.
    pub(super) fn update_air(&mut self, frame: &FrameDescriptor) -> Result<()> {
        if let Some((sky, air)) = self.sky.as_mut().zip(frame.air) {
            sky.update(&mut self.queue, air)?;
        }
        if let Some((sky, shadows)) = self.sky.as_mut().zip(frame.air_shadows) {
            sky.update_shadow_map(&mut self.queue, &frame.tree.pager.pyramid, shadows)?;
            let froxels = frame.uniforms.last_froxel.as_uvec2() + 1;
            self.push_lighting(frame, Pass::Froxels, None, froxels.extend(1))?;
        }
        Ok(())
    }

    /// Takes one step in tracing the bound frame's ambient light. Returns the share that is known to be done,
    /// or `None` if no tile is waiting for light.
    pub(in crate::frame) fn advance_light(&mut self, frame: &FrameDescriptor) -> Result<Option<f64>> {
        let cache = self.caches.last_mut().expect("a frame is bound");
        if !cache.awaits_light(frame) {
            return Ok(None);
        }
        // Stay unbound if this fails, because a tile may then count as lit although it is not.
        let bound = self.bound.take();
        let (dispatch, share) = cache.advance_light(&mut self.queue, frame)?;
        if let Some(BrickDispatch { pass, job, invocations }) = dispatch {
            self.push_lighting(frame, pass, Some(bytemuck::bytes_of(&job).to_vec()), invocations)?;
        }
        self.bound = bound;
        Ok(Some(share))
    }

    /// Records a pass that prepares light for all strips.
    fn push_lighting(
        &mut self,
        frame: &FrameDescriptor,
        pass: Pass,
        job: Option<Vec<u8>>,
        invocations: UVec3,
    ) -> Result<()> {
        let (pipeline, bind_group) = self.bind_kernel(frame, pass, false, None)?;
        self.queue.push(DeviceCommand::Dispatch(Dispatch {
            name: pass.name(),
            pipeline,
            bind_group,
            job,
            workgroups: Workgroups::Direct(
                invocations.truncate().map(|side| side.div_ceil(8)).extend(invocations.z),
            ),
            workload: pass.workload() * invocations.element_product(),
            is_typical: false,
        }))
    }
}
