// Shading for the block world, in which the terrain is made of cubes.
//
// #import ambient: ON_GROUND, occlusion_factor_at, traced_factor_at
// #import atlas: IS_PAINTED, height_at, corners_from, paint_at
// #import camera: pixel_width_m
// #import frame: HAS_TRACED_AMBIENT, frame
// #import gbuffer: Hit, SIDE, UNDERSIDE
// #import ground_color: EARTH_ALBEDO, EARTH_BLOCKS, rock_albedo
// #import hit_patch: HitPatch
// #import objects: random_vec3
// #import prism: nearest_edge_normal
// #import quadtree: cell_size
// #import surface: Surface
// #import terrain_color: COLORS, NATURAL, from_daylight_albedo
// #export block_surface_at, block_normal, block_albedo

fn block_surface_at(hit: Hit, hit_patch: HitPatch) -> Surface {
    let pos = hit.pos;
    let slot = hit_patch.slot;
    let cell = vec2i(pos);
    let top_m = height_at(slot, cell);
    let block_m = frame.block_m * cell_size(hit_patch.level);
    let is_buried = hit.above_patch_m < -block_m;

    // Approximate ambient occlusion: darken a top beside a higher neighbour, and the lower part of a side.
    let beside_m = vec4(
        corners_from(slot, cell - vec2(1, 0), vec2(2, 0)).xy,
        corners_from(slot, cell - vec2(0, 1), vec2(0, 2)).xz,
    );
    let fraction = fract(pos);
    let nearness =
        saturate(vec4(0.6 - fraction.x, fraction.x - 0.4, 0.6 - fraction.y, fraction.y - 0.4) / 0.6);
    let occluded = dot(select(vec4(0.0), nearness * nearness, beside_m > vec4(top_m)), vec4(0.4));
    let local_ambient = select(
        max(1.0 - occluded, 0.4),
        mix(1.0, 0.7, saturate(-hit.above_patch_m / block_m)),
        hit.above_patch_m < 0.0,
    );

    var surface: Surface;
    surface.height_m =
        top_m + select(0.0, ceil(hit.above_patch_m / frame.block_m) * frame.block_m, is_buried);
    surface.ambient_factor = vec3(local_ambient * occlusion_factor_at(slot, floor(pos)));
    if HAS_TRACED_AMBIENT {
        // A side has the light of the block in front of it.
        let in_front = select(vec2(0.0), nearest_edge_normal(pos), hit.face == SIDE);
        surface.ambient_factor = local_ambient * traced_factor_at(hit.node, floor(pos) + in_front, ON_GROUND);
    }
    if IS_PAINTED { surface.paint = paint_at(slot, cell); }
    surface.to_sun = hit_patch.to_sun;
    surface.is_buried = is_buried;
    return surface;
}

fn block_normal(hit: Hit, hit_patch: HitPatch) -> vec3f {
    let outward = normalize(nearest_edge_normal(hit.pos) * hit_patch.basis);
    return select(
        vec3(0.0, 0.0, select(1.0, -1.0, hit.face == UNDERSIDE)), vec3(outward, 0.0), hit.face == SIDE,
    );
}

// A block's albedo, from that of its top. With natural colours, its sides show the top's turf or snow, earth
// under that, and then rock.
fn block_albedo(top: vec3f, hit: Hit, hit_patch: HitPatch, height_m: f32) -> vec3f {
    var albedo = top;
    if COLORS == NATURAL && hit.above_patch_m < 0.0 {
        let depth = -hit.above_patch_m / frame.block_m;
        // Faces are patterned in squares, eight to a side.
        let square = vec3i(vec3(8.0 * hit.pos, 8.0 * depth));
        let pixel_blocks = pixel_width_m(abs(hit.distance_m)) / frame.block_m;
        let sharpness = saturate(2.0 - 12.0 * pixel_blocks);
        let fringe = 0.125 * floor(1.0 + 2.5 * random_vec3(vec3(square.xy, 0)).x);
        let under = select(rock_albedo(frame.dryness), EARTH_ALBEDO, depth < EARTH_BLOCKS);
        let speckled = from_daylight_albedo(under) * (1.0 + 0.4 * sharpness * (random_vec3(square).y - 0.5));
        // Mostly sides are seen from afar, which would turn every distant hill brown.
        let side = mix(speckled, top, smoothstep(0.1, 0.5, pixel_blocks));
        albedo = select(side, top, depth < mix(0.25, fringe, sharpness));
    }
    return albedo * block_tint(hit, hit_patch, height_m);
}

// A factor on a block's albedo. Each block is a little lighter or darker than the next, and has dark edges.
// Both effects fade out as the block becomes too small to see.
fn block_tint(hit: Hit, hit_patch: HitPatch, height_m: f32) -> f32 {
    let block_pos = vec3(hit.pos, height_m / frame.block_m - select(0.5, 0.0, hit.face == SIDE));
    let to_edges = 0.5 - abs(fract(block_pos) - 0.5);
    // On a side, the hit lies on the nearest boundary of the cell, so that boundary is not an edge of the
    // face.
    let to_edge =
        select(min(to_edges.x, to_edges.y), min(max(to_edges.x, to_edges.y), to_edges.z), hit.face == SIDE);
    let pixel_blocks = pixel_width_m(abs(hit.distance_m)) / frame.block_m;
    let tint = 0.2 * (random_vec3(vec3i(floor(block_pos)) + vec3(hit_patch.corner, 0)).x - 0.5);
    let groove = 0.16 * saturate(0.5 + (0.035 - to_edge) / max(pixel_blocks, 0.02)) - 0.02;
    return 1.0 + (tint - groove) * (1.0 - smoothstep(0.2, 0.7, pixel_blocks));
}
