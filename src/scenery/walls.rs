//! Rasterises a building's footprint: finds the cells that it covers, and the wall that cuts each cell on its
//! edge.

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashMap;

use crate::pyramid::{WALL_REACH, Wall};
use crate::shapes::Polygon;
use crate::source::Rect;

/// A cell within this many cells of an edge is shaded with that edge's normal, if the cell's side is visible.
const EDGE_REACH: f64 = 1.5;

/// The footprint edge chosen for a cell. An edge that cuts the cell is preferred, and otherwise the nearest.
#[derive(Clone, Copy)]
struct NearestEdge {
    outward: DVec2,
    /// The signed distance from the edge's line to the cell's centre, which is positive outside.
    outside: f64,
    cuts: bool,
    distance: f64,
}

/// Calls `visit` with each covered cell's index, any wall near it, and whether its centre is inside. Cell
/// centres are at whole numbers. A cell has only one wall, so a corner may be off by a cell.
pub(super) fn rasterize(footprint: &Polygon, cells: Rect, mut visit: impl FnMut(usize, Option<Wall>, bool)) {
    let mut nearest = FxHashMap::<usize, NearestEdge>::default();
    for [from, to] in footprint.edges() {
        let (along, length) = (to - from).normalize_and_length();
        let outward = -along.perp();
        for cell in cells_near([from, to], cells) {
            let from_start = cell.as_dvec2() - from;
            let (outside, ahead) = (from_start.dot(outward), from_start.dot(along));
            let distance = DVec2::new(outside, ahead - ahead.clamp(0.0, length)).length();
            let is_beside =
                (from.min(to).cmplt(cell.as_dvec2() + 0.5) & from.max(to).cmpgt(cell.as_dvec2() - 0.5)).all();
            let own = NearestEdge {
                outward,
                outside,
                distance,
                cuts: is_beside && outside.abs() < outward.abs().element_sum() / 2.0,
            };
            let known = nearest.entry(cells.index(cell)).or_insert(own);
            if if own.cuts && known.cuts {
                own.outside > known.outside
            } else {
                (own.cuts, -own.distance) > (known.cuts, -known.distance)
            } {
                *known = own;
            }
        }
    }
    let wall_of = |edge: Option<NearestEdge>| {
        edge.map(|edge| Wall {
            outward: edge.outward.as_vec2(),
            offset: if edge.cuts { -edge.outside as f32 } else { WALL_REACH },
        })
    };
    footprint.fill(cells, |run| run.for_each(|index| visit(index, wall_of(nearest.remove(&index)), true)));
    nearest
        .into_iter()
        .filter(|(_, edge)| edge.cuts)
        .for_each(|(index, edge)| visit(index, wall_of(Some(edge)), false));
}

fn cells_near([from, to]: [DVec2; 2], cells: Rect) -> impl Iterator<Item = I64Vec2> {
    let within = move |low: f64, high: f64, axis: usize| {
        ((low - EDGE_REACH).ceil() as i64).max(cells.first[axis])
            ..((high + EDGE_REACH).ceil() as i64).min(cells.end[axis])
    };
    within(from.y.min(to.y), from.y.max(to.y), 1).flat_map(move |row| {
        let [a, b] = match to.y - from.y {
            0.0 => [from.x, to.x],
            rise => [-EDGE_REACH, EDGE_REACH].map(|aside| {
                from.x + (to.x - from.x) * ((row as f64 + aside - from.y) / rise).clamp(0.0, 1.0)
            }),
        };
        within(a.min(b), a.max(b), 0).map(move |column| I64Vec2::new(column, row))
    })
}
