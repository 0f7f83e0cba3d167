// The composition of the atmosphere, and the layout of its lookup tables (LUTs). The model and its
// coefficients are those of Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering
// Technique", 2020. Lengths are in kilometres, and colours are linear sRGB.
//
// #export Daylight, PI, UP, PLANET_RADIUS_KM, ATMOSPHERE_HEIGHT_KM, SOLAR_IRRADIANCE, RAYLEIGH_PER_KM
// #export RAYLEIGH_HEIGHT_KM, AEROSOL_PER_KM, AEROSOL_HEIGHT_KM, air, Lut, TRANSMITTANCE_LUT
// #export MULTI_SCATTERING_LUT, SKY_VIEW_LUT, medium_at, altitude_km_of, luminance, LutFootprint
// #export lut_footprint, sin_horizon, transmittance_footprint, sky_view_footprint

// The studio is a planet with no air, whose sky glows evenly.
struct Air {
    // The share of light that aerosols scatter and do not absorb.
    aerosol_albedo: vec3f,
    // Factors on the density of aerosols, and on that of the gases.
    haze: f32,
    density: f32,
    // The irradiance that the sky's own glow gives to level ground, as a share of the sun's.
    glow: f32,
    ground_albedo: f32,
    sin_sun_elevation: f32,
    // The altitude from which the sky is computed. It is fixed, so that the sky does not change with the
    // camera.
    @size(16) altitude_km: f32,
}

// The sky's irradiance as first-order spherical harmonics, and the exposure that suits the light.
struct Daylight {
    // The irradiance on a surface with normal n is ambient + toward_sun * n.x + toward_zenith * n.z,
    // where x points toward the sun.
    ambient: vec3f,
    auto_exposure: f32,
    toward_sun: vec3f,
    toward_zenith: vec3f,
}

const PI = 3.14159265;
const UP = vec3(0.0, 0.0, 1.0);
const PLANET_RADIUS_KM = 6371.0;
const ATMOSPHERE_HEIGHT_KM = 100.0;
// The irradiance above the atmosphere. It is large, so that twilight stays within the range of the LUTs.
const SOLAR_IRRADIANCE = 1000.0;

const RAYLEIGH_PER_KM = vec3(5.802e-3, 13.558e-3, 33.1e-3);
const RAYLEIGH_HEIGHT_KM = 8.0;
// At a haze of 1 this gives an optical depth of 0.055 in green, which is a clear day.
const AEROSOL_PER_KM = vec3(18e-3, 22e-3, 28e-3);
const AEROSOL_HEIGHT_KM = 2.5;
// Red is raised from the paper's 680 nm toward the 610 nm of sRGB's primary, or dusk would be magenta.
const OZONE_PER_KM = vec3(1.0e-3, 1.881e-3, 0.085e-3);

@group(0) @binding(10) var<uniform> air: Air;

// The LUTs are stacked vertically in one texture of RGB9E5 texels. They are filtered in the shader, because a
// software driver's sampler is slower.
struct Lut {
    first_row: i32,
    size: vec2i,
}

// This LUT holds the transmittance toward the sun, multiplied by SOLAR_IRRADIANCE.
const TRANSMITTANCE_LUT = Lut(0, vec2(64, 32));
const MULTI_SCATTERING_LUT = Lut(32, vec2(32, 8));
const SKY_VIEW_LUT = Lut(40, vec2(64, 64));

// Scattering and extinction coefficients, per kilometre.
struct Medium {
    rayleigh: vec3f,
    aerosol: vec3f,
    extinction: vec3f,
}

fn medium_at(altitude_km: f32) -> Medium {
    let rayleigh = air.density * RAYLEIGH_PER_KM * exp(-altitude_km / RAYLEIGH_HEIGHT_KM);
    let aerosol = air.haze * AEROSOL_PER_KM * exp(-altitude_km / AEROSOL_HEIGHT_KM);
    let ozone = air.density * OZONE_PER_KM * max(1.0 - abs(altitude_km - 25.0) / 15.0, 0.0);
    // The extinction is never 0, so that callers can divide by it.
    return Medium(rayleigh, air.aerosol_albedo * aerosol, rayleigh + aerosol + ozone + 1e-12);
}

// Heights outside this range are a sea floor or a game's own units, so they are clamped to altitudes found on
// land.
fn altitude_km_of(height_m: f32) -> f32 {
    return clamp(0.001 * height_m, 0.0, 9.0);
}

fn luminance(color: vec3f) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// The 2 x 2 texels that one lookup filters, and the lookup's position between them. The caller loads the
// texels, because a texture that is being filled has another type than one that is only read.
struct LutFootprint {
    first: vec2i,
    fraction: vec2f,
}

// The coordinates 0 and 1 are the centres of a LUT's outermost texels.
fn lut_footprint(lut: Lut, uv: vec2f) -> LutFootprint {
    let texel = saturate(uv) * (0.999999 * vec2f(lut.size - 1));
    return LutFootprint(vec2i(texel) + vec2(0, lut.first_row), fract(texel));
}

// The sine of the elevation of the planet's horizon, as seen from an altitude.
fn sin_horizon(altitude_km: f32) -> f32 {
    return -sqrt(altitude_km * (2.0 * PLANET_RADIUS_KM + altitude_km)) / (PLANET_RADIUS_KM + altitude_km);
}

// A sun below the horizon counts as on the horizon.
fn transmittance_footprint(altitude_km: f32, sin_elevation: f32) -> LutFootprint {
    let horizon = sin_horizon(altitude_km);
    let uv = vec2((sin_elevation - horizon) / (1.0 - horizon), altitude_km / ATMOSPHERE_HEIGHT_KM);
    return lut_footprint(TRANSMITTANCE_LUT, sqrt(saturate(uv)));
}

// The azimuth is measured from the sun's.
fn sky_view_footprint(cos_azimuth: f32, sin_elevation: f32) -> LutFootprint {
    let across = sqrt(saturate(0.5 - 0.5 * cos_azimuth));
    let up = 0.5 + 0.5 * sign(sin_elevation) * sqrt(abs(sin_elevation));
    return lut_footprint(SKY_VIEW_LUT, vec2(across, up));
}
