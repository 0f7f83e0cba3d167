// The shadow pass: how much of the sun each hit sees, or each sample of a map. One ray aims at the
// sun's lower edge, and is raised until it is the horizon or passes the upper edge.

// An eighth of the real sun's width.
const SHADOW_ERROR_PER_M: f32 = 1.0 / 856.0;

// A point sun reaches this far down, so that the slopes of its ends differ.
const POINT_RADIUS = 2e-7;

// The job's slice of the sun, as seen from the hit.
struct Slice {
    bearing: vec2f,
    // The slopes of its ends, in the terrain's own heights.
    low: f32,
    high: f32,
    // The cosine and sine of its middle's elevation.
    middle: vec2f,
}

var<private> slice: Slice;

@compute @workgroup_size(64)
fn shadow(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    let hit = load_hit();
    var outcome = Outcome(true, false);
    if !is_miss(hit) {
        outcome = trace_to_sun(camera_ray(), hit, patch_under(hit.node, hit.at));
        var visibility = select(0.0, visible_share(), outcome.is_finished);
        if counts_steps() { visibility = f32(steps); }
        if job.slice_index > 0u || counts_steps() { visibility += hit.visibility; }
        store_f32(VISIBILITY, visibility);
    }
    end_pass(outcome.is_finished, outcome.is_paused);
}

fn trace_to_sun(camera: CameraRay, hit: Hit, under: HitPatch) -> Outcome {
    var first: Branch;
    var from_m = 0.0;
    if is_wet(hit) {
        let distance_m = -hit.distance_m;
        let offset = clamp(camera.offset + camera.velocity * distance_m, vec2(-1e9), vec2(1e9));
        let anchor = frame.eye_anchor + vec2i(floor(offset));
        let point = clamp(vec2f(anchor), vec2(0.0), vec2f(frame.extent));
        slice = slice_of(sun_at(point));
        first = launch_from_water(anchor, fract(offset), basis_at(point) * slice.bearing, slice.low, pixel_width_m(distance_m));
        from_m = span_over(frame.extent).x;
    } else {
        slice = slice_of(under.to_sun);
        first = launch_from(hit, under, under.basis * slice.bearing, slice.low);
    }
    steep_enough = slice.high;
    open_under = slice.high;
    error_per_m = SHADOW_ERROR_PER_M;
    return seek_horizon(hit, first, from_m);
}

// Of the whole disc, in the slice that was traced.
fn visible_share() -> f32 {
    return job.slice_share * share_above(ray.slope);
}

fn slice_of(to_sun: vec3f) -> Slice {
    let level = max(length(to_sun.xy), 1e-5);
    let ahead = select(vec2(0.0, 1.0), to_sun.xy / level, level > 1e-5);
    let ends = vec2(-max(job.slice_half, POINT_RADIUS), job.slice_half);
    let slopes = (to_sun.z + level * ends) / (max(level - to_sun.z * ends, vec2(5e-6)) * frame.exaggeration);
    let bearing = normalize(level * ahead + job.slice_across * vec2(ahead.y, -ahead.x));
    return Slice(bearing, min(slopes.x, slopes.y - 2e-7 * abs(slopes.y)), slopes.y, vec2(level, to_sun.z));
}

// The share of the slice that is above a horizon.
fn share_above(horizon: f32) -> f32 {
    if horizon >= slice.high { return 0.0; }
    if horizon <= slice.low { return 1.0; }
    // The tangent of the angle from the sun's centre, since atan is too rough on some devices.
    let slope = horizon * frame.exaggeration;
    let tangent = (slope * slice.middle.x - slice.middle.y) / (slice.middle.x + slope * slice.middle.y);
    let cut = clamp(tangent / max(job.slice_half, 1e-20), -1.0, 1.0);
    let of_disc = (acos(cut) - cut * sqrt(1.0 - cut * cut)) / radians(180.0);
    return saturate(select(0.5 - 0.5 * cut, of_disc, job.slice_share == 1.0));
}
