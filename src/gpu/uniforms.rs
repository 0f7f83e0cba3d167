//! The structs that the host shares with the shaders. The structs of the same names in `wgsl/` document the
//! fields.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2, Vec3};

use crate::geo::{Grid, North, Slice, SunField};
use crate::pyramid::{Pyramid, Roots};

/// `FAR` in `patch.wgsl`.
pub(crate) const FAR_M: f64 = 1e15;
/// The units of texture space in a metre.
pub(crate) const UNITS_PER_M: f64 = 1024.0;
/// Grass and stones are not drawn where a pixel is wider than this.
pub(crate) const NEAR_PIXEL_M: f64 = 0.3125;
/// Texels along a side of the floor's occlusion map in `slab.wgsl`.
pub(crate) const FLOOR_MAP_SIDE: usize = 128;
/// Texels in a row of the texture `slab`.
pub(crate) const SLAB_ROW: usize = 2048;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Frame {
    pub forward: Vec3,
    pub exaggeration: f32,
    pub right: Vec3,
    pub eye_height_m: f32,
    pub down: Vec3,
    pub bend: f32,
    pub eye_basis: [f32; 4],
    pub eye_anchor: IVec2,
    pub eye_offset: Vec2,
    pub size: UVec2,
    pub extent: IVec2,
    pub to_sun: Vec3,
    pub sun_radius: f32,
    pub sun_bearing: Vec2,
    pub lowest_m: f32,
    pub highest_m: f32,
    pub root_level: i32,
    pub dryness: f32,
    pub snow_line_m: f32,
    pub exposure: f32,
    pub exposure_is_fixed: u32,
    pub view_distance_m: f32,
    pub shadow_reach_m: f32,
    pub origin_lift_m: f32,
    pub pixel_basis: [f32; 4],
    pub pixel_m: f32,
    pub pixel_rad: f32,
    pub cells_per_m: f32,
    pub pitch: f32,
    pub floor_m: f32,
    pub water_m: f32,
    pub drape_levels: IVec2,
    pub top_m: f32,
    pub block_m: f32,
    pub stride: u32,
    pub last_bearing: u32,
    pub step_clock: Vec2,
    pub step_weight: f32,
    pub sea_level_m: f32,
    pub level_sun_share: f32,
    pub ripple_rad: f32,
    pub shadow_map_origin: Vec2,
    pub shadow_map_last: Vec2,
    pub last_froxel: Vec2,
    pub shadow_map_scale: f32,
    pub shadow_map_top_m: f32,
    pub air_shadow_reach_m: f32,
    pub air_shadow_strength: f32,
    pub texture_origin: UVec2,
    pub texture_cell: UVec2,
    pub texture_strength: f32,
    pub grain_texels: f32,
    pub northness: f32,
    pub contour_interval_m: f32,
    pub contour_color: Vec3,
    pub contour_width_px: f32,
    pub floor_color: [f32; 4],
    pub wall_color: Vec3,
    pub slab_error_m: f32,
    pub slab_corner: Vec2,
    pub slab_size: Vec2,
    pub floor_map_size: Vec2,
    pub slab_edges: u32,
    pub padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(crate) struct Job {
    pub first_row: u32,
    pub rows: u32,
    pub jitter: Vec2,
    pub sample_index: u32,
    pub sample_count: u32,
    pub round: u32,
    pub stage: u32,
    pub uses_work_list: u32,
    pub is_sky: u32,
    pub channel_words: u32,
    pub iteration_limit: u32,
    pub slice_index: u32,
    pub slice_across: f32,
    pub slice_half: f32,
    pub slice_share: f32,
    pub slice_is_wide: u32,
    pub slice_alternates: u32,
    pub sun_gain: f32,
    pub box_weight: f32,
    pub max_jitter: f32,
    pub is_reflection: u32,
    pub sample_phase: f32,
    pub debug_view: u32,
    pub fallback_levels: u32,
    pub enlargement: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct BrickJob {
    pub first: IVec2,
    pub end: IVec2,
    pub index: UVec2,
    pub origin: Vec2,
    pub depth: u32,
    pub level: i32,
    pub bounces: i32,
    pub target_layer: i32,
    pub target_texel: IVec2,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Bearing {
    pub velocity: Vec2,
    pub from_m: f32,
    pub min_slope: f32,
    pub max_slope: f32,
    pub foliage_gap_slope: f32,
}

impl Bearing {
    /// A ray that finds the top of everything that rises above `min_slope`, and never passes under foliage.
    pub fn above(velocity: glam::DVec2, min_slope: f64) -> Self {
        let (min_slope, far) = (min_slope as f32, FAR_M as f32);
        Self { velocity: velocity.as_vec2(), from_m: 0.0, min_slope, max_slope: far, foliage_gap_slope: far }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct Sum {
    pub low: u32,
    pub high: u32,
    pub clock: Vec2,
}

/// The amount that a time step of weight 1 adds to a `Sum` in full sun.
pub(crate) const WHOLE_STEP: f64 = (1 << 24) as f64;
/// The value of `Job::debug_view` for which the visibility holds the number of traversal steps.
pub(crate) const STEPS: u32 = 3;

impl Frame {
    /// Sets the fields that depend only on the terrain, and zeroes the rest.
    pub fn over(pyramid: &Pyramid, roots: &Roots, exaggeration: f64) -> Self {
        Self {
            exaggeration: exaggeration as f32,
            bend: (pyramid.grid().curvature_per_m() / exaggeration) as f32,
            extent: (roots.area.1 - roots.area.0).as_ivec2(),
            lowest_m: pyramid.bounds().low_m,
            highest_m: pyramid.bounds().high_m,
            root_level: roots.level(),
            top_m: pyramid.top_m(),
            block_m: pyramid.grid().block_m.unwrap_or(0.0) as f32,
            ..Self::zeroed()
        }
    }
}

impl Job {
    /// This job for one slice of the sun's disc. The shadow pass runs once for each slice.
    pub fn for_slice(self, slice_index: u32, slice: &Slice) -> Self {
        Self {
            slice_index,
            slice_across: slice.across as f32,
            slice_half: slice.half_height as f32,
            slice_share: slice.share as f32,
            slice_is_wide: slice.is_wide.into(),
            ..self
        }
    }
}

/// `bases` in `lattice.wgsl`.
pub(crate) fn bases(grid: &Grid, north: North) -> Vec<[f32; 4]> {
    grid.lattice(north).map(|basis| basis.as_mat2().to_cols_array()).collect()
}

/// `suns` in `lattice.wgsl`.
pub(crate) fn suns(grid: &Grid, field: &SunField) -> Vec<[f32; 4]> {
    field.lattice(grid).map(|to_sun| to_sun.as_vec3().extend(0.0).to_array()).collect()
}
