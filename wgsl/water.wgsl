// Shades still water under a light breeze: its own colour, how much it reflects, and the sun's glint.
//
// #import air: PI
// #import camera: PROJECTION, PARALLEL
// #import frame: frame
// #import terrain_color: WATER_ALBEDO, from_daylight_albedo
// #export BRIGHT_WATER_ALBEDO, water_albedo, water_reflectance, reflected_sky_sine, glint

// From above, water reflects almost nothing. Parallel projections use this brighter colour so that it looks
// like water.
const BRIGHT_WATER_ALBEDO = vec3(0.09, 0.2, 0.31);
// The mean square slope of the ripples, as Cox and Munk (1954) measured it in a wind of 3 m/s.
const RIPPLE_VARIANCE = 0.018;

// The bottom shows through shallow water. From far away, it shows to a greater depth.
fn water_albedo(bottom: vec3f, depth_m: f32, pixel_m: f32) -> vec3f {
    let deep = from_daylight_albedo(select(WATER_ALBEDO, BRIGHT_WATER_ALBEDO, PROJECTION >= PARALLEL));
    let transmittance = exp(-vec3(3.0, 1.2, 1.0) * max(depth_m, 0.0) / max(4.0, 0.3 * pixel_m));
    return mix(deep, 0.7 * bottom, 0.6 * transmittance);
}

// Schlick's approximation of the Fresnel reflectance of water.
fn fresnel(cos_incidence: f32) -> f32 {
    let grazing = saturate(1.0 - cos_incidence);
    return 0.02 + 0.98 * grazing * grazing * grazing * grazing * grazing;
}

// The share of a ray that the water reflects. At a grazing angle only the ripples that lean toward the eye
// are visible, so it never reflects all.
fn water_reflectance(direction: vec3f) -> f32 {
    return fresnel(sqrt(direction.z * direction.z + 0.25 * RIPPLE_VARIANCE));
}

// Those same ripples reflect a higher part of the sky than a mirror would. This is the sine of its elevation.
fn reflected_sky_sine(direction: vec3f) -> f32 {
    return min(sqrt(direction.z * direction.z + 0.25 * RIPPLE_VARIANCE), 1.0);
}

// The radiance of the sun's reflection in the ripples, per unit of its irradiance.
fn glint(direction: vec3f) -> f32 {
    // Where camera rays are parallel, all the water would glint at once.
    if PROJECTION >= PARALLEL { return 0.0; }
    let half_vector = normalize(frame.to_sun - direction);
    let cos2_tilt = max(half_vector.z * half_vector.z, 1e-4);
    let slope_density = exp((cos2_tilt - 1.0) / (cos2_tilt * RIPPLE_VARIANCE))
        / (PI * RIPPLE_VARIANCE * cos2_tilt * cos2_tilt);
    let cos_incidence = sqrt(direction.z * direction.z + RIPPLE_VARIANCE);
    let radiance = fresnel(dot(half_vector, frame.to_sun)) * slope_density / (4.0 * cos_incidence);
    // The glint is dimmed as the sun's disc is, or it would burn out to a white blot.
    return 0.14 * radiance / (1.0 + radiance);
}
