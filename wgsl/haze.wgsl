// The haze between the eye and what it sees.
//
// #import air: RAYLEIGH_PER_KM, RAYLEIGH_HEIGHT_KM, AEROSOL_PER_KM, AEROSOL_HEIGHT_KM, altitude_km_of
// #import frame: frame
// #export haze_transmittance

// The transmittance of the air along a straight path from the eye to a height. `densities` are the factors
// on the gases and on aerosols.
fn haze_transmittance(densities: vec2f, ground_m: f32, distance_m: f32) -> vec3f {
    let ground_km = altitude_km_of(ground_m);
    let eye_km = max(ground_km + 0.001 * frame.exaggeration * (frame.eye_height_m - ground_m), 0.0);
    let scale_km = vec2(RAYLEIGH_HEIGHT_KM, AEROSOL_HEIGHT_KM);
    let climb = max(abs(eye_km - ground_km) / scale_km, vec2(0.01));
    let density = exp(-min(eye_km, ground_km) / scale_km) * (1.0 - exp(-climb)) / climb;
    let air_km = 0.001 * distance_m * density;
    // Real haze greys a subject 20 km away more than a photographer would accept, so nearby air is thinned.
    // All the air is thinned for a high camera, whose picture serves as a map.
    let weight = min(0.2 + air_km.x / 60.0, 1.0) * mix(1.0, 0.3, smoothstep(4.0, 14.0, eye_km - ground_km));
    let depths_km = weight * densities * air_km;
    return exp(-(RAYLEIGH_PER_KM * depths_km.x + AEROSOL_PER_KM * depths_km.y));
}
