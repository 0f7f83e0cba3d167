// What the passes over a strip tell the host, which reads it while later work runs.

const PAGE_REQUESTS = 1024u;
const MOST_PAGES = 2048u;

struct PageRequest {
    is_taken: atomic<u32>,
    level: i32,
    index: vec2i,
}

struct Feedback {
    @size(16) is_unfinished: atomic<u32>,
    // Pages of the drape, by their hash.
    page_requests: array<PageRequest, PAGE_REQUESTS>,
    // For each slot of the drape, whether a hit read it.
    pages_used: array<u32, MOST_PAGES>,
    // A bit for each node whose tile a pixel waits for.
    tile_requests: array<atomic<u32>>,
}

@group(0) @binding(8) var<storage, read_write> feedback: Feedback;

// It passes over ABSENT.
fn request_tile(node: u32) {
    if CAN_PAUSE && node != ABSENT { atomicOr(&feedback.tile_requests[node / 32u], 1u << (node % 32u)); }
}
