// RGB9E5, which packs a colour of high dynamic range into one word, and its bilinear filter.
//
// #export from_rgb9e5, to_rgb9e5, filter_rgb9e5

// Decodes three 9-bit mantissas with a shared exponent, whose bias is 24, and multiplies them by `weight`.
fn from_rgb9e5(bits: u32, weight: f32) -> vec3f {
    let scale = bitcast<f32>(((bits >> 27u) + (127u - 24u)) << 23u);
    return vec3f(vec3i((vec3(bits) >> vec3(0u, 9u, 18u)) & vec3(511u))) * (weight * scale);
}

fn to_rgb9e5(color: vec3f) -> u32 {
    let clamped = clamp(color, vec3(0.0), vec3(65000.0));
    // Leave room for the largest channel to round up.
    let peak = max(max(clamped.r, clamped.g), max(clamped.b, 1e-9)) * (512.0 / 511.0);
    let exponent = max(i32(bitcast<u32>(peak) >> 23u) - (127 - 16), 0);
    let mantissas = vec3u(clamped * bitcast<f32>((127 + 24 - exponent) << 23u) + 0.5);
    return mantissas.r | (mantissas.g << 9u) | (mantissas.b << 18u) | (u32(exponent) << 27u);
}

// Filters 2 x 2 `texels` bilinearly. They are in row-major order.
fn filter_rgb9e5(texels: vec4u, fraction: vec2f) -> vec3f {
    let near = 1.0 - fraction;
    return from_rgb9e5(texels.x, near.x * near.y) + from_rgb9e5(texels.y, fraction.x * near.y)
        + from_rgb9e5(texels.z, near.x * fraction.y) + from_rgb9e5(texels.w, fraction.x * fraction.y);
}
