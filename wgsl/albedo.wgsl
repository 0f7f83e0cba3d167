// The albedo of the ground. The terrain's own colour lies under the drape, and the drape under any
// colours that tile listeners painted.
//
// #import atlas: from_srgb
// #import frame: IS_DRAPED, IS_OF_BLOCKS, frame
// #import gbuffer: DRAPE_COLOR, load
// #import ground_color: PLAIN_ALBEDO, WHITE_ALBEDO, natural_albedo
// #import surface: Surface
// #export COLORS, PLAIN, GREY, SIDE_ALBEDO, albedo_of, backdrop_albedo

// The source of the terrain's own colour: one of the three constants below.
override COLORS = 0u;
const PLAIN = 0u;
const NATURAL = 1u;
const RAMP = 2u;

const MAX_STOPS = 1024u;
const GREY = vec3(PLAIN_ALBEDO);
const SIDE_ALBEDO = vec3(0.24, 0.2, 0.16);

// The colour ramp. Each stop is a height in metres and an sRGB colour. The last stop repeats to the end.
@group(0) @binding(24) var<uniform> stops: array<vec4f, MAX_STOPS>;

fn albedo_of(surface: Surface) -> vec3f {
    var albedo = GREY;
    if COLORS == NATURAL {
        let steepness = length(surface.gradient);
        albedo = natural_albedo(
            surface.height_m, steepness, frame.lowest_m, frame.highest_m, frame.snow_line_m, frame.dryness,
        );
    }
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
