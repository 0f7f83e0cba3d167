// What changes slowly over the grid is given on a lattice over all of it.

const LATTICE_SIDE: i32 = 33;

// The basis takes metres (east, north) to (columns, rows) of level 0. It is given as its two columns.
@group(0) @binding(5) var<uniform> bases: array<vec4f, LATTICE_SIDE * LATTICE_SIDE>;
// Whether these differ from place to place.
override BASIS_VARIES = true;
override SUN_VARIES = false;
// Toward the sun, in (east, north, up).
@group(0) @binding(7) var<uniform> suns: array<vec3f, LATTICE_SIDE * LATTICE_SIDE>;

struct LatticeSquare {
    first: i32,
    within: vec2f,
}

fn square_over(point: vec2f) -> LatticeSquare {
    let at = point * (f32(LATTICE_SIDE - 1) / vec2f(frame.extent));
    let cell = min(vec2i(at), vec2(LATTICE_SIDE - 2));
    return LatticeSquare(cell.y * LATTICE_SIDE + cell.x, at - vec2f(cell));
}

fn basis_at(point: vec2f) -> mat2x2f {
    if !BASIS_VARIES { return mat2x2(frame.eye_basis.xy, frame.eye_basis.zw); }
    let square = square_over(point);
    let upper = mix(bases[square.first], bases[square.first + 1], square.within.x);
    let lower = mix(bases[square.first + LATTICE_SIDE], bases[square.first + LATTICE_SIDE + 1], square.within.x);
    let basis = mix(upper, lower, square.within.y);
    return mat2x2(basis.xy, basis.zw);
}

fn sun_at(point: vec2f) -> vec3f {
    if !SUN_VARIES { return frame.to_sun; }
    let square = square_over(point);
    let upper = mix(suns[square.first], suns[square.first + 1], square.within.x);
    let lower = mix(suns[square.first + LATTICE_SIDE], suns[square.first + LATTICE_SIDE + 1], square.within.x);
    let sum = mix(upper, lower, square.within.y);
    return sum / max(length(sum), 1e-9);
}
