// The light that reaches the eye along one sample's path, in linear radiance.

@group(0) @binding(16) var<uniform> daylight: Daylight;

struct Ground {
    height_m: f32,
    albedo: vec3f,
    normal: vec3f,
    // The cosine of the sun's angle from the normal.
    facing_sun: f32,
    visibility: f32,
    // Below 1, it is fainter than the haze alone makes it.
    presence: f32,
}

// Heights beyond these are a sea floor or a game's own units, and get the nearest earthly air.
fn altitude_km_of(height_m: f32) -> f32 {
    return clamp(0.001 * height_m, 0.0, 9.0);
}

fn exposure() -> f32 {
    // An exposure of 1 suits noon: it takes ground of middle grey to a little over middle grey.
    return frame.exposure * select(daylight.auto_exposure, 1.0, frame.exposure_is_fixed != 0u) * 1.7 * PI / SUN;
}

fn radiance_along(direction: vec3f, path: Path) -> vec3f {
    let level = length(direction.xy);
    let slope = direction.z / frame.exaggeration;
    let bend = frame.bend * level * level;

    // Beyond the data lies a featureless plain at the lowest height. It hides the foot of the solid's sides.
    var distance_m = first_crossing(frame.lowest_m - frame.eye_height_m, -slope, -bend);
    distance_m = select(FAR, distance_m, frame.eye_height_m > frame.lowest_m);
    let is_over_plain = distance_m >= FAR;
    var ground = plain_toward(direction);
    var sin_sun_elevation = frame.to_sun.z;
    if path.node < UNFINISHED {
        let surface = surface_at(path.node, path.at);
        let height_m = frame.eye_height_m + path.distance_m * (slope + path.distance_m * bend);
        let pixel_m = length(frame.down) * path.distance_m / frame.exaggeration;
        let is_side = surface.is_on_rim && surface.height_m - height_m > pixel_m;
        if !is_side {
            let normal = normal_of(surface.gradient);
            ground = Ground(surface.height_m, albedo_of(surface), normal, facing_sun(surface), path.visibility, 1.0);
            sin_sun_elevation = surface.to_sun.z;
            distance_m = path.distance_m;
        } else if path.distance_m < distance_m {
            ground = Ground(height_m, SIDE_ALBEDO, vec3(0.0), 0.0, 0.0, 1.0);
            distance_m = path.distance_m;
        }
    }

    let is_sky = distance_m >= FAR;
    // Toward the view distance, the ground gives way to the sky behind it.
    let fade = select(smoothstep(0.6, 1.0, distance_m / frame.view_distance_m), 1.0, is_sky);
    let cos_azimuth = dot(direction.xy, frame.sun_bearing) / max(level, 1e-6);
    let altitude_km = altitude_km_of(select(ground.height_m, frame.eye_height_m, is_sky));
    let sun = sunlight(altitude_km, select(sin_sun_elevation, direction.z, is_sky));
    let disc = select(0.0, fade * sun_disc(direction), is_over_plain);
    let behind = sky(cos_azimuth, min(direction.z, 0.0) + fade * max(direction.z, 0.0)) + sun * disc;
    if is_sky { return behind; }
    let presence = ground.presence * (1.0 - fade);
    return mix(behind, lit(ground, sun), presence * clearness(frame.eye_height_m, ground.height_m, distance_m));
}

// It fades toward the horizon by angle, so that a small terrain has as soft a backdrop as a large one.
fn plain_toward(direction: vec3f) -> Ground {
    let visibility = saturate(0.5 + frame.to_sun.z / max(2.0 * frame.sun_radius, 1e-6));
    let below_horizon = max(bare_horizon(frame.eye_height_m) * frame.exaggeration, -0.15) - direction.z;
    let presence = smoothstep(0.0, 0.09, below_horizon);
    return Ground(frame.lowest_m, plain_albedo(), vec3(0.0, 0.0, 1.0), frame.to_sun.z, visibility, presence);
}

// A patch's own shadow falls where its own slope turns from the sun. Fading out before that keeps
// the smoothed normal from ending in a hard, blocky edge.
fn facing_sun(surface: Surface) -> f32 {
    let of_patch = dot(normal_of(surface.patch_gradient), surface.to_sun);
    return min(dot(normal_of(surface.gradient), surface.to_sun), 4.0 * of_patch);
}

fn lit(ground: Ground, sun: vec3f) -> vec3f {
    // A disc that has partly risen over a slope lights it, though its centre has not.
    let from_sun = sun * ground.visibility * max(ground.facing_sun, 0.4 * frame.sun_radius);
    let sunward = dot(ground.normal.xy, frame.sun_bearing);
    let from_sky = daylight.ambient + daylight.toward_sun * sunward + daylight.toward_zenith * ground.normal.z;
    return ground.albedo / PI * (from_sun + max(from_sky, vec3(0.0)));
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
    return exp(-weight * (RAYLEIGH_PER_KM * air_km.x + air.haze * AEROSOL_PER_KM * air_km.y));
}

// The disc's radiance for each unit of its irradiance. It is far below the real one, so that a
// setting sun keeps its colour and its edge stays smooth.
fn sun_disc(direction: vec3f) -> f32 {
    let pixel = length(frame.down);
    return 12.0 * saturate(0.5 + (max(frame.sun_radius, pixel) - distance(direction, frame.to_sun)) / pixel);
}
