// The tiles chosen for one view and one sun, as a flat quadtree. Node 0 is the root.

struct Node {
    // Above this tile's surface and all its descendants'. NO_DATA if no ray needs the tile.
    top_m: f32,
    // How far the surface may be from that of level 0, or HOLLOW if the node has no surface.
    error_m: f32,
    // The first of four children in reading order, or LEAF.
    children: u32,
    // The same, but LEAF where this node is fine enough for the eye.
    seen_children: u32,
    // Or ABSENT.
    slot: u32,
    level: i32,
    // The first sample, in cells of level 0.
    corner: vec2i,

    // These two are set where primary rays can stop.
    // The error that a shadow ray from here accepts at any distance.
    slack_m: f32,
    // Nothing above this can shade the tile.
    ceiling_m: f32,

    // The side of its cells, if objects are on it and its children show them better. Otherwise 0.
    grain_m: f32,
    // The grain that a shadow ray from here accepts at any distance.
    shading_grain_m: f32,
    // Itself, or below level 0 the node whose ground it has.
    @size(16) ground: u32,
}

const LEAF = 0u;
const ABSENT = 0xffffffffu;
const HOLLOW: f32 = 1e30;

// The cells of level 0 along a tile's side, and along one of its own cells. Levels start at -8.
fn tile_size(level: i32) -> i32 {
    return 1 << u32(level + 8);
}

fn cell_size(level: i32) -> f32 {
    return bitcast<f32>((level + 127) << 23u);
}

// The point of the grid that is `at` in a node's own cells.
fn point_of(node: u32, at: vec2f) -> vec2f {
    return vec2f(node_at(node).corner) + at * cell_size(node_at(node).level);
}
