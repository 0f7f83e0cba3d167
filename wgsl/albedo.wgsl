// The ground's colour: its own, under the drape's, under what listeners painted.

override COLORS = 0u;
const PLAIN = 0u;
const NATURAL = 1u;
const RAMP = 2u;

const MOST_STOPS = 1024u;
const GREY = vec3(0.3);
const SIDE_ALBEDO = vec3(0.24, 0.2, 0.16);
// Maps and photographs show the ground brighter than it is. This takes their colours to albedos.
const ALBEDO_OF_WHITE = 0.62;

// Metres, and then sRGB. The last stop is repeated to the end.
@group(0) @binding(24) var<uniform> stops: array<vec4f, MOST_STOPS>;

fn albedo_of(surface: Surface) -> vec3f {
    var albedo = GREY;
    if COLORS == NATURAL { albedo = natural(surface); }
    if COLORS == RAMP { albedo = ALBEDO_OF_WHITE * ramp_at(surface.height_m); }
    if IS_OF_BLOCKS && surface.is_buried { return albedo; }
    if IS_DRAPED {
        let drape = unpack4x8unorm(load(DRAPE_COLOR));
        albedo = ALBEDO_OF_WHITE * drape.rgb * drape.rgb + (1.0 - drape.a) * albedo;
    }
    return surface.paint.rgb + (1.0 - surface.paint.a) * albedo;
}

// Of the featureless plain around the terrain.
fn plain_albedo() -> vec3f {
    if COLORS == NATURAL { return mix(vec3(0.13, 0.15, 0.09), vec3(0.3, 0.235, 0.155), frame.dryness); }
    return 0.5 * GREY;
}

// It blends in sRGB, as gdaldem does.
fn ramp_at(height_m: f32) -> vec3f {
    var below = 0u;
    for (var step = MOST_STOPS / 2u; step > 0u; step /= 2u) {
        below += select(0u, step, stops[below + step].x <= height_m);
    }
    let lower = stops[below];
    let upper = stops[min(below + 1u, MOST_STOPS - 1u)];
    return from_srgb(mix(lower.yzw, upper.yzw, saturate((height_m - lower.x) / max(upper.x - lower.x, 1e-9))));
}

fn natural(surface: Surface) -> vec3f {
    const SNOW = vec3(0.76, 0.76, 0.77);

    let steepness = length(surface.gradient);
    let above_snow_m = surface.height_m - frame.snow_line_m;
    // A lowland's few metres of relief do not make its rises mountains.
    let within_relief = (surface.height_m - frame.lowest_m) / max(frame.highest_m - frame.lowest_m, 200.0);
    // Even in a desert, high mountains catch rain.
    let dryness = frame.dryness * (1.0 - 0.45 * smoothstep(900.0, 2200.0, surface.height_m - frame.lowest_m));
    let low = mix(vec3(0.17, 0.20, 0.075), vec3(0.42, 0.315, 0.19), dryness);
    let slopes = mix(vec3(0.06, 0.105, 0.045), vec3(0.27, 0.19, 0.115), dryness);
    let high = mix(vec3(0.17, 0.175, 0.075), vec3(0.25, 0.2, 0.13), dryness);
    let rock = mix(vec3(0.165, 0.155, 0.14), vec3(0.26, 0.15, 0.095), dryness);

    var color = mix(low, slopes, smoothstep(0.03, 0.45, steepness + 0.5 * within_relief));
    color = mix(color, high, smoothstep(-675.0, -325.0, above_snow_m));
    // Soil holds on less steep ground, the higher and the drier it is.
    color = mix(color, rock, smoothstep(0.75, 1.15, steepness + 0.25 * dryness + smoothstep(-925.0, 275.0, above_snow_m)));
    // Snow lies lowest where it is flat, and slides off cliffs.
    let snow = smoothstep(-75.0, 75.0, above_snow_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));
    return mix(color, SNOW, snow);
}
