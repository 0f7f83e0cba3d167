// Lighting: the linear radiance that reaches the eye along one camera ray.
//
// #import air: PI, RAYLEIGH_PER_KM, RAYLEIGH_HEIGHT_KM, AEROSOL_PER_KM, AEROSOL_HEIGHT_KM, luminance
// #import albedo: SIDE_ALBEDO, albedo_of, backdrop_albedo
// #import blocks: block_surface_at, block_normal, block_tint
// #import camera: PROJECTION, PARALLEL, TOP_VIEW, CameraRay, height_along, distance_down_to, pixel_width_m
// #import daylight: haze, sun_irradiance, sky_radiance, sky_irradiance
// #import frame: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, IS_CUT_OUT, frame, bare_horizon
// #import gbuffer: Hit, UNFINISHED, SIDE, is_water_hit, is_miss
// #import hit_patch: HitPatch
// #import objects: object_shading
// #import patch: FAR
// #import shading_point: ShadingPoint
// #import surface: Surface, surface_at, normal_of
// #import water: BRIGHT_WATER_ALBEDO, water_albedo, with_reflection
// #export radiance_along

struct LightSample {
    // Premultiplied by the coverage, which is below 1 only if IS_CUT_OUT.
    radiance: vec3f,
    coverage: f32,
    // The irradiance on the ground, as a share of the most that any surface could get. It is negative for a
    // miss.
    shade: f32,
}

// Heights outside this range are a sea floor or a game's own units, so they are clamped to altitudes found on
// land.
fn altitude_km_of(height_m: f32) -> f32 {
    return clamp(0.001 * height_m, 0.0, 9.0);
}

fn radiance_along(camera: CameraRay, hit: Hit, hit_patch: HitPatch) -> LightSample {
    let direction = camera.direction;
    // Beyond the data lies the backdrop, a featureless plain, unless there is water. It hides the foot of the
    // terrain's sides.
    var distance_m = FAR;
    if !IS_CUT_OUT && !HAS_WATER { distance_m = distance_down_to(camera, frame.floor_m); }
    var shading = backdrop_shading(direction);
    var sin_sun_elevation = frame.to_sun.z;

    let hit_m = abs(hit.distance_m);
    let height_m = height_along(camera, hit_m);
    let pixel_m = pixel_width_m(hit_m) / frame.exaggeration;
    let misses_backdrop = distance_m >= FAR;
    var depth_m = FAR;
    if hit.node < UNFINISHED {
        var surface: Surface;
        if IS_OF_BLOCKS {
            surface = block_surface_at(hit, hit_patch);
        } else {
            surface = surface_at(hit, hit_patch);
        }
        // Exactly level ground under water is the DEM's own water surface, so it does not count as a bottom.
        // Nor does a side of the terrain.
        let is_bottom =
            IS_OF_BLOCKS || (any(surface.gradient != vec2(0.0)) && (!surface.is_on_rim || PROJECTION == TOP_VIEW));
        depth_m = select(FAR, frame.water_m - surface.height_m, is_bottom);
        // A ray that arrives well below the surface at the terrain's rim has hit a vertical side.
        let is_side = surface.is_on_rim && surface.height_m - height_m > 0.5 * pixel_m && PROJECTION != TOP_VIEW;
        if !is_side && (!IS_OF_BLOCKS || hit.face != SIDE || hit_m < distance_m) {
            shading = ground_shading(surface, hit, hit_patch, direction, height_m);
            sin_sun_elevation = surface.to_sun.z;
            distance_m = hit_m;
        } else if hit_m < distance_m {
            shading = side_shading(surface.outward, height_m, SIDE_ALBEDO);
            distance_m = hit_m;
        }
    }
    let is_water_side = IS_CUT_OUT && frame.water_m - height_m > 0.5 * pixel_m && PROJECTION != TOP_VIEW;
    if is_water_hit(hit) {
        let albedo = water_albedo(shading.albedo, depth_m, pixel_m);
        shading = ShadingPoint(
            frame.water_m, albedo, vec3(0.0, 0.0, 1.0), sin_sun_elevation, hit.visibility, 1.0, 1.0,
        );
        if is_water_side { shading = side_shading(-direction.xy, height_m, 0.6 * BRIGHT_WATER_ALBEDO); }
        distance_m = hit_m;
    }

    let is_sky = distance_m >= FAR;
    if IS_CUT_OUT && is_sky { return LightSample(vec3(0.0), 0.0, -1.0); }
    let cos_azimuth = dot(direction.xy, frame.sun_bearing) / max(length(direction.xy), 1e-6);
    let altitude_km = altitude_km_of(select(shading.height_m, frame.eye_height_m, is_sky));
    let sun = sun_irradiance(altitude_km, select(sin_sun_elevation, direction.z, is_sky));
    let irradiance = irradiance_on(shading, sun);
    var radiance = shading.albedo / PI * irradiance;
    if is_water_hit(hit) && !is_water_side {
        radiance = with_reflection(radiance, direction, cos_azimuth, sun * shading.visibility);
    }
    let max_irradiance = sun + max(sky_irradiance(frame.to_sun), sky_irradiance(vec3(0.0, 0.0, 1.0)));
    let shade = select(saturate(luminance(irradiance) / luminance(max_irradiance)), -1.0, is_miss(hit));
    if PROJECTION >= PARALLEL { return LightSample(radiance, 1.0, shade); }

    // Toward the view distance, the ground fades into the sky behind it.
    let fade = select(smoothstep(0.6, 1.0, distance_m / frame.view_distance_m), 1.0, is_sky);
    let disc = select(0.0, fade * sun_disc(direction), misses_backdrop && !is_water_hit(hit));
    let background_radiance =
        sky_radiance(cos_azimuth, min(direction.z, 0.0) + fade * max(direction.z, 0.0)) + sun * disc;
    if is_sky { return LightSample(background_radiance, 1.0, shade); }
    let transmittance =
        shading.opacity * haze_transmittance(frame.eye_height_m, shading.height_m, distance_m);
    if IS_CUT_OUT {
        return LightSample(
            mix(background_radiance, radiance, transmittance) * (1.0 - fade), 1.0 - fade, shade,
        );
    }
    return LightSample(mix(background_radiance, radiance, transmittance * (1.0 - fade)), 1.0, shade);
}

fn ground_shading(
    surface: Surface,
    hit: Hit,
    hit_patch: HitPatch,
    direction: vec3f,
    height_m: f32,
) -> ShadingPoint {
    let albedo = albedo_of(surface);
    var shading = ShadingPoint(
        surface.height_m,
        albedo,
        normal_of(surface.gradient),
        terrain_n_dot_l(surface),
        hit.visibility,
        surface.ambient_factor,
        1.0,
    );
    if HAS_OBJECTS { shading = object_shading(shading, hit, direction, surface.to_sun); }
    if IS_OF_BLOCKS {
        shading.normal = block_normal(hit, hit_patch);
        shading.n_dot_l = dot(shading.normal, surface.to_sun);
        shading.albedo *= block_tint(hit, hit_patch, height_m);
    }
    return shading;
}

// A vertical side at the terrain's edge, where nothing can cast a shadow on it. If `outward` is zero, the
// side is lit evenly.
fn side_shading(outward: vec2f, height_m: f32, albedo: vec3f) -> ShadingPoint {
    let height_fraction = saturate((height_m - frame.floor_m) / max(frame.highest_m - frame.floor_m, 1e-6));
    let normal = outward / max(length(outward), 1e-20);
    let n_dot_l =
        select(dot(normal, frame.to_sun.xy), select(0.0, 0.3, IS_CUT_OUT), all(outward == vec2(0.0)));
    let visibility = 0.6 * smoothstep(-0.01, 0.01, frame.to_sun.z);
    return ShadingPoint(
        height_m,
        albedo * mix(0.7, 1.2, sqrt(height_fraction)),
        vec3(normal, 0.0),
        n_dot_l,
        visibility,
        1.0,
        1.0,
    );
}

// The backdrop fades toward the horizon by angle, not by distance, so that it looks as soft around a small
// terrain as around a large one.
fn backdrop_shading(direction: vec3f) -> ShadingPoint {
    let visibility = saturate(0.5 + frame.to_sun.z / max(2.0 * frame.sun_radius, 1e-6));
    let below_horizon = max(bare_horizon(frame.eye_height_m) * frame.exaggeration, -0.15) - direction.z;
    let opacity = smoothstep(0.0, 0.09, below_horizon);
    return ShadingPoint(
        frame.lowest_m, backdrop_albedo(), vec3(0.0, 0.0, 1.0), frame.to_sun.z, visibility, 1.0, opacity,
    );
}

// The cosine of the sun's angle from the shading normal. A patch shadows itself where its geometric normal
// turns from the sun. Fading the light out before then avoids a hard, blocky shadow terminator.
fn terrain_n_dot_l(surface: Surface) -> f32 {
    let patch_n_dot_l = dot(normal_of(surface.patch_gradient), surface.to_sun);
    return min(dot(normal_of(surface.gradient), surface.to_sun), 4.0 * patch_n_dot_l);
}

fn irradiance_on(shading: ShadingPoint, sun: vec3f) -> vec3f {
    // A sun that has partly risen over a slope lights it, even while the centre of its disc is hidden.
    return sun * shading.visibility * max(shading.n_dot_l, 0.4 * frame.sun_radius)
        + shading.ambient_factor * sky_irradiance(shading.normal);
}

// The transmittance of the air along a straight path between two heights.
fn haze_transmittance(eye_m: f32, ground_m: f32, distance_m: f32) -> vec3f {
    let ground_km = altitude_km_of(ground_m);
    let eye_km = max(ground_km + 0.001 * frame.exaggeration * (eye_m - ground_m), 0.0);
    let scale_km = vec2(RAYLEIGH_HEIGHT_KM, AEROSOL_HEIGHT_KM);
    let climb = max(abs(eye_km - ground_km) / scale_km, vec2(0.01));
    let density = exp(-min(eye_km, ground_km) / scale_km) * (1.0 - exp(-climb)) / climb;
    let air_km = 0.001 * distance_m * density;
    // Real haze greys a subject 20 km away more than a photographer would accept, so nearby air is thinned.
    // All the air is thinned for a high camera, whose picture serves as a map.
    let weight = min(0.35 + air_km.x / 60.0, 1.0) * mix(1.0, 0.3, smoothstep(4.0, 14.0, eye_km - ground_km));
    return exp(-weight * (RAYLEIGH_PER_KM * air_km.x + haze * AEROSOL_PER_KM * air_km.y));
}

// The radiance of the sun's disc per unit of its irradiance. It is far below the real value, so that a
// setting sun keeps its colour and its edge stays smooth.
fn sun_disc(direction: vec3f) -> f32 {
    let pixel = frame.pixel_rad;
    return 12.0 * saturate(0.5 + (max(frame.sun_radius, pixel) - distance(direction, frame.to_sun)) / pixel);
}
