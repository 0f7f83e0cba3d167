// The light that reaches the eye along one sample's path, in linear radiance.

@group(0) @binding(16) var<uniform> daylight: Daylight;

// Heights beyond these are a sea floor or a game's own units, and get the nearest earthly air.
fn altitude_km_of(height_m: f32) -> f32 {
    return clamp(0.001 * height_m, 0.0, 9.0);
}

fn exposure() -> f32 {
    // An exposure of 1 suits noon: it takes ground of middle grey to a little over middle grey.
    return frame.exposure * select(daylight.auto_exposure, 1.0, frame.exposure_is_fixed != 0u) * 1.35 * PI / SUN;
}

fn radiance_along(direction: vec3f, path: Path) -> vec3f {
    let is_sky = path.node >= UNFINISHED;
    let level = length(direction.xy);
    let cos_azimuth = dot(direction.xy, frame.sun_bearing) / max(level, 1e-6);
    let behind = sky(cos_azimuth, select(min(direction.z, 0.0), direction.z, is_sky));
    if is_sky { return behind + sun_disc(direction); }

    let surface = surface_at(path.node, path.at);
    let run_m = level * path.distance_m;
    let height_m = frame.eye_height_m + direction.z * path.distance_m / frame.exaggeration + frame.bend * run_m * run_m;
    let pixel_m = length(frame.down) * path.distance_m / frame.exaggeration;
    var radiance = lit_ground(surface, path.visibility);
    var through = clearness(frame.eye_height_m, surface.height_m, path.distance_m);
    if surface.is_on_rim && surface.height_m - height_m > pixel_m {
        // The solid's sides have no bottom, so they fade into the haze below the lowest ground.
        const SIDE_ALBEDO = vec3(0.2, 0.18, 0.16);
        radiance = SIDE_ALBEDO / PI * daylight.ambient;
        through *= exp(min(height_m - frame.lowest_m, 0.0) / (20.0 * pixel_m + 1e-6));
    }
    return mix(behind, radiance, through);
}

fn lit_ground(surface: Surface, visibility: f32) -> vec3f {
    let normal = normal_of(surface.gradient);
    // A patch's own shadow falls where its own slope turns from the sun. Fading out before that
    // keeps the smoothed normal from ending in a hard, blocky edge.
    let facing = min(dot(normal, frame.to_sun), 4.0 * dot(normal_of(surface.patch_gradient), frame.to_sun));
    // A disc that is partly risen over a slope still lights it.
    let from_sun = sunlight(altitude_km_of(surface.height_m), frame.to_sun.z) * visibility * max(facing, 0.4 * frame.sun_radius);
    let from_sky = daylight.ambient + daylight.toward_sun * dot(normal.xy, frame.sun_bearing) + daylight.toward_zenith * normal.z;
    return albedo_of(surface) / PI * (from_sun + max(from_sky, vec3(0.0)));
}

// The share of light that survives a straight way between two heights.
fn clearness(eye_m: f32, ground_m: f32, distance_m: f32) -> vec3f {
    let ground_km = altitude_km_of(ground_m);
    let eye_km = max(ground_km + 0.001 * (eye_m - ground_m), 0.0);
    let scale_km = vec2(RAYLEIGH_HEIGHT_KM, AEROSOL_HEIGHT_KM);
    let climb = max(abs(eye_km - ground_km) / scale_km, vec2(0.01));
    let density = exp(-min(eye_km, ground_km) / scale_km) * (1.0 - exp(-climb)) / climb;
    return exp(-0.001 * distance_m * (RAYLEIGH_PER_KM * density.x + air.haze * AEROSOL_PER_KM * density.y));
}

fn sun_disc(direction: vec3f) -> vec3f {
    let pixel = length(frame.down);
    let cover = saturate(0.5 + (max(frame.sun_radius, pixel) - distance(direction, frame.to_sun)) / pixel);
    let is_risen = direction.z > bare_horizon(frame.eye_height_m) * frame.exaggeration;
    // Far dimmer than the real disc, so that a setting sun keeps its colour and its edge stays smooth.
    return select(0.0, 12.0 * cover, is_risen) * sunlight(altitude_km_of(frame.eye_height_m), direction.z);
}
