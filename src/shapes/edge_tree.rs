//! A bounding volume hierarchy over the edges of polygons. It finds the edges that a line crosses, both here
//! and in `slab.wgsl`.

use glam::DVec2;

use super::Polygon;
use crate::geo::area_around;

/// Where an outline turns by less than this, it is taken for a curve, and its normals are smoothed.
const MAX_SMOOTH_TURN_DEG: f64 = 12.0;

/// A complete binary tree in an array. Node 1 is the root, and the children of node n are 2n and 2n + 1. The
/// second half of the array holds the edges, and the first half the corners of the boxes around them.
pub(crate) struct EdgeTree {
    pub nodes: Vec<[DVec2; 2]>,
    /// For each edge, the unit normals at its ends, turned a right angle from +X toward +Y of its direction.
    pub normals: Vec<[DVec2; 2]>,
}

#[derive(Clone, Copy, Default)]
struct OutlineEdge {
    ends: [DVec2; 2],
    normals: [DVec2; 2],
}

impl EdgeTree {
    /// The polygons must be `oriented`.
    pub fn new(polygons: &[Polygon]) -> Self {
        let mut edges = Vec::from_iter(
            polygons.iter().flat_map(|polygon| &polygon.rings).flat_map(|ring| edges_of(ring)),
        );
        // The padding has no length, so no line crosses it.
        let (count, padding) =
            (edges.len().next_power_of_two(), [edges.first().map_or(DVec2::ZERO, |edge| edge.ends[0]); 2]);
        edges.resize(count, OutlineEdge { ends: padding, ..OutlineEdge::default() });
        split_at_medians(&mut edges);
        let mut nodes =
            Vec::from_iter(std::iter::repeat_n(padding, count).chain(edges.iter().map(|edge| edge.ends)));
        for parent in (1..count).rev() {
            nodes[parent] =
                area_around([nodes[2 * parent], nodes[2 * parent + 1]].into_iter().flatten()).into();
        }
        Self { nodes, normals: edges.iter().map(|edge| edge.normals).collect() }
    }

    /// Whether the edges wind around a point. So the polygons may overlap.
    pub fn contains(&self, point: DVec2) -> bool {
        self.winding_number(1, point) != 0
    }

    /// Counts the edges below `node` that cross the line from `point` toward +X, each with its direction.
    fn winding_number(&self, node: usize, point: DVec2) -> i32 {
        let [from, to] = self.nodes[node];
        if (from.y <= point.y) == (to.y <= point.y) || from.x.max(to.x) < point.x {
            0
        } else if 2 * node < self.nodes.len() {
            self.winding_number(2 * node, point) + self.winding_number(2 * node + 1, point)
        } else {
            let direction = if to.y > from.y { 1 } else { -1 };
            direction * i32::from(f64::from(direction) * (to - from).perp_dot(point - from) > 0.0)
        }
    }
}

fn edges_of(ring: &[DVec2]) -> impl Iterator<Item = OutlineEdge> {
    let ends = move |index: usize| [index, index + 1].map(|vertex| ring[vertex % ring.len()]);
    let normal = move |index: usize| (ends(index)[1] - ends(index)[0]).perp().normalize_or(DVec2::X);
    let smoothed = |own: DVec2, neighbour: DVec2| {
        if own.dot(neighbour) > MAX_SMOOTH_TURN_DEG.to_radians().cos() {
            (own + neighbour).normalize()
        } else {
            own
        }
    };
    (0..ring.len()).map(move |index| OutlineEdge {
        ends: ends(index),
        normals: [index + ring.len() - 1, index + 1]
            .map(|neighbour| smoothed(normal(index), normal(neighbour))),
    })
}

/// Orders the edges so that each half lies together, and each half of those, and so on.
fn split_at_medians(edges: &mut [OutlineEdge]) {
    if edges.len() > 2 {
        let middle = |edge: &OutlineEdge| edge.ends[0].midpoint(edge.ends[1]);
        let ((min, max), half) = (area_around(edges.iter().map(middle)), edges.len() / 2);
        let axis = (max - min).max_position();
        edges.select_nth_unstable_by(half, |a, b| middle(a)[axis].total_cmp(&middle(b)[axis]));
        edges.chunks_mut(half).for_each(split_at_medians);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_contains_the_union_of_polygons_less_their_holes() {
        let star = |centre: DVec2, radius: f64| {
            let vertex = |n: u32| {
                centre + DVec2::from_angle(f64::from(n) * 0.17) * radius * (1.0 + f64::from(n % 3) / 5.0)
            };
            Vec::from_iter((0..37).map(vertex))
        };
        let polygons = [
            Polygon::new(vec![star(DVec2::ZERO, 10.0), star(DVec2::X, 4.0)]),
            Polygon::new(vec![star(DVec2::new(8.0, 2.0), 5.0)]),
        ]
        .map(Polygon::oriented);
        let tree = EdgeTree::new(&polygons);
        for n in 0..10_000 {
            let point = DVec2::new(f64::from(n % 100), f64::from(n / 100)) * 0.331 - 16.0;
            assert_eq!(
                tree.contains(point),
                polygons.iter().any(|polygon| polygon.contains(point)),
                "{point}"
            );
        }
    }
}
