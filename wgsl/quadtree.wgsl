// The tiles chosen for one view and one sun, as a flat quadtree. Node 0 is the root.

struct Node {
    // Above this tile's surface and all its descendants'. NO_DATA if no ray needs the tile.
    top_m: f32,
    // How far the surface may be from that of level 0.
    error_m: f32,
    // The first of four children in reading order, or LEAF.
    children: u32,
    // The same, but LEAF where this node is fine enough for the eye.
    seen_children: u32,
    slot: i32,
    level: u32,
    // The first sample, in cells of level 0.
    corner: vec2i,

    // The rest is set where primary rays can stop.
    // The error that a shadow ray from here accepts at any distance.
    slack_m: f32,
    // Nothing above this can shade the tile.
    ceiling_m: f32,
    // The basis at the corner, and its change for each of the tile's own columns and rows.
    basis: mat2x2f,
    basis_per_column: mat2x2f,
    basis_per_row: mat2x2f,
}

const LEAF = 0u;

@group(0) @binding(2) var<storage> nodes: array<Node>;

// Takes metres (east, north) to (columns, rows) of level 0, at a point within a node's tile.
fn basis_at(node: u32, at: vec2f) -> mat2x2f {
    return nodes[node].basis + nodes[node].basis_per_column * at.x + nodes[node].basis_per_row * at.y;
}
