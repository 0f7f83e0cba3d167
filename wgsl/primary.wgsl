// The primary pass: finds where each camera ray hits the terrain. Here t is the distance in metres from the
// eye.
//
// #import atlas: TILE_CELLS
// #import camera: PROJECTION, TOP_VIEW, CameraRay, camera_ray, height_along, distance_down_to
// #import closest_hit: closest_hit, closing_rate, entry_depth_m
// #import dispatch: is_resuming, begin_pass, end_pass
// #import feedback: request_tile
// #import frame: HAS_WATER, IS_DRAPED, IS_OF_BLOCKS, IS_CUT_OUT, IS_SLAB, frame
// #import gbuffer: DISTANCE_M, VISIBILITY, CLOSING_RATE, Hit, SKY, UNFINISHED, SIDE, load_f32, store_f32
// #import gbuffer: GROUND, WALL, FLOOR, miss, load_hit, store_hit, is_water_hit
// #import job: CAN_PAUSE, is_reflection, counts_steps
// #import patch: FAR
// #import ray: ray, init_ray, time_above_plane, t_range_over_grid
// #import slab: Span, next_span, has_spent_outline_steps
// #import storage: node_at
// #import traversal: NodeRef, TraversalResult, PAUSED, STOPPED_AT_PATCH, REACHED_END, ENTRY_MIP
// #import traversal: traversal_steps, missing_node, root_node, traverse, to_tile_space
// #export primary, trace_camera_ray

// Hit positions are rounded to this fraction of a cell, so that they stay exact when they are mirrored or
// measured from a neighbouring tile.
const HIT_QUANTUM = 1.0 / 16384.0;

@compute @workgroup_size(64)
fn primary(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    var paused_at = 0.0;
    if CAN_PAUSE && is_resuming { paused_at = load_f32(DISTANCE_M); }
    var camera = camera_ray();
    let has_no_ray = is_reflection() && !is_resuming && !is_reflecting(load_hit(), camera);
    if has_no_ray { camera.start_m = FAR; }
    var hit = trace_camera_ray(camera, max(paused_at, camera.start_m), ENTRY_MIP);
    if has_no_ray { hit = miss(); }
    store_hit(hit);
    if IS_DRAPED { store_f32(CLOSING_RATE, closing_rate * frame.exaggeration); }
    if counts_steps() {
        store_f32(VISIBILITY, f32(traversal_steps) + select(0.0, load_f32(VISIBILITY), is_resuming));
    }
    end_pass(hit.node != UNFINISHED, hit.node == UNFINISHED);
}

// Whether the camera ray's `hit` is on the water's surface, where its reflection starts, and not on its side.
fn is_reflecting(hit: Hit, reflected: CameraRay) -> bool {
    return is_water_hit(hit) && -hit.distance_m <= 1.0001 * reflected.start_m;
}

// Returns the ray's first hit. The caller knows that there is none before `from_m`. `first_mip` is as for
// `traverse`. In a top view, `from_m` is instead the number of the attempt to resume, as
// `intersect_top_view` explains.
fn trace_camera_ray(camera: CameraRay, from_m: f32, first_mip: i32) -> Hit {
    if IS_SLAB { return trace_over_slab(camera, from_m, first_mip); }
    var result: TraversalResult;
    if PROJECTION == TOP_VIEW {
        result = intersect_top_view(camera, u32(from_m));
    } else {
        result = intersect_terrain(camera, camera.offset, vec2(from_m, FAR), first_mip);
    }
    record_unless_hit(result);
    let is_paused = result.status == PAUSED;
    if HAS_WATER && !is_paused && !is_reflection() {
        intersect_water(camera, t_range_over_grid(frame.extent));
    }
    if IS_CUT_OUT && !is_paused && height_along(camera, abs(closest_hit.distance_m)) < frame.floor_m {
        closest_hit = miss();
    }
    return closest_hit;
}

// Fills in `closest_hit` for a ray that has paused or has hit nothing.
fn record_unless_hit(result: TraversalResult) {
    if result.status != STOPPED_AT_PATCH {
        closest_hit.distance_m = result.cursor.t;
        closest_hit.node = select(SKY, UNFINISHED, result.status == PAUSED);
    }
    if result.status == PAUSED { request_tile(missing_node); }
}

// As `trace_camera_ray`, over each span of a slab in turn. A ray that hits nothing there ends on the floor.
fn trace_over_slab(camera: CameraRay, from_m: f32, first_mip: i32) -> Hit {
    let floor_m = select(distance_down_to(camera, frame.floor_m), FAR, is_reflection());
    // The search for spans starts two cells early, and before any water. A wall is then found as it would be
    // from the eye, wherever the ray paused.
    var t = from_m - 2.0 / max(length(camera.velocity), 1e-12);
    var top_m = frame.top_m;
    if HAS_WATER && !is_reflection() {
        t = min(t, distance_above(camera, frame.water_m));
        top_m = max(top_m, frame.water_m);
    }
    t = max(t, select(distance_above(camera, top_m), camera.start_m, is_reflection()));
    closest_hit.node = UNFINISHED;
    closest_hit.distance_m = from_m;
    loop {
        let span = next_span(camera.offset, camera.velocity, vec2(t, floor_m));
        closest_hit = miss();
        if span.entry < span.exit { intersect_span(camera, span, from_m, first_mip); }
        if closest_hit.node != SKY || is_water_hit(closest_hit) { break; }
        if span.is_last {
            closest_hit.distance_m = floor_m;
            closest_hit.face = select(GROUND, FLOOR, floor_m < FAR);
            break;
        }
        t = span.exit;
        closest_hit.node = UNFINISHED;
        closest_hit.distance_m = max(t, from_m);
        if t > from_m && has_spent_outline_steps() { break; }
    }
    return closest_hit;
}

// A distance for which the ray is sure to stay above a height.
fn distance_above(camera: CameraRay, height_m: f32) -> f32 {
    return select(0.0, 0.999 * distance_down_to(camera, height_m), camera.height_m > height_m);
}

// Intersects the ground and the water over one span. What the ray meets right at the entry is a wall.
fn intersect_span(camera: CameraRay, span: Span, from_m: f32, first_mip: i32) {
    var entering = camera;
    entering.start_m = span.entry;
    let result = intersect_terrain(entering, camera.offset, vec2(from_m, span.exit), first_mip);
    record_unless_hit(result);
    // Nothing is below the floor, even for an eye that is.
    if closest_hit.node < UNFINISHED && camera.height_m < frame.floor_m
        && height_along(camera, closest_hit.distance_m) < frame.floor_m {
        closest_hit = miss();
    }
    var is_wall =
        closest_hit.node < UNFINISHED && entry_depth_m > 0.0 && closest_hit.distance_m <= ray.grid_entry_t;
    if HAS_WATER && result.status != PAUSED && !is_reflection() && !is_wall {
        intersect_water(camera, vec2(span.entry, span.exit));
        is_wall = -closest_hit.distance_m == span.entry;
    }
    if is_wall && any(span.outward != vec2(0.0)) {
        closest_hit.face = WALL;
        closest_hit.above_patch_m = 0.0;
        closest_hit.outward = pack2x16snorm(normalize(span.outward));
    }
}

// Clips `limits`, a range of t, to the grid, the terrain's top and the view distance, and traverses that
// range. `offset` replaces the ray's own. A hit is left in `closest_hit`.
fn intersect_terrain(camera: CameraRay, offset: vec2f, limits: vec2f, first_mip: i32) -> TraversalResult {
    let whole = floor(offset);
    init_ray(
        true,
        frame.eye_anchor + vec2i(whole),
        offset - whole,
        camera.velocity,
        camera.height_m,
        camera.slope,
        camera.bend,
    );
    let t_range = t_range_over_grid(frame.extent);
    ray.grid_entry_t = max(t_range.x, camera.start_m);
    let clearance_m = ray.height_m - node_at(0u).top_m;
    let below_top = vec2(
        time_above_plane(clearance_m, -ray.slope),
        select(FAR, time_above_plane(-clearance_m, ray.slope), ray.slope > 0.0),
    );
    var clipped = vec2(
        max(max(t_range.x, below_top.x), limits.x), min(min(t_range.y, below_top.y), frame.view_distance_m),
    );
    if IS_SLAB { clipped = vec2(max(clipped.x, camera.start_m), min(clipped.y, limits.y)); }
    let result = traverse(clipped, root_node(), first_mip);
    if result.status == STOPPED_AT_PATCH { finalize_hit(result.node, result.cursor.cell); }
    return result;
}

// In a top view, the whole cell around a sample with data must show ground. So a ray that falls into a hole
// tries again on each of the four patches around its nearest sample. The result's t is the number of the last
// attempt, from which a paused ray resumes.
fn intersect_top_view(camera: CameraRay, first_attempt: u32) -> TraversalResult {
    var result: TraversalResult;
    result.status = REACHED_END;
    for (var attempt = first_attempt; attempt < 5u && result.status == REACHED_END; attempt++) {
        let beside = round(camera.offset) + 0.01 * (vec2f(vec2(attempt & 1u, (attempt >> 1u) & 1u)) - 0.5);
        let offset = select(beside, camera.offset, attempt == 0u);
        result = intersect_terrain(camera, offset, vec2(0.0, FAR), ENTRY_MIP);
        result.cursor.t = f32(attempt);
    }
    // Water is tested at the ray's true position.
    if HAS_WATER && result.cursor.t > 0.0 {
        let whole = floor(camera.offset);
        init_ray(
            true,
            frame.eye_anchor + vec2i(whole),
            camera.offset - whole,
            camera.velocity,
            camera.height_m,
            camera.slope,
            0.0,
        );
    }
    return result;
}

// Replaces the hit with one on the water, if that is nearer. The water is unbounded unless IS_CUT_OUT, in
// which case it has sides as the ground does.
fn intersect_water(camera: CameraRay, grid_t_range: vec2f) {
    var t_range = vec2(1e-6, frame.view_distance_m);
    if IS_CUT_OUT { t_range = vec2(max(grid_t_range.x, t_range.x), min(grid_t_range.y, t_range.y)); }
    // The eye may be below the water's level where it is beside a slab.
    let is_below = IS_SLAB && camera.height_m <= frame.water_m && height_along(camera, t_range.x) < frame.water_m;
    let t = max(select(distance_down_to(camera, frame.water_m), 0.0, is_below), t_range.x);
    // A DEM often shows the sea as ground at exactly the water's level. The water wins that tie.
    let tie_break = select(1.00001, 1.0, t == t_range.x);
    if t < select(closest_hit.distance_m * tie_break, t_range.y, closest_hit.node == SKY) {
        closest_hit.distance_m = -t;
    }
}

// Fills in the node and the position of `closest_hit`, which is on the patch over the mirrored `cell`.
fn finalize_hit(node: NodeRef, cell: vec2i) {
    let tile_ray = to_tile_space(node);
    let fraction = tile_ray.origin - vec2f(cell) + tile_ray.velocity * closest_hit.distance_m;
    let pos = vec2f(cell) + clamp(
        round(fraction / HIT_QUANTUM) * HIT_QUANTUM, vec2(HIT_QUANTUM), vec2(1.0 - HIT_QUANTUM),
    );
    // A ray that skipped down to exactly a block's top may be rounded to below it. So a hit counts as on a
    // side only if it is also at the cell's edge.
    if IS_OF_BLOCKS && entry_depth_m > 0.0 && min(fraction.x, fraction.y) < 0.01 {
        closing_rate = 1.0;
        closest_hit.face = SIDE;
        closest_hit.above_patch_m = -entry_depth_m;
    }
    closest_hit.node = node.index;
    closest_hit.pos = select(pos, f32(TILE_CELLS) - pos, ray.mirrored);
}
