// The tiles on the device. A slot holds one tile's maximum mipmap and then its samples, and the
// slots lie end to end over pages, since one binding is too small for a large terrain.

const TILE_CELLS = 256;
// A tile's own samples, and an apron of one all round.
const TILE_SIDE = 259;
// Mip m has the highest sample of each block of 2^m x 2^m patches. Mips 8 down to 1 are stored.
const TOP_MIP = 8u;
const MAXIMA_WORDS = 0x5555;
// Finite, because WGSL may assume that there are no NaNs.
const NO_DATA = -1e30;

// Fixed when the pipeline is made, so that one page costs no branch.
override PAGES: u32 = 1u;
override PAGE_WORDS: u32 = 0u;

@group(0) @binding(4) var<storage> page0: array<f32>;
@group(0) @binding(5) var<storage> page1: array<f32>;
@group(0) @binding(6) var<storage> page2: array<f32>;
@group(0) @binding(7) var<storage> page3: array<f32>;

fn atlas(address: i32) -> f32 {
    let word = u32(address);
    if PAGES > 3u && word >= 3u * PAGE_WORDS { return page3[word - 3u * PAGE_WORDS]; }
    if PAGES > 2u && word >= 2u * PAGE_WORDS { return page2[word - 2u * PAGE_WORDS]; }
    if PAGES > 1u && word >= PAGE_WORDS { return page1[word - PAGE_WORDS]; }
    return page0[word];
}

fn has_data(height_m: f32) -> bool {
    return height_m > 0.5 * NO_DATA;
}

fn is_whole(corners: vec4f) -> bool {
    return has_data(min(min(corners.x, corners.y), min(corners.z, corners.w)));
}

// `at` runs from -1 to 257.
fn sample_address(slot: i32, at: vec2i) -> i32 {
    return slot + MAXIMA_WORDS + (at.y + 1) * TILE_SIDE + at.x + 1;
}

// The top of the block that holds `cell`. A block of holes has NO_DATA.
fn block_top(slot: i32, cell: vec2i, mip: u32) -> f32 {
    let block = cell >> vec2(mip);
    let coarser_words = MAXIMA_WORDS >> (2u * mip);
    return atlas(slot + coarser_words + (block.y << (TOP_MIP - mip)) + block.x);
}
