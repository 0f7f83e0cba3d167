// The horizon all round one point. Each path is one bearing, and ends with the horizon's slope for its
// visibility. Its distance stays as it was if nothing rises over the bare horizon.

// 0.028 degrees.
const ERROR_PER_M: f32 = 1.0 / 2048.0;

struct Bearing {
    // Cells for each metre.
    velocity: vec2f,
    // Nearer ground is left out.
    from_m: f32,
}

@group(0) @binding(5) var<storage> bearings: array<Bearing>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    job = given_job;
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);
    let path = paths[index];
    let paused_t = select(UNSTARTED, path.paused_t, job.round > 0u);
    if paused_t == DONE { return; }

    steep_enough = FAR;
    horizon_m = path.distance_m;
    let bearing = bearings[index];
    seek_horizon(index, launch_from(path.node, path.at, bearing.velocity, -FAR), bearing.from_m, paused_t);
    paths[index].visibility = ray.slope;
    paths[index].distance_m = horizon_m;
}
