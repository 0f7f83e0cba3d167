// The shading geometry of the ground at a hit: its gradients, its ambient light and its painted colour.
//
// #import ambient: ON_GROUND, occlusion_factor_at, traced_factor_at
// #import atlas: IS_PAINTED, corners_from, paint_at, has_data, all_have_data
// #import frame: HAS_OBJECTS, HAS_TRACED_AMBIENT, frame
// #import gbuffer: Hit
// #import hit_patch: HitPatch, load_hit_patch
// #import quadtree: cell_size
// #import storage: node_at
// #export Surface, surface_at, normal_of

struct Surface {
    height_m: f32,
    // Rise per metre east and north, without exaggeration. The first gradient is smoothed, for the shading
    // normal, and the second is the patch's own.
    gradient: vec2f,
    patch_gradient: vec2f,
    // How much the slope grows across a cell, from -0.5 on a crest to 0.5 in a gully.
    concavity: f32,
    // Whether the patch borders a hole or the terrain's edge, and so may show a side.
    is_on_rim: bool,
    // The outward direction, on the terrain's edge. It is zero beside a hole, whose sides are too ragged to
    // shade.
    outward: vec2f,
    // The sky's light here, as a share of that on an unoccluded slope.
    ambient_factor: vec3f,
    // The colour that tile listeners painted, with premultiplied alpha.
    paint: vec4f,
    to_sun: vec3f,
    // Whether the hit is on the side of a block that has other blocks on top of it.
    is_buried: bool,
}

// The slope per cell through four samples in a `line`, at `fraction` of the way between the middle two. With
// a `sharpness` of 1 it is that of the Catmull-Rom spline, and with 0 it interpolates the central
// differences. Next to a sample with no data, it uses a one-sided difference.
fn smoothed_slope(line: vec4f, fraction: f32, sharpness: f32) -> f32 {
    let rise = line.z - line.y;
    let at_ends = select(vec2(rise), 0.5 * (line.zw - line.xy), vec2(has_data(line.x), has_data(line.w)));
    return mix(at_ends.x, at_ends.y, fraction)
        + sharpness * 6.0 * fraction * (1.0 - fraction) * (rise - 0.5 * (at_ends.x + at_ends.y));
}

// The second difference of four samples in a `line`, at `fraction` of the way between the middle two.
fn second_difference(line: vec4f, fraction: f32) -> f32 {
    let at_ends = line.xy - 2.0 * line.yz + line.zw;
    return mix(at_ends.x, at_ends.y, fraction);
}

// `sharpness` is as for `smoothed_slope`.
fn surface_at(hit: Hit, hit_patch: HitPatch, sharpness: f32) -> Surface {
    if !HAS_OBJECTS { return patch_surface_at(hit, hit_patch, hit.pos, sharpness); }
    // Tiles of negative levels have the patches of level 0, but lack the surrounding samples that smooth
    // normals need.
    let ground_node = node_at(hit.node).ground_node;
    let in_ground_node =
        vec2f(hit_patch.corner - node_at(ground_node).corner) + hit.pos * cell_size(hit_patch.level);
    let pos = min(in_ground_node / cell_size(node_at(ground_node).level), vec2(255.9999));
    return patch_surface_at(hit, load_hit_patch(ground_node, pos), pos, sharpness);
}

fn patch_surface_at(hit: Hit, hit_patch: HitPatch, pos: vec2f, sharpness: f32) -> Surface {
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
    let smoothed = mix(
        vec2(smoothed_slope(upper, fraction.x, sharpness), smoothed_slope(left, fraction.y, sharpness)),
        vec2(smoothed_slope(lower, fraction.x, sharpness), smoothed_slope(right, fraction.y, sharpness)),
        fraction.yx,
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
    let is_on_rim = !all_have_data(min(beside, beyond));
    let bend = vec2(
        second_difference(mix(upper, lower, fraction.y), fraction.x),
        second_difference(mix(left, right, fraction.x), fraction.y),
    );
    var ambient_factor = vec3(occlusion_factor_at(slot, pos));
    if HAS_TRACED_AMBIENT { ambient_factor = traced_factor_at(hit.node, hit.pos, ON_GROUND); }
    return Surface(
        mix(sides.x, sides.y, fraction.x),
        smoothed * basis,
        vec2(sides.y - sides.x, ends.y - ends.x) * basis,
        select(clamp(dot(bend, vec2(length(basis[0]))), -0.5, 0.5), 0.0, is_on_rim),
        is_on_rim,
        outward * basis,
        ambient_factor,
        paint,
        hit_patch.to_sun,
        false,
    );
}

fn normal_of(gradient: vec2f) -> vec3f {
    return normalize(vec3(-gradient * frame.exaggeration, 1.0));
}
