// Fills the atmosphere's tables, each from those before it. The first two depend on the air alone,
// and the last two on the sun's elevation as well.

@group(0) @binding(12) var sky_tables: texture_storage_2d<r32uint, read_write>;
@group(0) @binding(16) var<storage, read_write> daylight: Daylight;

// Stars and airglow, so that a night is dim and not black.
const NIGHT = SUN * vec3(5e-7, 8e-7, 16e-7);
// The bounce table spans the sun's elevations from here to the zenith, closest together at sunset.
const SIN_DUSK = -0.35;

fn place_in(table: Table, texel: vec3u) -> vec2f {
    return vec2f(texel.xy) / vec2f(table.size - 1);
}

fn fill(table: Table, texel: vec3u, color: vec3f) {
    textureStore(sky_tables, vec2i(texel.xy) + vec2(0, table.first_row), vec4(to_rgb9e5(color)));
}

// A ray from `altitude_km`, with z up there.
struct SkyRay {
    altitude_km: f32,
    direction: vec3f,
    length_km: f32,
    meets_ground: bool,
}

fn sky_ray_from(altitude_km: f32, direction: vec3f) -> SkyRay {
    let along = (GROUND_KM + altitude_km) * direction.z;
    let to_ground = along * along - altitude_km * (2.0 * GROUND_KM + altitude_km);
    let to_space = along * along + (DEPTH_KM - altitude_km) * (2.0 * GROUND_KM + DEPTH_KM + altitude_km);
    let meets_ground = direction.z < sin_horizon(altitude_km) - 1e-4;
    let length_km = select(sqrt(max(to_space, 0.0)), -sqrt(max(to_ground, 0.0)), meets_ground) - along;
    return SkyRay(altitude_km, direction, length_km, meets_ground);
}

struct Stride {
    altitude_km: f32,
    up: vec3f,
    length_km: f32,
}

// Strides lengthen along the ray, since the air is mostly thickest at its start.
fn stride_along(ray: SkyRay, index: u32, count: u32) -> Stride {
    let ends = vec2(f32(index), f32(index + 1u)) / f32(count);
    let ends_km = ends * ends * ray.length_km;
    let middle = vec3(0.0, 0.0, GROUND_KM + ray.altitude_km) + ray.direction * 0.5 * (ends_km.x + ends_km.y);
    return Stride(max(length(middle) - GROUND_KM, 0.0), normalize(middle), ends_km.y - ends_km.x);
}

fn sunlight_past_planet(altitude_km: f32, sin_elevation: f32) -> vec3f {
    return sunlight(altitude_km, sin_elevation) * smoothstep(-0.005, 0.005, sin_elevation - sin_horizon(altitude_km));
}

// Evenly spread directions, along a golden spiral.
fn on_sphere(index: u32, count: u32) -> vec3f {
    let z = 1.0 - 2.0 * (f32(index) + 0.5) / f32(count);
    let angle = 2.0 * PI * (fract(0.618034 * f32(index)) - 0.5);
    return vec3(sqrt(1.0 - z * z) * vec2(cos(angle), sin(angle)), z);
}

fn direction_to_sun(sin_elevation: f32) -> vec3f {
    return vec3(sqrt(saturate(1.0 - sin_elevation * sin_elevation)), 0.0, sin_elevation);
}

@compute @workgroup_size(8, 8)
fn fill_sunlight(@builtin(global_invocation_id) texel: vec3u) {
    let at = place_in(SUNLIGHT_TABLE, texel);
    let altitude_km = at.y * at.y * DEPTH_KM;
    let ray = sky_ray_from(altitude_km, direction_to_sun(mix(sin_horizon(altitude_km), 1.0, at.x * at.x)));
    var depth = vec3(0.0);
    for (var i = 0u; i < 40u; i++) {
        let stride = stride_along(ray, i, 40u);
        depth += medium_at(stride.altitude_km).extinction * stride.length_km;
    }
    fill(SUNLIGHT_TABLE, texel, SUN * exp(-depth));
}

// The mean radiance, at a point, of light that has bounced before. Later bounces each keep the same
// share of it, so they sum as a geometric series.
@compute @workgroup_size(8, 8)
fn fill_bounce(@builtin(global_invocation_id) texel: vec3u) {
    let at = place_in(BOUNCE_TABLE, texel);
    let from_sunset = mix(-sqrt(-SIN_DUSK), 1.0, at.x);
    let to_sun = direction_to_sun(from_sunset * abs(from_sunset));
    var arriving = vec3(0.0);
    var kept = vec3(0.0);
    for (var way = 0u; way < 48u; way++) {
        let ray = sky_ray_from(at.y * at.y * DEPTH_KM, on_sphere(way, 48u));
        var through = vec3(1.0);
        var sin_sun = 0.0;
        for (var i = 0u; i < 12u; i++) {
            let stride = stride_along(ray, i, 12u);
            let medium = medium_at(stride.altitude_km);
            let clear = exp(-medium.extinction * stride.length_km);
            let scattered = through * (1.0 - clear) * (medium.rayleigh + medium.aerosol) / medium.extinction;
            sin_sun = dot(stride.up, to_sun);
            arriving += scattered * sunlight_past_planet(stride.altitude_km, sin_sun) / (4.0 * PI);
            kept += scattered;
            through *= clear;
        }
        if ray.meets_ground {
            arriving += through * sunlight(0.0, sin_sun) * max(sin_sun, 0.0) * air.ground_albedo / PI;
        }
    }
    fill(BOUNCE_TABLE, texel, arriving / (48.0 - kept));
}

fn bounced_light(altitude_km: f32, sin_sun: f32) -> vec3f {
    let from_sunset = sign(sin_sun) * sqrt(abs(sin_sun));
    let across = (from_sunset + sqrt(-SIN_DUSK)) / (1.0 + sqrt(-SIN_DUSK));
    return look_up(BOUNCE_TABLE, vec2(across, sqrt(altitude_km / DEPTH_KM)));
}

fn henyey_greenstein(cos_angle: f32, g: f32) -> f32 {
    return (1.0 - g * g) / (4.0 * PI * pow(1.0 + g * g - 2.0 * g * cos_angle, 1.5));
}

@compute @workgroup_size(8, 8)
fn fill_sky(@builtin(global_invocation_id) texel: vec3u) {
    let at = place_in(SKY_TABLE, texel);
    let cos_azimuth = 1.0 - 2.0 * at.x * at.x;
    let bearing = vec2(cos_azimuth, sqrt(saturate(1.0 - cos_azimuth * cos_azimuth)));
    let z = (2.0 * at.y - 1.0) * abs(2.0 * at.y - 1.0);
    let direction = vec3(bearing * sqrt(saturate(1.0 - z * z)), z);
    let to_sun = direction_to_sun(air.sin_sun_elevation);

    let cos_angle = dot(direction, to_sun);
    let rayleigh_phase = 3.0 / (16.0 * PI) * (1.0 + cos_angle * cos_angle);
    let aerosol_phase = mix(henyey_greenstein(cos_angle, 0.5), henyey_greenstein(cos_angle, 0.85), 0.08);

    // Downward rays scatter at their own angle, but through the level air, so that haze meets
    // the sky at the horizon with no seam.
    let ray = sky_ray_from(air.altitude_km, select(direction, vec3(bearing, 0.0), z < 0.0));
    // Under a low sun much of the air near the ground is in shadow, and after sunset all of it is.
    let ground_air_in_sun = 0.25 * smoothstep(-0.02, 0.06, to_sun.z) + 0.75 * smoothstep(0.1, 0.7, to_sun.z);
    let in_sun = mix(1.0, ground_air_in_sun, smoothstep(0.0, mix(0.06, 0.14, smoothstep(-0.05, 0.05, to_sun.z)), -z));
    var radiance = NIGHT;
    var through = vec3(1.0);
    for (var i = 0u; i < 24u; i++) {
        let stride = stride_along(ray, i, 24u);
        let medium = medium_at(stride.altitude_km);
        let sin_sun = dot(stride.up, to_sun);
        let toward_eye = medium.rayleigh * rayleigh_phase + medium.aerosol * aerosol_phase;
        let direct = toward_eye * sunlight_past_planet(stride.altitude_km, sin_sun);
        let bounced = (medium.rayleigh + medium.aerosol) * bounced_light(stride.altitude_km, sin_sun);
        let clear = exp(-medium.extinction * stride.length_km);
        radiance += through * (1.0 - clear) * (in_sun * direct + bounced) / medium.extinction;
        through *= clear;
    }
    fill(SKY_TABLE, texel, radiance);
}

// Projects the sky and the lit ground onto the first two strips of spherical harmonics.
@compute @workgroup_size(1)
fn sum_daylight() {
    const WAYS = 256u;
    var mean = vec3(0.0);
    var toward_sun = vec3(0.0);
    var on_level = vec3(0.0);
    for (var way = 0u; way < WAYS; way++) {
        let direction = on_sphere(way, 2u * WAYS);
        let radiance = sky(normalize(direction.xy).x, direction.z) / f32(WAYS);
        mean += radiance;
        toward_sun += radiance * direction.x;
        on_level += radiance * direction.z * 2.0 * PI;
    }
    let sun = sunlight_past_planet(air.altitude_km, air.sin_sun_elevation);
    let sin_sun = max(air.sin_sun_elevation, 0.0);
    let from_ground = air.ground_albedo * (on_level + sun * sin_sun);

    // A low sun is judged by the slopes that face it. Eyes adapt only in part, so dusk stays darker than noon.
    let key = luminance(1.6 * on_level + sun * mix(0.25, 1.0, sin_sun)) / SUN;
    let auto_exposure = pow(max(key, 2e-5), -0.88) * mix(0.3, 1.0, smoothstep(-0.1, 0.08, air.sin_sun_elevation));
    daylight = Daylight(0.5 * (on_level + from_ground), auto_exposure, PI * toward_sun, 0.5 * (on_level - from_ground));
}
