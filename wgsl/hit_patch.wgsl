// The data about the patch under a hit that both shadow rays and shading need.
//
// #import atlas: patch_at
// #import gbuffer: UNFINISHED
// #import lattice: basis_at, sun_at
// #import quadtree: cell_size
// #import storage: node_at
// #export HitPatch, load_hit_patch

struct HitPatch {
    // The slot, level and first sample of the patch's node.
    slot: u32,
    level: i32,
    corner: vec2i,
    // The patch's corner heights, in row-major order.
    corners: vec4f,
    // The hit's point on the grid, and the basis and the direction to the sun at that point.
    point: vec2f,
    basis: mat2x2f,
    to_sun: vec3f,
}

// If the ray hit no node, this returns an arbitrary patch of the root.
fn load_hit_patch(node: u32, pos: vec2f) -> HitPatch {
    let hit_node = node_at(select(node, 0u, node >= UNFINISHED));
    let point = vec2f(hit_node.corner) + pos * cell_size(hit_node.level);
    let corners = patch_at(hit_node.slot, vec2i(pos), vec2(false));
    return HitPatch(
        hit_node.slot, hit_node.level, hit_node.corner, corners, point, basis_at(point), sun_at(point),
    );
}
