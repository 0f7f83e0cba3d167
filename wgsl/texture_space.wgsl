// *Texture space*, in which procedural detail is fixed to the ground. It runs along the grid's columns, along
// its rows, and up. A position in it is a whole number of units, and wraps around.
//
// #import frame: frame
// #import hit_patch: HitPatch
// #import quadtree: cell_size
// #export HAS_TEXTURE, HAS_NEAR_GROUND, UNITS_PER_M, NEAR_PIXEL_M, SHORTEST_WAVE_PX, TexturePoint
// #export texture_position, texture_axes, visible_share

override HAS_TEXTURE = false;
// Whether any ground may have pixels narrower than NEAR_PIXEL_M. The software driver would otherwise spend
// time on the finest detail in every view.
override HAS_NEAR_GROUND = true;

const UNITS_PER_M: f32 = 1024.0;
// Grass and stones are not drawn where a pixel is wider than this.
const NEAR_PIXEL_M: f32 = 0.3125;
// A pattern fades out between twice this size and this size.
const SHORTEST_WAVE_PX = 2.5;

// A hit on the ground. Its vectors are in texture space.
struct TexturePoint {
    position: vec3u,
    normal: vec3f,
    to_eye: vec3f,
    // How much the height above the ground grows for each metre toward the eye.
    rise: f32,
    // A pixel's width at the hit, and the width to which patterns on the ground are filtered.
    pixel_m: f32,
    footprint_m: f32,
    // The slope as rise over run, without exaggeration.
    steepness: f32,
}

// The position of a point in the cells of a hit's node.
fn texture_position(hit_patch: HitPatch, pos: vec2f, height_m: f32) -> vec3u {
    let cells = pos * cell_size(hit_patch.level);
    let whole = vec2u(hit_patch.corner + vec2i(cells)) * frame.texture_cell + frame.texture_origin;
    let up = clamp(height_m * frame.exaggeration * UNITS_PER_M, -2e9, 2e9);
    return vec3(whole + vec2u(vec2i(fract(cells) * vec2f(vec2i(frame.texture_cell)))), u32(i32(up)));
}

// Converts a vector from (east, north, up) to texture space.
fn texture_axes(basis: mat2x2f) -> mat3x3f {
    let scales = inverseSqrt(basis[0] * basis[0] + basis[1] * basis[1]);
    return mat3x3(vec3(basis[0] * scales, 0.0), vec3(basis[1] * scales, 0.0), vec3(0.0, 0.0, 1.0));
}

// How much of a pattern of `size_m` is left once it is filtered to a pixel's footprint.
fn visible_share(size_m: f32, footprint_m: f32) -> f32 {
    return saturate(size_m / (SHORTEST_WAVE_PX * footprint_m) - 1.0);
}
