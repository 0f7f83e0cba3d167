// The light that reaches the eye along one camera ray, in linear radiance.

@group(0) @binding(12) var sky_tables: texture_storage_2d<r32uint, read>;
@group(0) @binding(16) var<uniform> given_daylight: Daylight;
var<private> daylight: Daylight;
var<private> haze: f32;

// Copies, as `frame` is.
fn take_light() {
    daylight = given_daylight;
    haze = air.haze;
}

struct Ground {
    height_m: f32,
    albedo: vec3f,
    normal: vec3f,
    // The cosine of the sun's angle from the normal.
    facing_sun: f32,
    visibility: f32,
    openness: f32,
    // Below 1, it is fainter than the haze alone makes it.
    presence: f32,
}

struct Light {
    // Multiplied by the coverage, which is below 1 only where the terrain is cut out.
    radiance: vec3f,
    coverage: f32,
    // What falls on the ground, as a share of the most that could. It is negative where there is no ground.
    shade: f32,
}

// Heights beyond these are a sea floor or a game's own units, and get the nearest earthly air.
fn altitude_km_of(height_m: f32) -> f32 {
    return clamp(0.001 * height_m, 0.0, 9.0);
}

fn light_along(camera: CameraRay, hit: Hit, under: HitPatch) -> Light {
    let direction = camera.direction;
    // Beyond the data lies a featureless plain, unless water does. It hides the foot of the solid's sides.
    var distance_m = FAR;
    if !IS_CUT_OUT && !HAS_WATER { distance_m = distance_down_to(camera, frame.floor_m); }
    var ground = plain_toward(direction);
    var sin_sun_elevation = frame.to_sun.z;

    let hit_m = abs(hit.distance_m);
    let height_m = height_along(camera, hit_m);
    let pixel_m = pixel_width_m(hit_m) / frame.exaggeration;
    let is_over_plain = distance_m >= FAR;
    var depth_m = FAR;
    if hit.node < UNFINISHED {
        var surface: Surface;
        if IS_OF_BLOCKS { surface = block_surface_at(hit, under); } else { surface = surface_at(hit, under); }
        // Ground that is dead level under water is the DEM's own water, and no bottom. Nor is a side.
        let is_bottom = IS_OF_BLOCKS || (any(surface.gradient != vec2(0.0)) && (!surface.is_on_rim || PROJECTION == MAP));
        depth_m = select(FAR, frame.water_m - surface.height_m, is_bottom);
        let is_side = surface.is_on_rim && surface.height_m - height_m > 0.5 * pixel_m && PROJECTION != MAP;
        if !is_side && (!IS_OF_BLOCKS || hit.face != SIDE || hit_m < distance_m) {
            ground = ground_at(surface, hit, under, direction, height_m);
            sin_sun_elevation = surface.to_sun.z;
            distance_m = hit_m;
        } else if hit_m < distance_m {
            ground = side_facing(surface.outward, height_m, SIDE_ALBEDO);
            distance_m = hit_m;
        }
    }
    let is_water_side = IS_CUT_OUT && frame.water_m - height_m > 0.5 * pixel_m && PROJECTION != MAP;
    if is_wet(hit) {
        let albedo = water_albedo(ground.albedo, depth_m, pixel_m);
        ground = Ground(frame.water_m, albedo, vec3(0.0, 0.0, 1.0), sin_sun_elevation, hit.visibility, 1.0, 1.0);
        if is_water_side { ground = side_facing(-direction.xy, height_m, 0.6 * MAP_WATER_ALBEDO); }
        distance_m = hit_m;
    }

    let is_sky = distance_m >= FAR;
    if IS_CUT_OUT && is_sky { return Light(vec3(0.0), 0.0, -1.0); }
    let cos_azimuth = dot(direction.xy, frame.sun_bearing) / max(length(direction.xy), 1e-6);
    let altitude_km = altitude_km_of(select(ground.height_m, frame.eye_height_m, is_sky));
    let sun = sunlight(altitude_km, select(sin_sun_elevation, direction.z, is_sky));
    let irradiance = irradiance_on(ground, sun);
    var own = ground.albedo / PI * irradiance;
    if is_wet(hit) && !is_water_side { own = with_reflection(own, direction, cos_azimuth, sun * ground.visibility); }
    let most = sun + max(sky_light(frame.to_sun), sky_light(vec3(0.0, 0.0, 1.0)));
    let shade = select(saturate(luminance(irradiance) / luminance(most)), -1.0, is_miss(hit));
    if PROJECTION >= PARALLEL { return Light(own, 1.0, shade); }

    // Toward the view distance, the ground gives way to the sky behind it.
    let fade = select(smoothstep(0.6, 1.0, distance_m / frame.view_distance_m), 1.0, is_sky);
    let disc = select(0.0, fade * sun_disc(direction), is_over_plain && !is_wet(hit));
    let behind = sky(cos_azimuth, min(direction.z, 0.0) + fade * max(direction.z, 0.0)) + sun * disc;
    if is_sky { return Light(behind, 1.0, shade); }
    let clear = ground.presence * clearness(frame.eye_height_m, ground.height_m, distance_m);
    if IS_CUT_OUT { return Light(mix(behind, own, clear) * (1.0 - fade), 1.0 - fade, shade); }
    return Light(mix(behind, own, clear * (1.0 - fade)), 1.0, shade);
}

fn ground_at(surface: Surface, hit: Hit, under: HitPatch, direction: vec3f, height_m: f32) -> Ground {
    let albedo = albedo_of(surface);
    var ground = Ground(surface.height_m, albedo, normal_of(surface.gradient), facing_sun(surface), hit.visibility, surface.openness, 1.0);
    if HAS_OBJECTS { ground = among_objects(ground, hit, direction, surface.to_sun); }
    if IS_OF_BLOCKS {
        ground.normal = block_normal(hit, under);
        ground.facing_sun = dot(ground.normal, surface.to_sun);
        ground.albedo *= block_shade(hit, under, height_m);
    }
    return ground;
}

// A side on the terrain's edge stands where nothing is left to shade it. One with no way `outward` is lit evenly.
fn side_facing(outward: vec2f, height_m: f32, albedo: vec3f) -> Ground {
    let risen = saturate((height_m - frame.floor_m) / max(frame.highest_m - frame.floor_m, 1e-6));
    let normal = outward / max(length(outward), 1e-20);
    let facing = select(dot(normal, frame.to_sun.xy), select(0.0, 0.3, IS_CUT_OUT), all(outward == vec2(0.0)));
    let visibility = 0.6 * smoothstep(-0.01, 0.01, frame.to_sun.z);
    return Ground(height_m, albedo * mix(0.7, 1.2, sqrt(risen)), vec3(normal, 0.0), facing, visibility, 1.0, 1.0);
}

// It fades toward the horizon by angle, so that a small terrain has as soft a backdrop as a large one.
fn plain_toward(direction: vec3f) -> Ground {
    let visibility = saturate(0.5 + frame.to_sun.z / max(2.0 * frame.sun_radius, 1e-6));
    let below_horizon = max(bare_horizon(frame.eye_height_m) * frame.exaggeration, -0.15) - direction.z;
    let presence = smoothstep(0.0, 0.09, below_horizon);
    return Ground(frame.lowest_m, plain_albedo(), vec3(0.0, 0.0, 1.0), frame.to_sun.z, visibility, 1.0, presence);
}

// A patch's own shadow falls where its own slope turns from the sun. Fading out before that keeps
// the smoothed normal from ending in a hard, blocky edge.
fn facing_sun(surface: Surface) -> f32 {
    let of_patch = dot(normal_of(surface.patch_gradient), surface.to_sun);
    return min(dot(normal_of(surface.gradient), surface.to_sun), 4.0 * of_patch);
}

fn irradiance_on(ground: Ground, sun: vec3f) -> vec3f {
    // A disc that has partly risen over a slope lights it, though its centre has not.
    return sun * ground.visibility * max(ground.facing_sun, 0.4 * frame.sun_radius) + ground.openness * sky_light(ground.normal);
}

// On an open slope, with what the land around reflects.
fn sky_light(normal: vec3f) -> vec3f {
    let sunward = dot(normal.xy, frame.sun_bearing);
    // Where there is no haze to lift them, shadows would print as black.
    let fill = select(1.15, 2.0, PROJECTION >= PARALLEL);
    return fill * max(daylight.ambient + daylight.toward_sun * sunward + daylight.toward_zenith * normal.z, vec3(0.0));
}

// The share of light that survives a straight way between two heights.
fn clearness(eye_m: f32, ground_m: f32, distance_m: f32) -> vec3f {
    let ground_km = altitude_km_of(ground_m);
    let eye_km = max(ground_km + 0.001 * frame.exaggeration * (eye_m - ground_m), 0.0);
    let scale_km = vec2(RAYLEIGH_HEIGHT_KM, AEROSOL_HEIGHT_KM);
    let climb = max(abs(eye_km - ground_km) / scale_km, vec2(0.01));
    let density = exp(-min(eye_km, ground_km) / scale_km) * (1.0 - exp(-climb)) / climb;
    let air_km = 0.001 * distance_m * density;
    // Real haze greys a subject 20 km away more than a photographer would leave it, so the
    // first of the air counts for less. So does all of it from high up, where the picture is a map.
    let weight = min(0.35 + air_km.x / 60.0, 1.0) * mix(1.0, 0.3, smoothstep(4.0, 14.0, eye_km - ground_km));
    return exp(-weight * (RAYLEIGH_PER_KM * air_km.x + haze * AEROSOL_PER_KM * air_km.y));
}

// The disc's radiance for each unit of its irradiance. It is far below the real one, so that a
// setting sun keeps its colour and its edge stays smooth.
fn sun_disc(direction: vec3f) -> f32 {
    let pixel = frame.pixel_rad;
    return 12.0 * saturate(0.5 + (max(frame.sun_radius, pixel) - distance(direction, frame.to_sun)) / pixel);
}
