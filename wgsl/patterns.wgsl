// Sums octaves of noise into the patterns that the ground's materials are made of. All materials share one
// loop, because a software driver would run every material's own loop for every pixel.
//
// The noise is solid, so cliffs do not stretch it. An octave fades out as it shrinks to a few pixels.
//
// #import noise: NOISE_ONE, Noise, to_lattice, from_lattice_axes, noise_at
// #import texture_space: HAS_NEAR_GROUND, UNITS_PER_M, SHORTEST_WAVE_PX, visible_share
// #export Patterns, patterns_at

// Each octave is this many times as fine as the last. Eleven octaves run from 228 m to 2 cm.
const LACUNARITY = 2.5;
const LONGEST_WAVE_M = f32(NOISE_ONE) / UNITS_PER_M / 9.0 / 2.0;
const SHORTEST_WAVE_M = 0.02;

// A *tilt* is what a pattern adds to the surface's normal, in texture space. A *tone* is a relative change
// of brightness.
struct Patterns {
    // Two sums in which long waves dominate, for moving the borders between materials.
    broad: vec2f,
    // The same, from the three longest waves alone. They hardly change across a stone or a crown.
    regional: vec2f,
    // The share of `broad` that is too fine to see, from 0 to 1.
    blur: f32,
    // Two sums of the waves down to about a metre, two of the finer ones, and the tilt of smooth bumps.
    mottle: vec2f,
    grain: vec2f,
    bump_tilt: vec3f,
    // Rock that is broken into facets, with cracks between them.
    facet_tilt: vec3f,
    facet_tone: f32,
    // Pebbles, with dark gaps between them.
    pebble_tilt: vec3f,
    pebble_tone: f32,
    // The crowns of trees.
    crown_tilt: vec3f,
    crown_tone: f32,
}

// Waves longer than `longest_m` are left out.
fn patterns_at(position: vec3u, footprint_m: f32, longest_m: f32) -> Patterns {
    let on_lattice = to_lattice(position);
    var sum: Patterns;
    sum.blur = 1.0;
    var wave_m = LONGEST_WAVE_M;
    var frequency = 2.0;
    var amplitude = 0.75;
    // Each octave bends the next, so that cells have crooked borders.
    var warp = vec3(0.0);
    loop {
        let noise = noise_at(on_lattice * u32(i32(frequency)) + vec3u(vec3i(warp)));
        let share = visible_share(wave_m, footprint_m) * saturate(2.0 - wave_m / longest_m);
        sum.broad += share * amplitude * noise.values;
        sum.regional = select(sum.regional, sum.broad, wave_m > 30.0);
        sum.blur *= 1.0 - 0.42 * share;
        let fineness = select(0.0, saturate(1.4 - 1.6 * wave_m), HAS_NEAR_GROUND);
        sum.mottle += share * (1.0 - fineness) * noise.values;
        if HAS_NEAR_GROUND { sum.grain += share * fineness * noise.values; }
        sum.bump_tilt -= share * min(25.0 / wave_m + 0.3, 1.0) * noise.gradient;

        // A border between cells is about this wide in `cell_depth`, so that it spans a pixel.
        let softness = 1.8 * footprint_m / wave_m;
        sum = with_facets(sum, noise, share * min(min(110.0 / wave_m, 0.45 + wave_m), 1.0), softness);

        // Pebbles and crowns are both domes, one in each cell.
        let dome_tilt = noise.cell_offset * saturate(4.0 * noise.cell_depth);
        let dome_tone = 0.7 * min(sqrt(noise.cell_depth), 0.6) - 0.33 + 0.25 * noise.cell_random.x;
        let crowns = share * select(0.0, min(16.0 / wave_m, 0.2 * wave_m), wave_m < 40.0);
        sum.crown_tilt += 1.4 * crowns * dome_tilt;
        sum.crown_tone += 1.3 * crowns * dome_tone;
        if HAS_NEAR_GROUND {
            let pebbles = share * saturate(1.2 - 2.5 * wave_m);
            sum.pebble_tilt += pebbles * dome_tilt;
            sum.pebble_tone += pebbles * dome_tone;
        }

        warp = (0.045 * f32(NOISE_ONE)) * noise.gradient.yzx;
        wave_m *= 1.0 / LACUNARITY;
        frequency *= LACUNARITY;
        amplitude *= 0.72;
        if wave_m < max(SHORTEST_WAVE_PX * footprint_m, SHORTEST_WAVE_M) { break; }
    }
    sum.bump_tilt = from_lattice_axes(sum.bump_tilt);
    sum.facet_tilt = from_lattice_axes(sum.facet_tilt);
    sum.pebble_tilt = from_lattice_axes(sum.pebble_tilt);
    sum.crown_tilt = from_lattice_axes(sum.crown_tilt);
    return sum;
}

fn with_facets(so_far: Patterns, noise: Noise, share: f32, softness: f32) -> Patterns {
    var sum = so_far;
    let inside = saturate(noise.cell_depth / softness);
    // Cracks open along only some of the borders.
    let crack_width = 0.09 * saturate(noise.values.y);
    let sharpness = 1.0 / (crack_width + softness);
    let crack = saturate(1.0 - noise.cell_depth * sharpness) * crack_width * sharpness;
    sum.facet_tilt += share * inside * noise.cell_random;
    sum.facet_tone += share * (0.16 * inside * noise.cell_random.y - 0.9 * crack);
    return sum;
}
