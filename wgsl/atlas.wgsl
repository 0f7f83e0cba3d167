// The tiles on the device. A slot holds one tile's samples, and under them its mipmap of bounding planes
// with the mips side by side, then any columns, and then any colours. Slots are stacked in the layers of one texture.

const TILE_CELLS: i32 = 256;
// A tile's own samples, and an apron of one all round.
const TILE_SIDE: i32 = 259;
// Of the samples and the mipmap.
const HEIGHT_ROWS: i32 = 387;
// Mip m has a bounding plane over each square of 2^m x 2^m patches and all that is on it. Mips 1 to 8 are stored.
const TOP_MIP = 8;
const TILT_STEPS: f32 = 32.0;
// Finite, because WGSL may assume that there are no NaNs.
const NO_DATA: f32 = -1e30;

// A storage texture, since a sampled one is read through its mip levels even where it has one.
@group(0) @binding(4) var atlas: texture_storage_2d_array<r32uint, read>;

// A slot is its layer in the high half and its first row in the low half.
fn atlas_bits(slot: u32, at: vec2i) -> u32 {
    return textureLoad(atlas, at + vec2(0, i32(slot & 0xffffu)), slot >> 16u).r;
}

fn atlas_texel(slot: u32, at: vec2i) -> f32 {
    return bitcast<f32>(atlas_bits(slot, at));
}

// `at` runs from -1 to 257.
fn height_at(slot: u32, at: vec2i) -> f32 {
    return atlas_texel(slot, at + 1);
}

// The samples at `first` and one `stride` on from it, in reading order.
fn corners_from(slot: u32, first: vec2i, stride: vec2i) -> vec4f {
    let last = first + stride;
    return vec4(
        height_at(slot, first),
        height_at(slot, vec2(last.x, first.y)),
        height_at(slot, vec2(first.x, last.y)),
        height_at(slot, last),
    );
}

// The corners of the patch over `cell`, in reading order as axes that are `mirrored` have it.
fn patch_at(slot: u32, cell: vec2i, mirrored: vec2<bool>) -> vec4f {
    if IS_OF_BLOCKS { return vec4(height_at(slot, cell)); }
    return corners_from(slot, cell + vec2i(mirrored), select(vec2(1), vec2(-1), mirrored));
}

// A tile's bounding planes count in steps from its lowest sample.
struct Scale {
    base_m: f32,
    step_m: f32,
}

struct BoundingPlane {
    // In the square's middle. It is 0 over a square of holes.
    steps: f32,
    // For each cell, in TILT_STEPS.
    tilt: vec2f,
}

fn scale_of(slot: u32) -> Scale {
    return Scale(atlas_texel(slot, vec2(0, TILE_SIDE)), atlas_texel(slot, vec2(0, TILE_SIDE + 1)));
}

// Of the square that holds `cell`.
fn plane_over(slot: u32, cell: vec2i, mip: u32) -> BoundingPlane {
    let bits = atlas_bits(slot, ((cell ^ vec2(TILE_CELLS, 0)) >> vec2(mip)) + vec2(0, TILE_SIDE));
    return BoundingPlane(f32(i32(bits >> 16u)), vec2f(vec2i(vec2(bits << 24u, bits << 16u)) >> vec2(24u)));
}

// The rows of a slot before any colours.
fn unpainted_rows() -> i32 {
    return HEIGHT_ROWS + select(0, 2 * TILE_SIDE, HAS_OBJECTS);
}

// A sample's linear colour and 1, or zeros if it was not painted.
fn paint_at(slot: u32, at: vec2i) -> vec4f {
    let packed = atlas_texel(slot, at + vec2(1, 1 + unpainted_rows()));
    return vec4(from_srgb(unpack4x8unorm(u32(max(packed, 0.0))).rgb), f32(packed >= 0.0));
}

fn from_srgb(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb < vec3(0.04045));
}

fn has_data(height_m: f32) -> bool {
    return height_m > 0.5 * NO_DATA;
}

fn is_whole(corners: vec4f) -> bool {
    return has_data((corners.x + corners.y) + (corners.z + corners.w));
}
