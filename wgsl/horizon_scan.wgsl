// Scans the ground in one direction from a probe, and sums the light that it sends there.
//
// On a height field, all that a probe sees in one direction is sorted by distance: each step that raises the
// horizon shows the ground of that step, between the old horizon and the new one. So one scan stands for
// every ray in its vertical plane, and has no noise. Steps double in length with each ancestor of the probe's
// brick.
//
// #import brick: SCAN_CELLS, HEIGHTS, brick, brick_word, brick_words, on_parent, foliage_at
// #import frame: HAS_OBJECTS, frame
// #import rgb9e5: from_rgb9e5
// #export Probe, cosine_integral, scan_horizon

// Light that has passed through foliage or comes off its underside is this much dimmer than that off its top.
const FOLIAGE_DIMMING = 0.5;
// Coarse levels round off crests, and steps miss them. A scan restores this share of the ground's convexity.
const CREST_SHARE = 0.35;

// A point at which light is gathered.
struct Probe {
    texel: vec2i,
    height_m: f32,
    normal: vec3f,
    // Converts metres east and north to the cells of the probe's brick.
    basis: mat2x2f,
}

// Directions are measured by their `cosine_integral`.
struct Scan {
    // The horizon's slope, and its integral.
    slope: f32,
    horizon: f32,
    // The lowest and the highest direction in which foliage has been met, and how much of it has been
    // counted.
    foliage_range: vec2f,
    foliage_weight: f32,
    // The radiosity that was seen, weighted by the directions in which it was seen.
    reflected: vec3f,
}

// The integral of the cosine from a normal over solid angle, per radian of azimuth, from the horizontal up to
// a slope. `normal` holds the normal's components along the bearing and upward.
fn cosine_integral(normal: vec2f, slope: f32) -> f32 {
    let cosine = inverseSqrt(1.0 + slope * slope);
    let sine = slope * cosine;
    // The elevation over its sine, to within 0.2%.
    let angle_ratio = 1.5708 + cosine * (-0.967 + cosine * (0.56 - 0.1638 * cosine));
    return 0.5 * sine * (normal.x * (angle_ratio + cosine) + normal.y * sine);
}

// How much of the directions from `low` to `high` is not behind foliage.
fn uncovered(scan: Scan, low: f32, high: f32) -> f32 {
    if !HAS_OBJECTS { return high - low; }
    return high - low - max(min(high, scan.foliage_range.y) - max(low, scan.foliage_range.x), 0.0);
}

// Scans toward `bearing` from a horizon of `min_slope`, and sums the radiosity in `image`. For a ray toward
// the sun, `is_shadow_ray` makes foliage count as solid ground.
fn scan_horizon(probe: Probe, bearing: vec2f, min_slope: f32, image: vec2i, is_shadow_ray: bool) -> Scan {
    let normal = vec2(dot(probe.normal.xy, bearing), probe.normal.z);
    let velocity = probe.basis * bearing;
    let step = normalize(velocity);
    var scan = Scan(min_slope, cosine_integral(normal, min_slope), vec2(9.0, -9.0), 0.0, vec3(0.0));

    var depth = brick.depth;
    var origin = vec2f(probe.texel);
    var step_m = 1.0 / length(velocity);
    var count = 0.0;
    // The distance, the rise and the ground's own slope at the step before.
    var last = vec3(0.0);
    loop {
        count += 1.0;
        let pos = origin + step * count;
        let distance_m = step_m * count;
        let per_m = frame.exaggeration / distance_m;
        let corners = bitcast<vec4f>(brick_words(depth, HEIGHTS, pos));
        let rows = mix(corners.xz, corners.yw, fract(pos.x));
        let drop_m = frame.bend * distance_m * distance_m;
        var rise_m = mix(rows.x, rows.y, fract(pos.y)) - probe.height_m - drop_m;
        let foliage = foliage_at(depth, vec2i(pos + 0.5));
        if is_shadow_ray { rise_m += foliage.top_m; }
        let ground_slope = (rise_m - last.y) / (distance_m - last.x);
        let convexity = clamp(last.z - ground_slope, 0.0, 2.0 * last.z);
        let crest_slope = (last.y + CREST_SHARE * convexity * step_m) * frame.exaggeration / last.x;
        let is_exact = depth == brick.depth && brick.level <= 0;
        scan.slope = max(scan.slope, select(crest_slope, scan.slope, is_exact || convexity == 0.0));
        scan.slope = max(scan.slope, rise_m * per_m);
        // A step out of a hole has no slope.
        last = vec3(distance_m, rise_m, select(0.0, max(ground_slope, 0.0), ground_slope < 1e3));

        if !is_shadow_ray {
            // The ground that comes into view lies between this step and the one before.
            let radiosity = from_rgb9e5(brick_word(depth, image, vec2i(pos - 0.3 * step + 0.5)), 1.0);
            let horizon = cosine_integral(normal, scan.slope);
            scan.reflected += radiosity * uncovered(scan, scan.horizon, horizon);
            scan.horizon = horizon;
            if HAS_OBJECTS && foliage.opacity > 0.0 {
                let slopes = max((rise_m + vec2(foliage.bottom_m, foliage.top_m)) * per_m, vec2(scan.slope));
                scan = with_foliage(scan, normal, slopes, foliage.opacity, radiosity);
            }
        }

        let is_leaving_brick = count >= f32(SCAN_CELLS);
        let clears_all = scan.slope >= (frame.top_m - probe.height_m) * per_m && scan.slope >= 0.0;
        if clears_all || (is_leaving_brick && depth == 0u) { break; }
        origin = select(origin, on_parent(depth, origin), is_leaving_brick);
        step_m = select(step_m, 2.0 * step_m, is_leaving_brick);
        count = select(count, 0.5 * count, is_leaving_brick);
        depth -= u32(is_leaving_brick);
    }
    return scan;
}

// Adds foliage that is seen between two slopes. Unlike the ground it leaves a gap below, so it is tracked as
// a range of directions of its own.
fn with_foliage(before: Scan, normal: vec2f, slopes: vec2f, opacity: f32, radiosity: vec3f) -> Scan {
    var scan = before;
    let low = cosine_integral(normal, slopes.x);
    let high = cosine_integral(normal, slopes.y);
    let weight = opacity * uncovered(scan, low, high);
    scan.reflected += FOLIAGE_DIMMING * weight * radiosity;
    scan.foliage_weight += weight;
    if high > low {
        scan.foliage_range = vec2(min(scan.foliage_range.x, low), max(scan.foliage_range.y, high));
    }
    return scan;
}
