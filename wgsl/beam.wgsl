// Before the fused pass: how far all camera rays of each 8 x 8 pixels surely run clear, so that they start there.
// It is for a pinhole camera alone.
//
// Here t is the depth along the camera's axis. At each t the beam's rays lie in a rectangle on the grid, and a square
// that is no narrower than that holds one of the rectangle's corners if it holds any of the rays. So four rays along
// those corners, each as low as the beam's lowest, meet every square that matters, if they keep to such squares.

// Half a beam's side in pixels, with room for rounding.
const BEAM_RADIUS = 4.1;
// A beam that has come over this many nodes goes no farther.
const MOST_BEAM_SEGMENTS = 64u;
// The low bits of a beam's depth hold the mip at which it stopped.
const MIP_BITS = 15u;

var<workgroup> corner_depths: array<u32, 64>;

// A workgroup takes 4 x 4 beams.
@compute @workgroup_size(64)
fn beams(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    frame = given_frame;
    job = given_job;
    let beam = 4u * group.yx + z_order(lane / 4u);
    let place = trace_corner(beam, 2.0 * vec2f(z_order(lane % 4u)) - 1.0);
    corner_depths[lane] = (bitcast<u32>(max(0.9999 * place.t, 0.0)) & 0x7fffffffu & ~MIP_BITS) | u32(place.mip);
    workgroupBarrier();
    if lane % 4u == 0u && is_in_strip(8u * beam) {
        let nearest = min(min(corner_depths[lane], corner_depths[lane + 1u]), min(corner_depths[lane + 2u], corner_depths[lane + 3u]));
        store_at(index_of(beam), BEAM, nearest);
    }
}

// Where this pixel's ray starts, and at which mip.
fn start_in_beam(camera: CameraRay) -> Place {
    let bits = load_at(index_of(pixel / 8u), BEAM);
    return Place(bitcast<f32>(bits & ~MIP_BITS) / dot(camera.direction, frame.forward), vec2(0), i32(bits & MIP_BITS));
}

// `side` is -1 or 1 for each axis of the grid.
fn trace_corner(beam: vec2u, side: vec2f) -> Place {
    let from_centre = vec2f(8u * beam + vec2(4u, 4u + job.first_row)) - 0.5 * vec2f(frame.size);
    let middle = frame.forward + frame.right * from_centre.x + frame.down * from_centre.y;
    let basis = mat2x2(frame.eye_basis.xy, frame.eye_basis.zw);
    let spread = BEAM_RADIUS * (abs(basis * frame.right.xy) + abs(basis * frame.down.xy));
    let slope = (middle.z - BEAM_RADIUS * (abs(frame.right.z) + abs(frame.down.z))) / frame.exaggeration;
    let least_level = max(length(middle.xy) - 2.0 * BEAM_RADIUS * frame.pixel_rad, 0.0);
    let velocity = basis * middle.xy + side * spread;
    launch(true, frame.eye_anchor, frame.eye_offset, velocity, frame.eye_height_m, slope, frame.bend * least_level * least_level);
    // From this corner to the opposite one, in mirrored cells for each unit of t.
    let across = 2.0 * spread * select(-side, side, ray.mirrored);
    let t_per_cell = 0.5 / max(max(spread.x, spread.y), 1e-20);

    let root_size = tile_size(frame.root_level);
    let span = span_over(vec2(root_size));
    let widest_t = f32(root_size) * t_per_cell;
    var reached = root().corner;
    var place = Place(min(span.x, widest_t), vec2(0), ENTRY_MIP);
    for (var count = 0u; count < MOST_BEAM_SEGMENTS && place.t < widest_t; count++) {
        if place.t >= span.y { return Place(widest_t, vec2(0), ENTRY_MIP); }
        let segment = descend(root(), place.t, reached);
        let size = tile_size(segment.branch.level);
        place.t = max(place.t, min(segment.entry, f32(size) * t_per_cell));
        if place.t < segment.entry { break; }
        if segment.entry < segment.exit {
            place = beam_across_tile(segment, across);
            if room_left(place, segment.exit) >= 0 { break; }
            place = Place(segment.exit, vec2(0), ENTRY_MIP);
        }
        let far = segment.branch.corner + size;
        reached = select(reached, far, first_crossed(crossings(far)));
    }
    return place;
}

// It stops in the tile where a square that it does not clear has no children as wide as the beam.
fn beam_across_tile(segment: Segment, grid_across: vec2f) -> Place {
    let local = in_tile(segment.branch);
    let scale = scale_of(segment.slot);
    let across = grid_across * cell_size(-segment.branch.level);
    let t_per_cell = 1.0 / max(max(abs(across.x), abs(across.y)), 1e-20);
    var place = Place(segment.entry, cell_at(local, segment.entry, vec2(0), vec2(TILE_CELLS - 1)), TOP_MIP - 1);
    loop {
        let square = square_at(segment.slot, scale, local, place, segment.exit);
        // How much higher the plane is under the beam's worst ray, for each unit of t.
        let rise = dot(max(square.tilt_m * across, vec2(0.0)), vec2(1.0));
        let over_m = square.over_m - rise * place.t;
        let clear_until = select(select(place.t, place.t + time_over(over_m, square.closing + rise), over_m > 0.0), FAR, square.is_hole);
        let widest_t = f32(1 << u32(place.mip)) * t_per_cell;
        let t = max(place.t, min(min(clear_until, widest_t), square.exit));
        let is_clear = min(clear_until, widest_t) > square.exit;
        let cell = select(cell_at(local, t, place.cell, square.last), square.last + 1, square.crossed & vec2(is_clear));
        place = Place(t, cell, place.mip + select(-1, 1, is_clear));
        if place.mip == 0 || (!is_clear && 0.5 * widest_t <= t) || room_left(place, segment.exit) < 0 { break; }
    }
    return Place(place.t, place.cell, max(place.mip, 1));
}
