// What both shadows and shading need to know of the patch under a hit.

struct HitPatch {
    // Its node's.
    slot: u32,
    level: i32,
    corner: vec2i,
    // In reading order.
    corners: vec4f,
    // The hit on the grid, and the basis and the sun there.
    point: vec2f,
    basis: mat2x2f,
    to_sun: vec3f,
}

// For a hit on no node, it is some patch of the root.
fn patch_under(node: u32, at: vec2f) -> HitPatch {
    let own = node_at(select(node, 0u, node >= UNFINISHED));
    let point = vec2f(own.corner) + at * cell_size(own.level);
    let corners = patch_at(own.slot, vec2i(at), vec2(false));
    return HitPatch(own.slot, own.level, own.corner, corners, point, basis_at(point), sun_at(point));
}
