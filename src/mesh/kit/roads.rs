//! Lays roads onto the cells of a block world, so that a kit's pieces can join them up.
//!
//! Roads bend and meet only on *nodes*, which are the cells whose column and row are both even. The cell
//! between two nodes is always straight, so it can be a ramp.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashMap;

use crate::Result;
use crate::geo::cell_of;
use crate::monitor::checkpoint;
use crate::source::Rect;

/// The steps to a cell's four neighbours. Each is a quarter turn from the last.
pub(super) const STEPS: [I64Vec2; 4] = [I64Vec2::X, I64Vec2::Y, I64Vec2::NEG_X, I64Vec2::NEG_Y];

#[derive(Clone, Copy)]
pub(super) struct RoadCell {
    /// The height in blocks, which is lower than the ground's where the road is cut into it.
    pub level: i32,
    /// Whether the road goes on along each of `STEPS`.
    pub exits: [bool; 4],
}

/// Calls `visit` with each pair of neighbouring cells along a line, as far as they are near `cells`.
/// Neighbours share a side.
pub(super) fn walk([from, to]: [DVec2; 2], cells: Rect, mut visit: impl FnMut(I64Vec2, I64Vec2)) {
    let (along, (min, max)) = (to - from, cells.grown(2).area());
    let crossings = [min, max].map(|corner| (corner - from) / along);
    let entry = crossings[0].min(crossings[1]).max_element().max(0.0);
    let exit = crossings[0].max(crossings[1]).min_element().min(1.0);
    if entry > exit {
        return;
    }
    let (mut cell, last) = (cell_of(from.lerp(to, entry)), cell_of(from.lerp(to, exit)));
    while cell != last {
        let ahead = (last - cell).signum();
        let off_line = |step: I64Vec2| along.perp_dot((cell + step).as_dvec2() + 0.5 - from).abs();
        let (across, down) = (ahead.with_y(0), ahead.with_x(0));
        let is_across = ahead.y == 0 || (ahead.x != 0 && off_line(across) <= off_line(down));
        let next = cell + if is_across { across } else { down };
        visit(cell, next);
        cell = next;
    }
}

/// The road cells along `lines`, within `cells`. `level_at` gives the ground's level, or `None` in a hole.
pub(super) fn lay_roads(
    lines: impl Iterator<Item = [DVec2; 2]>,
    cells: Rect,
    level_at: impl Fn(I64Vec2) -> Result<Option<i32>>,
) -> Result<FxHashMap<I64Vec2, RoadCell>> {
    let mut links = Vec::new();
    let nodes = Rect { first: cells.first >> 1, end: (cells.end >> 1) + I64Vec2::ONE };
    for line in lines {
        checkpoint()?;
        walk(line.map(|point| (point + 0.5) / 2.0), nodes, |from, to| links.push([2 * from, 2 * to]));
    }
    let mut roads = FxHashMap::<I64Vec2, RoadCell>::default();
    for [from, to] in links {
        let path = [from, (from + to) / 2, to];
        let [Some(first), Some(middle), Some(last)] =
            [level_at(path[0])?, level_at(path[1])?, level_at(path[2])?]
        else {
            continue;
        };
        for (cell, level) in path.into_iter().zip([first, middle, last]) {
            let road = roads.entry(cell).or_insert(RoadCell { level, exits: [false; 4] });
            road.exits.iter_mut().zip(STEPS).for_each(|(exit, step)| *exit |= path.contains(&(cell + step)));
        }
    }
    cut_steep_roads(&mut roads);
    Ok(roads)
}

/// Lowers nodes until none is more than a block above the next. The cell between two takes the lower's level.
fn cut_steep_roads(roads: &mut FxHashMap<I64Vec2, RoadCell>) {
    let nodes = roads.iter().filter(|(cell, _)| (*cell & 1) == I64Vec2::ZERO);
    let mut pending: BinaryHeap<_> =
        nodes.map(|(cell, road)| Reverse((road.level, cell.to_array()))).collect();
    while let Some(Reverse((level, node))) = pending.pop() {
        let node = I64Vec2::from(node);
        let road = roads[&node];
        for (step, _) in
            STEPS.into_iter().zip(road.exits).filter(|&(_, is_exit)| is_exit && road.level == level)
        {
            let beyond = roads[&(node + 2 * step)].level;
            roads.entry(node + step).and_modify(|between| between.level = level.min(beyond));
            if beyond > level + 1 {
                roads.entry(node + 2 * step).and_modify(|next| next.level = level + 1);
                pending.push(Reverse((level + 1, (node + 2 * step).to_array())));
            }
        }
    }
}
