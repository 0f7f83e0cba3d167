// Fills the atmosphere's LUTs, and then `daylight`. Each of the four kernels reads the results of those
// before it. The first two depend only on the air, and the last two also on the sun's elevation.
//
// #import air: Daylight, PI, PLANET_RADIUS_KM, ATMOSPHERE_HEIGHT_KM, SOLAR_IRRADIANCE, air, Lut
// #import air: TRANSMITTANCE_LUT, MULTI_SCATTERING_LUT, SKY_VIEW_LUT, medium_at, luminance, LutFootprint
// #import air: lut_footprint, sin_horizon, transmittance_footprint, sky_view_footprint
// #import rgb9e5: to_rgb9e5, filter_rgb9e5
// #export fill_transmittance, fill_multi_scattering, fill_sky_view, integrate_daylight

@group(0) @binding(12) var sky_luts: texture_storage_2d<r32uint, read_write>;
@group(0) @binding(16) var<storage, read_write> daylight: Daylight;

// Stars and airglow, so that a night is dim and not black.
const NIGHT_RADIANCE = SOLAR_IRRADIANCE * vec3(5e-7, 8e-7, 16e-7);
// The multiple scattering LUT covers sun elevations from this sine up to the zenith, most densely at sunset.
const SIN_DUSK = -0.35;

fn lut_uv(lut: Lut, texel: vec3u) -> vec2f {
    return vec2f(texel.xy) / vec2f(lut.size - 1);
}

fn sample_lut(footprint: LutFootprint) -> vec3f {
    let texels = vec4(
        textureLoad(sky_luts, footprint.first).r,
        textureLoad(sky_luts, footprint.first + vec2(1, 0)).r,
        textureLoad(sky_luts, footprint.first + vec2(0, 1)).r,
        textureLoad(sky_luts, footprint.first + 1).r,
    );
    return filter_rgb9e5(texels, footprint.fraction);
}

fn store_lut(lut: Lut, texel: vec3u, color: vec3f) {
    textureStore(sky_luts, vec2i(texel.xy) + vec2(0, lut.first_row), vec4(to_rgb9e5(color)));
}

// A ray that starts at `altitude_km`, where z points up. It ends at the ground or at the top of the
// atmosphere.
struct SkyRay {
    altitude_km: f32,
    direction: vec3f,
    length_km: f32,
    hits_ground: bool,
}

fn sky_ray_from(altitude_km: f32, direction: vec3f) -> SkyRay {
    let along = (PLANET_RADIUS_KM + altitude_km) * direction.z;
    let to_ground = along * along - altitude_km * (2.0 * PLANET_RADIUS_KM + altitude_km);
    let to_space = along * along + (ATMOSPHERE_HEIGHT_KM - altitude_km)
        * (2.0 * PLANET_RADIUS_KM + ATMOSPHERE_HEIGHT_KM + altitude_km);
    let hits_ground = direction.z < sin_horizon(altitude_km) - 1e-4;
    let length_km = select(sqrt(max(to_space, 0.0)), -sqrt(max(to_ground, 0.0)), hits_ground) - along;
    return SkyRay(altitude_km, direction, length_km, hits_ground);
}

struct MarchStep {
    altitude_km: f32,
    up: vec3f,
    length_km: f32,
}

// One step of a ray march. Steps lengthen along the ray, because the air is usually densest at its origin.
fn march_step(ray: SkyRay, index: u32, count: u32) -> MarchStep {
    let ends = vec2(f32(index), f32(index + 1u)) / f32(count);
    let ends_km = ends * ends * ray.length_km;
    let middle =
        vec3(0.0, 0.0, PLANET_RADIUS_KM + ray.altitude_km) + ray.direction * 0.5 * (ends_km.x + ends_km.y);
    return MarchStep(max(length(middle) - PLANET_RADIUS_KM, 0.0), normalize(middle), ends_km.y - ends_km.x);
}

fn shadowed_sun_irradiance(altitude_km: f32, sin_elevation: f32) -> vec3f {
    return sample_lut(transmittance_footprint(altitude_km, sin_elevation))
        * smoothstep(-0.005, 0.005, sin_elevation - sin_horizon(altitude_km));
}

// Evenly spread directions, along a golden spiral.
fn fibonacci_sphere(index: u32, count: u32) -> vec3f {
    let z = 1.0 - 2.0 * (f32(index) + 0.5) / f32(count);
    let angle = 2.0 * PI * (fract(0.618034 * f32(index)) - 0.5);
    return vec3(sqrt(1.0 - z * z) * vec2(cos(angle), sin(angle)), z);
}

fn direction_to_sun(sin_elevation: f32) -> vec3f {
    return vec3(sqrt(saturate(1.0 - sin_elevation * sin_elevation)), 0.0, sin_elevation);
}

@compute @workgroup_size(8, 8)
fn fill_transmittance(@builtin(global_invocation_id) texel: vec3u) {
    let uv = lut_uv(TRANSMITTANCE_LUT, texel);
    let altitude_km = uv.y * uv.y * ATMOSPHERE_HEIGHT_KM;
    let ray = sky_ray_from(altitude_km, direction_to_sun(mix(sin_horizon(altitude_km), 1.0, uv.x * uv.x)));
    var optical_depth = vec3(0.0);
    for (var i = 0u; i < 40u; i++) {
        let segment = march_step(ray, i, 40u);
        optical_depth += medium_at(segment.altitude_km).extinction * segment.length_km;
    }
    store_lut(TRANSMITTANCE_LUT, texel, SOLAR_IRRADIANCE * exp(-optical_depth));
}

// The mean radiance at a point from light that was already scattered. Each further order of scattering keeps
// the same share of that light, so all the orders sum as a geometric series.
@compute @workgroup_size(8, 8)
fn fill_multi_scattering(@builtin(global_invocation_id) texel: vec3u) {
    let uv = lut_uv(MULTI_SCATTERING_LUT, texel);
    let from_sunset = mix(-sqrt(-SIN_DUSK), 1.0, uv.x);
    let to_sun = direction_to_sun(from_sunset * abs(from_sunset));
    var second_order = vec3(0.0);
    var transfer = vec3(0.0);
    for (var direction_index = 0u; direction_index < 48u; direction_index++) {
        let ray = sky_ray_from(uv.y * uv.y * ATMOSPHERE_HEIGHT_KM, fibonacci_sphere(direction_index, 48u));
        var transmittance = vec3(1.0);
        var sin_sun = 0.0;
        for (var i = 0u; i < 12u; i++) {
            let segment = march_step(ray, i, 12u);
            let medium = medium_at(segment.altitude_km);
            let step_transmittance = exp(-medium.extinction * segment.length_km);
            let scattered = transmittance * (1.0 - step_transmittance) * (medium.rayleigh + medium.aerosol)
                / medium.extinction;
            sin_sun = dot(segment.up, to_sun);
            second_order += scattered * shadowed_sun_irradiance(segment.altitude_km, sin_sun) / (4.0 * PI);
            transfer += scattered;
            transmittance *= step_transmittance;
        }
        if ray.hits_ground {
            let sun = sample_lut(transmittance_footprint(0.0, sin_sun));
            second_order += transmittance * sun * max(sin_sun, 0.0) * air.ground_albedo / PI;
        }
    }
    store_lut(MULTI_SCATTERING_LUT, texel, second_order / (48.0 - transfer));
}

fn multi_scattered_radiance(altitude_km: f32, sin_sun: f32) -> vec3f {
    let from_sunset = sign(sin_sun) * sqrt(abs(sin_sun));
    let across = (from_sunset + sqrt(-SIN_DUSK)) / (1.0 + sqrt(-SIN_DUSK));
    let uv = vec2(across, sqrt(altitude_km / ATMOSPHERE_HEIGHT_KM));
    return sample_lut(lut_footprint(MULTI_SCATTERING_LUT, uv));
}

fn henyey_greenstein(cos_angle: f32, g: f32) -> f32 {
    return (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g - 2.0 * g * cos_angle, 1.5));
}

@compute @workgroup_size(8, 8)
fn fill_sky_view(@builtin(global_invocation_id) texel: vec3u) {
    let uv = lut_uv(SKY_VIEW_LUT, texel);
    let cos_azimuth = 1.0 - 2.0 * uv.x * uv.x;
    let bearing = vec2(cos_azimuth, sqrt(saturate(1.0 - cos_azimuth * cos_azimuth)));
    let z = (2.0 * uv.y - 1.0) * abs(2.0 * uv.y - 1.0);
    let direction = vec3(bearing * sqrt(saturate(1.0 - z * z)), z);
    let to_sun = direction_to_sun(air.sin_sun_elevation);

    let cos_angle = dot(direction, to_sun);
    let rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cos_angle * cos_angle);
    let aerosol_phase = mix(henyey_greenstein(cos_angle, 0.5), henyey_greenstein(cos_angle, 0.85), 0.08);

    // A downward ray uses its own phase angle but is marched horizontally, so that the haze meets the sky at
    // the horizon without a seam.
    let ray = sky_ray_from(air.altitude_km, select(direction, vec3(bearing, 0.0), z < 0.0));
    // Under a low sun much of the air near the ground is in shadow, and after sunset all of it is.
    let ground_air_in_sun = 0.4 * smoothstep(-0.02, 0.06, to_sun.z) + 0.6 * smoothstep(0.1, 0.7, to_sun.z);
    let in_sun =
        mix(1.0, ground_air_in_sun, smoothstep(0.0, mix(0.06, 0.14, smoothstep(-0.05, 0.05, to_sun.z)), -z));
    var radiance = air.density * NIGHT_RADIANCE + air.glow * SOLAR_IRRADIANCE / PI;
    var transmittance = vec3(1.0);
    for (var i = 0u; i < 24u; i++) {
        let segment = march_step(ray, i, 24u);
        let medium = medium_at(segment.altitude_km);
        let sin_sun = dot(segment.up, to_sun);
        let scattering = medium.rayleigh * rayleigh_phase + medium.aerosol * aerosol_phase;
        let direct = scattering * shadowed_sun_irradiance(segment.altitude_km, sin_sun);
        let multi_scattered =
            (medium.rayleigh + medium.aerosol) * multi_scattered_radiance(segment.altitude_km, sin_sun);
        let step_transmittance = exp(-medium.extinction * segment.length_km);
        radiance += transmittance * (1.0 - step_transmittance) * (in_sun * direct + multi_scattered)
            / medium.extinction;
        transmittance *= step_transmittance;
    }
    store_lut(SKY_VIEW_LUT, texel, radiance);
}

// Projects the sky and the lit ground onto the first two bands of spherical harmonics, and chooses the
// exposure.
@compute @workgroup_size(1)
fn integrate_daylight() {
    const DIRECTIONS = 256u;
    var mean = vec3(0.0);
    var toward_sun = vec3(0.0);
    var horizontal_irradiance = vec3(0.0);
    for (var direction_index = 0u; direction_index < DIRECTIONS; direction_index++) {
        let direction = fibonacci_sphere(direction_index, 2u * DIRECTIONS);
        let footprint = sky_view_footprint(normalize(direction.xy).x, direction.z);
        let radiance = sample_lut(footprint) / f32(DIRECTIONS);
        mean += radiance;
        toward_sun += radiance * direction.x;
        horizontal_irradiance += radiance * direction.z * 2.0 * PI;
    }
    let sun = shadowed_sun_irradiance(air.altitude_km, air.sin_sun_elevation);
    let sin_sun = max(air.sin_sun_elevation, 0.0);
    let from_ground = air.ground_albedo * (horizontal_irradiance + sun * sin_sun);

    // Under a low sun, the exposure suits the slopes that face it. Eyes adapt only in part, so dusk stays
    // darker than noon.
    let key = luminance(1.4 * horizontal_irradiance + sun * mix(0.13, 0.96, sin_sun)) / SOLAR_IRRADIANCE;
    let auto_exposure =
        pow(max(key, 2e-5), -0.88) * mix(0.3, 1.0, smoothstep(-0.1, 0.08, air.sin_sun_elevation));
    daylight = Daylight(
        0.5 * (horizontal_irradiance + from_ground),
        auto_exposure,
        PI * toward_sun,
        0.5 * (horizontal_irradiance - from_ground),
    );
}
