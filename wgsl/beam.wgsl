// Beam tracing, which runs before the fused pass. A beam contains all camera rays of 8 x 8 pixels. This pass
// finds a depth up to which the whole beam is certain to miss the terrain, so that its rays can start there.
// It works only for a pinhole camera.
//
// Here t is the depth along the camera's axis. At each t, the beam's rays lie within a rectangle on the grid.
// If a square at least as wide as that rectangle contains any of the rays, it also contains a corner of the
// rectangle. So it is enough to trace four rays along those corners, each as low as the beam's lowest ray,
// provided that they test only squares that wide.
//
// #import atlas: TILE_CELLS, TOP_MIP, plane_quantization
// #import camera: CameraRay
// #import dispatch: z_order, pixel_index, is_in_strip
// #import frame: frame_uniform, frame
// #import gbuffer: BEAM, load_at, store_at
// #import job: job_buffer, job, pixel
// #import patch: FAR
// #import quadtree: tile_size, cell_size
// #import ray: ray, init_ray, time_above_plane, crossings, t_range_over_grid
// #import traversal: Segment, TileCursor, ENTRY_MIP, root_node, first_axis_crossed, find_segment
// #import traversal: to_tile_space, cell_at, remaining_sign, square_crossing
// #export beams, beam_start

// A beam stops after crossing this many nodes.
const MAX_BEAM_SEGMENTS = 64u;
// The low bits of a beam's depth hold the mip at which it stopped.
const MIP_MASK = 15u;

var<workgroup> corner_depths: array<u32, 64>;

// A workgroup traces 4 x 4 beams, with one invocation for each corner.
@compute @workgroup_size(64)
fn beams(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    frame = frame_uniform;
    job = job_buffer;
    let beam = 4u * group.yx + z_order(lane / 4u);
    let cursor = trace_beam_corner(beam, 2.0 * vec2f(z_order(lane % 4u)) - 1.0);
    corner_depths[lane] =
        (bitcast<u32>(max(0.9999 * cursor.t, 0.0)) & 0x7fffffffu & ~MIP_MASK) | u32(cursor.mip);
    workgroupBarrier();
    if lane % 4u == 0u && is_in_strip(8u * beam) {
        let nearest = min(
            min(corner_depths[lane], corner_depths[lane + 1u]),
            min(corner_depths[lane + 2u], corner_depths[lane + 3u]),
        );
        store_at(pixel_index(beam), BEAM, nearest);
    }
}

// The distance and the mip at which this pixel's ray can start.
fn beam_start(camera: CameraRay) -> TileCursor {
    let bits = load_at(pixel_index(pixel / 8u), BEAM);
    return TileCursor(
        bitcast<f32>(bits & ~MIP_MASK) / dot(camera.direction, frame.forward), vec2(0), i32(bits & MIP_MASK),
    );
}

// Returns how far one corner ray of a beam is clear. `side` picks the corner, with -1 or 1 for each axis of
// the grid.
fn trace_beam_corner(beam: vec2u, side: vec2f) -> TileCursor {
    let from_centre = vec2f(8u * beam + vec2(4u, 4u + job.first_row)) - 0.5 * vec2f(frame.size);
    let middle = frame.forward + frame.right * from_centre.x + frame.down * from_centre.y;
    // Half of the beam's side in pixels, with a margin for rounding.
    let radius = 3.6 + job.max_jitter;
    let basis = mat2x2(frame.eye_basis.xy, frame.eye_basis.zw);
    let spread = radius * (abs(basis * frame.right.xy) + abs(basis * frame.down.xy));
    let slope = (middle.z - radius * (abs(frame.right.z) + abs(frame.down.z))) / frame.exaggeration;
    let min_horizontal = max(length(middle.xy) - 2.0 * radius * frame.pixel_rad, 0.0);
    let velocity = basis * middle.xy + side * spread;
    init_ray(
        true,
        frame.eye_anchor,
        frame.eye_offset,
        velocity,
        frame.eye_height_m,
        slope,
        frame.bend * min_horizontal * min_horizontal,
    );
    // The vector from this corner to the opposite one, in mirrored cells per unit of t.
    let diagonal = 2.0 * spread * select(-side, side, ray.mirrored);
    let t_per_cell = 0.5 / max(max(spread.x, spread.y), 1e-20);

    let root_size = tile_size(frame.root_level);
    let t_range = t_range_over_grid(vec2(root_size));
    // Beyond this depth, the beam is too wide to be tested against the root.
    let max_fit_t = f32(root_size) * t_per_cell;
    var reached = root_node().corner;
    var cursor = TileCursor(min(t_range.x, max_fit_t), vec2(0), ENTRY_MIP);
    for (var count = 0u; count < MAX_BEAM_SEGMENTS && cursor.t < max_fit_t; count++) {
        if cursor.t >= t_range.y { return TileCursor(max_fit_t, vec2(0), ENTRY_MIP); }
        let segment = find_segment(root_node(), cursor.t, reached);
        let size = tile_size(segment.node.level);
        cursor.t = max(cursor.t, min(segment.entry, f32(size) * t_per_cell));
        if cursor.t < segment.entry { break; }
        if segment.entry < segment.exit {
            cursor = traverse_tile_with_beam(segment, diagonal);
            if remaining_sign(cursor, segment.exit) >= 0 { break; }
            cursor = TileCursor(segment.exit, vec2(0), ENTRY_MIP);
        }
        let far_corner = segment.node.corner + size;
        reached = select(reached, far_corner, first_axis_crossed(crossings(far_corner)));
    }
    return cursor;
}

// Advances a corner ray through one tile. It stops at a square that it does not clear, if the squares of the
// next finer mip are narrower than the beam.
fn traverse_tile_with_beam(segment: Segment, grid_diagonal: vec2f) -> TileCursor {
    let tile_ray = to_tile_space(segment.node);
    let quantization = plane_quantization(segment.slot);
    let diagonal = grid_diagonal * cell_size(-segment.node.level);
    let t_per_cell = 1.0 / max(max(abs(diagonal.x), abs(diagonal.y)), 1e-20);
    var cursor = TileCursor(
        segment.entry, cell_at(tile_ray, segment.entry, vec2(0), vec2(TILE_CELLS - 1)), TOP_MIP - 1,
    );
    loop {
        let square = square_crossing(segment.slot, quantization, tile_ray, cursor, segment.exit);
        // How much higher the plane is under the beam's worst ray than under this one, per unit of t.
        let rise = dot(max(square.gradient_m * diagonal, vec2(0.0)), vec2(1.0));
        let clearance_m = square.clearance_m - rise * cursor.t;
        let clear_until = select(
            select(
                cursor.t,
                cursor.t + time_above_plane(clearance_m, square.closing_rate + rise),
                clearance_m > 0.0,
            ),
            FAR,
            square.is_hole,
        );
        let max_fit_t = f32(1 << u32(cursor.mip)) * t_per_cell;
        let t = max(cursor.t, min(min(clear_until, max_fit_t), square.exit));
        let is_clear = min(clear_until, max_fit_t) > square.exit;
        let cell = select(
            cell_at(tile_ray, t, cursor.cell, square.last), square.last + 1, square.crossed & vec2(is_clear),
        );
        cursor = TileCursor(t, cell, cursor.mip + select(-1, 1, is_clear));
        if cursor.mip == 0 || (!is_clear && 0.5 * max_fit_t <= t)
            || remaining_sign(cursor, segment.exit) < 0 {
            break;
        }
    }
    return TileCursor(cursor.t, cursor.cell, max(cursor.mip, 1));
}
