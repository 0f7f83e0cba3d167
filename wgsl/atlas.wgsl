// Reads tiles from the atlas, the texture that holds the resident ones. Each tile has a slot, and slots are
// stacked in the texture's array layers. From the top, the rows of a slot hold:
// - the tile's height samples;
// - its mipmap of bounding planes, with the mips side by side, and any crown gaps under the smaller mips;
// - its prisms, if the terrain has objects;
// - its painted colours, if there are any.
//
// #import frame: HAS_OBJECTS, IS_OF_BLOCKS
// #export TILE_CELLS, TILE_SIDE, HEIGHT_ROWS, TOP_MIP, TILT_STEPS, IS_PAINTED, atlas_bits, height_at
// #export corners_from, patch_at, PlaneQuantization, plane_quantization, bounding_plane_at, ambient_row
// #export crown_gap_at, paint_at, from_srgb, has_data, all_have_data

const TILE_CELLS: i32 = 256;
// Samples along a tile's side, including an apron of one sample all round.
const TILE_SIDE: i32 = 259;
// The rows of a slot that the samples and the mipmap take.
const HEIGHT_ROWS: i32 = 387;
// Mip m has one bounding plane over each square of 2^m x 2^m patches, and over any objects on the square.
// Mips 1 to 8 are stored.
const TOP_MIP = 8;
// The unit of a plane's tilt, in height steps per cell.
const TILT_STEPS: f32 = 32.0;
// The height of a sample with no data. It is finite, because WGSL may assume that there are no NaNs.
const NO_DATA: f32 = -1e30;

// Whether the atlas has painted colours.
override IS_PAINTED = false;

// This is a storage texture, because reading a sampled texture involves its mip levels even if it has only
// one.
@group(0) @binding(4) var atlas: texture_storage_2d_array<r32uint, read>;

// The shaders know a slot by its address, which has its array layer in the high 16 bits and its first row
// in the low 16.
fn atlas_bits(slot: u32, pos: vec2i) -> u32 {
    return textureLoad(atlas, pos + vec2(0, i32(slot & 0xffffu)), slot >> 16u).r;
}

fn atlas_texel(slot: u32, pos: vec2i) -> f32 {
    return bitcast<f32>(atlas_bits(slot, pos));
}

// The height of a sample. `pos` runs from -1 to 257.
fn height_at(slot: u32, pos: vec2i) -> f32 {
    return atlas_texel(slot, pos + 1);
}

// The heights at the corners of the rectangle from `first` to `first + stride`, in row-major order.
fn corners_from(slot: u32, first: vec2i, stride: vec2i) -> vec4f {
    let last = first + stride;
    return vec4(
        height_at(slot, first),
        height_at(slot, vec2(last.x, first.y)),
        height_at(slot, vec2(first.x, last.y)),
        height_at(slot, last),
    );
}

// The corner heights of the patch over `cell`, in row-major order once the `mirrored` axes are flipped.
fn patch_at(slot: u32, cell: vec2i, mirrored: vec2<bool>) -> vec4f {
    if IS_OF_BLOCKS { return vec4(height_at(slot, cell)); }
    return corners_from(slot, cell + vec2i(mirrored), select(vec2(1), vec2(-1), mirrored));
}

// A tile's bounding planes store their heights as whole steps of `step_m` above `base_m`, its lowest sample.
struct PlaneQuantization {
    base_m: f32,
    step_m: f32,
}

struct BoundingPlane {
    // The plane's height at the centre of its square. It is 0 if the square has only holes.
    height_steps: f32,
    // The plane's gradient along each axis, in units of TILT_STEPS.
    tilt: vec2f,
}

fn plane_quantization(slot: u32) -> PlaneQuantization {
    return PlaneQuantization(
        atlas_texel(slot, vec2(0, TILE_SIDE)), atlas_texel(slot, vec2(0, TILE_SIDE + 1)),
    );
}

// The bounding plane of the square of `mip` that contains `cell`.
fn bounding_plane_at(slot: u32, cell: vec2i, mip: u32) -> BoundingPlane {
    let bits = atlas_bits(slot, ((cell ^ vec2(TILE_CELLS, 0)) >> vec2(mip)) + vec2(0, TILE_SIDE));
    return BoundingPlane(f32(i32(bits >> 16u)), vec2f(vec2i(vec2(bits << 24u, bits << 16u)) >> vec2(24u)));
}

// The range of heights, in the planes' steps, in which a square has neither ground nor foliage. It is empty
// if there is none. `crown_gaps.rs` has the layout.
fn crown_gap_at(slot: u32, cell: vec2i, mip: u32) -> vec2f {
    let bits = atlas_bits(slot, ((cell ^ vec2(TILE_CELLS)) >> vec2(mip)) + vec2(0, TILE_SIDE));
    return vec2f(vec2i(vec2(bits & 0xffffu, select(bits >> 16u, 0u, mip < 2u))));
}

// The number of rows in a slot that come before its painted colours.
fn unpainted_rows() -> i32 {
    return HEIGHT_ROWS + select(0, 2 * TILE_SIDE, HAS_OBJECTS);
}

// The first row of a slot in the `ambient` texture, whose slots are in the same order but have fewer rows.
fn ambient_row(slot: u32) -> i32 {
    let slot_rows = f32(unpainted_rows() + select(0, TILE_SIDE, IS_PAINTED));
    return i32(f32(i32(slot & 0xffffu)) * (1.0 / slot_rows) + 0.5) * (TILE_CELLS + 1);
}

// A sample's painted colour as linear RGB with an alpha of 1, or zeros if the sample was not painted.
fn paint_at(slot: u32, pos: vec2i) -> vec4f {
    let packed = atlas_texel(slot, pos + vec2(1, 1 + unpainted_rows()));
    return vec4(from_srgb(unpack4x8unorm(u32(max(packed, 0.0))).rgb), f32(packed >= 0.0));
}

fn from_srgb(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb < vec3(0.04045));
}

fn has_data(height_m: f32) -> bool {
    return height_m > 0.5 * NO_DATA;
}

fn all_have_data(corners: vec4f) -> bool {
    return has_data((corners.x + corners.y) + (corners.z + corners.w));
}
