// First pass: where each ray from the eye meets the terrain. Here t is metres from the eye.

// Hits are rounded to this fraction of a cell, so that they stay exact when they are mirrored or
// counted from a neighbouring tile.
const HIT_GRAIN = 1.0 / 16384.0;

var<private> hit: Path;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    job = given_job;
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);

    let direction = direction_through(pixel);
    let velocity = frame.eye_basis.xy * direction.x + frame.eye_basis.zw * direction.y;
    let bend = frame.bend * dot(direction.xy, direction.xy);
    launch(frame.eye_anchor, frame.eye_offset, velocity, frame.eye_height_m, direction.z / frame.exaggeration, bend);
    var span = span_over(frame.extent);
    span.y = min(span.y, frame.view_distance_m);
    if job.round > 0u {
        if paths[index].node != UNFINISHED { return; }
        span.x = paths[index].distance_m;
    }

    let progress = walk(span, Leg());
    if progress.outcome != ENDED_BY_VISIT {
        hit.distance_m = progress.t;
        hit.node = select(SKY, UNFINISHED, progress.outcome == PAUSED);
    }
    if progress.outcome == PAUSED { report_paused_ray(wanted); }
    paths[index].distance_m = hit.distance_m;
    paths[index].node = hit.node;
    paths[index].at = hit.at;
    if counts_steps() { paths[index].visibility = f32(passes) + select(0.0, paths[index].visibility, job.round > 0u); }
}

fn children_to_enter(node: u32, level: u32, t: f32) -> u32 {
    if level == 0u { return LEAF; }
    return nodes[node].seen_children;
}

fn enter_tile(leg: Leg, t: f32) -> f32 {
    return FAR;
}

// The terrain is solid: a ray that enters a patch below its surface hits there. That also closes
// the steps where two levels meet.
fn visit(leg: Leg, cell: vec2i, profile: Profile, entry: f32, length: f32) -> bool {
    let depth_m = profile.base_m - ray.height_m + profile.rise_m - entry * (ray.slope + entry * ray.bend);
    let s = first_crossing(depth_m, profile.slope - ray.slope - 2.0 * entry * ray.bend, profile.curve - ray.bend);
    if s > length { return false; }

    let course = course_over(leg);
    let within = course.origin - vec2f(cell) + course.velocity * (entry + s);
    let at = vec2f(cell) + clamp(round(within / HIT_GRAIN) * HIT_GRAIN, vec2(HIT_GRAIN), vec2(1.0 - HIT_GRAIN));
    hit.distance_m = entry + s;
    hit.node = leg.node;
    hit.at = select(at, f32(TILE_CELLS) - at, ray.mirrored);
    return true;
}
