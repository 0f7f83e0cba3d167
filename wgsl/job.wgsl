// The work of one dispatch, and the pixel of one invocation.
//
// #import frame: HAS_DEBUG_VIEW, STEPS
// #export CAN_PAUSE, ACCUMULATES, HAS_REFLECTIONS, job_buffer, job, pixel, index, is_reflection, pixel_noise
// #export counts_steps

// The parameters of one dispatch. Every value that a branch or a loop depends on belongs here, in a storage
// buffer. Mesa 22 recompiles a shader at every dispatch to inline the uniforms in its conditions, and never
// frees those variants.
struct Job {
    // The strip's rows in the frame.
    first_row: u32,
    rows: u32,
    // The sample's position within its pixel.
    jitter: vec2f,
    sample_index: u32,
    // The number of samples per pixel that texture filtering assumes.
    sample_count: u32,
    round: u32,
    stage: u32,
    // Whether the dispatch covers the pixels of the work list, rather than the whole strip.
    uses_work_list: u32,
    // Whether the strip is known to show only sky, and so has no hit records.
    is_sky: u32,
    // The length of each channel of the G-buffer.
    channel_words: u32,
    // A ray pauses after about this many iterations of its loops.
    iteration_limit: u32,
    slice_index: u32,
    // The vertical slice of the sun's disc to trace: its sideways offset and half its height, both as
    // tangents of angles, and its share of the disc's area. A wide slice has no `slice_half`, and its offset
    // is as `wide_slice` takes it.
    slice_across: f32,
    slice_half: f32,
    slice_share: f32,
    slice_is_wide: u32,
    // Whether every other pixel takes the mirror image of the slice.
    slice_alternates: u32,
    // For wide slices, the factor that makes their mean the irradiance of the whole disc.
    sun_gain: f32,
    // The sample's weight in a plain mean over the pixel's square, which undoes the pixel filter.
    box_weight: f32,
    // No sample of the frame is farther from its pixel's centre than this, along either axis.
    max_jitter: f32,
    // Whether the stage works on the ray that water reflects, and not on the camera ray itself.
    is_reflection: u32,
    // A number from 0 to 1 that a pixel's samples spread evenly, as for the tilt of ripples.
    sample_phase: f32,
    // The debug view to show, if HAS_DEBUG_VIEW.
    debug_view: u32,
    // Previews may fall back this many levels while a page of the drape loads.
    fallback_levels: u32,
    // Rises from 0 to 1 as a parallel projection enlarges the cells until single patches would show.
    enlargement: f32,
}

// If this is false, stages are not tracked and all tiles must be resident. A ray that cannot finish then only
// sets `feedback.is_unfinished`.
override CAN_PAUSE = true;
// Whether a pixel may have more than one sample.
override ACCUMULATES = true;
// Whether each sample goes through its stages twice, the second time for the ray that water reflects.
override HAS_REFLECTIONS = false;

@group(0) @binding(1) var<storage> job_buffer: Job;

var<private> job: Job;
// This invocation's pixel: its coordinates in the strip, and its index in the G-buffer and the outputs.
var<private> pixel: vec2u;
var<private> index: u32;

fn is_reflection() -> bool {
    return HAS_REFLECTIONS && job.is_reflection != 0u;
}

// Noise from -0.5 to 0.5 for this invocation's pixel. The R2 sequence spreads it evenly over any small area.
fn pixel_noise() -> f32 {
    return f32((pixel.x * 3242174889u + (pixel.y + job.first_row) * 2447445414u) >> 8u) / 16777216.0 - 0.5;
}

// Whether the G-buffer's visibility holds the number of traversal steps instead, for the debug view.
fn counts_steps() -> bool {
    return HAS_DEBUG_VIEW && job.debug_view == STEPS;
}
