// The albedo of the ground. From the bottom up, its layers are the terrain's own colour, the drape, and the
// colours that tile listeners painted.
//
// #import atlas: from_srgb
// #import frame: IS_DRAPED, IS_OF_BLOCKS, frame
// #import gbuffer: DRAPE_COLOR, load
// #import surface: Surface
// #export COLORS, PLAIN, GREY, SIDE_ALBEDO, WHITE_ALBEDO, albedo_of, backdrop_albedo

// The source of the terrain's own colour: one of the three constants below.
override COLORS = 0u;
const PLAIN = 0u;
const NATURAL = 1u;
const RAMP = 2u;

const MAX_STOPS = 1024u;
const GREY = vec3(0.3);
const SIDE_ALBEDO = vec3(0.24, 0.2, 0.16);
// Maps and photographs show the ground brighter than it is. This factor converts their colours to albedos.
const WHITE_ALBEDO = 0.62;

// The colour ramp. Each stop is a height in metres and an sRGB colour. The last stop repeats to the end.
@group(0) @binding(24) var<uniform> stops: array<vec4f, MAX_STOPS>;

fn albedo_of(surface: Surface) -> vec3f {
    var albedo = GREY;
    if COLORS == NATURAL { albedo = natural_albedo(surface); }
    if COLORS == RAMP { albedo = WHITE_ALBEDO * ramp_at(surface.height_m); }
    if IS_OF_BLOCKS && surface.is_buried { return albedo; }
    if IS_DRAPED {
        let drape = unpack4x8unorm(load(DRAPE_COLOR));
        albedo = WHITE_ALBEDO * drape.rgb * drape.rgb + (1.0 - drape.a) * albedo;
    }
    return surface.paint.rgb + (1.0 - surface.paint.a) * albedo;
}

// The albedo of the featureless plain that surrounds the terrain.
fn backdrop_albedo() -> vec3f {
    if COLORS == NATURAL { return mix(vec3(0.13, 0.15, 0.09), vec3(0.3, 0.235, 0.155), frame.dryness); }
    return 0.5 * GREY;
}

// The ramp's linear colour at a height. Stops are blended in sRGB, as gdaldem does.
fn ramp_at(height_m: f32) -> vec3f {
    var below = 0u;
    for (var step = MAX_STOPS / 2u; step > 0u; step /= 2u) {
        below += select(0u, step, stops[below + step].x <= height_m);
    }
    let lower = stops[below];
    let upper = stops[min(below + 1u, MAX_STOPS - 1u)];
    return from_srgb(
        mix(lower.yzw, upper.yzw, saturate((height_m - lower.x) / max(upper.x - lower.x, 1e-9))),
    );
}

// A procedural albedo of vegetation, rock and snow, from height, slope and climate.
fn natural_albedo(surface: Surface) -> vec3f {
    const SNOW = vec3(0.76, 0.76, 0.77);

    let steepness = length(surface.gradient);
    let above_snow_m = surface.height_m - frame.snow_line_m;
    // The minimum keeps the low rises of a flat terrain from being coloured as mountains.
    let within_relief = (surface.height_m - frame.lowest_m) / max(frame.highest_m - frame.lowest_m, 200.0);
    // Even in a desert, high mountains catch rain.
    let dryness = frame.dryness * (1.0 - 0.45 * smoothstep(900.0, 2200.0, surface.height_m - frame.lowest_m));
    let low = mix(vec3(0.17, 0.20, 0.075), vec3(0.42, 0.315, 0.19), dryness);
    let slopes = mix(vec3(0.06, 0.105, 0.045), vec3(0.27, 0.19, 0.115), dryness);
    let high = mix(vec3(0.17, 0.175, 0.075), vec3(0.25, 0.2, 0.13), dryness);
    let rock = mix(vec3(0.165, 0.155, 0.14), vec3(0.26, 0.15, 0.095), dryness);

    var color = mix(low, slopes, smoothstep(0.03, 0.45, steepness + 0.5 * within_relief));
    color = mix(color, high, smoothstep(-675.0, -325.0, above_snow_m));
    // Rock shows on gentler slopes as the ground gets higher and drier.
    color = mix(
        color,
        rock,
        smoothstep(0.75, 1.15, steepness + 0.25 * dryness + smoothstep(-925.0, 275.0, above_snow_m)),
    );
    // Snow lies lowest where it is flat, and slides off cliffs.
    let snow =
        smoothstep(-75.0, 75.0, above_snow_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));
    return mix(color, SNOW, snow);
}
