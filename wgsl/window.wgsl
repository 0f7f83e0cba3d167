// Draws the viewer's window from textured triangles: first the picture, and then the user interface over it.
// Colours are sRGB, and the user interface's have premultiplied alpha.
//
// Needs: nothing.
// Gives: the entry points vertex_main, fragment_ui, fragment_picture.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) tint: vec4f,
}

// `position` runs from (0, 0) at the window's top left corner to (1, 1) at its bottom right.
@vertex
fn vertex_main(@location(0) position: vec2f, @location(1) uv: vec2f, @location(2) tint: vec4f) -> Vertex {
    return Vertex(vec4(2.0 * position.x - 1.0, 1.0 - 2.0 * position.y, 0.0, 1.0), uv, tint);
}

@fragment
fn fragment_ui(vertex: Vertex) -> @location(0) vec4f {
    return vertex.tint * textureSample(image, image_sampler, vertex.uv);
}

// A picture's alpha is straight. What is cut out of it shows white, as in a file with no transparency.
@fragment
fn fragment_picture(vertex: Vertex) -> @location(0) vec4f {
    let color = textureSample(image, image_sampler, vertex.uv);
    return vec4(color.rgb * color.a + (1.0 - color.a), 1.0);
}
