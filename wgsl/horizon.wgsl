// Finds the horizon in one direction with a single *horizon ray*. The shadow and skyline passes both use it.
//
// The ray starts on the surface, at the lowest slope of interest. On bare ground it needs no bias. Whenever a
// patch would block it, its slope is raised to just clear that patch, so its final slope is the horizon. Here
// t is the horizontal distance in metres from the ray's origin.
//
// #import atlas: TILE_CELLS
// #import dispatch: is_resuming
// #import feedback: request_tile
// #import frame: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, IS_SLAB, frame, bare_horizon
// #import gbuffer: PAUSED_RAY, Hit, GROUND, SIDE, load_f32, load_pair, store_pair
// #import hit_patch: HitPatch
// #import horizon_ray: NEAR_CELLS, Receiver, LodSeam, receiver, seam, starts_off_ground, stop_slope
// #import job: CAN_PAUSE
// #import patch: patch_profile, first_root
// #import prism: prism_at, nearest_edge_normal
// #import quadtree: ABSENT, cell_size
// #import ray: ray, init_ray, t_range_over_grid
// #import slab: Span, next_span, has_spent_outline_steps
// #import storage: node_at
// #import traversal: NodeRef, TraversalResult, PAUSED, REACHED_END, ENTRY_MIP, missing_node, node_ref
// #import traversal: root_node, traverse
// #export PassStatus, sees_only_slab, trace_horizon, spawn_horizon_ray, spawn_horizon_ray_off_ground

// A ray that starts on a prism starts this far above it, because the heights of roofs are rounded.
const CLEARANCE_M = 0.02;
// Sunlight reaches this far into a crown.
const FOLIAGE_BIAS_M = 1.2;

// Whether the ray ignores the terrain outside the slab, as those from its walls and its floor do.
var<private> sees_only_slab: bool;

// The arguments for `end_pass`.
struct PassStatus {
    is_finished: bool,
    is_paused: bool,
}

// Traces the spawned ray from `least_m` on, or resumes it where it paused. The horizon is left in
// `ray.slope`.
fn trace_horizon(hit: Hit, origin_node: NodeRef, least_m: f32) -> PassStatus {
    // A ray from a crown need not test the cells that it ignores.
    let starts_in_crown = HAS_OBJECTS && receiver.prism_bias_m == FOLIAGE_BIAS_M;
    let from_m = max(least_m, select(0.0, FOLIAGE_BIAS_M, starts_in_crown));
    var first = origin_node;
    var t_range = vec2(
        from_m, min(t_range_over_grid(frame.extent).y, max_distance_below(receiver.max_caster_height_m)),
    );
    let cannot_start = CAN_PAUSE && !is_resuming && !starts_off_ground && node_at(hit.node).slot == ABSENT;
    if CAN_PAUSE && is_resuming { t_range = restore_paused_ray(); }
    if is_resuming || from_m > 0.0 { first = root_node(); }
    if ray.slope >= stop_slope || cannot_start { t_range.y = 0.0; }

    var result: TraversalResult;
    if IS_SLAB {
        result = traverse_spans(t_range, first);
    } else {
        result = traverse(t_range, first, ENTRY_MIP);
    }
    let is_finished = result.status != PAUSED && !cannot_start;
    if !is_finished { request_tile(select(missing_node, hit.node, cannot_start)); }
    if CAN_PAUSE && result.status == PAUSED { save_paused_ray(vec2(result.cursor.t, t_range.y)); }
    return PassStatus(is_finished, result.status == PAUSED);
}

// As `traverse`, but only over the slab if the ray `sees_only_slab`. Other rays have one span, so that the
// kernel needs just one copy of the traversal.
fn traverse_spans(t_range: vec2f, first: NodeRef) -> TraversalResult {
    let flip = select(vec2(1.0), vec2(-1.0), ray.mirrored);
    let start = vec2f(vec2i(flip) * ray.anchor - frame.eye_anchor) + flip * ray.offset;
    var result: TraversalResult;
    var left = t_range;
    loop {
        var span = Span(left.x, left.y, true, vec2(0.0));
        if sees_only_slab {
            span = next_span(start, flip * ray.velocity, left);
            // Water fills the slab up to its walls.
            if HAS_WATER && span.entry < span.exit {
                ray.slope = max(ray.slope, (frame.water_m - ray.height_m) / max(span.entry, 1e-6));
            }
        }
        result = traverse(vec2(span.entry, span.exit), first, ENTRY_MIP);
        left.x = span.exit;
        if result.status != REACHED_END || span.is_last { break; }
        result.status = PAUSED;
        result.cursor.t = left.x;
        if has_spent_outline_steps() { break; }
    }
    return result;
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
    let is_on_prism = HAS_OBJECTS && hit.face != GROUND && hit.above_patch_m >= 0.0;
    let origin_offset_m = frame.origin_lift_m + hit.above_patch_m + select(0.0, CLEARANCE_M, is_on_prism);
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
        // A sunlight map's receiver lies on level 0, but the objects around it are on finer levels.
        let is_too_coarse = node_at(node).object_cell_m > receiver.max_caster_cell_m;
        let prism = prism_at(hit_patch.slot, vec2i(hit.pos));
        let foliage_bias_m = select(FOLIAGE_BIAS_M, 0.0, prism.is_solid || prism.has_stem);
        receiver.prism_bias_m = select(
            0.0,
            max(select(cell_m, 0.5 * receiver.max_caster_cell_m, is_too_coarse), foliage_bias_m),
            is_on_prism && !IS_OF_BLOCKS,
        );
        starts_over_node &= !is_too_coarse;
    }
    if starts_over_node { return node_ref(node, level, corner); }
    return root_node();
}

// As `spawn_horizon_ray`, for a point at `anchor + offset` that may have no ground under it. The ray accepts
// tiles whose error is up to `tolerance_m`.
fn spawn_horizon_ray_off_ground(
    anchor: vec2i,
    offset: vec2f,
    height_m: f32,
    velocity: vec2f,
    min_slope: f32,
    tolerance_m: f32,
) -> NodeRef {
    receiver = Receiver(
        height_m, 0.0, 0.0, 0, 0.0, tolerance_m / frame.exaggeration, 2.0 * tolerance_m, frame.top_m, 0.0,
    );
    seam = LodSeam(0, 0.0, -1.0, 0.0);
    starts_off_ground = true;
    init_ray(false, anchor, offset, velocity, height_m, min_slope, frame.bend);
    return root_node();
}

// The distance after which the ray stays above a height, or the frame's shadow reach if that is less.
fn max_distance_below(height_m: f32) -> f32 {
    // The margin makes sure that the first patch is tested even if the origin rounds to that very height.
    return min(
        first_root(min(ray.height_m - height_m, 0.0) - 0.01, ray.slope, ray.bend), frame.shadow_reach_m,
    );
}
