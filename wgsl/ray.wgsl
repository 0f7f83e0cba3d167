// The ray being traced: straight over the grid, and curving up as the ground curves away.
//
// Its axes are mirrored so that it never runs toward a lower column or row, and columns and rows
// count from a whole-numbered anchor near its start, so that f32 is most exact there.

struct Ray {
    is_from_camera: bool,
    anchor: vec2i,
    offset: vec2f,
    mirrored: vec2<bool>,
    // Cells of level 0 for each unit of t, and the reverse.
    velocity: vec2f,
    inverse_velocity: vec2f,
    // At t it is at height_m + slope * t + bend * t * t.
    height_m: f32,
    slope: f32,
    bend: f32,
    // Of a camera ray: when it comes over the terrain.
    first_t: f32,
}

var<private> ray: Ray;

fn launch(is_from_camera: bool, anchor: vec2i, offset: vec2f, velocity: vec2f, height_m: f32, slope: f32, bend: f32) {
    ray.is_from_camera = is_from_camera;
    // A ray that runs exactly along the last column or row must lean toward the terrain.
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

// How long it surely stays over a plane that it is `over_m` above and is `closing` on. It only ever curves away.
fn time_over(over_m: f32, closing: f32) -> f32 {
    return clamp(over_m, 0.0, FAR) / max(closing, 1e-20);
}

// When the ray crosses a column and a row, both mirrored.
fn crossings(lines: vec2i) -> vec2f {
    return (vec2f(lines - ray.anchor) - ray.offset) * ray.inverse_velocity;
}

// The stretch of t over a grid that spans from 0,0 to `extent`.
fn span_over(extent: vec2i) -> vec2f {
    let first = select(vec2(0), -extent, ray.mirrored);
    let entry = crossings(first);
    let exit = crossings(first + extent);
    return vec2(max(max(entry.x, entry.y), 0.0), min(min(exit.x, exit.y), FAR));
}
