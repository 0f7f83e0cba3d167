// Converts radiance to a picture's colours: exposure, tone mapping, sRGB encoding and dither.
//
// #import air: PI, SOLAR_IRRADIANCE, air, luminance
// #import camera: PROJECTION, TOP_VIEW
// #import daylight: daylight, sun_irradiance, sky_irradiance
// #import frame: frame
// #import ground_color: WHITE_ALBEDO
// #export apply_exposure, to_display, to_srgb, to_bytes, dither

fn apply_exposure(radiance: vec3f) -> vec3f {
    let is_fixed = frame.exposure_is_fixed != 0u;
    if PROJECTION == TOP_VIEW {
        return radiance * frame.exposure * PI / WHITE_ALBEDO
            / select(top_view_white(), vec3(SOLAR_IRRADIANCE), is_fixed);
    }
    // An exposure of 1 suits noon: ground with a middle-grey albedo comes out a little brighter than middle
    // grey.
    return radiance * frame.exposure * select(daylight.auto_exposure, 1.0, is_fixed) * 1.7 * PI
        / SOLAR_IRRADIANCE;
}

// The white point of a map: the irradiance under which its colours appear as they were given. It is a little
// more than level ground gets in the sun. Some of the sun's tint is left in the map, and twilight stays dim.
fn top_view_white() -> vec3f {
    let sun = sun_irradiance(air.altitude_km, air.sin_sun_elevation)
        * smoothstep(-0.03, 0.0, air.sin_sun_elevation);
    let light =
        sky_irradiance(vec3(0.0, 0.0, 1.0)) + sun * mix(0.2, 1.0, saturate(air.sin_sun_elevation)) + 1e-6;
    return mix(light, vec3(luminance(light)), 0.3)
        / mix(0.2, 1.0, smoothstep(-0.1, 0.08, air.sin_sun_elevation));
}

// Compresses exposed radiance to linear colours from 0 to 1.
fn to_display(exposed: vec3f) -> vec3f {
    // A map keeps all but its brightest colours as they are.
    const KNEE = 0.6;
    if PROJECTION == TOP_VIEW {
        return min(
            max(exposed, vec3(0.0)),
            1.0 - (1.0 - KNEE) * exp(min((KNEE - exposed) / (1.0 - KNEE), vec3(0.0))),
        );
    }
    return tone_map(exposed);
}

// A filmic curve, with a slight toe and a long shoulder to white.
fn film_curve(x: vec3f) -> vec3f {
    return x * (x + 0.08) / (x * (0.97 * x + 0.55) + 0.105);
}

// The per-channel curve alone would bleach sunlit snow, so it is mixed with a scaling that keeps the hue. The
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

// Noise from -0.5 to 0.5 that hides banding in the sky. The R2 sequence spreads it evenly over any small
// area.
fn dither(pixel: vec2u) -> f32 {
    return f32((pixel.x * 3242174889u + pixel.y * 2447445414u) >> 8u) / 16777216.0 - 0.5;
}
