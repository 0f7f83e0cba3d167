// The light of the sun and the sky, from the tables that `sky.wgsl` has filled.
//
// #import air: Daylight, air, LutFootprint, filter_lut, transmittance_footprint, sky_view_footprint
// #import camera: PROJECTION, PARALLEL
// #import frame: frame
// #export daylight, haze, load_light_uniforms, sun_irradiance, sky_radiance, sky_irradiance

@group(0) @binding(12) var sky_luts: texture_storage_2d<r32uint, read>;
@group(0) @binding(16) var<uniform> daylight_uniform: Daylight;
var<private> daylight: Daylight;
var<private> haze: f32;

// Makes private copies of the uniforms, for the same reason as `frame`.
fn load_light_uniforms() {
    daylight = daylight_uniform;
    haze = air.haze;
}

fn sample_lut(footprint: LutFootprint) -> vec3f {
    let texels = vec4(
        textureLoad(sky_luts, footprint.first).r,
        textureLoad(sky_luts, footprint.first + vec2(1, 0)).r,
        textureLoad(sky_luts, footprint.first + vec2(0, 1)).r,
        textureLoad(sky_luts, footprint.first + 1).r,
    );
    return filter_lut(footprint, texels);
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
    // Parallel projections have no haze to brighten their shadows, which would otherwise look black.
    let fill = select(1.15, 2.0, PROJECTION >= PARALLEL);
    return fill * max(
        daylight.ambient + daylight.toward_sun * toward_sun + daylight.toward_zenith * normal.z, vec3(0.0),
    );
}
