// The ray from the camera through one sample of a pixel.

override PROJECTION = 0u;
const PINHOLE = 0u;
const PANORAMA = 1u;
const PARALLEL = 2u;
// Parallel, and straight down.
const MAP = 3u;

struct Sight {
    // A unit vector in (east, north, up).
    direction: vec3f,
    // Its start, in cells from the eye's anchor, and the cells that it runs in a metre.
    offset: vec2f,
    velocity: vec2f,
    // At t it is at height_m + slope * t + bend * t * t, in the terrain's own heights.
    height_m: f32,
    slope: f32,
    bend: f32,
}

fn sight_through(pixel: vec2u) -> Sight {
    let from_centre = vec2f(pixel + vec2(0u, job.first_row)) - 0.5 * vec2f(frame.size) + job.jitter;
    var sight = Sight(frame.forward, frame.eye_offset, vec2(0.0), frame.eye_height_m, 0.0, 0.0);
    if PROJECTION == PINHOLE {
        sight.direction = normalize(frame.forward + frame.right * from_centre.x + frame.down * from_centre.y);
    } else if PROJECTION == PANORAMA {
        let turn = from_centre.x * frame.pixel_rad;
        let elevation = clamp(frame.pitch - from_centre.y * frame.pixel_rad, -1.5707, 1.5707);
        let bearing = frame.forward.xy * cos(turn) + vec2(frame.forward.y, -frame.forward.x) * sin(turn);
        sight.direction = normalize(vec3(bearing * cos(elevation), sin(elevation)));
    } else {
        sight.offset += frame.pixel_basis.xy * from_centre.x + frame.pixel_basis.zw * from_centre.y;
        sight.height_m += frame.down.z * from_centre.y / frame.exaggeration;
    }
    if PROJECTION == MAP {
        // A map reaches to the edges of the outermost cells, where the surface ends at their centres.
        let inside = clamp(sight.offset, vec2f(-frame.eye_anchor), vec2f(frame.extent - frame.eye_anchor));
        sight.offset = select(sight.offset, inside, abs(inside - sight.offset) < vec2(0.51));
    }
    sight.velocity = frame.eye_basis.xy * sight.direction.x + frame.eye_basis.zw * sight.direction.y;
    sight.slope = sight.direction.z / frame.exaggeration;
    if PROJECTION < PARALLEL { sight.bend = frame.bend * dot(sight.direction.xy, sight.direction.xy); }
    return sight;
}

fn height_along(sight: Sight, t: f32) -> f32 {
    return sight.height_m + t * (sight.slope + t * sight.bend);
}

// FAR if it never comes down to that height.
fn distance_down_to(sight: Sight, height_m: f32) -> f32 {
    return select(FAR, first_crossing(height_m - sight.height_m, -sight.slope, -sight.bend), sight.height_m > height_m);
}

fn pixel_width_m(t: f32) -> f32 {
    return frame.pixel_m + frame.pixel_rad * t;
}

fn is_wet(path: Path) -> bool {
    return HAS_WATER && path.distance_m < 0.0;
}
