// Stones and distant trees that seem to stand on the ground, although rays pass through them.
//
// Each square of a grid may hold one convex solid with eight faces. From its hit on the ground, the camera
// ray is followed back to the height of the tallest solid, and then forward through the squares.
//
// #import noise: random_bits
// #import patterns: UNITS_PER_M, visible_share
// #export Scatter, ScatterHit, trace_scatter

// A ray crosses at most this many squares of stones, or of trees. If it is flatter than that allows, the
// solids are squashed.
const MAX_SQUARES = vec2(7.0, 22.0);

struct Scatter {
    // The grid runs along `axis`, which has whole numbers so that texture space still wraps around. A square
    // is 2^shift units wide, over the length of `axis`.
    axis: vec2i,
    shift: u32,
    // The share of the squares that hold a solid.
    density: f32,
    // 0 for stones, and 1 for trees.
    is_tree: f32,
    // The greatest height of a solid, over its radius.
    slenderness: f32,
}

struct ScatterHit {
    // The share of the pixel that a solid covers. It is less than 1 for solids that are too small to see.
    share: f32,
    // How far in front of the ground it is.
    distance_m: f32,
    normal: vec3f,
    // The hit's height as a share of the solid's.
    height: f32,
    random: vec2f,
    // If no solid was hit: how much the nearest darkens the ground.
    shadow: f32,
}

// `to_eye`, `rise` and the position are as for `with_grass`.
fn trace_scatter(
    scatter: Scatter,
    unturned: vec2u,
    to_eye: vec3f,
    rise: f32,
    to_sun: vec3f,
    pixel_m: f32,
) -> ScatterHit {
    // Lengths are in squares from here on, and t runs from the hit toward the eye.
    let position = unturned.x * vec2u(vec2(scatter.axis.x, -scatter.axis.y)) + unturned.y * vec2u(scatter.axis.yx);
    let unit = normalize(vec2f(scatter.axis));
    let to_grid = mat2x2(unit.x, -unit.y, unit.y, unit.x);
    let side = f32(i32(1u << scatter.shift));
    let side_m = side / (UNITS_PER_M * length(vec2f(scatter.axis)));
    let start = vec2f(vec2i(position & vec2((1u << scatter.shift) - 1u))) / side;
    let share = visible_share(1.3 * side_m, pixel_m) * f32(scatter.density > 0.0);
    let tallest = 0.48 * scatter.slenderness;
    let direction = select(to_grid * to_eye.xy, vec2(1e-5), abs(to_grid * to_eye.xy) < vec2(1e-5));
    let climb = max(rise, tallest * (abs(direction.x) + abs(direction.y)) / mix(MAX_SQUARES.x, MAX_SQUARES.y, scatter.is_tree));
    let backward = select(vec2(1), vec2(-1), direction > vec2(0.0));

    var square = vec2i(floor(start + direction * select(0.0, tallest / climb, share > 0.0)));
    var hit: ScatterHit;
    for (var step = 0; step <= i32(MAX_SQUARES.y) + 2; step++) {
        let corner = ((position >> vec2(scatter.shift)) + vec2u(square)) << vec2(scatter.shift);
        let bits = random_bits((corner.x >> 4u) * 0x9e3779b1u + (corner.y >> 4u) + vec4(0u, 1u, 2u, 3u) * 0x3c6ef372u);
        let random = unpack4x8unorm(bits.x);
        let turn = unpack4x8unorm(bits.y);
        let is_there = turn.z < scatter.density;
        let radius = mix(0.14 + 0.34 * random.z * random.z, 0.2 + 0.24 * random.z, scatter.is_tree);
        let height = radius * scatter.slenderness * (0.55 + 0.45 * random.w);
        let from_centre = start - vec2f(square) - mix(vec2(radius), vec2(1.0 - radius), random.xy);

        // Four steep faces, and four between them that meet at the top. Each bounds x * p.x + y * p.y + z *
        // p.z by 1.
        let axis = normalize(turn.xy - 0.499) / radius;
        let widths = mix(1.0 + 0.7 * unpack4x8unorm(bits.z), vec4(1.0), scatter.is_tree);
        let steep_x = vec4(axis.x, -axis.y, -axis.x, axis.y) * widths;
        let steep_y = vec4(axis.y, axis.x, -axis.y, -axis.x) * widths;
        let steep_z = mix(0.1 + 0.4 * unpack4x8unorm(bits.w), vec4(1.0), scatter.is_tree) / height;
        let spread = mix(0.1 + 0.4 * unpack4x8unorm(bits.w).yzwx, vec4(0.707), scatter.is_tree);
        let top_x = (steep_x + steep_x.yzwx) * spread;
        let top_y = (steep_y + steep_y.yzwx) * spread;
        let steep = crossing(steep_x, steep_y, steep_z, from_centre, vec3(direction, climb));
        let top = crossing(top_x, top_y, vec4(1.0 / height), from_centre, vec3(direction, climb));

        let t = min(steep.near_t, top.near_t);
        let is_hit = is_there && t > max(max(steep.far_t, top.far_t), 0.0);
        let radial = normalize(vec3(from_centre + direction * t, 1e-4));
        let face = normalize(select(top.normal, steep.normal, steep.near_t < top.near_t));
        let from_shadow = length(from_centre + 0.6 * radius * (to_grid * to_sun.xy)) / radius;
        let to_border = min(start, 1.0 - start);
        hit = ScatterHit(
            select(0.0, share, is_hit),
            t * side_m,
            normalize(mix(face, radial + vec3(0.0, 0.0, 0.3 + 2.0 * t * climb / (height * scatter.slenderness)), mix(0.12, 1.0, scatter.is_tree))),
            t * climb / height,
            vec2(turn.w, random.w),
            select(0.0, share, is_there && !is_hit) * saturate(2.2 - 1.5 * from_shadow)
                * saturate(12.0 * min(to_border.x, to_border.y)),
        );
        if is_hit || all(square == vec2(0)) { break; }
        let exits = (vec2f(square + max(backward, vec2(0))) - start) / direction;
        square += select(vec2(0, backward.y), vec2(backward.x, 0), exits.x > exits.y);
    }
    hit.normal = vec3(hit.normal.xy * to_grid, hit.normal.z);
    return hit;
}

// Where a ray is inside four planes: from `far_t` to `near_t`, at which it meets the plane with this normal.
struct Crossing {
    far_t: f32,
    near_t: f32,
    normal: vec3f,
}

fn crossing(x: vec4f, y: vec4f, z: vec4f, origin: vec2f, direction: vec3f) -> Crossing {
    let rate = x * direction.x + y * direction.y + z * direction.z;
    let t = (1.0 - x * origin.x - y * origin.y) / select(rate, vec4(1e-9), abs(rate) < vec4(1e-9));
    let near = select(t, vec4(1e9), rate <= vec4(-1e-9));
    let far = select(vec4(-1e9), t, rate <= vec4(-1e-9));
    let near_t = min(min(near.x, near.y), min(near.z, near.w));
    let is_nearest = step(near, vec4(near_t));
    return Crossing(
        max(max(far.x, far.y), max(far.z, far.w)),
        near_t,
        vec3(dot(is_nearest, x), dot(is_nearest, y), dot(is_nearest, z)),
    );
}
