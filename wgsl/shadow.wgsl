// The shadow pass: finds the share of the sun's disc that is visible from each hit, or from each height
// sample of a sunlight map. A horizon ray aims at the sun's lower edge, and is raised until it has found the
// horizon or passed the sun's upper edge.
//
// #import camera: CameraRay, camera_ray, height_along, pixel_width_m
// #import dispatch: begin_pass, end_pass
// #import frame: HAS_WIDE_SUN, frame
// #import gbuffer: VISIBILITY, Hit, store_f32, load_hit, is_water_hit, is_wall_hit, is_floor_hit, is_miss
// #import hit_patch: HitPatch, load_hit_patch
// #import horizon: PassStatus, sees_only_slab, trace_horizon, spawn_horizon_ray
// #import horizon: spawn_horizon_ray_off_ground
// #import horizon_ray: stop_slope, foliage_gap_slope, error_per_m
// #import job: ACCUMULATES, job, pixel, pixel_noise, counts_steps
// #import lattice: basis_at, sun_at
// #import ray: ray, t_range_over_grid
// #import traversal: NodeRef, traversal_steps
// #import wide_sun: WideSlice, wide_slice, wide_share_above
// #export shadow, trace_to_sun, sun_visibility

// The error that a shadow ray accepts per metre of distance. It is an eighth of the real sun's angular width.
const SHADOW_ERROR_PER_M: f32 = 1.0 / 856.0;

// Where patches are enlarged, the smoothed normal stands for those within this many cells, and a shadow ray
// skips them. Their own shadows would show the grid.
const SKIPPED_CELLS = 1.5;

// A point sun is extended downward by this angle, so that the slopes of its lower and upper edges differ.
const POINT_RADIUS = 2e-7;

// The least radius of the sun over a slab's floor, in radians. The real sun would give its shadow the hard,
// ragged edge of a paper cut-out.
const FLOOR_SUN_RADIUS = 0.09;

// The job's vertical slice of the sun's disc, as seen from the hit.
struct SunSlice {
    // The horizontal unit vector toward the slice.
    bearing: vec2f,
    // The slopes of the slice's lower and upper ends, without exaggeration.
    low: f32,
    high: f32,
    // The cosine and the sine of the elevation of the slice's centre.
    middle: vec2f,
    // The tangent of half its height.
    half: f32,
}

var<private> slice: SunSlice;
// The same slice, if it is a wide one.
var<private> wide: WideSlice;

@compute @workgroup_size(64)
fn shadow(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    let hit = load_hit();
    var status = PassStatus(true, false);
    if !is_miss(hit) || is_floor_hit(hit) {
        status = trace_to_sun(camera_ray(), hit, load_hit_patch(hit.node, hit.pos));
        var visibility = select(0.0, sun_visibility(), status.is_finished);
        if counts_steps() { visibility = f32(traversal_steps); }
        if job.slice_index > 0u || counts_steps() { visibility += hit.visibility; }
        store_f32(VISIBILITY, visibility);
    }
    end_pass(status.is_finished, status.is_paused);
}

fn trace_to_sun(camera: CameraRay, hit: Hit, hit_patch: HitPatch) -> PassStatus {
    var first: NodeRef;
    var from_m = 0.0;
    sees_only_slab = is_wall_hit(hit) || is_floor_hit(hit);
    if is_water_hit(hit) || sees_only_slab {
        let distance_m = abs(hit.distance_m);
        var offset = clamp(camera.offset + camera.velocity * distance_m, vec2(-1e9), vec2(1e9));
        // A ray from a wall starts just outside it.
        if is_wall_hit(hit) {
            offset += unpack2x16snorm(hit.outward) * 1e-5 * (length(offset) + length(frame.slab_size));
        }
        let anchor = frame.eye_anchor + vec2i(floor(offset));
        let point = clamp(vec2f(anchor), vec2(0.0), vec2f(frame.extent));
        slice = sun_slice(sun_at(point), is_floor_hit(hit));
        // The floor must not shade itself, even under a sun that has partly set.
        first = spawn_horizon_ray_off_ground(
            anchor,
            fract(offset),
            select(frame.water_m, height_along(camera, distance_m), sees_only_slab),
            basis_at(point) * slice.bearing,
            select(max(slice.low, 0.0), slice.low, is_floor_hit(hit)),
            select(pixel_width_m(distance_m), frame.slab_error_m, sees_only_slab),
        );
        from_m = t_range_over_grid(frame.extent).x;
    } else {
        slice = sun_slice(hit_patch.to_sun, false);
        first = spawn_horizon_ray(hit, hit_patch, hit_patch.basis * slice.bearing, slice.low);
        from_m = job.enlargement * SKIPPED_CELLS / length(hit_patch.basis * slice.bearing);
    }
    stop_slope = slice.high;
    foliage_gap_slope = slice.high;
    error_per_m = SHADOW_ERROR_PER_M;
    return trace_horizon(hit, first, from_m);
}

// The share of the whole disc that is visible in the slice that was just traced.
fn sun_visibility() -> f32 {
    return job.slice_share * share_above(ray.slope);
}

fn is_slice_wide() -> bool {
    return HAS_WIDE_SUN && job.slice_is_wide != 0u;
}

// For a slab's floor, a narrow sun is widened, and each sample takes its own slice of that.
fn sun_slice(to_sun: vec3f, is_for_floor: bool) -> SunSlice {
    if is_slice_wide() {
        wide = wide_slice(to_sun, frame.sun_radius, job.slice_across);
        let slopes = vec2(wide.low.y, wide.high.y) / max(vec2(wide.low.x, wide.high.x), vec2(1e-4))
            / frame.exaggeration;
        return SunSlice(wide.bearing, slopes.x, slopes.y, vec2(0.0), 0.0);
    }
    let horizontal = max(length(to_sun.xy), 1e-5);
    let ahead = select(vec2(0.0, 1.0), to_sun.xy / horizontal, horizontal > 1e-5);
    let is_mirrored = ACCUMULATES && ((pixel.x ^ (pixel.y + job.first_row)) & job.slice_alternates) != 0u;
    var across = select(job.slice_across, -job.slice_across, is_mirrored);
    var half = job.slice_half;
    if is_for_floor && frame.sun_radius < FLOOR_SUN_RADIUS {
        half = FLOOR_SUN_RADIUS;
        if ACCUMULATES { across = FLOOR_SUN_RADIUS * (fract(job.sample_phase + pixel_noise()) - 0.5); }
    }
    let ends = vec2(-max(half, POINT_RADIUS), half);
    let slopes =
        (to_sun.z + horizontal * ends) / (max(horizontal - to_sun.z * ends, vec2(5e-6)) * frame.exaggeration);
    let bearing = normalize(horizontal * ahead + across * vec2(ahead.y, -ahead.x));
    return SunSlice(
        bearing, min(slopes.x, slopes.y - 2e-7 * abs(slopes.y)), slopes.y, vec2(horizontal, to_sun.z), half,
    );
}

// The share of the slice that is above a horizon of this slope.
fn share_above(horizon: f32) -> f32 {
    if horizon >= slice.high { return 0.0; }
    if horizon <= slice.low { return 1.0; }
    if is_slice_wide() { return wide_share_above(wide, horizon * frame.exaggeration); }
    // Use the tangent of the angle from the sun's centre, because atan is too imprecise on some devices.
    let slope = horizon * frame.exaggeration;
    let tangent = (slope * slice.middle.x - slice.middle.y) / (slice.middle.x + slope * slice.middle.y);
    let cut = clamp(tangent / max(slice.half, 1e-20), -1.0, 1.0);
    // A single slice is the whole disc, so the visible part is a circular segment. Thinner slices count as
    // rectangles.
    let disc_share = (acos(cut) - cut * sqrt(1.0 - cut * cut)) / radians(180.0);
    return saturate(select(0.5 - 0.5 * cut, disc_share, job.slice_share == 1.0));
}
