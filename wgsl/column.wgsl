// What stands on one cell: foliage between two heights over the patch, or a solid up to a level roof,
// which a straight wall may cut. `columns.rs` packs them.

const COLUMN_STEP_M: f32 = 1.0 / 32.0;
const WALL_REACH: f32 = 0.75;

struct Column {
    // It is 0 if there is none. A solid's counts from the lowest corner, rounded down to a step.
    top_m: f32,
    is_solid: bool,
    bottom_m: f32,
    // Whether foliage has a stem under it.
    has_stem: bool,
    // A solid is where `outward`, times the way from the cell's centre, is under `offset`.
    outward: vec2f,
    offset: f32,
}

fn column_at(slot: u32, cell: vec2i) -> Column {
    let bits = atlas_bits(slot, cell + vec2(1, 1 + HEIGHT_ROWS));
    let heights_m = vec2f(vec2(bits, bits >> 16u) & vec2(0x7fffu)) * COLUMN_STEP_M;
    // A way round a square needs no sine.
    let turn = f32((bits >> 16u) & 511u) / 128.0;
    let across = abs(turn - 2.0) - 1.0;
    let outward = vec2(across, select(abs(across) - 1.0, 1.0 - abs(across), turn < 2.0));
    let offset = (f32(bits >> 25u) / 63.0 - 1.0) * WALL_REACH;
    return Column(heights_m.x, (bits & 0x8000u) != 0u, heights_m.y, bits >= 0x80000000u, outward, offset);
}

// A column as a ray sees it. From s = span.x to span.y past the entry, the ray is over, in or under it.
struct Stretch {
    span: vec2f,
    // Its bottom and top at s are base_m + ends_m + slope * s, with the base of the patch's profile.
    ends_m: vec2f,
    slope: f32,
}

// `at` and `velocity` are as for `profile_over`, along axes that are `mirrored`.
fn stretch_over(column: Column, corners: vec4f, at: vec2f, velocity: vec2f, mirrored: vec2<bool>, length: f32) -> Stretch {
    const BOTTOMLESS = -1e6;
    let outward = select(column.outward, -column.outward, mirrored);
    let inside = column.offset - dot(outward, at - 0.5);
    let leaving = dot(outward, velocity);
    let wall = inside / max(abs(leaving), 1e-20);
    let cut = select(vec2(max(-wall, 0.0), length), vec2(0.0, min(wall, length)), leaving > 0.0);

    let lowest_m = min(min(corners.x, corners.y), min(corners.z, corners.w));
    let roof_m = floor(lowest_m / COLUMN_STEP_M) * COLUMN_STEP_M + column.top_m - corners.x;
    let ground = profile_over(corners, at, velocity);
    let foliage_m = ground.rise_m + vec2(select(column.bottom_m, BOTTOMLESS, column.has_stem), column.top_m);
    return Stretch(
        select(vec2(0.0, select(-1.0, length, column.top_m > 0.0)), cut, column.is_solid),
        select(foliage_m, vec2(BOTTOMLESS, roof_m), column.is_solid),
        select(ground.slope, 0.0, column.is_solid),
    );
}

// The way out of a cell through the edge that `at` is nearest to.
fn nearest_edge(at: vec2f) -> vec2f {
    let from_centre = fract(at) - 0.5;
    return select(vec2(0.0, sign(from_centre.y)), vec2(sign(from_centre.x), 0.0), abs(from_centre.x) > abs(from_centre.y));
}
