// The look of trees and buildings, and the sky that they hide from the ground.

const MOST_LEAF_AREA: f32 = 4.0;
const MOST_AROUND_M: f32 = 64.0;
const BARK = vec3(0.085, 0.062, 0.045);
const OCHRE = vec3(0.5, 0.4, 0.26);
const WHITEWASH = vec3(0.56, 0.55, 0.52);
// A crown covers this many times as much from the side as from above.
const SLENDERNESS = 2.0;

struct Look {
    albedo: vec3f,
    // The tone of a solid's walls, or the root of the leaf area of merged foliage.
    grade: f32,
    // The mean height of what stands within a few metres.
    around_m: f32,
}

fn look_at(slot: u32, cell: vec2i) -> Look {
    let bits = atlas_bits(slot, cell + vec2(1, 1 + HEIGHT_ROWS + TILE_SIDE));
    let shares = vec4f((vec4(bits) >> vec4(0u, 6u, 12u, 18u)) & vec4(63u)) / 63.0;
    let around = f32(bits >> 24u) / 255.0;
    return Look(shares.rgb * shares.rgb, shares.a, around * around * MOST_AROUND_M);
}

// Three numbers from 0 to 1.
fn random_at(place: vec3i) -> vec3f {
    var bits = dot(vec3u(place), vec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du));
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return unpack4x8unorm(bits ^ (bits >> 13u)).yzw;
}

// `bare` is the ground under the hit, which a camera ray along `direction` made.
fn among_objects(bare: Ground, hit: Hit, direction: vec3f, to_sun: vec3f) -> Ground {
    let slot = node_at(hit.node).slot;
    let cell = vec2i(hit.at);
    let look = look_at(slot, cell);
    var ground = bare;
    ground.openness /= 1.0 + max(look.around_m - max(hit.lift_m, 0.0), 0.0) / 9.0;
    if hit.face == GROUND || hit.lift_m < 0.0 { return ground; }

    let column = column_at(slot, cell);
    let basis = basis_at(point_of(hit.node, hit.at)) * (1.0 / cell_size(node_at(hit.node).level));
    let is_stem = !column.is_solid && hit.lift_m < column.bottom_m - 0.05;
    ground.height_m += hit.lift_m;
    ground.albedo = select(look.albedo, BARK, is_stem);
    if column.is_solid {
        ground.normal = select(vec3(0.0, 0.0, 1.0), vec3(normalize(column.outward * basis), 0.0), hit.face == SIDE);
        if hit.face == SIDE { ground.albedo = mix(OCHRE, WHITEWASH, sqrt(look.grade)); }
        ground.facing_sun = dot(ground.normal, to_sun);
    } else if look.grade > 0.0 {
        ground = as_canopy(ground, bare, look.grade * look.grade * MOST_LEAF_AREA, direction, to_sun);
    } else if is_stem {
        ground.normal = -direction;
        ground.facing_sun = 0.35 - 0.3 * dot(direction.xy, to_sun.xy);
    } else if !IS_OF_BLOCKS {
        ground = as_crown(ground, hit, column, hit.lift_m, basis, to_sun);
    }
    if COLORS == PLAIN { ground.albedo = GREY; }
    return ground;
}

// A crown faces the way that its top falls, and each spray of leaves has a tilt and a colour of its own.
fn as_crown(leaves: Ground, hit: Hit, column: Column, lift_m: f32, basis: mat2x2f, to_sun: vec3f) -> Ground {
    let slot = node_at(hit.node).slot;
    let cell = vec2i(hit.at);
    let tops_m = vec4(
        column_at(slot, cell - vec2(1, 0)).top_m,
        column_at(slot, cell + vec2(1, 0)).top_m,
        column_at(slot, cell - vec2(0, 1)).top_m,
        column_at(slot, cell + vec2(0, 1)).top_m,
    );
    let beside_m = max(tops_m, vec4(column.bottom_m));
    let gradient = 0.5 * (beside_m.yw - beside_m.xz) * basis;
    let is_under = lift_m < mix(column.bottom_m, column.top_m, 0.25) && column.top_m - lift_m > length(gradient / basis[0].x);

    let spray_m = max(0.25, 1.0 / length(basis[0]));
    let per_cell = 1.0 / (length(basis[0]) * spray_m);
    let spray = random_at(vec3i(vec3(hit.at * per_cell + 0.4 * lift_m / spray_m, lift_m / spray_m)));
    var ground = leaves;
    ground.normal = normalize(normalize(vec3(-gradient, select(1.5, -0.5, is_under))) + 0.9 * (spray - 0.5));
    ground.albedo *= 0.8 + 0.6 * spray.z * spray.z;
    // Leaves pass some light, and face every way.
    ground.facing_sun = 0.18 + 0.62 * max(dot(ground.normal, to_sun), 0.0);
    return ground;
}

// Crowns that are too small to see, with `area` times the ground's. A camera ray finds a gap between them with
// a chance that falls off exponentially, and so does the sun's light (Li and Strahler 1986).
fn as_canopy(leaves: Ground, bare: Ground, area: f32, direction: vec3f, to_sun: vec3f) -> Ground {
    let sines = max(vec2(-dot(direction, bare.normal), dot(to_sun, bare.normal)), vec2(0.08));
    let gaps = exp(-area * sqrt(1.0 + SLENDERNESS * SLENDERNESS * (1.0 - sines * sines) / (sines * sines)));
    // With the sun behind the eye, shadows hide behind what casts them.
    let backlight = 0.5 + 0.5 * dot(direction, to_sun);
    let lit = mix(0.42, 0.12, backlight) * mix(1.0, smoothstep(-0.1, 0.6, bare.facing_sun), 0.7 * (1.0 - gaps.y));
    var ground = bare;
    ground.height_m = leaves.height_m;
    ground.albedo = mix(leaves.albedo, bare.albedo, gaps.x);
    let ground_share = gaps.x * luminance(bare.albedo) / luminance(ground.albedo);
    ground.facing_sun = mix(lit, bare.facing_sun * gaps.y, ground_share);
    ground.openness *= mix(0.55, 1.0, exp(-area));
    return ground;
}
