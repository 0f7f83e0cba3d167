//! The description of one frame, as plain data.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{UVec2, Vec2};

use super::{Air, AirShadows, Features, IndirectPlan, Pass, PixelFilter, Quadtree, Sampling, SunSampling};
use crate::Overlay;
use crate::geo::Slice;
use crate::gpu::uniforms::{Bearing, Frame};

/// One view of a terrain under one sun: a picture, or a part of a sunlight map.
#[derive(Clone)]
pub(crate) struct FrameDescriptor {
    pub tree: Arc<Quadtree>,
    pub uniforms: Frame,
    pub features: Features,
    /// The passes that each pixel sample goes through, in order.
    pub passes: Vec<Pass>,
    /// Whether the passes may run as one kernel. That is faster, but stores no hits and gives no time for
    /// each pass.
    pub may_fuse: bool,
    pub hits: Hits,
    pub sampling: Sampling,
    pub filter: PixelFilter,
    /// The slices of the sun's disc. The shadow pass runs once for each, unless the frame is shaded and its
    /// samples share the disc out.
    pub slices: Vec<Slice>,
    pub sun_sampling: SunSampling,
    /// `Job::enlargement` for the samples that are shaded.
    pub enlargement: f32,
    /// The lattices of bases and of directions to the sun, the colour ramp's stops, and the directions of
    /// skyline rays. An array that no pass reads may be empty.
    pub bases: Vec<[f32; 4]>,
    pub suns: Vec<[f32; 4]>,
    pub stops: Vec<[f32; 4]>,
    pub bearings: Vec<Bearing>,
    /// The rows of the texture `slab` in `slab.wgsl`, and the positions that `Pass::DepthQuery` traces.
    pub slab: Arc<[[f32; 4]]>,
    pub depth_queries: Vec<Vec2>,
    /// The atmosphere, if the frame is shaded.
    pub air: Option<Air>,
    pub air_shadows: Option<AirShadows>,
    /// How ambient light is traced. With `None`, it is estimated from the tiles' ambient occlusion.
    pub indirect: Option<Arc<IndirectPlan>>,
    /// The overlays, from the bottom one up.
    pub overlays: Vec<Overlay>,
    /// How many rows at the top are known to show no ground.
    pub sky_rows: u32,
    /// The debug view to show, if the kernels are compiled with `has_debug_view`.
    pub debug_view: u32,
    /// A preview never pauses or retraces a ray, so all its tiles must be resident. It requests the pages
    /// that it lacks, but does not wait for them.
    pub is_preview: bool,
    pub output: FrameOutput,
    /// Whether the distance and the visibility at each pixel's centre are downloaded too.
    pub keeps_layers: bool,
}

/// The points from which a frame's horizon rays start. If an earlier frame had a clone of the same `Hits`,
/// the hit records that it left in the G-buffer are reused.
#[derive(Clone)]
pub(crate) struct Hits {
    pub(super) id: u64,
    /// The start of each pixel's ray in row-major order, or `None` if the primary pass finds the hits.
    pub(super) given: Option<Arc<[Option<RayStart>]>>,
}

/// A point on the ground or on a roof.
#[derive(Clone, Copy)]
pub(crate) struct RayStart {
    pub node: u32,
    /// The position in the node's own cells.
    pub at: Vec2,
    /// The roof's height above the ground, if the point is on a roof.
    pub roof_m: Option<f32>,
}

/// Where a frame's results go, besides any layers.
#[derive(Clone)]
pub(crate) enum FrameOutput {
    None,
    /// The pixels are downloaded, and so are the sums for the light layers if `Features::keeps_light` is set.
    Host,
    #[cfg_attr(not(feature = "viewer"), expect(dead_code))]
    Texture(wgpu::Texture),
    /// The visibility is added to this buffer, which has a `Sum` for each pixel, in rows of the frame's
    /// stride.
    Sums(wgpu::Buffer),
}

/// The row pitch in pixels. Rows are padded so that they can be copied to a texture.
pub(crate) fn stride_for(width: u32) -> u32 {
    width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT / 4)
}

pub(super) fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Hits {
    pub fn traced() -> Self {
        Self { id: new_id(), given: None }
    }

    pub fn given(starts: Arc<[Option<RayStart>]>) -> Self {
        Self { id: new_id(), given: Some(starts) }
    }
}

impl FrameDescriptor {
    /// A frame with one sample per pixel, and every optional part turned off.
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
            filter: PixelFilter::Box,
            slices: Vec::new(),
            sun_sampling: SunSampling::AllSlices,
            enlargement: 0.0,
            bases: Vec::new(),
            suns: Vec::new(),
            stops: Vec::new(),
            bearings: Vec::new(),
            slab: Arc::default(),
            depth_queries: Vec::new(),
            air: None,
            air_shadows: None,
            indirect: None,
            overlays: Vec::new(),
            sky_rows: 0,
            debug_view: 0,
            is_preview: false,
            output: FrameOutput::None,
            keeps_layers: false,
        }
    }

    /// A frame that traces single rays through this one's tiles, with `passes`, and downloads only their
    /// layers. It has `size` of them.
    pub fn for_rays(&self, size: UVec2, passes: Vec<Pass>) -> Self {
        Self {
            uniforms: Frame { size, ..self.uniforms },
            passes,
            hits: Hits::traced(),
            sampling: Sampling::Uniform(1),
            air_shadows: None,
            indirect: None,
            sky_rows: 0,
            debug_view: 0,
            may_fuse: false,
            output: FrameOutput::None,
            keeps_layers: true,
            ..self.clone()
        }
    }

    pub(super) fn stride(&self) -> u32 {
        stride_for(self.uniforms.size.x)
    }

    /// The frame's features, with those filled in that follow from the rest of the descriptor.
    pub(super) fn features_for(&self, can_pause: bool) -> Features {
        Features {
            can_pause,
            has_reflections: self.has_reflections(),
            has_traced_ambient: self.indirect.is_some(),
            has_air_shadows: self.air_shadows.is_some(),
            accumulates: self.accumulates(),
            is_painted: self.tree.contents.has_colors,
            ..self.features
        }
    }

    pub(super) fn has_reflections(&self) -> bool {
        self.features.has_reflections && self.is_shaded() && !self.features.has_debug_view
    }

    /// Whether a pixel's colour is the sum of several rays. The G-buffer then keeps only the last ray's hit.
    pub(super) fn accumulates(&self) -> bool {
        self.sampling.max_samples() > 1 || self.has_reflections()
    }

    /// The number of samples to trace. Layers are exact at the pixel's centre and over the whole sun, so they
    /// may need a last sample of their own, which is not shaded.
    pub(super) fn traced_samples(&self) -> u32 {
        let is_exact = !self.accumulates()
            && self.enlargement == 0.0
            && !matches!(self.sun_sampling, SunSampling::Wide(_));
        self.sampling.max_samples() + u32::from(self.keeps_layers && self.is_shaded() && !is_exact)
    }

    /// No sample is farther from its pixel's centre than this along either axis. It is at least half a pixel.
    pub(super) fn max_jitter(&self) -> f32 {
        let positions = (0..self.sampling.max_samples()).map(|sample| self.sampling.position(sample));
        let farthest = positions.fold(0.0, |most, position| (position - 0.5).abs().max_element().max(most));
        (self.filter.warp(Vec2::splat(0.5 + farthest)).x - 0.5).max(0.5)
    }

    /// Whether the frame will probably need several rounds even if all its tiles are resident. Only its hits
    /// show which pages of the drape it needs.
    pub(super) fn awaits_pages(&self) -> bool {
        self.passes.contains(&Pass::Drape) && !self.is_preview
    }

    /// The passes that are dispatched for each sample, after any fusing.
    pub(super) fn sample_passes(&self, can_pause: bool) -> &[Pass] {
        if self.is_fused(can_pause) { &[Pass::Fused] } else { &self.passes }
    }

    pub(super) fn is_fused(&self, can_pause: bool) -> bool {
        let has_several_rays = matches!(self.sun_sampling, SunSampling::AllSlices) && self.slices.len() > 1;
        let needs_gbuffer = can_pause
            || self.keeps_layers
            || self.features.has_debug_view
            || has_several_rays
            || self.has_reflections();
        self.may_fuse && !needs_gbuffer && self.passes == [Pass::Primary, Pass::Shadow, Pass::Shade]
    }

    pub(super) fn has_beams(&self, can_pause: bool) -> bool {
        self.is_fused(can_pause) && self.features.is_pinhole()
    }

    pub(super) fn is_shaded(&self) -> bool {
        self.passes.contains(&Pass::Shade)
    }

    /// Every pass that the frame needs a kernel for: its stages and their supporting passes.
    pub(super) fn all_passes(&self, can_pause: bool) -> Vec<Pass> {
        let is_adaptive = self.sampling == Sampling::Adaptive;
        let more = [
            (Pass::Background, self.sky_rows > 0 && self.is_shaded()),
            (Pass::Beams, self.has_beams(can_pause)),
            (Pass::Adapt, is_adaptive),
            (Pass::Compact, is_adaptive || can_pause),
            (Pass::Layers, self.keeps_layers),
            (Pass::Froxels, self.air_shadows.is_some()),
            (Pass::Reflect, self.indirect.as_ref().is_some_and(|plan| plan.has_bounces())),
            (Pass::Gather, self.indirect.is_some()),
            (Pass::Sum, matches!(self.output, FrameOutput::Sums(_))),
        ];
        self.sample_passes(can_pause)
            .iter()
            .copied()
            .chain(more.into_iter().filter_map(|(pass, is_used)| is_used.then_some(pass)))
            .collect()
    }
}
