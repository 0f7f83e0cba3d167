// The state of a horizon ray, and the rules by which it chooses tiles and is raised over patches. Here t is
// the horizontal distance in metres from the ray's origin.
//
// #import frame: HAS_WATER, HAS_OBJECTS, IS_OF_BLOCKS, IS_SLAB, frame
// #import patch: FAR, PatchProfile, max_sight_slope
// #import prism: PrismProfile
// #import quadtree: LEAF, NO_SURFACE
// #import ray: ray
// #import storage: node_at
// #export NEAR_CELLS, Receiver, LodSeam, receiver, seam, starts_off_ground, stop_slope, foliage_gap_slope
// #export error_per_m, horizon_distance_m, caster_children, begin_horizon_segment, raise_over_patch

// The radius of a ray's *near field*, in cells of the tile that it starts on. Within it, the ray uses no tile
// that is coarser than that one.
const NEAR_CELLS: f32 = 32.0;
// The largest cell of objects that a ray accepts, per metre of distance. Such a cell is about as wide as the
// sun, which is fine enough because coarse objects keep their heights.
const CASTER_CELL_PER_M: f32 = 1.0 / 128.0;

// If true, a horizon formed by bare ground gets a negative distance, so that the host can tell it from one
// formed by an object.
override SEEKS_OBJECTS = false;

// The point that a horizon ray starts from, and the detail that the ray needs.
struct Receiver {
    // The height of the ray's origin is base_m + rise_m, split as in `PatchProfile`.
    base_m: f32,
    // This grows whenever the ray is lifted over a crack between levels.
    rise_m: f32,
    // The origin's height above its patch.
    origin_offset_m: f32,
    level: i32,
    // Up to this distance, the ray uses tiles of `level` or finer.
    near_field_m: f32,
    // The next three are as in `Node`.
    max_caster_error_m: f32,
    max_caster_cell_m: f32,
    max_caster_height_m: f32,
    // A ray that starts on a prism ignores prisms nearer than this. Prisms approximate a slope by steps,
    // which would otherwise shadow each other.
    prism_bias_m: f32,
}

// The ray's entry into its latest tile. Neighbouring tiles of different levels do not meet exactly, and the
// crack between them must not cast a shadow.
struct LodSeam {
    // The level and the error of that tile.
    level: i32,
    error_m: f32,
    // Where the ray entered the tile.
    t: f32,
    // The largest step there that counts as a crack, not a cliff.
    max_crack_m: f32,
}

var<private> receiver: Receiver;
var<private> seam: LodSeam;
// Whether the ray starts on water, or on a slab's wall or floor.
var<private> starts_off_ground: bool;
// The ray stops once its slope reaches this. The caller sets this variable and the next two.
var<private> stop_slope: f32;
// The ray passes under foliage whose underside is seen at this slope or above.
var<private> foliage_gap_slope: f32;
// The largest error that the ray accepts in a tile, per metre of distance.
var<private> error_per_m: f32;
// The distance to whatever last raised the ray.
var<private> horizon_distance_m: f32;

fn lift_ray(by_m: f32) {
    receiver.rise_m += by_m;
    ray.height_m += by_m;
}

// The level-of-detail rule for horizon rays. Returns the node's first child, or LEAF if the node is fine
// enough at distance t.
fn caster_children(node_index: u32, level: i32, t: f32) -> u32 {
    let tolerance_m = max(receiver.max_caster_error_m, t * (error_per_m / frame.exaggeration));
    let error_m = node_at(node_index).error_m;
    var is_fine_enough = select(
        error_m <= tolerance_m,
        (level <= receiver.level) & (error_m < NO_SURFACE),
        t < receiver.near_field_m,
    );
    if HAS_OBJECTS {
        is_fine_enough &=
            node_at(node_index).object_cell_m <= max(receiver.max_caster_cell_m, t * CASTER_CELL_PER_M);
    }
    return select(node_at(node_index).children, LEAF, is_fine_enough);
}

// Records the seam at which the ray enters a tile. Returns the distance by which the level of detail must be
// chosen again, which is the end of the near field, or else FAR.
fn begin_horizon_segment(node_index: u32, level: i32, t: f32) -> f32 {
    var error_m = 0.0;
    if level > 0 { error_m = node_at(node_index).error_m; }
    seam = LodSeam(level, error_m, t, select(error_m + seam.error_m, 0.0, level == seam.level));
    return select(FAR, receiver.near_field_m, t < receiver.near_field_m);
}

// Raises the ray's slope until it clears a patch and its prism. Returns whether it has reached `stop_slope`.
// The ray crosses the patch from t = `entry` to `entry + length`.
fn raise_over_patch(profile: PatchProfile, prism: PrismProfile, entry: f32, length: f32) -> bool {
    // The patch's height above the ray's origin where the ray enters it, less the earth's curvature.
    var patch_height_m =
        (profile.base_m - receiver.base_m) + (profile.rise_m - receiver.rise_m) - ray.bend * entry * entry;
    // The first patch's height is known exactly, unless the ray starts off the ground or beside a block.
    let starts_off_patch = IS_OF_BLOCKS || ((HAS_WATER || IS_SLAB) && starts_off_ground);
    let first_height_m = select(-receiver.origin_offset_m, min(patch_height_m, 0.0), starts_off_patch);
    patch_height_m = select(patch_height_m, first_height_m, entry == 0.0);
    // A crack between levels is not a cliff, so the whole ray is lifted over it and keeps its slope.
    let crack_m =
        select(0.0, clamp(patch_height_m - ray.slope * entry, 0.0, seam.max_crack_m), entry <= seam.t);
    lift_ray(crack_m);

    let slope = profile.slope - 2.0 * ray.bend * entry;
    var sight_line =
        max_sight_slope(patch_height_m - crack_m, slope, profile.quadratic - ray.bend, entry, length);
    if SEEKS_OBJECTS { sight_line.y = -FAR; }
    if HAS_OBJECTS {
        let over_prism = prism_sight_slope(prism, patch_height_m - crack_m - profile.rise_m, entry);
        sight_line = select(sight_line, over_prism, over_prism.x > sight_line.x);
    }
    horizon_distance_m = select(horizon_distance_m, entry + sight_line.y, sight_line.x > ray.slope);
    ray.slope = max(ray.slope, sight_line.x);
    return ray.slope >= stop_slope;
}

// As `max_sight_slope`, for a prism whose profile's base is `base_m` above the ray's origin. Foliage that
// the ray does not pass under is treated as reaching down to the ground.
fn prism_sight_slope(prism: PrismProfile, base_m: f32, entry: f32) -> vec2f {
    let s = vec2(max(prism.s_range.x, receiver.prism_bias_m - entry), prism.s_range.y);
    let bases_m = base_m + prism.slope * s;
    let inverse_distance = 1.0 / max(entry + s, vec2(1e-4));
    let tops = (bases_m + prism.height_range_m.y) * inverse_distance;
    let bottoms = (bases_m + prism.height_range_m.x) * inverse_distance;
    let hides = s.x < s.y && min(bottoms.x, bottoms.y) < foliage_gap_slope;
    return vec2(select(-FAR, max(tops.x, tops.y), hides), select(s.y, s.x, tops.x > tops.y));
}
