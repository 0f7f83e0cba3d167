// The ground's natural and plain colours, for pictures and meshes alike.
//
// `src/palette/ground.rs` compiles this same file as Rust, so that meshes need no GPU. Keep to what is valid
// in both languages: typed constants, `let`, `return`, arithmetic, and the built-ins that it provides.
//
// #export PLAIN_ALBEDO, WHITE_ALBEDO, natural_albedo, with_sea_bed

const PLAIN_ALBEDO: f32 = 0.3;
// Maps and photographs show the ground brighter than it is. This factor converts their colours to albedos.
const WHITE_ALBEDO: f32 = 0.62;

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
    let above_snow_m = height_m - snow_line_m;
    // The minimum keeps the low rises of a flat terrain from being coloured as mountains.
    let within_relief = (height_m - lowest_m) / max(highest_m - lowest_m, 200.0);
    // Even in a desert, high mountains catch rain.
    let dryness = lowland_dryness * (1.0 - 0.45 * smoothstep(900.0, 2200.0, height_m - lowest_m));
    let fields = mix(vec3(0.17, 0.20, 0.075), vec3(0.42, 0.315, 0.19), dryness);
    let forest = mix(vec3(0.06, 0.105, 0.045), vec3(0.27, 0.19, 0.115), dryness);
    let meadow = mix(vec3(0.17, 0.175, 0.075), vec3(0.25, 0.2, 0.13), dryness);
    let rock = mix(vec3(0.165, 0.155, 0.14), vec3(0.26, 0.15, 0.095), dryness);
    let snow = vec3(0.76, 0.76, 0.77);

    let forest_share = smoothstep(0.03, 0.45, steepness + 0.5 * within_relief);
    let meadow_share = smoothstep(-675.0, -325.0, above_snow_m);
    // Rock shows on gentler slopes as the ground gets higher and drier.
    let rock_share =
        smoothstep(0.75, 1.15, steepness + 0.25 * dryness + smoothstep(-925.0, 275.0, above_snow_m));
    // Snow lies lowest where it is flat, and slides off cliffs.
    let snow_share =
        smoothstep(-75.0, 75.0, above_snow_m - 700.0 * steepness) * (1.0 - smoothstep(0.85, 1.2, steepness));

    let vegetation = mix(mix(fields, forest, forest_share), meadow, meadow_share);
    return mix(mix(vegetation, rock, rock_share), snow, snow_share);
}

// Covers `land` that is `depth_m` below the sea: with sand near the shore, and with a grey-blue ooze farther
// down.
fn with_sea_bed(land: vec3f, depth_m: f32) -> vec3f {
    let bed = mix(vec3(0.34, 0.3, 0.21), vec3(0.11, 0.15, 0.19), smoothstep(-200.0, 900.0, depth_m));
    return mix(land, bed, smoothstep(0.0, 1.0, depth_m));
}
