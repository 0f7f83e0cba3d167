// Prisms, which represent trees and buildings. A prism stands on one cell. It is either foliage between two
// heights above the patch, or a solid with a level roof, which a straight wall may cut. `prisms.rs` packs
// them.
//
// #import atlas: HEIGHT_ROWS, atlas_bits
// #import patch: patch_profile
// #export Prism, prism_at, PrismProfile, prism_profile, nearest_edge_normal

const PRISM_STEP_M: f32 = 1.0 / 32.0;
const WALL_REACH: f32 = 0.75;

struct Prism {
    // 0 if the cell has no prism. A solid's top is measured from the patch's lowest corner, rounded down to
    // a multiple of PRISM_STEP_M.
    top_m: f32,
    is_solid: bool,
    bottom_m: f32,
    // Whether foliage has a stem under it.
    has_stem: bool,
    // The wall. The solid fills the points p of the cell for which dot(outward, p - centre) < offset.
    outward: vec2f,
    offset: f32,
    // Whether the cell is far from any wall. `outward` is then the way that its roof falls.
    has_no_wall: bool,
}

fn prism_at(slot: u32, cell: vec2i) -> Prism {
    let bits = atlas_bits(slot, cell + vec2(1, 1 + HEIGHT_ROWS));
    let heights_m = vec2f(vec2(bits, bits >> 16u) & vec2(0x7fffu)) * PRISM_STEP_M;
    // The wall's direction is stored as a position along the outline of a square, so decoding needs no sine.
    let turn = f32((bits >> 16u) & 511u) / 128.0;
    let across = abs(turn - 2.0) - 1.0;
    let outward = vec2(across, select(abs(across) - 1.0, 1.0 - abs(across), turn < 2.0));
    let offset = (f32(bits >> 25u) / 63.0 - 1.0) * WALL_REACH;
    let is_solid = (bits & 0x8000u) != 0u;
    let has_no_wall = bits >> 25u == 127u;
    return Prism(heights_m.x, is_solid, heights_m.y, bits >= 0x80000000u, outward, offset, has_no_wall);
}

// The cross-section of a prism along a ray. As in `PatchProfile`, s is measured from the ray's entry into
// the cell.
struct PrismProfile {
    // The range of s in which the ray is above, inside or below the prism.
    s_range: vec2f,
    // The prism's bottom and top at s are base_m + height_range_m + slope * s, where base_m is that of the
    // `PatchProfile`.
    height_range_m: vec2f,
    slope: f32,
    // Whether it is foliage with no stem.
    is_foliage: bool,
}

// `pos` and `velocity` are as for `patch_profile`, with the `mirrored` axes flipped. The ray leaves the cell
// at s = `length`.
fn prism_profile(
    prism: Prism,
    corners: vec4f,
    pos: vec2f,
    velocity: vec2f,
    mirrored: vec2<bool>,
    length: f32,
) -> PrismProfile {
    const BOTTOMLESS = -1e6;
    let outward = select(prism.outward, -prism.outward, mirrored);
    let inside = prism.offset - dot(outward, pos - 0.5);
    let leaving = dot(outward, velocity);
    let wall_s = inside / max(abs(leaving), 1e-20);
    let cut = select(vec2(max(-wall_s, 0.0), length), vec2(0.0, min(wall_s, length)), leaving > 0.0);

    let lowest_m = min(min(corners.x, corners.y), min(corners.z, corners.w));
    let roof_m = floor(lowest_m / PRISM_STEP_M) * PRISM_STEP_M + prism.top_m - corners.x;
    let ground = patch_profile(corners, pos, velocity);
    let foliage_m = ground.rise_m + vec2(select(prism.bottom_m, BOTTOMLESS, prism.has_stem), prism.top_m);
    return PrismProfile(
        select(vec2(0.0, select(-1.0, length, prism.top_m > 0.0)), cut, prism.is_solid),
        select(foliage_m, vec2(BOTTOMLESS, roof_m), prism.is_solid),
        select(ground.slope, 0.0, prism.is_solid),
        !prism.is_solid && !prism.has_stem,
    );
}

// The outward normal of the cell's edge that is nearest to `pos`.
fn nearest_edge_normal(pos: vec2f) -> vec2f {
    let from_centre = fract(pos) - 0.5;
    return select(
        vec2(0.0, sign(from_centre.y)),
        vec2(sign(from_centre.x), 0.0),
        abs(from_centre.x) > abs(from_centre.y),
    );
}
