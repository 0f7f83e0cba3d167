// What the passes leave for each other.
//
// These arrays are laid along the rows of textures, a word to a texel. Mesa 22 reads a storage buffer
// lane by lane with a stall for each, and a texture in one instruction.

// What is known of one sample, filled in pass by pass.
struct Path {
    // To the hit, or as far as a paused primary ray came. It is negated where that is water, and the
    // rest then tells of the ground under it.
    distance_m: f32,
    // The node that was hit, or SKY or UNFINISHED.
    node: u32,
    // The hit in the node's own cells, strictly inside its patch.
    at: vec2f,
    visibility: f32,
    // How far a later pass has come with it: DONE, UNSTARTED, or the t of a paused shadow ray.
    paused_t: f32,
}

// What more is known of a path, where there is a drape, or objects, or blocks.
struct Mark {
    // How fast its ray closed on the ground, and then the drape's colour there.
    closing: f32,
    color: u32,
    // What it hit, and how far over the patch.
    face: u32,
    lift_m: f32,
}

const GROUND = 0u;
// Of a column. A block has sides too, which are under its patch.
const TOP = 1u;
const SIDE = 2u;
const UNDERSIDE = 3u;

const SKY = 0xffffffffu;
const UNFINISHED = 0xfffffffeu;
const DONE = -1.0;
const UNSTARTED = -2.0;

const ROW_WORDS = 8192u;

@group(0) @binding(3) var paths: texture_storage_2d<r32uint, read_write>;
@group(0) @binding(9) var marks: texture_storage_2d<r32uint, read_write>;

fn texel_of(word: u32) -> vec2u {
    return vec2(word % ROW_WORDS, word / ROW_WORDS);
}

const PATH_WORDS = 6u;
const DISTANCE_M = 0u;
const NODE = 1u;
const AT = 2u;
const SUNLIT = 4u;
const PAUSED_T = 5u;

fn path_word(index: u32, field: u32) -> u32 {
    return textureLoad(paths, texel_of(index * PATH_WORDS + field)).r;
}

// Fields that go unused are not read.
fn path_at(index: u32) -> Path {
    return Path(
        bitcast<f32>(path_word(index, DISTANCE_M)),
        path_word(index, NODE),
        bitcast<vec2f>(vec2(path_word(index, AT), path_word(index, AT + 1u))),
        bitcast<f32>(path_word(index, SUNLIT)),
        bitcast<f32>(path_word(index, PAUSED_T)),
    );
}

fn set_path(index: u32, field: u32, value: f32) {
    textureStore(paths, texel_of(index * PATH_WORDS + field), vec4(bitcast<u32>(value)));
}

fn set_hit(index: u32, node: u32, at: vec2f) {
    textureStore(paths, texel_of(index * PATH_WORDS + NODE), vec4(node));
    set_path(index, AT, at.x);
    set_path(index, AT + 1u, at.y);
}

const MARK_WORDS = 4u;
const CLOSING = 0u;
const COLOR = 1u;
const FACE = 2u;
const LIFT_M = 3u;

fn mark_word(index: u32, field: u32) -> u32 {
    return textureLoad(marks, texel_of(index * MARK_WORDS + field)).r;
}

fn mark_at(index: u32) -> Mark {
    return Mark(
        bitcast<f32>(mark_word(index, CLOSING)),
        mark_word(index, COLOR),
        mark_word(index, FACE),
        bitcast<f32>(mark_word(index, LIFT_M)),
    );
}

fn mark_of(index: u32) -> Mark {
    if HAS_OBJECTS || IS_OF_BLOCKS { return mark_at(index); }
    return Mark();
}

fn set_mark(index: u32, field: u32, bits: u32) {
    textureStore(marks, texel_of(index * MARK_WORDS + field), vec4(bits));
}
