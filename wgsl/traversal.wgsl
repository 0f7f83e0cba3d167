// Walks `ray` front to back: down the quadtree to a tile, then through the tile's mipmap of lids
// to each patch that it may touch. The pass that includes this supplies the rest:
//
//   const RAYS_FALL: bool                                         whether they mostly come from above
//   fn children_to_enter(node: u32, level: i32, t: f32) -> u32    LEAF stops at the node
//   fn enter_tile(leg: Leg, t: f32) -> f32                        when to choose a node anew, at latest
//   fn visit(leg: Leg, cell: vec2i, profile: Profile, column: Stretch, entry: f32, length: f32) -> bool
//                                                                 true ends the walk
//
// Mesa's software driver leaves every loop, silently, once an invocation has made 65,535 passes. So
// t only ever moves over ground that was checked, and each outcome is set at a real exit alone.
// It also runs a loop's whole body whichever lanes are left, so the busy loops have their one exit at the end.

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
        if CAN_PAUSE && needs_tile && leg.slot == ABSENT {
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
    let lowest_at = -ray.slope / max(2.0 * ray.bend, 1e-20);
    let t_per_fall = time_over(1.0, -ray_slope(t));
    var leg: Leg;
    var next = leg_over(0u, frame.root_level, 0u, vec2(0), t);
    // So few nodes are this large that to test them costs more than it saves.
    if RAYS_FALL { next = inner_or_own(inner_or_own(next)); }
    loop {
        leg = next;
        leg.exit = exit_from(leg.corner, tile_size(leg.level));
        let top_m = node_at(leg.node).top_m;
        leg.entry = min(leg.entry + clamp(ray_height(leg.entry) - top_m, 0.0, FAR) * t_per_fall, leg.exit);
        leg.is_clear = (leg.entry >= leg.exit) | (ray_height(min(max(lowest_at, leg.entry), leg.exit)) > top_m);
        next = inner_or_own(leg);
        leg.is_found = leg.is_clear | (next.level == leg.level);
        if leg.is_found { break; }
    }
    leg.slot = node_at(leg.node).slot;
    return leg;
}

// The child that the ray enters a node by, unless the pass stops at the node.
fn inner_or_own(leg: Leg) -> Leg {
    let children = children_to_enter(leg.node, leg.level, leg.entry);
    let enters = children != LEAF;
    let size = tile_size(leg.level - 1);
    let is_past_middle = vec2(leg.entry) >= crossings(leg.corner + size);
    let quadrant = vec2u(is_past_middle != ray.mirrored);
    let node = select(leg.node, children + quadrant.x + 2u * quadrant.y, enters);
    let corner = leg.corner + select(vec2(0), vec2(size), is_past_middle & vec2(enters));
    return Leg(node, leg.level - i32(enters), 0u, corner, leg.entry, 0.0, false, false);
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

fn cell_at(course: Course, t: f32, first: vec2i, last: vec2i) -> vec2i {
    return clamp(vec2i(course.origin + course.velocity * t), first, last);
}

// Where a ray is in a tile. With a mip of 0, it must test the patch there.
struct Place {
    t: f32,
    cell: vec2i,
    mip: u32,
}

fn cross_tile(leg: Leg) -> Progress {
    let exit = min(leg.exit, enter_tile(leg, leg.entry));
    let course = course_over(leg);
    let scale = scale_of(leg.slot);

    // A ray that starts here is probably on the ground, where its first patches cannot be skipped.
    // Testing them in a row keeps neighbouring lanes in step.
    var in_a_row = select(1, 3, leg.entry == 0.0);
    let first = cell_at(course, leg.entry, vec2(0), vec2(TILE_CELLS - 1));
    var place = Place(leg.entry, first, select(TOP_MIP - 2u, 0u, leg.entry == 0.0));
    var outcome = PAUSED;
    loop {
        if place.mip > 0u {
            loop {
                place = past_lid(leg.slot, scale, course, place, exit);
                passes += 1u;
                if (place.mip == 0u) | (place.t >= exit) { break; }
            }
        }
        if place.t < exit {
            loop {
                let exits = (vec2f(place.cell + 1) - course.origin) * course.pace;
                let leaves = clamp(min(exits.x, exits.y), place.t, exit);
                outcome = select(PAUSED, ENDED_BY_VISIT, ends_on_patch(leg, course, place, leaves - place.t));
                let next = place.cell + vec2i(exits <= vec2(leaves));
                place = Place(select(leaves, exit, (next.x | next.y) >= TILE_CELLS), next, 1u);
                in_a_row -= 1;
                passes += 2u;
                if (in_a_row <= 0) | (place.t >= exit) | (outcome != PAUSED) { break; }
            }
        }
        outcome = select(outcome, RAN_OUT, (outcome == PAUSED) & (place.t >= exit));
        if outcome != PAUSED { break; }
    }
    return Progress(place.t, outcome);
}

fn unmirrored(cell: vec2i) -> vec2i {
    return cell ^ select(vec2(0), vec2(TILE_CELLS - 1), ray.mirrored);
}

// Across a square and up a mip, if the ray clears its lid. Otherwise down a mip or two.
fn past_lid(slot: u32, scale: Scale, course: Course, place: Place, exit: f32) -> Place {
    let side = 1 << place.mip;
    let far = (place.cell | vec2(side - 1)) + 1;
    let to_far = vec2f(far) - course.origin;
    let exits = to_far * course.pace;
    let leaves = clamp(min(exits.x, exits.y), place.t, exit);

    let lid = lid_over(slot, unmirrored(place.cell), place.mip);
    let tilt_m = lid.tilt * select(vec2(TILT_STEPS * scale.step_m), vec2(-TILT_STEPS * scale.step_m), ray.mirrored);
    let from_middle = course.velocity * place.t - to_far + 0.5 * f32(side);
    let risen_m = (ray.height_m - scale.base_m) + place.t * (ray.slope + place.t * ray.bend);
    let over_m = risen_m - lid.steps * scale.step_m - dot(tilt_m, from_middle);
    let closing = dot(tilt_m, course.velocity) - ray_slope(place.t);
    let is_clear = (over_m > max(closing * (leaves - place.t), 0.0)) | (lid.steps == 0.0);

    let beyond = select(cell_at(course, leaves, place.cell, far - 1), far, exits <= vec2(leaves));
    var under = Place(place.t, place.cell, place.mip - select(1u, 2u, place.mip > 2u));
    if RAYS_FALL {
        under.t = min(place.t + time_over(over_m, closing), leaves);
        under.cell = cell_at(course, under.t, place.cell, far - 1);
    }
    return Place(
        select(under.t, select(leaves, exit, (beyond.x | beyond.y) >= TILE_CELLS), is_clear),
        select(under.cell, beyond, is_clear),
        select(under.mip, place.mip + 1u, is_clear),
    );
}

fn ends_on_patch(leg: Leg, course: Course, place: Place, length: f32) -> bool {
    let corners = patch_at(leg.slot, unmirrored(place.cell), ray.mirrored);
    let at = course.origin - vec2f(place.cell) + course.velocity * place.t;
    var column: Stretch;
    if HAS_OBJECTS {
        column = stretch_over(column_at(leg.slot, unmirrored(place.cell)), corners, at, course.velocity, ray.mirrored, length);
    }
    return is_whole(corners) && visit(leg, place.cell, profile_over(corners, at, course.velocity), column, place.t, length);
}
