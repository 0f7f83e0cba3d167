// Blades of grass that seem to stand on the ground, although rays pass through them.
//
// Tufts are drawn on upright planes that lie across one axis of texture space (after Habel, Wimmer and
// Jeschke 2007). From its hit on the ground, the camera ray is followed back through the planes until it
// rises above the grass.
//
// #import noise: random_bits
// #import texture_space: UNITS_PER_M, TexturePoint
// #export grass_share, with_grass

const GRASS_HEIGHT_M = 0.3;
// The width of a tuft and the least distance between planes, in units of texture space.
const TUFT_UNITS = 256.0;
const PLANE_UNITS = 32u;
const BLADES_PER_TUFT = 13.0;
// A ray crosses between half this many planes and all of them. A flatter ray skips planes, as in a mipmap.
const MAX_PLANES = 10.0;

// How much of the grass is left once it is filtered to a pixel.
fn grass_share(pixel_m: f32) -> f32 {
    return saturate(1.3 - 11.0 * pixel_m);
}

// The albedo of `soil` with `grass` in front of it. `vigour` scales the grass's height, from 0 to 1.
// `flowers` is the share of tufts that have one.
fn with_grass(soil: vec3f, grass: vec3f, point: TexturePoint, vigour: f32, flowers: f32) -> vec3f {
    // The first axis crosses the planes, and the second runs along them.
    let is_swapped = abs(point.to_eye.y) > abs(point.to_eye.x);
    let start = select(point.position.xy, point.position.yx, is_swapped);
    let direction = select(point.to_eye.xy, point.to_eye.yx, is_swapped);
    let speed = max(abs(direction.x), 0.05);
    let climb = max(point.rise, 0.004) / (speed * UNITS_PER_M * GRASS_HEIGHT_M);
    let level = max(-log2(climb * f32(PLANE_UNITS) * MAX_PLANES / 2.0), 0.0);
    let stride = i32(PLANE_UNITS << u32(level));

    // The offset from the hit to the plane.
    var offset = select(0, stride, direction.x > 0.0) - i32(start.x & u32(stride - 1));
    let pixel = point.pixel_m * UNITS_PER_M / TUFT_UNITS;
    let strength = grass_share(point.pixel_m);
    var albedo = soil;
    loop {
        let plane = start.x + u32(offset);
        let distance = abs(f32(offset));
        let along = f32(i32(start.y & 0xffffu)) + distance * direction.y / speed;
        // Each plane shifts its tufts sideways, so that they do not line up.
        let tufts = (along + f32(i32(random_bits(vec4(plane)).x >> 24u))) / TUFT_UNITS;
        let key = plane * 0x85ebca77u + ((start.y >> 16u) << 8u) + u32(i32(floor(tufts)));
        let tuft = tuft_at(key, 2.0 * fract(tufts) - 1.0, distance * climb, pixel, vigour, flowers, grass);
        let is_skipped_next = (plane & u32(stride)) != 0u;
        albedo = mix(albedo, tuft.rgb, tuft.a * strength * select(1.0, 1.0 - fract(level), is_skipped_next));
        offset += select(-stride, stride, direction.x > 0.0);
        if abs(f32(offset)) * climb > 1.0 || strength * vigour == 0.0 { break; }
    }
    return albedo;
}

// The albedo and the opacity of one tuft, whose blades fan out from its foot. `across` runs from -1 to 1, and
// `height` from 0 to 1. `pixel` is in widths of a tuft.
fn tuft_at(key: u32, across: f32, height: f32, pixel: f32, vigour: f32, flowers: f32, grass: vec3f) -> vec4f {
    let random = unpack4x8unorm(random_bits(vec4(key)).x);
    let tuft_height = max(vigour * (0.5 + 0.5 * random.x), 1e-3);
    let up = height / tuft_height;
    let spread = 0.72 + 0.28 * min(up * up, 1.0);
    let fan = across / spread + 0.9 * (random.y - 0.5) * up * up;
    let blades = 0.5 * BLADES_PER_TUFT * fan;
    let blade = unpack4x8unorm(random_bits(vec4(key + u32(i32(floor(blades)) + 99) * 0x632be5abu)).x);

    // Blades taper. Once they are narrower than a pixel, only their mean is left.
    let blade_pixel = pixel * BLADES_PER_TUFT / spread;
    let blur = saturate(0.9 * blade_pixel - 0.6);
    let outline = saturate(1.0 - 0.3 * fan * fan);
    let width = 0.62 * saturate(2.0 - 2.0 * up / max(outline * (0.45 + 0.55 * blade.x), 1e-3));
    let sharp = saturate(min(0.5 * (width + blade_pixel) - abs(fract(blades) - 0.5), width) / blade_pixel);
    let mean = 0.6 * saturate(1.5 - 1.6 * up / max(outline, 1e-3));
    // The foot fades out, or else each plane would show as a line.
    let fade = saturate(min((1.0 - abs(across)) / (2.0 * pixel + 0.05), 3.5 * up));
    let opacity = fade * mix(sharp, mean, blur);

    let variety = mix(blade.yz, vec2(0.5), blur);
    let straw = saturate(2.0 * (variety.y + 0.7 * random.z) - 1.9);
    let color = mix(grass * vec3(0.85, 1.05, 0.7), grass * vec3(1.7, 1.35, 1.25), straw)
        * (0.45 + 1.35 * min(up, 1.0)) * (0.35 + 0.9 * variety.x + 0.4 * random.y);

    const FLOWER_RADIUS = 0.05;
    let from_flower = length(vec2(0.5 * across - 0.6 * (random.z - 0.5), 1.7 * (height - 0.9 * tuft_height)));
    let petal = saturate((FLOWER_RADIUS - from_flower) / pixel + 0.5)
        * saturate(1.5 - 0.5 * pixel / FLOWER_RADIUS) * f32(random.w < flowers && vigour > 0.4);
    let pale = select(vec3(0.6), vec3(0.62, 0.45, 0.03), random.y < 0.7);
    let flower = select(pale, vec3(0.22, 0.14, 0.5), random.y < 0.35);
    return vec4(mix(color, flower, petal), max(opacity, petal));
}
