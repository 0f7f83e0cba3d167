// The ground at a hit: which way it faces, and its colour.

struct Surface {
    height_m: f32,
    // Metres of rise for each metre east and north, unexaggerated: smoothed, and of the patch itself.
    gradient: vec2f,
    patch_gradient: vec2f,
    // Whether the patch borders a hole or the terrain's edge, and so may show a side.
    is_on_rim: bool,
}

const PLAIN = 0u;
const NATURAL = 1u;

// The rise per cell at the middle two of four samples in a line, one-sided next to no data.
fn differences(line: vec4f) -> vec2f {
    let has_outer = vec2(has_data(line.x), has_data(line.w));
    return select(vec2(line.z - line.y), 0.5 * (line.zw - line.xy), has_outer);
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
    let along_rows = mix(differences(upper), differences(lower), within.y);
    let along_columns = mix(differences(left), differences(right), within.x);
    let smoothed = vec2(mix(along_rows.x, along_rows.y, within.x), mix(along_columns.x, along_columns.y, within.y));
    let sides = mix(upper.yz, lower.yz, within.y);
    let ends = mix(left.yz, right.yz, within.x);

    let scale = f32(1u << nodes[node].level);
    let basis = basis_at(vec2f(nodes[node].corner) + at * scale) * (1.0 / scale);
    return Surface(
        mix(sides.x, sides.y, within.x),
        smoothed * basis,
        vec2(sides.y - sides.x, ends.y - ends.x) * basis,
        !is_whole(min(beside, beyond)),
    );
}

fn normal_of(gradient: vec2f) -> vec3f {
    return normalize(vec3(-gradient * frame.exaggeration, 1.0));
}

fn albedo_of(surface: Surface) -> vec3f {
    const GREY = vec3(0.3);
    const FIELD = vec3(0.20, 0.22, 0.09);
    const FOREST = vec3(0.075, 0.115, 0.055);
    const MEADOW = vec3(0.22, 0.21, 0.10);
    const ROCK = vec3(0.25, 0.22, 0.195);
    const SNOW = vec3(0.80, 0.82, 0.85);

    let steepness = length(surface.gradient);
    let above_trees_m = surface.height_m - frame.tree_line_m;
    let within_relief = (surface.height_m - frame.lowest_m) / max(frame.highest_m - frame.lowest_m, 1.0);

    var color = mix(FIELD, FOREST, smoothstep(0.03, 0.45, steepness + 0.5 * within_relief));
    color = mix(color, MEADOW, smoothstep(-350.0, 0.0, above_trees_m));
    // Soil holds on less steep ground, the higher it is.
    color = mix(color, ROCK, smoothstep(0.75, 1.15, steepness + smoothstep(-600.0, 600.0, above_trees_m)));
    // Snow lies lowest where it is flat, and slides off cliffs.
    let snow = smoothstep(250.0, 400.0, above_trees_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));
    return select(GREY, mix(color, SNOW, snow), frame.colors == NATURAL);
}
