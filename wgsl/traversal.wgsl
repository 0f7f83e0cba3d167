// Traverses the terrain along `ray`, from front to back.
//
// The terrain is a quadtree of *tiles*, and a tile's *level* gives the size of its cells. The surface over
// one cell is a bilinear *patch*. Within a tile, *mip* m has a bounding plane over each *square* of 2^m by
// 2^m patches. The part of a tree or a building that stands on one cell is a *prism*.
//
// Three loops are nested:
// 1. `traverse` splits the ray into segments, one for each quadtree node that it passes over. It finds each
//    by a stackless descent from the root, `find_segment`.
// 2. `traverse_tile` follows one segment through its tile, alternating between squares and patches.
// 3. `step_squares` skips empty space with the tile's mipmap of bounding planes. It moves to a coarser mip
//    after a square that the ray clears, and to a finer mip otherwise. At mip 0, `step_patch` tests the patch
//    itself. Under trees, a ray also clears a square by passing through its *crown gap*.
//
// A camera ray stops at its first hit, by the rules of `closest_hit.wgsl`. A horizon ray's slope is increased
// until it clears each patch, by those of `horizon_ray.wgsl`. Each caller passes the ray's kind as a
// constant, so the compiler keeps only one set of rules.
//
// A compiler may round the same expression differently in two places. So the ray's progress is kept in
// integer columns and rows, and never depends on two values of t being equal. The integers also bound every
// loop, whatever the floats hold: each iteration advances by a column or a row, or descends by a level or a
// mip. The one exception is that a horizon ray's segment is split once, at the end of its near field, to
// choose the level again.
//
// Mesa's software driver silently leaves every loop once an invocation has run 65,535 iterations. So t
// advances only over ground that has been tested, and a final status is set only where a loop really ends.
// The driver also runs both sides of every branch, and every loop's whole body at least once, whichever lanes
// are active. So the hot loops have a single exit, at the end.
//
// #import atlas: TILE_CELLS, TOP_MIP, TILT_STEPS, patch_at, PlaneQuantization, plane_quantization
// #import atlas: bounding_plane_at, crown_gap_at, all_have_data
// #import closest_hit: intersect_patch
// #import frame: HAS_OBJECTS, HAS_DEBUG_VIEW, frame
// #import horizon_ray: foliage_gap_slope, caster_children, begin_horizon_segment, raise_over_patch
// #import job: CAN_PAUSE, job
// #import patch: FAR, min_t, max_t, patch_profile
// #import prism: prism_at, PrismProfile, prism_profile
// #import quadtree: LEAF, ABSENT, tile_size, cell_size
// #import ray: ray, ray_height, ray_slope, time_above_plane, crossings
// #import storage: node_at
// #export NodeRef, Segment, TileCursor, TraversalResult, PAUSED, STOPPED_AT_PATCH, REACHED_END, ENTRY_MIP
// #export traversal_steps, missing_node, node_ref, root_node, traverse, first_axis_crossed, find_segment
// #export to_tile_space, cell_at, remaining_sign, square_crossing

// A node of the quadtree, with its level and position.
struct NodeRef {
    index: u32,
    level: i32,
    // The corner with the lowest mirrored coordinates, in cells of level 0.
    corner: vec2i,
}

// The part of the ray over one node that may touch its terrain, from t = `entry` to `exit`. If the ray clears
// the node, `entry` equals `exit`.
struct Segment {
    node: NodeRef,
    // The node's slot in the atlas, or ABSENT.
    slot: u32,
    entry: f32,
    exit: f32,
    // False only if the driver cut the descent short.
    is_found: bool,
}

// The ray's position during the traversal of a tile.
struct TileCursor {
    t: f32,
    // Mirrored, in the tile's own cells.
    cell: vec2i,
    // The mip whose square is tested next. At 0 the patch is tested next, and a negative mip means that a
    // patch has stopped the ray.
    mip: i32,
}

struct TraversalResult {
    // PAUSED, STOPPED_AT_PATCH or REACHED_END.
    status: u32,
    // The last node that the ray reached, and its position there.
    node: NodeRef,
    cursor: TileCursor,
}

// The ray lacks a tile or ran out of iterations. It pauses between segments, so resuming from the cursor's t
// gives exactly the result that it would have had without the pause. Only if the driver cuts a loop short
// does it pause within a tile.
const PAUSED = 0u;
// A camera ray hit a patch, or a horizon ray reached its `stop_slope`.
const STOPPED_AT_PATCH = 1u;
// Nothing stopped the ray within its range of t.
const REACHED_END = 2u;

const FINEST_LEVEL = -8;
// The first mip to test for a ray that enters a tile from above or from the side.
const ENTRY_MIP = TOP_MIP - 2;
// Counting every iteration would slow the hot loops. Instead, this many are charged for each segment and for
// each pass of the loop in `traverse_tile`.
const ESTIMATED_ITERATIONS = 8u;

var<private> iterations: u32;
// Counted only if HAS_DEBUG_VIEW: one step for each node or square that is tested, and two for each patch.
var<private> traversal_steps: u32;
// The node whose tile was not resident when the traversal paused, or ABSENT.
var<private> missing_node = ABSENT;

// `corner` is not mirrored.
fn node_ref(node: u32, level: i32, corner: vec2i) -> NodeRef {
    return NodeRef(node, level, select(corner, -corner - tile_size(level), ray.mirrored));
}

fn root_node() -> NodeRef {
    return node_ref(0u, frame.root_level, vec2(0));
}

// Traverses the ray over `t_range`. At the start of that range the ray must be over `first`, which is the
// root or a node that is fine enough for the ray. `first_mip` is the mip to test first, and should suit the
// ray's height above the ground there.
fn traverse(t_range: vec2f, first: NodeRef, first_mip: i32) -> TraversalResult {
    var result = TraversalResult(REACHED_END, first, TileCursor(t_range.x, vec2(0), 0));
    if t_range.x >= t_range.y { return result; }
    // In mirrored cells of level 0: the column and row that the ray is known to have reached, and those at
    // which the terrain ends.
    var reached = root_node().corner;
    let end = select(frame.extent, vec2(0), ray.mirrored);
    var subtree = first;
    var mip = first_mip;
    iterations = 0u;
    loop {
        var segment = find_segment(subtree, result.cursor.t, reached);
        subtree = root_node();
        segment.exit = min_t(segment.exit, t_range.y);
        let needs_tile = segment.entry < segment.exit;
        let lacks_tile = CAN_PAUSE && needs_tile && segment.slot == ABSENT;
        let must_wait = lacks_tile | !segment.is_found;
        let t = result.cursor.t;
        var stop = segment.exit;
        result = TraversalResult(REACHED_END, segment.node, TileCursor(t, vec2(0), 0));
        if needs_tile && !must_wait {
            if !ray.is_camera_ray {
                let node = segment.node;
                stop = min_t(stop, begin_horizon_segment(node.index, node.level, segment.entry));
            }
            result = traverse_tile(segment, stop, mip);
        }
        mip = ENTRY_MIP;

        // If the ray ran to the end of the segment, record the column or row through which it left the node.
        let far_corner = segment.node.corner + tile_size(segment.node.level);
        reached = select(
            reached, far_corner, first_axis_crossed(crossings(far_corner)) & vec2(stop == segment.exit),
        );
        let is_segment_done = (result.status == REACHED_END) & !must_wait;
        result.cursor.t = select(result.cursor.t, max_t(stop, t), is_segment_done);
        let continues = is_segment_done & (result.cursor.t < t_range.y) & all(reached < end);
        // The status stays PAUSED if the loop ends while there is more to do.
        result.status = select(result.status, PAUSED, continues | must_wait);
        missing_node = select(ABSENT, segment.node.index, lacks_tile & segment.is_found);
        iterations += ESTIMATED_ITERATIONS;
        if !continues | (iterations > job.iteration_limit) { break; }
    }
    return result;
}

// Given the t of a column and of a row, marks the one that the ray crosses first. Exactly one is marked.
fn first_axis_crossed(times: vec2f) -> vec2<bool> {
    let column = times.x <= times.y;
    return vec2(column, !column);
}

fn count_steps(count: u32) {
    if HAS_DEBUG_VIEW { traversal_steps += count; }
}

// Descends from `subtree` to the node under the ray at t. It stops at the first node that the ray clears, or
// else at the first that is fine enough for the ray.
fn find_segment(subtree: NodeRef, t: f32, reached: vec2i) -> Segment {
    let lowest_t = -ray.slope / max(2.0 * ray.bend, 1e-20);
    let t_per_fall = time_above_plane(1.0, -ray_slope(t));
    var segment = Segment(subtree, ABSENT, t, t, false);
    if ray.is_camera_ray {
        // Skip the tests of the top two levels. Their nodes are so few that testing them costs more than it
        // saves.
        segment.node = child_or_self(segment.node, t, reached, true);
        segment.node = child_or_self(segment.node, t, reached, true);
    }
    loop {
        let node = segment.node;
        let exits = crossings(node.corner + tile_size(node.level));
        segment.exit = min_t(min_t(exits.x, exits.y), FAR);
        let top_m = node_at(node.index).top_m;
        // Advance the entry to the earliest t at which the ray can come down to the node's top. If even the
        // ray's lowest point over the node is above that top, make the segment empty.
        let entry = min_t(
            segment.entry + clamp(ray_height(segment.entry) - top_m, 0.0, FAR) * t_per_fall, segment.exit,
        );
        segment.entry =
            select(entry, segment.exit, ray_height(min_t(max_t(lowest_t, entry), segment.exit)) > top_m);
        segment.node = child_or_self(node, entry, reached, segment.entry < segment.exit);
        count_steps(1u);
        segment.is_found = segment.node.level == node.level;
        if segment.is_found { break; }
    }
    segment.slot = node_at(segment.node.index).slot;
    return segment;
}

// Returns the child that the ray is over at t. Returns the node itself if it is fine enough, or if
// `may_enter` is false.
fn child_or_self(node: NodeRef, t: f32, reached: vec2i, may_enter: bool) -> NodeRef {
    var children = node_at(node.index).camera_children;
    if !ray.is_camera_ray { children = caster_children(node.index, node.level, t); }
    children = select(LEAF, children, may_enter & (node.level > FINEST_LEVEL));
    let enters = min(children, 1u);
    let half = tile_size(node.level - 1);
    let middle = node.corner + half;
    let past_middle = select(vec2(0u), vec2(enters), (vec2(t) >= crossings(middle)) | (reached >= middle));
    let quadrant = past_middle ^ vec2u(ray.mirrored);
    let child = select(children + quadrant.x + 2u * quadrant.y, node.index, children == LEAF);
    return NodeRef(child, node.level - i32(enters), node.corner + (vec2(half) & -vec2i(past_middle)));
}

// The ray in tile space: mirrored, and in the tile's own cells from its corner.
struct TileRay {
    origin: vec2f,
    velocity: vec2f,
    inverse_velocity: vec2f,
}

fn to_tile_space(node: NodeRef) -> TileRay {
    let scale = cell_size(node.level);
    let origin = vec2f(ray.anchor - node.corner) + ray.offset;
    let inverse_scale = cell_size(-node.level);
    return TileRay(origin * inverse_scale, ray.velocity * inverse_scale, ray.inverse_velocity * scale);
}

// As `crossings`, in tile space.
fn tile_crossings(tile_ray: TileRay, lines: vec2i) -> vec2f {
    return (vec2f(lines) - tile_ray.origin) * tile_ray.inverse_velocity;
}

// The cell under the ray at t, clamped between `first` and `last`. Within rounding error of an edge it
// returns the earlier cell, so that no patch is skipped that the ray is over according to `tile_crossings`.
fn cell_at(tile_ray: TileRay, t: f32, first: vec2i, last: vec2i) -> vec2i {
    return clamp(vec2i(tile_ray.origin + (0.999999 * tile_ray.velocity) * t), first, last);
}

// Only the sign matters: it is negative once the ray has reached `exit` or left the tile. Callers combine
// such tests with `|`, because sign bits are cheaper than booleans.
fn remaining_sign(cursor: TileCursor, exit: f32) -> i32 {
    return (bitcast<i32>(exit) - 1 - bitcast<i32>(cursor.t))
        | (TILE_CELLS - 1 - (cursor.cell.x | cursor.cell.y));
}

// Traverses one segment's tile, until a patch stops the ray or t reaches `exit`.
fn traverse_tile(segment: Segment, exit: f32, first_mip: i32) -> TraversalResult {
    let tile_ray = to_tile_space(segment.node);
    let quantization = plane_quantization(segment.slot);

    // A horizon ray that starts in this tile is probably on the ground, where its first patches cannot be
    // skipped. Testing several in a row keeps neighbouring lanes coherent.
    let starts_here = segment.entry == 0.0 && !ray.is_camera_ray;
    var patch_count = select(1, 3, starts_here);
    let first = cell_at(tile_ray, segment.entry, vec2(0), vec2(TILE_CELLS - 1));
    var cursor = TileCursor(segment.entry, first, select(first_mip, 0, starts_here));
    // A camera ray usually begins with squares and ends on a patch, and a horizon ray does the opposite. Each
    // kind takes the two steps in its usual order.
    loop {
        if ray.is_camera_ray {
            cursor = step_squares(segment.slot, quantization, tile_ray, cursor, exit);
            if remaining_sign(cursor, exit) >= 0 {
                cursor = step_patch(segment.slot, tile_ray, cursor, exit);
            }
        } else {
            if cursor.mip == 0 { cursor = step_patches(segment.slot, tile_ray, cursor, exit, patch_count); }
            if (cursor.mip | remaining_sign(cursor, exit)) >= 0 {
                cursor = step_squares(segment.slot, quantization, tile_ray, cursor, exit);
            }
        }
        patch_count = 1;
        iterations += ESTIMATED_ITERATIONS;
        if (cursor.mip | remaining_sign(cursor, exit)) < 0 { break; }
    }
    let status = select(
        select(PAUSED, REACHED_END, remaining_sign(cursor, exit) < 0), STOPPED_AT_PATCH, cursor.mip < 0,
    );
    return TraversalResult(status, segment.node, cursor);
}

// Steps through squares until the cursor comes down to mip 0 or the segment ends.
fn step_squares(
    slot: u32,
    quantization: PlaneQuantization,
    tile_ray: TileRay,
    first: TileCursor,
    exit: f32,
) -> TileCursor {
    var cursor = first;
    loop {
        cursor = step_square(slot, quantization, tile_ray, cursor, exit);
        count_steps(1u);
        if ((cursor.mip - 1) | remaining_sign(cursor, exit)) < 0 { break; }
    }
    return cursor;
}

// Steps through up to `max_count` consecutive patches.
fn step_patches(slot: u32, tile_ray: TileRay, first: TileCursor, exit: f32, max_count: i32) -> TileCursor {
    var cursor = first;
    var patches_left = max_count;
    loop {
        cursor = step_patch(slot, tile_ray, cursor, exit);
        patches_left -= 1;
        if ((patches_left - 1) | cursor.mip | remaining_sign(cursor, exit)) < 0 { break; }
    }
    return cursor;
}

fn unmirrored(cell: vec2i) -> vec2i {
    return cell ^ (vec2i(ray.mirrored) * (TILE_CELLS - 1));
}

// How the ray crosses the square that contains the cursor, at the cursor's mip.
struct SquareCrossing {
    // The square's last cell.
    last: vec2i,
    // The t at which the ray leaves the square, and whether it leaves across a column or a row.
    exit: f32,
    crossed: vec2<bool>,
    // The bounding plane's rise per mirrored cell, the ray's height above the plane at the cursor, and how
    // fast that height shrinks per unit of t.
    gradient_m: vec2f,
    clearance_m: f32,
    closing_rate: f32,
    // Whether the square has no data at all.
    is_hole: bool,
}

fn square_crossing(
    slot: u32,
    quantization: PlaneQuantization,
    tile_ray: TileRay,
    cursor: TileCursor,
    exit: f32,
) -> SquareCrossing {
    let side = 1 << u32(cursor.mip);
    let last = cursor.cell | vec2(side - 1);
    let exits = tile_crossings(tile_ray, last + 1);
    let plane = bounding_plane_at(slot, unmirrored(cursor.cell), u32(cursor.mip));
    let gradient_m =
        plane.tilt * (select(vec2(TILT_STEPS), vec2(-TILT_STEPS), ray.mirrored) * quantization.step_m);
    let from_centre = tile_ray.velocity * cursor.t - (vec2f(last + 1) - tile_ray.origin) + f32(side >> 1u);
    let bend_slope = cursor.t * ray.bend;
    let ray_height_m = (ray.height_m - quantization.base_m) + cursor.t * (ray.slope + bend_slope);
    return SquareCrossing(
        last,
        max_t(min_t(min_t(exits.x, exits.y), exit), cursor.t),
        first_axis_crossed(exits),
        gradient_m,
        ray_height_m - plane.height_steps * quantization.step_m - dot(gradient_m, from_centre),
        dot(gradient_m, tile_ray.velocity) - (ray.slope + bend_slope + bend_slope),
        plane.height_steps == 0.0,
    );
}

// Tests one square. If the ray clears its bounding plane, the cursor moves across the square and may go up a
// mip. Otherwise the cursor goes down one or two mips, and a camera ray also advances to the plane.
fn step_square(
    slot: u32,
    quantization: PlaneQuantization,
    tile_ray: TileRay,
    cursor: TileCursor,
    exit: f32,
) -> TileCursor {
    let square = square_crossing(slot, quantization, tile_ray, cursor, exit);
    let last = square.last;
    var is_clear =
        (square.clearance_m > max(square.closing_rate * (square.exit - cursor.t), 0.0)) | square.is_hole;
    if HAS_OBJECTS { is_clear |= is_in_crown_gap(slot, quantization, cursor, square.exit); }
    // A camera ray keeps approaching the ground, so it goes up a mip only when it also leaves the parent
    // square.
    let up = select(1, (select(last.y, last.x, square.crossed.x) >> u32(cursor.mip)) & 1, ray.is_camera_ray);
    let mip = select(min(max(cursor.mip - 2, 1), cursor.mip - 1), cursor.mip + up, is_clear);
    if ray.is_camera_ray {
        let t = select(
            min_t(cursor.t + time_above_plane(square.clearance_m, square.closing_rate), square.exit),
            square.exit,
            is_clear,
        );
        return TileCursor(
            t,
            select(cell_at(tile_ray, t, cursor.cell, last), last + 1, square.crossed & vec2(is_clear)),
            mip,
        );
    }
    let beyond = select(cell_at(tile_ray, square.exit, cursor.cell, last), last + 1, square.crossed);
    return TileCursor(select(cursor.t, square.exit, is_clear), select(cursor.cell, beyond, is_clear), mip);
}

// Whether the ray stays above the ground and under the foliage of the cursor's square, until t reaches
// `exit`.
fn is_in_crown_gap(slot: u32, quantization: PlaneQuantization, cursor: TileCursor, exit: f32) -> bool {
    let gap_m = crown_gap_at(slot, unmirrored(cursor.cell), u32(cursor.mip)) * quantization.step_m;
    let t = vec2(cursor.t, exit);
    let lowest_m = (ray.height_m - quantization.base_m) + t * (ray.slope + t * ray.bend);
    var highest_m = lowest_m;
    if !ray.is_camera_ray { highest_m += t * max(foliage_gap_slope - ray.slope, 0.0); }
    return all(lowest_m > gap_m.xx) & all(highest_m < gap_m.yy);
}

// Tests the patch under the cursor, and moves to the next cell. If the patch stops the ray, the returned mip
// is negative, and a camera ray's cursor stays in its cell.
fn step_patch(slot: u32, tile_ray: TileRay, cursor: TileCursor, exit: f32) -> TileCursor {
    count_steps(2u);
    let exits = tile_crossings(tile_ray, cursor.cell + 1);
    let patch_exit = min_t(min_t(exits.x, exits.y), exit);
    var entry = cursor.t;
    var length = max_t(patch_exit, entry) - entry;
    // A camera ray is tested over the whole patch, so that its hit is bit-identical wherever its traversal
    // began.
    if ray.is_camera_ray {
        let entries = tile_crossings(tile_ray, cursor.cell);
        entry = max_t(max_t(entries.x, entries.y), ray.grid_entry_t);
        length = patch_exit - entry;
    }
    let corners = patch_at(slot, unmirrored(cursor.cell), ray.mirrored);
    let pos = tile_ray.origin - vec2f(cursor.cell) + tile_ray.velocity * entry;
    var prism: PrismProfile;
    if HAS_OBJECTS {
        prism = prism_profile(
            prism_at(slot, unmirrored(cursor.cell)), corners, pos, tile_ray.velocity, ray.mirrored, length,
        );
    }
    var is_stopped = false;
    var next_mip = 1;
    if all_have_data(corners) {
        let profile = patch_profile(corners, pos, tile_ray.velocity);
        // Mip 1 has no crown gaps, so a ray that is under foliage goes on at mip 2.
        if HAS_OBJECTS {
            let is_under = ray_height(entry) - profile.base_m < prism.height_range_m.x;
            next_mip += i32(prism.is_foliage & is_under);
        }
        if ray.is_camera_ray {
            is_stopped = intersect_patch(profile, prism, entry, length);
        } else {
            is_stopped = raise_over_patch(profile, prism, entry, length);
        }
    }
    // A ray that leaves exactly through a corner crosses both the column and the row.
    let step = vec2i(first_axis_crossed(exits) | vec2(false, exits.x == exits.y));
    if ray.is_camera_ray {
        return TileCursor(
            max_t(patch_exit, cursor.t),
            select(cursor.cell + step, cursor.cell, is_stopped),
            select(next_mip, -1, is_stopped),
        );
    }
    return TileCursor(max_t(patch_exit, cursor.t), cursor.cell + step, select(next_mip, -1, is_stopped));
}
