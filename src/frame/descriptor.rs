//! All that one frame traces, as plain data.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::Vec2;

use super::workspace::stride_for;
use super::{Air, Features, Pass, Quadtree, Sampling};
use crate::Overlay;
use crate::geo::Slice;
use crate::gpu::uniforms::{Bearing, Frame};

/// One view of a terrain under one sun: a picture, or a part of a map.
#[derive(Clone)]
pub(crate) struct FrameDescriptor {
    pub tree: Arc<Quadtree>,
    pub uniforms: Frame,
    pub features: Features,
    /// What each sample goes through, in order.
    pub passes: Vec<Pass>,
    /// Whether they may run as one kernel, which is quicker but leaves no hits and no time for each.
    pub may_fuse: bool,
    pub hits: Hits,
    pub sampling: Sampling,
    /// The shadow pass runs once for each.
    pub slices: Vec<Slice>,
    /// These are their namesakes in the shaders. Those that no pass reads may be empty.
    pub bases: Vec<[f32; 4]>,
    pub suns: Vec<[f32; 4]>,
    pub stops: Vec<[f32; 4]>,
    pub bearings: Vec<Bearing>,
    /// For a frame that is shaded.
    pub air: Option<Air>,
    /// From the bottom up.
    pub overlays: Vec<Overlay>,
    /// How many rows at the top are known to show no ground.
    pub sky_rows: u32,
    /// The debug view, for kernels that have them.
    pub inspection: u32,
    /// A preview is traced once with what is resident, and whatever it lacks is only requested.
    pub is_preview: bool,
    pub output: Output,
    /// Whether the first sample's distance and visibility are downloaded too.
    pub keeps_layers: bool,
}

/// Where a frame's rays start. A frame reuses what an earlier one with the same hits left in the G-buffer.
#[derive(Clone)]
pub(crate) struct Hits {
    pub(super) id: u64,
    /// One for each pixel in reading order, or `None` where the primary pass finds them.
    pub(super) given: Option<Arc<[Option<Start>]>>,
}

/// A point on the ground or on a roof.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub node: u32,
    /// In the node's own cells.
    pub at: Vec2,
    /// Over the ground.
    pub roof_m: Option<f32>,
}

/// Where a frame's results go, besides any layers.
#[derive(Clone)]
pub(crate) enum Output {
    None,
    /// The pixels are downloaded, and the shade if the features keep it.
    Host,
    #[cfg_attr(not(feature = "viewer"), expect(dead_code))]
    Texture(wgpu::Texture),
    /// The visibility is added to a buffer that has a `Sum` for each pixel, with rows of the frame's stride.
    Sums(wgpu::Buffer),
}

pub(super) fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Hits {
    pub fn traced() -> Self {
        Self { id: new_id(), given: None }
    }

    pub fn given(starts: Arc<[Option<Start>]>) -> Self {
        Self { id: new_id(), given: Some(starts) }
    }
}

impl FrameDescriptor {
    /// With one sample, and nothing that is optional.
    pub fn new(
        tree: Arc<Quadtree>,
        uniforms: Frame,
        features: Features,
        passes: Vec<Pass>,
        hits: Hits,
    ) -> Self {
        Self {
            tree,
            uniforms,
            features,
            passes,
            may_fuse: false,
            hits,
            sampling: Sampling::Uniform(1),
            slices: Vec::new(),
            bases: Vec::new(),
            suns: Vec::new(),
            stops: Vec::new(),
            bearings: Vec::new(),
            air: None,
            overlays: Vec::new(),
            sky_rows: 0,
            inspection: 0,
            is_preview: false,
            output: Output::None,
            keeps_layers: false,
        }
    }

    pub(super) fn stride(&self) -> u32 {
        stride_for(self.uniforms.size.x)
    }

    /// Its features, with what follows from the rest of it.
    pub(super) fn features_for(&self, can_pause: bool) -> Features {
        Features {
            can_pause,
            accumulates: self.sampling.most() > 1,
            is_painted: self.tree.contents.has_colors,
            ..self.features
        }
    }

    /// Whether it is likely to need rounds even with all its tiles resident, since only its hits tell which pages it needs.
    pub(super) fn awaits_pages(&self) -> bool {
        self.passes.contains(&Pass::Drape) && !self.is_preview
    }

    /// The kernels that its passes come to.
    pub(super) fn stages(&self, can_pause: bool) -> &[Pass] {
        if self.is_fused(can_pause) { &[Pass::Fused] } else { &self.passes }
    }

    pub(super) fn is_fused(&self, can_pause: bool) -> bool {
        let needs_gbuffer =
            can_pause || self.keeps_layers || self.features.is_inspecting || self.slices.len() > 1;
        self.may_fuse && !needs_gbuffer && self.passes == [Pass::Primary, Pass::Shadow, Pass::Shade]
    }

    pub(super) fn has_beams(&self, can_pause: bool) -> bool {
        self.is_fused(can_pause) && self.features.is_pinhole()
    }

    pub(super) fn is_shaded(&self) -> bool {
        self.passes.contains(&Pass::Shade)
    }

    /// Its stages, and the passes that go with them.
    pub(super) fn all_passes(&self, can_pause: bool) -> Vec<Pass> {
        let is_adaptive = self.sampling == Sampling::Adaptive;
        let more = [
            (Pass::Background, self.sky_rows > 0 && self.is_shaded()),
            (Pass::Beams, self.has_beams(can_pause)),
            (Pass::Adapt, is_adaptive),
            (Pass::Compact, is_adaptive || can_pause),
            (Pass::Layers, self.keeps_layers),
            (Pass::Sum, matches!(self.output, Output::Sums(_))),
        ];
        self.stages(can_pause)
            .iter()
            .copied()
            .chain(more.into_iter().filter_map(|(pass, is_used)| is_used.then_some(pass)))
            .collect()
    }
}
