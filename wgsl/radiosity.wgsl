// Traces ambient light: the sky's, and what the ground reflects. Light on a height field is itself a 2D
// image, so it is solved once for each sample of a brick, and not for each pixel.
//
// `reflect_light` finds the light that leaves each sample. `gather_light` then scans that light all round
// each sample, to find the light that arrives. A reflecting sample takes its own ambient light from the
// parent brick. So a brick needs only its ancestors, and each earlier bounce is one level coarser.
//
// Bricks hold light in units that suit the exposure, so that RGB9E5 has range enough by day and by night.
//
// #import air: PI, UP, SOLAR_IRRADIANCE, altitude_km_of
// #import atlas: TILE_CELLS, has_data
// #import brick: HEIGHTS, PAINT, ambient_image, radiosity_image, brick, assign_texel, brick_word, brick_words
// #import brick: set_brick_word, on_parent, foliage_at
// #import daylight: daylight, load_light_uniforms, sun_irradiance, sky_irradiance, reference_irradiance
// #import frame: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, HAS_WIDE_SUN, frame, bare_horizon
// #import horizon_scan: Probe, cosine_integral, scan_horizon
// #import lattice: basis_at, sun_at
// #import quadtree: cell_size
// #import rgb9e5: to_rgb9e5, filter_rgb9e5
// #import terrain_color: WATER_ALBEDO, COLORS, PLAIN, white_albedo, from_daylight_albedo, terrain_albedo
// #import wide_sun: wide_slice, sine_range, wide_share_above, wide_irradiance
// #export reflect_light, gather_light

@group(0) @binding(23) var ambient_output: texture_storage_2d_array<r32uint, read_write>;

// The number of azimuths that a probe scans. An ancestor's light is only reflected, and needs fewer.
const AZIMUTHS = 16;
const ANCESTOR_AZIMUTHS = 8;
// The sun counts as at least this wide on reflecting ground, so that a moving shadow crosses samples
// smoothly.
const MIN_SUN_RADIUS = 0.03;
// Fitted to a path tracer on mountains.
const ROUGHNESS_PER_CURVATURE = 0.2;
const WALL_ALBEDO = vec3(0.53, 0.47, 0.39);
// The mean cosine between the sun and the leaves on top of a crown.
const FOLIAGE_N_DOT_L = 0.4;

// The factor from irradiance to the bricks' units.
fn brick_units() -> f32 {
    return daylight.auto_exposure / SOLAR_IRRADIANCE;
}

fn texel_height_m(texel: vec2i) -> f32 {
    return bitcast<f32>(brick_word(brick.depth, HEIGHTS, texel));
}

fn grid_point_of(texel: vec2i) -> vec2f {
    return clamp(brick.origin + vec2f(texel) * cell_size(brick.level), vec2(0.0), vec2f(frame.extent));
}

// A probe on the opaque surface. Its normal is from central differences. If it `ignores_walls`, it is from
// the gentler side, so that the ground beside a wall still faces up.
fn probe_at(texel: vec2i, ignores_walls: bool) -> Probe {
    let height_m = texel_height_m(texel);
    let before_m = vec2(texel_height_m(texel - vec2(1, 0)), texel_height_m(texel - vec2(0, 1)));
    let after_m = vec2(texel_height_m(texel + vec2(1, 0)), texel_height_m(texel + vec2(0, 1)));
    let has_before = vec2(has_data(before_m.x), has_data(before_m.y));
    let has_after = vec2(has_data(after_m.x), has_data(after_m.y));
    let backward = select(select(vec2(0.0), after_m - height_m, has_after), height_m - before_m, has_before);
    let forward = select(backward, after_m - height_m, has_after);
    var rise = 0.5 * (backward + forward);
    if ignores_walls { rise = select(forward, backward, abs(backward) < abs(forward)); }

    let basis = basis_at(grid_point_of(texel)) * cell_size(-brick.level);
    let gradient = select(vec2(0.0), rise * basis, has_data(height_m));
    return Probe(texel, height_m, normalize(vec3(-gradient * frame.exaggeration, 1.0)), basis);
}

// The slope of a probe's own tangent plane toward `bearing`.
fn tangent_slope(probe: Probe, bearing: vec2f) -> f32 {
    return -dot(probe.normal.xy, bearing) / max(probe.normal.z, 1e-4);
}

@compute @workgroup_size(8, 8)
fn reflect_light(@builtin(global_invocation_id) invocation: vec3u) {
    load_light_uniforms();
    let texel = assign_texel(invocation);
    if any(texel >= brick.end) { return; }
    var probe = probe_at(texel, false);
    let foliage = foliage_at(brick.depth, texel);
    let steepness = length(probe.normal.xy) / (probe.normal.z * frame.exaggeration);
    let paint_bits = brick_word(brick.depth, PAINT, texel);
    let paint = vec4f((vec4(paint_bits) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u)) / 255.0;
    var albedo =
        white_albedo() * paint.rgb * paint.rgb + (1.0 - paint.a) * terrain_albedo(probe.height_m, steepness);
    if HAS_OBJECTS && COLORS != PLAIN && steepness > 2.0 { albedo = from_daylight_albedo(WALL_ALBEDO); }
    if HAS_WATER && probe.height_m <= frame.water_m { albedo = from_daylight_albedo(WATER_ALBEDO); }

    let trapped = trapped_share(probe);
    probe.height_m += foliage.top_m;
    let to_sun = sun_at(grid_point_of(texel));
    let sun = sun_irradiance(altitude_km_of(probe.height_m), to_sun.z) * brick_units()
        * sun_share(probe, to_sun, foliage.opacity);
    for (var bounces = 0; bounces < brick.bounces; bounces++) {
        var ambient = sky_irradiance(probe.normal) * brick_units();
        if brick.depth > 0u {
            let pos = on_parent(brick.depth, vec2f(texel));
            ambient = filter_rgb9e5(brick_words(brick.depth - 1u, ambient_image(bounces), pos), fract(pos));
        }
        let escaping = select(1.0, 1.0 - trapped, bounces == 0);
        set_brick_word(radiosity_image(bounces), texel, to_rgb9e5(escaping * albedo * (sun + ambient)));
    }
}

// The share of a coarse sample's reflected light that strikes the ground within the sample, and so needs
// another bounce to leave it. The ground's curvature at this level stands for its roughness at the finer
// ones.
fn trapped_share(probe: Probe) -> f32 {
    let before_m = vec2(texel_height_m(probe.texel - vec2(1, 0)), texel_height_m(probe.texel - vec2(0, 1)));
    let after_m = vec2(texel_height_m(probe.texel + vec2(1, 0)), texel_height_m(probe.texel + vec2(0, 1)));
    let curvature = length((before_m + after_m - 2.0 * probe.height_m) * probe.basis) * frame.exaggeration;
    return select(0.0, min(ROUGHNESS_PER_CURVATURE * curvature, 0.25), brick.level > 0 && curvature < 1e6);
}

// The sun's irradiance at a probe, as a share of that on a face turned to it. `leafiness` is the share of the
// probe that is foliage.
fn sun_share(probe: Probe, to_sun: vec3f, leafiness: f32) -> f32 {
    let radius = max(frame.sun_radius, MIN_SUN_RADIUS);
    let slices = select(1, 3, HAS_WIDE_SUN && radius > 0.25);
    var sums = vec2(0.0);
    for (var n = 0; n < slices; n++) {
        let slice = wide_slice(to_sun, radius, f32(2 * n + 1) / f32(slices) - 1.0);
        let min_slope =
            max(slice.low.y / max(slice.low.x, 1e-4), bare_horizon(probe.height_m) * frame.exaggeration);
        let horizon = scan_horizon(probe, slice.bearing, min_slope, HEIGHTS, true).slope;
        let share = wide_share_above(slice, horizon);
        let irradiance = mix(wide_irradiance(slice, share, probe.normal), share * FOLIAGE_N_DOT_L, leafiness);
        sums += vec2(irradiance, 1.0) * sine_range(slice);
    }
    return sums.x / sums.y * 2.0 / (1.0 + cos(radius));
}

// On an ancestor, the invocation's z is the number of bounces. Otherwise it is the set of probes.
@compute @workgroup_size(8, 8)
fn gather_light(@builtin(global_invocation_id) invocation: vec3u) {
    load_light_uniforms();
    let texel = assign_texel(invocation);
    if any(texel >= brick.end) { return; }
    let is_ancestor = brick.target_layer < 0;
    let is_on_top = is_ancestor || invocation.z > 0u;
    let bounces = select(brick.bounces, i32(invocation.z), is_ancestor);
    let foliage = foliage_at(brick.depth, texel);
    var probe = probe_at(texel, HAS_OBJECTS || IS_OF_BLOCKS);
    probe.height_m += select(0.0, foliage.top_m, is_on_top);

    var irradiance = gather(probe, bounces, select(AZIMUTHS, ANCESTOR_AZIMUTHS, is_ancestor));
    if !has_data(probe.height_m) { irradiance = sky_irradiance(UP) * brick_units(); }
    if is_ancestor {
        set_brick_word(ambient_image(bounces), texel, to_rgb9e5(irradiance));
        return;
    }
    // The ground under a roof is never seen, but the roof's light would leak from it to the foot of the wall.
    if foliage.is_roof && !is_on_top { irradiance *= 0.45; }
    let factor = irradiance / (reference_irradiance(probe.normal) * brick_units());
    let output = brick.target_texel + vec2i(invocation.xy) + vec2(i32(invocation.z) * (TILE_CELLS + 1), 0);
    textureStore(ambient_output, output, brick.target_layer, vec4(to_rgb9e5(factor)));
}

// The irradiance at a probe from all but the sun itself, with up to `bounces` reflections.
fn gather(probe: Probe, bounces: i32, azimuths: i32) -> vec3f {
    let level_sky = sky_irradiance(UP) * brick_units();
    // The sky is brighter toward the sun. This factor gives an open wall the same light as `sky_irradiance`.
    let sunward_sky = daylight.toward_sun * (8.0 / PI) * brick_units();
    // Past the data lies a plain in open light.
    let plain = sky_irradiance(-UP) * brick_units();

    let turn = vec2(cos(2.0 * PI / f32(azimuths)), sin(2.0 * PI / f32(azimuths)));
    var bearing = vec2(cos(PI / f32(azimuths)), sin(PI / f32(azimuths)));
    var reflected = vec3(0.0);
    var sky = vec3(0.0);
    var total_weight = 0.0;
    for (var n = 0; n < azimuths; n++) {
        let normal = vec2(dot(probe.normal.xy, bearing), probe.normal.z);
        let min_slope = tangent_slope(probe, bearing);
        let scan = scan_horizon(probe, bearing, min_slope, radiosity_image(max(bounces - 1, 0)), false);
        let zenith = cosine_integral(normal, 1e6);
        // Foliage that ended up below the horizon has taken its weight from the ground's.
        let hidden = scan.foliage_range.y - max(scan.foliage_range.x, scan.horizon);
        let open = max(zenith - scan.horizon - clamp(hidden, 0.0, scan.foliage_weight), 0.0);
        let downward = clamp(select(0.0, -scan.horizon, scan.slope < 0.0), 0.0, open);

        reflected += scan.reflected + downward * plain;
        sky += (open - downward) * max(level_sky + sunward_sky * dot(bearing, frame.sun_bearing), vec3(0.0));
        total_weight += zenith - cosine_integral(normal, min_slope);
        bearing = vec2(bearing.x * turn.x - bearing.y * turn.y, dot(bearing, turn.yx));
    }
    return (sky + select(vec3(0.0), reflected, bounces > 0)) / total_weight;
}
