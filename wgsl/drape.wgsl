// After the primary pass, where there are overlays: the drape's colour at each hit, filtered to its pixel.
//
// The drape is a virtual texture. It has too many pages to list, so the page table is a hash table of those that
// are resident, and each hit requests the one that it lacks. Only what is seen is ever made.

const DRAPE_SIDE: f32 = 260.0;

// In a free entry, the slot is ABSENT.
struct Page {
    slot: u32,
    level: i32,
    index: vec2i,
}

// A power of two in length, and at most half full.
@group(0) @binding(20) var<storage> page_table: array<Page>;
@group(0) @binding(21) var pages: texture_2d_array<f32>;
@group(0) @binding(22) var trilinear: sampler;

@compute @workgroup_size(64)
fn drape(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    if !begin_pass(group, lane) { return; }
    let hit = load_hit();
    let node = hit.node;
    if node >= UNFINISHED {
        end_pass(true, false);
        return;
    }

    // From the corner of the first cell, as a whole and a fractional part.
    let scale = cell_size(node_at(node).level);
    var within_node = hit.at * scale + 0.5;
    var detail = detail_for(abs(hit.distance_m), load_f32(CLOSING));
    // A block is of one colour.
    if IS_OF_BLOCKS {
        within_node = (floor(hit.at) + 0.5) * scale;
        detail = f32(min(node_at(node).level, frame.drape_levels.y));
    }
    let cell = node_at(node).corner + vec2i(within_node);
    let wanted = i32(floor(detail));

    var level = wanted;
    var slot = slot_of(level, cell);
    while slot == ABSENT && level < wanted + i32(job.fallback_levels) {
        level += 1;
        slot = slot_of(level, cell);
    }
    if slot == ABSENT || level > wanted {
        // Pages come from the coarsest down, so that all of a picture sharpens together.
        request_page(select(max(wanted, level - 2), select(wanted, frame.drape_levels.y, job.fallback_levels > 0u), slot == ABSENT), cell);
    }
    let cells = tile_size(level);
    let within_tile = (vec2f(cell & vec2(cells - 1)) + fract(within_node)) / f32(cells);
    let at = 0.5 + (within_tile - 0.5) * (f32(TILE_CELLS) / DRAPE_SIDE);
    let color = textureSampleLevel(pages, trilinear, at, slot % MOST_PAGES, saturate(detail - f32(level)));
    // The square root spends its bits as the eye does.
    store(DRAPE_COLOR, select(pack4x8unorm(vec4(sqrt(color.rgb), color.a)), 0u, slot == ABSENT));
    end_pass(slot != ABSENT, false);
}

// The level whose texels are as large as a sample, with its fraction. A pixel that grazes the ground
// is long, and its several samples share that length out.
fn detail_for(distance_m: f32, closing: f32) -> f32 {
    let samples = f32(job.sample_count);
    let length = 1.0 / max(closing, 0.03) / clamp(0.5 * samples, 1.0, 8.0);
    let cells = pixel_width_m(distance_m) * frame.cells_per_m * max(length, select(1.0, 0.7, samples >= 4.0));
    return clamp(log2(cells) + 1e-3, f32(frame.drape_levels.x), f32(frame.drape_levels.y));
}

fn hash_of(level: i32, page: vec2i) -> u32 {
    return (dot(vec3u(vec3(page, level)), vec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du))) >> 16u;
}

fn page_over(level: i32, cell: vec2i) -> vec2i {
    return cell >> vec2(u32(clamp(level + 8, 0, 31)));
}

fn slot_of(level: i32, cell: vec2i) -> u32 {
    let wanted = page_over(level, cell);
    let last = arrayLength(&page_table) - 1u;
    let first = hash_of(level, wanted);
    var page: Page;
    for (var probe = 0u; probe <= last; probe++) {
        page = page_table[(first + probe) & last];
        if page.slot == ABSENT || (page.level == level && all(page.index == wanted)) { break; }
    }
    if page.slot != ABSENT && feedback.pages_used[page.slot] == 0u { feedback.pages_used[page.slot] = 1u; }
    return page.slot;
}

// Of two pages with one hash, the second is requested again in the next round.
fn request_page(level: i32, cell: vec2i) {
    let wanted = page_over(level, cell);
    let request = &feedback.page_requests[hash_of(level, wanted) % PAGE_REQUESTS];
    if atomicExchange(&request.is_taken, 1u) == 0u {
        request.level = level;
        request.index = wanted;
    }
}
