// The horizon all round one point, or that of a map's samples one way. The horizon's slope takes the place
// of the visibility, and its distance that of the hit. The distance is negative if nothing rises over the bare horizon.

// 0.028 degrees.
const SKYLINE_ERROR_PER_M: f32 = 1.0 / 2048.0;

struct Bearing {
    // Cells for each metre.
    velocity: vec2f,
    // Nearer ground is left out.
    from_m: f32,
    // Lower and higher horizons are not told apart.
    least_slope: f32,
    most_slope: f32,
    open_under: f32,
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
    horizon_m = select(-1.0, hit.distance_m, is_resuming);
    let bearing = bearings[min(index, frame.last_bearing)];
    steep_enough = bearing.most_slope;
    open_under = bearing.open_under;
    let first = launch_from(hit, patch_under(hit.node, hit.at), bearing.velocity, bearing.least_slope);
    let outcome = seek_horizon(hit, first, bearing.from_m);
    end_pass(outcome.is_finished, outcome.is_paused);
    store_f32(VISIBILITY, ray.slope);
    store_f32(DISTANCE_M, horizon_m);
}
