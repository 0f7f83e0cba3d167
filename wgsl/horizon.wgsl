// Finds a horizon with one ray, which is raised over each patch that it meets, so that its final slope is
// the answer. It starts on the surface itself, with no bias. Here t is level metres from its start.

// For this many of its own cells, a ray keeps to the level that it starts on.
const NEAR_CELLS: f32 = 32.0;
// Objects' cells may be about as wide as the sun, since they keep their heights.
const GRAIN_PER_M: f32 = 1.0 / 128.0;
// A ray from a column starts this far over it, since roofs are rounded.
const CLEARANCE_M = 0.02;

// Then a horizon of bare ground has no distance, so that the host can tell it from an object's.
override SEEKS_OBJECTS = false;

struct Start {
    base_m: f32,
    // It grows as the ray is lifted onto steps.
    rise_m: f32,
    // How much of that is over the patch.
    over_m: f32,
    level: i32,
    near_m: f32,
    slack_m: f32,
    grain_m: f32,
    ceiling_m: f32,
    // Columns are steps, and must not shade their own slope. So from one, a ray passes others this near.
    blind_m: f32,
}

// The tile last entered, and how high a step at its edge may be owed to the change of level alone.
struct Seam {
    level: i32,
    error_m: f32,
    t: f32,
    step_m: f32,
}

// As `end_pass` takes them.
struct Outcome {
    is_finished: bool,
    is_paused: bool,
}

var<private> start: Start;
var<private> seam: Seam;
var<private> is_afloat: bool;
// A ray that is raised this far has found enough.
var<private> steep_enough: f32;
// Foliage hides nothing if its underside is seen at this slope or above.
var<private> open_under: f32;
// The error of a tile that will do, for each metre to it.
var<private> error_per_m: f32;
// The t of what last raised the ray.
var<private> horizon_m: f32;

// Traces the launched ray from `from_m` on, or takes it up where it paused.
fn seek_horizon(hit: Hit, launched: Branch, from_m: f32) -> Outcome {
    var first = launched;
    var span = vec2(from_m, min(span_over(frame.extent).y, reach_below(start.ceiling_m)));
    let cannot_start = CAN_PAUSE && !is_resuming && !is_wet(hit) && node_at(hit.node).slot == ABSENT;
    if CAN_PAUSE && is_resuming { span = resume(); }
    if is_resuming || from_m > 0.0 { first = root(); }
    if ray.slope >= steep_enough || cannot_start { span.y = 0.0; }

    let progress = walk(span, first, ENTRY_MIP);
    let is_finished = progress.outcome != PAUSED && !cannot_start;
    if !is_finished { request_tile(select(wanted, hit.node, cannot_start)); }
    if CAN_PAUSE && progress.outcome == PAUSED { pause(vec2(progress.place.t, span.y)); }
    return Outcome(is_finished, progress.outcome == PAUSED);
}

// Saves all that the ray knows, so that it goes on over `span` without the tile that it started from.
fn pause(span: vec2f) {
    store_pair(PAUSED_RAY, span);
    store_pair(PAUSED_RAY + 2u, vec2(start.base_m, start.rise_m));
    store_pair(PAUSED_RAY + 4u, vec2(ray.height_m, ray.slope));
    store_pair(PAUSED_RAY + 6u, vec2(f32(seam.level), seam.error_m));
}

// Returns the span that is left.
fn resume() -> vec2f {
    start.base_m = load_f32(PAUSED_RAY + 2u);
    start.rise_m = load_f32(PAUSED_RAY + 3u);
    ray.height_m = load_f32(PAUSED_RAY + 4u);
    ray.slope = load_f32(PAUSED_RAY + 5u);
    seam.level = i32(load_f32(PAUSED_RAY + 6u));
    seam.error_m = load_f32(PAUSED_RAY + 7u);
    return load_pair(PAUSED_RAY);
}

fn launch_from(hit: Hit, under: HitPatch, aimed: vec2f, least_slope: f32) -> Branch {
    let node = hit.node;
    let ground = profile_over(under.corners, fract(hit.at), vec2(0.0));
    let is_on_column = HAS_OBJECTS && hit.face != GROUND && hit.lift_m >= 0.0;
    let over_m = frame.above_m + hit.lift_m + select(0.0, CLEARANCE_M, is_on_column);
    let rise_m = ground.rise_m + over_m;
    let height_m = ground.base_m + rise_m;
    // From a block's side, it starts just outside the block.
    var at = hit.at;
    if IS_OF_BLOCKS && hit.face == SIDE {
        let outward = nearest_edge(at);
        at = select(at, floor(at) + 0.5 + 0.502 * outward, outward != vec2(0.0));
    }

    // Rounding must not take a ray along the last column or row off the terrain.
    let velocity = select(aimed, vec2(0.0), abs(aimed) < 1e-6 * abs(aimed.yx));
    let level = under.level;
    let scale = cell_size(level);
    let corner = under.corner;
    let cell_m = scale / length(velocity);
    start = Start(ground.base_m, rise_m, over_m, level, select(NEAR_CELLS * cell_m, 0.0, level <= 0), node_at(node).slack_m, 0.0, node_at(node).ceiling_m, 0.0);
    seam = Seam(level, 0.0, -1.0, 0.0);
    launch(false, corner, at * scale, velocity, height_m, max(least_slope, bare_horizon(height_m)), frame.bend);
    var starts_over_node = !IS_OF_BLOCKS || all(at == clamp(at, vec2(0.0), vec2(f32(TILE_CELLS))));
    if HAS_OBJECTS {
        start.grain_m = node_at(node).shading_grain_m;
        // A map's sample is on level 0, and the objects around it are finer.
        let is_too_coarse = node_at(node).grain_m > start.grain_m;
        start.blind_m = select(0.0, select(cell_m, 0.5 * start.grain_m, is_too_coarse), is_on_column && !IS_OF_BLOCKS);
        starts_over_node &= !is_too_coarse;
    }
    if starts_over_node { return branch_at(node, level, corner); }
    return root();
}

// From `offset` past `anchor`, where there may be no ground at all.
fn launch_from_water(anchor: vec2i, offset: vec2f, velocity: vec2f, least_slope: f32, pixel_m: f32) -> Branch {
    start = Start(frame.water_m, 0.0, 0.0, 0, 0.0, pixel_m / frame.exaggeration, 2.0 * pixel_m, frame.top_m, 0.0);
    seam = Seam(0, 0.0, -1.0, 0.0);
    is_afloat = true;
    launch(false, anchor, offset, velocity, frame.water_m, max(least_slope, 0.0), frame.bend);
    return root();
}

// How far the ray runs before it rises past `ceiling_m` for good.
fn reach_below(ceiling_m: f32) -> f32 {
    // The margin keeps the first patch in reach of a start that rounds to the very top.
    return min(first_crossing(min(ray.height_m - ceiling_m, 0.0) - 0.01, ray.slope, ray.bend), frame.shadow_reach_m);
}

fn lift(by_m: f32) {
    start.rise_m += by_m;
    ray.height_m += by_m;
}

// LEAF if the node is fine enough at t.
fn children_that_cast(branch: Branch, t: f32) -> u32 {
    let node = branch.node;
    let tolerance_m = max(start.slack_m, t * (error_per_m / frame.exaggeration));
    let error_m = node_at(node).error_m;
    var is_fine_enough = select(error_m <= tolerance_m, (branch.level <= start.level) & (error_m < HOLLOW), t < start.near_m);
    if HAS_OBJECTS { is_fine_enough &= node_at(node).grain_m <= max(start.grain_m, t * GRAIN_PER_M); }
    return select(node_at(node).children, LEAF, is_fine_enough);
}

// Returns when to choose a node anew, at the latest.
fn enter_tile(segment: Segment) -> f32 {
    let t = segment.entry;
    var error_m = 0.0;
    if segment.branch.level > 0 { error_m = node_at(segment.branch.node).error_m; }
    seam = Seam(segment.branch.level, error_m, t, select(error_m + seam.error_m, 0.0, segment.branch.level == seam.level));
    return select(FAR, start.near_m, t < start.near_m);
}

// Raises the ray over a patch, and returns whether it is then steep enough.
fn rises_past_patch(profile: Profile, column: Stretch, entry: f32, length: f32) -> bool {
    var above_m = (profile.base_m - start.base_m) + (profile.rise_m - start.rise_m) - ray.bend * entry * entry;
    above_m = select(above_m, select(-start.over_m, min(above_m, 0.0), IS_OF_BLOCKS || (HAS_WATER && is_afloat)), entry == 0.0);
    // A step between levels is no cliff. The whole ray is lifted onto it, keeping its slope.
    let step_m = select(0.0, clamp(above_m - ray.slope * entry, 0.0, seam.step_m), entry <= seam.t);
    lift(step_m);

    let slope = profile.slope - 2.0 * ray.bend * entry;
    var sight = steepest_sight(above_m - step_m, slope, profile.curve - ray.bend, entry, length);
    if SEEKS_OBJECTS { sight.y = -FAR; }
    if HAS_OBJECTS {
        let over_column = sight_over(column, above_m - step_m - profile.rise_m, entry);
        sight = select(sight, over_column, over_column.x > sight.x);
    }
    horizon_m = select(horizon_m, entry + sight.y, sight.x > ray.slope);
    ray.slope = max(ray.slope, sight.x);
    return ray.slope >= steep_enough;
}

// As `steepest_sight`, where the column's base is `base_m` over the start. Foliage that the ray does not
// pass under counts as reaching to the ground.
fn sight_over(column: Stretch, base_m: f32, entry: f32) -> vec2f {
    let s = vec2(max(column.span.x, start.blind_m - entry), column.span.y);
    let bases_m = base_m + column.slope * s;
    let nearness = 1.0 / max(entry + s, vec2(1e-4));
    let tops = (bases_m + column.ends_m.y) * nearness;
    let bottoms = (bases_m + column.ends_m.x) * nearness;
    let hides = s.x < s.y && min(bottoms.x, bottoms.y) < open_under;
    return vec2(select(-FAR, max(tops.x, tops.y), hides), select(s.y, s.x, tops.x > tops.y));
}
