// Still water under a light breeze: its own colour, and the sky and the sun in its ripples.

const WATER_ALBEDO = vec3(0.018, 0.056, 0.08);
// From above it mirrors next to nothing, and a map needs it to read as water.
const MAP_WATER_ALBEDO = vec3(0.09, 0.2, 0.31);
// The mean square of the ripples' slopes, as Cox and Munk (1954) found it in a wind of 3 m/s.
const RIPPLES = 0.018;

// The bottom shows in the shallows, which from afar are taken to be deeper.
fn water_albedo(bottom: vec3f, depth_m: f32, pixel_m: f32) -> vec3f {
    let deep = select(WATER_ALBEDO, MAP_WATER_ALBEDO, PROJECTION >= PARALLEL);
    let through = exp(-vec3(3.0, 1.2, 1.0) * max(depth_m, 0.0) / max(4.0, 0.3 * pixel_m));
    return mix(deep, 0.7 * bottom, 0.6 * through);
}

// Schlick's approximation, for water.
fn reflectance(cos_incidence: f32) -> f32 {
    let grazing = saturate(1.0 - cos_incidence);
    return 0.02 + 0.98 * grazing * grazing * grazing * grazing * grazing;
}

// `own` is the light that comes up out of it, and `sun` what reaches it of the sun's.
fn with_reflection(own: vec3f, direction: vec3f, cos_azimuth: f32, sun: vec3f) -> vec3f {
    // At a graze, only the ripples that lean toward the eye are seen, and they mirror a higher sky.
    let cos_incidence = sqrt(direction.z * direction.z + RIPPLES);
    let mirrored = mix(own, sky(cos_azimuth, min(cos_incidence, 1.0)), reflectance(cos_incidence));
    // Where camera rays are parallel, all the water would glint at once.
    if PROJECTION >= PARALLEL { return mirrored; }

    let facet = normalize(frame.to_sun - direction);
    let upright = max(facet.z * facet.z, 1e-4);
    let density = exp((upright - 1.0) / (upright * RIPPLES)) / (PI * RIPPLES * upright * upright);
    let glint = reflectance(dot(facet, frame.to_sun)) * density / (4.0 * cos_incidence);
    // It is dimmed as the sun's disc is, or it would burn out to a white blot.
    return mirrored + 0.14 * sun * glint / (1.0 + glint);
}
