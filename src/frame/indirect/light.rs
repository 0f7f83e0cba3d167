//! Keeps track of which resident tiles have their ambient light, and lights the others.

use glam::IVec3;
use rustc_hash::FxHashMap;

use super::plan::IndirectPlan;
use super::stack::{BrickDispatch, BrickStack, gather_into};
use crate::frame::passes::Constants;
use crate::frame::{Air, FrameDescriptor, Pass};
use crate::gpu::{Device, Queue, Resource};
use crate::overlay::Drape;
use crate::pyramid::TileKey;
use crate::residency::ABSENT;
use crate::{Overlay, Result};

/// All that a tile's light depends on, besides the terrain. A camera that moves alone leaves it the same.
#[derive(PartialEq)]
pub(crate) struct Lighting {
    numbers: Vec<f32>,
    air: Option<Air>,
    constants: Constants,
    overlays: Vec<Overlay>,
}

pub(crate) struct IndirectLight {
    stack: BrickStack,
    lighting: Option<Lighting>,
    /// The resident tiles that have light, and the probe shift that it was gathered with.
    lit: FxHashMap<TileKey, u32>,
    /// The tiles to light, with the next one last.
    waiting: Vec<TileKey>,
    /// How many of the next tile's bricks are done.
    bricks_done: usize,
}

impl Lighting {
    pub fn of(frame: &FrameDescriptor, plan: &IndirectPlan) -> Self {
        let own = &frame.uniforms;
        let mut numbers = vec![plan.bounces as f32, plan.top_level as f32, own.exaggeration, own.sun_radius];
        numbers.extend([own.dryness, own.snow_line_m, own.water_m, own.sea_level_m]);
        numbers.extend(
            own.to_sun.to_array().iter().chain(&own.eye_basis).filter(|_| !frame.features.basis_varies),
        );
        numbers.extend([&frame.bases, &frame.suns, &frame.stops].into_iter().flatten().flatten());
        let constants = frame.features.constants(Pass::Reflect);
        Self { numbers, air: frame.air, constants, overlays: frame.overlays.clone() }
    }
}

impl IndirectLight {
    /// Reuses the stack of `kept` if it is large enough, and keeps its record of lit tiles in any case.
    pub fn for_plan(device: &Device, plan: &IndirectPlan, kept: Option<Self>) -> Result<Self> {
        let Some(mut kept) = kept else {
            let (stack, lit) = (BrickStack::new(device, plan)?, FxHashMap::default());
            return Ok(Self { stack, lighting: None, lit, waiting: Vec::new(), bricks_done: 0 });
        };
        let (own, needed) = (kept.stack.texture.texture().size(), plan.stack_size());
        if own.height != needed.height || own.depth_or_array_layers < needed.depth_or_array_layers {
            kept.stack = BrickStack::new(device, plan)?;
        }
        Ok(kept)
    }

    /// Starts a frame. Any light from another `lighting` is forgotten.
    pub fn bind(&mut self, lighting: Lighting) {
        if self.lighting.as_ref() != Some(&lighting) {
            self.lit.clear();
        }
        self.stack.clear();
        (self.lighting, self.waiting, self.bricks_done) = (Some(lighting), Vec::new(), 0);
    }

    pub fn resource(&self, name: &str) -> Option<Resource> {
        (name == "bricks").then(|| Resource::Texture(self.stack.texture.clone()))
    }

    /// The value of `Node::probe_shift` for a tile. It is `ABSENT` if the tile still needs light.
    pub fn probe_shift(&self, plan: &IndirectPlan, key: TileKey) -> u32 {
        match plan.probe_shifts.get(&key) {
            Some(shift) if self.lit.get(&key) != Some(shift) => ABSENT,
            shift => shift.copied().unwrap_or(0),
        }
    }

    /// Call this when a tile enters or leaves a slot.
    pub fn forget(&mut self, key: TileKey) {
        self.lit.remove(&key);
        if self.waiting.last() == Some(&key) {
            self.bricks_done = 0;
        }
        self.waiting.retain(|&other| other != key);
    }

    /// Queues those of `keys` that need light. They must be resident.
    pub fn request(&mut self, plan: &IndirectPlan, keys: impl Iterator<Item = TileKey>) {
        let needed = Vec::from_iter(keys.filter(|&key| self.probe_shift(plan, key) == ABSENT));
        self.waiting.extend(needed);
        plan.sort(&mut self.waiting);
        self.waiting.dedup();
        self.bricks_done = 0;
    }

    pub fn next_tile(&self) -> Option<TileKey> {
        self.waiting.last().copied()
    }

    /// The share of the plan's tiles that are not waiting for light.
    pub fn share_done(&self, plan: &IndirectPlan) -> f64 {
        1.0 - self.waiting.len() as f64 / plan.probe_shifts.len().max(1) as f64
    }

    /// Takes one step for the next tile, whose first probe is at `target`. It returns any work for the
    /// device.
    pub fn advance(
        &mut self,
        queue: &mut Queue,
        frame: &FrameDescriptor,
        plan: &IndirectPlan,
        drape: Option<&Drape>,
        target: IVec3,
    ) -> Result<Option<BrickDispatch>> {
        let Some(key) = self.next_tile() else { return Ok(None) };
        let (probes, bricks) = plan.probes_of(key);
        let brick = bricks[self.bricks_done];
        let gather = gather_into(frame, plan, brick, probes, target);
        if gather.is_some() && !self.stack.holds(plan, brick) {
            return self.stack.descend(queue, frame, plan, drape, brick);
        }
        self.bricks_done = (self.bricks_done + 1) % bricks.len();
        if self.bricks_done == 0 {
            self.waiting.pop();
            self.lit.insert(key, plan.probe_shifts[&key]);
        }
        Ok(gather)
    }
}
