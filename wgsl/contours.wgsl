// Contour lines, which keep their width in pixels on any slope and from any direction.
//
// #import air: UP
// #import frame: frame
// #export contour_coverage

// Every fifth line is an index contour, and is drawn more heavily.
const INDEX_EVERY = 5.0;

// How much of a pixel the contours cover, where a ray along `direction` meets ground with this `normal`.
fn contour_coverage(height_m: f32, normal: vec3f, direction: vec3f, pixel_m: f32) -> f32 {
    // The gradient of the height over the picture: a step across the ray, slid along it onto the ground.
    let gradient = UP - normal * (direction.z / min(dot(normal, direction), -0.02));
    let intervals_per_px = pixel_m * length(gradient) / (frame.exaggeration * frame.contour_interval_m);
    let intervals = height_m / frame.contour_interval_m;
    return max(
        0.55 * line_coverage(intervals, intervals_per_px, frame.contour_width_px),
        0.8 * line_coverage(intervals / INDEX_EVERY, intervals_per_px / INDEX_EVERY, 1.7 * frame.contour_width_px),
    );
}

// The coverage by lines at the whole numbers of `phase`. Lines fade out where they crowd together, and
// exactly level ground has none.
fn line_coverage(phase: f32, phase_per_px: f32, width_px: f32) -> f32 {
    let distance_px = abs(phase - round(phase)) / max(phase_per_px, 1e-20);
    let coverage = clamp(0.5 + 0.5 * width_px - distance_px, 0.0, min(width_px, 1.0));
    return coverage * (1.0 - smoothstep(0.2, 0.5, phase_per_px * max(width_px, 1.0))) * f32(phase_per_px > 1e-9);
}
