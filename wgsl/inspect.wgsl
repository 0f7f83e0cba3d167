// The debug views. Colours are sRGB.

fn inspected(color: vec3f, hit: Hit) -> vec3f {
    if job.inspection == STEPS { return heat(log2(max(hit.visibility, 4.0) / 4.0) / 8.0); }
    if hit.node >= UNFINISHED { return color; }
    let level = node_at(hit.node).level;
    switch job.inspection {
        case LEVELS: { return hue_of(level) * (0.35 + 0.9 * luminance(color)); }
        case OUTLINES: {
            let inward = min(hit.at, f32(TILE_CELLS) - hit.at) * cell_size(level);
            let pixel_cells = pixel_width_m(abs(hit.distance_m)) * frame.cells_per_m;
            return select(color, hue_of(level), min(inward.x, inward.y) < pixel_cells);
        }
        case SUN_VISIBILITY: { return vec3(hit.visibility); }
        default: { return color; }
    }
}

// Red, yellow, green, cyan, blue, magenta, and round again.
fn hue_of(level: i32) -> vec3f {
    return 0.2 + 0.8 * saturate(abs(vec3f((level + vec3(12, 16, 14)) % 6) - 3.0) - 1.0);
}

// From black through red and yellow to white.
fn heat(share: f32) -> vec3f {
    return saturate(3.0 * share - vec3(0.0, 1.0, 2.0));
}
