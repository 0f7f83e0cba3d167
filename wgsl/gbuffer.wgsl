// The G-buffer: what the passes over a strip leave for each other. It has a plane of words for each field.
// A frame has only as many planes as it uses, so those that are used least come last.

const DISTANCE_M = 0u;
// The fused pass stores no hits, and has a word for each beam there instead.
const BEAM = DISTANCE_M;
const NODE = 1u;
// Two planes.
const AT = 2u;
const VISIBILITY = 4u;
// Four planes: the sum of the samples' radiance and of their coverage.
const FILM = 5u;
// For adaptive sampling: the colour of the first sample, and how many the pixel gets in all.
const FIRST_COLOR = 9u;
const SAMPLE_COUNT = 10u;
// The pixels that a dispatch is for, where that is not all of them.
const WORK_LIST = 11u;
const FACE = 12u;
const LIFT_M = 13u;
// How fast the ray closed on the ground.
const CLOSING = 14u;
const DRAPE_COLOR = 15u;
// Twice the stage that the pixel waits for, plus 1 if its ray paused within that stage.
const STAGE = 16u;
// Eight planes.
const PAUSED_RAY = 17u;

// The hit record of one sample.
struct Hit {
    // To the hit, or as far as a paused primary ray came. It is negated where that is water, and the
    // rest then tells of the ground under it.
    distance_m: f32,
    // The node that was hit, or SKY or UNFINISHED.
    node: u32,
    // In the node's own cells, strictly inside its patch.
    at: vec2f,
    visibility: f32,
    // Among objects or blocks: what was hit, and how far over the patch.
    face: u32,
    lift_m: f32,
}

const SKY = 0xffffffffu;
const UNFINISHED = 0xfffffffeu;

const GROUND = 0u;
// Of a column. A block has sides too, which are under its patch.
const TOP = 1u;
const SIDE = 2u;
const UNDERSIDE = 3u;

fn load_at(place: u32, field: u32) -> u32 {
    return gbuffer_word(field * job.plane_words + place);
}

fn store_at(place: u32, field: u32, bits: u32) {
    set_gbuffer_word(field * job.plane_words + place, bits);
}

// The rest are for this invocation's own pixel.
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

fn missed() -> Hit {
    return Hit(0.0, SKY, vec2(0.0), 0.0, GROUND, 0.0);
}

// Fields that go unused are not read.
fn load_hit() -> Hit {
    var hit = Hit(load_f32(DISTANCE_M), load(NODE), load_pair(AT), load_f32(VISIBILITY), GROUND, 0.0);
    if HAS_OBJECTS || IS_OF_BLOCKS {
        hit.face = load(FACE);
        hit.lift_m = load_f32(LIFT_M);
    }
    return hit;
}

// All but the visibility.
fn store_hit(hit: Hit) {
    store_f32(DISTANCE_M, hit.distance_m);
    store(NODE, hit.node);
    store_pair(AT, hit.at);
    if HAS_OBJECTS || IS_OF_BLOCKS {
        store(FACE, hit.face);
        store_f32(LIFT_M, hit.lift_m);
    }
}

fn is_wet(hit: Hit) -> bool {
    return HAS_WATER && hit.distance_m < 0.0;
}

// Whether it met neither ground nor water.
fn is_miss(hit: Hit) -> bool {
    return hit.node >= UNFINISHED && !is_wet(hit);
}
