// Takes numbers out of the G-buffer once all stages of a sample are done.

// The distance, which is negative for a miss, and the visibility.
@group(0) @binding(17) var<storage, read_write> layers: array<vec2f>;

@compute @workgroup_size(64)
fn keep_layers(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !take_pixel(group, lane) { return; }
    var hit = load_hit();
    if job.is_sky != 0u { hit = missed(); }
    layers[index] = vec2(select(select(hit.distance_m, -hit.distance_m, is_wet(hit)), -1.0, is_miss(hit)), hit.visibility);
}

// The sunlight on one sample of a map so far. It starts as zeros.
struct Sum {
    // The low and high words of a whole number, which comes out the same in any order of steps.
    low: u32,
    high: u32,
    // The first and the last light.
    clock: vec2f,
}

// What a step of full weight adds in full sun.
const WHOLE_STEP: f32 = 16777216.0;

// For the whole frame, not the strip.
@group(0) @binding(18) var<storage, read_write> sums: array<Sum>;

@compute @workgroup_size(64)
fn add_to_sums(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // A strip with an unfinished ray is traced again, and must count only then.
    if !take_pixel(group, lane) || atomicLoad(&feedback.is_unfinished) != 0u { return; }
    let light = u32(ceil(load_f32(VISIBILITY) * frame.step_weight * WHOLE_STEP));
    if light == 0u { return; }

    let place = index_of(pixel + vec2(0u, job.first_row));
    let sum = sums[place];
    let low = sum.low + light;
    let widened = vec2(min(sum.clock.x, frame.step_clock.x), max(sum.clock.y, frame.step_clock.y));
    sums[place] = Sum(low, sum.high + u32(low < light), select(widened, frame.step_clock, (sum.low | sum.high) == 0u));
}
