//! Decides where a scene has the ground's procedural texture, and fixes that texture to the grid.

use glam::{DVec2, DVec3, UVec2};

use super::camera::ViewContext;
use crate::geo::Grid;
use crate::gpu::uniforms::{Frame, NEAR_PIXEL_M, UNITS_PER_M};
use crate::{Colors, Result, Scene};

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

/// Whether grass and stones may be near enough to the eye to show. They lie on slopes of under 45°, which
/// come no nearer than 0.7 of the eye's height above the ground.
pub(super) fn has_near_ground(context: ViewContext<'_>, eye: DVec3, frame: &Frame) -> Result<bool> {
    let exaggeration = context.scene.exaggeration;
    let is_near = |ground_m: f64| {
        let distance_m = (eye.z - ground_m).max(0.0) / exaggeration.hypot(1.0);
        f64::from(frame.pixel_m) + f64::from(frame.pixel_rad) * distance_m < NEAR_PIXEL_M
    };
    Ok(is_near(f64::from(frame.highest_m) * exaggeration)
        && context.ground_m(0, eye.truncate())?.is_none_or(is_near))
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
