// The light of the sun and the sky, from the tables that `sky.wgsl` has filled.
//
// #import air: Daylight, SOLAR_IRRADIANCE, air, LutFootprint, transmittance_footprint, sky_view_footprint
// #import frame: frame
// #import rgb9e5: filter_rgb9e5
// #export daylight, air_densities, load_light_uniforms, lut_texels, sun_irradiance, sky_radiance
// #export sky_irradiance, reference_irradiance

@group(0) @binding(12) var sky_luts: texture_storage_2d<r32uint, read>;
@group(0) @binding(16) var<uniform> daylight_uniform: Daylight;
var<private> daylight: Daylight;
// The factors on the density of the gases, and on that of aerosols.
var<private> air_densities: vec2f;

// Makes private copies of the uniforms, for the same reason as `frame`.
fn load_light_uniforms() {
    daylight = daylight_uniform;
    air_densities = vec2(air.density, air.haze);
}

fn lut_texels(first: vec2i) -> vec4u {
    return vec4(
        textureLoad(sky_luts, first).r,
        textureLoad(sky_luts, first + vec2(1, 0)).r,
        textureLoad(sky_luts, first + vec2(0, 1)).r,
        textureLoad(sky_luts, first + 1).r,
    );
}

fn sample_lut(footprint: LutFootprint) -> vec3f {
    return filter_rgb9e5(lut_texels(footprint.first), footprint.fraction);
}

// The sun's irradiance after extinction by the atmosphere.
fn sun_irradiance(altitude_km: f32, sin_elevation: f32) -> vec3f {
    return sample_lut(transmittance_footprint(altitude_km, sin_elevation));
}

// The sky's radiance in a direction, whose azimuth is measured from the sun's. Below the horizontal, this is
// the colour that haze fades things to.
fn sky_radiance(cos_azimuth: f32, sin_elevation: f32) -> vec3f {
    return sample_lut(sky_view_footprint(cos_azimuth, sin_elevation));
}

// The irradiance on an unoccluded slope, from the sky and from the light that the surrounding land reflects.
fn sky_irradiance(normal: vec3f) -> vec3f {
    let toward_sun = dot(normal.xy, frame.sun_bearing);
    return max(
        daylight.ambient + daylight.toward_sun * toward_sun + daylight.toward_zenith * normal.z, vec3(0.0),
    );
}

// Traced ambient light is stored as a factor on this. It is `sky_irradiance`, kept above 0 even under a black
// sky.
fn reference_irradiance(normal: vec3f) -> vec3f {
    return sky_irradiance(normal) + 0.02 * SOLAR_IRRADIANCE / daylight.auto_exposure;
}
