// Reads a tile's ambient light, which is all its light but the sun's own. It is either estimated from the
// tile's ambient occlusion, or has been traced by `radiosity.wgsl`.
//
// #import atlas: TILE_CELLS, ambient_row
// #import frame: frame
// #import quadtree: cell_size
// #import rgb9e5: filter_rgb9e5
// #import storage: node_at
// #export ON_GROUND, ON_TOP, occlusion_factor_at, traced_factor_at

// From the left, a slot's columns hold:
// - The mean sine of each sample's horizon, one byte each. A word holds four consecutive samples of a row.
//   Its last sample is repeated as the first of the next word, so that one word covers both sides of a cell.
// - If the light is traced, an RGB9E5 factor for each probe on the ground.
// - If there are objects too, the same for the probes on top of them.
@group(0) @binding(23) var ambient: texture_storage_2d_array<r32uint, read>;
const OCCLUSION_WORDS: i32 = 86;
// The two sets of probes.
const ON_GROUND = 0;
const ON_TOP = 1;
const MIN_OCCLUSION: f32 = -0.25;

fn ambient_word(slot: u32, texel: vec2i) -> u32 {
    return textureLoad(ambient, texel, slot >> 16u).r;
}

// A factor on `sky_irradiance`.
fn occlusion_factor_at(slot: u32, pos: vec2f) -> f32 {
    let cell = vec2i(pos);
    // This divides by three, for numbers this small.
    let word = (cell.x * 171) >> 9u;
    let texel = vec2(word, ambient_row(slot) + cell.y);
    let words = vec2(ambient_word(slot, texel), ambient_word(slot, texel + vec2(0, 1)));
    let bytes = vec2i(words >> vec2(u32(8 * (cell.x - 3 * word))));
    let rows = mix(vec2f(bytes & vec2(255)), vec2f((bytes >> vec2(8u)) & vec2(255)), fract(pos.x));
    let stored = mix(rows.x, rows.y, fract(pos.y)) * (1.0 / 255.0);
    let sine = mix(MIN_OCCLUSION, 1.0, stored);
    let exaggerated = sine * frame.exaggeration
        * inverseSqrt(1.0 + sine * sine * (frame.exaggeration * frame.exaggeration - 1.0));
    // The terrain that hides the sky is lit too, and reflects some light back.
    return clamp(1.0 - exaggerated * (1.7 - 0.85 * exaggerated), 0.15, 1.25);
}

// A factor on `reference_irradiance`, from one set of `probes`. `pos` is in the node's own cells.
fn traced_factor_at(node: u32, pos: vec2f, probes: i32) -> vec3f {
    let slot = node_at(node).slot;
    let among_probes = clamp(pos, vec2(0.0), vec2(255.999)) * cell_size(-i32(node_at(node).probe_shift & 7u));
    let texel = vec2i(among_probes) + vec2(OCCLUSION_WORDS + probes * (TILE_CELLS + 1), ambient_row(slot));
    let texels = vec4(
        ambient_word(slot, texel),
        ambient_word(slot, texel + vec2(1, 0)),
        ambient_word(slot, texel + vec2(0, 1)),
        ambient_word(slot, texel + 1),
    );
    return filter_rgb9e5(texels, fract(among_probes));
}
