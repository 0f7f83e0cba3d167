// The ground at a hit: which way it faces, and its colour.

struct Surface {
    height_m: f32,
    // Metres of rise for each metre east and north, unexaggerated: smoothed, and of the patch itself.
    gradient: vec2f,
    patch_gradient: vec2f,
    // Whether the patch borders a hole or the terrain's edge, and so may show a side.
    is_on_rim: bool,
    // What listeners painted, times its coverage, and that coverage.
    paint: vec4f,
    to_sun: vec3f,
}

const PLAIN = 0u;
const NATURAL = 1u;

const GREY = vec3(0.3);
const SIDE_ALBEDO = vec3(0.2, 0.18, 0.16);

// The rise per cell, `within` the way between the middle two of four samples in a line, on the
// Catmull-Rom spline through them. It is one-sided next to no data.
fn smooth_rise(line: vec4f, within: f32) -> f32 {
    let rise = line.z - line.y;
    let at_ends = select(vec2(rise), 0.5 * (line.zw - line.xy), vec2(has_data(line.x), has_data(line.w)));
    return mix(at_ends.x, at_ends.y, within) + 6.0 * within * (1.0 - within) * (rise - 0.5 * (at_ends.x + at_ends.y));
}

fn surface_at(node: u32, at: vec2f) -> Surface {
    let slot = nodes[node].slot;
    let cell = vec2i(at);
    let corners = corners_from(slot, cell, vec2(1));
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
    for (var corner = 0u; corner < job.painted_corners; corner++) {
        let step = vec2(corner & 1u, corner >> 1u);
        let share = select(1.0 - within, within, step == vec2(1u));
        paint += share.x * share.y * paint_at(slot, cell + vec2i(step));
    }

    let scale = f32(1u << nodes[node].level);
    let point = vec2f(nodes[node].corner) + at * scale;
    let basis = basis_at(point) * (1.0 / scale);
    return Surface(
        mix(sides.x, sides.y, within.x),
        smoothed * basis,
        vec2(sides.y - sides.x, ends.y - ends.x) * basis,
        !is_whole(min(beside, beyond)),
        paint,
        sun_at(point),
    );
}

fn normal_of(gradient: vec2f) -> vec3f {
    return normalize(vec3(-gradient * frame.exaggeration, 1.0));
}

fn plain_albedo() -> vec3f {
    return select(0.5 * GREY, vec3(0.13, 0.15, 0.09), frame.colors == NATURAL);
}

fn albedo_of(surface: Surface) -> vec3f {
    const FIELD = vec3(0.17, 0.20, 0.075);
    const FOREST = vec3(0.06, 0.105, 0.045);
    const MEADOW = vec3(0.17, 0.175, 0.075);
    const ROCK = vec3(0.165, 0.155, 0.14);
    const SNOW = vec3(0.76, 0.76, 0.77);

    let steepness = length(surface.gradient);
    let above_trees_m = surface.height_m - frame.tree_line_m;
    let within_relief = (surface.height_m - frame.lowest_m) / max(frame.highest_m - frame.lowest_m, 1.0);

    var color = mix(FIELD, FOREST, smoothstep(0.03, 0.45, steepness + 0.5 * within_relief));
    color = mix(color, MEADOW, smoothstep(-350.0, 0.0, above_trees_m));
    // Soil holds on less steep ground, the higher it is.
    color = mix(color, ROCK, smoothstep(0.75, 1.15, steepness + smoothstep(-600.0, 600.0, above_trees_m)));
    // Snow lies lowest where it is flat, and slides off cliffs.
    let snow = smoothstep(250.0, 400.0, above_trees_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));
    return surface.paint.rgb + (1.0 - surface.paint.a) * select(GREY, mix(color, SNOW, snow), frame.colors == NATURAL);
}
