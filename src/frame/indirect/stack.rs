//! One brick and all its ancestors on the device, from the coarsest down.

use glam::{IVec2, IVec3, UVec3};

use super::brick::{BRICK_SIDE, BrickKey, EMITTER_BORDER, PROBE_BORDER, SCAN_CELLS};
use super::images::BrickReader;
use super::plan::IndirectPlan;
use crate::Result;
use crate::frame::{FrameDescriptor, Pass};
use crate::gpu::uniforms::BrickJob;
use crate::gpu::{Device, Queue};
use crate::overlay::Drape;
use crate::source::Rect;

/// A dispatch of a kernel of `radiosity.wgsl`.
pub(crate) struct BrickDispatch {
    pub pass: Pass,
    pub job: BrickJob,
    pub invocations: UVec3,
}

pub(super) struct BrickStack {
    pub texture: wgpu::TextureView,
    /// The brick in each array layer. All but the last have gathered their ambient light.
    bricks: Vec<BrickKey>,
    has_last_gathered: bool,
    reader: BrickReader,
}

impl BrickStack {
    pub fn new(device: &Device, plan: &IndirectPlan) -> Result<Self> {
        let (format, usage) = (wgpu::TextureFormat::R32Uint, wgpu::TextureUsages::STORAGE_BINDING);
        let texture = device.texture("bricks", plan.stack_size(), format, usage, 1)?;
        Ok(Self { texture, bricks: Vec::new(), has_last_gathered: false, reader: BrickReader::default() })
    }

    pub fn clear(&mut self) {
        (self.bricks, self.reader) = Default::default();
    }

    pub fn holds(&self, plan: &IndirectPlan, brick: BrickKey) -> bool {
        self.bricks.get((plan.top_level - brick.level) as usize) == Some(&brick)
    }

    /// Takes one step toward holding `wanted`: either a parent gathers its light, or the next brick is
    /// uploaded and reflects its own.
    pub fn descend(
        &mut self,
        queue: &mut Queue,
        frame: &FrameDescriptor,
        plan: &IndirectPlan,
        drape: Option<&Drape>,
        wanted: BrickKey,
    ) -> Result<Option<BrickDispatch>> {
        let is_ancestor = |own: &&BrickKey| own.level > wanted.level && wanted.ancestor(own.level) == **own;
        let depth = self.bricks.iter().take_while(is_ancestor).count();
        self.has_last_gathered |= depth < self.bricks.len();
        self.bricks.truncate(depth);
        if let Some(&parent) = self.bricks.last().filter(|_| !self.has_last_gathered) {
            self.has_last_gathered = true;
            let probes = parent.samples().grown(PROBE_BORDER);
            return Ok(dispatch(Pass::Gather, frame, plan, parent, probes, plan.bounces));
        }

        let brick = wanted.ancestor(plan.top_level - depth as i32);
        let images = self.reader.read(frame, plan, drape, brick)?;
        let device = queue.writer()?;
        for (column, image) in (0..).zip(images) {
            let origin = wgpu::Origin3d { x: column * BRICK_SIDE as u32, y: 0, z: depth as u32 };
            device.write_texels(&self.texture, 0, origin, BRICK_SIDE, &image);
        }
        self.bricks.push(brick);
        self.has_last_gathered = false;
        // A brick on the finest level is never an ancestor, so it has no probes in its border.
        let is_finest = depth + 1 == plan.depth;
        let emitters = brick.samples().grown(if is_finest { SCAN_CELLS } else { EMITTER_BORDER });
        Ok(dispatch(Pass::Reflect, frame, plan, brick, emitters, plan.bounces.min(1)))
    }
}

/// Gathers the light of those of a tile's `probes` that lie on `brick`. `target` is the texel and the array
/// layer of the tile's first probe.
pub(super) fn gather_into(
    frame: &FrameDescriptor,
    plan: &IndirectPlan,
    brick: BrickKey,
    probes: Rect,
    target: IVec3,
) -> Option<BrickDispatch> {
    let own = probes.overlap(brick.samples())?;
    let mut gather = dispatch(Pass::Gather, frame, plan, brick, own, plan.probe_sets() as u32)?;
    let skipped = gather.job.first - (probes.first - brick.texels().first).as_ivec2();
    (gather.job.target_texel, gather.job.target_layer) = (target.truncate() + skipped, target.z);
    Some(gather)
}

/// A dispatch over those of `samples` that are on the grid or next to it, `repeats` deep. It is `None` if
/// that leaves no work.
fn dispatch(
    pass: Pass,
    frame: &FrameDescriptor,
    plan: &IndirectPlan,
    brick: BrickKey,
    samples: Rect,
    repeats: u32,
) -> Option<BrickDispatch> {
    let (pyramid, corner) = (&frame.tree.pager.pyramid, brick.texels().first);
    let part = pyramid.samples_under(brick.level, pyramid.grid().area())?.grown(2).overlap(samples)?;
    let job = BrickJob {
        first: (part.first - corner).as_ivec2(),
        end: (part.end - corner).as_ivec2(),
        index: brick.index.as_uvec2(),
        origin: (corner.as_dvec2() * 2f64.powi(brick.level) - frame.tree.roots.area.0).as_vec2(),
        depth: (plan.top_level - brick.level) as u32,
        level: brick.level,
        bounces: plan.bounces as i32,
        target_layer: -1,
        target_texel: IVec2::ZERO,
    };
    (repeats > 0).then(|| BrickDispatch { pass, job, invocations: part.size().as_uvec2().extend(repeats) })
}
