// Adaptive sampling: after the first sample, decides how many each pixel gets. A pixel's centre stands for all of it
// where colours are even or change evenly, so the measure is their second differences.

// The sample counts that `sampling.rs` has a pattern for, and the contrast from which a pixel gets each.
const FEW_SAMPLES = 5u;
const MANY_SAMPLES = 9u;
const SLIGHT_CONTRAST = 12.0 / 255.0;
const STRONG_CONTRAST = 255.0 / 255.0;

fn first_color(offset: vec2i) -> vec4f {
    let place = clamp(vec2i(pixel) + offset, vec2(0), vec2i(vec2(frame.size.x, job.rows)) - 1);
    return unpack4x8unorm(load_at(index_of(vec2u(place)), FIRST_COLOR));
}

@compute @workgroup_size(64)
fn adapt(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !take_pixel(group, lane) { return; }
    let twice = 2.0 * first_color(vec2(0));
    let across = first_color(vec2(-1, 0)) + first_color(vec2(1, 0)) - twice;
    let down = first_color(vec2(0, -1)) + first_color(vec2(0, 1)) - twice;
    let contrast = sqrt((dot(across, across) + dot(down, down)) / 3.0);
    let count = select(select(1u, FEW_SAMPLES, contrast > SLIGHT_CONTRAST), MANY_SAMPLES, contrast > STRONG_CONTRAST);

    // A strip's first and last rows are there only as neighbours, unless they are the picture's own.
    let row = job.first_row + pixel.y;
    let is_apron = (pixel.y == 0u && row > 0u) || (pixel.y + 1u == job.rows && row + 1u < frame.size.y);
    store(SAMPLE_COUNT, select(count, 1u, is_apron));
}
