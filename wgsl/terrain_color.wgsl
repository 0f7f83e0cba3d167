// The terrain's own colour, which is under any overlays.
//
// #import atlas: from_srgb
// #import frame: IS_STUDIO, frame
// #import ground_color: PLAIN_ALBEDO, PAVING_ALBEDO, WHITE_ALBEDO, natural_albedo, with_sea_bed
// #export COLORS, PLAIN, NATURAL, TOWN, WATER_ALBEDO, white_albedo, from_daylight_albedo, plain_albedo
// #export lowest_land_m, terrain_albedo

// The source of the colour: one of the five constants below.
override COLORS = 0u;
const PLAIN = 0u;
const NATURAL = 1u;
const RAMP = 2u;
// The colour of the ramp's first stop, everywhere.
const UNIFORM = 3u;
const TOWN = 4u;

const WATER_ALBEDO = vec3(0.018, 0.056, 0.08);

const MAX_STOPS = 1024u;

// The colour ramp. Each stop is a height in metres and an sRGB colour. The last stop repeats to the end.
@group(0) @binding(24) var<uniform> stops: array<vec4f, MAX_STOPS>;

// The albedo that a white colour stands for. In the studio, an albedo is the colour itself.
fn white_albedo() -> f32 {
    return select(WHITE_ALBEDO, 1.0, IS_STUDIO);
}

// Converts an albedo that suits daylight to the one that has the same colour in this frame's light.
fn from_daylight_albedo(albedo: vec3f) -> vec3f {
    if IS_STUDIO { return min(albedo / WHITE_ALBEDO, vec3(0.95)); }
    return albedo;
}

fn plain_albedo() -> vec3f {
    return from_daylight_albedo(vec3(PLAIN_ALBEDO));
}

fn lowest_land_m() -> f32 {
    return max(frame.lowest_m, min(frame.sea_level_m, 0.0));
}

// `steepness` is the slope as rise over run, without exaggeration.
fn terrain_albedo(height_m: f32, steepness: f32) -> vec3f {
    if COLORS == PLAIN { return plain_albedo(); }
    if COLORS == UNIFORM { return white_albedo() * from_srgb(stops[0].yzw); }
    if COLORS == TOWN { return from_daylight_albedo(PAVING_ALBEDO); }
    if COLORS == RAMP { return white_albedo() * ramp_at(height_m); }
    let lowest_m = lowest_land_m();
    let land =
        natural_albedo(height_m, steepness, lowest_m, frame.highest_m, frame.snow_line_m, frame.dryness);
    return from_daylight_albedo(with_sea_bed(land, frame.sea_level_m - height_m));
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
