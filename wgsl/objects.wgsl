// Shading for trees and buildings, and the ambient occlusion that they cause on the ground.
//
// #import air: luminance
// #import ambient: ON_GROUND, ON_TOP, traced_factor_at
// #import atlas: TILE_SIDE, HEIGHT_ROWS, atlas_bits
// #import frame: IS_OF_BLOCKS, HAS_TRACED_AMBIENT
// #import gbuffer: Hit, GROUND, TOP, SIDE
// #import lattice: basis_at
// #import prism: Prism, prism_at
// #import quadtree: cell_size
// #import shading_point: ShadingPoint
// #import storage: node_at
// #import terrain_color: COLORS, PLAIN, from_daylight_albedo, plain_albedo
// #export random_vec3, object_shading

const MAX_LEAF_AREA: f32 = 4.0;
const MAX_AROUND_M: f32 = 64.0;
const BARK = vec3(0.085, 0.062, 0.045);
const OCHRE = vec3(0.5, 0.4, 0.26);
const WHITEWASH = vec3(0.56, 0.55, 0.52);
// A crown's area as seen from the side, divided by its area from above.
const SLENDERNESS = 2.0;

struct PrismMaterial {
    albedo: vec3f,
    // For a solid, the tone of its walls. For merged foliage, the square root of its leaf area as a share of
    // MAX_LEAF_AREA. For other foliage, 0.
    parameter: f32,
    // The mean height of the objects within a few metres.
    mean_height_around_m: f32,
}

fn material_at(slot: u32, cell: vec2i) -> PrismMaterial {
    let bits = atlas_bits(slot, cell + vec2(1, 1 + HEIGHT_ROWS + TILE_SIDE));
    let shares = vec4f((vec4(bits) >> vec4(0u, 6u, 12u, 18u)) & vec4(63u)) / 63.0;
    let around = f32(bits >> 24u) / 255.0;
    return PrismMaterial(shares.rgb * shares.rgb, shares.a, around * around * MAX_AROUND_M);
}

// Three pseudorandom numbers from 0 to 1.
fn random_vec3(key: vec3i) -> vec3f {
    var bits = dot(vec3u(key), vec3(0x9e3779b1u, 0x85ebca77u, 0xc2b2ae3du));
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return unpack4x8unorm(bits ^ (bits >> 13u)).yzw;
}

// Adjusts the shading point of the bare `ground` under a hit for any object that was hit, and for the objects
// nearby. `direction` is the camera ray's.
fn object_shading(ground: ShadingPoint, hit: Hit, direction: vec3f, to_sun: vec3f) -> ShadingPoint {
    let slot = node_at(hit.node).slot;
    let cell = vec2i(hit.pos);
    let material = material_at(slot, cell);
    var shading = ground;
    if !HAS_TRACED_AMBIENT {
        shading.ambient_factor /=
            1.0 + max(material.mean_height_around_m - max(hit.above_patch_m, 0.0), 0.0) / 9.0;
    }
    if hit.face == GROUND || hit.above_patch_m < 0.0 { return shading; }

    let prism = prism_at(slot, cell);
    let basis = basis_at(grid_point(hit.node, hit.pos)) * (1.0 / cell_size(node_at(hit.node).level));
    let is_stem = !prism.is_solid && hit.above_patch_m < prism.bottom_m - 0.05;
    shading.height_m += hit.above_patch_m;
    shading.terminator_factor = 1.0;
    if HAS_TRACED_AMBIENT { shading.ambient_factor = traced_factor_on(prism, hit); }
    shading.albedo = from_daylight_albedo(select(material.albedo, BARK, is_stem));
    if prism.is_solid {
        shading.normal =
            select(vec3(0.0, 0.0, 1.0), vec3(normalize(prism.outward * basis), 0.0), hit.face == SIDE);
        if hit.face == SIDE {
            shading.albedo = from_daylight_albedo(mix(OCHRE, WHITEWASH, sqrt(material.parameter)));
        }
        shading.n_dot_l = dot(shading.normal, to_sun);
    } else if material.parameter > 0.0 {
        shading = canopy_shading(
            shading, ground, material.parameter * material.parameter * MAX_LEAF_AREA, direction, to_sun,
        );
    } else if is_stem {
        shading.normal = -direction;
        shading.n_dot_l = 0.35 - 0.3 * dot(direction.xy, to_sun.xy);
    } else if !IS_OF_BLOCKS {
        shading = crown_shading(shading, hit, prism, hit.above_patch_m, basis, to_sun);
    }
    if COLORS == PLAIN { shading.albedo = plain_albedo(); }
    return shading;
}

// The traced ambient light on a prism, between that of the probes at its foot and on its top. A wall takes
// them from in front of it and behind it. The probes right at its foot would show as streaks, and are lit by
// the wall itself.
fn traced_factor_on(prism: Prism, hit: Hit) -> vec3f {
    let spacing = cell_size(i32(node_at(hit.node).probe_shift & 7u));
    let outward = select(vec2(0.0), spacing * normalize(prism.outward), prism.is_solid && hit.face == SIDE);
    let ahead = hit.pos + 3.5 * outward;
    let along = vec2(-outward.y, outward.x);
    let foot = traced_factor_at(hit.node, ahead + along, ON_GROUND)
        + traced_factor_at(hit.node, ahead - along, ON_GROUND);
    let top = traced_factor_at(hit.node, hit.pos - 2.5 * outward, ON_TOP);
    let share = select(saturate(hit.above_patch_m / prism.top_m), 1.0, hit.face == TOP);
    // More light than open ground has is most likely the wall's own.
    return mix(min(0.5 * foot, vec3(1.2)), top, mix(0.4, 1.0, share));
}

// A crown's normal follows the gradient of its top. Each cluster of leaves adds a random tilt and brightness.
fn crown_shading(
    foliage: ShadingPoint,
    hit: Hit,
    prism: Prism,
    above_patch_m: f32,
    basis: mat2x2f,
    to_sun: vec3f,
) -> ShadingPoint {
    let slot = node_at(hit.node).slot;
    let cell = vec2i(hit.pos);
    let tops_m = vec4(
        prism_at(slot, cell - vec2(1, 0)).top_m,
        prism_at(slot, cell + vec2(1, 0)).top_m,
        prism_at(slot, cell - vec2(0, 1)).top_m,
        prism_at(slot, cell + vec2(0, 1)).top_m,
    );
    let beside_m = max(tops_m, vec4(prism.bottom_m));
    let gradient = 0.5 * (beside_m.yw - beside_m.xz) * basis;
    let is_underside = above_patch_m < mix(prism.bottom_m, prism.top_m, 0.25)
        && prism.top_m - above_patch_m > length(gradient / basis[0].x);

    let cluster_m = max(0.25, 1.0 / length(basis[0]));
    let per_cell = 1.0 / (length(basis[0]) * cluster_m);
    let cluster = random_vec3(
        vec3i(vec3(hit.pos * per_cell + 0.4 * above_patch_m / cluster_m, above_patch_m / cluster_m)),
    );
    var shading = foliage;
    shading.normal =
        normalize(normalize(vec3(-gradient, select(1.5, -0.5, is_underside))) + 0.9 * (cluster - 0.5));
    shading.albedo *= 0.8 + 0.6 * cluster.z * cluster.z;
    // Leaves transmit some light, and face in all directions.
    shading.n_dot_l = 0.18 + 0.62 * max(dot(shading.normal, to_sun), 0.0);
    return shading;
}

// Shades crowns that are too small to see one by one, and that cover `leaf_area` times the ground's area. The
// chance that a camera ray or a ray of sunlight finds a gap falls off exponentially (Li and Strahler 1986).
fn canopy_shading(
    foliage: ShadingPoint,
    ground: ShadingPoint,
    leaf_area: f32,
    direction: vec3f,
    to_sun: vec3f,
) -> ShadingPoint {
    let sines = max(vec2(-dot(direction, ground.normal), dot(to_sun, ground.normal)), vec2(0.08));
    let gap_probability =
        exp(-leaf_area * sqrt(1.0 + SLENDERNESS * SLENDERNESS * (1.0 - sines * sines) / (sines * sines)));
    // The hot spot: with the sun behind the eye, shadows are hidden behind their casters.
    let backlight = 0.5 + 0.5 * dot(direction, to_sun);
    let lit = mix(0.42, 0.12, backlight)
        * mix(1.0, smoothstep(-0.1, 0.6, ground.n_dot_l), 0.7 * (1.0 - gap_probability.y));
    var shading = ground;
    shading.height_m = foliage.height_m;
    shading.albedo = mix(foliage.albedo, ground.albedo, gap_probability.x);
    let ground_share = gap_probability.x * luminance(ground.albedo) / luminance(shading.albedo);
    shading.n_dot_l = mix(lit, ground.n_dot_l * gap_probability.y, ground_share);
    shading.ambient_factor *= mix(0.55, 1.0, exp(-leaf_area));
    return shading;
}

// Converts a position in a node's own cells to a point of the grid.
fn grid_point(node: u32, pos: vec2f) -> vec2f {
    return vec2f(node_at(node).corner) + pos * cell_size(node_at(node).level);
}
