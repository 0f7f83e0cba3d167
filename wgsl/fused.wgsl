// The primary, shadow and shade passes in one kernel, for a sample that needs neither to pause nor to fill
// the G-buffer. Each tile is then still in the processor's cache when the next step reads it.
//
// #import beam: beam_start
// #import camera: PROJECTION, PINHOLE, camera_ray
// #import daylight: load_light_uniforms
// #import dispatch: assign_pixel, end_pass
// #import gbuffer: UNFINISHED, miss, is_miss, is_floor_hit
// #import hit_patch: HitPatch, load_hit_patch
// #import primary: trace_camera_ray
// #import shade: add_sample
// #import shadow: trace_to_sun, sun_visibility
// #import traversal: TileCursor, ENTRY_MIP
// #export fused, background

@compute @workgroup_size(64)
fn fused(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    load_light_uniforms();
    if !assign_pixel(group, lane) { return; }
    let camera = camera_ray();
    var first = TileCursor(0.0, vec2(0), ENTRY_MIP);
    if PROJECTION == PINHOLE { first = beam_start(camera); }
    var hit = trace_camera_ray(camera, first.t, first.mip);
    var is_finished = hit.node != UNFINISHED;
    let hit_patch = load_hit_patch(hit.node, hit.pos);
    if !is_miss(hit) || is_floor_hit(hit) {
        is_finished = trace_to_sun(camera, hit, hit_patch).is_finished;
        hit.visibility = sun_visibility();
    }
    end_pass(is_finished, false);
    add_sample(camera, hit, hit_patch);
}

// Shades a strip that is known to show no ground. The hit is a constant, so most of the shading compiles
// away.
@compute @workgroup_size(64)
fn background(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    load_light_uniforms();
    if assign_pixel(group, lane) { add_sample(camera_ray(), miss(), HitPatch()); }
}
