// The primary, shadow and shade passes in one, for a sample that needs no pause and no G-buffer. Each tile is
// then still in the cache when the next of them reads it.

@compute @workgroup_size(64)
fn fused(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_light();
    if !take_pixel(group, lane) { return; }
    let camera = camera_ray();
    var first = Place(0.0, vec2(0), ENTRY_MIP);
    if PROJECTION == PINHOLE { first = start_in_beam(camera); }
    var hit = first_hit(camera, first.t, first.mip);
    var is_finished = hit.node != UNFINISHED;
    let under = patch_under(hit.node, hit.at);
    if !is_miss(hit) {
        is_finished = trace_to_sun(camera, hit, under).is_finished;
        hit.visibility = visible_share();
    }
    end_pass(is_finished, false);
    add_sample(camera, hit, under);
}

// For a strip that is known to show no ground. Its hit is a constant, which leaves little of the shading.
@compute @workgroup_size(64)
fn background(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_light();
    if take_pixel(group, lane) { add_sample(camera_ray(), missed(), HitPatch()); }
}
