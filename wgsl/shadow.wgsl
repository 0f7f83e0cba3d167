// Second pass: how much of the sun each hit sees. Here t is level metres from the hit.
//
// One ray aims at the sun's lower edge, and is raised over each patch that it meets. Its final
// slope is the horizon. It starts on the surface itself, with no bias.

// For this many of its own cells, a ray keeps to the level that it starts on.
const NEAR_CELLS: f32 = 32.0;
// Farther out it accepts an error of an eighth of the real sun's width.
const ERROR_PER_M: f32 = 1.0 / 856.0;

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

struct Start {
    base_m: f32,
    // It grows as the ray is lifted onto steps.
    rise_m: f32,
    level: u32,
    near_m: f32,
    slack_m: f32,
}

// The tile last entered, and how high a step at its edge may be owed to the change of level alone.
struct Seam {
    level: u32,
    error_m: f32,
    t: f32,
    step_m: f32,
}

// All that a paused ray knows, so that it goes on without the tile that it started from.
struct Pause {
    base_m: f32,
    rise_m: f32,
    height_m: f32,
    slope: f32,
    end: f32,
    seam_level: u32,
    seam_error_m: f32,
}

@group(0) @binding(6) var<storage, read_write> pauses: array<Pause>;

var<private> slice: Slice;
var<private> start: Start;
var<private> seam: Seam;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    job = given_job;
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);
    let node = paths[index].node;
    if node >= UNFINISHED { return; }

    var paused_t = UNSTARTED;
    if job.round > 0u { paused_t = paths[index].paused_t; }
    if paused_t == DONE { return; }

    var first = launch_from(node, paths[index].at);
    var span = vec2(0.0, min(span_over(frame.extent).y, reach_below(nodes[node].ceiling_m)));
    let cannot_start = paused_t == UNSTARTED && first.slot == ABSENT;
    if paused_t != UNSTARTED {
        span = vec2(paused_t, resume(pauses[index]));
        first = Leg();
    }
    if ray.slope >= slice.high || cannot_start { span.y = 0.0; }

    let progress = walk(span, first);
    let is_paused = progress.outcome == PAUSED || cannot_start;
    var visibility = select(job.slice_share * share_above(ray.slope), 0.0, is_paused);
    if counts_steps() { visibility = f32(passes); }
    if job.round > 0u || job.slice_index > 0u || counts_steps() { visibility += paths[index].visibility; }
    paths[index].visibility = visibility;
    paths[index].paused_t = select(DONE, select(progress.t, UNSTARTED, cannot_start), is_paused);
    if is_paused {
        pauses[index] = Pause(start.base_m, start.rise_m, ray.height_m, ray.slope, span.y, seam.level, seam.error_m);
        report_paused_ray(select(wanted, node, cannot_start));
    }
}

// Returns the t at which the ray ends.
fn resume(pause: Pause) -> f32 {
    start.base_m = pause.base_m;
    start.rise_m = pause.rise_m;
    ray.height_m = pause.height_m;
    aim(pause.slope);
    seam.level = pause.seam_level;
    seam.error_m = pause.seam_error_m;
    return pause.end;
}

fn launch_from(node: u32, at: vec2f) -> Leg {
    let slot = nodes[node].slot;
    let corners = corners_from(slot, vec2i(at), vec2(1));
    let ground = profile_over(corners, fract(at), vec2(0.0));
    let height_m = ground.base_m + ground.rise_m;

    let level = nodes[node].level;
    let scale = f32(1u << level);
    let corner = nodes[node].corner;
    let point = vec2f(corner) + at * scale;
    slice = slice_of(sun_at(point));
    let velocity = basis_at(point) * slice.bearing;
    let near_m = select(NEAR_CELLS * scale / length(velocity), 0.0, level == 0u);
    start = Start(ground.base_m, ground.rise_m, level, near_m, nodes[node].slack_m);
    seam = Seam(level, 0.0, -1.0, 0.0);
    launch(corner, at * scale, velocity, height_m, max(slice.low, bare_horizon(height_m)), frame.bend);
    return leg_over(node, level, slot, corner, 0.0);
}

fn slice_of(to_sun: vec3f) -> Slice {
    let level = max(length(to_sun.xy), 1e-5);
    let ahead = select(vec2(0.0, 1.0), to_sun.xy / level, level > 1e-5);
    let ends = vec2(-max(job.slice_half, POINT_RADIUS), job.slice_half);
    let slopes = (to_sun.z + level * ends) / (max(level - to_sun.z * ends, vec2(5e-6)) * frame.exaggeration);
    let bearing = normalize(level * ahead + job.slice_across * vec2(ahead.y, -ahead.x));
    return Slice(bearing, min(slopes.x, slopes.y - 2e-7 * abs(slopes.y)), slopes.y, vec2(level, to_sun.z));
}

// How far the ray runs before it rises past `ceiling_m` for good.
fn reach_below(ceiling_m: f32) -> f32 {
    // The margin keeps the first patch in reach of a start that rounds to the very top.
    return min(first_crossing(min(ray.height_m - ceiling_m, 0.0) - 0.01, ray.slope, ray.bend), frame.shadow_reach_m);
}

fn lift(by_m: f32) {
    start.rise_m += by_m;
    ray.height_m += by_m;
}

fn children_to_enter(node: u32, level: u32, t: f32) -> u32 {
    if level == 0u { return LEAF; }
    let tolerance_m = max(start.slack_m, t * ERROR_PER_M / frame.exaggeration);
    let error_m = nodes[node].error_m;
    let is_fine_enough = select(error_m <= tolerance_m, level <= start.level && error_m < HOLLOW, t < start.near_m);
    return select(nodes[node].children, LEAF, is_fine_enough);
}

fn enter_tile(leg: Leg, t: f32) -> f32 {
    var error_m = 0.0;
    if leg.level > 0u { error_m = nodes[leg.node].error_m; }
    seam = Seam(leg.level, error_m, t, select(error_m + seam.error_m, 0.0, leg.level == seam.level));
    return select(FAR, start.near_m, t < start.near_m);
}

fn visit(leg: Leg, cell: vec2i, profile: Profile, entry: f32, length: f32) -> bool {
    var above_m = (profile.base_m - start.base_m) + (profile.rise_m - start.rise_m) - ray.bend * entry * entry;
    above_m = select(above_m, 0.0, entry == 0.0);
    // A step between levels is no cliff. The whole ray is lifted onto it, keeping its slope.
    let step_m = select(0.0, clamp(above_m - ray.slope * entry, 0.0, seam.step_m), entry <= seam.t);
    lift(step_m);

    let slope = profile.slope - 2.0 * ray.bend * entry;
    aim(max(ray.slope, steepest_sight(above_m - step_m, slope, profile.curve - ray.bend, entry, length)));
    return ray.slope >= slice.high;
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
