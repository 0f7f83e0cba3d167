// Assigns pixels to invocations, and tracks how far each pixel has come.
//
// The dispatches for one pixel sample are numbered, and are called its *stages*. A pixel stays at its stage
// if it lacks a tile or its ray runs out of iterations. The host then loads what was requested, and runs
// another *round* of all the stages over the unfinished pixels.
//
// Needs:
//   feedback.wgsl: feedback
//   frame.wgsl: IS_INSPECTING, STEPS, frame_uniform, frame
//   gbuffer.wgsl: WORK_LIST, STAGE, load_at, load, store
// Gives: CAN_PAUSE, ACCUMULATES, job_buffer, job, pixel, index, is_resuming, z_order, pixel_index,
//   is_in_strip, assign_pixel, begin_pass, end_pass, counts_steps.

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
    // The length of each plane of the G-buffer.
    plane_words: u32,
    // A ray pauses after about this many iterations of its loops.
    iteration_limit: u32,
    slice_index: u32,
    // The vertical slice of the sun's disc to trace: its sideways offset and half its height, both as
    // tangents of angles, and its share of the disc's area.
    slice_across: f32,
    slice_half: f32,
    slice_share: f32,
    // The debug view to show, if IS_INSPECTING.
    inspection: u32,
    // Previews may fall back this many levels while a page of the drape loads.
    fallback_levels: u32,
}

// If this is false, stages are not tracked and all tiles must be resident. A ray that cannot finish then only
// sets `feedback.is_unfinished`.
override CAN_PAUSE = true;
// Whether a pixel may have more than one sample.
override ACCUMULATES = true;

@group(0) @binding(1) var<storage> job_buffer: Job;
// The arguments of an indirect dispatch over the work list, and then the list's length.
@group(0) @binding(6) var<storage> work_list_size: vec4u;

var<private> job: Job;
// This invocation's pixel: its coordinates in the strip, and its index in the G-buffer and the outputs.
var<private> pixel: vec2u;
var<private> index: u32;
// Whether this pixel's ray paused in an earlier round.
var<private> is_resuming: bool;

// An invocation's position in its workgroup's 8 x 8 pixels. In Morton order, consecutive lanes cover a
// compact area.
fn z_order(lane: u32) -> vec2u {
    let bits = vec2(lane, lane >> 1u);
    return (bits & vec2(1u)) | ((bits >> vec2(1u)) & vec2(2u)) | ((bits >> vec2(2u)) & vec2(4u));
}

fn pixel_index(coords: vec2u) -> u32 {
    return coords.y * frame.stride + coords.x;
}

fn is_in_strip(coords: vec2u) -> bool {
    return (coords.x < frame.size.x) & (coords.y < job.rows);
}

// Sets `frame`, `job`, `pixel` and `index`. Returns whether the invocation has a pixel.
fn assign_pixel(group: vec3u, lane: u32) -> bool {
    frame = frame_uniform;
    job = job_buffer;
    let list_length = work_list_size.w;
    // Workgroups are numbered down each column in turn. A software driver gives each thread one contiguous
    // range of workgroups, and a strip's left and right differ less in cost than its top and bottom.
    pixel = 8u * group.yx + z_order(lane);
    if (ACCUMULATES || CAN_PAUSE) && job.uses_work_list != 0u {
        let item = 64u * group.x + lane;
        let packed = select(0xffffffffu, load_at(item, WORK_LIST), item < list_length);
        pixel = vec2(packed & 0xffffu, packed >> 16u);
    }
    index = pixel_index(pixel);
    return is_in_strip(pixel);
}

// Calls `assign_pixel`, and returns whether the invocation has a pixel that is waiting for this stage.
fn begin_pass(group: vec3u, lane: u32) -> bool {
    if !assign_pixel(group, lane) { return false; }
    if !CAN_PAUSE || job.round + job.stage == 0u { return true; }
    let stage = load(STAGE);
    is_resuming = (stage & 1u) != 0u;
    return stage >> 1u == job.stage;
}

// Moves the pixel on to the next stage if it `is_finished`. Otherwise the next round repeats this stage,
// either from the start or, if the ray `is_paused`, from where it stopped.
fn end_pass(is_finished: bool, is_paused: bool) {
    if CAN_PAUSE { store(STAGE, 2u * (job.stage + u32(is_finished)) + u32(is_paused)); }
    if !is_finished { atomicStore(&feedback.is_unfinished, 1u); }
}

// Whether the G-buffer's visibility holds the number of traversal steps instead, for the debug view.
fn counts_steps() -> bool {
    return IS_INSPECTING && job.inspection == STEPS;
}
