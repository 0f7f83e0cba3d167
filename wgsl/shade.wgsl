// The shade pass: adds a sample's light to its pixel, and writes the pixel as its samples so far make it.

override KEEPS_SHADE = false;
// With 0, a pixel is a word of four bytes. Otherwise it is four floats: of sRGB, or exposed and no more.
override PRECISION = 0u;
const DEEP = 1u;
const LINEAR = 2u;

@group(0) @binding(18) var<storage, read_write> pixels: array<u32>;
// The sum of each pixel's shade, and how many of its samples had any.
@group(0) @binding(19) var<storage, read_write> shades: array<vec2f>;

@compute @workgroup_size(64)
fn shade(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    take_light();
    if !begin_pass(group, lane) { return; }
    let hit = load_hit();
    let can_shade = !CAN_PAUSE || hit.node >= UNFINISHED || has_tiles_of(hit.node);
    end_pass(can_shade, false);
    if can_shade { add_sample(camera_ray(), hit, patch_under(hit.node, hit.at)); }
}

fn add_sample(camera: CameraRay, hit: Hit, under: HitPatch) {
    let light = light_along(camera, hit, under);
    if KEEPS_SHADE {
        let so_far = select(shades[index], vec2(0.0), job.sample_index == 0u);
        shades[index] = so_far + select(vec2(light.shade, 1.0), vec2(0.0), light.shade < 0.0);
    }
    var sum = vec4(light.radiance, light.coverage);
    if ACCUMULATES {
        if job.sample_index > 0u { sum += vec4(load_pair(FILM), load_pair(FILM + 2u)); }
        store_pair(FILM, sum.xy);
        store_pair(FILM + 2u, sum.zw);
    }

    let linear = exposed(sum.rgb / max(sum.a, 1e-9));
    let opacity = sum.a / f32(job.sample_index + 1u);
    var color = to_srgb(to_display(linear));
    if IS_INSPECTING { color = inspected(color, hit); }
    if ACCUMULATES && job.sample_index == 0u { store(FIRST_COLOR, to_bytes(vec4(color * opacity, opacity))); }
    if PRECISION == 0u {
        pixels[index] = to_bytes(vec4(color + dither(pixel + vec2(0u, job.first_row)) / 255.0, opacity));
    } else {
        let bits = bitcast<vec4u>(vec4(select(color, linear, PRECISION == LINEAR), opacity));
        for (var channel = 0u; channel < 4u; channel++) { pixels[4u * index + channel] = bits[channel]; }
    }
}

// If either is absent it requests both, so that the host does not evict one to make room for the other.
fn has_tiles_of(node: u32) -> bool {
    let ground = select(node, node_at(node).ground, HAS_OBJECTS);
    if node_at(node).slot != ABSENT && node_at(ground).slot != ABSENT { return true; }
    request_tile(node);
    if HAS_OBJECTS { request_tile(ground); }
    return false;
}
