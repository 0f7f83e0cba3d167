// The ground's natural and plain colours, for pictures and meshes alike.
//
// `src/palette/ground.rs` compiles this same file as Rust, so that meshes need no GPU. Keep to what is valid
// in both languages: typed constants, `let`, `return`, arithmetic, and the built-ins that it provides.
//
// #export PLAIN_ALBEDO, WHITE_ALBEDO, SNOW_ALBEDO, natural_albedo, dryness_at, natural_cover, tree_share
// #export field_albedo, forest_albedo, meadow_albedo, rock_albedo, with_sea_bed, PAVING_ALBEDO
// #export EARTH_ALBEDO, EARTH_BLOCKS

const PLAIN_ALBEDO: f32 = 0.3;
// Maps and photographs show the ground brighter than it is. This factor converts their colours to albedos.
const WHITE_ALBEDO: f32 = 0.62;
const SNOW_ALBEDO: vec3f = vec3(0.76, 0.76, 0.77);
const PAVING_ALBEDO: vec3f = vec3(0.2, 0.195, 0.185);
// The earth under a block world's turf, and its depth in blocks.
const EARTH_ALBEDO: vec3f = vec3(0.19, 0.115, 0.06);
const EARTH_BLOCKS: f32 = 2.0;
// Forest gives way to meadow at this distance below the snow line, give or take the second.
const MEADOW_BELOW_SNOW_M: f32 = 500.0;
const MEADOW_BLEND_M: f32 = 175.0;

// A procedural albedo of vegetation, rock and snow. `steepness` is the slope, as rise over run. The arguments
// after it describe the whole terrain: its range of heights and its climate.
fn natural_albedo(
    height_m: f32,
    steepness: f32,
    lowest_m: f32,
    highest_m: f32,
    snow_line_m: f32,
    lowland_dryness: f32,
) -> vec3f {
    let dryness = dryness_at(height_m - lowest_m, lowland_dryness);
    let cover = natural_cover(height_m, steepness, lowest_m, highest_m, snow_line_m, dryness);
    let lowland = mix(field_albedo(dryness), forest_albedo(dryness), smoothstep(-1.0, 1.0, cover.x));
    let vegetation = mix(lowland, meadow_albedo(dryness), smoothstep(-1.0, 1.0, cover.y));
    let land = mix(vegetation, rock_albedo(dryness), smoothstep(-1.0, 1.0, cover.z));
    return mix(land, SNOW_ALBEDO, smoothstep(-1.0, 1.0, cover.w));
}

// Even in a desert, high mountains catch rain.
fn dryness_at(above_lowest_m: f32, lowland_dryness: f32) -> f32 {
    return lowland_dryness * (1.0 - 0.45 * smoothstep(900.0, 2200.0, above_lowest_m));
}

// How well a place suits forest, meadow, rock and snow. Each is absent below -1. Above 1, it covers the
// fields and all that come before it.
fn natural_cover(
    height_m: f32,
    steepness: f32,
    lowest_m: f32,
    highest_m: f32,
    snow_line_m: f32,
    dryness: f32,
) -> vec4f {
    let above_snow_m = height_m - snow_line_m;
    // The minimum keeps the low rises of a flat terrain from being coloured as mountains.
    let within_relief = (height_m - lowest_m) / max(highest_m - lowest_m, 200.0);
    return vec4(
        (steepness + 0.5 * within_relief - 0.24) / 0.21,
        (above_snow_m + MEADOW_BELOW_SNOW_M) / MEADOW_BLEND_M,
        // Rock shows on gentler slopes as the ground gets higher and drier.
        (steepness + 0.25 * dryness + smoothstep(-925.0, 275.0, above_snow_m) - 0.95) / 0.2,
        // Snow lies lowest where it is flat, and slides off cliffs.
        min((above_snow_m - 700.0 * steepness) / 75.0, (1.025 - steepness) / 0.175),
    );
}

// Where it is dry, the ground that suits forest has only scrub. This is the share that has trees.
fn tree_share(dryness: f32) -> f32 {
    return 1.0 - smoothstep(0.35, 0.7, dryness);
}

fn field_albedo(dryness: f32) -> vec3f {
    return mix(vec3(0.17, 0.20, 0.075), vec3(0.42, 0.315, 0.19), dryness);
}

fn forest_albedo(dryness: f32) -> vec3f {
    return mix(vec3(0.06, 0.105, 0.045), vec3(0.27, 0.19, 0.115), dryness);
}

fn meadow_albedo(dryness: f32) -> vec3f {
    return mix(vec3(0.16, 0.18, 0.07), vec3(0.25, 0.2, 0.13), dryness);
}

fn rock_albedo(dryness: f32) -> vec3f {
    return mix(vec3(0.16, 0.157, 0.138), vec3(0.26, 0.15, 0.095), dryness);
}

// Covers `land` that is `depth_m` below the sea: with sand near the shore, and with a grey-blue ooze farther
// down.
fn with_sea_bed(land: vec3f, depth_m: f32) -> vec3f {
    let bed = mix(vec3(0.34, 0.3, 0.21), vec3(0.11, 0.15, 0.19), smoothstep(-200.0, 900.0, depth_m));
    return mix(land, bed, smoothstep(0.0, 1.0, depth_m));
}
