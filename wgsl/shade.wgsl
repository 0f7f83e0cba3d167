// Last pass: adds each sample's light to its pixel, and after the last one develops the pixel.

// Rows of `pixels` are padded to a multiple of this, so that they can be copied to a texture.
const ROW_PIXELS = 64u;

// Whether a pixel may have more than one sample.
override ACCUMULATES = true;
override KEEPS_SHADE = false;
// With 0, colours end as bytes in `pixels`. Otherwise they stay on the film: as sRGB, or exposed and no more.
override PRECISION = 0u;
const DEEP = 1u;
const LINEAR = 2u;

@group(0) @binding(17) var<storage, read_write> film: array<vec4f>;
@group(0) @binding(18) var<storage, read_write> pixels: array<u32>;
// The sum of each pixel's shade, and how many of its samples had any.
@group(0) @binding(19) var<storage, read_write> shades: array<vec2f>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_job();
    take_light();
    let pixel = pixel_of(group, lane);
    if !is_in_band(pixel) { return; }
    let index = index_of(pixel);

    let path = path_at(index);
    let is_hit = path.node < UNFINISHED;
    if is_resuming() {
        if !is_hit || path.paused_t == DONE { return; }
        set_path(index, PAUSED_T, DONE);
    }
    if CAN_PAUSE && is_hit && !has_tiles_of(path.node) {
        set_path(index, PAUSED_T, UNSTARTED);
        return;
    }

    let light = light_along(sight_through(pixel), path, index);
    if KEEPS_SHADE {
        let earlier = select(shades[index], vec2(0.0), job.sample_index == 0u);
        shades[index] = earlier + select(vec2(light.shade, 1.0), vec2(0.0), light.shade < 0.0);
    }
    var sum = vec4(light.radiance, light.coverage);
    if ACCUMULATES && job.sample_index > 0u { sum += film[index]; }
    if ACCUMULATES && job.sample_index + 1u < job.sample_count {
        film[index] = sum;
        return;
    }

    let linear = exposed(sum.rgb / max(sum.a, 1e-9));
    let opacity = sum.a / f32(job.sample_count);
    if PRECISION == LINEAR {
        film[index] = vec4(linear, opacity);
    } else if PRECISION == DEEP {
        film[index] = vec4(to_srgb(developed(linear)), opacity);
    } else {
        var color = to_srgb(developed(linear));
        if IS_INSPECTING { color = inspected(color, path); }
        color += dither(pixel + vec2(0u, job.first_row)) / 255.0;
        pixels[pixel.y * ((frame.size.x + ROW_PIXELS - 1u) & ~(ROW_PIXELS - 1u)) + pixel.x] = pack4x8unorm(vec4(color, opacity));
    }
}

// It asks for those that are absent.
fn has_tiles_of(node: u32) -> bool {
    let has_own = node_at(node).slot != ABSENT;
    if !has_own { report_paused_ray(node); }
    if !HAS_OBJECTS { return has_own; }
    let has_ground = node_at(node_at(node).ground).slot != ABSENT;
    if !has_ground { report_paused_ray(node_at(node).ground); }
    return has_own && has_ground;
}
