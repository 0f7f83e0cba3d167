// The shading geometry of the ground at a hit: its gradients, its ambient occlusion and its painted colour.
//
// #import atlas: TILE_CELLS, TILE_SIDE, corners_from, unpainted_rows, paint_at, has_data, all_have_data
// #import frame: HAS_OBJECTS, frame
// #import gbuffer: Hit
// #import hit_patch: HitPatch, load_hit_patch
// #import quadtree: cell_size
// #import storage: node_at
// #export Surface, IS_PAINTED, ambient_factor_at, surface_at, normal_of

struct Surface {
    height_m: f32,
    // Rise per metre east and north, without exaggeration. The first gradient is smoothed, for the shading
    // normal, and the second is the patch's own.
    gradient: vec2f,
    patch_gradient: vec2f,
    // Whether the patch borders a hole or the terrain's edge, and so may show a side.
    is_on_rim: bool,
    // The outward direction, on the terrain's edge. It is zero beside a hole, whose sides are too ragged to
    // shade.
    outward: vec2f,
    // The sky's light here, as a share of that on an unoccluded slope.
    ambient_factor: f32,
    // The colour that tile listeners painted, with premultiplied alpha.
    paint: vec4f,
    to_sun: vec3f,
    // Whether the hit is on the side of a block that has other blocks on top of it.
    is_buried: bool,
}

// Whether the atlas has painted colours.
override IS_PAINTED = false;

// The mean sine of each sample's horizon, one byte each, with tiles in the same order as in the atlas. A word
// holds four consecutive samples of a row. Its last sample is repeated as the first of the next word, so that
// one word covers both sides of a cell.
@group(0) @binding(23) var occlusion: texture_storage_2d_array<r32uint, read>;
const MIN_OCCLUSION: f32 = -0.25;

fn ambient_factor_at(slot: u32, pos: vec2f) -> f32 {
    let slot_rows = f32(unpainted_rows() + select(0, TILE_SIDE, IS_PAINTED));
    let first_row = i32(f32(i32(slot & 0xffffu)) * (1.0 / slot_rows) + 0.5) * (TILE_CELLS + 1);
    let cell = vec2i(pos);
    // This divides by three, for numbers this small.
    let word = (cell.x * 171) >> 9u;
    let texel = vec2(word, first_row + cell.y);
    let words = vec2(
        textureLoad(occlusion, texel, slot >> 16u).r,
        textureLoad(occlusion, texel + vec2(0, 1), slot >> 16u).r,
    );
    let bytes = vec2i(words >> vec2(u32(8 * (cell.x - 3 * word))));
    let rows = mix(vec2f(bytes & vec2(255)), vec2f((bytes >> vec2(8u)) & vec2(255)), fract(pos.x));
    let stored = mix(rows.x, rows.y, fract(pos.y)) * (1.0 / 255.0);
    let sine = mix(MIN_OCCLUSION, 1.0, stored);
    let exaggerated = sine * frame.exaggeration
        * inverseSqrt(1.0 + sine * sine * (frame.exaggeration * frame.exaggeration - 1.0));
    // The terrain that hides the sky is lit too, and reflects some light back.
    return clamp(1.0 - exaggerated * (1.7 - 0.85 * exaggerated), 0.15, 1.25);
}

// The slope per cell of the Catmull-Rom spline through four samples in a `line`, at `fraction` of the way
// between the middle two. Next to a sample with no data, it uses a one-sided difference.
fn catmull_rom_slope(line: vec4f, fraction: f32) -> f32 {
    let rise = line.z - line.y;
    let at_ends = select(vec2(rise), 0.5 * (line.zw - line.xy), vec2(has_data(line.x), has_data(line.w)));
    return mix(at_ends.x, at_ends.y, fraction)
        + 6.0 * fraction * (1.0 - fraction) * (rise - 0.5 * (at_ends.x + at_ends.y));
}

fn surface_at(hit: Hit, hit_patch: HitPatch) -> Surface {
    if !HAS_OBJECTS { return patch_surface_at(hit_patch, hit.pos); }
    // Tiles of negative levels have the patches of level 0, but lack the surrounding samples that smooth
    // normals need.
    let ground_node = node_at(hit.node).ground_node;
    let in_ground_node =
        vec2f(hit_patch.corner - node_at(ground_node).corner) + hit.pos * cell_size(hit_patch.level);
    let pos = min(in_ground_node / cell_size(node_at(ground_node).level), vec2(255.9999));
    return patch_surface_at(load_hit_patch(ground_node, pos), pos);
}

fn patch_surface_at(hit_patch: HitPatch, pos: vec2f) -> Surface {
    let slot = hit_patch.slot;
    let cell = vec2i(pos);
    let corners = hit_patch.corners;
    let beside = corners_from(slot, cell - vec2(1, 0), vec2(3, 1));
    let beyond = corners_from(slot, cell - vec2(0, 1), vec2(1, 3));
    let upper = vec4(beside.x, corners.xy, beside.y);
    let lower = vec4(beside.z, corners.zw, beside.w);
    let left = vec4(beyond.x, corners.xz, beyond.z);
    let right = vec4(beyond.y, corners.yw, beyond.w);

    let fraction = fract(pos);
    let smoothed = vec2(
        mix(catmull_rom_slope(upper, fraction.x), catmull_rom_slope(lower, fraction.x), fraction.y),
        mix(catmull_rom_slope(left, fraction.y), catmull_rom_slope(right, fraction.y), fraction.x),
    );
    let sides = mix(upper.yz, lower.yz, fraction.y);
    let ends = mix(left.yz, right.yz, fraction.x);

    var paint = vec4(0.0);
    if IS_PAINTED {
        let above = mix(paint_at(slot, cell), paint_at(slot, cell + vec2(1, 0)), fraction.x);
        paint = mix(
            above, mix(paint_at(slot, cell + vec2(0, 1)), paint_at(slot, cell + 1), fraction.x), fraction.y,
        );
    }

    let scale = cell_size(hit_patch.level);
    let point = hit_patch.point;
    let basis = hit_patch.basis * cell_size(-hit_patch.level);
    let half = 0.5 * vec2f(frame.extent);
    let inside = half - abs(point - half);
    let outward =
        select(vec2(0.0), sign(point - half), (inside <= inside.yx) & (inside < 0.01 * scale + 1e-6 * half));
    return Surface(
        mix(sides.x, sides.y, fraction.x),
        smoothed * basis,
        vec2(sides.y - sides.x, ends.y - ends.x) * basis,
        !all_have_data(min(beside, beyond)),
        outward * basis,
        ambient_factor_at(slot, pos),
        paint,
        hit_patch.to_sun,
        false,
    );
}

fn normal_of(gradient: vec2f) -> vec3f {
    return normalize(vec3(-gradient * frame.exaggeration, 1.0));
}
