// Shading for trees and buildings, and the ambient occlusion that they cause on the ground.
//
// #import air: luminance
// #import ambient: ON_GROUND, ON_TOP, traced_factor_at
// #import atlas: TILE_CELLS, TILE_SIDE, HEIGHT_ROWS, atlas_bits
// #import camera: pixel_width_m
// #import frame: IS_OF_BLOCKS, HAS_TRACED_AMBIENT, frame
// #import gbuffer: Hit, GROUND, TOP, SIDE
// #import hit_patch: HitPatch
// #import object_texture: Leaves, leaves_at, wall_albedo, block_wall_albedo, roof_tone
// #import prism: Prism, prism_at, nearest_edge_normal
// #import quadtree: cell_size
// #import shading_point: ShadingPoint
// #import storage: node_at
// #import terrain_color: COLORS, PLAIN, from_daylight_albedo, plain_albedo
// #import texture_space: HAS_TEXTURE, texture_position, texture_axes
// #export random_vec3, object_shading

const MAX_LEAF_AREA: f32 = 4.0;
const MAX_AROUND_M: f32 = 64.0;
const BARK = vec3(0.085, 0.062, 0.045);
const OCHRE = vec3(0.5, 0.4, 0.26);
const WHITEWASH = vec3(0.56, 0.55, 0.52);
// A crown's area as seen from the side, divided by its area from above.
const SLENDERNESS = 2.0;
const CROWN_NORMAL_REACH_M = 0.7;
// The sunlight that trees and walls pass on under a high sun, as a share of the sky's light that they hide.
const SUNLIT_REFLECTION = vec3(2.0, 1.5, 0.5);

struct PrismMaterial {
    albedo: vec3f,
    // For a solid, the tone of its walls, or the sine of its roof's pitch if it has no wall. For merged
    // foliage, the square root of its leaf area as a share of MAX_LEAF_AREA. For other foliage, 0.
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
fn object_shading(
    ground: ShadingPoint,
    hit: Hit,
    hit_patch: HitPatch,
    direction: vec3f,
    to_sun: vec3f,
) -> ShadingPoint {
    let slot = node_at(hit.node).slot;
    let cell = vec2i(hit.pos);
    let material = material_at(slot, cell);
    var shading = ground;
    if !HAS_TRACED_AMBIENT {
        // What hides the sky also reflects light, which is warmer than the sky's.
        let hidden = max(material.mean_height_around_m - max(hit.above_patch_m, 0.0), 0.0) / 9.0;
        let reflected = 0.3 + saturate(2.0 * to_sun.z) * SUNLIT_REFLECTION;
        shading.ambient_factor *= (1.0 + hidden * reflected) / (1.0 + hidden);
    }
    if hit.face == GROUND || hit.above_patch_m < 0.0 { return shading; }

    let prism = prism_at(slot, cell);
    let basis = hit_patch.basis * cell_size(-hit_patch.level);
    let is_stem = !prism.is_solid && hit.above_patch_m < prism.bottom_m - 0.05;
    shading.height_m += hit.above_patch_m;
    shading.terminator_factor = 1.0;
    shading.albedo_detail = vec3(0.0);
    shading.bump_factor = 1.0;
    if HAS_TRACED_AMBIENT { shading.ambient_factor = traced_factor_on(prism, hit); }
    shading.albedo = from_daylight_albedo(select(material.albedo, BARK, is_stem));
    let position = texture_position(hit_patch, hit.pos, shading.height_m);
    let pixel_m = pixel_width_m(abs(hit.distance_m));
    if prism.is_solid {
        let is_wall = hit.face == SIDE && !prism.has_no_wall && !is_step_in_roof(slot, hit, basis);
        let wall_normal = vec3(normalize(prism.outward * basis), 0.0);
        shading.normal = select(roof_normal(slot, cell, prism, basis), wall_normal, is_wall);
        if is_wall {
            shading.albedo = from_daylight_albedo(mix(OCHRE, WHITEWASH, sqrt(material.parameter)));
        }
        if IS_OF_BLOCKS && hit.face == SIDE {
            let rows = vec2(hit.above_patch_m, prism.top_m) / frame.block_m;
            let roof = from_daylight_albedo(material.albedo);
            shading.albedo = block_wall_albedo(shading.albedo, roof, hit_patch.corner + cell, rows.x, rows.y);
        }
        if HAS_TEXTURE {
            let footprint_m = vec2(pixel_m / max(-dot(direction, shading.normal), 0.1), pixel_m);
            let below_m = prism.top_m - hit.above_patch_m;
            let outward = normalize((texture_axes(hit_patch.basis) * shading.normal).xy + 1e-9);
            let wall =
                wall_albedo(shading.albedo, position, outward, hit.above_patch_m, below_m, footprint_m);
            let is_pitched = saturate(15.0 - 15.0 * shading.normal.z);
            let roof = shading.albedo * mix(1.0, roof_tone(position, pixel_m), is_pitched);
            shading.albedo_detail = frame.texture_strength * (select(roof, wall, is_wall) - shading.albedo);
        }
        shading.n_dot_l = dot(shading.normal, to_sun);
    } else if material.parameter > 0.0 {
        shading = canopy_shading(
            shading, ground, material.parameter * material.parameter * MAX_LEAF_AREA, direction, to_sun,
        );
    } else if !IS_OF_BLOCKS {
        let leaves = leaves_at(position, pixel_m, is_stem);
        shading = tree_shading(shading, hit, prism, is_stem, basis, leaves, direction, to_sun);
    }
    if COLORS == PLAIN {
        shading.albedo = plain_albedo();
        shading.albedo_detail = vec3(0.0);
    }
    return shading;
}

// Prisms approximate a pitched roof by steps. This tells the side of such a step from a wall.
fn is_step_in_roof(slot: u32, hit: Hit, basis: mat2x2f) -> bool {
    let in_front = prism_at(slot, vec2i(hit.pos) + vec2i(nearest_edge_normal(hit.pos)));
    let rise_m = hit.above_patch_m - in_front.top_m;
    return !IS_OF_BLOCKS && in_front.is_solid && rise_m > -0.05 && rise_m * length(basis[0]) < 1.5;
}

// A cell with a wall has no room for its roof's pitch, so it takes that of a cell farther in.
fn roof_normal(slot: u32, cell: vec2i, prism: Prism, basis: mat2x2f) -> vec3f {
    let inward = select(vec2i(round(-2.4 * normalize(prism.outward))), vec2(0), prism.has_no_wall);
    let inner_cell = clamp(cell + inward, vec2(-1), vec2(TILE_CELLS));
    let inner = prism_at(slot, inner_cell);
    let sin_pitch = select(0.0, material_at(slot, inner_cell).parameter, inner.is_solid && inner.has_no_wall);
    return vec3(sin_pitch * normalize(inner.outward * basis), sqrt(1.0 - sin_pitch * sin_pitch));
}

// The traced ambient light on a prism, between that of the probes at its foot and on its top. A wall takes
// them from in front of it and behind it. The probes right at its foot would show as streaks, and are lit by
// the wall itself.
fn traced_factor_on(prism: Prism, hit: Hit) -> vec3f {
    let spacing = cell_size(i32(node_at(hit.node).probe_shift & 7u));
    let is_wall = prism.is_solid && hit.face == SIDE && !prism.has_no_wall;
    let outward = select(vec2(0.0), spacing * normalize(prism.outward), is_wall);
    let ahead = hit.pos + 3.5 * outward;
    let along = vec2(-outward.y, outward.x);
    let foot = traced_factor_at(hit.node, ahead + along, ON_GROUND)
        + traced_factor_at(hit.node, ahead - along, ON_GROUND);
    let top = traced_factor_at(hit.node, hit.pos - 2.5 * outward, ON_TOP);
    let share = select(saturate(hit.above_patch_m / prism.top_m), 1.0, hit.face == TOP);
    // More light than open ground has is most likely the wall's own.
    return mix(min(0.5 * foot, vec3(1.2)), top, mix(0.4, 1.0, share));
}

// A crown's normal follows the gradient of its top, and turns outward and down toward its underside. A stem's
// points away from the cells beside it that have a stem too. `leaves` break both up.
fn tree_shading(
    tree: ShadingPoint,
    hit: Hit,
    prism: Prism,
    is_stem: bool,
    basis: mat2x2f,
    leaves: Leaves,
    direction: vec3f,
    to_sun: vec3f,
) -> ShadingPoint {
    let slot = node_at(hit.node).slot;
    let cell = vec2i(hit.pos);
    // On a crown, nearer cells would show each column of prisms as a streak.
    let reach = select(clamp(i32(CROWN_NORMAL_REACH_M * length(basis[0])), 1, 16), 1, is_stem);
    let first = max(cell - reach, vec2(-1));
    let last = min(cell + reach, vec2(TILE_CELLS));
    let left = prism_at(slot, vec2(first.x, cell.y));
    let right = prism_at(slot, vec2(last.x, cell.y));
    let upper = prism_at(slot, vec2(cell.x, first.y));
    let lower = prism_at(slot, vec2(cell.x, last.y));
    let beside_m = max(vec4(left.top_m, right.top_m, upper.top_m, lower.top_m), vec4(prism.bottom_m));
    let gradient = (beside_m.yw - beside_m.xz) / vec2f(last - first) * basis;
    let height = saturate((hit.above_patch_m - prism.bottom_m) / max(prism.top_m - prism.bottom_m, 0.1));
    let of_top = normalize(vec3(-gradient, 1.5));
    let of_side = vec3(0.6 * (of_top.xy - direction.xy), height - 0.4);
    let of_crown = normalize(mix(of_side, of_top, height * height));
    let stems = vec4f(vec4(left.has_stem, right.has_stem, upper.has_stem, lower.has_stem));
    let of_stem = normalize((stems.xz - stems.yw + 2.0 * fract(hit.pos) - 0.9999) * basis);

    var shading = tree;
    shading.normal = select(of_crown, vec3(of_stem, 0.0), is_stem);
    let bumped = normalize(shading.normal + select(1.0, 0.4, is_stem) * leaves.tilt);
    let openness = select(leaves.openness, 0.45 + 0.6 * leaves.openness, is_stem);
    shading.albedo_detail = shading.albedo * ((1.25 + leaves.tone) * openness - 1.0);
    // Leaves transmit some light, and face in all directions.
    shading.n_dot_l = 0.18 + 0.62 * max(dot(shading.normal, to_sun), 0.0);
    shading.bump_factor = (0.18 + 0.62 * max(dot(bumped, to_sun), 0.0)) / shading.n_dot_l;
    shading.ambient_factor *= vec3(1.25, 1.2, 1.0);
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
    shading.albedo_detail *= gap_probability.x;
    let ground_share = gap_probability.x * luminance(ground.albedo) / luminance(shading.albedo);
    shading.n_dot_l = mix(lit, ground.n_dot_l * gap_probability.y, ground_share);
    shading.ambient_factor *= mix(0.55, 1.0, exp(-leaf_area));
    return shading;
}
