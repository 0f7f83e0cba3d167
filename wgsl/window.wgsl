// Draws the viewer's triangles: the picture, and the panels over it. Colours are sRGB with premultiplied
// alpha.
//
// Needs: nothing.
// Gives: the entry points place_vertex, tinted, plain.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) tint: vec4f,
}

// `position` runs from 0 to 1 across and down the window.
@vertex
fn place_vertex(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) tint: vec4f) -> Vertex {
    return Vertex(vec4(2.0 * position.x - 1.0, 1.0 - 2.0 * position.y, 0.0, 1.0), uv, tint);
}

@fragment
fn tinted(vertex: Vertex) -> @location(0) vec4f {
    return vertex.tint * textureSample(image, image_sampler, vertex.uv);
}

@fragment
fn plain(vertex: Vertex) -> @location(0) vec4f {
    return textureSample(image, image_sampler, vertex.uv);
}
