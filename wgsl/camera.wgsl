// Generates the camera ray for one sample of a pixel.
//
// #import frame: frame
// #import job: job, pixel, is_reflection, pixel_noise
// #import patch: FAR, first_root
// #export PROJECTION, PINHOLE, PARALLEL, TOP_VIEW, CameraRay, camera_ray, camera_ray_through, height_along
// #export distance_down_to, pixel_width_m

// One of the four constants below.
override PROJECTION = 0u;
const PINHOLE = 0u;
const PANORAMA = 1u;
const PARALLEL = 2u;
// A parallel projection that looks straight down.
const TOP_VIEW = 3u;

struct CameraRay {
    // A unit vector in (east, north, up).
    direction: vec3f,
    // The ray's origin in cells from `frame.eye_anchor`, and its motion over the grid in cells per metre.
    offset: vec2f,
    velocity: vec2f,
    // The ray's height at distance t is height_m + slope * t + bend * t * t, without exaggeration.
    height_m: f32,
    slope: f32,
    bend: f32,
    // The t at which the ray starts. It is 0 unless the ray is a reflection.
    start_m: f32,
}

// The ray that this dispatch works on for this invocation's pixel.
fn camera_ray() -> CameraRay {
    let camera = camera_ray_through(vec2f(pixel + vec2(0u, job.first_row)) + job.jitter);
    if is_reflection() { return reflected_by_water(camera); }
    return camera;
}

// `position` is in pixels from the picture's top left corner.
fn camera_ray_through(position: vec2f) -> CameraRay {
    let from_centre = position - 0.5 * vec2f(frame.size);
    var camera = CameraRay(frame.forward, frame.eye_offset, vec2(0.0), frame.eye_height_m, 0.0, 0.0, 0.0);
    if PROJECTION == PINHOLE {
        camera.direction =
            normalize(frame.forward + frame.right * from_centre.x + frame.down * from_centre.y);
    } else if PROJECTION == PANORAMA {
        let turn = from_centre.x * frame.pixel_rad;
        let elevation = clamp(frame.pitch - from_centre.y * frame.pixel_rad, -1.5707, 1.5707);
        let bearing = frame.forward.xy * cos(turn) + vec2(frame.forward.y, -frame.forward.x) * sin(turn);
        camera.direction = normalize(vec3(bearing * cos(elevation), sin(elevation)));
    } else {
        camera.offset += frame.pixel_basis.xy * from_centre.x + frame.pixel_basis.zw * from_centre.y;
        camera.height_m += frame.down.z * from_centre.y / frame.exaggeration;
    }
    if PROJECTION == TOP_VIEW {
        // A top view extends half a cell past the outermost samples, where the surface ends.
        // Rays in that margin are moved onto the surface.
        let inside = clamp(camera.offset, vec2f(-frame.eye_anchor), vec2f(frame.extent - frame.eye_anchor));
        camera.offset = select(camera.offset, inside, abs(inside - camera.offset) < vec2(0.51));
    }
    camera.velocity = frame.eye_basis.xy * camera.direction.x + frame.eye_basis.zw * camera.direction.y;
    camera.slope = camera.direction.z / frame.exaggeration;
    if PROJECTION < PARALLEL { camera.bend = frame.bend * dot(camera.direction.xy, camera.direction.xy); }
    return camera;
}

// A level mirror changes only a ray's height, so the reflection keeps the camera ray's track over the grid
// and its t. Ripples tilt it up or down. Their sideways effect is left out, because it vanishes at the
// grazing angles at which water reflects much.
fn reflected_by_water(camera: CameraRay) -> CameraRay {
    let t = min(distance_down_to(camera, frame.water_m), 1e7);
    let rise = -(camera.slope + 2.0 * t * camera.bend) * frame.exaggeration;
    let tilted = max(rise + ripple_tilt(), 0.25 * rise);
    let slope = tilted / frame.exaggeration;
    // A DEM often shows a lake as ground at exactly the water's level, and the ray must not hit that.
    let from_m = frame.water_m + 0.01 + 2e-6 * t;

    var reflected = camera;
    reflected.direction = normalize(vec3(camera.direction.xy, tilted));
    reflected.height_m = from_m - t * (slope - t * camera.bend);
    reflected.slope = slope - 2.0 * t * camera.bend;
    reflected.start_m = t;
    return reflected;
}

// This sample's tilt, from a triangular distribution. A single sample is not tilted, as it would be all
// noise.
fn ripple_tilt() -> f32 {
    let quantile = 2.0 * fract(job.sample_phase + pixel_noise()) - 1.0;
    let tilt = sqrt(6.0) * frame.ripple_rad * sign(quantile) * (1.0 - sqrt(1.0 - abs(quantile)));
    return select(tilt, 0.0, job.sample_count == 1u);
}

fn height_along(camera: CameraRay, t: f32) -> f32 {
    return camera.height_m + t * (camera.slope + t * camera.bend);
}

// The distance at which the ray descends to a height, or FAR if it never does.
fn distance_down_to(camera: CameraRay, height_m: f32) -> f32 {
    return select(
        FAR, first_root(height_m - camera.height_m, -camera.slope, -camera.bend), camera.height_m > height_m,
    );
}

fn pixel_width_m(t: f32) -> f32 {
    return frame.pixel_m + frame.pixel_rad * t;
}
