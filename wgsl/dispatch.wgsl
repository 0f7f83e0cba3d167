// Assigns pixels to invocations, and tracks how far each pixel has come.
//
// The dispatches for one pixel sample are numbered, and are called its *stages*. A pixel stays at its stage
// if it lacks a tile or its ray runs out of iterations. The host then loads what was requested, and runs
// another *round* of all the stages over the unfinished pixels.
//
// #import feedback: feedback
// #import frame: frame_uniform, frame
// #import gbuffer: WORK_LIST, STAGE, load_at, load, store
// #import job: CAN_PAUSE, ACCUMULATES, job_buffer, job, pixel, index
// #export is_resuming, z_order, pixel_index, is_in_strip, assign_pixel, begin_pass, end_pass

// The arguments of an indirect dispatch over the work list, and then the list's length.
@group(0) @binding(6) var<storage> work_list_size: vec4u;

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
