// Walks `ray` front to back: down the quadtree to a tile, then through the tile's mipmap of bounding planes
// to each patch that it may touch. The pass that includes this supplies the rest:
//
//   const RAYS_FALL: bool                                         whether they mostly come from above
//   fn children_to_enter(node: u32, level: i32, t: f32) -> u32    LEAF stops at the node
//   fn enter_tile(segment: Segment, t: f32) -> f32                when to choose a node anew, at latest
//   fn visit(segment: Segment, cell: vec2i, profile: Profile, column: Stretch, entry: f32, length: f32) -> bool
//                                                                 true ends the walk
//
// A compiler may round one expression differently in two places. So progress is kept in whole columns and rows, and
// never rests on two times being equal. Every loop also counts its iterations, and ends at a limit.
//
// Mesa's software driver leaves every loop, silently, once an invocation has made 65,535 iterations. So
// t only ever moves over ground that was checked, and each outcome is set at a real exit alone.
// It also runs a loop's whole body whichever lanes are left, so the busy loops have their one exit at the end.

// A stretch of the ray over one node.
struct Segment {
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

// A walk pauses between segments, so from its t it goes on to the very result that it would have had.
const PAUSED = 0u;
const ENDED_BY_VISIT = 1u;
const RAN_OUT = 2u;

// Those of `tile_size`, which no quadtree has more of.
const LEVEL_COUNT = 32u;
// No ray takes as many in one tile: it crosses 512 patches at most, and few squares for each.
const TILE_ITERATIONS = 8192u;

var<private> iterations: u32;
// The mirrored column and row of level 0 that the ray is known to have reached.
var<private> reached: vec2i;
// The node whose tile the walk paused for.
var<private> wanted = ABSENT;

// `first` is the segment at the start of `span` where the pass knows it, and `Segment()` where not.
fn walk(span: vec2f, first: Segment) -> Progress {
    var segment = first;
    var t = span.x;
    var outcome = select(PAUSED, RAN_OUT, t >= span.y);
    reached = select(vec2(0), -tile_size(frame.root_level) * vec2(1), ray.mirrored);
    while outcome == PAUSED {
        if !segment.is_found { segment = descend(t); }
        if !segment.is_found { break; }
        segment.exit = min(segment.exit, span.y);
        let needs_tile = !segment.is_clear && segment.entry < segment.exit;
        if CAN_PAUSE && needs_tile && segment.slot == ABSENT {
            wanted = segment.node;
            break;
        }
        let far = segment.corner + tile_size(segment.level);
        var progress = Progress(segment.exit, RAN_OUT);
        var leaves_node = true;
        if needs_tile {
            let latest = enter_tile(segment, segment.entry);
            leaves_node = latest >= segment.exit;
            progress = cross_tile(segment, min(segment.exit, latest));
        }
        t = max(t, progress.t);
        reached = select(reached, far, first_crossed(crossings(far)) & vec2(leaves_node));
        if progress.outcome != RAN_OUT || t >= span.y || any(reached >= select(frame.extent, vec2(0), ray.mirrored)) {
            outcome = progress.outcome;
            break;
        }
        segment.is_found = false;
        iterations += 1u;
        if iterations > job.iteration_limit { break; }
    }
    return Progress(t, outcome);
}

// Which of a column and a row a ray comes to first, from their times. It is always one of them, or both.
fn first_crossed(times: vec2f) -> vec2<bool> {
    let column = times.x <= times.y;
    return vec2(column, !column | (times.x == times.y));
}

// The whole of a node, from t on. `corner` is not mirrored.
fn segment_over(node: u32, level: i32, slot: u32, corner: vec2i, t: f32) -> Segment {
    let size = tile_size(level);
    let first = select(corner, -corner - size, ray.mirrored);
    return Segment(node, level, slot, first, t, exit_from(first, size), false, true);
}

fn exit_from(corner: vec2i, size: i32) -> f32 {
    let exits = crossings(corner + size);
    return min(min(exits.x, exits.y), FAR);
}

// The node under the ray from t on: the first that it clears, or else the one that the pass stops at.
fn descend(t: f32) -> Segment {
    let lowest_at = -ray.slope / max(2.0 * ray.bend, 1e-20);
    let t_per_fall = time_over(1.0, -ray_slope(t));
    var segment: Segment;
    var next = segment_over(0u, frame.root_level, 0u, vec2(0), t);
    // So few nodes are this large that to test them costs more than it saves.
    if RAYS_FALL { next = inner_or_own(inner_or_own(next)); }
    var depth = 0u;
    loop {
        segment = next;
        segment.exit = exit_from(segment.corner, tile_size(segment.level));
        let top_m = node_at(segment.node).top_m;
        segment.entry = min(segment.entry + clamp(ray_height(segment.entry) - top_m, 0.0, FAR) * t_per_fall, segment.exit);
        segment.is_clear = (segment.entry >= segment.exit) | (ray_height(min(max(lowest_at, segment.entry), segment.exit)) > top_m);
        next = inner_or_own(segment);
        segment.is_found = segment.is_clear | (next.level == segment.level);
        depth += 1u;
        if segment.is_found | (depth >= LEVEL_COUNT) { break; }
    }
    iterations += depth;
    segment.slot = node_at(segment.node).slot;
    return segment;
}

// The child that the ray enters a node by, unless the pass stops at the node.
fn inner_or_own(segment: Segment) -> Segment {
    let children = children_to_enter(segment.node, segment.level, segment.entry);
    let enters = children != LEAF;
    let middle = segment.corner + tile_size(segment.level - 1);
    let is_past_middle = (vec2(segment.entry) >= crossings(middle)) | (reached >= middle);
    let quadrant = vec2u(is_past_middle != ray.mirrored);
    let node = select(segment.node, children + quadrant.x + 2u * quadrant.y, enters);
    let corner = select(segment.corner, middle, is_past_middle & vec2(enters));
    return Segment(node, segment.level - i32(enters), 0u, corner, segment.entry, 0.0, false, false);
}

// The ray in a tile's own cells.
struct TileRay {
    origin: vec2f,
    velocity: vec2f,
    inverse_velocity: vec2f,
}

fn in_tile(segment: Segment) -> TileRay {
    let scale = cell_size(segment.level);
    let origin = vec2f(ray.anchor - segment.corner) + ray.offset;
    return TileRay(origin / scale, ray.velocity / scale, ray.inverse_velocity * scale);
}

// As `crossings`, in a tile's own cells.
fn tile_crossings(local: TileRay, lines: vec2i) -> vec2f {
    return (vec2f(lines) - local.origin) * local.inverse_velocity;
}

fn cell_at(local: TileRay, t: f32, first: vec2i, last: vec2i) -> vec2i {
    return clamp(vec2i(local.origin + local.velocity * t), first, last);
}

// Where a ray is in a tile. With a mip of 0, it must test the patch there.
struct Place {
    t: f32,
    cell: vec2i,
    mip: u32,
}

fn cross_tile(segment: Segment, exit: f32) -> Progress {
    let local = in_tile(segment);
    let scale = scale_of(segment.slot);
    let limit = iterations + TILE_ITERATIONS;

    // A ray that starts here is probably on the ground, where its first patches cannot be skipped.
    // Testing them in a row keeps neighbouring lanes in step.
    var in_a_row = select(1, 3, segment.entry == 0.0);
    let first = cell_at(local, segment.entry, vec2(0), vec2(TILE_CELLS - 1));
    var place = Place(segment.entry, first, select(TOP_MIP - 2u, 0u, segment.entry == 0.0));
    var outcome = PAUSED;
    loop {
        if place.mip > 0u {
            loop {
                place = past_square(segment.slot, scale, local, place, exit);
                iterations += 1u;
                if (place.mip == 0u) | (place.t >= exit) | (iterations > limit) { break; }
            }
        }
        if place.t < exit {
            loop {
                let exits = tile_crossings(local, place.cell + 1);
                let leaves = clamp(min(exits.x, exits.y), place.t, exit);
                outcome = select(PAUSED, ENDED_BY_VISIT, ends_on_patch(segment, local, place, leaves - place.t));
                let next = place.cell + vec2i(first_crossed(exits));
                place = Place(select(leaves, exit, (next.x | next.y) >= TILE_CELLS), next, 1u);
                in_a_row -= 1;
                iterations += 2u;
                if (in_a_row <= 0) | (place.t >= exit) | (outcome != PAUSED) { break; }
            }
        }
        outcome = select(outcome, RAN_OUT, (outcome == PAUSED) & (place.t >= exit));
        if (outcome != PAUSED) | (iterations > limit) { break; }
    }
    return Progress(place.t, outcome);
}

fn unmirrored(cell: vec2i) -> vec2i {
    return cell ^ select(vec2(0), vec2(TILE_CELLS - 1), ray.mirrored);
}

// Across a square and up a mip, if the ray clears its bounding plane. Otherwise down a mip or two.
fn past_square(slot: u32, scale: Scale, local: TileRay, place: Place, exit: f32) -> Place {
    let side = 1 << place.mip;
    let far = (place.cell | vec2(side - 1)) + 1;
    let exits = tile_crossings(local, far);
    let leaves = clamp(min(exits.x, exits.y), place.t, exit);

    let plane = plane_over(slot, unmirrored(place.cell), place.mip);
    let tilt_m = plane.tilt * select(vec2(TILT_STEPS * scale.step_m), vec2(-TILT_STEPS * scale.step_m), ray.mirrored);
    let from_middle = local.velocity * place.t - (vec2f(far) - local.origin) + 0.5 * f32(side);
    let risen_m = (ray.height_m - scale.base_m) + place.t * (ray.slope + place.t * ray.bend);
    let over_m = risen_m - plane.steps * scale.step_m - dot(tilt_m, from_middle);
    let closing = dot(tilt_m, local.velocity) - ray_slope(place.t);
    let is_clear = (over_m > max(closing * (leaves - place.t), 0.0)) | (plane.steps == 0.0);

    let beyond = select(cell_at(local, leaves, place.cell, far - 1), far, first_crossed(exits));
    var under = Place(place.t, place.cell, place.mip - select(1u, 2u, place.mip > 2u));
    if RAYS_FALL {
        under.t = min(place.t + time_over(over_m, closing), leaves);
        under.cell = cell_at(local, under.t, place.cell, far - 1);
    }
    return Place(
        select(under.t, select(leaves, exit, (beyond.x | beyond.y) >= TILE_CELLS), is_clear),
        select(under.cell, beyond, is_clear),
        select(under.mip, place.mip + 1u, is_clear),
    );
}

fn ends_on_patch(segment: Segment, local: TileRay, place: Place, length: f32) -> bool {
    let corners = patch_at(segment.slot, unmirrored(place.cell), ray.mirrored);
    let at = local.origin - vec2f(place.cell) + local.velocity * place.t;
    var column: Stretch;
    if HAS_OBJECTS {
        column = stretch_over(column_at(segment.slot, unmirrored(place.cell)), corners, at, local.velocity, ray.mirrored, length);
    }
    return is_whole(corners) && visit(segment, place.cell, profile_over(corners, at, local.velocity), column, place.t, length);
}
