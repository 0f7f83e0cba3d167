// Walks `ray` front to back: down the quadtree to a tile, then through the tile's mipmap of bounding planes
// to each patch that it may touch. A camera ray then follows the rules of `primary.wgsl`, and any other those of
// `horizon.wgsl`. Its kind is a constant wherever it is launched, so the compiler keeps only its own rules.
//
// A compiler may round one expression differently in two places. So progress is kept in whole columns and rows, and
// never rests on two times being equal. Those also bound every loop, whatever the floats hold: each iteration
// goes on by a column or a row, or else down a level or a mip.
//
// Mesa's software driver leaves every loop, silently, once an invocation has made 65,535 iterations. So
// t only ever moves over ground that was checked, and each outcome is set at a real exit alone.
// It also runs both sides of each branch, and each loop's whole body at least once, whichever lanes are left. So the
// busy loops have their one exit at the end.

// A node, and where it lies.
struct Branch {
    node: u32,
    level: i32,
    // Mirrored, in cells of level 0.
    corner: vec2i,
}

// A stretch of the ray over one node. It is empty if the ray clears the node.
struct Segment {
    branch: Branch,
    slot: u32,
    entry: f32,
    exit: f32,
    // False only if the descent was cut short.
    is_found: bool,
}

// Where a ray is in a tile. With a mip of 0, it must test the patch there.
struct Place {
    t: f32,
    cell: vec2i,
    mip: i32,
}

struct Progress {
    outcome: u32,
    // The last that it came to.
    branch: Branch,
    place: Place,
}

// A walk pauses between segments, so from its t it goes on to the very result that it would have had.
const PAUSED = 0u;
const ENDED_ON_PATCH = 1u;
const RAN_OUT = 2u;

const FINEST_LEVEL = -8;
// For a ray that comes into a tile from above or from the side.
const ENTRY_MIP = TOP_MIP - 2;
// To count every iteration would slow the busy loops. This many are taken to go with each segment and each
// return to the ground.
const ESTIMATED_ITERATIONS = 8u;

var<private> iterations: u32;
// Only if IS_INSPECTING: one for each node and square that is tested, and two for each patch.
var<private> steps: u32;
// The node whose tile the walk paused for.
var<private> wanted = ABSENT;

// `corner` is not mirrored.
fn branch_at(node: u32, level: i32, corner: vec2i) -> Branch {
    return Branch(node, level, select(corner, -corner - tile_size(level), ray.mirrored));
}

fn root() -> Branch {
    return branch_at(0u, frame.root_level, vec2(0));
}

// The ray is over `first` at the start of `span`. That is the root, or a node that is fine enough for it.
// `first_mip` suits how far over the ground it is there.
fn walk(span: vec2f, first: Branch, first_mip: i32) -> Progress {
    var progress = Progress(RAN_OUT, first, Place(span.x, vec2(0), 0));
    if span.x >= span.y { return progress; }
    // The mirrored column and row of level 0 that the ray is known to have reached, and those where the terrain ends.
    var reached = root().corner;
    let end = select(frame.extent, vec2(0), ray.mirrored);
    var top = first;
    var mip = first_mip;
    iterations = 0u;
    loop {
        var segment = descend(top, progress.place.t, reached);
        top = root();
        segment.exit = earlier(segment.exit, span.y);
        let needs_tile = segment.entry < segment.exit;
        let lacks_tile = CAN_PAUSE && needs_tile && segment.slot == ABSENT;
        let must_wait = lacks_tile | !segment.is_found;
        let t = progress.place.t;
        var stop = segment.exit;
        progress = Progress(RAN_OUT, segment.branch, Place(t, vec2(0), 0));
        if needs_tile && !must_wait {
            if !ray.is_from_camera { stop = earlier(stop, enter_tile(segment)); }
            progress = cross_tile(segment, stop, mip);
        }
        mip = ENTRY_MIP;

        let far = segment.branch.corner + tile_size(segment.branch.level);
        reached = select(reached, far, first_crossed(crossings(far)) & vec2(stop == segment.exit));
        let is_through = (progress.outcome == RAN_OUT) & !must_wait;
        progress.place.t = select(progress.place.t, later(stop, t), is_through);
        let goes_on = is_through & (progress.place.t < span.y) & all(reached < end);
        progress.outcome = select(progress.outcome, PAUSED, goes_on | must_wait);
        wanted = select(ABSENT, segment.branch.node, lacks_tile & segment.is_found);
        iterations += ESTIMATED_ITERATIONS;
        if !goes_on | (iterations > job.iteration_limit) { break; }
    }
    return progress;
}

// Which of a column and a row a ray comes to first, from their times. It is always one of them.
fn first_crossed(times: vec2f) -> vec2<bool> {
    let column = times.x <= times.y;
    return vec2(column, !column);
}

fn count_steps(count: u32) {
    if IS_INSPECTING { steps += count; }
}

// The node under the ray from t on: the first that it clears, or else the first that is fine enough.
fn descend(top: Branch, t: f32, reached: vec2i) -> Segment {
    let lowest_at = -ray.slope / max(2.0 * ray.bend, 1e-20);
    let t_per_fall = time_over(1.0, -ray_slope(t));
    var segment = Segment(top, ABSENT, t, t, false);
    if ray.is_from_camera {
        // So few nodes are this large that to test them costs more than it saves.
        segment.branch = inner_or_own(segment.branch, t, reached, true);
        segment.branch = inner_or_own(segment.branch, t, reached, true);
    }
    loop {
        let branch = segment.branch;
        let exits = crossings(branch.corner + tile_size(branch.level));
        segment.exit = earlier(earlier(exits.x, exits.y), FAR);
        let top_m = node_at(branch.node).top_m;
        let entry = earlier(segment.entry + clamp(ray_height(segment.entry) - top_m, 0.0, FAR) * t_per_fall, segment.exit);
        segment.entry = select(entry, segment.exit, ray_height(earlier(later(lowest_at, entry), segment.exit)) > top_m);
        segment.branch = inner_or_own(branch, entry, reached, segment.entry < segment.exit);
        count_steps(1u);
        segment.is_found = segment.branch.level == branch.level;
        if segment.is_found { break; }
    }
    segment.slot = node_at(segment.branch.node).slot;
    return segment;
}

// The child that the ray is over at t, if it `may_enter` and the node is not fine enough.
fn inner_or_own(branch: Branch, t: f32, reached: vec2i, may_enter: bool) -> Branch {
    var children = node_at(branch.node).seen_children;
    if !ray.is_from_camera { children = children_that_cast(branch, t); }
    children = select(LEAF, children, may_enter & (branch.level > FINEST_LEVEL));
    let enters = min(children, 1u);
    let half = tile_size(branch.level - 1);
    let middle = branch.corner + half;
    let past_middle = select(vec2(0u), vec2(enters), (vec2(t) >= crossings(middle)) | (reached >= middle));
    let quadrant = past_middle ^ vec2u(ray.mirrored);
    let node = select(children + quadrant.x + 2u * quadrant.y, branch.node, children == LEAF);
    return Branch(node, branch.level - i32(enters), branch.corner + (vec2(half) & -vec2i(past_middle)));
}

// The ray in a tile's own cells.
struct TileRay {
    origin: vec2f,
    velocity: vec2f,
    inverse_velocity: vec2f,
}

fn in_tile(branch: Branch) -> TileRay {
    let scale = cell_size(branch.level);
    let origin = vec2f(ray.anchor - branch.corner) + ray.offset;
    let shrink = cell_size(-branch.level);
    return TileRay(origin * shrink, ray.velocity * shrink, ray.inverse_velocity * scale);
}

// As `crossings`, in a tile's own cells.
fn tile_crossings(local: TileRay, lines: vec2i) -> vec2f {
    return (vec2f(lines) - local.origin) * local.inverse_velocity;
}

// Within rounding of a cell's edge it errs backward, so that no patch is missed that `tile_crossings` has the ray over.
fn cell_at(local: TileRay, t: f32, first: vec2i, last: vec2i) -> vec2i {
    return clamp(vec2i(local.origin + (0.999999 * local.velocity) * t), first, last);
}

// Negative once the ray has come to `exit` or left the tile. Signs are cheaper to combine than booleans.
fn room_left(place: Place, exit: f32) -> i32 {
    return (bitcast<i32>(exit) - 1 - bitcast<i32>(place.t)) | (TILE_CELLS - 1 - (place.cell.x | place.cell.y));
}

fn cross_tile(segment: Segment, exit: f32, first_mip: i32) -> Progress {
    let local = in_tile(segment.branch);
    let scale = scale_of(segment.slot);

    // A ray that starts here is probably on the ground, where its first patches cannot be skipped.
    // Testing them in a row keeps neighbouring lanes in step.
    let starts_here = segment.entry == 0.0 && !ray.is_from_camera;
    var in_a_row = select(1, 3, starts_here);
    let first = cell_at(local, segment.entry, vec2(0), vec2(TILE_CELLS - 1));
    var place = Place(segment.entry, first, select(first_mip, 0, starts_here));
    // Each kind of ray mostly begins with what comes first for it here, and ends with the other.
    loop {
        if ray.is_from_camera {
            place = past_squares(segment.slot, scale, local, place, exit);
            if room_left(place, exit) >= 0 { place = past_patch(segment.slot, local, place, exit); }
        } else {
            if place.mip == 0 { place = past_patches(segment.slot, local, place, exit, in_a_row); }
            if (place.mip | room_left(place, exit)) >= 0 { place = past_squares(segment.slot, scale, local, place, exit); }
        }
        in_a_row = 1;
        iterations += ESTIMATED_ITERATIONS;
        if (place.mip | room_left(place, exit)) < 0 { break; }
    }
    let outcome = select(select(PAUSED, RAN_OUT, room_left(place, exit) < 0), ENDED_ON_PATCH, place.mip < 0);
    return Progress(outcome, segment.branch, place);
}

// Until the ray comes down to a patch.
fn past_squares(slot: u32, scale: Scale, local: TileRay, first: Place, exit: f32) -> Place {
    var place = first;
    loop {
        place = past_square(slot, scale, local, place, exit);
        count_steps(1u);
        if ((place.mip - 1) | room_left(place, exit)) < 0 { break; }
    }
    return place;
}

fn past_patches(slot: u32, local: TileRay, first: Place, exit: f32, most: i32) -> Place {
    var place = first;
    var left = most;
    loop {
        place = past_patch(slot, local, place, exit);
        left -= 1;
        if ((left - 1) | place.mip | room_left(place, exit)) < 0 { break; }
    }
    return place;
}

fn unmirrored(cell: vec2i) -> vec2i {
    return cell ^ (vec2i(ray.mirrored) * (TILE_CELLS - 1));
}

// The square at a place, as the ray sees it.
struct Square {
    last: vec2i,
    // When the ray leaves it, and whether over a column or a row.
    exit: f32,
    crossed: vec2<bool>,
    // Its bounding plane's rise for each mirrored cell, how far the ray is over that plane, and how fast it closes on it.
    tilt_m: vec2f,
    over_m: f32,
    closing: f32,
    is_hole: bool,
}

fn square_at(slot: u32, scale: Scale, local: TileRay, place: Place, exit: f32) -> Square {
    let side = 1 << u32(place.mip);
    let last = place.cell | vec2(side - 1);
    let exits = tile_crossings(local, last + 1);
    let plane = plane_over(slot, unmirrored(place.cell), u32(place.mip));
    let tilt_m = plane.tilt * (select(vec2(TILT_STEPS), vec2(-TILT_STEPS), ray.mirrored) * scale.step_m);
    let from_middle = local.velocity * place.t - (vec2f(last + 1) - local.origin) + f32(side >> 1u);
    let bent = place.t * ray.bend;
    let risen_m = (ray.height_m - scale.base_m) + place.t * (ray.slope + bent);
    return Square(
        last,
        later(earlier(earlier(exits.x, exits.y), exit), place.t),
        first_crossed(exits),
        tilt_m,
        risen_m - plane.steps * scale.step_m - dot(tilt_m, from_middle),
        dot(tilt_m, local.velocity) - (ray.slope + bent + bent),
        plane.steps == 0.0,
    );
}

// Across a square and up a mip, if the ray clears its bounding plane. Otherwise down a mip or two.
fn past_square(slot: u32, scale: Scale, local: TileRay, place: Place, exit: f32) -> Place {
    let square = square_at(slot, scale, local, place, exit);
    let last = square.last;
    let is_clear = (square.over_m > max(square.closing * (square.exit - place.t), 0.0)) | square.is_hole;
    // A camera ray keeps nearing the ground, so it tries a larger square only where that is a new one.
    let up = select(1, (select(last.y, last.x, square.crossed.x) >> u32(place.mip)) & 1, ray.is_from_camera);
    let mip = select(min(max(place.mip - 2, 1), place.mip - 1), place.mip + up, is_clear);
    if ray.is_from_camera {
        let t = select(earlier(place.t + time_over(square.over_m, square.closing), square.exit), square.exit, is_clear);
        return Place(t, select(cell_at(local, t, place.cell, last), last + 1, square.crossed & vec2(is_clear)), mip);
    }
    let beyond = select(cell_at(local, square.exit, place.cell, last), last + 1, square.crossed);
    return Place(select(place.t, square.exit, is_clear), select(place.cell, beyond, is_clear), mip);
}

// On to the next cell. If the patch ends the walk, the mip is negative, and a camera ray stays in its cell.
fn past_patch(slot: u32, local: TileRay, place: Place, exit: f32) -> Place {
    count_steps(2u);
    let exits = tile_crossings(local, place.cell + 1);
    let leaves = earlier(earlier(exits.x, exits.y), exit);
    var entry = place.t;
    var length = later(leaves, entry) - entry;
    // A camera ray is tested over the whole patch, so that its hit is the same to the bit however it came there.
    if ray.is_from_camera {
        let entries = tile_crossings(local, place.cell);
        entry = later(later(entries.x, entries.y), ray.first_t);
        length = leaves - entry;
    }
    let corners = patch_at(slot, unmirrored(place.cell), ray.mirrored);
    let at = local.origin - vec2f(place.cell) + local.velocity * entry;
    var column: Stretch;
    if HAS_OBJECTS {
        column = stretch_over(column_at(slot, unmirrored(place.cell)), corners, at, local.velocity, ray.mirrored, length);
    }
    var ends = false;
    if is_whole(corners) {
        let profile = profile_over(corners, at, local.velocity);
        if ray.is_from_camera {
            ends = hits_patch(profile, column, entry, length);
        } else {
            ends = rises_past_patch(profile, column, entry, length);
        }
    }
    // Along a diagonal, it crosses both.
    let step = vec2i(first_crossed(exits) | vec2(false, exits.x == exits.y));
    if ray.is_from_camera { return Place(later(leaves, place.t), select(place.cell + step, place.cell, ends), select(1, -1, ends)); }
    return Place(later(leaves, place.t), place.cell + step, select(1, -1, ends));
}
