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
    slot: u32,
    level: u32,
    // The first sample, in cells of level 0.
    corner: vec2i,

    // The rest is set where primary rays can stop.
    // The error that a shadow ray from here accepts at any distance.
    slack_m: f32,
    // Nothing above this can shade the tile.
    ceiling_m: f32,
}

const LEAF = 0u;

@group(0) @binding(2) var<storage> nodes: array<Node>;
