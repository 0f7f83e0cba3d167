// Procedural detail on objects: the windows of walls, the courses of roofs, clusters of leaves, and bark.
// Positions and directions are in texture space.
//
// #import noise: NOISE_ONE, random_bits, to_lattice, from_lattice_axes, noise_at
// #import texture_space: UNITS_PER_M, SHORTEST_WAVE_PX, visible_share
// #export Leaves, leaves_at, wall_albedo, block_wall_albedo, roof_tone

const STOREY_M = 3.0;
const WINDOW_SPACING_M = 2.7;
const HALF_WINDOW_M = vec2(0.55, 0.72);
const FRAME_M = 0.07;
const GLASS_ALBEDO = vec3(0.035, 0.05, 0.065);
const COURSE_M = 0.2;

struct Leaves {
    tilt: vec3f,
    // A factor on the light, which is low in the gaps between clusters.
    openness: f32,
    tone: f32,
}

// Four octaves of noise stand for boughs, sprays, twigs and leaves. Their sum is how far the foliage reaches
// out of the crown. It is flattened as boughs are, or else stretched upward into the furrows of bark.
fn leaves_at(position: vec3u, pixel_m: f32, is_bark: bool) -> Leaves {
    let on_lattice = to_lattice(position * select(vec3(1u, 1u, 2u), vec3(6u, 6u, 1u), is_bark));
    let footprint_m = pixel_m * select(1.0, 6.0, is_bark);
    var leaves = Leaves(vec3(0.0), 0.0, 0.0);
    var frequency = 227u;
    var wave_m = 2.0;
    var warp = vec3(0.0);
    loop {
        let noise = noise_at(on_lattice * frequency + vec3u(vec3i(warp)));
        let share = visible_share(wave_m, footprint_m);
        let is_leaf = wave_m < 0.5 && !is_bark;
        leaves.tilt += share * select(-0.13 * noise.gradient, 0.6 * noise.cell_random, is_leaf);
        leaves.openness += share * select(noise.values.x, 0.55 * noise.cell_random.y, is_leaf);
        leaves.tone += 0.13 * share * noise.values.y;
        warp = (0.06 * f32(NOISE_ONE)) * noise.gradient.yzx;
        frequency *= 3u;
        wave_m /= 3.0;
        if wave_m < max(0.07, SHORTEST_WAVE_PX * footprint_m) { break; }
    }
    leaves.tilt = from_lattice_axes(leaves.tilt);
    // Boughs are lighter on top than underneath.
    leaves.openness = 0.25 + 1.2 * smoothstep(-0.9, 0.9, leaves.openness + 0.7 * leaves.tilt.z);
    return leaves;
}

// The share of a pixel that is within `half_m` of 0.
fn box_coverage(offset_m: vec2f, half_m: vec2f, pixel_m: vec2f) -> f32 {
    let shares = saturate((half_m - abs(offset_m)) / pixel_m + 0.5);
    return shares.x * shares.y;
}

// Plaster with rows of windows. A window needs room between the ground, which is `above_m` below the hit, and
// the roof, which is `below_m` above it.
fn wall_albedo(
    plaster: vec3f,
    position: vec3u,
    outward: vec2f,
    above_m: f32,
    below_m: f32,
    pixel_m: vec2f,
) -> vec3f {
    // Only the low bits are used, so that the result is precise. The pattern then shifts every kilometre.
    let along_m = dot(vec2f(vec2i(position.xy & vec2(0xfffffu))), vec2(-outward.y, outward.x)) / UNITS_PER_M;
    let spacing_m = vec2(WINDOW_SPACING_M, STOREY_M);
    let windows = vec2(along_m, f32(i32(position.z)) / UNITS_PER_M) / spacing_m;
    let offset_m = (fract(windows) - 0.5) * spacing_m;
    let random = unpack4x8unorm(random_bits(vec4(u32(dot(vec2i(floor(windows)), vec2(1, 1021))))).x);
    let has_room = above_m - offset_m.y > 1.1 && below_m + offset_m.y > 1.2;
    let share = select(0.0, visible_share(STOREY_M, pixel_m.y), has_room && random.x > 0.08);

    let bar = box_coverage(offset_m, vec2(0.4 * FRAME_M, 1.0), pixel_m) * saturate(FRAME_M / pixel_m.x);
    let glass = box_coverage(offset_m, HALF_WINDOW_M, pixel_m) * (1.0 - bar);
    // The lintel shades the top of the glass.
    let lintel = 1.0 - 0.6 * saturate(4.0 * offset_m.y - 1.8);
    let pane = GLASS_ALBEDO * (0.7 + 1.6 * random.y * random.y) * lintel;
    let window = mix(vec3(0.66), pane, glass);
    let plinth = 1.0 - 0.3 * saturate((0.45 - above_m) / pixel_m.y + 0.5);
    let eaves = 1.0 - 0.35 * saturate(1.0 - below_m / 0.6);
    let coverage = box_coverage(offset_m, HALF_WINDOW_M + FRAME_M, pixel_m);
    return mix(plaster * plinth * eaves, window, share * coverage);
}

// A wall of blocks, `row` blocks up out of `rows`. If it is high enough, its top row is the roof's, and every
// third block under that is a window.
fn block_wall_albedo(plaster: vec3f, roof: vec3f, cell: vec2i, row: f32, rows: f32) -> vec3f {
    let is_window = u32(cell.x + cell.y) % 3u == 0u && u32(row) % 3u == 1u;
    let wall = select(select(plaster, 2.0 * GLASS_ALBEDO, is_window), roof, row > rows - 1.0);
    return select(plaster, wall, rows > 2.5);
}

// A factor on a pitched roof's albedo, for its level courses of tiles.
fn roof_tone(position: vec3u, pixel_m: f32) -> f32 {
    let courses = f32(i32(position.z)) / (UNITS_PER_M * COURSE_M);
    return 1.0 + visible_share(COURSE_M, pixel_m) * (0.4 * abs(2.0 * fract(courses) - 1.0) - 0.2);
}
