// Finds the depth at a list of positions in the picture, which need not be the centres of pixels. Lines and
// labels use it to learn whether the terrain hides them. The list takes the place of the frame's pixels.
//
// #import camera: camera_ray_through
// #import dispatch: is_resuming, begin_pass, end_pass
// #import frame: frame
// #import gbuffer: DISTANCE_M, UNFINISHED, load_f32, store_hit
// #import job: CAN_PAUSE, job, pixel
// #import primary: trace_camera_ray
// #import traversal: ENTRY_MIP
// #export query_depth

// In pixels from the picture's centre.
@group(0) @binding(11) var<storage> depth_queries: array<vec2f>;

@compute @workgroup_size(64)
fn query_depth(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    var paused_at = 0.0;
    if CAN_PAUSE && is_resuming { paused_at = load_f32(DISTANCE_M); }
    let from_centre = depth_queries[(job.first_row + pixel.y) * frame.size.x + pixel.x];
    let camera = camera_ray_through(from_centre + 0.5 * vec2f(frame.size));
    let hit = trace_camera_ray(camera, paused_at, ENTRY_MIP);
    store_hit(hit);
    end_pass(hit.node != UNFINISHED, hit.node == UNFINISHED);
}
