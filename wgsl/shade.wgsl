// The shade pass: adds one sample's radiance to its pixel, and writes the tone-mapped mean of the samples so
// far.
//
// #import camera: CameraRay, camera_ray
// #import daylight: load_light_uniforms
// #import debug_view: debug_color
// #import dispatch: begin_pass, end_pass
// #import feedback: request_tile
// #import frame: HAS_OBJECTS, HAS_TRACED_AMBIENT, HAS_DEBUG_VIEW, IS_SLAB, frame
// #import gbuffer: FILM, FIRST_COLOR, Hit, UNFINISHED, store, load_pair, store_pair, load_hit, is_miss
// #import gbuffer: is_floor_hit
// #import hit_patch: HitPatch, load_hit_patch
// #import job: CAN_PAUSE, ACCUMULATES, job, index, is_reflection, pixel_noise
// #import light: radiance_along
// #import quadtree: ABSENT
// #import storage: node_at
// #import texture_space: HAS_TEXTURE
// #import tone_map: apply_exposure, to_display, to_srgb, to_bytes
// #export shade, add_sample

// Whether to write `light_sums`.
override KEEPS_LIGHT = false;
// The format of `pixels`: 0 for four bytes of sRGB, DEEP for four floats of sRGB, and LINEAR for four floats
// that are exposed but not tone-mapped.
override PRECISION = 0u;
const DEEP = 1u;
const LINEAR = 2u;

@group(0) @binding(18) var<storage, read_write> pixels: array<u32>;
// For each pixel, the weighted sums of `LightSample.irradiances` over its hits, the sum of their weights, and
// an unused word.
@group(0) @binding(19) var<storage, read_write> light_sums: array<vec4f>;

@compute @workgroup_size(64)
fn shade(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    load_light_uniforms();
    if !begin_pass(group, lane) { return; }
    let hit = load_hit();
    let can_shade = !CAN_PAUSE || hit.node >= UNFINISHED || require_shading_tiles(hit.node);
    end_pass(can_shade, false);
    if can_shade { add_sample(camera_ray(), hit, load_hit_patch(hit.node, hit.pos)); }
}

fn add_sample(camera: CameraRay, hit: Hit, hit_patch: HitPatch) {
    let light = radiance_along(camera, hit, hit_patch);
    if KEEPS_LIGHT && !is_reflection() {
        let so_far = select(light_sums[index], vec4(0.0), job.sample_index == 0u);
        let weighted = job.box_weight * vec4(light.irradiances, 1.0, 0.0);
        light_sums[index] = so_far + select(weighted, vec4(0.0), is_miss(hit));
    }
    var sum = vec4(light.radiance, light.coverage);
    // The floor's shadow is composited over encoded colours, so its opacity is encoded likewise.
    if is_floor_hit(hit) && PRECISION != LINEAR { sum.a = 1.0 - pow(max(1.0 - sum.a, 1e-9), 1.0 / 2.2); }
    // A pixel with nothing to reflect has a miss at distance 0.
    if is_reflection() { sum = vec4(select(vec3(0.0), light.radiance, hit.distance_m > 0.0), 0.0); }
    if ACCUMULATES {
        if job.sample_index > 0u || is_reflection() { sum += vec4(load_pair(FILM), load_pair(FILM + 2u)); }
        store_pair(FILM, sum.xy);
        store_pair(FILM + 2u, sum.zw);
    }

    let linear = apply_exposure(sum.rgb / max(sum.a, 1e-9));
    let opacity = sum.a / f32(job.sample_index + 1u);
    var color = to_srgb(to_display(linear));
    if HAS_DEBUG_VIEW { color = debug_color(color, hit); }
    if ACCUMULATES && job.sample_index == 0u {
        // Texture is filtered already, so it must not attract more samples.
        var bare = color;
        let detail = select(light.detail, vec3(0.0), is_reflection());
        if HAS_TEXTURE { bare = to_srgb(to_display(apply_exposure((sum.rgb - detail) / max(sum.a, 1e-9)))); }
        store(FIRST_COLOR, to_bytes(vec4(bare * opacity, opacity)));
    }
    var encoded = vec4(select(color, linear, PRECISION == LINEAR), opacity);
    if IS_SLAB { encoded = over_floor(encoded); }
    if PRECISION == 0u {
        // Dither hides banding in the sky. The open floor must keep its very colour.
        let dither = select(pixel_noise() / 255.0, 0.0, IS_SLAB && opacity < 1e-3);
        pixels[index] = to_bytes(vec4(encoded.rgb + dither, encoded.a));
    } else {
        let bits = bitcast<vec4u>(encoded);
        for (var channel = 0u; channel < 4u; channel++) { pixels[4u * index + channel] = bits[channel]; }
    }
}

// Composites a colour with straight alpha over the floor's.
fn over_floor(color: vec4f) -> vec4f {
    let shown = frame.floor_color.a * (1.0 - color.a);
    return vec4(mix(color.rgb, frame.floor_color.rgb, shown), color.a + shown);
}

// Returns whether the tiles of a node and of its ground node are both resident, with any traced light. If
// not, it requests both, so that the host does not evict one to make room for the other.
fn require_shading_tiles(node: u32) -> bool {
    let ground_node = select(node, node_at(node).ground_node, HAS_OBJECTS);
    let has_light = !HAS_TRACED_AMBIENT || node_at(node).probe_shift != ABSENT;
    if node_at(node).slot != ABSENT && node_at(ground_node).slot != ABSENT && has_light { return true; }
    request_tile(node);
    if HAS_OBJECTS { request_tile(ground_node); }
    return false;
}
