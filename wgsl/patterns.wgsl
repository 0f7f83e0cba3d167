// Sums octaves of noise into the patterns that the ground's materials are made of. All materials share one
// loop, because a software driver would run every material's own loop for every pixel.
//
// The noise is solid, so cliffs do not stretch it. An octave fades out as it shrinks to a few pixels.
//
// #import noise: NOISE_ONE, Noise, to_lattice, from_lattice_axes, noise_at
// #export UNITS_PER_M, Patterns, patterns_at, visible_share

// *Texture space* runs along the grid's columns, along its rows, and up. A position in it is a whole number
// of these units, and wraps around. It must match `texture.rs`.
const UNITS_PER_M = 1024.0;
// Each octave is this many times as fine as the last. Twelve octaves run from 228 m to 1 cm.
const LACUNARITY = 2.5;
const LONGEST_WAVE_M = f32(NOISE_ONE) / UNITS_PER_M / 9.0 / 2.0;
const SHORTEST_WAVE_M = 0.009;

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
}

// How much of a pattern of `size_m` is left once it is filtered to a pixel's footprint.
fn visible_share(size_m: f32, footprint_m: f32) -> f32 {
    return saturate(0.5 * size_m / footprint_m - 1.0);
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
        let fineness = saturate(1.4 - 1.2 * wave_m);
        sum.mottle += share * (1.0 - fineness) * noise.values;
        sum.grain += share * fineness * noise.values;
        sum.bump_tilt -= share * min(25.0 / wave_m + 0.3, 1.0) * noise.gradient;

        // A border between cells is about this wide in `cell_depth`, so that it spans a pixel.
        let softness = 1.8 * footprint_m / wave_m;
        sum = with_facets(sum, noise, share * min(110.0 / wave_m, 1.0) * min(0.45 + wave_m, 1.0), softness);
        sum = with_pebbles(sum, noise, share * saturate(1.2 - 2.5 * wave_m));

        warp = (0.045 * f32(NOISE_ONE)) * noise.gradient.yzx;
        wave_m *= 1.0 / LACUNARITY;
        frequency *= LACUNARITY;
        amplitude *= 0.72;
        if wave_m < max(2.0 * footprint_m, SHORTEST_WAVE_M) { break; }
    }
    sum.bump_tilt = from_lattice_axes(sum.bump_tilt);
    sum.facet_tilt = from_lattice_axes(sum.facet_tilt);
    sum.pebble_tilt = from_lattice_axes(sum.pebble_tilt);
    return sum;
}

fn with_facets(so_far: Patterns, noise: Noise, share: f32, softness: f32) -> Patterns {
    var sum = so_far;
    let inside = saturate(noise.cell_depth / softness);
    // Cracks open along only some of the borders.
    let crack_width = 0.09 * saturate(noise.values.y);
    let crack = saturate(1.0 - noise.cell_depth / (crack_width + softness)) * crack_width / (crack_width + softness);
    sum.facet_tilt += share * inside * noise.cell_random;
    sum.facet_tone += share * (0.16 * inside * noise.cell_random.y - 0.9 * crack);
    return sum;
}

// Each cell is a dome.
fn with_pebbles(so_far: Patterns, noise: Noise, share: f32) -> Patterns {
    var sum = so_far;
    sum.pebble_tilt += share * noise.cell_offset * saturate(4.0 * noise.cell_depth);
    sum.pebble_tone += share * (0.7 * min(sqrt(noise.cell_depth), 0.6) - 0.33 + 0.25 * noise.cell_random.x);
    return sum;
}
