// The ray being traced. Seen from above it is a straight line on the grid. The earth's curvature is modelled
// by bending the ray upward, so the terrain can stay flat.
//
// Traversal works in *mirrored* coordinates: an axis is negated if the ray runs backward along it, so that
// columns and rows only ever increase. Positions are relative to an integer anchor near the ray's origin,
// which keeps f32 most precise there.
//
// The ray is parameterized by t. A `t_range` holds the first t in x and the last in y.
//
// #import patch: FAR
// #export ray, init_ray, ray_height, ray_slope, time_above_plane, crossings, t_range_over_grid

struct Ray {
    // If false, this is a horizon ray.
    is_camera_ray: bool,
    // The mirrored origin is anchor + offset, in cells of level 0.
    anchor: vec2i,
    offset: vec2f,
    // Which axes are negated.
    mirrored: vec2<bool>,
    // Cells of level 0 per unit of t, and the reciprocal.
    velocity: vec2f,
    inverse_velocity: vec2f,
    // The ray's height at t is height_m + slope * t + bend * t * t.
    height_m: f32,
    slope: f32,
    bend: f32,
    // For a camera ray, the t at which it enters the terrain's outline, or starts within it.
    grid_entry_t: f32,
}

var<private> ray: Ray;

// Sets `ray`, from arguments that are not mirrored.
fn init_ray(
    is_camera_ray: bool,
    anchor: vec2i,
    offset: vec2f,
    velocity: vec2f,
    height_m: f32,
    slope: f32,
    bend: f32,
) {
    ray.is_camera_ray = is_camera_ray;
    // A ray that runs exactly along the last column or row must be mirrored, so that it counts as over the
    // terrain.
    ray.mirrored = (velocity < vec2(0.0)) | ((velocity == vec2(0.0)) & (vec2f(anchor) + offset > vec2(0.0)));
    ray.anchor = select(anchor, -anchor, ray.mirrored);
    ray.offset = select(offset, -offset, ray.mirrored);
    ray.velocity = abs(velocity);
    ray.inverse_velocity = 1.0 / max(ray.velocity, vec2(1e-20));
    ray.height_m = height_m;
    ray.bend = bend;
    ray.slope = slope;
}

fn ray_height(t: f32) -> f32 {
    return ray.height_m + t * (ray.slope + t * ray.bend);
}

fn ray_slope(t: f32) -> f32 {
    return ray.slope + 2.0 * t * ray.bend;
}

// A lower bound on how much t passes before the ray reaches a plane that is `clearance_m` below it. The bound
// holds because the ray only ever bends away from the plane.
fn time_above_plane(clearance_m: f32, closing_rate: f32) -> f32 {
    return clamp(clearance_m, 0.0, FAR) / max(closing_rate, 1e-20);
}

// The t at which the ray crosses the mirrored column `lines.x`, and the t for the mirrored row `lines.y`.
fn crossings(lines: vec2i) -> vec2f {
    return (vec2f(lines - ray.anchor) - ray.offset) * ray.inverse_velocity;
}

// The range of t in which the ray is over a grid that spans from (0, 0) to `extent`.
fn t_range_over_grid(extent: vec2i) -> vec2f {
    let first = select(vec2(0), -extent, ray.mirrored);
    let entry = crossings(first);
    let exit = crossings(first + extent);
    return vec2(max(max(entry.x, entry.y), 0.0), min(min(exit.x, exit.y), FAR));
}
