// The look of the block world.

fn block_surface_at(hit: Hit, under: HitPatch) -> Surface {
    let at = hit.at;
    let slot = under.slot;
    let cell = vec2i(at);
    let top_m = height_at(slot, cell);
    let block_m = frame.block_m * cell_size(under.level);
    let is_buried = hit.lift_m < -block_m;

    // Light is scarce at the foot of a higher neighbour, and low on a side.
    let beside_m = vec4(corners_from(slot, cell - vec2(1, 0), vec2(2, 0)).xy, corners_from(slot, cell - vec2(0, 1), vec2(0, 2)).xz);
    let within = fract(at);
    let nearness = saturate(vec4(0.6 - within.x, within.x - 0.4, 0.6 - within.y, within.y - 0.4) / 0.6);
    let hidden = dot(select(vec4(0.0), nearness * nearness, beside_m > vec4(top_m)), vec4(0.4));
    let nook = select(max(1.0 - hidden, 0.4), mix(1.0, 0.7, saturate(-hit.lift_m / block_m)), hit.lift_m < 0.0);

    var surface: Surface;
    surface.height_m = top_m + select(0.0, ceil(hit.lift_m / frame.block_m) * frame.block_m, is_buried);
    // As steep as a cliff, for natural colours.
    surface.gradient.x = select(0.0, 2.0, is_buried);
    surface.openness = nook * openness_at(slot, floor(at));
    if IS_PAINTED { surface.paint = paint_at(slot, cell); }
    surface.to_sun = under.to_sun;
    surface.is_buried = is_buried;
    return surface;
}

fn block_normal(hit: Hit, under: HitPatch) -> vec3f {
    let outward = normalize(nearest_edge(hit.at) * under.basis);
    return select(vec3(0.0, 0.0, select(1.0, -1.0, hit.face == UNDERSIDE)), vec3(outward, 0.0), hit.face == SIDE);
}

// Each block is a little lighter or darker than the next, and darker at its edges, until it is too small to see.
fn block_shade(hit: Hit, under: HitPatch, height_m: f32) -> f32 {
    let place = vec3(hit.at, height_m / frame.block_m - select(0.5, 0.0, hit.face == SIDE));
    let to_edges = 0.5 - abs(fract(place) - 0.5);
    // It lies on the nearest, so the next is the face's edge.
    let to_edge = select(min(to_edges.x, to_edges.y), min(max(to_edges.x, to_edges.y), to_edges.z), hit.face == SIDE);
    let pixel = pixel_width_m(abs(hit.distance_m)) / frame.block_m;
    let tint = 0.2 * (random_at(vec3i(floor(place)) + vec3(under.corner, 0)).x - 0.5);
    let groove = 0.16 * saturate(0.5 + (0.035 - to_edge) / max(pixel, 0.02)) - 0.02;
    return 1.0 + (tint - groove) * (1.0 - smoothstep(0.2, 0.7, pixel));
}
