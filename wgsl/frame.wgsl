// What the passes over a picture or a map share. On the device, heights are the terrain's own, and
// exaggeration squashes the rays instead.

struct Frame {
    // The camera's axes in (east, north, up). `right` and `down` are one pixel long: in metres where
    // sights are parallel, and else in radians.
    forward: vec3f,
    exaggeration: f32,
    right: vec3f,
    eye_height_m: f32,
    down: vec3f,
    // The ground at distance t is bend * t * t below level.
    bend: f32,
    // The basis at the eye, as its two columns.
    eye_basis: vec4f,
    // The eye's point, as a whole and a fractional part. Points count from the root's first sample.
    eye_anchor: vec2i,
    eye_offset: vec2f,
    size: vec2u,
    // The last sample under the root.
    extent: vec2i,
    // As seen from the eye.
    to_sun: vec3f,
    sun_radius: f32,
    sun_bearing: vec2f,
    lowest_m: f32,
    highest_m: f32,
    root_level: i32,
    // From 0, where forest grows, to 1 in a desert.
    dryness: f32,
    snow_line_m: f32,
    // A factor on the automatic exposure, or the exposure itself if it is fixed.
    exposure: f32,
    exposure_is_fixed: u32,
    view_distance_m: f32,
    shadow_reach_m: f32,
    // How far over the surface shadow rays start.
    above_m: f32,
    // Where sights are parallel, the cells from one pixel's start to the next's: across, and then down.
    pixel_basis: vec4f,
    // A pixel at distance t is pixel_m + pixel_rad * t wide.
    pixel_m: f32,
    pixel_rad: f32,
    cells_per_m: f32,
    // The elevation of a panorama's middle row.
    pitch: f32,
    // Where the terrain's sides end.
    floor_m: f32,
    water_m: f32,
    // The drape's finest and coarsest.
    drape_levels: vec2i,
    // Of the ground and all that is on it.
    top_m: f32,
    block_m: f32,
}

// One dispatch: one sample of each pixel in a band of rows.
//
// Whatever a branch or a loop depends on is here, and is no uniform. Mesa 22 compiles a shader anew
// around the uniforms in its conditions, at every dispatch, and frees none of them.
struct Job {
    first_row: u32,
    rows: u32,
    // Where in its pixel the sample lies.
    jitter: vec2f,
    sample_index: u32,
    sample_count: u32,
    // Rays pause after about this many passes of a loop, or for a tile. Later rounds take them up.
    pass_budget: u32,
    round: u32,
    slice_index: u32,
    // The slice of the sun's disc to trace: how far it is to the side and half its height, both as
    // tangents, and its share of the disc.
    slice_across: f32,
    slice_half: f32,
    slice_share: f32,
    // What is shown if IS_INSPECTING.
    inspection: u32,
    // How many coarser levels of the drape may stand in for a tile that is not there.
    stand_ins: u32,
}

// Each look has kernels of its own, so that a picture pays only for what it shows.
override HAS_WATER = false;
override IS_DRAPED = false;
// Whether cells may have columns, and levels go below 0.
override HAS_OBJECTS = false;
// Whether each patch is level, at the height of its first sample.
override IS_OF_BLOCKS = false;
// Whether the terrain stands alone, with no sky and nothing around it.
override IS_CUT_OUT = false;

// Without this, all tiles must be resident, and a ray that cannot finish only says so.
override CAN_PAUSE = true;

override IS_INSPECTING = false;
const LEVELS = 1u;
const OUTLINES = 2u;
const STEPS = 3u;
const VISIBILITY = 4u;

@group(0) @binding(0) var<uniform> given_frame: Frame;
@group(0) @binding(1) var<storage> given_job: Job;

var<private> frame: Frame;
var<private> job: Job;

// Each pass starts with this. Behind a branch, Mesa 22 would read even a uniform lane by lane.
fn take_job() {
    frame = given_frame;
    job = given_job;
}

// Whether this round takes up rays that paused in an earlier one.
fn is_resuming() -> bool {
    return CAN_PAUSE && job.round > 0u;
}

// A workgroup covers 8 x 8 pixels in Z order, so that any run of its lanes is a compact block.
fn pixel_of(group: vec3u, lane: u32) -> vec2u {
    let bits = vec2(lane, lane >> 1u);
    return 8u * group.xy + ((bits & vec2(1u)) | ((bits >> vec2(1u)) & vec2(2u)) | ((bits >> vec2(2u)) & vec2(4u)));
}

// Then a path's visibility is its rays' steps instead.
fn counts_steps() -> bool {
    return IS_INSPECTING && job.inspection == STEPS;
}

fn is_in_band(pixel: vec2u) -> bool {
    return pixel.x < frame.size.x && pixel.y < job.rows;
}

fn index_of(pixel: vec2u) -> u32 {
    return pixel.y * frame.size.x + pixel.x;
}

// The slope of the horizon of a sphere at the terrain's lowest height, in the terrain's own heights.
fn bare_horizon(height_m: f32) -> f32 {
    return -2.0 * sqrt(frame.bend * max(height_m - frame.lowest_m, 0.0));
}
