// First pass: where each ray from the eye meets the terrain. Here t is metres from the eye.

// Hits are rounded to this fraction of a cell, so that they stay exact when they are mirrored or
// counted from a neighbouring tile.
const HIT_GRAIN = 1.0 / 16384.0;

const RAYS_FALL = true;

var<private> hit: Path;
var<private> mark: Mark;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_job();
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);

    let sight = sight_through(pixel);
    var paused_at = 0.0;
    if is_resuming() {
        if path_at(index).node != UNFINISHED { return; }
        paused_at = path_at(index).distance_m;
    }

    var progress: Progress;
    if PROJECTION == MAP {
        progress = look_down(sight, u32(paused_at));
    } else {
        progress = trace(sight, sight.offset, paused_at);
    }
    if progress.outcome != ENDED_BY_VISIT {
        hit.distance_m = progress.t;
        hit.node = select(SKY, UNFINISHED, progress.outcome == PAUSED);
    }
    if progress.outcome == PAUSED { report_paused_ray(wanted); }
    if HAS_WATER && progress.outcome != PAUSED { meet_water(sight, span_over(frame.extent)); }
    if IS_CUT_OUT && hit.node != UNFINISHED && height_along(sight, abs(hit.distance_m)) < frame.floor_m {
        hit = Path(0.0, SKY, vec2(0.0), 0.0, 0.0);
    }
    if IS_DRAPED { set_mark(index, CLOSING, bitcast<u32>(mark.closing * frame.exaggeration)); }
    if HAS_OBJECTS || IS_OF_BLOCKS {
        set_mark(index, FACE, mark.face);
        set_mark(index, LIFT_M, bitcast<u32>(mark.lift_m));
    }
    set_path(index, DISTANCE_M, hit.distance_m);
    set_hit(index, hit.node, hit.at);
    if counts_steps() { set_path(index, SUNLIT, f32(passes) + select(0.0, path_at(index).visibility, is_resuming())); }
}

fn trace(sight: Sight, offset: vec2f, from_m: f32) -> Progress {
    let whole = floor(offset);
    launch(frame.eye_anchor + vec2i(whole), offset - whole, sight.velocity, sight.height_m, sight.slope, sight.bend);
    let span = span_over(frame.extent);
    let over_m = ray.height_m - node_at(0u).top_m;
    let under_top = vec2(time_over(over_m, -ray.slope), select(FAR, time_over(-over_m, ray.slope), ray.slope > 0.0));
    return walk(vec2(max(max(span.x, under_top.x), from_m), min(min(span.y, under_top.y), frame.view_distance_m)), Leg());
}

// On a map, all of a cell that has data is ground. So a ray that falls into a hole tries the four patches
// around its nearest sample. If it pauses, its t is the try that it was at.
fn look_down(sight: Sight, first_try: u32) -> Progress {
    var progress = Progress(0.0, RAN_OUT);
    for (var attempt = first_try; attempt < 5u && progress.outcome == RAN_OUT; attempt++) {
        let beside = round(sight.offset) + 0.01 * (vec2f(vec2(attempt & 1u, (attempt >> 1u) & 1u)) - 0.5);
        progress = Progress(f32(attempt), trace(sight, select(beside, sight.offset, attempt == 0u), 0.0).outcome);
    }
    // Water is where the ray truly falls.
    if HAS_WATER && progress.t > 0.0 {
        let whole = floor(sight.offset);
        launch(frame.eye_anchor + vec2i(whole), sight.offset - whole, sight.velocity, sight.height_m, sight.slope, 0.0);
    }
    return progress;
}

// Water has no end, unless the terrain is cut out. Then it has sides, as the ground does.
fn meet_water(sight: Sight, over_grid: vec2f) {
    var within = vec2(1e-6, frame.view_distance_m);
    if IS_CUT_OUT { within = vec2(max(over_grid.x, within.x), min(over_grid.y, within.y)); }
    let t = max(distance_down_to(sight, frame.water_m), within.x);
    // A DEM's sea is often ground at the very level of the water, and then the water is to win.
    let tie = select(1.00001, 1.0, t == within.x);
    if t < select(hit.distance_m * tie, within.y, hit.node == SKY) { hit.distance_m = -t; }
}

fn children_to_enter(node: u32, level: i32, t: f32) -> u32 {
    return node_at(node).seen_children;
}

fn enter_tile(leg: Leg, t: f32) -> f32 {
    return FAR;
}

// The terrain is solid: a ray that enters a patch below its surface hits there. That also closes
// the steps where two levels meet.
fn visit(leg: Leg, cell: vec2i, profile: Profile, column: Stretch, entry: f32, length: f32) -> bool {
    let depth_m = profile.base_m - ray.height_m + profile.rise_m - entry * (ray.slope + entry * ray.bend);
    let slope = profile.slope - ray.slope - 2.0 * entry * ray.bend;
    var s = first_crossing(depth_m, slope, profile.curve - ray.bend);
    if HAS_OBJECTS { s = meet_column(column, profile, profile.rise_m - depth_m, profile.slope - slope, s); }
    if s > length { return false; }
    if IS_DRAPED { mark.closing = slope + 2.0 * s * (profile.curve - ray.bend); }

    let course = course_over(leg);
    let within = course.origin - vec2f(cell) + course.velocity * (entry + s);
    let at = vec2f(cell) + clamp(round(within / HIT_GRAIN) * HIT_GRAIN, vec2(HIT_GRAIN), vec2(1.0 - HIT_GRAIN));
    // A ray that was skipped down to a block's very top may round to under it, but is not at its edge.
    if IS_OF_BLOCKS && s == 0.0 && depth_m > 0.0 && min(within.x, within.y) < 0.01 { mark = Mark(1.0, 0u, SIDE, -depth_m); }
    hit.distance_m = entry + s;
    hit.node = leg.node;
    hit.at = select(at, f32(TILE_CELLS) - at, ray.mirrored);
    return true;
}

// The s of the hit, where that on the ground would be at `on_ground`. The ray is `rise_m` over the profile's base.
fn meet_column(column: Stretch, ground: Profile, rise_m: f32, slope: f32, on_ground: f32) -> f32 {
    let climb = slope - column.slope;
    let first_m = rise_m + climb * column.span.x;
    let met_m = clamp(first_m, column.ends_m.x, column.ends_m.y);
    let s = column.span.x + min(abs(met_m - first_m) / max(abs(climb), 1e-20), FAR);
    let is_met = (met_m - first_m) * climb >= 0.0 && s <= column.span.y && s < on_ground;
    mark.face = select(GROUND, select(select(SIDE, UNDERSIDE, met_m > first_m), TOP, met_m < first_m), is_met);
    mark.lift_m = select(0.0, max(met_m - ground.rise_m + s * (column.slope - ground.slope - s * ground.curve), 0.0), is_met);
    return select(on_ground, s, is_met);
}
