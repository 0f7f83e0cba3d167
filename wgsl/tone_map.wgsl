// Converts radiance to a picture's colours: exposure, tone mapping, sRGB encoding and dither.
//
// #import air: PI, UP, SOLAR_IRRADIANCE, air, luminance
// #import camera: PROJECTION, TOP_VIEW
// #import daylight: daylight, sun_irradiance, sky_irradiance
// #import frame: IS_STUDIO, IS_RELIEF, frame
// #import light: has_haze, ambient_fill
// #import terrain_color: COLORS, PLAIN, white_albedo
// #export apply_exposure, to_display, to_srgb, to_bytes

// Whether all but the brightest colours appear as they were given, as a map's must.
fn keeps_colors() -> bool {
    return PROJECTION == TOP_VIEW || IS_STUDIO;
}

fn apply_exposure(radiance: vec3f) -> vec3f {
    let is_fixed = frame.exposure_is_fixed != 0u;
    // The margin keeps open ground white in spite of rounding.
    if IS_RELIEF { return 1.005 * radiance * frame.exposure; }
    if keeps_colors() {
        return radiance * frame.exposure * PI / white_albedo()
            / select(white_irradiance(), vec3(SOLAR_IRRADIANCE), is_fixed);
    }
    // An exposure of 1 suits noon: snow comes out just short of white. With no haze, and on white paper,
    // ground needs more light to look as bright.
    let gain = select(1.75, 1.28, has_haze());
    return radiance * frame.exposure * select(daylight.auto_exposure, 1.0, is_fixed) * gain * PI
        / SOLAR_IRRADIANCE;
}

// The irradiance under which colours appear as they were given. It is a little more than level ground gets in
// the sun. Some of the sun's tint is left in a coloured map, and twilight stays dim.
fn white_irradiance() -> vec3f {
    let sun = sun_irradiance(air.altitude_km, air.sin_sun_elevation)
        * smoothstep(-0.03, 0.0, air.sin_sun_elevation);
    let light =
        ambient_fill() * sky_irradiance(UP) + sun * mix(0.2, 1.0, saturate(air.sin_sun_elevation)) + 1e-6;
    return mix(light, vec3(luminance(light)), select(0.3, 1.0, COLORS == PLAIN))
        / mix(0.2, 1.0, smoothstep(-0.1, 0.08, air.sin_sun_elevation));
}

// Compresses exposed radiance to linear colours from 0 to 1.
fn to_display(exposed: vec3f) -> vec3f {
    const KNEE = 0.6;
    if IS_RELIEF { return saturate(exposed); }
    if keeps_colors() {
        return min(
            max(exposed, vec3(0.0)),
            1.0 - (1.0 - KNEE) * exp(min((KNEE - exposed) / (1.0 - KNEE), vec3(0.0))),
        );
    }
    return tone_map(exposed);
}

// The Khronos PBR Neutral tone mapper (2024). It subtracts a little white, which lifts the veil of haze,
// keeps the hue and the contrast of the middle tones, and compresses the highlights toward white.
fn tone_map(exposed: vec3f) -> vec3f {
    // The published offset is 0.04, for the gloss of its materials. That would turn shade on matte ground
    // navy.
    const OFFSET = 0.015;
    const KNEE = 0.8 - OFFSET;
    const DESATURATION = 0.15;
    let least = max(min(exposed.r, min(exposed.g, exposed.b)), 0.0);
    let color = exposed - select(OFFSET, least - least * least / (4.0 * OFFSET), least < 2.0 * OFFSET);
    let peak = max(max(color.r, color.g), max(color.b, KNEE));
    let compressed = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    let color_share = 1.0 / (DESATURATION * (peak - compressed) + 1.0);
    return saturate(mix(vec3(compressed), color * (compressed / peak), color_share));
}

// `linear` runs from 0 to 1. The power function is replaced by a polynomial in the fourth root, which is
// accurate to 1e-5 and much faster on a CPU.
fn to_srgb(linear: vec3f) -> vec3f {
    let root = sqrt(sqrt(linear));
    let curve = -0.06162971 + root
        * (0.164974 + root * (1.244214 + root * (-0.5575556 + root * (0.2727522 - root * 0.06275899))));
    return select(curve, 12.92 * linear, linear < vec3(0.0031308));
}

// The same as `pack4x8unorm`, which Mesa runs one lane at a time.
fn to_bytes(color: vec4f) -> u32 {
    let bytes = vec4i(saturate(color) * 255.0 + 0.5) << vec4(0u, 8u, 16u, 24u);
    return u32(bytes.x | bytes.y | bytes.z | bytes.w);
}
