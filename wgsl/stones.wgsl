// Stones that seem to lie on the ground, although rays pass through them.
//
// There are three sizes, each on its own grid, and a square of a grid may hold one stone. From its hit on the
// ground, the camera ray is followed back through the squares, and tested against each stone's bounding dome.
// Only the stone that is nearest to the eye is then cut to its real shape.
//
// #import noise: random_bits
// #import texture_space: UNITS_PER_M, NEAR_PIXEL_M, TexturePoint, visible_share
// #export StoneHit, trace_stones

// A dome's height over its radius.
const DOME_HEIGHT = 0.8;
// A ray crosses at most this many squares of a grid. If it is flatter than that allows, stones are squashed.
const MAX_SQUARES = 5.0;
// The grids run along this axis. It has whole numbers, so that texture space still wraps around.
const AXIS = vec2(7u, 4u);
const TO_GRID = mat2x2f(0.868243, -0.496139, 0.496139, 0.868243);
// A square is 2^shift units wide, over the length of AXIS. That is from 12 cm to 2 m.
const SMALLEST_SHIFT = 10u;
const LARGEST_SHIFT = 14u;

struct StoneHit {
    // The share of the pixel that a stone covers.
    coverage: f32,
    normal: vec3f,
    // The hit's height as a share of the dome's, and a random number for the stone.
    height: f32,
    random: f32,
    // How much stones darken the ground at the hit.
    shadow: f32,
}

// A stone whose dome the ray meets.
struct Dome {
    key: u32,
    // The ground hit's offset from the dome's centre, in radii.
    offset: vec2f,
    radius_m: f32,
}

// `density` is how closely stones lie, from 0 to 1.
fn trace_stones(point: TexturePoint, density: f32, to_sun: vec3f) -> StoneHit {
    let position = point.position.x * vec2(AXIS.x, 0u - AXIS.y) + point.position.y * AXIS.yx;
    // The ray runs from the hit toward the eye, in a space in which domes are round.
    let across = TO_GRID * point.to_eye.xy + 1e-6;
    let climb = max(point.rise / DOME_HEIGHT, 0.5 * (abs(across.x) + abs(across.y)) / MAX_SQUARES);
    let direction = normalize(vec3(across, climb));
    let per_square = 1.0 / abs(direction.xy);
    let forward = select(vec2(-1), vec2(1), across > vec2(0.0));
    let shadow_offset = 0.5 * (TO_GRID * to_sun.xy);

    var nearest = Dome(0u, vec2(9.0), 1e-3);
    var shadow = 0.0;
    // Sizes are skipped where they are rare, or too small to see.
    var shift = SMALLEST_SHIFT + select(0u, 2u, point.pixel_m > 0.06 || density < 0.1);
    shift = select(shift, LARGEST_SHIFT, point.pixel_m > NEAR_PIXEL_M || density == 0.0);
    loop {
        let side = f32(i32(1u << shift));
        let side_m = side / (UNITS_PER_M * length(vec2f(AXIS)));
        let start = vec2f(vec2i(position & vec2((1u << shift) - 1u))) / side;
        let share = stone_share(side_m, point.pixel_m);
        let chance = select(density * select(0.75, 0.3, shift == LARGEST_SHIFT), density - 0.1, side_m < 0.2);
        let last_t = select(0.0, 0.5 / direction.z, share * density > 0.0);
        let to_border = min(start, 1.0 - start);
        var shadow_share = share * saturate(12.0 * min(to_border.x, to_border.y));
        var exits = select(start, 1.0 - start, across > vec2(0.0)) * per_square;
        var square = vec2(0);
        loop {
            let corner = ((position >> vec2(shift)) + vec2u(square)) << vec2(shift);
            let key = random_bits(vec4((corner.x >> 4u) * 0x9e3779b1u + (corner.y >> 4u) + shift)).x;
            let random = unpack4x8unorm(key);
            let radius = 0.16 + 0.34 * random.z * random.z;
            let offset = start - vec2f(square) - radius - (1.0 - 2.0 * radius) * random.xy;
            let t = -dot(offset, direction.xy);
            let outside = dot(offset, offset) - radius * radius;
            let is_there = random.w < chance;
            // Stones come from the ground up and from the smallest up, so the last one hides the others.
            if is_there && outside < t * max(t, 0.0) {
                nearest = Dome(key, offset / radius, radius * side_m);
            }
            let from_shadow = offset / radius + shadow_offset;
            shadow = max(shadow, select(0.0, shadow_share, is_there) * (1.4 - dot(from_shadow, from_shadow)));
            shadow_share = 0.0;

            let crosses = exits == vec2(min(exits.x, exits.y));
            let is_last = min(exits.x, exits.y) >= last_t;
            square += select(vec2(0), forward, crosses);
            exits += select(vec2(0.0), per_square, crosses);
            if is_last { break; }
        }
        shift += 2u;
        if shift > LARGEST_SHIFT { break; }
    }
    var hit = cut_stone(nearest, direction, point.pixel_m);
    hit.normal = vec3(hit.normal.xy * TO_GRID, hit.normal.z);
    hit.shadow = saturate(shadow);
    return hit;
}

// How much of something of this size is drawn.
fn stone_share(size_m: f32, pixel_m: f32) -> f32 {
    return visible_share(1.3 * size_m, pixel_m) * saturate(2.5 - 2.5 * pixel_m / NEAR_PIXEL_M);
}

// Cuts a dome with four steep planes, and with four between them that meet at the top.
fn cut_stone(dome: Dome, direction: vec3f, pixel_m: f32) -> StoneHit {
    let bits = random_bits(dome.key + vec4(1u, 2u, 3u, 4u));
    let turn = unpack4x8unorm(bits.x);
    let axis = normalize(turn.xy - 0.499);
    let narrowness = 1.05 + 0.55 * unpack4x8unorm(bits.y);
    let steep_x = vec4(axis.x, -axis.y, -axis.x, axis.y) * narrowness;
    let steep_y = vec4(axis.y, axis.x, -axis.y, -axis.x) * narrowness;
    let slopes = unpack4x8unorm(bits.z);
    let spread = 0.12 + 0.3 * slopes.yzwx;
    let steep = Planes(steep_x, steep_y, 0.15 + 0.5 * slopes);
    let top_z = vec4(1.1 + 0.4 * turn.z);
    let top = Planes((steep_x + steep_x.yzwx) * spread, (steep_y + steep_y.yzwx) * spread, top_z);
    let in_steep = t_range_inside(steep, dome.offset, direction);
    let in_top = t_range_inside(top, dome.offset, direction);

    let t = clamp(min(in_steep.y, in_top.y), -9.0, 9.0);
    let thickness = t - max(max(in_steep.x, in_top.x), 0.0);
    let along = dot(dome.offset, direction.xy);
    let inside_dome = 0.5 * (1.0 - dot(dome.offset, dome.offset) + along * along);
    let coverage = saturate(min(0.4 * thickness, inside_dome) * dome.radius_m / pixel_m + 0.5);
    let on_stone = vec3(dome.offset, 0.0) + t * direction;
    let bevel = 0.08 + 1.5 * pixel_m / dome.radius_m;
    let normal = near_normals(steep, on_stone, bevel) + near_normals(top, on_stone, bevel) + 0.3 * on_stone;
    let height = saturate(t * direction.z);
    return StoneHit(
        coverage * stone_share(3.5 * dome.radius_m, pixel_m),
        normalize(normal),
        height,
        turn.w,
        0.0,
    );
}

// Four planes. A point p is inside one if x * p.x + y * p.y + z * p.z < 1.
struct Planes {
    x: vec4f,
    y: vec4f,
    z: vec4f,
}

fn t_range_inside(planes: Planes, origin: vec2f, direction: vec3f) -> vec2f {
    let rate = planes.x * direction.x + planes.y * direction.y + planes.z * direction.z;
    let is_entering = rate < vec4(0.0);
    let depths = 1.0 - planes.x * origin.x - planes.y * origin.y;
    let t = depths / (rate + select(vec4(1e-6), vec4(-1e-6), is_entering));
    let entries = select(vec4(-1e9), t, is_entering);
    let exits = select(t, vec4(1e9), is_entering);
    let range = vec4(max(entries.xy, entries.zw), min(exits.xy, exits.zw));
    return vec2(max(range.x, range.y), min(range.z, range.w));
}

// Sums the normals of the planes that are within `bevel` of a point, which rounds the edges between them.
fn near_normals(planes: Planes, point: vec3f, bevel: f32) -> vec3f {
    let depths = 1.0 - planes.x * point.x - planes.y * point.y - planes.z * point.z;
    let weights = max(1.0 - depths * (1.0 / bevel), vec4(0.0));
    return vec3(dot(weights, planes.x), dot(weights, planes.y), dot(weights, planes.z));
}
