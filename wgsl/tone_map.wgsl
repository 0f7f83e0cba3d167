// Converts radiance to a picture's colours: exposure, tone mapping, sRGB encoding and dither.
//
// #import air: PI, UP, SOLAR_IRRADIANCE, air, luminance
// #import camera: PROJECTION, TOP_VIEW
// #import daylight: daylight, sun_irradiance, sky_irradiance
// #import frame: IS_STUDIO, IS_RELIEF, frame
// #import light: ambient_fill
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
    // An exposure of 1 suits noon: ground with a middle-grey albedo comes out a little brighter than middle
    // grey.
    return radiance * frame.exposure * select(daylight.auto_exposure, 1.0, is_fixed) * 1.7 * PI
        / SOLAR_IRRADIANCE;
}

// The irradiance under which colours appear as they were given. It is a little more than level ground gets in
// the sun. Some of the sun's tint is left in a coloured map, and twilight stays dim.
fn white_irradiance() -> vec3f {
    let sun = sun_irradiance(air.altitude_km, air.sin_sun_elevation)
        * smoothstep(-0.03, 0.0, air.sin_sun_elevation);
    let light = ambient_fill() * sky_irradiance(UP) + sun * mix(0.2, 1.0, saturate(air.sin_sun_elevation)) + 1e-6;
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
