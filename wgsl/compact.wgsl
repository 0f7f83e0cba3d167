// Stream compaction: lists the pixels that have work left, so that later dispatches skip the others. In round
// 0, those are the pixels that take the job's sample. In later rounds, they are the pixels with stages
// left to do, and `job.stage` holds the number of stages.
//
// #import dispatch: z_order, pixel_index, is_in_strip
// #import frame: frame_uniform, frame
// #import gbuffer: SAMPLE_COUNT, WORK_LIST, STAGE, load_at, store_at
// #import job: job_buffer, job
// #export compact

// The fields of `work_list_size` in `dispatch.wgsl`, for writing. The host clears them first.
struct WorkListSize {
    groups: atomic<u32>,
    groups_y: u32,
    groups_z: u32,
    pixels: atomic<u32>,
}

@group(0) @binding(7) var<storage, read_write> new_work_list_size: WorkListSize;

// An invocation lists 8 x 4 pixels together, so that neighbours in the picture stay neighbours in the list.
@compute @workgroup_size(8, 8)
fn compact(@builtin(global_invocation_id) invocation: vec3u) {
    frame = frame_uniform;
    job = job_buffer;
    let corner = invocation.xy * vec2(8u, 4u);
    if !is_in_strip(corner) { return; }

    var has_work = 0u;
    for (var lane = 0u; lane < 32u; lane++) {
        let coords = min(corner + z_order(lane), vec2(frame.size.x, job.rows) - 1u);
        let word = load_at(pixel_index(coords), select(STAGE, SAMPLE_COUNT, job.round == 0u));
        let needs_work = select((word >> 1u) < job.stage, (word > job.sample_index), job.round == 0u);
        has_work |= u32(needs_work & is_in_strip(corner + z_order(lane))) << lane;
    }
    if all(invocation.xy == vec2(0u)) {
        new_work_list_size.groups_y = 1u;
        new_work_list_size.groups_z = 1u;
    }
    if has_work == 0u { return; }

    let count = countOneBits(has_work);
    let first = atomicAdd(&new_work_list_size.pixels, count);
    atomicMax(&new_work_list_size.groups, (first + count + 63u) / 64u);
    for (var item = first; item < first + count; item++) {
        let coords = corner + z_order(firstTrailingBit(has_work));
        store_at(item, WORK_LIST, coords.x | (coords.y << 16u));
        has_work &= has_work - 1u;
    }
}
