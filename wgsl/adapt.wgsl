// Adaptive sampling: after the first sample, decides how many samples each pixel gets. One sample is enough
// where the colour is constant or changes linearly, so contrast is measured by second differences.
//
// #import dispatch: pixel_index, assign_pixel
// #import frame: IS_SLAB, frame
// #import gbuffer: FIRST_COLOR, SAMPLE_COUNT, load_at, store
// #import job: job, pixel
// #export adapt

// The sample counts that `sampling.rs` has patterns for, and the contrast above which a pixel gets each.
const FEW_SAMPLES = 5u;
const MANY_SAMPLES = 9u;
const SLIGHT_CONTRAST = 24.0 / 255.0;
const STRONG_CONTRAST = 180.0 / 255.0;
const FLOOR_CONTRAST = 2.0 / 255.0;

// The colour of the first sample of the pixel at `offset` from this one, clamped to the strip.
fn first_color(offset: vec2i) -> vec4f {
    let neighbour = clamp(vec2i(pixel) + offset, vec2(0), vec2i(vec2(frame.size.x, job.rows)) - 1);
    return unpack4x8unorm(load_at(pixel_index(vec2u(neighbour)), FIRST_COLOR));
}

@compute @workgroup_size(64)
fn adapt(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !assign_pixel(group, lane) { return; }
    let twice = 2.0 * first_color(vec2(0));
    let across = first_color(vec2(-1, 0)) + first_color(vec2(1, 0)) - twice;
    let down = first_color(vec2(0, -1)) + first_color(vec2(0, 1)) - twice;
    let contrast = sqrt((dot(across, across) + dot(down, down)) / 3.0);
    var count =
        select(select(1u, FEW_SAMPLES, contrast > SLIGHT_CONTRAST), MANY_SAMPLES, contrast > STRONG_CONTRAST);
    // On a slab's plain floor, which is black here, even slight noise in the penumbra would show.
    if IS_SLAB && all(twice.rgb == vec3(0.0)) && contrast > FLOOR_CONTRAST { count = MANY_SAMPLES; }

    // A strip's first and last rows are an apron, traced only to serve as neighbours, unless they are the
    // picture's own first or last row.
    let row = job.first_row + pixel.y;
    let is_apron = (pixel.y == 0u && row > 0u) || (pixel.y + 1u == job.rows && row + 1u < frame.size.y);
    store(SAMPLE_COUNT, select(count, 1u, is_apron));
}
