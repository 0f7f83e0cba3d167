// The feedback buffer, through which the passes over a strip report to the host. The host reads it while
// later work runs.
//
// #import job: CAN_PAUSE
// #import quadtree: ABSENT
// #export PAGE_REQUESTS, MAX_PAGES, feedback, request_tile

const PAGE_REQUESTS = 1024u;
const MAX_PAGES = 2048u;

struct PageRequest {
    is_taken: atomic<u32>,
    level: i32,
    index: vec2i,
}

struct Feedback {
    // Nonzero if any pixel did not finish its stage.
    @size(16) is_unfinished: atomic<u32>,
    // The missing pages (tiles of the overlays' virtual texture, the drape), indexed by their hash.
    page_requests: array<PageRequest, PAGE_REQUESTS>,
    // For each slot of the drape, whether a hit read it.
    pages_used: array<u32, MAX_PAGES>,
    // A bit for each node whose tile a pixel waits for.
    tile_requests: array<atomic<u32>>,
}

@group(0) @binding(8) var<storage, read_write> feedback: Feedback;

// Does nothing if `node` is ABSENT.
fn request_tile(node: u32) {
    if CAN_PAUSE && node != ABSENT { atomicOr(&feedback.tile_requests[node / 32u], 1u << (node % 32u)); }
}
