//! Decides where a scene has the ground's procedural texture, and fixes that texture to the grid.

use glam::{DVec2, UVec2};

use crate::geo::Grid;
use crate::gpu::uniforms::Frame;
use crate::{Colors, Scene};

/// The units of texture space in a metre. It must match `patterns.wgsl`.
const UNITS_PER_M: f64 = 1024.0;
/// The drape has two to four texels along a pixel of imagery.
const TEXELS_PER_PIXEL: f32 = 3.0;

/// How large the grain on overlays may be, in the drape's finest texels. Imagery has its own detail down to
/// a pixel, and land cover has none. On a map, land cover is data, and stays clean.
fn grain_texels(scene: &Scene) -> f32 {
    match (&scene.imagery, &scene.land_cover) {
        (Some(_), _) => TEXELS_PER_PIXEL,
        (None, Some(_)) if !scene.camera.projection.is_map() => 1e6,
        _ => 0.0,
    }
}

/// Whether the shaders need the texture at all. `colors` are those that are drawn.
pub(super) fn has_texture(scene: &Scene, colors: &Colors, grid: &Grid) -> bool {
    let has_use = matches!(colors, Colors::Natural | Colors::Town) || grain_texels(scene) > 0.0;
    has_use && scene.texture > 0.0 && !scene.is_relief && grid.block_m.is_none()
}

/// Sets the texture's uniforms, for a frame whose root starts at the sample `first`. The texture's scale is
/// that of the cells at the grid's centre, so that it does not move with the camera.
pub(super) fn set_texture(frame: &mut Frame, scene: &Scene, grid: &Grid, first: DVec2) {
    let cell =
        (grid.central_cell_m() * UNITS_PER_M).round().as_uvec2().clamp(UVec2::ONE, UVec2::splat(1 << 30));
    frame.texture_origin = first.as_i64vec2().as_uvec2().wrapping_mul(cell);
    frame.texture_cell = cell;
    frame.texture_strength = scene.texture as f32;
    frame.grain_texels = grain_texels(scene);
}
