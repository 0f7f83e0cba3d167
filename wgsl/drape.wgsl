// After the first pass, where there are overlays: the drape's colour at each hit, filtered to its pixel.
//
// The drape has too many tiles to list, so a hash table has those that are resident, and each hit asks
// for the one that it lacks. Only what is seen is ever made.

const DRAPE_SIDE: f32 = 260.0;
const WISHES = 1024u;
// No colour, since it would be brighter than its opacity allows.
const LACKING = 1u;
// In a page's slot, once a hit has read it.
const USED = 0x10000u;

// A tile. In a free page, the slot is ABSENT.
struct Page {
    slot: u32,
    level: i32,
    index: vec2i,
}

struct Wish {
    is_taken: atomic<u32>,
    level: i32,
    index: vec2i,
}

struct Ledger {
    wishes: array<Wish, WISHES>,
    // A power of two in number, and at most half full.
    pages: array<Page>,
}

@group(0) @binding(20) var<storage, read_write> ledger: Ledger;
@group(0) @binding(21) var drape: texture_2d_array<f32>;
@group(0) @binding(22) var trilinear: sampler;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_job();
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);
    let node = path_at(index).node;
    let known = mark_at(index);
    if node >= UNFINISHED || (job.round > 0u && known.color != LACKING) { return; }

    // From the corner of the first cell, as a whole and a fractional part.
    let scale = cell_size(node_at(node).level);
    var within_node = path_at(index).at * scale + 0.5;
    var detail = detail_for(abs(path_at(index).distance_m), known.closing);
    // A block is of one colour.
    if IS_OF_BLOCKS {
        within_node = (floor(path_at(index).at) + 0.5) * scale;
        detail = f32(min(node_at(node).level, frame.drape_levels.y));
    }
    let cell = node_at(node).corner + vec2i(within_node);
    let wanted = i32(floor(detail));

    var level = wanted;
    var slot = slot_of(level, cell);
    while slot == ABSENT && level < wanted + i32(job.stand_ins) {
        level += 1;
        slot = slot_of(level, cell);
    }
    if slot == ABSENT || level > wanted {
        // Stand-ins come from the coarsest down, so that all of a picture sharpens together.
        wish_for(select(max(wanted, level - 2), select(wanted, frame.drape_levels.y, job.stand_ins > 0u), slot == ABSENT), cell);
    }
    let cells = tile_size(level);
    let within_tile = (vec2f(cell & vec2(cells - 1)) + fract(within_node)) / f32(cells);
    let at = 0.5 + (within_tile - 0.5) * (f32(TILE_CELLS) / DRAPE_SIDE);
    let color = textureSampleLevel(drape, trilinear, at, slot % USED, saturate(detail - f32(level)));
    // The square root spends its bits as the eye does.
    set_mark(index, COLOR, select(pack4x8unorm(vec4(sqrt(color.rgb), color.a)), LACKING, slot == ABSENT));
}

// The level whose texels are as large as a sample, with its fraction. A pixel that grazes the ground
// is long, and its several samples share that length out.
fn detail_for(distance_m: f32, closing: f32) -> f32 {
    let samples = f32(job.sample_count);
    let length = 1.0 / max(closing, 0.03) / clamp(0.5 * samples, 1.0, 8.0);
    let cells = pixel_width_m(distance_m) * frame.cells_per_m * max(length, select(1.0, 0.7, samples >= 4.0));
    return clamp(log2(cells) + 1e-3, f32(frame.drape_levels.x), f32(frame.drape_levels.y));
}

fn hash_of(level: i32, index: vec2i) -> u32 {
    return (dot(vec3u(vec3(index, level)), vec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du))) >> 16u;
}

fn tile_over(level: i32, cell: vec2i) -> vec2i {
    return cell >> vec2(u32(min(level + 8, 31)));
}

fn slot_of(level: i32, cell: vec2i) -> u32 {
    let index = tile_over(level, cell);
    let last = arrayLength(&ledger.pages) - 1u;
    var place = hash_of(level, index) & last;
    var page = ledger.pages[place];
    while page.slot != ABSENT && (page.level != level || any(page.index != index)) {
        place = (place + 1u) & last;
        page = ledger.pages[place];
    }
    if page.slot < USED { ledger.pages[place].slot = page.slot | USED; }
    return page.slot;
}

// Of two tiles with one hash, the second is wished for again in the next round.
fn wish_for(level: i32, cell: vec2i) {
    let index = tile_over(level, cell);
    let place = hash_of(level, index) % WISHES;
    if atomicExchange(&ledger.wishes[place].is_taken, 1u) == 0u {
        ledger.wishes[place].level = level;
        ledger.wishes[place].index = index;
    }
}
