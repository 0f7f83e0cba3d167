// The ground's procedural texture: the colour and the relief of rock, scree, grass, forest, sand and snow,
// below the size of a cell. It changes only the albedo and the normal that the sun lights.
//
// #import air: luminance
// #import albedo: drape_color, painted
// #import camera: pixel_width_m
// #import frame: IS_DRAPED, HAS_OBJECTS, frame
// #import gbuffer: Hit, GROUND
// #import grass: grass_share, with_grass
// #import ground_color: PAVING_ALBEDO, WHITE_ALBEDO, dryness_at, natural_cover, tree_share, with_sea_bed
// #import ground_color: field_albedo, forest_albedo, meadow_albedo, rock_albedo
// #import ground_materials: Material, blend, tinted, grassland, sand, forest_floor, canopy, bedrock, gravel
// #import ground_materials: snow
// #import hit_patch: HitPatch
// #import patterns: Patterns, patterns_at
// #import quadtree: cell_size
// #import shading_point: ShadingPoint
// #import stones: trace_stones
// #import surface: Surface
// #import terrain_color: COLORS, NATURAL, TOWN, white_albedo, from_daylight_albedo, lowest_land_m
// #import terrain_color: terrain_albedo
// #import texture_space: HAS_NEAR_GROUND, UNITS_PER_M, NEAR_PIXEL_M, TexturePoint, texture_position
// #import texture_space: texture_axes
// #export with_texture

// How far the noise moves the borders of forest, meadow, rock and snow, in the units of `natural_cover`.
const BORDER_NOISE = vec4(0.9, 1.3, -1.7, -2.0);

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
    // Whether the edge of distant snow may be here, from 0 to 1.
    snow: f32,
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
    var pixel_m = max(pixel_width_m(abs(hit.distance_m)), cell_m / 65536.0);
    // Ground under an object is not seen, so its loops may end at once.
    if HAS_OBJECTS && hit.face != GROUND { pixel_m = 1e4; }
    let facing = -dot(direction, normal);
    let point = TexturePoint(
        texture_position(hit_patch, hit.pos, surface.height_m),
        axes * normal,
        axes * -direction,
        facing / normal.z,
        pixel_m,
        // At a grazing angle the footprint is long and thin. Filtering to its whole length would blur too
        // much.
        pixel_m * inverseSqrt(max(facing, 0.02)),
        length(surface.gradient),
    );
    let ground = textured_ground(point, surface, axes * to_sun);

    let tilt = frame.texture_strength * (1.0 - surface.paint.a) * (ground.material.tilt * axes);
    let bumped = normalize(normal + tilt - dot(tilt, normal) * normal);
    var shading = smooth_shading;
    // Bumps that face up get more of the sky's light, which keeps them visible in shade.
    let albedo = mix(shading.albedo, painted(ground.material.albedo, surface.paint), frame.texture_strength)
        * (1.0 + 0.45 * (bumped.z - normal.z));
    // The edge of snow is not filtered, so adaptive sampling must see it.
    shading.albedo = mix(shading.albedo, albedo, ground.snow);
    shading.albedo_detail = albedo - shading.albedo;
    shading.bump_factor = min(max(dot(bumped, to_sun), 0.0) / max(dot(normal, to_sun), 0.02), 4.0);
    return shading;
}

fn textured_ground(point: TexturePoint, surface: Surface, to_sun: vec3f) -> Ground {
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
    if COLORS == NATURAL { ground = natural_ground(point, surface, patterns, to_sun); }
    if COLORS == TOWN { ground = town_ground(point, patterns); }
    if IS_DRAPED { ground = draped(ground, drape, point, patterns, longest_m); }

    if HAS_NEAR_GROUND { ground.material = with_grass_and_stones(ground, point, patterns, to_sun); }
    return ground;
}

fn with_grass_and_stones(ground: Ground, point: TexturePoint, patterns: Patterns, to_sun: vec3f) -> Material {
    let blades = ground.grass * grass_share(point.pixel_m);
    // The soil between blades is in their shade.
    let soil = ground.material.albedo * (1.0 - 0.4 * blades);
    let hit = trace_stones(point, ground.stones, to_sun);
    let around = Material(
        with_grass(soil, ground.grass_albedo, point, ground.grass, ground.flowers) * (1.0 - 0.6 * hit.shadow),
        ground.material.tilt * (1.0 - 0.7 * blades),
    );
    let tone = 0.7 * hit.random + 0.15 * patterns.grain.x - 0.15;
    let stone = Material(
        tinted(ground.stone_albedo, tone, vec3(0.0)) * (0.6 + 0.4 * saturate(3.0 * hit.height)),
        hit.normal - point.normal + 0.2 * patterns.facet_tilt,
    );
    // Grass hides a stone's foot, and its brighter blades reach higher.
    let grass_top = 0.22 * blades * around.albedo.g / max(ground.grass_albedo.g, 1e-4);
    return blend(around, stone, hit.coverage * saturate(1.0 + 12.0 * (hit.height - grass_top)));
}

fn natural_ground(point: TexturePoint, surface: Surface, patterns: Patterns, to_sun: vec3f) -> Ground {
    let dryness = dryness_at(surface.height_m - lowest_land_m(), frame.dryness);
    let smooth_cover = sheltered_cover(surface, point.steepness, dryness);
    let regional = smooth_cover + BORDER_NOISE * patterns.regional.yxyx;
    let cover = smooth_cover + BORDER_NOISE * patterns.broad.yxyx;
    // As the noise comes into view, a blend of two materials turns into a ragged border between them.
    let softness = max(vec4(patterns.blur), vec4(0.3, 0.2, 0.1, 0.015));
    let shares = smoothstep(vec4(-1.0), vec4(1.0), cover / softness);
    // Rubble rests on slopes up to about 37°, and gathers in the hollows under cliffs.
    let is_loose =
        1.0 - smoothstep(0.7, 0.9, point.steepness - 0.6 * surface.concavity + 0.15 * patterns.regional.x);
    let trees = shares.x * (1.0 - shares.y) * tree_share(dryness);
    let is_desert = smoothstep(0.5, 0.9, dryness);

    let green =
        mix(mix(field_albedo(dryness), forest_albedo(dryness), shares.x), meadow_albedo(dryness), shares.y);
    let stone = rock_albedo(dryness);
    let grass = grassland(green, patterns, 1.0 - 0.7 * trees);
    var material = blend(grass, sand(green, point, patterns), is_desert);
    let forest = blend(forest_floor(green, patterns), canopy(green, patterns), canopy_share(point));
    let rock = blend(bedrock(stone, point, patterns), gravel(stone, patterns), is_loose);
    material = blend(blend(material, forest, trees), rock, shares.z);
    material = blend(material, snow(patterns, dot(point.normal, to_sun)), shares.w);
    let depth_m = frame.sea_level_m - surface.height_m;
    material.albedo = from_daylight_albedo(with_sea_bed(material.albedo, depth_m));

    let is_soil = (1.0 - shares.z) * (1.0 - shares.w) * saturate(-depth_m);
    let scree = mix(0.02 + 0.2 * is_desert, 0.95 * is_loose, smoothstep(-1.5, 0.5, regional.z));
    return Ground(
        material,
        is_soil * (1.0 - 0.25 * trees) * (1.0 - is_desert) * saturate(0.9 + 0.25 * patterns.mottle.y),
        from_daylight_albedo(grass.albedo),
        (1.0 - trees) * saturate(0.1 + 0.3 * patterns.mottle.x),
        scree * (1.0 - smoothstep(0.0, 1.0, regional.w)),
        from_daylight_albedo(stone),
        max(shares.w, saturate(2.0 + smooth_cover.w)) * saturate(3.0 * point.pixel_m - 0.1),
    );
}

// From afar a forest is its canopy. From nearby, its floor shows.
fn canopy_share(point: TexturePoint) -> f32 {
    if HAS_NEAR_GROUND { return smoothstep(0.1, NEAR_PIXEL_M, point.pixel_m); }
    return 1.0;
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

fn greenness(color: vec3f) -> f32 {
    return smoothstep(0.03, 0.2, (color.g - max(color.r, 1.3 * color.b)) / max(color.g, 1e-4));
}

// Imagery and land cover keep their colour, which also tells what they show. Dark green is forest, other
// green is grass, white is snow, blue is water, and the rest is rock where it is steep. They gain nothing
// that is larger than `longest_m`.
fn draped(under: Ground, drape: vec4f, point: TexturePoint, patterns: Patterns, longest_m: f32) -> Ground {
    let color = drape.rgb / max(drape.a, 1e-3);
    let brightness = luminance(color) * WHITE_ALBEDO / white_albedo();
    let is_green = greenness(color);
    let is_water = smoothstep(1.5, 2.5, color.b / max(color.r, 1e-4));
    let tone = 0.08 * patterns.mottle.x + 0.1 * patterns.grain.x;
    var material = Material(tinted(color, tone, vec3(0.0)), 0.03 * patterns.bump_tilt);
    let rock = Material(tinted(color, tone + patterns.facet_tone, vec3(0.0)), 0.35 * patterns.facet_tilt);
    material = blend(material, rock, smoothstep(0.5, 0.9, point.steepness) * (1.0 - is_green));
    material = blend(material, Material(color, snow(patterns, 0.0).tilt), smoothstep(0.35, 0.45, brightness));
    let is_forest = is_green * (1.0 - smoothstep(0.09, 0.14, brightness));
    material = blend(material, canopy(color, patterns), is_forest * canopy_share(point));
    material = blend(material, Material(color, vec3(0.0)), is_water);

    return Ground(
        blend(under.material, material, drape.a),
        mix(under.grass, 0.8 * is_green * saturate(longest_m - 0.5), drape.a),
        mix(under.grass_albedo, color * vec3(1.45, 1.3, 1.85), drape.a),
        under.flowers * (1.0 - drape.a),
        under.stones * (1.0 - drape.a),
        under.stone_albedo,
        under.snow * (1.0 - drape.a),
    );
}
