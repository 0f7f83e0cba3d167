// Third pass: adds each sample's light to its pixel, and after the last one develops the pixel.

// Rows of `pixels` are padded to a multiple of this, so that they can be copied to a texture.
const ROW_PIXELS = 64u;

@group(0) @binding(17) var<storage, read_write> film: array<vec3f>;
@group(0) @binding(18) var<storage, read_write> pixels: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    job = given_job;
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);

    let path = paths[index];
    let is_hit = path.node < UNFINISHED;
    if job.round > 0u {
        if !is_hit || path.paused_t == DONE { return; }
        paths[index].paused_t = DONE;
    }
    if is_hit && nodes[path.node].slot == ABSENT {
        paths[index].paused_t = UNSTARTED;
        report_paused_ray(path.node);
        return;
    }

    var sum = radiance_along(direction_through(pixel), path);
    if job.sample_index > 0u { sum += film[index]; }
    if job.sample_index + 1u < job.sample_count {
        film[index] = sum;
    } else {
        var color = to_srgb(tone_map(sum * exposure() / f32(job.sample_count)));
        if IS_INSPECTING { color = inspected(color, path); }
        pixels[pixel.y * ((frame.size.x + ROW_PIXELS - 1u) & ~(ROW_PIXELS - 1u)) + pixel.x] = pack4x8unorm(vec4(color + dither(pixel + vec2(0u, job.first_row)) / 255.0, 1.0));
    }
}

// A film's response: a slight toe and a long shoulder to white.
fn film_curve(x: vec3f) -> vec3f {
    return x * (x + 0.08) / (x * (0.97 * x + 0.55) + 0.105);
}

// The curve alone would bleach sunlit snow, so it is mixed with a scaling that keeps the hue. The
// brightest lights, such as the sun, still go to white.
fn tone_map(exposed: vec3f) -> vec3f {
    let grey = luminance(exposed);
    let saturation = mix(0.5, 1.2, 1.0 / (1.0 + 0.15 * grey));
    let color = clamp(mix(vec3(grey), exposed, saturation), vec3(0.0), vec3(1e4));
    let peak = max(max(color.r, color.g), max(color.b, 1e-9));
    let curved = film_curve(color);
    let scaled = color * (max(max(curved.r, curved.g), curved.b) / peak);
    return saturate(mix(curved, scaled, 0.6 / (1.0 + 0.02 * peak * peak)));
}

fn to_srgb(linear: vec3f) -> vec3f {
    const KNEE = vec3(0.0031308);
    return select(1.055 * pow(max(linear, KNEE), vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, linear < KNEE);
}

// From -0.5 to 0.5, evenly spread over any few pixels (the R2 sequence), against banding in the sky.
fn dither(pixel: vec2u) -> f32 {
    return f32((pixel.x * 3242174889u + pixel.y * 2447445414u) >> 8u) / 16777216.0 - 0.5;
}
