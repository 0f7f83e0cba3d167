// The basis and the direction to the sun vary slowly over the grid. The host computes both on a coarse
// lattice, and this module interpolates them.
//
// #import frame: frame
// #export basis_at, sun_at

const LATTICE_SIDE: i32 = 33;

// A basis converts metres (east, north) to (columns, rows) of level 0. Each element holds its two columns.
@group(0) @binding(5) var<uniform> bases: array<vec4f, LATTICE_SIDE * LATTICE_SIDE>;
// Whether the basis and the sun differ from point to point. If not, the frame's values at the eye are used.
override BASIS_VARIES = true;
override SUN_VARIES = false;
// Directions to the sun, in (east, north, up).
@group(0) @binding(7) var<uniform> suns: array<vec3f, LATTICE_SIDE * LATTICE_SIDE>;

// The square of the lattice that contains a point: the index of its first corner, and the point's fractional
// position in it.
struct LatticeSquare {
    first: i32,
    fraction: vec2f,
}

fn lattice_square_at(point: vec2f) -> LatticeSquare {
    let pos = point * (f32(LATTICE_SIDE - 1) / vec2f(frame.extent));
    let cell = min(vec2i(pos), vec2(LATTICE_SIDE - 2));
    return LatticeSquare(cell.y * LATTICE_SIDE + cell.x, pos - vec2f(cell));
}

fn basis_at(point: vec2f) -> mat2x2f {
    if !BASIS_VARIES { return mat2x2(frame.eye_basis.xy, frame.eye_basis.zw); }
    let square = lattice_square_at(point);
    let upper = mix(bases[square.first], bases[square.first + 1], square.fraction.x);
    let lower =
        mix(bases[square.first + LATTICE_SIDE], bases[square.first + LATTICE_SIDE + 1], square.fraction.x);
    let basis = mix(upper, lower, square.fraction.y);
    return mat2x2(basis.xy, basis.zw);
}

fn sun_at(point: vec2f) -> vec3f {
    if !SUN_VARIES { return frame.to_sun; }
    let square = lattice_square_at(point);
    let upper = mix(suns[square.first], suns[square.first + 1], square.fraction.x);
    let lower =
        mix(suns[square.first + LATTICE_SIDE], suns[square.first + LATTICE_SIDE + 1], square.fraction.x);
    let sum = mix(upper, lower, square.fraction.y);
    return sum / max(length(sum), 1e-9);
}
