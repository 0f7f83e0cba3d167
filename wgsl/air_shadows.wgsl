// The terrain's shadows in the air, which show in haze as shafts of light. Two tables hold them, below the
// sky's own in `sky_luts`:
// - The *shadow map*, from the host, is a coarse grid over the terrain. A texel has two 16-bit heights: the
//   ground's, and that up to which the air is in shadow.
// - The *froxels* divide the view by direction and distance. Each has the share of the haze's light, between
//   it and the eye, that shadows remove. A texel has 16 bits for the near end and for the far end.
//
// #import air: LutFootprint
// #import camera: CameraRay
// #import frame: frame
// #export FROXEL_DISTANCES, froxel_depth_at, froxel_distance_m, froxel_texel, shadow_map_footprint
// #export filter_halves, shadow_map_heights_m

const SHADOW_MAP_ROW: i32 = 104;
const FROXEL_ROW: i32 = 872;
// Each distance has its own image of froxels, and these lie in four columns.
const MAX_FROXELS = vec2i(192, 96);
const FROXEL_DISTANCES: i32 = 48;

// The layer of froxels at a distance. Layers thicken away from the eye, and the last one extends to infinity.
fn froxel_depth_at(distance_m: f32) -> f32 {
    let share = distance_m / frame.air_shadow_reach_m;
    let last = f32(FROXEL_DISTANCES - 1);
    return select(last * sqrt(share), last + 0.999 - 0.999 / share, share > 1.0);
}

// The distance at a depth, up to that of the last layer's near end.
fn froxel_distance_m(depth: f32) -> f32 {
    let share = depth / f32(FROXEL_DISTANCES - 1);
    return frame.air_shadow_reach_m * share * share;
}

fn froxel_texel(froxel: vec2i, depth: i32) -> vec2i {
    return froxel + MAX_FROXELS * vec2(depth & 3, depth >> 2u) + vec2(0, FROXEL_ROW);
}

// The texels of the shadow map under a ray at t. Outside the map they are its edge's, which has no shadow.
fn shadow_map_footprint(camera: CameraRay, t: f32) -> LutFootprint {
    let pos = (camera.offset + camera.velocity * t - frame.shadow_map_origin) * frame.shadow_map_scale;
    let texel = clamp(pos, vec2(0.0), frame.shadow_map_last - 0.001);
    return LutFootprint(vec2i(texel) + vec2(0, SHADOW_MAP_ROW), fract(texel));
}

// Filters 2 x 2 texels of either table bilinearly, and returns the two halves of the result from 0 to 1.
fn filter_halves(texels: vec4u, fraction: vec2f) -> vec2f {
    let near = 1.0 - fraction;
    let weights = vec4(near.x * near.y, fraction.x * near.y, near.x * fraction.y, fraction.x * fraction.y);
    let lows = vec4f(vec4i(texels & vec4(0xffffu)));
    return vec2(dot(lows, weights), dot(vec4f(vec4i(texels >> vec4(16u))), weights)) * (1.0 / 65535.0);
}

// The heights of the ground and of the shadow's top, from the shadow map's texels.
fn shadow_map_heights_m(texels: vec4u, fraction: vec2f) -> vec2f {
    return mix(vec2(frame.lowest_m), vec2(frame.shadow_map_top_m), filter_halves(texels, fraction));
}
