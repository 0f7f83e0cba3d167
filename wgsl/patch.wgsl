// Intersects a ray with one bilinear patch. Along a straight line the patch's height is a parabola, so both
// the first hit and the steepest line of sight have closed forms.
//
// #export FAR, min_t, max_t, PatchProfile, patch_profile, first_root, max_sight_slope

// Stands for infinity, but can be squared without overflow.
const FAR = 1e15;

// `min` and `max` for values of t. They compare the bits as integers, which avoids Mesa's handling of NaNs.
// Two negative values compare the wrong way round, but callers treat every negative t as "before the origin".
fn min_t(a: f32, b: f32) -> f32 {
    return bitcast<f32>(min(bitcast<i32>(a), bitcast<i32>(b)));
}

fn max_t(a: f32, b: f32) -> f32 {
    return bitcast<f32>(max(bitcast<i32>(a), bitcast<i32>(b)));
}

// The height of a patch along a ray. With s = t - entry, it is
// base_m + rise_m + slope * s + quadratic * s * s. The base is kept separate so that differences of height
// stay exact on a high plateau.
struct PatchProfile {
    base_m: f32,
    rise_m: f32,
    slope: f32,
    quadratic: f32,
}

// `corners` are heights in row-major order. The ray enters at `pos`, which runs from 0 to 1 between them, and
// moves by `velocity` per unit of t.
fn patch_profile(corners: vec4f, pos: vec2f, velocity: vec2f) -> PatchProfile {
    let edges = corners.yz - corners.x;
    let twist = corners.w - corners.y - edges.y;
    return PatchProfile(
        corners.x,
        dot(edges, pos) + twist * pos.x * pos.y,
        dot(edges + twist * pos.yx, velocity),
        twist * velocity.x * velocity.y,
    );
}

// The smallest s >= 0 at which a + b * s + c * s * s is not negative, or FAR if there is none.
fn first_root(a: f32, b: f32, c: f32) -> f32 {
    let discriminant = b * b - 4.0 * a * c;
    let denominator = b + sqrt(max(discriminant, 0.0));
    let root = select(FAR, -2.0 * a / max(denominator, 1e-20), discriminant >= 0.0 && denominator > 0.0);
    return select(root, 0.0, a >= 0.0);
}

// The steepest line of sight to a patch, from a viewer `entry` before it. Returns the maximum of
// (a + b * s + c * s * s) / (entry + s) for s from 0 to `length`, and the s of that maximum. If `entry` is 0
// the viewer is above the patch, and on it if `a` is 0 too.
fn max_sight_slope(a: f32, b: f32, c: f32, entry: f32, length: f32) -> vec2f {
    // A step this short gives the patch's slope at the viewer's own position, and has no effect elsewhere.
    const MIN_S = 1e-12;
    let last = max(length, MIN_S);
    // The line of sight is tangent to a crest where s * s + 2 * entry * s = q. If the patch has no crest, s
    // is clamped to the entry or the exit.
    let q = clamp((a - b * entry) / min(c, -1e-20), 0.0, FAR);
    let s = vec2(min_t(max(sqrt(entry * entry + q) - entry, MIN_S), last), last);
    let slopes = (a + s * (b + s * c)) / (entry + s);
    return select(vec2(slopes.x, s.x), vec2(slopes.y, s.y), slopes.y > slopes.x);
}
