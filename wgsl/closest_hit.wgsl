// The rule by which a camera ray meets one patch and its prism, and the hit that it records.
//
// #import frame: IS_DRAPED, HAS_OBJECTS, IS_OF_BLOCKS, IS_SLAB, frame
// #import gbuffer: Hit, GROUND, TOP, SIDE, UNDERSIDE
// #import patch: FAR, PatchProfile, first_root
// #import prism: PrismProfile
// #import ray: ray
// #export closest_hit, closing_rate, entry_depth_m, intersect_patch

var<private> closest_hit: Hit;
// How fast the ray approached the ground at its hit.
var<private> closing_rate: f32;
// How far below the surface the ray entered the last patch that it tested.
var<private> entry_depth_m: f32;

// Returns whether the ray hits a patch or its prism, between t = `entry` and `entry + length`. The terrain
// is solid, so a ray that enters a patch below its surface hits at the entry. That also closes the cracks
// between levels.
fn intersect_patch(profile: PatchProfile, prism: PrismProfile, entry: f32, length: f32) -> bool {
    let depth_m = profile.base_m - ray.height_m + profile.rise_m - entry * (ray.slope + entry * ray.bend);
    let slope = profile.slope - ray.slope - 2.0 * entry * ray.bend;
    var s = first_root(depth_m, slope, profile.quadratic - ray.bend);
    if HAS_OBJECTS {
        let rise_m = profile.rise_m - depth_m;
        s = intersect_prism(with_boughs(prism, rise_m, entry), profile, rise_m, profile.slope - slope, s);
    }
    if IS_DRAPED { closing_rate = slope + 2.0 * s * (profile.quadratic - ray.bend); }
    if IS_OF_BLOCKS || IS_SLAB { entry_depth_m = depth_m; }
    closest_hit.distance_m = entry + s;
    return s <= length;
}

// Carves the outside of a nearby crown into tiers of boughs with ragged edges, which a height field cannot
// hold. It lowers the prism's top by an amount that depends on the height at which the ray enters the cell.
fn with_boughs(prism: PrismProfile, entry_height_m: f32, distance_m: f32) -> PrismProfile {
    const BOUGH_SPACING_M = 1.1;
    const LEAF_M = 0.07;
    const FADED_PIXEL_M = 0.12;
    let length_m = prism.height_range_m.y - prism.height_range_m.x;
    let up_m = entry_height_m - prism.height_range_m.x;
    // The prism's length differs from cell to cell, so it serves as the cell's key.
    let leaf = u32(i32(up_m * (1.0 / LEAF_M)) + 257 * i32(32.0 * length_m + 0.5));
    let random = f32(i32((leaf * leaf * 0x9e3779b1u) >> 24u)) * (1.0 / 255.0);
    let nearness = saturate(1.5 - (1.5 / FADED_PIXEL_M) * (frame.pixel_m + frame.pixel_rad * distance_m));
    let depth = 0.8 * fract(up_m * (1.0 / BOUGH_SPACING_M)) + 0.6 * random * random;
    let cut_m = nearness * depth * min(0.8 * length_m, 2.4);
    var carved = prism;
    if !IS_OF_BLOCKS && prism.is_foliage { carved.height_range_m.y -= min(cut_m, length_m); }
    return carved;
}

// Returns the s at which the ray hits the prism, or `ground_s` if it does not hit it before the ground. At
// the cell's entry, the ray is `rise_m` above the profile's base and has this `slope`.
fn intersect_prism(
    prism: PrismProfile,
    ground: PatchProfile,
    rise_m: f32,
    slope: f32,
    ground_s: f32,
) -> f32 {
    let relative_slope = slope - prism.slope;
    let entry_height_m = rise_m + relative_slope * prism.s_range.x;
    let hit_height_m = clamp(entry_height_m, prism.height_range_m.x, prism.height_range_m.y);
    let s = prism.s_range.x + min(abs(hit_height_m - entry_height_m) / max(abs(relative_slope), 1e-20), FAR);
    let is_hit =
        (hit_height_m - entry_height_m) * relative_slope >= 0.0 && s <= prism.s_range.y && s < ground_s;
    closest_hit.face = select(
        GROUND,
        select(select(SIDE, UNDERSIDE, hit_height_m > entry_height_m), TOP, hit_height_m < entry_height_m),
        is_hit,
    );
    closest_hit.above_patch_m = select(
        0.0,
        max(hit_height_m - ground.rise_m + s * (prism.slope - ground.slope - s * ground.quadratic), 0.0),
        is_hit,
    );
    return select(ground_s, s, is_hit);
}
