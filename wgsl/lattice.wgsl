// What changes slowly over the grid is given on a lattice over all of it.

const LATTICE_SIDE: i32 = 33;

// The basis takes metres (east, north) to (columns, rows) of level 0. It is given as its two columns.
@group(0) @binding(5) var<uniform> bases: array<vec4f, LATTICE_SIDE * LATTICE_SIDE>;
// Toward the sun, in (east, north, up).
@group(0) @binding(7) var<uniform> suns: array<vec3f, LATTICE_SIDE * LATTICE_SIDE>;

struct Square {
    first: i32,
    within: vec2f,
}

fn square_over(point: vec2f) -> Square {
    let at = point * (f32(LATTICE_SIDE - 1) / vec2f(frame.extent));
    let cell = min(vec2i(at), vec2(LATTICE_SIDE - 2));
    return Square(cell.y * LATTICE_SIDE + cell.x, at - vec2f(cell));
}

fn basis_at(point: vec2f) -> mat2x2f {
    let square = square_over(point);
    let upper = mix(bases[square.first], bases[square.first + 1], square.within.x);
    let lower = mix(bases[square.first + LATTICE_SIDE], bases[square.first + LATTICE_SIDE + 1], square.within.x);
    let basis = mix(upper, lower, square.within.y);
    return mat2x2(basis.xy, basis.zw);
}

fn sun_at(point: vec2f) -> vec3f {
    let square = square_over(point);
    var sum = vec3(0.0);
    for (var corner = 0u; corner < job.sun_corners; corner++) {
        let step = vec2i(vec2(corner & 1u, corner >> 1u));
        let share = select(1.0 - square.within, square.within, step == vec2(1));
        sum += share.x * share.y * suns[square.first + step.y * LATTICE_SIDE + step.x];
    }
    return select(frame.to_sun, sum / max(length(sum), 1e-9), job.sun_corners > 0u);
}
