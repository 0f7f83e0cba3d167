// The `storage` interface, which holds the quadtree and the G-buffer, on storage buffers. Every driver but
// Mesa's software one uses this module.
//
// #import quadtree: Node
// #export node_at, gbuffer_word, set_gbuffer_word

@group(0) @binding(2) var<storage> nodes: array<Node>;
@group(0) @binding(3) var<storage, read_write> gbuffer: array<u32>;

fn node_at(node: u32) -> Node {
    return nodes[node];
}

fn gbuffer_word(word: u32) -> u32 {
    return gbuffer[word];
}

fn set_gbuffer_word(word: u32, bits: u32) {
    gbuffer[word] = bits;
}
