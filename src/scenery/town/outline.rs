//! Draws straight walls around a patch of samples. Its border is simplified (Douglas and Peucker 1973), a
//! line is fitted to each stretch, and lines that nearly follow the building's main axes are turned onto
//! them.

use std::collections::BTreeMap;
use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, I64Vec2};
use rustc_hash::FxHashSet;

use crate::shapes::Polygon;

/// How far the border may stray from a wall, in samples.
const TOLERANCE: f64 = 1.25;
/// A wall is turned onto a main axis if that moves its ends by less than this many samples.
const MAX_SNAP: f64 = 1.3;
/// Parallel walls that are nearer than this many samples become one.
const MIN_OFFSET: f64 = 1.1;
/// Smaller outlines and courtyards are left out.
const MIN_AREA_M2: f64 = 12.0;

/// A straight stretch of the border, in metres.
#[derive(Clone, Copy)]
struct WallLine {
    middle: DVec2,
    /// A unit vector.
    along: DVec2,
    length: f64,
    /// Where the stretch ends and the next begins.
    end: DVec2,
}

/// The polygons around `samples`, in the same coordinates. `cell_m` is their spacing.
pub(super) fn straight_outlines(samples: &[I64Vec2], cell_m: DVec2) -> Vec<Polygon> {
    let cell = cell_m.max_element();
    let to_metres = |ring: Vec<DVec2>| Vec::from_iter(ring.into_iter().map(|point| point * cell_m));
    let rings = borders(samples).into_iter().map(to_metres);
    let rings: Vec<_> = rings.filter(|ring| Polygon::signed_area(ring).abs() >= MIN_AREA_M2).collect();
    let walls: Vec<_> = rings.iter().map(|ring| walls_along(ring, TOLERANCE * cell)).collect();
    // Angles are multiplied by four, so that walls at right angles agree.
    let votes = walls
        .iter()
        .flatten()
        .map(|wall| DVec2::from_angle(4.0 * wall.along.to_angle()) * wall.length.powi(2));
    let axis_rad = votes.sum::<DVec2>().to_angle() / 4.0;

    let (mut outers, mut holes) = (Vec::new(), Vec::new());
    for (ring, walls) in rings.iter().zip(walls) {
        let corners: Vec<_> =
            corners_of(&squared(walls, axis_rad, cell), cell).into_iter().map(|at| at / cell_m).collect();
        let kind = if Polygon::signed_area(ring) > 0.0 { &mut outers } else { &mut holes };
        kind.extend((corners.len() >= 3).then_some(corners));
    }
    let with_holes = |outer| {
        let outer = Polygon::new(vec![outer]);
        let inside = holes.iter().filter(|hole| outer.contains(hole[0])).cloned();
        Polygon::new(outer.rings.iter().cloned().chain(inside).collect())
    };
    outers.into_iter().map(with_holes).collect()
}

/// The rings of points midway between the samples and their missing neighbours. An outer ring turns from +X
/// toward +Y, and a hole the other way.
fn borders(samples: &[I64Vec2]) -> Vec<Vec<DVec2>> {
    let is_inside: FxHashSet<_> = samples.iter().copied().collect();
    // Each edge of a sample's square is keyed by its first corner and its direction, in half samples.
    let mut edges = BTreeMap::new();
    for &sample in samples {
        for outward in [I64Vec2::X, I64Vec2::Y, I64Vec2::NEG_X, I64Vec2::NEG_Y] {
            if !is_inside.contains(&(sample + outward)) {
                let (middle, along) = (2 * sample + outward, outward.perp());
                edges.insert(((middle - along).to_array(), along.to_array()), (middle, along));
            }
        }
    }
    let mut rings = Vec::new();
    while let Some((_, first)) = edges.pop_first() {
        let next = |&(middle, along): &(I64Vec2, I64Vec2)| {
            let turns = [along.perp(), along, -along.perp()];
            turns.into_iter().find_map(|turn| edges.remove(&((middle + along).to_array(), turn.to_array())))
        };
        rings.push(
            std::iter::successors(Some(first), next).map(|(middle, _)| middle.as_dvec2() / 2.0).collect(),
        );
    }
    rings
}

/// Splits a ring until each stretch is straight to within `tolerance`, and fits a wall to each.
fn walls_along(ring: &[DVec2], tolerance: f64) -> Vec<WallLine> {
    let farthest = |from: DVec2| {
        (0..ring.len()).max_by(|&a, &b| ring[a].distance(from).total_cmp(&ring[b].distance(from)))
    };
    // The point that is farthest from any other is a corner.
    let first = farthest(ring[0]).unwrap_or(0);
    let opposite = (farthest(ring[first]).unwrap_or(0) + ring.len() - first) % ring.len();
    let points: Vec<_> = ring.iter().copied().cycle().skip(first).take(ring.len() + 1).collect();

    let (mut walls, mut pending) = (Vec::new(), vec![&points[opposite..], &points[..=opposite]]);
    while let Some(stretch) = pending.pop() {
        let (start, end) = (stretch[0], stretch[stretch.len() - 1]);
        let (along, length) = (end - start).normalize_and_length();
        let distances = stretch.iter().map(|&point| along.perp_dot(point - start).abs()).enumerate();
        match distances.max_by(|a, b| a.1.total_cmp(&b.1)) {
            Some((at, distance)) if distance > tolerance => pending.extend([&stretch[at..], &stretch[..=at]]),
            _ => {
                let middle = stretch.iter().sum::<DVec2>() / stretch.len() as f64;
                // The principal axis, from the mean of the doubled angles.
                let doubled: DVec2 =
                    stretch.iter().map(|&point| (point - middle).rotate(point - middle)).sum();
                let axis = DVec2::from_angle(doubled.to_angle() / 2.0);
                walls.push(WallLine { middle, along: axis * axis.dot(along).signum(), length, end });
            }
        }
    }
    walls
}

/// Turns walls onto the main axes, and merges those that then lie on one line.
fn squared(walls: Vec<WallLine>, axis_rad: f64, cell: f64) -> Vec<WallLine> {
    let merge = |a: WallLine, b: WallLine| {
        let is_in_line =
            a.along.dot(b.along) > 0.999 && a.along.perp_dot(b.middle - a.middle).abs() < MIN_OFFSET * cell;
        let length = a.length + b.length;
        is_in_line.then(|| WallLine { middle: a.middle.lerp(b.middle, b.length / length), length, ..b })
    };
    let mut merged = Vec::<WallLine>::new();
    for mut wall in walls {
        let axis = DVec2::from_angle(
            axis_rad + ((wall.along.to_angle() - axis_rad) / FRAC_PI_2).round() * FRAC_PI_2,
        );
        if axis.perp_dot(wall.along).abs() * wall.length / 2.0 < MAX_SNAP * cell {
            wall.along = axis;
        }
        match merged.last_mut().and_then(|last| Some((merge(*last, wall)?, last))) {
            Some((both, last)) => *last = both,
            None => merged.push(wall),
        }
    }
    if let [first, _, _, .., last] = &mut merged[..]
        && let Some(both) = merge(*last, *first)
    {
        *first = both;
        merged.pop();
    }
    merged
}

/// Where each wall meets the next. Walls that would meet far away are joined by a short one instead.
fn corners_of(walls: &[WallLine], cell: f64) -> Vec<DVec2> {
    let mut corners = Vec::new();
    for (a, b) in walls.iter().zip(walls.iter().cycle().skip(1)) {
        let meeting =
            a.middle + a.along * (b.middle - a.middle).perp_dot(b.along) / a.along.perp_dot(b.along);
        if meeting.distance(a.end) < 3.0 * cell {
            corners.push(meeting);
        } else {
            corners.extend([a, b].map(|wall| wall.middle + wall.along * wall.along.dot(a.end - wall.middle)));
        }
    }
    corners
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Rect;

    #[test]
    fn a_rectangle_at_any_angle_gets_four_square_corners() {
        for degrees in (0..90).step_by(7) {
            let (turn, half) = (DVec2::from_angle(f64::from(degrees).to_radians()), DVec2::new(11.3, 5.6));
            let is_inside = |at: &I64Vec2| turn.rotate(at.as_dvec2() - 0.3).abs().cmplt(half).all();
            let samples: Vec<_> = Rect::square(I64Vec2::splat(-20), 40).points().filter(is_inside).collect();
            let outlines = straight_outlines(&samples, DVec2::ONE);
            let [Polygon { rings }] = &outlines[..] else { panic!("{degrees}: {outlines:?}") };
            assert_eq!(rings.concat().len(), 4, "{degrees}: {rings:?}");
            for &corner in &rings[0] {
                assert!(turn.rotate(corner - 0.3).abs().distance(half) < 0.9, "{degrees}: {rings:?}");
            }
        }
    }
}
