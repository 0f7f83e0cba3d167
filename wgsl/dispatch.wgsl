// Which pixel an invocation works on, and how far that pixel has come.
//
// The dispatches for one sample are its *stages*. A pixel that lacks a tile, or whose ray runs out of iterations, stays
// at its stage. The host loads what was requested, and runs another *round* of all stages over those pixels alone.

// Whatever a branch or a loop depends on is here, and is no uniform. Mesa 22 compiles a shader anew
// around the uniforms in its conditions, at every dispatch, and frees none of them.
struct Job {
    // The strip's.
    first_row: u32,
    rows: u32,
    // Where in its pixel the sample lies.
    jitter: vec2f,
    sample_index: u32,
    // The samples that a pixel's texture filtering may count on.
    sample_count: u32,
    round: u32,
    stage: u32,
    // Whether the pixels are those of the work list, and not all of the strip.
    is_listed: u32,
    // Whether the strip is known to show only sky, and so has no hit records.
    is_sky: u32,
    // The length of each of the G-buffer's planes.
    plane_words: u32,
    // A ray pauses after about this many iterations of its loops.
    iteration_limit: u32,
    slice_index: u32,
    // The slice of the sun's disc to trace: how far it is to the side and half its height, both as
    // tangents, and its share of the disc.
    slice_across: f32,
    slice_half: f32,
    slice_share: f32,
    // What is shown if IS_INSPECTING.
    inspection: u32,
    // Previews may fall back this many levels while a page of the drape loads.
    fallback_levels: u32,
}

// Without this, no stages are kept. All tiles must be resident, and a ray that cannot finish only says so.
override CAN_PAUSE = true;
// Whether a pixel may have more than one sample.
override ACCUMULATES = true;

@group(0) @binding(1) var<storage> given_job: Job;
// The arguments of an indirect dispatch over the work list, and then the list's length.
@group(0) @binding(6) var<storage> work_list_size: vec4u;

var<private> job: Job;
// In the strip, and as a place in the G-buffer and the outputs.
var<private> pixel: vec2u;
var<private> index: u32;
// Whether its ray paused in an earlier round.
var<private> is_resuming: bool;

// Where an invocation lies in its workgroup's 8 x 8 pixels. In Z order, any run of lanes is a compact block.
fn z_order(lane: u32) -> vec2u {
    let bits = vec2(lane, lane >> 1u);
    return (bits & vec2(1u)) | ((bits >> vec2(1u)) & vec2(2u)) | ((bits >> vec2(2u)) & vec2(4u));
}

fn index_of(place: vec2u) -> u32 {
    return place.y * frame.stride + place.x;
}

fn is_in_strip(place: vec2u) -> bool {
    return (place.x < frame.size.x) & (place.y < job.rows);
}

// Returns whether the invocation has a pixel.
fn take_pixel(group: vec3u, lane: u32) -> bool {
    frame = given_frame;
    job = given_job;
    let listed = work_list_size.w;
    // Workgroups go down each column in turn. A software driver gives each thread one run of them, and a strip's left
    // and right are more alike in cost than its top and bottom.
    pixel = 8u * group.yx + z_order(lane);
    if (ACCUMULATES || CAN_PAUSE) && job.is_listed != 0u {
        let item = 64u * group.x + lane;
        let packed = select(0xffffffffu, load_at(item, WORK_LIST), item < listed);
        pixel = vec2(packed & 0xffffu, packed >> 16u);
    }
    index = index_of(pixel);
    return is_in_strip(pixel);
}

// Returns whether the invocation has a pixel that waits for this stage.
fn begin_pass(group: vec3u, lane: u32) -> bool {
    if !take_pixel(group, lane) { return false; }
    if !CAN_PAUSE || job.round + job.stage == 0u { return true; }
    let stage = load(STAGE);
    is_resuming = (stage & 1u) != 0u;
    return stage >> 1u == job.stage;
}

// Unless it `is_finished`, the pixel takes this stage again: from its start, or from where its ray `is_paused`.
fn end_pass(is_finished: bool, is_paused: bool) {
    if CAN_PAUSE { store(STAGE, 2u * (job.stage + u32(is_finished)) + u32(is_paused)); }
    if !is_finished { atomicStore(&feedback.is_unfinished, 1u); }
}

// Then the visibility counts the steps of a pixel's rays instead.
fn counts_steps() -> bool {
    return IS_INSPECTING && job.inspection == STEPS;
}
