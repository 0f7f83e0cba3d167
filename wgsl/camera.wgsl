// Generates the camera ray for one sample of a pixel.
//
// #import frame: frame
// #import job: job, pixel
// #import patch: FAR, first_root
// #export PROJECTION, PINHOLE, PARALLEL, TOP_VIEW, CameraRay, camera_ray, height_along, distance_down_to
// #export pixel_width_m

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
}

fn camera_ray() -> CameraRay {
    let from_centre = vec2f(pixel + vec2(0u, job.first_row)) - 0.5 * vec2f(frame.size) + job.jitter;
    var camera = CameraRay(frame.forward, frame.eye_offset, vec2(0.0), frame.eye_height_m, 0.0, 0.0);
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
