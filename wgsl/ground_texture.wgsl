// The ground's procedural texture: the colour and the relief of rock, scree, grass, forest, sand and snow,
// below the size of a cell. It changes only the albedo and the normal that the sun lights.
//
// #import air: luminance
// #import albedo: drape_color, painted
// #import camera: pixel_width_m
// #import frame: IS_DRAPED, frame
// #import gbuffer: Hit
// #import grass: grass_share, with_grass
// #import ground_color: SNOW_ALBEDO, dryness_at, natural_cover, tree_share, conifer_share
// #import ground_color: field_albedo, forest_albedo
// #import ground_color: PAVING_ALBEDO, WHITE_ALBEDO, meadow_albedo, rock_albedo, with_sea_bed
// #import hit_patch: HitPatch
// #import noise: random_bits
// #import patterns: UNITS_PER_M, Patterns, patterns_at, visible_share
// #import quadtree: cell_size
// #import scatter: Scatter, trace_scatter
// #import shading_point: ShadingPoint
// #import surface: Surface
// #import terrain_color: COLORS, NATURAL, TOWN, white_albedo, from_daylight_albedo, lowest_land_m
// #import terrain_color: terrain_albedo
// #export HAS_TEXTURE, with_texture, texture_position, texture_axes

override HAS_TEXTURE = false;

// How far the noise moves the borders of forest, meadow, rock and snow, in the units of `natural_cover`.
const BORDER_NOISE = vec4(0.9, 1.3, -1.7, -2.0);

// The albedo of a material, and what it adds to the normal in texture space.
struct Material {
    albedo: vec3f,
    tilt: vec3f,
}

// The material under a pixel, and what stands on it.
struct Ground {
    material: Material,
    // The height of grass from 0 to 1, and the share of its tufts that flower.
    grass: f32,
    grass_albedo: vec3f,
    flowers: f32,
    // How densely loose stones lie, from 0 to 1.
    stones: f32,
    stone_albedo: vec3f,
    // How strongly the crowns of a forest show, and how many are conifers, from 0 to 1.
    canopy: f32,
    conifers: f32,
}

// A hit as the texture sees it. Its vectors are in texture space.
struct TexturePoint {
    position: vec3u,
    normal: vec3f,
    to_eye: vec3f,
    // A pixel's width at the hit, and the width to which patterns on the ground are filtered.
    pixel_m: f32,
    footprint_m: f32,
    steepness: f32,
}

// The position in texture space of a point in the cells of a hit's node.
fn texture_position(hit_patch: HitPatch, pos: vec2f, height_m: f32) -> vec3u {
    let cells = pos * cell_size(hit_patch.level);
    let whole = vec2u(hit_patch.corner + vec2i(cells)) * frame.texture_cell + frame.texture_origin;
    let up = clamp(height_m * frame.exaggeration * UNITS_PER_M, -2e9, 2e9);
    return vec3(whole + vec2u(vec2i(fract(cells) * vec2f(vec2i(frame.texture_cell)))), u32(i32(up)));
}

// Adds the texture to the shading of bare ground. `direction` is the camera ray's.
fn with_texture(
    smooth_shading: ShadingPoint,
    surface: Surface,
    hit: Hit,
    hit_patch: HitPatch,
    direction: vec3f,
    to_sun: vec3f,
) -> ShadingPoint {
    let axes = texture_axes(hit_patch.basis);
    let normal = smooth_shading.normal;
    let cell_m = f32(i32(frame.texture_cell.x)) / UNITS_PER_M;
    // A hit's position is known only to about this share of a cell.
    let pixel_m = max(pixel_width_m(abs(hit.distance_m)), cell_m / 65536.0);
    // At a grazing angle the footprint is long and thin. Filtering to its whole length would blur too much.
    let footprint_m = pixel_m * inverseSqrt(max(-dot(direction, normal), 0.02));
    let point = TexturePoint(
        texture_position(hit_patch, hit.pos, surface.height_m),
        axes * normal,
        axes * -direction,
        pixel_m,
        footprint_m,
        length(surface.gradient),
    );
    let ground = textured_ground(point, surface, axes * to_sun);

    let tilt = frame.texture_strength * (1.0 - surface.paint.a) * (ground.tilt * axes);
    let bumped = normalize(normal + tilt - dot(tilt, normal) * normal);
    var shading = smooth_shading;
    shading.albedo = mix(shading.albedo, painted(ground.albedo, surface.paint), frame.texture_strength);
    // Bumps that face up get more of the sky's light, which keeps them visible in shade.
    shading.albedo *= 1.0 + 0.45 * (bumped.z - normal.z);
    shading.bump_factor = min(max(dot(bumped, to_sun), 0.0) / max(dot(normal, to_sun), 0.02), 4.0);
    return shading;
}

// Converts a vector from (east, north, up) to texture space.
fn texture_axes(basis: mat2x2f) -> mat3x3f {
    let lengths = sqrt(basis[0] * basis[0] + basis[1] * basis[1]);
    return mat3x3(vec3(basis[0] / lengths, 0.0), vec3(basis[1] / lengths, 0.0), vec3(0.0, 0.0, 1.0));
}

fn textured_ground(point: TexturePoint, surface: Surface, to_sun: vec3f) -> Material {
    var longest_m = 1e3;
    var drape = vec4(0.0);
    if IS_DRAPED {
        drape = drape_color();
        let texel_m = cell_size(frame.drape_levels.x) / frame.cells_per_m;
        longest_m = select(longest_m, max(frame.grain_texels * texel_m, 1e-6), drape.a > 0.5);
    }
    let patterns = patterns_at(point.position, point.footprint_m, longest_m);

    var ground: Ground;
    ground.material = Material(terrain_albedo(surface.height_m, point.steepness), vec3(0.0));
    if COLORS == NATURAL { ground = natural_ground(point, surface, patterns); }
    if COLORS == TOWN { ground = town_ground(point, patterns); }
    if IS_DRAPED { ground = with_drape(ground, drape, point, patterns, longest_m); }

    let rise = dot(point.to_eye, point.normal) / point.normal.z;
    let nearness = ground.grass * grass_share(point.pixel_m);
    // The soil between blades is in their shade.
    var material = Material(ground.material.albedo * (1.0 - 0.5 * nearness), ground.material.tilt * (1.0 - 0.7 * nearness));
    material.albedo = with_grass(
        material.albedo,
        ground.grass_albedo,
        point.position.xy,
        point.to_eye,
        rise,
        point.pixel_m,
        ground.grass,
        ground.flowers,
    );
    return with_scatter(material, ground, point, patterns, rise, to_sun);
}

// Adds stones of three sizes, or else the crowns of a forest.
fn with_scatter(
    under: Material,
    ground: Ground,
    point: TexturePoint,
    patterns: Patterns,
    rise: f32,
    to_sun: vec3f,
) -> Material {
    let is_forest = ground.canopy > 0.02;
    var scatter = Scatter(vec2(7, 4), 10u, ground.stones - 0.1, 0.0, 0.85);
    // The smallest stones are skipped where they are rare, or too small to see.
    if point.pixel_m > 0.06 || ground.stones < 0.1 { scatter = larger_stones(scatter, ground.stones); }
    if is_forest { scatter = Scatter(vec2(7, 4), 16u, 0.95, 1.0, mix(2.0, 5.0, ground.conifers)); }
    var nearest_m = 0.0;
    var is_last = !is_forest && ground.stones < 0.1;
    var material = under;
    loop {
        let hit = trace_scatter(scatter, point.position.xy, point.to_eye, rise, to_sun, point.pixel_m);
        let stone = tinted(ground.stone_albedo, 0.7 * hit.random.x + 0.15 * patterns.grain.x - 0.15, vec3(0.0))
            * (0.6 + 0.4 * saturate(3.0 * hit.height));
        let crown = tinted(ground.material.albedo, 0.6 * hit.random.x - 0.3, vec3(0.5, 0.2, 0.0) * (hit.random.y - 0.5))
            * (0.55 + 1.25 * hit.height + 0.25 * patterns.mottle.x);
        let solid = Material(select(stone, crown, is_forest), hit.normal - point.normal + 0.1 * patterns.facet_tilt);
        let strength = select(1.0, ground.canopy, is_forest);
        material.albedo *= 1.0 - 0.6 * strength * hit.shadow * f32(!is_forest || nearest_m == 0.0);
        material = blend(material, solid, strength * hit.share * f32(hit.distance_m > nearest_m));
        nearest_m = max(nearest_m, select(0.0, hit.distance_m, hit.share > 0.0));
        if is_last { break; }
        // A second grid of trees hides the rows of the first.
        if is_forest { scatter.axis = vec2(2, 7); } else { scatter = larger_stones(scatter, ground.stones); }
        is_last = scatter.shift >= 14u;
    }
    return material;
}

fn larger_stones(smaller: Scatter, stones: f32) -> Scatter {
    let density = stones * select(0.75, 0.3, smaller.shift > 10u);
    return Scatter(smaller.axis.yx, smaller.shift + 2u, density, 0.0, smaller.slenderness);
}

fn natural_ground(point: TexturePoint, surface: Surface, patterns: Patterns) -> Ground {
    let dryness = dryness_at(surface.height_m - lowest_land_m(), frame.dryness);
    let smooth_cover = sheltered_cover(surface, point.steepness, dryness);
    let regional = smooth_cover + BORDER_NOISE * patterns.regional.yxyx;
    let cover = smooth_cover + BORDER_NOISE * patterns.broad.yxyx;
    // As the noise comes into view, a blend of two materials turns into a ragged border between them.
    let softness = max(vec4(patterns.blur), vec4(0.3, 0.2, 0.1, 0.015));
    let shares = smoothstep(vec4(-1.0), vec4(1.0), cover / softness);
    // Rubble rests on slopes up to about 37°, and gathers in the hollows under cliffs.
    let is_loose = 1.0 - smoothstep(0.7, 0.9, point.steepness - 0.6 * surface.concavity + 0.15 * patterns.regional.x);
    let trees = shares.x * (1.0 - shares.y) * tree_share(dryness);
    let is_desert = smoothstep(0.5, 0.9, dryness);

    let green =
        mix(mix(field_albedo(dryness), forest_albedo(dryness), shares.x), meadow_albedo(dryness), shares.y);
    let stone = rock_albedo(dryness);
    let grass = grassland(green, patterns, 1.0 - 0.7 * trees);
    var material = blend(grass, sand(green, point, patterns), is_desert);
    material = blend(material, forest_floor(green, patterns), trees * (1.0 - canopy_share(point)));
    material = blend(material, blend(bedrock(stone, point, patterns), gravel(stone, patterns), is_loose), shares.z);
    material = blend(material, snow(patterns), shares.w);
    material.albedo = from_daylight_albedo(with_sea_bed(material.albedo, frame.sea_level_m - surface.height_m));

    let is_land = saturate(surface.height_m - frame.sea_level_m);
    let is_soil = (1.0 - shares.z) * (1.0 - shares.w) * is_land;
    let scree = mix(0.02 + 0.2 * is_desert, 0.95 * is_loose, smoothstep(-1.5, 0.5, regional.z));
    return Ground(
        material,
        is_soil * (1.0 - 0.25 * trees) * (1.0 - is_desert) * saturate(0.9 + 0.25 * patterns.mottle.y),
        from_daylight_albedo(grass.albedo),
        (1.0 - trees) * saturate(0.1 + 0.3 * patterns.mottle.x),
        scree * (1.0 - smoothstep(0.0, 1.0, regional.w)),
        from_daylight_albedo(stone),
        is_soil * smoothstep(0.2, 0.8, trees) * canopy_share(point),
        conifer_share(surface.height_m - frame.snow_line_m),
    );
}

// From afar a forest is its canopy. From nearby, crowns that cast no shadow would look false, so its floor
// shows.
fn canopy_share(point: TexturePoint) -> f32 {
    return smoothstep(0.1, 0.3, point.pixel_m);
}

// Streets and yards are paved, and banks have grass.
fn town_ground(point: TexturePoint, patterns: Patterns) -> Ground {
    let tone = 0.05 * patterns.mottle.x + 0.04 * patterns.grain.x + 0.12 * patterns.facet_tone;
    let paving = Material(tinted(PAVING_ALBEDO, tone, vec3(0.0)), 0.01 * patterns.bump_tilt);
    let lawn = grassland(field_albedo(frame.dryness), patterns, 0.5);
    let is_bank = smoothstep(0.15, 0.17, point.steepness);
    var ground: Ground;
    ground.material = blend(paving, lawn, is_bank);
    ground.material.albedo = from_daylight_albedo(ground.material.albedo);
    ground.grass = 0.5 * is_bank;
    ground.grass_albedo = from_daylight_albedo(lawn.albedo);
    return ground;
}

// `natural_cover`, with the effects of the ground's shape. Snow stays in gullies and on slopes that face the
// pole, and rock shows on crests.
fn sheltered_cover(surface: Surface, steepness: f32, dryness: f32) -> vec4f {
    let poleward = -frame.northness * surface.gradient.y * inverseSqrt(1.0 + steepness * steepness);
    let snow_line_m = frame.snow_line_m - 260.0 * poleward;
    let cover =
        natural_cover(surface.height_m, steepness, lowest_land_m(), frame.highest_m, snow_line_m, dryness);
    return cover + surface.concavity * vec4(0.0, -1.0, -1.5, 7.0);
}

fn blend(under: Material, over: Material, share: f32) -> Material {
    return Material(mix(under.albedo, over.albedo, share), mix(under.tilt, over.tilt, share));
}

fn tinted(albedo: vec3f, tone: f32, tint: vec3f) -> vec3f {
    return albedo * max(1.0 + tone + tint, vec3(0.15));
}

// Drier patches are yellower.
fn grassland(albedo: vec3f, patterns: Patterns, variety: f32) -> Material {
    let dry = variety * (0.5 * patterns.mottle.y + 0.6 * patterns.broad.x);
    let tone = 0.08 * patterns.mottle.x + 0.1 * patterns.grain.x;
    return Material(tinted(albedo, tone, vec3(0.15, 0.04, 0.05) * dry), 0.04 * patterns.bump_tilt);
}

// Wind ripples lie on the level parts.
fn sand(albedo: vec3f, point: TexturePoint, patterns: Patterns) -> Material {
    const RIPPLE_UNITS = 256u;
    let across = f32(i32((2u * point.position.x + point.position.y) % RIPPLE_UNITS)) / f32(RIPPLE_UNITS);
    let wave = 4.0 * abs(fract(across + 9.0 * patterns.broad.x) - 0.5) - 1.0;
    let ripple = wave * visible_share(0.11, point.footprint_m) * saturate(1.5 - 5.0 * point.steepness);
    return Material(
        tinted(albedo, 0.07 * patterns.mottle.x, vec3(0.1, 0.0, -0.1) * patterns.broad.y),
        0.03 * patterns.bump_tilt + ripple * vec3(0.22, 0.11, 0.0),
    );
}

// Moss, and the litter of needles and leaves.
fn forest_floor(albedo: vec3f, patterns: Patterns) -> Material {
    let litter = smoothstep(-0.5, 0.9, 0.6 * patterns.mottle.y + patterns.grain.y);
    let color = albedo * mix(vec3(1.5, 1.15, 0.95), vec3(2.0, 1.05, 1.25), litter);
    return Material(tinted(color, patterns.pebble_tone, vec3(0.0)), 0.05 * patterns.bump_tilt + 0.6 * patterns.pebble_tilt);
}

fn bedrock(albedo: vec3f, point: TexturePoint, patterns: Patterns) -> Material {
    // Strata are level bands, which the noise bends. Each juts out or is set back.
    let up_m = f32(i32(point.position.z)) / UNITS_PER_M + 7.0 * patterns.broad.x;
    let strata = stratum(up_m, 19.0, point.pixel_m) + stratum(up_m, 4.3, point.pixel_m)
        + 0.7 * stratum(up_m, 0.9, point.pixel_m);
    let banding = strata * smoothstep(0.6, 1.1, point.steepness);
    let stain = vec3(0.05, 0.01, -0.035) * (patterns.mottle.y + banding.x);
    return Material(
        tinted(albedo, patterns.facet_tone + 0.12 * (patterns.mottle.x + patterns.grain.x) + 0.16 * banding.x, stain),
        0.5 * patterns.facet_tilt + 0.04 * patterns.bump_tilt + vec3(0.0, 0.0, 0.55 * banding.y),
    );
}

// The tone and the upward tilt of bands of one thickness.
fn stratum(up_m: f32, thickness_m: f32, pixel_m: f32) -> vec2f {
    let bands = up_m / thickness_m;
    let bits = vec2i(random_bits(u32(i32(floor(bands))) + vec4(0u, 1u, 0u, 0u)).xy);
    let blended = smoothstep(0.75 - min(2.0 * pixel_m / thickness_m, 0.75), 1.0, fract(bands));
    let pair = mix(vec2f(vec2(bits.x, bits.x << 8u)), vec2f(vec2(bits.y, bits.y << 8u)), blended);
    return pair / 2147483648.0 * visible_share(1.5 * thickness_m, pixel_m);
}

// The fine debris between the stones of scree.
fn gravel(albedo: vec3f, patterns: Patterns) -> Material {
    let stain = vec3(0.05, 0.02, -0.02) * patterns.mottle.y;
    return Material(
        tinted(albedo, 0.12 * patterns.mottle.x + patterns.pebble_tone, stain),
        0.05 * patterns.bump_tilt + 1.1 * patterns.pebble_tilt,
    );
}

// Sunlit snow is so bright that the tone curve flattens its bumps. Darker, bluer patches of old crust keep
// its form visible.
fn snow(patterns: Patterns) -> Material {
    let crust = -0.14 * (1.0 - patterns.blur) + 0.04 * patterns.mottle.x + 0.02 * patterns.grain.x;
    return Material(
        tinted(SNOW_ALBEDO, 0.0, vec3(1.1, 1.0, 0.8) * crust), 0.018 * patterns.bump_tilt + 0.075 * patterns.facet_tilt,
    );
}

fn greenness(color: vec3f) -> f32 {
    return smoothstep(0.03, 0.2, (color.g - max(color.r, 1.3 * color.b)) / max(color.g, 1e-4));
}

// Imagery and land cover keep their colour, which also tells what they show. Dark green is forest, other
// green is grass, white is snow, blue is water, and the rest is rock where it is steep. They gain nothing
// that is larger than `longest_m`.
fn with_drape(under: Ground, drape: vec4f, point: TexturePoint, patterns: Patterns, longest_m: f32) -> Ground {
    let color = drape.rgb / max(drape.a, 1e-3);
    let brightness = luminance(color) * WHITE_ALBEDO / white_albedo();
    let is_green = greenness(color);
    let is_water = smoothstep(1.5, 2.5, color.b / max(color.r, 1e-4));
    let tone = 0.08 * patterns.mottle.x + 0.1 * patterns.grain.x;
    var material = Material(tinted(color, tone, vec3(0.0)), 0.03 * patterns.bump_tilt);
    let rock = Material(tinted(color, tone + patterns.facet_tone, vec3(0.0)), 0.35 * patterns.facet_tilt);
    material = blend(material, rock, smoothstep(0.5, 0.9, point.steepness) * (1.0 - is_green));
    material = blend(material, Material(color, snow(patterns).tilt), smoothstep(0.35, 0.45, brightness));
    material = blend(material, Material(color, vec3(0.0)), is_water);

    let is_forest = is_green * (1.0 - smoothstep(0.09, 0.14, brightness)) * saturate(longest_m - 8.0);
    return Ground(
        blend(under.material, material, drape.a),
        mix(under.grass, 0.8 * is_green * saturate(longest_m - 0.5), drape.a),
        mix(under.grass_albedo, color, drape.a),
        under.flowers * (1.0 - drape.a),
        under.stones * (1.0 - drape.a),
        under.stone_albedo,
        mix(under.canopy, is_forest * canopy_share(point), drape.a),
        mix(under.conifers, 0.5, drape.a),
    );
}
