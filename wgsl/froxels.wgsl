// Fills the froxels of `air_shadows.wgsl`, by marching one ray through the shadow map for each of their
// directions.
//
// #import air: air
// #import air_shadows: FROXEL_DISTANCES, froxel_distance_m, froxel_texel, shadow_map_footprint
// #import air_shadows: shadow_map_heights_m
// #import camera: CameraRay, camera_ray_through, height_along
// #import frame: frame_uniform, frame
// #import haze: haze_transmittance
// #export fill_froxels

@group(0) @binding(12) var writable_luts: texture_storage_2d<r32uint, read_write>;

const STEPS_PER_FROXEL = 3;
// The distance that stands for infinity.
const SKY_DISTANCE_M = 4e5;

@compute @workgroup_size(8, 8)
fn fill_froxels(@builtin(global_invocation_id) invocation: vec3u) {
    frame = frame_uniform;
    let densities = vec2(air.density, air.haze);
    if any(vec2f(invocation.xy) > frame.last_froxel) { return; }
    let camera = camera_ray_through(vec2f(invocation.xy) / frame.last_froxel * vec2f(frame.size));

    var transmittance = 1.0;
    // The haze's light up to here that is in shadow, where an endless sunlit path has 1.
    var shadowed = 0.0;
    var in_shadow = 0.0;
    var near_share = 0.0;
    var depths_m = depths_at(camera, 0.0);
    for (var depth = 0; depth < FROXEL_DISTANCES; depth++) {
        var far_m = SKY_DISTANCE_M;
        var shadow_sum = 0.0;
        if depth + 1 < FROXEL_DISTANCES {
            far_m = froxel_distance_m(f32(depth + 1));
            for (var step = 0; step < STEPS_PER_FROXEL; step++) {
                let t = froxel_distance_m(f32(depth) + f32(step + 1) / f32(STEPS_PER_FROXEL));
                let next_m = depths_at(camera, t);
                let shares = share_below(depths_m, next_m);
                // Under the ground, the air stays as it was, so that the froxel in which a pixel's ray ends
                // is not darkened by what lies behind its hit.
                in_shadow = mix(shares.x, in_shadow, shares.y);
                depths_m = next_m;
                shadow_sum += in_shadow;
            }
        }
        let far_transmittance = min(transmittance, transmittance_along(camera, far_m, densities));
        shadowed += (transmittance - far_transmittance) * shadow_sum / f32(STEPS_PER_FROXEL);
        transmittance = far_transmittance;

        let far_share = frame.air_shadow_strength * shadowed / max(1.0 - transmittance, 1e-6);
        let halves = vec2u(65535.0 * saturate(vec2(near_share, far_share)));
        let texel = froxel_texel(vec2i(invocation.xy), depth);
        textureStore(writable_luts, texel, vec4(halves.x | (halves.y << 16u)));
        near_share = far_share;
    }
}

// The green transmittance up to t. A ray that rises out of the atmosphere is cut off at its top.
fn transmittance_along(camera: CameraRay, t: f32, densities: vec2f) -> f32 {
    let within_m = min(t, 3e4 / max(camera.direction.z, 0.01));
    return haze_transmittance(densities, max(height_along(camera, within_m), frame.lowest_m), within_m).g;
}

// How far a ray at t is below the shadow's top, and how far below the ground.
fn depths_at(camera: CameraRay, t: f32) -> vec2f {
    let footprint = shadow_map_footprint(camera, t);
    let texels = vec4(
        textureLoad(writable_luts, footprint.first).r,
        textureLoad(writable_luts, footprint.first + vec2(1, 0)).r,
        textureLoad(writable_luts, footprint.first + vec2(0, 1)).r,
        textureLoad(writable_luts, footprint.first + 1).r,
    );
    let heights_m = shadow_map_heights_m(texels, footprint.fraction);
    let height_m = height_along(camera, t);
    return vec2(heights_m.y - max(height_m, heights_m.x + 1.0), heights_m.x - height_m);
}

// The share of a step in which a depth is positive, if it changes linearly. Counting whole steps would show
// as bands.
fn share_below(near_m: vec2f, far_m: vec2f) -> vec2f {
    return (max(near_m, vec2(0.0)) + max(far_m, vec2(0.0))) / (abs(near_m) + abs(far_m) + 1e-6);
}
