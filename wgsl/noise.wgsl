// Solid noise on the simplex lattice. One lookup gives smooth gradient noise (Perlin 2001), and a pattern of
// angular cells from the same four corners.
//
// Positions are fixed-point numbers that wrap around. So the noise is as precise far from the origin as near
// it, and has no seam.
//
// #export NOISE_ONE, Noise, random_bits, to_lattice, from_lattice_axes, noise_at

// One step of the lattice. The noise repeats after 1,024 steps.
const NOISE_ONE = 1u << 22u;
// Three times a rotation, which keeps level ground and upright walls off the lattice's planes. Whole numbers
// keep the wrap-around exact.
const TILT = mat3x3f(2.0, 2.0, -1.0, -1.0, 2.0, 2.0, 2.0, -1.0, 2.0);

// Its vectors are along the lattice's axes, in steps of the lattice.
struct Noise {
    // Two independent values, from about -1 to 1, and the gradient of the first.
    values: vec2f,
    gradient: vec3f,
    // Three numbers from -1 to 1 that are the same all over a cell.
    cell_random: vec3f,
    // The position relative to the cell's centre.
    cell_offset: vec3f,
    // Rises from 0 on the cell's border to 1 at its centre.
    cell_depth: f32,
}

// Hashes four keys at once.
fn random_bits(keys: vec4u) -> vec4u {
    var bits = (keys ^ (keys >> vec4(16u))) * 0x21f0aaadu;
    bits = (bits ^ (bits >> vec4(15u))) * 0x735a2d97u;
    return bits ^ (bits >> vec4(15u));
}

// Tilts a position and skews it onto the simplex lattice. That also makes it nine times as large.
fn to_lattice(position: vec3u) -> vec3u {
    let tilted = 2u * (position + position.zxy) - position.yzx;
    return 3u * tilted + (tilted.x + tilted.y + tilted.z);
}

fn from_lattice_axes(vector: vec3f) -> vec3f {
    return vector * TILT / 3.0;
}

// Each `vec4` here holds a value for each corner of the simplex around `position`.
fn noise_at(position: vec3u) -> Noise {
    let fraction = vec3f(vec3i(position & vec3(NOISE_ONE - 1u))) / f32(NOISE_ONE);
    // The simplex runs from the cube's first corner to its last, one axis at a time, the largest first.
    let is_larger = vec3(fraction.xy >= fraction.yz, fraction.z > fraction.x);
    let second = is_larger & !is_larger.zxy;
    let third = is_larger | !is_larger.zxy;
    let along_x = vec4(false, second.x, third.x, true);
    let along_y = vec4(false, second.y, third.y, true);
    let along_z = vec4(false, second.z, third.z, true);

    let unskew = vec4(0.0, 1.0, 2.0, 3.0) / 6.0 - (fraction.x + fraction.y + fraction.z) / 6.0;
    let x = fraction.x + unskew - vec4f(along_x);
    let y = fraction.y + unskew - vec4f(along_y);
    let z = fraction.z + unskew - vec4f(along_z);

    let near = (position >> vec3(22u)) << vec3(0u, 10u, 20u);
    let far = ((position + NOISE_ONE) >> vec3(22u)) << vec3(0u, 10u, 20u);
    let bits = vec4i(random_bits(
        select(vec4(near.x), vec4(far.x), along_x) | select(vec4(near.y), vec4(far.y), along_y)
            | select(vec4(near.z), vec4(far.z), along_z),
    ));
    let random_x = vec4f(bits) / 2147483648.0;
    let random_y = vec4f(bits << vec4(8u)) / 2147483648.0;
    let random_z = vec4f(bits << vec4(16u)) / 2147483648.0;

    let falloff = max(0.5 - (x * x + y * y + z * z), vec4(0.0));
    let weight = 39.5 * falloff * falloff * falloff;
    let ramp = random_x * x + random_y * y + random_z * z;
    let pull = -237.0 * falloff * falloff * ramp;

    // A point belongs to the corner whose barycentric weight, times a random size, is the largest.
    let high = max(max(fraction.x, fraction.y), fraction.z);
    let low = min(min(fraction.x, fraction.y), fraction.z);
    let middle = fraction.x + fraction.y + fraction.z - high - low;
    let score = vec4(1.0 - high, high - middle, middle - low, low) * (vec4f(bits & vec4(255)) + 80.0);
    let larger = max(score.xy, score.zw);
    let best = max(larger.x, larger.y);
    let runner_up = max(min(larger.x, larger.y), max(min(score.x, score.z), min(score.y, score.w)));
    let is_best = step(vec4(best), score);

    return Noise(
        vec2(dot(weight, ramp), dot(weight, random_y * x + random_z * y + random_x * z)),
        vec3(
            dot(weight, random_x) + dot(pull, x),
            dot(weight, random_y) + dot(pull, y),
            dot(weight, random_z) + dot(pull, z),
        ),
        vec3(dot(is_best, random_x), dot(is_best, random_y), dot(is_best, random_z)),
        vec3(dot(is_best, x), dot(is_best, y), dot(is_best, z)),
        (best - runner_up) / (best + runner_up),
    );
}
