// Walks `ray` front to back: down the quadtree to a tile, then through the tile's maximum mipmap
// to each patch that it may touch. The pass that includes this supplies the rest:
//
//   fn children_to_enter(node: u32, level: i32, t: f32) -> u32    LEAF stops at the node
//   fn enter_tile(leg: Leg, t: f32) -> f32                        when to choose a node anew, at latest
//   fn visit(leg: Leg, cell: vec2i, profile: Profile, column: Stretch, entry: f32, length: f32) -> bool
//                                                                 true ends the walk
//
// Mesa's software driver leaves every loop, silently, once an invocation has made 65,535 passes. So
// t only ever moves over ground that was checked, and each outcome is set at a real exit alone.

// A stretch of the ray over one node.
struct Leg {
    node: u32,
    level: i32,
    slot: u32,
    // Mirrored, in cells of level 0.
    corner: vec2i,
    entry: f32,
    exit: f32,
    is_clear: bool,
    is_found: bool,
}

struct Progress {
    t: f32,
    outcome: u32,
}

// A walk pauses only between legs, so from its t it goes on to the very result that it would have had.
const PAUSED = 0u;
const ENDED_BY_VISIT = 1u;
const RAN_OUT = 2u;

var<private> passes: u32;
// The node whose tile the walk paused for.
var<private> wanted = ABSENT;

// `first` is the leg at the start of `span` where the pass knows it, and `Leg()` where not.
fn walk(span: vec2f, first: Leg) -> Progress {
    var leg = first;
    var t = span.x;
    var outcome = select(PAUSED, RAN_OUT, t >= span.y);
    while outcome == PAUSED {
        if !leg.is_found { leg = descend(t); }
        if !leg.is_found { break; }
        leg.exit = min(leg.exit, span.y);
        let needs_tile = !leg.is_clear && leg.entry < leg.exit;
        if needs_tile && leg.slot == ABSENT {
            wanted = leg.node;
            break;
        }
        var progress = Progress(leg.exit, RAN_OUT);
        if needs_tile { progress = cross_tile(leg); }
        t = progress.t;
        if progress.outcome != RAN_OUT || t >= span.y {
            outcome = progress.outcome;
            break;
        }
        leg.is_found = false;
        passes += 1u;
        if passes > job.pass_budget { break; }
    }
    return Progress(t, outcome);
}

// The whole of a node, from t on. `corner` is not mirrored.
fn leg_over(node: u32, level: i32, slot: u32, corner: vec2i, t: f32) -> Leg {
    let size = tile_size(level);
    let first = select(corner, -corner - size, ray.mirrored);
    return Leg(node, level, slot, first, t, exit_from(first, size), false, true);
}

fn exit_from(corner: vec2i, size: i32) -> f32 {
    let exits = crossings(corner + size);
    return min(min(exits.x, exits.y), FAR);
}

// The node under the ray from t on: the first that it clears, or else the one that the pass stops at.
fn descend(t: f32) -> Leg {
    var leg = leg_over(0u, frame.root_level, 0u, vec2(0), t);
    loop {
        let top_m = nodes[leg.node].top_m;
        leg.entry = skip_above(top_m, leg.entry, leg.exit);
        leg.is_clear = leg.entry >= leg.exit || lowest_ray_height(leg.entry, leg.exit) > top_m;
        leg.is_found = leg.is_clear;
        if leg.is_found { break; }
        let children = children_to_enter(leg.node, leg.level, leg.entry);
        leg.is_found = children == LEAF;
        if leg.is_found { break; }

        leg.level -= 1;
        let size = tile_size(leg.level);
        let is_past_middle = vec2(leg.entry) >= crossings(leg.corner + size);
        let quadrant = vec2u(is_past_middle != ray.mirrored);
        leg.node = children + quadrant.x + 2u * quadrant.y;
        leg.corner += select(vec2(0), vec2(size), is_past_middle);
        leg.exit = exit_from(leg.corner, size);
    }
    if !leg.is_clear { leg.slot = nodes[leg.node].slot; }
    return leg;
}

// The ray in a tile's own cells.
struct Course {
    origin: vec2f,
    velocity: vec2f,
    pace: vec2f,
}

fn course_over(leg: Leg) -> Course {
    let scale = cell_size(leg.level);
    let origin = vec2f(ray.anchor - leg.corner) + ray.offset;
    return Course(origin / scale, ray.velocity / scale, ray.pace * scale);
}

fn cross_tile(leg: Leg) -> Progress {
    let entry = leg.entry;
    let exit = min(leg.exit, enter_tile(leg, entry));
    let course = course_over(leg);
    let mirror = select(vec2(0), vec2(TILE_CELLS - 1), ray.mirrored);

    var t = entry;
    var cell = clamp(vec2i(course.origin + course.velocity * t), vec2(0), vec2(TILE_CELLS - 1));
    // A ray that starts here is probably near the ground, and one that arrives is probably not.
    var mip = select(TOP_MIP - 1u, 0u, entry == 0.0);
    var outcome = PAUSED;
    loop {
        while mip > 0u && t < exit {
            let far = (cell | vec2((1 << mip) - 1)) + 1;
            let exits = (vec2f(far) - course.origin) * course.pace;
            let leaves = clamp(min(exits.x, exits.y), t, exit);
            let top_m = square_top(leg.slot, cell ^ mirror, mip);
            let is_clear = lowest_ray_height(t, leaves) > top_m;
            t = select(skip_above(top_m, t, leaves), leaves, is_clear);

            let within = clamp(vec2i(course.origin + course.velocity * t), cell, far - 1);
            let next = select(within, far, vec2(is_clear) & (exits <= vec2(t)));
            mip = select(mip - 1u, mip + 1u, is_clear);
            t = select(t, exit, (next.x | next.y) >= TILE_CELLS);
            cell = next;
            passes += 1u;
        }
        if t >= exit {
            outcome = RAN_OUT;
            break;
        }

        let exits = (vec2f(cell + 1) - course.origin) * course.pace;
        let leaves = clamp(min(exits.x, exits.y), t, exit);
        let corners = patch_at(leg.slot, cell ^ mirror, ray.mirrored);
        let at = course.origin - vec2f(cell) + course.velocity * t;
        var column: Stretch;
        if HAS_OBJECTS {
            column = stretch_over(column_at(leg.slot, cell ^ mirror), corners, at, course.velocity, ray.mirrored, leaves - t);
        }
        if is_whole(corners) && visit(leg, cell, profile_over(corners, at, course.velocity), column, t, leaves - t) {
            outcome = ENDED_BY_VISIT;
            break;
        }

        let next = cell + vec2i(exits <= vec2(leaves));
        mip = 1u;
        t = select(leaves, exit, (next.x | next.y) >= TILE_CELLS);
        cell = next;
        passes += 2u;
        if t >= exit {
            outcome = RAN_OUT;
            break;
        }
    }
    return Progress(t, outcome);
}
