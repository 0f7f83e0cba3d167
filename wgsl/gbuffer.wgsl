// The G-buffer, in which the passes over a strip leave their results for each other. Each field is one or
// more *channels*, which are arrays with one word per pixel. A frame allocates channels only up to the last
// that it uses, so the rarely used ones come last.
//
// #import frame: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, IS_SLAB
// #import job: job, index
// #import storage: gbuffer_word, set_gbuffer_word
// #export DISTANCE_M, BEAM, VISIBILITY, FILM, FIRST_COLOR, SAMPLE_COUNT, WORK_LIST, CLOSING_RATE, DRAPE_COLOR
// #export STAGE, PAUSED_RAY, Hit, SKY, UNFINISHED, GROUND, TOP, SIDE, UNDERSIDE, load_at, store_at, load
// #export store, load_f32, store_f32, load_pair, store_pair, miss, load_hit, store_hit, is_water_hit, is_miss
// #export WALL, FLOOR, is_wall_hit, is_floor_hit

// The index of each field's channel. `Hit` explains the fields of the hit record.
const DISTANCE_M = 0u;
// The fused pass stores no hits, so this channel holds one word per beam instead.
const BEAM = DISTANCE_M;
const NODE = 1u;
// Two channels.
const POSITION = 2u;
const VISIBILITY = 4u;
// Four channels: the sum of the samples' radiance and of their coverage.
const FILM = 5u;
// For adaptive sampling: the colour of the pixel's first sample, and its total number of samples.
const FIRST_COLOR = 9u;
const SAMPLE_COUNT = 10u;
// The packed coordinates of the pixels that a dispatch covers, if it does not cover the whole strip.
const WORK_LIST = 11u;
const FACE = 12u;
const ABOVE_PATCH_M = 13u;
// A hit on a wall has no use for that channel, and keeps the wall's normal there.
const OUTWARD = ABOVE_PATCH_M;
// How fast the ray approached the ground at its hit, in height per metre along the ray.
const CLOSING_RATE = 14u;
const DRAPE_COLOR = 15u;
// Twice the stage that the pixel waits for, plus 1 if its ray paused within that stage.
const STAGE = 16u;
// Eight channels: the state that `save_paused_ray` stores.
const PAUSED_RAY = 17u;

// The hit record of one sample.
struct Hit {
    // The distance to the hit, or as far as a paused camera ray has come. A negated distance marks a hit on
    // water, and the other fields then describe the ground under the water.
    distance_m: f32,
    // The node that was hit, or SKY or UNFINISHED.
    node: u32,
    // The position in the node's own cells. It is strictly inside a patch.
    pos: vec2f,
    visibility: f32,
    // With objects, blocks or a slab: the face that was hit, and the hit's height above the patch.
    face: u32,
    above_patch_m: f32,
    // For a WALL, its unit normal on the grid, packed by `pack2x16snorm`.
    outward: u32,
}

const SKY = 0xffffffffu;
const UNFINISHED = 0xfffffffeu;

// The values of `Hit.face`.
const GROUND = 0u;
// The faces of a prism. A block has sides too, which are below its patch.
const TOP = 1u;
const SIDE = 2u;
const UNDERSIDE = 3u;
// A slab's wall, and the floor under it. The floor is no terrain, so a hit on it also counts as a miss.
const WALL = 4u;
const FLOOR = 5u;

fn load_at(element: u32, field: u32) -> u32 {
    return gbuffer_word(field * job.channel_words + element);
}

fn store_at(element: u32, field: u32, bits: u32) {
    set_gbuffer_word(field * job.channel_words + element, bits);
}

// The functions below access this invocation's own pixel.
fn load(field: u32) -> u32 {
    return load_at(index, field);
}

fn store(field: u32, bits: u32) {
    store_at(index, field, bits);
}

fn load_f32(field: u32) -> f32 {
    return bitcast<f32>(load(field));
}

fn store_f32(field: u32, value: f32) {
    store(field, bitcast<u32>(value));
}

fn load_pair(field: u32) -> vec2f {
    return vec2(load_f32(field), load_f32(field + 1u));
}

fn store_pair(field: u32, pair: vec2f) {
    store_f32(field, pair.x);
    store_f32(field + 1u, pair.y);
}

fn miss() -> Hit {
    return Hit(0.0, SKY, vec2(0.0), 0.0, GROUND, 0.0, 0u);
}

// The compiler drops the loads of fields that the caller does not use.
fn load_hit() -> Hit {
    var hit =
        Hit(load_f32(DISTANCE_M), load(NODE), load_pair(POSITION), load_f32(VISIBILITY), GROUND, 0.0, 0u);
    if HAS_OBJECTS || IS_OF_BLOCKS || IS_SLAB {
        hit.face = load(FACE);
        hit.above_patch_m = select(load_f32(ABOVE_PATCH_M), 0.0, is_wall_hit(hit));
    }
    if IS_SLAB { hit.outward = load(OUTWARD); }
    return hit;
}

// Stores every field but the visibility.
fn store_hit(hit: Hit) {
    store_f32(DISTANCE_M, hit.distance_m);
    store(NODE, hit.node);
    store_pair(POSITION, hit.pos);
    if HAS_OBJECTS || IS_OF_BLOCKS || IS_SLAB {
        store(FACE, hit.face);
        store_f32(ABOVE_PATCH_M, hit.above_patch_m);
    }
    if is_wall_hit(hit) { store(OUTWARD, hit.outward); }
}

fn is_wall_hit(hit: Hit) -> bool {
    return IS_SLAB && hit.face == WALL;
}

fn is_floor_hit(hit: Hit) -> bool {
    return IS_SLAB && hit.face == FLOOR;
}

fn is_water_hit(hit: Hit) -> bool {
    return HAS_WATER && hit.distance_m < 0.0;
}

// Whether the ray hit neither ground nor water.
fn is_miss(hit: Hit) -> bool {
    return hit.node >= UNFINISHED && !is_water_hit(hit);
}
