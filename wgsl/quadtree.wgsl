// The tiles selected for one view and one sun, as a quadtree flattened into an array. Node 0 is the root.
//
// #export Node, LEAF, ABSENT, NO_SURFACE, tile_size, cell_size

struct Node {
    // An upper bound on the heights of this tile and all its descendants. It is NO_DATA if no ray needs the
    // tile.
    top_m: f32,
    // A bound on the surface's distance from that of level 0, or NO_SURFACE if the node only leads to its
    // children.
    error_m: f32,
    // The index of the first of four consecutive children, in row-major order, or LEAF.
    children: u32,
    // As `children`, but LEAF if this node is fine enough for camera rays.
    camera_children: u32,
    // The address of the tile's slot in the atlas, or ABSENT if the tile is not resident there.
    slot: u32,
    level: i32,
    // The tile's first sample, in cells of level 0.
    corner: vec2i,

    // The three `max_caster` fields are set only in nodes where camera rays can stop, and apply to the
    // horizon rays that start there. This one is the error that those rays accept in a tile at any distance.
    max_caster_error_m: f32,
    // No terrain that can shadow this tile is higher than this.
    max_caster_height_m: f32,

    // The side of the tile's cells, if it has objects that its children show in more detail. Otherwise 0.
    object_cell_m: f32,
    // The `object_cell_m` that those horizon rays accept at any distance.
    max_caster_cell_m: f32,
    // The node whose ground this node shows: the node itself or, at a negative level, its ancestor of level
    // 0.
    ground_node: u32,
    // If the tile's ambient light has been traced, its probes are 2^probe_shift cells apart. Otherwise
    // ABSENT.
    @size(12) probe_shift: u32,
}

const LEAF = 0u;
// Stands for no slot, or for no node.
const ABSENT = 0xffffffffu;
const NO_SURFACE: f32 = 1e30;

// The side of a tile, in cells of level 0. The finest level is -8.
fn tile_size(level: i32) -> i32 {
    return 1 << u32(level + 8);
}

// The side of a cell of `level`, in cells of level 0. This is 2^level.
fn cell_size(level: i32) -> f32 {
    return bitcast<f32>((level + 127) << 23u);
}
