// The materials of the ground's texture. Each turns the shared patterns into an albedo and a tilt.
//
// #import ground_color: SNOW_ALBEDO
// #import noise: random_bits
// #import patterns: Patterns
// #import texture_space: UNITS_PER_M, TexturePoint, visible_share
// #export Material, blend, tinted, grassland, sand, forest_floor, canopy, bedrock, gravel, snow

// The albedo of a material, and what it adds to the normal in texture space.
struct Material {
    albedo: vec3f,
    tilt: vec3f,
}

fn blend(under: Material, over: Material, share: f32) -> Material {
    return Material(mix(under.albedo, over.albedo, share), mix(under.tilt, over.tilt, share));
}

fn tinted(albedo: vec3f, tone: f32, tint: vec3f) -> vec3f {
    return albedo * max(1.0 + tone + tint, vec3(0.15));
}

// Drier patches are yellower.
fn grassland(albedo: vec3f, patterns: Patterns, variety: f32) -> Material {
    let dry = variety * (0.5 * patterns.mottle.y + 0.6 * patterns.broad.x);
    let tone = 0.08 * patterns.mottle.x + 0.1 * patterns.grain.x;
    return Material(tinted(albedo, tone, vec3(0.15, 0.04, 0.05) * dry), 0.04 * patterns.bump_tilt);
}

// Wind ripples lie on the level parts.
fn sand(albedo: vec3f, point: TexturePoint, patterns: Patterns) -> Material {
    const RIPPLE_UNITS = 256u;
    let across = f32(i32((2u * point.position.x + point.position.y) % RIPPLE_UNITS)) / f32(RIPPLE_UNITS);
    let wave = 4.0 * abs(fract(across + 9.0 * patterns.broad.x) - 0.5) - 1.0;
    let ripple = wave * visible_share(0.11, point.footprint_m) * saturate(1.5 - 5.0 * point.steepness);
    return Material(
        tinted(albedo, 0.07 * patterns.mottle.x, vec3(0.1, 0.0, -0.1) * patterns.broad.y),
        0.03 * patterns.bump_tilt + ripple * vec3(0.22, 0.11, 0.0),
    );
}

// Moss, and the litter of needles and leaves.
fn forest_floor(albedo: vec3f, patterns: Patterns) -> Material {
    let litter = smoothstep(-0.5, 0.9, 0.6 * patterns.mottle.y + patterns.grain.y);
    let color = albedo * mix(vec3(1.5, 1.15, 0.95), vec3(2.0, 1.05, 1.25), litter);
    let tilt = 0.05 * patterns.bump_tilt + 0.6 * patterns.pebble_tilt;
    return Material(tinted(color, patterns.pebble_tone, vec3(0.0)), tilt);
}

// The crowns of a forest, seen from afar.
fn canopy(albedo: vec3f, patterns: Patterns) -> Material {
    let tone = patterns.crown_tone + 0.1 * patterns.mottle.x;
    return Material(tinted(albedo, tone, vec3(0.12, 0.04, 0.0) * patterns.mottle.y), patterns.crown_tilt);
}

fn bedrock(albedo: vec3f, point: TexturePoint, patterns: Patterns) -> Material {
    // Strata are level bands, which the noise bends. Each juts out or is set back.
    let up_m = f32(i32(point.position.z)) / UNITS_PER_M + 7.0 * patterns.broad.x;
    let strata = stratum(up_m, 19.0, point.pixel_m) + stratum(up_m, 4.3, point.pixel_m)
        + 0.7 * stratum(up_m, 0.9, point.pixel_m);
    let banding = strata * smoothstep(0.6, 1.1, point.steepness);
    let stain = vec3(0.05, 0.01, -0.035) * (patterns.mottle.y + banding.x);
    let tone = patterns.facet_tone + 0.12 * (patterns.mottle.x + patterns.grain.x) + 0.16 * banding.x;
    return Material(
        tinted(albedo, tone, stain),
        0.5 * patterns.facet_tilt + 0.04 * patterns.bump_tilt + vec3(0.0, 0.0, 0.55 * banding.y),
    );
}

// The tone and the upward tilt of bands of one thickness.
fn stratum(up_m: f32, thickness_m: f32, pixel_m: f32) -> vec2f {
    let bands = up_m / thickness_m;
    let bits = vec2i(random_bits(u32(i32(floor(bands))) + vec4(0u, 1u, 0u, 0u)).xy);
    let blended = smoothstep(0.75 - min(2.0 * pixel_m / thickness_m, 0.75), 1.0, fract(bands));
    let pair = mix(vec2f(vec2(bits.x, bits.x << 8u)), vec2f(vec2(bits.y, bits.y << 8u)), blended);
    return pair / 2147483648.0 * visible_share(1.5 * thickness_m, pixel_m);
}

// The fine debris between the stones of scree.
fn gravel(albedo: vec3f, patterns: Patterns) -> Material {
    let stain = vec3(0.05, 0.02, -0.02) * patterns.mottle.y;
    return Material(
        tinted(albedo, 0.12 * patterns.mottle.x + patterns.pebble_tone, stain),
        0.05 * patterns.bump_tilt + 1.1 * patterns.pebble_tilt,
    );
}

// Snow that faces the sun is so bright that the tone curve would flatten it to white. So where its detail can
// be seen, it is dimmed by `n_dot_l`, and has darker, bluer patches of old crust.
fn snow(patterns: Patterns, n_dot_l: f32) -> Material {
    let dimming = (1.0 - patterns.blur) * (0.14 + 0.45 * saturate(n_dot_l - 0.25));
    let crust = 0.03 * patterns.mottle.x + 0.025 * patterns.grain.x;
    return Material(
        tinted(SNOW_ALBEDO, -dimming, vec3(1.2, 1.0, 0.6) * crust),
        0.028 * patterns.bump_tilt + 0.09 * patterns.facet_tilt,
    );
}
