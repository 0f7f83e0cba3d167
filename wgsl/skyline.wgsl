// The skyline pass: finds the horizon all round one point, or in one direction from each height sample
// of a sunlight map. It also tests the lines of sight of a viewshed.
//
// The horizon's slope replaces the visibility in the G-buffer, and its distance replaces the hit's. The
// distance is negative if nothing rises above `bare_horizon`.
//
// #import dispatch: is_resuming, begin_pass, end_pass
// #import frame: frame
// #import gbuffer: DISTANCE_M, VISIBILITY, store_f32, load_hit, is_miss
// #import hit_patch: load_hit_patch
// #import horizon: trace_horizon, spawn_horizon_ray
// #import horizon_ray: stop_slope, foliage_gap_slope, error_per_m, horizon_distance_m
// #import job: job, pixel
// #import ray: ray
// #export skyline

// The error that a skyline ray accepts per metre of distance. It subtends 0.028 degrees.
const SKYLINE_ERROR_PER_M: f32 = 1.0 / 2048.0;

// If true, a ray starts at its bearing's lowest slope even where that is below `bare_horizon`.
override TRACES_SIGHT_LINES = false;

// The direction and the limits of one horizon ray.
struct Bearing {
    // Cells per metre.
    velocity: vec2f,
    // Terrain nearer than this is ignored.
    from_m: f32,
    // The ray starts at the first slope and stops at the second, so horizons outside that range are not told
    // apart.
    min_slope: f32,
    max_slope: f32,
    // See `foliage_gap_slope`.
    foliage_gap_slope: f32,
}

@group(0) @binding(9) var<storage> bearings: array<Bearing>;

@compute @workgroup_size(64)
fn skyline(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    let hit = load_hit();
    if is_miss(hit) {
        end_pass(true, false);
        return;
    }

    error_per_m = SKYLINE_ERROR_PER_M;
    horizon_distance_m = select(-1.0, hit.distance_m, is_resuming);
    let bearing = bearings[min((job.first_row + pixel.y) * frame.size.x + pixel.x, frame.last_bearing)];
    stop_slope = bearing.max_slope;
    foliage_gap_slope = bearing.foliage_gap_slope;
    let first =
        spawn_horizon_ray(hit, load_hit_patch(hit.node, hit.pos), bearing.velocity, bearing.min_slope);
    if TRACES_SIGHT_LINES { ray.slope = bearing.min_slope; }
    let status = trace_horizon(hit, first, bearing.from_m);
    end_pass(status.is_finished, status.is_paused);
    store_f32(VISIBILITY, ray.slope);
    store_f32(DISTANCE_M, horizon_distance_m);
}
