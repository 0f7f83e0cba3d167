//! The structs that the host shares with the passes. Their namesakes in `wgsl/` explain the fields.

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, UVec2, Vec2, Vec3};

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Frame {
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
    pub root_level: u32,
    pub colors: u32,
    pub tree_line_m: f32,
    pub exposure: f32,
    pub exposure_is_fixed: u32,
    pub view_distance_m: f32,
    pub shadow_reach_m: f32,
    pub padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub(super) struct Job {
    pub first_row: u32,
    pub rows: u32,
    pub jitter: Vec2,
    pub sample_index: u32,
    pub sample_count: u32,
    pub pass_budget: u32,
    pub round: u32,
    pub slice_index: u32,
    pub slice_across: f32,
    pub slice_half: f32,
    pub slice_share: f32,
    pub painted_corners: u32,
    pub sun_corners: u32,
    pub inspection: u32,
    pub padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Path {
    pub distance_m: f32,
    pub node: u32,
    pub at: Vec2,
    pub visibility: f32,
    pub paused_t: f32,
}

/// The `node` of a path that hit nothing.
pub(super) const SKY: u32 = u32::MAX;

#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(super) struct Air {
    pub haze: f32,
    pub ground_albedo: f32,
    pub sin_sun_elevation: f32,
    pub altitude_km: f32,
}

/// Only the device reads and writes a `Pause` and a `Daylight`.
pub(super) const PAUSE_BYTES: usize = 28;
pub(super) const DAYLIGHT_BYTES: usize = 48;
