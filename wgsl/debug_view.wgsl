// The debug views. Colours are sRGB.
//
// #import air: luminance
// #import atlas: TILE_CELLS
// #import camera: pixel_width_m
// #import frame: LEVELS, OUTLINES, STEPS, SUN_VISIBILITY, frame
// #import gbuffer: Hit, UNFINISHED
// #import job: job
// #import quadtree: cell_size
// #import storage: node_at
// #export debug_color

fn debug_color(color: vec3f, hit: Hit) -> vec3f {
    if job.debug_view == STEPS { return heat_map(log2(max(hit.visibility, 4.0) / 4.0) / 8.0); }
    if hit.node >= UNFINISHED { return color; }
    let level = node_at(hit.node).level;
    switch job.debug_view {
        case LEVELS: { return level_color(level) * (0.35 + 0.9 * luminance(color)); }
        case OUTLINES: {
            let inward = min(hit.pos, f32(TILE_CELLS) - hit.pos) * cell_size(level);
            let pixel_cells = pixel_width_m(abs(hit.distance_m)) * frame.cells_per_m;
            return select(color, level_color(level), min(inward.x, inward.y) < pixel_cells);
        }
        case SUN_VISIBILITY: { return vec3(hit.visibility); }
        default: { return color; }
    }
}

// Cycles through red, yellow, green, cyan, blue and magenta.
fn level_color(level: i32) -> vec3f {
    return 0.2 + 0.8 * saturate(abs(vec3f((level + vec3(12, 16, 14)) % 6) - 3.0) - 1.0);
}

// From black through red and yellow to white.
fn heat_map(share: f32) -> vec3f {
    return saturate(3.0 * share - vec3(0.0, 1.0, 2.0));
}
