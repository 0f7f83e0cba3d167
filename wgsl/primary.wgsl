// The primary pass: where each ray from the eye meets the terrain. Here t is metres from the eye.

// Hits are rounded to this fraction of a cell, so that they stay exact when they are mirrored or
// counted from a neighbouring tile.
const HIT_GRAIN = 1.0 / 16384.0;

var<private> found: Hit;
// How fast the ray closed on the ground.
var<private> closing: f32;
// How far under the ground it entered the last patch.
var<private> entry_depth_m: f32;

@compute @workgroup_size(64)
fn primary(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    var paused_at = 0.0;
    if CAN_PAUSE && is_resuming { paused_at = load_f32(DISTANCE_M); }
    let hit = first_hit(camera_ray(), paused_at, ENTRY_MIP);
    store_hit(hit);
    if IS_DRAPED { store_f32(CLOSING, closing * frame.exaggeration); }
    if counts_steps() { store_f32(VISIBILITY, f32(steps) + select(0.0, load_f32(VISIBILITY), is_resuming)); }
    end_pass(hit.node != UNFINISHED, hit.node == UNFINISHED);
}

// The ray is known to be clear up to `from_m`. `first_mip` is as for `walk`.
fn first_hit(camera: CameraRay, from_m: f32, first_mip: i32) -> Hit {
    var progress: Progress;
    if PROJECTION == MAP {
        progress = look_down(camera, u32(from_m));
    } else {
        progress = trace(camera, camera.offset, from_m, first_mip);
    }
    if progress.outcome != ENDED_ON_PATCH {
        found.distance_m = progress.place.t;
        found.node = select(SKY, UNFINISHED, progress.outcome == PAUSED);
    }
    let is_paused = progress.outcome == PAUSED;
    if is_paused { request_tile(wanted); }
    if HAS_WATER && !is_paused { meet_water(camera, span_over(frame.extent)); }
    if IS_CUT_OUT && !is_paused && height_along(camera, abs(found.distance_m)) < frame.floor_m { found = missed(); }
    return found;
}

fn trace(camera: CameraRay, offset: vec2f, from_m: f32, first_mip: i32) -> Progress {
    let whole = floor(offset);
    launch(true, frame.eye_anchor + vec2i(whole), offset - whole, camera.velocity, camera.height_m, camera.slope, camera.bend);
    let span = span_over(frame.extent);
    ray.first_t = span.x;
    let over_m = ray.height_m - node_at(0u).top_m;
    let under_top = vec2(time_over(over_m, -ray.slope), select(FAR, time_over(-over_m, ray.slope), ray.slope > 0.0));
    let progress = walk(vec2(max(max(span.x, under_top.x), from_m), min(min(span.y, under_top.y), frame.view_distance_m)), root(), first_mip);
    if progress.outcome == ENDED_ON_PATCH { place_hit(progress.branch, progress.place.cell); }
    return progress;
}

// On a map, all of a cell that has data is ground. So a ray that falls into a hole tries the four patches
// around its nearest sample. If it pauses, its t is the try that it was at.
fn look_down(camera: CameraRay, first_try: u32) -> Progress {
    var progress: Progress;
    progress.outcome = RAN_OUT;
    for (var attempt = first_try; attempt < 5u && progress.outcome == RAN_OUT; attempt++) {
        let beside = round(camera.offset) + 0.01 * (vec2f(vec2(attempt & 1u, (attempt >> 1u) & 1u)) - 0.5);
        progress = trace(camera, select(beside, camera.offset, attempt == 0u), 0.0, ENTRY_MIP);
        progress.place.t = f32(attempt);
    }
    // Water is where the ray truly falls.
    if HAS_WATER && progress.place.t > 0.0 {
        let whole = floor(camera.offset);
        launch(true, frame.eye_anchor + vec2i(whole), camera.offset - whole, camera.velocity, camera.height_m, camera.slope, 0.0);
    }
    return progress;
}

// Water has no end, unless the terrain is cut out. Then it has sides, as the ground does.
fn meet_water(camera: CameraRay, over_grid: vec2f) {
    var within = vec2(1e-6, frame.view_distance_m);
    if IS_CUT_OUT { within = vec2(max(over_grid.x, within.x), min(over_grid.y, within.y)); }
    let t = max(distance_down_to(camera, frame.water_m), within.x);
    // A DEM's sea is often ground at the very level of the water, and then the water is to win.
    let tie = select(1.00001, 1.0, t == within.x);
    if t < select(found.distance_m * tie, within.y, found.node == SKY) { found.distance_m = -t; }
}

// The terrain is solid: a ray that enters a patch below its surface hits there. That also closes
// the steps where two levels meet.
fn hits_patch(profile: Profile, column: Stretch, entry: f32, length: f32) -> bool {
    let depth_m = profile.base_m - ray.height_m + profile.rise_m - entry * (ray.slope + entry * ray.bend);
    let slope = profile.slope - ray.slope - 2.0 * entry * ray.bend;
    var s = first_crossing(depth_m, slope, profile.curve - ray.bend);
    if HAS_OBJECTS { s = meet_column(column, profile, profile.rise_m - depth_m, profile.slope - slope, s); }
    if IS_DRAPED { closing = slope + 2.0 * s * (profile.curve - ray.bend); }
    if IS_OF_BLOCKS { entry_depth_m = depth_m; }
    found.distance_m = entry + s;
    return s <= length;
}

// Completes the hit on the last patch.
fn place_hit(branch: Branch, cell: vec2i) {
    let local = in_tile(branch);
    let within = local.origin - vec2f(cell) + local.velocity * found.distance_m;
    let at = vec2f(cell) + clamp(round(within / HIT_GRAIN) * HIT_GRAIN, vec2(HIT_GRAIN), vec2(1.0 - HIT_GRAIN));
    // A ray that was skipped down to a block's very top may round to under it, but is not at its edge.
    if IS_OF_BLOCKS && entry_depth_m > 0.0 && min(within.x, within.y) < 0.01 {
        closing = 1.0;
        found.face = SIDE;
        found.lift_m = -entry_depth_m;
    }
    found.node = branch.node;
    found.at = select(at, f32(TILE_CELLS) - at, ray.mirrored);
}

// The s of the hit, where that on the ground would be at `on_ground`. The ray is `rise_m` over the profile's base.
fn meet_column(column: Stretch, ground: Profile, rise_m: f32, slope: f32, on_ground: f32) -> f32 {
    let climb = slope - column.slope;
    let first_m = rise_m + climb * column.span.x;
    let met_m = clamp(first_m, column.ends_m.x, column.ends_m.y);
    let s = column.span.x + min(abs(met_m - first_m) / max(abs(climb), 1e-20), FAR);
    let is_met = (met_m - first_m) * climb >= 0.0 && s <= column.span.y && s < on_ground;
    found.face = select(GROUND, select(select(SIDE, UNDERSIDE, met_m > first_m), TOP, met_m < first_m), is_met);
    found.lift_m = select(0.0, max(met_m - ground.rise_m + s * (column.slope - ground.slope - s * ground.curve), 0.0), is_met);
    return select(on_ground, s, is_met);
}
