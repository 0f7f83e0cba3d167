// Lighting: the linear radiance that reaches the eye along one camera ray.
//
// #import air: PI, UP, SOLAR_IRRADIANCE, altitude_km_of, luminance
// #import air_shadows: froxel_depth_at, froxel_texel, filter_halves
// #import camera: PROJECTION, PARALLEL, TOP_VIEW, CameraRay
// #import daylight: air_densities, lut_texels, sun_irradiance, sky_radiance, sky_irradiance
// #import daylight: reference_irradiance
// #import frame: HAS_WATER, IS_CUT_OUT, IS_STUDIO, IS_RELIEF, HAS_WIDE_SUN, HAS_TRACED_AMBIENT
// #import frame: HAS_AIR_SHADOWS, IS_SLAB, HAS_CONTOURS, frame
// #import gbuffer: Hit, UNFINISHED, is_water_hit, is_floor_hit
// #import haze: haze_transmittance
// #import hit_patch: HitPatch
// #import job: HAS_REFLECTIONS, job, pixel, is_reflection
// #import material: seen_along, level_shading, open_shading, with_wide_sun, sample_slice
// #import patch: FAR
// #import shading_point: ShadingPoint
// #import slab: floor_occlusion_at
// #import terrain_color: COLORS, PLAIN, white_albedo
// #import water: water_reflectance, reflected_sky_sine, glint
// #export radiance_along, has_haze, ambient_fill

struct LightSample {
    // Premultiplied by the coverage, which is below 1 only if IS_CUT_OUT. If HAS_REFLECTIONS, it lacks what
    // water reflects.
    radiance: vec3f,
    coverage: f32,
    // The part of the radiance that is due to texture.
    detail: vec3f,
    // The luminance of the irradiance at the hit. The first is a share of the most that any surface could
    // get, and the second a share of the sun's above the atmosphere.
    irradiances: vec2f,
}

fn radiance_along(camera: CameraRay, hit: Hit, hit_patch: HitPatch) -> LightSample {
    let direction = camera.direction;
    var seen = seen_along(camera, hit, hit_patch);
    // The sky's reflection is drawn as if it were the colour of the water, which has haze in front of it.
    let is_reflected_sky = is_reflection() && seen.distance_m >= FAR;
    if is_reflected_sky {
        seen.distance_m = camera.start_m;
        seen.shading = level_shading(frame.water_m, vec3(0.0), 0.0, 0.0);
    }
    let shading = seen.shading;
    let is_sky = seen.distance_m >= FAR;
    if is_floor_hit(hit) { return LightSample(vec3(0.0), floor_darkening(camera, hit), vec3(0.0), vec2(0.0)); }
    if IS_RELIEF && is_sky && !IS_SLAB { return LightSample(vec3(1.0), 1.0, vec3(0.0), vec2(0.0)); }
    if IS_CUT_OUT && is_sky { return LightSample(vec3(0.0), 0.0, vec3(0.0), vec2(0.0)); }

    let cos_azimuth = dot(direction.xy, frame.sun_bearing) / max(length(direction.xy), 1e-6);
    let altitude_km = altitude_km_of(select(shading.height_m, frame.eye_height_m, is_sky));
    let sun = sun_irradiance(altitude_km, select(seen.sin_sun_elevation, direction.z, is_sky));
    let ambient = ambient_on(shading, hit.node < UNFINISHED && !is_water_hit(hit));
    var irradiance = sun * direct_share(shading, shading.terminator_factor) + ambient_fill() * ambient;
    let brightest = sun + ambient_fill() * max(sky_irradiance(frame.to_sun), sky_irradiance(UP));
    let irradiances = vec2(
        saturate(luminance(irradiance) / luminance(brightest)),
        luminance(sun * direct_share(shading, 1.0) + ambient) / SOLAR_IRRADIANCE,
    );
    if IS_RELIEF {
        var open = open_shading(vec3(0.0), seen.sin_sun_elevation);
        if HAS_WIDE_SUN { open = with_wide_sun(open, sample_slice(frame.to_sun)); }
        let white = sun * direct_share(open, 1.0) + ambient_fill() * sky_irradiance(UP);
        // Slopes that face the sun would all burn out to white. This limit leaves a faint trace of their
        // form.
        let limit = white * mix(1.0, shading.normal.z, 0.35);
        irradiance = min(irradiance, limit);
        var grey = vec3(luminance(irradiance) / max(luminance(white), 1e-9));
        if HAS_CONTOURS { grey *= mix(1.0, luminance(frame.contour_color), seen.contour); }
        return LightSample(grey, 1.0, vec3(0.0), irradiances);
    }
    // A plain map shows the relief alone, without the warmth of the sun and the blue of the sky.
    if PROJECTION == TOP_VIEW && COLORS == PLAIN && !IS_STUDIO { irradiance = vec3(luminance(irradiance)); }

    let from_bumps = sun * direct_share(shading, shading.terminator_factor) * (shading.bump_factor - 1.0);
    let detail = (shading.albedo_detail * (irradiance + from_bumps) + shading.albedo * from_bumps) / PI;
    var radiance = shading.albedo / PI * irradiance + detail;
    if HAS_CONTOURS {
        radiance = mix(radiance, white_albedo() * frame.contour_color / PI * irradiance, seen.contour);
    }
    // The share of the result that this ray contributes to its sample.
    var weight = 1.0;
    if HAS_WATER {
        let reflectance = water_reflectance(direction);
        let sky = sky_radiance(cos_azimuth, reflected_sky_sine(direction));
        if is_reflected_sky { radiance = sky; }
        if is_reflection() { weight = reflectance; }
        if seen.is_mirror {
            if HAS_REFLECTIONS {
                weight = 1.0 - reflectance;
            } else {
                radiance = mix(radiance, sky, reflectance);
            }
            radiance += sun * shading.visibility * glint(direction) / weight;
        }
    }
    if !has_haze() { return LightSample(weight * radiance, 1.0, detail, irradiances); }

    // Toward the view distance, the ground fades into the sky behind it.
    let fade = select(smoothstep(0.6, 1.0, seen.distance_m / frame.view_distance_m), 1.0, is_sky);
    let shows_sun = seen.misses_backdrop && !is_water_hit(hit) && !is_reflection();
    let rise = select(direction.z, -direction.z, is_reflection());
    // Below the horizontal, the sky's table dims the haze for shadows on average. Real shadows take over.
    let dip = min(rise, 0.0) * select(1.0, 1.0 - 0.6 * frame.air_shadow_strength, HAS_AIR_SHADOWS);
    var haze_radiance = sky_radiance(cos_azimuth, dip + fade * max(rise, 0.0));
    if HAS_AIR_SHADOWS { haze_radiance *= 1.0 - shadowed_haze_share(seen.distance_m); }
    haze_radiance += sun * select(0.0, fade * sun_disc(direction), shows_sun);
    if is_sky { return LightSample(haze_radiance, 1.0, vec3(0.0), irradiances); }

    let transmittance =
        shading.opacity * haze_transmittance(air_densities, shading.height_m, seen.distance_m);
    let coverage = select(1.0, 1.0 - fade, IS_CUT_OUT);
    let clearness = transmittance * select(1.0 - fade, 1.0, IS_CUT_OUT);
    let hazed = mix(haze_radiance, radiance, clearness);
    return LightSample(weight * coverage * hazed, coverage, coverage * clearness * detail, irradiances);
}

// A slab is shown as a model on a table, which is too small for haze.
fn has_haze() -> bool {
    return PROJECTION < PARALLEL && !IS_SLAB;
}

// The floor is a shadow catcher: it shows only the share of its light that the slab takes away, as black of
// that opacity. `shade.wgsl` puts the floor's colour behind it.
fn floor_darkening(camera: CameraRay, hit: Hit) -> f32 {
    let open = open_shading(vec3(0.0), frame.to_sun.z);
    let sun = luminance(sun_irradiance(altitude_km_of(frame.floor_m), frame.to_sun.z)) * direct_share(open, 1.0);
    // A bright floor and the walls light each other, which no ray here follows.
    let ambient = ambient_fill() * luminance(sky_irradiance(UP)) + 0.25 * sun;
    let occlusion = floor_occlusion_at(camera.offset + camera.velocity * hit.distance_m);
    return saturate((sun * (1.0 - hit.visibility) + ambient * occlusion) / max(sun + ambient, 1e-9));
}

// The sun's irradiance on a surface, as a share of that on a face turned to it.
fn direct_share(shading: ShadingPoint, factor: f32) -> f32 {
    // A narrow sun that has partly risen over a slope lights it, even while the centre of its disc is hidden.
    let least = select(0.4 * frame.sun_radius, 0.0, HAS_WIDE_SUN);
    return shading.visibility * max(factor * shading.n_dot_l, least);
}

// The irradiance from the sky and from other ground. Only ground that `has_probes` has it traced.
fn ambient_on(shading: ShadingPoint, has_probes: bool) -> vec3f {
    if HAS_TRACED_AMBIENT && has_probes {
        return shading.ambient_factor * reference_irradiance(shading.normal);
    }
    return shading.ambient_factor * sky_irradiance(shading.normal);
}

// A factor on ambient light, for the picture's sake. Where no haze brightens the shadows, they would
// otherwise look black.
fn ambient_fill() -> f32 {
    if IS_STUDIO { return 1.0; }
    return select(2.0, 1.65, has_haze());
}

// The share of the haze's light that shadows remove, between the eye and a distance along this pixel's ray.
fn shadowed_haze_share(distance_m: f32) -> f32 {
    let position = (vec2f(pixel + vec2(0u, job.first_row)) + 0.5) / vec2f(frame.size) * frame.last_froxel;
    let depth = froxel_depth_at(distance_m);
    let ends = filter_halves(lut_texels(froxel_texel(vec2i(position), i32(depth))), fract(position));
    return mix(ends.x, ends.y, fract(depth));
}

// The radiance of the sun's disc per unit of its irradiance. It is far below the real value, so that a
// setting sun keeps its colour and its edge stays smooth.
fn sun_disc(direction: vec3f) -> f32 {
    let pixel = frame.pixel_rad;
    return 12.0 * saturate(0.5 + (max(frame.sun_radius, pixel) - distance(direction, frame.to_sun)) / pixel);
}
