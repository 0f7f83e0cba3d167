// The drape pass, which follows the primary pass if there are overlays. It finds the drape's colour at each
// hit, filtered to the pixel's footprint.
//
// The drape is a virtual texture. It has too many pages for a dense page table, so the table is a hash table
// of the resident pages. A hit requests any page that it lacks, so only visible pages are ever made.
//
// #import atlas: TILE_CELLS
// #import camera: pixel_width_m
// #import dispatch: begin_pass, end_pass
// #import feedback: PAGE_REQUESTS, MAX_PAGES, feedback
// #import frame: IS_OF_BLOCKS, frame
// #import gbuffer: CLOSING_RATE, DRAPE_COLOR, UNFINISHED, store, load_f32, load_hit
// #import job: job
// #import quadtree: ABSENT, tile_size, cell_size
// #import storage: node_at
// #export drape

// Texels along a page's side, including its border.
const DRAPE_SIDE: f32 = 260.0;

// In an empty entry, the slot is ABSENT.
struct PageTableEntry {
    slot: u32,
    level: i32,
    index: vec2i,
}

// An open-addressed hash table. Its length is a power of two, and it is at most half full.
@group(0) @binding(20) var<storage> page_table: array<PageTableEntry>;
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

    // Find the hit as a cell of level 0 and a fraction, measured from the outer corner of the first cell.
    let scale = cell_size(node_at(node).level);
    var within_node = hit.pos * scale + 0.5;
    var lod = drape_lod(abs(hit.distance_m), load_f32(CLOSING_RATE));
    // Each block has a single colour.
    if IS_OF_BLOCKS {
        within_node = (floor(hit.pos) + 0.5) * scale;
        lod = f32(min(node_at(node).level, frame.drape_levels.y));
    }
    let cell = node_at(node).corner + vec2i(within_node);
    let wanted_level = i32(floor(lod));

    var level = wanted_level;
    var slot = find_page_slot(level, cell);
    while slot == ABSENT && level < wanted_level + i32(job.fallback_levels) {
        level += 1;
        slot = find_page_slot(level, cell);
    }
    if slot == ABSENT || level > wanted_level {
        // Pages are requested from coarse to fine, so that the whole picture sharpens together.
        request_page(
            select(
                max(wanted_level, level - 2),
                select(wanted_level, frame.drape_levels.y, job.fallback_levels > 0u),
                slot == ABSENT,
            ),
            cell,
        );
    }
    let cells = tile_size(level);
    let within_tile = (vec2f(cell & vec2(cells - 1)) + fract(within_node)) / f32(cells);
    let uv = 0.5 + (within_tile - 0.5) * (f32(TILE_CELLS) / DRAPE_SIDE);
    let color = textureSampleLevel(pages, trilinear, uv, slot % MAX_PAGES, saturate(lod - f32(level)));
    // Storing the square root spreads the 8 bits about evenly in perceived brightness.
    store(DRAPE_COLOR, select(pack4x8unorm(vec4(sqrt(color.rgb), color.a)), 0u, slot == ABSENT));
    end_pass(slot != ABSENT, false);
}

// The fractional level whose texels match one sample's footprint. A ray that grazes the ground has a long
// footprint, which the pixel's samples divide between them.
fn drape_lod(distance_m: f32, closing_rate: f32) -> f32 {
    let samples = f32(job.sample_count);
    let length = 1.0 / max(closing_rate, 0.03) / clamp(0.5 * samples, 1.0, 8.0);
    let cells = pixel_width_m(distance_m) * frame.cells_per_m * max(length, select(1.0, 0.7, samples >= 4.0));
    return clamp(log2(cells) + 1e-3, f32(frame.drape_levels.x), f32(frame.drape_levels.y));
}

fn page_hash(level: i32, page: vec2i) -> u32 {
    return (dot(vec3u(vec3(page, level)), vec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du))) >> 16u;
}

fn page_index(level: i32, cell: vec2i) -> vec2i {
    return cell >> vec2(u32(clamp(level + 8, 0, 31)));
}

// Returns the slot of the page that covers `cell`, or ABSENT, and marks a resident page as used.
fn find_page_slot(level: i32, cell: vec2i) -> u32 {
    let wanted_index = page_index(level, cell);
    let last = arrayLength(&page_table) - 1u;
    let first = page_hash(level, wanted_index);
    var page: PageTableEntry;
    for (var probe = 0u; probe <= last; probe++) {
        page = page_table[(first + probe) & last];
        if page.slot == ABSENT || (page.level == level && all(page.index == wanted_index)) { break; }
    }
    if page.slot != ABSENT && feedback.pages_used[page.slot] == 0u { feedback.pages_used[page.slot] = 1u; }
    return page.slot;
}

// If two requests collide in the hash table, the second is dropped, and is repeated in the next round.
fn request_page(level: i32, cell: vec2i) {
    let wanted_index = page_index(level, cell);
    let request = &feedback.page_requests[page_hash(level, wanted_index) % PAGE_REQUESTS];
    if atomicExchange(&request.is_taken, 1u) == 0u {
        request.level = level;
        request.index = wanted_index;
    }
}
