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
// Irradiance above the air. It is large so that twilight is within the range of the tables.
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

// The tables lie one under another in the texture `sky_tables`, which the pass that includes this declares. They are
// RGB9E5, and are filtered here, since a software driver's own sampler is slower.
struct Table {
    first_row: i32,
    size: vec2i,
}

const SUNLIGHT_TABLE = Table(0, vec2(64, 32));
const BOUNCE_TABLE = Table(32, vec2(32, 8));
const SKY_TABLE = Table(40, vec2(64, 64));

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

// Three 9-bit mantissas under a shared exponent, whose bias is 24.
fn from_rgb9e5(bits: u32, weight: f32) -> vec3f {
    let scale = bitcast<f32>(((bits >> 27u) + (127u - 24u)) << 23u);
    return vec3f(vec3i((vec3(bits) >> vec3(0u, 9u, 18u)) & vec3(511u))) * (weight * scale);
}

fn to_rgb9e5(color: vec3f) -> u32 {
    let held = clamp(color, vec3(0.0), vec3(65000.0));
    // Room for the largest to round up.
    let peak = max(max(held.r, held.g), max(held.b, 1e-9)) * (512.0 / 511.0);
    let exponent = max(i32(bitcast<u32>(peak) >> 23u) - (127 - 16), 0);
    let mantissas = vec3u(held * bitcast<f32>((127 + 24 - exponent) << 23u) + 0.5);
    return mantissas.r | (mantissas.g << 9u) | (mantissas.b << 18u) | (u32(exponent) << 27u);
}

// Bilinear. 0 and 1 are the centres of the outermost texels.
fn look_up(table: Table, at: vec2f) -> vec3f {
    let place = saturate(at) * (0.999999 * vec2f(table.size - 1));
    let first = vec2i(place) + vec2(0, table.first_row);
    let far = fract(place);
    let near = 1.0 - far;
    return from_rgb9e5(textureLoad(sky_tables, first).r, near.x * near.y)
        + from_rgb9e5(textureLoad(sky_tables, first + vec2(1, 0)).r, far.x * near.y)
        + from_rgb9e5(textureLoad(sky_tables, first + vec2(0, 1)).r, near.x * far.y)
        + from_rgb9e5(textureLoad(sky_tables, first + 1).r, far.x * far.y);
}

fn sin_horizon(altitude_km: f32) -> f32 {
    return -sqrt(altitude_km * (2.0 * GROUND_KM + altitude_km)) / (GROUND_KM + altitude_km);
}

// The sun's irradiance after its way through the air. A sun below the horizon counts as on it.
fn sunlight(altitude_km: f32, sin_elevation: f32) -> vec3f {
    let horizon = sin_horizon(altitude_km);
    let at = vec2((sin_elevation - horizon) / (1.0 - horizon), altitude_km / DEPTH_KM);
    return look_up(SUNLIGHT_TABLE, sqrt(saturate(at)));
}

// Radiance by the cosine of the azimuth from the sun, and by elevation. Below level, it is the
// colour that haze fades things to.
fn sky(cos_azimuth: f32, sin_elevation: f32) -> vec3f {
    let across = sqrt(saturate(0.5 - 0.5 * cos_azimuth));
    return look_up(SKY_TABLE, vec2(across, 0.5 + 0.5 * sign(sin_elevation) * sqrt(abs(sin_elevation))));
}
