// The basis takes metres (east, north) to (columns, rows) of level 0. It is given on a lattice over
// the whole grid, as its two columns.

const LATTICE_SIDE: i32 = 33;

@group(0) @binding(5) var<uniform> bases: array<vec4f, LATTICE_SIDE * LATTICE_SIDE>;

fn basis_at(point: vec2f) -> mat2x2f {
    let at = point * (f32(LATTICE_SIDE - 1) / vec2f(frame.extent));
    let cell = min(vec2i(at), vec2(LATTICE_SIDE - 2));
    let within = at - vec2f(cell);
    let first = cell.y * LATTICE_SIDE + cell.x;
    let upper = mix(bases[first], bases[first + 1], within.x);
    let lower = mix(bases[first + LATTICE_SIDE], bases[first + LATTICE_SIDE + 1], within.x);
    let basis = mix(upper, lower, within.y);
    return mat2x2(basis.xy, basis.zw);
}
