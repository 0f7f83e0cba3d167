// What the passes over a picture or a map share. On the device, heights are the terrain's own, and
// exaggeration squashes the rays instead.

struct Frame {
    // The camera's axes in (east, north, up). `right` and `down` are one pixel long: in metres where
    // camera rays are parallel, and else in radians.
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
    // Where camera rays are parallel, the cells from one pixel's start to the next's: across, and then down.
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
    // Pixels from the start of one row to that of the next, in the G-buffer and in all outputs.
    stride: u32,
    // Rays past this one share its bearing.
    last_bearing: u32,
    // For a sum over time: the clock at the start and the end of this step, and the step's weight from 0 to 1.
    step_clock: vec2f,
    @size(8) step_weight: f32,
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

override IS_INSPECTING = false;
const LEVELS = 1u;
const OUTLINES = 2u;
const STEPS = 3u;
const SUN_VISIBILITY = 4u;

@group(0) @binding(0) var<uniform> given_frame: Frame;

// A copy, since behind a branch Mesa 22 would read even a uniform lane by lane.
var<private> frame: Frame;

// The slope of the horizon of a sphere at the terrain's lowest height, in the terrain's own heights.
fn bare_horizon(height_m: f32) -> f32 {
    return -2.0 * sqrt(frame.bend * max(height_m - frame.lowest_m, 0.0));
}
