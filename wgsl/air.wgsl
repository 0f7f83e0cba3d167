// The atmosphere's make-up, and how its tables are laid out. The model and its coefficients are
// those of Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering Technique", 2020.
// Lengths are kilometres, and colours are linear sRGB.

struct Air {
    haze: f32,
    ground_albedo: f32,
    sin_sun_elevation: f32,
    // The sky is as seen from here, so that it does not change with the camera.
    altitude_km: f32,
}

// The sky and the sun summed up, for lighting the ground.
struct Daylight {
    // Skylight on a surface is ambient + toward_sun * n.x + toward_zenith * n.z, with x toward the sun.
    ambient: vec3f,
    auto_exposure: f32,
    toward_sun: vec3f,
    toward_zenith: vec3f,
}

const PI = 3.14159265;
const GROUND_KM = 6371.0;
const DEPTH_KM = 100.0;
// Irradiance above the air. It is large so that twilight is within the range of 16-bit floats.
const SUN = 1000.0;

const RAYLEIGH_PER_KM = vec3(5.802e-3, 13.558e-3, 33.1e-3);
const RAYLEIGH_HEIGHT_KM = 8.0;
// At a haze of 1, an optical depth of 0.055 in green: a clear day.
const AEROSOL_PER_KM = vec3(18e-3, 22e-3, 28e-3);
const AEROSOL_HEIGHT_KM = 2.5;
const AEROSOL_ALBEDO = 0.92;
// Red is raised from the paper's 680 nm toward the 610 nm of sRGB's primary, or dusk would be magenta.
const OZONE_PER_KM = vec3(1.0e-3, 1.881e-3, 0.085e-3);

@group(0) @binding(10) var<uniform> air: Air;
@group(0) @binding(11) var bilinear: sampler;
@group(0) @binding(12) var sunlight_table: texture_2d<f32>;
@group(0) @binding(13) var sky_table: texture_2d<f32>;

// Coefficients per kilometre.
struct Medium {
    rayleigh: vec3f,
    aerosol: vec3f,
    extinction: vec3f,
}

fn medium_at(altitude_km: f32) -> Medium {
    let rayleigh = RAYLEIGH_PER_KM * exp(-altitude_km / RAYLEIGH_HEIGHT_KM);
    let aerosol = air.haze * AEROSOL_PER_KM * exp(-altitude_km / AEROSOL_HEIGHT_KM);
    let ozone = OZONE_PER_KM * max(1.0 - abs(altitude_km - 25.0) / 15.0, 0.0);
    return Medium(rayleigh, AEROSOL_ALBEDO * aerosol, rayleigh + aerosol + ozone);
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// 0 and 1 are the centres of the outermost texels.
fn look_up(table: texture_2d<f32>, at: vec2f) -> vec3f {
    let size = vec2f(textureDimensions(table));
    return textureSampleLevel(table, bilinear, (at * (size - 1.0) + 0.5) / size, 0.0).rgb;
}

fn sin_horizon(altitude_km: f32) -> f32 {
    return -sqrt(altitude_km * (2.0 * GROUND_KM + altitude_km)) / (GROUND_KM + altitude_km);
}

// The sun's irradiance after its way through the air. A sun below the horizon counts as on it.
fn sunlight(altitude_km: f32, sin_elevation: f32) -> vec3f {
    let horizon = sin_horizon(altitude_km);
    let at = vec2((sin_elevation - horizon) / (1.0 - horizon), altitude_km / DEPTH_KM);
    return look_up(sunlight_table, sqrt(saturate(at)));
}

// Radiance by the cosine of the azimuth from the sun, and by elevation. Below level, it is the
// colour that haze fades things to.
fn sky(cos_azimuth: f32, sin_elevation: f32) -> vec3f {
    let across = sqrt(saturate(0.5 - 0.5 * cos_azimuth));
    return look_up(sky_table, vec2(across, 0.5 + 0.5 * sign(sin_elevation) * sqrt(abs(sin_elevation))));
}
