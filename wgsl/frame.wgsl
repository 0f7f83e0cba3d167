// The uniforms and the compile-time features that all passes of a frame share.
//
// Heights on the device are never exaggerated. Vertical exaggeration divides the slopes of rays instead.
//
// #export HAS_WATER, IS_DRAPED, HAS_OBJECTS, IS_OF_BLOCKS, IS_CUT_OUT, IS_STUDIO, IS_RELIEF, HAS_WIDE_SUN
// #export HAS_TRACED_AMBIENT, HAS_AIR_SHADOWS, HAS_DEBUG_VIEW, LEVELS, OUTLINES, STEPS, SUN_VISIBILITY
// #export IS_SLAB, HAS_CONTOURS, frame_uniform, frame, bare_horizon

struct Frame {
    // The camera's axes in (east, north, up). `right` and `down` are one pixel long, which is in metres for a
    // parallel projection and in radians otherwise.
    forward: vec3f,
    exaggeration: f32,
    right: vec3f,
    eye_height_m: f32,
    down: vec3f,
    // The earth's curvature: at distance t, the ground has dropped by bend * t * t.
    bend: f32,
    // The *basis* at the eye, as its two columns: the matrix that converts metres east and north to cells.
    eye_basis: vec4f,
    // The eye's point on the grid, as a whole and a fractional part. Points are measured from the root's
    // first sample.
    eye_anchor: vec2i,
    eye_offset: vec2f,
    // The frame's width and height in pixels.
    size: vec2u,
    // The column and row of the last sample that the root covers.
    extent: vec2i,
    // The direction to the sun from the eye.
    to_sun: vec3f,
    // In radians.
    sun_radius: f32,
    // The horizontal unit vector toward the sun.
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
    // The height above the surface at which shadow rays start.
    origin_lift_m: f32,
    // For a parallel projection, the step in cells from one pixel's ray to the next: across, and then down.
    pixel_basis: vec4f,
    // A pixel at distance t is pixel_m + pixel_rad * t wide.
    pixel_m: f32,
    pixel_rad: f32,
    cells_per_m: f32,
    // The elevation angle of a panorama's middle row.
    pitch: f32,
    // The height at which the terrain's sides end.
    floor_m: f32,
    water_m: f32,
    // The finest and coarsest levels of the *drape*, which is the imagery and land cover as a virtual
    // texture.
    drape_levels: vec2i,
    // The greatest height of the ground and all objects on it.
    top_m: f32,
    // The side of a block, if IS_OF_BLOCKS.
    block_m: f32,
    // The row pitch in pixels, of the G-buffer and of all outputs.
    stride: u32,
    // The index of the last of `bearings`. Pixels with a higher index use that bearing too.
    last_bearing: u32,
    // For a sum over time: the start and the end of this time step in hours from midnight, and the step's
    // weight from 0 to 1.
    step_clock: vec2f,
    step_weight: f32,
    // Natural colours show a sea bed below this height.
    sea_level_m: f32,
    // If HAS_WIDE_SUN: the sun's irradiance on open, level ground, as a share of that on a face turned to it.
    level_sun_share: f32,
    // The standard deviation of the angle by which ripples turn a reflected ray.
    ripple_rad: f32,
    // The next are for `air_shadows.wgsl`. The shadow map's first texel in cells from `eye_anchor`, its last
    // texel, and its texels per cell.
    shadow_map_origin: vec2f,
    shadow_map_last: vec2f,
    // The last column and row of the froxels.
    last_froxel: vec2f,
    shadow_map_scale: f32,
    // The height for which the shadow map has its largest value. It has 0 for `lowest_m`.
    shadow_map_top_m: f32,
    // No shadow in the air is farther from the eye than this.
    air_shadow_reach_m: f32,
    // The share of the haze's light that a shadow removes.
    air_shadow_strength: f32,
    // The next are for `ground_texture.wgsl`. The root's first sample and the size of a cell, in texture
    // space.
    texture_origin: vec2u,
    texture_cell: vec2u,
    texture_strength: f32,
    // The drape gains grain up to this many of its finest texels across.
    grain_texels: f32,
    // 1 far north of the equator and -1 far south of it, where slopes that face the pole are the coldest.
    northness: f32,
    // If HAS_CONTOURS: the height between the lines, their colour in linear light, and their width.
    contour_interval_m: f32,
    contour_color: vec3f,
    contour_width_px: f32,
    // The rest applies if IS_SLAB. The floor's colour as the pixels encode it, with an alpha of 1, or of 0 if
    // the floor is transparent.
    floor_color: vec4f,
    // In linear light.
    wall_color: vec3f,
    // The error that shadow rays from the floor and the walls accept in a tile.
    slab_error_m: f32,
    // The rectangle around the slab, in cells from `eye_anchor`.
    slab_corner: vec2f,
    slab_size: vec2f,
    // The cells that the floor's occlusion map covers, around the centre of that rectangle.
    floor_map_size: vec2f,
    // The number of edges in the outline's tree, or 0 if the slab is the whole rectangle.
    slab_edges: u32,
}

// Each feature is a pipeline constant, so that a kernel contains only the code that its frame needs.
override HAS_WATER = false;
override IS_DRAPED = false;
// Whether cells may have prisms, and levels may be negative.
override HAS_OBJECTS = false;
// Whether the terrain is made of blocks. Each patch is then level, at the height of its first sample.
override IS_OF_BLOCKS = false;
// Whether the terrain stands alone, with no sky and nothing around it.
override IS_CUT_OUT = false;
// Whether only a part of the terrain is shown, as `slab.wgsl` describes. It implies IS_CUT_OUT.
override IS_SLAB = false;
override HAS_CONTOURS = false;
// Whether the light is the studio's: a white sun and an even white sky, with no air.
override IS_STUDIO = false;
// Whether the picture shows only the light, in grey, with open and level ground as white.
override IS_RELIEF = false;
// Whether the sun is so wide that the direction of its light depends on which part of it is visible.
override HAS_WIDE_SUN = false;
// Whether ambient light comes from `radiosity.wgsl`, and not from the tiles' ambient occlusion.
override HAS_TRACED_AMBIENT = false;
override HAS_AIR_SHADOWS = false;

// Whether debug views are compiled in. The constants below are the values of `job.debug_view`.
override HAS_DEBUG_VIEW = false;
const LEVELS = 1u;
const OUTLINES = 2u;
const STEPS = 3u;
const SUN_VISIBILITY = 4u;

@group(0) @binding(0) var<uniform> frame_uniform: Frame;

// A private copy, because inside a branch Mesa 22 reads even a uniform one lane at a time.
var<private> frame: Frame;

// The slope of the horizon beyond the data, as seen from `height_m`, without exaggeration. It is the horizon
// of a sphere at the terrain's lowest height.
fn bare_horizon(height_m: f32) -> f32 {
    return -2.0 * sqrt(frame.bend * max(height_m - frame.lowest_m, 0.0));
}
