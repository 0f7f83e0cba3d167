// Copies results out of the G-buffer, once all stages of a sample are done.
//
// #import dispatch: pixel_index, assign_pixel
// #import feedback: feedback
// #import frame: frame
// #import gbuffer: VISIBILITY, load_f32, miss, load_hit, is_water_hit, is_miss
// #import job: job, pixel, index
// #export keep_layers, add_to_sums

// For each pixel, the distance to its hit, which is negative for a miss, and the sun's visibility.
@group(0) @binding(17) var<storage, read_write> layers: array<vec2f>;

@compute @workgroup_size(64)
fn keep_layers(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !assign_pixel(group, lane) { return; }
    var hit = load_hit();
    if job.is_sky != 0u { hit = miss(); }
    // The skyline pass stores a negative distance where it finds no horizon, and that must keep its sign.
    let distance_m = select(hit.distance_m, -hit.distance_m, is_water_hit(hit));
    layers[index] = vec2(select(distance_m, -1.0, is_miss(hit)), hit.visibility);
}

// The sunlight accumulated on one height sample of a sunlight map. It starts as zeros.
struct Sum {
    // The low and high words of a 64-bit integer. An integer sum does not depend on the order of the time
    // steps.
    low: u32,
    high: u32,
    // The times of the first and the last sunlight.
    clock: vec2f,
}

// The amount that a time step of weight 1 adds in full sun.
const WHOLE_STEP: f32 = 16777216.0;

// This buffer covers the whole frame, not just the strip.
@group(0) @binding(18) var<storage, read_write> sums: array<Sum>;

@compute @workgroup_size(64)
fn add_to_sums(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // A strip with an unfinished ray will be traced again, and must not be counted twice.
    if !assign_pixel(group, lane) || atomicLoad(&feedback.is_unfinished) != 0u { return; }
    let light = u32(ceil(load_f32(VISIBILITY) * frame.step_weight * WHOLE_STEP));
    if light == 0u { return; }

    let element = pixel_index(pixel + vec2(0u, job.first_row));
    let sum = sums[element];
    let low = sum.low + light;
    let widened = vec2(min(sum.clock.x, frame.step_clock.x), max(sum.clock.y, frame.step_clock.y));
    sums[element] =
        Sum(low, sum.high + u32(low < light), select(widened, frame.step_clock, (sum.low | sum.high) == 0u));
}
