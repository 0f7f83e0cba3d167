// Draws the window's triangles: the picture, and the panels over it. Colours are sRGB, multiplied by their opacity.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

struct Corner {
    @builtin(position) place: vec4f,
    @location(0) within: vec2f,
    @location(1) tint: vec4f,
}

// `place` runs from 0 to 1 across and down the window.
@vertex
fn corner(@location(0) place: vec2f, @location(1) within: vec2f, @location(2) tint: vec4f) -> Corner {
    return Corner(vec4(2.0 * place.x - 1.0, 1.0 - 2.0 * place.y, 0.0, 1.0), within, tint);
}

@fragment
fn tinted(corner: Corner) -> @location(0) vec4f {
    return corner.tint * textureSample(image, filtering, corner.within);
}

@fragment
fn plain(corner: Corner) -> @location(0) vec4f {
    return textureSample(image, filtering, corner.within);
}
