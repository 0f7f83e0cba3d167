// The horizon all round one point, or that of a map's samples one way. Each path ends with the horizon's slope for its
// visibility. Its distance stays as it was if nothing rises over the bare horizon.

// 0.028 degrees.
const ERROR_PER_M: f32 = 1.0 / 2048.0;

struct Bearing {
    // Cells for each metre.
    velocity: vec2f,
    // Nearer ground is left out.
    from_m: f32,
    // Lower horizons are not told apart.
    least_slope: f32,
}

// One for each path, or one for all.
@group(0) @binding(5) var<storage> bearings: array<Bearing>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_job();
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);
    let path = path_at(index);
    let paused_t = select(UNSTARTED, path.paused_t, is_resuming());
    if paused_t == DONE || path.node >= UNFINISHED { return; }

    steep_enough = FAR;
    horizon_m = path.distance_m;
    let bearing = bearings[min(index, arrayLength(&bearings) - 1u)];
    let first = launch_from(path.node, path.at, mark_of(index), bearing.velocity, bearing.least_slope);
    seek_horizon(index, first, bearing.from_m, paused_t);
    set_path(index, SUNLIT, ray.slope);
    set_path(index, DISTANCE_M, horizon_m);
}
