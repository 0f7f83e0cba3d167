// The storage in which ambient light is traced.
//
// A *brick* is a square of one level of the pyramid, with a border. It holds the ground's heights, and for
// each bounce the light that arrives at each sample and the light that leaves it. A brick's ancestors cover
// ever more of the ground around it, ever more coarsely. They form a stack, with one array layer for each.
//
// #import frame: HAS_OBJECTS, frame_uniform, frame
// #export SCAN_CELLS, HEIGHTS, PAINT, ambient_image, radiosity_image, brick, assign_texel, brick_word
// #export brick_words, set_brick_word, on_parent, foliage_at

// The parameters of one dispatch over a brick.
struct BrickJob {
    // The first texel to work on, and one past the last.
    first: vec2i,
    end: vec2i,
    // The low bits of the brick's column and row on its level.
    index: vec2u,
    // The point of the grid at texel 0.
    origin: vec2f,
    // The brick's array layer. Its parent has the one before, and layer 0 has no parent.
    depth: u32,
    level: i32,
    // The most reflections that light may have.
    bounces: i32,
    // Where the light goes that has all those bounces: the texel of `ambient` for `first`, and its array
    // layer. The array layer is -1 for a brick that only serves as an ancestor.
    target_layer: i32,
    target_texel: vec2i,
}

const BRICK_CELLS: i32 = 128;
// A horizon scan takes this many steps on a brick, before it goes on over the brick's parent.
const SCAN_CELLS: i32 = 8;
const BRICK_BORDER: i32 = 28;
const BRICK_SIDE: i32 = 185;

// The images of a brick, as columns and rows of its array layer. The host writes the first three.
// The heights of all that is opaque: the ground, roofs and water.
const HEIGHTS = vec2(0, 0);
// Colours that cover the terrain's own, as in the G-buffer's DRAPE_COLOR.
const PAINT = vec2(1, 0);
// See `Foliage`. This image is there only if HAS_OBJECTS.
const FOLIAGE = vec2(2, 0);

// The irradiance from the sky and the ground, by light that has had up to `bounces` reflections.
fn ambient_image(bounces: i32) -> vec2i {
    return vec2(0, 1 + bounces);
}

// The light that the ground reflects from that irradiance and from the sun's.
fn radiosity_image(bounces: i32) -> vec2i {
    return vec2(1, 1 + bounces);
}

@group(0) @binding(1) var<storage> job_buffer: BrickJob;
@group(0) @binding(3) var bricks: texture_storage_2d_array<r32uint, read_write>;

var<private> brick: BrickJob;

// Sets `frame` and `brick`, and returns the invocation's texel.
fn assign_texel(invocation: vec3u) -> vec2i {
    frame = frame_uniform;
    brick = job_buffer;
    return brick.first + vec2i(invocation.xy);
}

fn brick_word(depth: u32, image: vec2i, texel: vec2i) -> u32 {
    return textureLoad(bricks, BRICK_SIDE * image + texel, depth).r;
}

// The 2 x 2 words around a position, in row-major order.
fn brick_words(depth: u32, image: vec2i, pos: vec2f) -> vec4u {
    let texel = vec2i(pos);
    return vec4(
        brick_word(depth, image, texel),
        brick_word(depth, image, texel + vec2(1, 0)),
        brick_word(depth, image, texel + vec2(0, 1)),
        brick_word(depth, image, texel + 1),
    );
}

fn set_brick_word(image: vec2i, texel: vec2i, bits: u32) {
    textureStore(bricks, BRICK_SIDE * image + texel, brick.depth, vec4(bits));
}

// Converts a position on the brick at `depth` to the same place on its parent.
fn on_parent(depth: u32, pos: vec2f) -> vec2f {
    let quadrant = vec2i((brick.index >> vec2(brick.depth - depth)) & vec2(1u));
    return 0.5 * (pos + vec2f(BRICK_BORDER + BRICK_CELLS * quadrant));
}

// What stands on a sample.
struct Foliage {
    // Heights above the sample. The top is 0 if there is no foliage.
    bottom_m: f32,
    top_m: f32,
    // The share of the light that the foliage stops.
    opacity: f32,
    // Whether the sample is on a roof.
    is_roof: bool,
}

fn foliage_at(depth: u32, texel: vec2i) -> Foliage {
    if !HAS_OBJECTS { return Foliage(); }
    let bits = i32(brick_word(depth, FOLIAGE, texel));
    let fields = vec3f((vec3(bits) >> vec3(0u, 12u, 24u)) & vec3(4095, 4095, 127));
    return Foliage(fields.x / 16.0, fields.y / 16.0, fields.z / 127.0, bits < 0);
}
