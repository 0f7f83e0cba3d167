// Finds the horizon in one direction with a single *horizon ray*. The shadow and skyline passes both use it.
//
// The ray starts on the surface itself, with no bias, at the lowest slope of interest. Whenever a patch would
// block it, its slope is raised to just clear that patch, so its final slope is the horizon. Here t is the
// horizontal distance in metres from the ray's origin.
//
// Needs:
//   atlas.wgsl: TILE_CELLS
//   column.wgsl: ColumnProfile, nearest_edge_normal
//   dispatch.wgsl: CAN_PAUSE, is_resuming
//   feedback.wgsl: request_tile
//   frame.wgsl: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, frame, bare_horizon
//   gbuffer.wgsl: PAUSED_RAY, Hit, GROUND, SIDE, load_f32, load_pair, store_pair, is_water_hit
//   hit_patch.wgsl: HitPatch
//   patch.wgsl: FAR, PatchProfile, patch_profile, first_root, max_sight_slope
//   quadtree.wgsl: LEAF, ABSENT, NO_SURFACE, cell_size
//   ray.wgsl: ray, init_ray, t_range_over_grid
//   the storage module: node_at
//   traversal.wgsl: NodeRef, Segment, PAUSED, ENTRY_MIP, missing_node, node_ref, root_node, traverse
// Gives: PassStatus, stop_slope, foliage_gap_slope, error_per_m, horizon_distance_m, trace_horizon,
//   spawn_horizon_ray, spawn_horizon_ray_on_water, caster_children, begin_horizon_segment, raise_over_patch.

// Within this many cells of the receiver's level, a ray uses no tile coarser than that level.
const NEAR_CELLS: f32 = 32.0;
// The largest cell of objects that a ray accepts, per metre of distance. Such a cell is about as wide as the
// sun, which is fine enough because coarse objects keep their heights.
const CASTER_CELL_PER_M: f32 = 1.0 / 128.0;
// A ray that starts on a column starts this far above it, because the heights of roofs are rounded.
const CLEARANCE_M = 0.02;

// If true, a horizon formed by bare ground gets a negative distance, so that the host can tell it from one
// formed by an object.
override SEEKS_OBJECTS = false;

// The point that a horizon ray starts from, and the detail that the ray needs.
struct Receiver {
    // The height of the ray's origin is base_m + rise_m, split as in `PatchProfile`.
    base_m: f32,
    // This grows whenever the ray is lifted over a crack between levels.
    rise_m: f32,
    // The origin's height above its patch.
    origin_offset_m: f32,
    level: i32,
    // Up to this distance, the ray uses tiles of `level` or finer.
    near_field_m: f32,
    // The next three are as in `Node`.
    max_caster_error_m: f32,
    max_caster_cell_m: f32,
    max_caster_height_m: f32,
    // A ray that starts on a column ignores columns nearer than this. Columns approximate a slope by steps,
    // which would otherwise shadow each other.
    column_bias_m: f32,
}

// The ray's entry into its latest tile. Neighbouring tiles of different levels do not meet exactly, and the
// crack between them must not cast a shadow.
struct LodSeam {
    // The level and the error of that tile.
    level: i32,
    error_m: f32,
    // Where the ray entered the tile.
    t: f32,
    // The largest step there that counts as a crack, not a cliff.
    step_m: f32,
}

// The arguments for `end_pass`.
struct PassStatus {
    is_finished: bool,
    is_paused: bool,
}

var<private> receiver: Receiver;
var<private> seam: LodSeam;
var<private> starts_on_water: bool;
// The ray stops once its slope reaches this. The caller sets this variable and the next two.
var<private> stop_slope: f32;
// The ray passes under foliage whose underside is seen at this slope or above.
var<private> foliage_gap_slope: f32;
// The largest error that the ray accepts in a tile, per metre of distance.
var<private> error_per_m: f32;
// The distance to whatever last raised the ray.
var<private> horizon_distance_m: f32;

// Traces the spawned ray from `from_m` on, or resumes it where it paused. The horizon is left in `ray.slope`.
fn trace_horizon(hit: Hit, origin_node: NodeRef, from_m: f32) -> PassStatus {
    var first = origin_node;
    var t_range = vec2(
        from_m, min(t_range_over_grid(frame.extent).y, max_distance_below(receiver.max_caster_height_m)),
    );
    let cannot_start = CAN_PAUSE && !is_resuming && !is_water_hit(hit) && node_at(hit.node).slot == ABSENT;
    if CAN_PAUSE && is_resuming { t_range = restore_paused_ray(); }
    if is_resuming || from_m > 0.0 { first = root_node(); }
    if ray.slope >= stop_slope || cannot_start { t_range.y = 0.0; }

    let result = traverse(t_range, first, ENTRY_MIP);
    let is_finished = result.status != PAUSED && !cannot_start;
    if !is_finished { request_tile(select(missing_node, hit.node, cannot_start)); }
    if CAN_PAUSE && result.status == PAUSED { save_paused_ray(vec2(result.cursor.t, t_range.y)); }
    return PassStatus(is_finished, result.status == PAUSED);
}

// Saves the ray's state, so that it can go on over `t_range` even if the tile that it started from is
// evicted.
fn save_paused_ray(t_range: vec2f) {
    store_pair(PAUSED_RAY, t_range);
    store_pair(PAUSED_RAY + 2u, vec2(receiver.base_m, receiver.rise_m));
    store_pair(PAUSED_RAY + 4u, vec2(ray.height_m, ray.slope));
    store_pair(PAUSED_RAY + 6u, vec2(f32(seam.level), seam.error_m));
}

// Returns the range of t that is left to trace.
fn restore_paused_ray() -> vec2f {
    receiver.base_m = load_f32(PAUSED_RAY + 2u);
    receiver.rise_m = load_f32(PAUSED_RAY + 3u);
    ray.height_m = load_f32(PAUSED_RAY + 4u);
    ray.slope = load_f32(PAUSED_RAY + 5u);
    seam.level = i32(load_f32(PAUSED_RAY + 6u));
    seam.error_m = load_f32(PAUSED_RAY + 7u);
    return load_pair(PAUSED_RAY);
}

// Sets up `ray`, `receiver` and `seam` for a ray that leaves a hit. Returns the node at which traversal
// starts.
fn spawn_horizon_ray(hit: Hit, hit_patch: HitPatch, aimed_velocity: vec2f, min_slope: f32) -> NodeRef {
    let node = hit.node;
    let ground = patch_profile(hit_patch.corners, fract(hit.pos), vec2(0.0));
    let is_on_column = HAS_OBJECTS && hit.face != GROUND && hit.above_patch_m >= 0.0;
    let origin_offset_m = frame.above_m + hit.above_patch_m + select(0.0, CLEARANCE_M, is_on_column);
    let rise_m = ground.rise_m + origin_offset_m;
    let height_m = ground.base_m + rise_m;
    // A ray from a block's side starts just outside the block.
    var pos = hit.pos;
    if IS_OF_BLOCKS && hit.face == SIDE {
        let outward = nearest_edge_normal(pos);
        pos = select(pos, floor(pos) + 0.5 + 0.502 * outward, outward != vec2(0.0));
    }

    // Rounding must not take a ray along the last column or row off the terrain.
    let velocity = select(aimed_velocity, vec2(0.0), abs(aimed_velocity) < 1e-6 * abs(aimed_velocity.yx));
    let level = hit_patch.level;
    let scale = cell_size(level);
    let corner = hit_patch.corner;
    let cell_m = scale / length(velocity);
    receiver = Receiver(
        ground.base_m,
        rise_m,
        origin_offset_m,
        level,
        select(NEAR_CELLS * cell_m, 0.0, level <= 0),
        node_at(node).max_caster_error_m,
        0.0,
        node_at(node).max_caster_height_m,
        0.0,
    );
    seam = LodSeam(level, 0.0, -1.0, 0.0);
    init_ray(
        false, corner, pos * scale, velocity, height_m, max(min_slope, bare_horizon(height_m)), frame.bend,
    );
    var starts_over_node = !IS_OF_BLOCKS || all(pos == clamp(pos, vec2(0.0), vec2(f32(TILE_CELLS))));
    if HAS_OBJECTS {
        receiver.max_caster_cell_m = node_at(node).max_caster_cell_m;
        // A map's sample lies on level 0, but the objects around it are on finer levels.
        let is_too_coarse = node_at(node).object_cell_m > receiver.max_caster_cell_m;
        receiver.column_bias_m = select(
            0.0,
            select(cell_m, 0.5 * receiver.max_caster_cell_m, is_too_coarse),
            is_on_column && !IS_OF_BLOCKS,
        );
        starts_over_node &= !is_too_coarse;
    }
    if starts_over_node { return node_ref(node, level, corner); }
    return root_node();
}

// As `spawn_horizon_ray`, for a point on the water at `anchor + offset`. There may be no ground under it.
fn spawn_horizon_ray_on_water(
    anchor: vec2i,
    offset: vec2f,
    velocity: vec2f,
    min_slope: f32,
    pixel_m: f32,
) -> NodeRef {
    receiver = Receiver(
        frame.water_m, 0.0, 0.0, 0, 0.0, pixel_m / frame.exaggeration, 2.0 * pixel_m, frame.top_m, 0.0,
    );
    seam = LodSeam(0, 0.0, -1.0, 0.0);
    starts_on_water = true;
    init_ray(false, anchor, offset, velocity, frame.water_m, max(min_slope, 0.0), frame.bend);
    return root_node();
}

// The distance after which the ray stays above a height, or the frame's shadow reach if that is less.
fn max_distance_below(height_m: f32) -> f32 {
    // The margin makes sure that the first patch is tested even if the origin rounds to that very height.
    return min(
        first_root(min(ray.height_m - height_m, 0.0) - 0.01, ray.slope, ray.bend), frame.shadow_reach_m,
    );
}

fn lift_ray(by_m: f32) {
    receiver.rise_m += by_m;
    ray.height_m += by_m;
}

// The level-of-detail rule for horizon rays. Returns the node's first child, or LEAF if the node is fine
// enough at distance t.
fn caster_children(node: NodeRef, t: f32) -> u32 {
    let node_index = node.index;
    let tolerance_m = max(receiver.max_caster_error_m, t * (error_per_m / frame.exaggeration));
    let error_m = node_at(node_index).error_m;
    var is_fine_enough = select(
        error_m <= tolerance_m,
        (node.level <= receiver.level) & (error_m < NO_SURFACE),
        t < receiver.near_field_m,
    );
    if HAS_OBJECTS {
        is_fine_enough &=
            node_at(node_index).object_cell_m <= max(receiver.max_caster_cell_m, t * CASTER_CELL_PER_M);
    }
    return select(node_at(node_index).children, LEAF, is_fine_enough);
}

// Records the seam at which the ray enters a tile. Returns the distance by which the level of detail must be
// chosen again, which is the end of the near field, or else FAR.
fn begin_horizon_segment(segment: Segment) -> f32 {
    let t = segment.entry;
    var error_m = 0.0;
    if segment.node.level > 0 { error_m = node_at(segment.node.index).error_m; }
    seam = LodSeam(
        segment.node.level, error_m, t, select(error_m + seam.error_m, 0.0, segment.node.level == seam.level),
    );
    return select(FAR, receiver.near_field_m, t < receiver.near_field_m);
}

// Raises the ray's slope until it clears a patch and its column. Returns whether it has reached `stop_slope`.
// The ray crosses the patch from t = `entry` to `entry + length`.
fn raise_over_patch(profile: PatchProfile, column: ColumnProfile, entry: f32, length: f32) -> bool {
    // The patch's height above the ray's origin where the ray enters it, less the earth's curvature.
    var above_m =
        (profile.base_m - receiver.base_m) + (profile.rise_m - receiver.rise_m) - ray.bend * entry * entry;
    above_m = select(
        above_m,
        select(-receiver.origin_offset_m, min(above_m, 0.0), IS_OF_BLOCKS || (HAS_WATER && starts_on_water)),
        entry == 0.0,
    );
    // A crack between levels is not a cliff, so the whole ray is lifted over it and keeps its slope.
    let step_m = select(0.0, clamp(above_m - ray.slope * entry, 0.0, seam.step_m), entry <= seam.t);
    lift_ray(step_m);

    let slope = profile.slope - 2.0 * ray.bend * entry;
    var sight_line = max_sight_slope(above_m - step_m, slope, profile.quadratic - ray.bend, entry, length);
    if SEEKS_OBJECTS { sight_line.y = -FAR; }
    if HAS_OBJECTS {
        let over_column = column_sight_slope(column, above_m - step_m - profile.rise_m, entry);
        sight_line = select(sight_line, over_column, over_column.x > sight_line.x);
    }
    horizon_distance_m = select(horizon_distance_m, entry + sight_line.y, sight_line.x > ray.slope);
    ray.slope = max(ray.slope, sight_line.x);
    return ray.slope >= stop_slope;
}

// As `max_sight_slope`, for a column whose profile's base is `base_m` above the ray's origin. Foliage that
// the ray does not pass under is treated as reaching down to the ground.
fn column_sight_slope(column: ColumnProfile, base_m: f32, entry: f32) -> vec2f {
    let s = vec2(max(column.s_range.x, receiver.column_bias_m - entry), column.s_range.y);
    let bases_m = base_m + column.slope * s;
    let inverse_distance = 1.0 / max(entry + s, vec2(1e-4));
    let tops = (bases_m + column.height_range_m.y) * inverse_distance;
    let bottoms = (bases_m + column.height_range_m.x) * inverse_distance;
    let hides = s.x < s.y && min(bottoms.x, bottoms.y) < foliage_gap_slope;
    return vec2(select(-FAR, max(tops.x, tops.y), hides), select(s.y, s.x, tops.x > tops.y));
}
