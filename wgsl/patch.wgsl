// One bilinear patch as a ray sees it. Along a straight line its height is a parabola, so both the
// first hit and the steepest sight line have closed forms.

// Stands for infinity, and can still be squared.
const FAR = 1e15;

// `min` and `max` for times, by their bits, which spares Mesa's care for NaNs. Two negative times compare the wrong
// way round, but any such time is only ever taken for "before the start".
fn earlier(a: f32, b: f32) -> f32 {
    return bitcast<f32>(min(bitcast<i32>(a), bitcast<i32>(b)));
}

fn later(a: f32, b: f32) -> f32 {
    return bitcast<f32>(max(bitcast<i32>(a), bitcast<i32>(b)));
}

// At s past the entry, the height is base_m + rise_m + slope * s + curve * s * s. Keeping the base
// apart lets differences of height stay exact on a high plateau.
struct Profile {
    base_m: f32,
    rise_m: f32,
    slope: f32,
    curve: f32,
}

// `corners` are in reading order, and `at` runs from 0 to 1 between them.
fn profile_over(corners: vec4f, at: vec2f, velocity: vec2f) -> Profile {
    let edges = corners.yz - corners.x;
    let twist = corners.w - corners.y - edges.y;
    return Profile(
        corners.x,
        dot(edges, at) + twist * at.x * at.y,
        dot(edges + twist * at.yx, velocity),
        twist * velocity.x * velocity.y,
    );
}

// The least s >= 0 at which a + b s + c s s is not negative, or FAR.
fn first_crossing(a: f32, b: f32, c: f32) -> f32 {
    let discriminant = b * b - 4.0 * a * c;
    let closing = b + sqrt(max(discriminant, 0.0));
    let root = select(FAR, -2.0 * a / max(closing, 1e-20), discriminant >= 0.0 && closing > 0.0);
    return select(root, 0.0, a >= 0.0);
}

// The largest (a + b s + c s s) / (entry + s) for s from 0 to `length`, and its s: the steepest sight line
// from `entry` before the patch. At entry 0 the viewer is over the patch, and on it if a is 0.
fn steepest_sight(a: f32, b: f32, c: f32, entry: f32, length: f32) -> vec2f {
    // A step this short gives the slope at the viewer's feet, and elsewhere changes nothing.
    const LEAST_S = 1e-12;
    let last = max(length, LEAST_S);
    // A crest is grazed where s s + 2 entry s = q. If the patch has none, this is its entry or its exit.
    let q = clamp((a - b * entry) / min(c, -1e-20), 0.0, FAR);
    let s = vec2(earlier(max(sqrt(entry * entry + q) - entry, LEAST_S), last), last);
    let slopes = (a + s * (b + s * c)) / (entry + s);
    return select(vec2(slopes.x, s.x), vec2(slopes.y, s.y), slopes.y > slopes.x);
}
