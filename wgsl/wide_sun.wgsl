// The geometry of a sun that is too wide to count as a flat disc. It may be partly set, or cover the zenith.
//
// A *wide slice* is the part of the sun at one azimuth: an arc between two elevations. One horizon ray finds
// how much of that arc is visible, and a pixel's samples each take another slice.
//
// #import air: PI
// #export WideSlice, wide_slice, sine_range, wide_share_above, mean_direction, wide_irradiance

struct WideSlice {
    // The horizontal unit vector toward the slice.
    bearing: vec2f,
    // The cosine and the sine of the elevation of each end.
    low: vec2f,
    high: vec2f,
}

// `across` runs from -1 to 1 over the azimuths that the sun covers.
fn wide_slice(to_sun: vec3f, radius: f32, across: f32) -> WideSlice {
    let horizontal = max(length(to_sun.xy), 1e-5);
    let ahead = select(vec2(0.0, 1.0), to_sun.xy / horizontal, horizontal > 1e-5);
    let sine_ratio = sin(radius) / horizontal;
    let turn = across * select(asin(min(sine_ratio, 1.0)), PI, sine_ratio >= 1.0);

    // The slice's middle is the direction at its azimuth that is nearest to the sun's centre.
    let projected = vec2(horizontal * cos(turn), to_sun.z);
    let middle = normalize(projected);
    let cos_half = min(cos(radius) / length(projected), 0.9999999);
    let along = vec2(-middle.y, middle.x) * sqrt(1.0 - cos_half * cos_half);
    let low = middle * cos_half - along;
    let high = middle * cos_half + along;
    return WideSlice(
        ahead * cos(turn) + vec2(ahead.y, -ahead.x) * sin(turn),
        select(low, vec2(0.0, -1.0), low.x < 0.0),
        select(high, vec2(0.0, 1.0), high.x < 0.0),
    );
}

// Solid angle is proportional to the sine of the elevation, so this is the slice's weight.
fn sine_range(slice: WideSlice) -> f32 {
    return max(slice.high.y - slice.low.y, 1e-7);
}

// The share of the slice that is above a line of sight of this slope.
fn wide_share_above(slice: WideSlice, slope: f32) -> f32 {
    return saturate((slice.high.y - slope * inverseSqrt(1.0 + slope * slope)) / sine_range(slice));
}

// The mean of the unit vectors toward the top `share` of the slice, by Gauss's two-point rule.
fn mean_direction(slice: WideSlice, share: f32) -> vec3f {
    let sines = slice.high.y - share * sine_range(slice) * vec2(0.21132, 0.78868);
    let cosines = sqrt(saturate(1.0 - sines * sines));
    return 0.5 * vec3(slice.bearing * (cosines.x + cosines.y), sines.x + sines.y);
}

// The irradiance from the top `share` of the slice on a face, as a share of that on a face turned to all of
// it.
fn wide_irradiance(slice: WideSlice, share: f32, normal: vec3f) -> f32 {
    let facing = min(share, wide_share_above(slice, -dot(normal.xy, slice.bearing) / max(normal.z, 1e-4)));
    return facing * max(dot(normal, mean_direction(slice, facing)), 0.0);
}
