// The `storage` interface on textures, for Mesa's software driver. That driver reads a storage buffer one
// lane at a time, with a stall for each, but reads a texture in one instruction. So the words of
// `storage_buffers.wgsl` are laid out along the rows of textures.
//
// #import quadtree: Node
// #export node_at, gbuffer_word, set_gbuffer_word

const ROW_WORDS = 4096u;
const NODE_WORDS = 16u;

@group(0) @binding(2) var nodes: texture_storage_2d<r32uint, read>;
@group(0) @binding(3) var gbuffer: texture_storage_2d<r32uint, read_write>;

fn texel_of(word: u32) -> vec2u {
    return vec2(word % ROW_WORDS, word / ROW_WORDS);
}

fn node_word(first: vec2u, field: u32) -> u32 {
    return textureLoad(nodes, first + vec2(field, 0u)).r;
}

// The compiler drops the loads of fields that the caller does not use.
fn node_at(node: u32) -> Node {
    let first = texel_of(node * NODE_WORDS);
    return Node(
        bitcast<f32>(node_word(first, 0u)),
        bitcast<f32>(node_word(first, 1u)),
        node_word(first, 2u),
        node_word(first, 3u),
        node_word(first, 4u),
        i32(node_word(first, 5u)),
        vec2i(vec2(node_word(first, 6u), node_word(first, 7u))),
        bitcast<f32>(node_word(first, 8u)),
        bitcast<f32>(node_word(first, 9u)),
        bitcast<f32>(node_word(first, 10u)),
        bitcast<f32>(node_word(first, 11u)),
        node_word(first, 12u),
        node_word(first, 13u),
    );
}

fn gbuffer_word(word: u32) -> u32 {
    return textureLoad(gbuffer, texel_of(word)).r;
}

fn set_gbuffer_word(word: u32, bits: u32) {
    textureStore(gbuffer, texel_of(word), vec4(bits));
}
