// Stretches a picture over the viewport.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

struct Corner {
    @builtin(position) place: vec4f,
    @location(0) within: vec2f,
}

// One triangle that covers it all.
@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let within = 2.0 * vec2f(vec2(index & 1u, index >> 1u));
    return Corner(vec4(2.0 * within.x - 1.0, 1.0 - 2.0 * within.y, 0.0, 1.0), within);
}

@fragment
fn color(corner: Corner) -> @location(0) vec4f {
    return textureSample(picture, filtering, corner.within);
}
