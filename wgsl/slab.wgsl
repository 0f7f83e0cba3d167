// The outline of a *slab*, which is a part of the terrain that is cut out and stands on a floor. The tiles
// are not cut. Instead, a ray is traced only over its *spans*: the ranges of t in which it is within the
// outline.
//
// Points here are in cells from `frame.eye_anchor`.
//
// #import frame: frame
// #import patch: FAR
// #export Span, next_span, has_spent_outline_steps, floor_occlusion_at

// Texels along a side of the floor's occlusion map.
const FLOOR_MAP_SIDE: i32 = 128;
const FLOOR_MAP_TEXELS = u32(FLOOR_MAP_SIDE * FLOOR_MAP_SIDE);
// A ray pauses after visiting this many nodes of the edge tree, which is well short of Mesa's limit on loops.
const MAX_OUTLINE_STEPS = 16384u;

// First the floor's occlusion map, in which an element holds 2 x 2 texels. Then the nodes of the outline's
// `EdgeTree`, each of which is a box or an edge, in cells from the slab's first corner. Last, each edge's
// normals at its two ends.
//
// It is a texture, because Mesa reads a storage buffer one lane at a time.
@group(0) @binding(13) var slab: texture_2d<u32>;
const SLAB_ROW = 2048u;

var<private> outline_steps: u32;

struct Span {
    // The span is empty if `exit` is not after `entry`.
    entry: f32,
    exit: f32,
    is_last: bool,
    // The wall's normal at the entry, on the grid. It is zero if the ray was inside already.
    outward: vec2f,
}

// Where a ray crosses the outline's edges, after some t.
struct OutlineCrossings {
    // The winding number at that t, which is 0 outside.
    winding: i32,
    count: i32,
    // The two nearest crossings. The first changes the winding number by `change`, and is at this `share` of
    // the way along the edge that is this `node`.
    first: f32,
    second: f32,
    change: i32,
    node: u32,
    share: f32,
}

fn slab_element(element: u32) -> vec4f {
    return bitcast<vec4f>(textureLoad(slab, vec2(element % SLAB_ROW, element / SLAB_ROW), 0));
}

fn has_spent_outline_steps() -> bool {
    return outline_steps > MAX_OUTLINE_STEPS;
}

// The first span of a ray within `t_range`. It may be empty, and it may end at an edge between two polygons
// that touch or overlap. Either way, the next span is the one after its exit.
fn next_span(start: vec2f, velocity: vec2f, t_range: vec2f) -> Span {
    // A vertical ray is given a slight drift, so that it needs no case of its own.
    const MIN_SPEED = 1e-12;
    let origin = start - frame.slab_corner;
    let speed = max(length(velocity), MIN_SPEED);
    let aimed = select(vec2(1.0, 0.0), velocity / speed, speed > MIN_SPEED);
    let direction = select(aimed, vec2(1e-9), abs(aimed) < vec2(1e-9));

    let to_first = -origin / (direction * speed);
    let to_last = (frame.slab_size - origin) / (direction * speed);
    let entries = min(to_first, to_last);
    let exits = max(to_first, to_last);
    let entry = max(entries.x, entries.y);
    let exit = min(min(exits.x, exits.y), t_range.y);
    let outward = select(vec2(0.0), -sign(direction), (entries >= entries.yx) & vec2(entry >= t_range.x));
    var span = Span(max(entry, t_range.x), exit, true, outward);
    if frame.slab_edges > 0u && span.entry < exit {
        let crossings = cross_outline(origin, direction, speed, span.entry);
        var crossings_left = crossings.count - 1;
        span.exit = crossings.first;
        if crossings.winding == 0 {
            let normals = slab_element(FLOOR_MAP_TEXELS + frame.slab_edges + crossings.node);
            span.entry = crossings.first;
            span.exit = select(crossings.second, crossings.first, crossings.change == 0);
            span.outward = f32(crossings.change) * mix(normals.xy, normals.zw, crossings.share);
            crossings_left -= 1;
        }
        span.is_last = crossings_left <= 0 || span.exit >= exit;
        span.exit = min(span.exit, exit);
    }
    return span;
}

// Visits every edge that the ray crosses after `from_t`. Counting them all tells whether it starts inside,
// even where rounding has swapped two crossings at a corner.
fn cross_outline(origin: vec2f, direction: vec2f, speed: f32, from_t: f32) -> OutlineCrossings {
    let margin = 1e-6 * (length(origin) + frame.slab_size.x + frame.slab_size.y);
    var found = OutlineCrossings(0, 0, FAR, FAR, 0, 0u, 0.0);
    var node = 1u;
    loop {
        let ends = slab_element(FLOOR_MAP_TEXELS + node) - origin.xyxy;
        // How far each end is along the ray, and how far to its side.
        let along = direction.x * ends.xz + direction.y * ends.yw;
        let aside = direction.x * ends.yw - direction.y * ends.xz;
        let extent = ends.zw - ends.xy;
        let is_edge = node >= frame.slab_edges;
        let enters_box = !is_edge
            & (abs(aside.x + aside.y) <= dot(abs(direction.yx), extent) + margin)
            & (along.x + along.y + dot(abs(direction), extent) + margin >= 2.0 * from_t * speed);

        let change = i32(aside.y > 0.0) - i32(aside.x > 0.0);
        let share = aside.x / select(aside.x - aside.y, 1.0, change == 0);
        let t = mix(along.x, along.y, share) / speed;
        if is_edge && change != 0 && t > from_t {
            found.winding += change;
            found.count += 1;
            if t < found.first {
                found = OutlineCrossings(found.winding, found.count, t, found.first, change, node, share);
            } else if t == found.first {
                found.change += change;
            } else {
                found.second = min(found.second, t);
            }
        }
        // Go on to the first child, or else to the next sibling of this node or of its nearest ancestor.
        node = select((node + 1u) >> countTrailingZeros(node + 1u), 2u * node, enters_box);
        outline_steps += 1u;
        if node == 1u { break; }
    }
    return found;
}

// The share of the sky that the slab hides from a point on the floor.
fn floor_occlusion_at(point: vec2f) -> f32 {
    let within = 0.5 + (point - frame.slab_corner - 0.5 * frame.slab_size) / frame.floor_map_size;
    let texel = saturate(within) * f32(FLOOR_MAP_SIDE - 1);
    let corners = slab_element(u32(i32(texel.y) * FLOOR_MAP_SIDE + i32(texel.x)));
    let rows = mix(corners.xz, corners.yw, fract(texel.x));
    return mix(rows.x, rows.y, fract(texel.y));
}
