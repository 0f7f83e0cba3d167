// The ground at a hit: which way it faces, and how open it lies.

struct Surface {
    height_m: f32,
    // Metres of rise for each metre east and north, unexaggerated: smoothed, and of the patch itself.
    gradient: vec2f,
    patch_gradient: vec2f,
    // Whether the patch borders a hole or the terrain's edge, and so may show a side.
    is_on_rim: bool,
    // The way out, on the terrain's edge. It is zero by a hole, whose sides are too ragged to shade.
    outward: vec2f,
    // The sky's light here, as a share of that on an open slope.
    openness: f32,
    // What listeners painted, times its coverage, and that coverage.
    paint: vec4f,
    to_sun: vec3f,
    // Whether it is the side of a block that others lie on.
    is_buried: bool,
}

// Whether the atlas has colours.
override IS_PAINTED = false;

// The mean sine of each sample's horizon, in the order of the atlas. A word has the bytes of four samples in a row, of
// which the last is also the first of the next word.
@group(0) @binding(23) var occlusion: texture_storage_2d_array<r32uint, read>;
const LEAST_OCCLUSION: f32 = -0.25;

fn openness_at(slot: u32, at: vec2f) -> f32 {
    let slot_rows = f32(unpainted_rows() + select(0, TILE_SIDE, IS_PAINTED));
    let first_row = i32(f32(i32(slot & 0xffffu)) * (1.0 / slot_rows) + 0.5) * (TILE_CELLS + 1);
    let cell = vec2i(at);
    // A third, for numbers this small.
    let word = (cell.x * 171) >> 9u;
    let texel = vec2(word, first_row + cell.y);
    let words = vec2(textureLoad(occlusion, texel, slot >> 16u).r, textureLoad(occlusion, texel + vec2(0, 1), slot >> 16u).r);
    let bytes = vec2i(words >> vec2(u32(8 * (cell.x - 3 * word))));
    let rows = mix(vec2f(bytes & vec2(255)), vec2f((bytes >> vec2(8u)) & vec2(255)), fract(at.x));
    let stored = mix(rows.x, rows.y, fract(at.y)) * (1.0 / 255.0);
    let sine = mix(LEAST_OCCLUSION, 1.0, stored);
    let exaggerated = sine * frame.exaggeration * inverseSqrt(1.0 + sine * sine * (frame.exaggeration * frame.exaggeration - 1.0));
    // What hides the sky is lit too, and gives some light back.
    return clamp(1.0 - exaggerated * (1.7 - 0.85 * exaggerated), 0.15, 1.25);
}

// The rise per cell, `within` the way between the middle two of four samples in a line, on the
// Catmull-Rom spline through them. It is one-sided next to no data.
fn smooth_rise(line: vec4f, within: f32) -> f32 {
    let rise = line.z - line.y;
    let at_ends = select(vec2(rise), 0.5 * (line.zw - line.xy), vec2(has_data(line.x), has_data(line.w)));
    return mix(at_ends.x, at_ends.y, within) + 6.0 * within * (1.0 - within) * (rise - 0.5 * (at_ends.x + at_ends.y));
}

fn surface_at(hit: Hit, under: HitPatch) -> Surface {
    if !HAS_OBJECTS { return own_surface_at(under, hit.at); }
    // Finer levels have the patches of level 0, but not the samples around them that smooth its shading.
    let ground = node_at(hit.node).ground;
    let within = vec2f(under.corner - node_at(ground).corner) + hit.at * cell_size(under.level);
    let at = min(within / cell_size(node_at(ground).level), vec2(255.9999));
    return own_surface_at(patch_under(ground, at), at);
}

fn own_surface_at(under: HitPatch, at: vec2f) -> Surface {
    let slot = under.slot;
    let cell = vec2i(at);
    let corners = under.corners;
    let beside = corners_from(slot, cell - vec2(1, 0), vec2(3, 1));
    let beyond = corners_from(slot, cell - vec2(0, 1), vec2(1, 3));
    let upper = vec4(beside.x, corners.xy, beside.y);
    let lower = vec4(beside.z, corners.zw, beside.w);
    let left = vec4(beyond.x, corners.xz, beyond.z);
    let right = vec4(beyond.y, corners.yw, beyond.w);

    let within = fract(at);
    let smoothed = vec2(
        mix(smooth_rise(upper, within.x), smooth_rise(lower, within.x), within.y),
        mix(smooth_rise(left, within.y), smooth_rise(right, within.y), within.x),
    );
    let sides = mix(upper.yz, lower.yz, within.y);
    let ends = mix(left.yz, right.yz, within.x);

    var paint = vec4(0.0);
    if IS_PAINTED {
        let above = mix(paint_at(slot, cell), paint_at(slot, cell + vec2(1, 0)), within.x);
        paint = mix(above, mix(paint_at(slot, cell + vec2(0, 1)), paint_at(slot, cell + 1), within.x), within.y);
    }

    let scale = cell_size(under.level);
    let point = under.point;
    let basis = under.basis * cell_size(-under.level);
    let half = 0.5 * vec2f(frame.extent);
    let inside = half - abs(point - half);
    let outward = select(vec2(0.0), sign(point - half), (inside <= inside.yx) & (inside < 0.01 * scale + 1e-6 * half));
    return Surface(
        mix(sides.x, sides.y, within.x),
        smoothed * basis,
        vec2(sides.y - sides.x, ends.y - ends.x) * basis,
        !is_whole(min(beside, beyond)),
        outward * basis,
        openness_at(slot, at),
        paint,
        under.to_sun,
        false,
    );
}

fn normal_of(gradient: vec2f) -> vec3f {
    return normalize(vec3(-gradient * frame.exaggeration, 1.0));
}
