//! A Delaunay triangulation of samples in a rectangle, with incremental insertion and removal.
//!
//! Samples have integer coordinates, so every predicate is exact, and collinear and cocircular samples need
//! no special handling.

use glam::{I64Vec2, U16Vec2};

pub(super) type Vertex = U16Vec2;
/// A half-edge: four times its triangle's index, plus the corner that it starts from.
type Edge = u32;

/// The twin of an edge on the rectangle's border.
const OUTSIDE: Edge = u32::MAX;
/// A vertex with more neighbours than this is never removed, because the work grows with the cube of their
/// number.
const MAX_NEIGHBOURS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// The corners, in the order that makes `orient2d` positive.
    pub corners: [Vertex; 3],
    twins: [Edge; 3],
    /// The sample in the triangle with the largest vertical error.
    pub worst: Vertex,
    /// The error at `worst`. It is negative for a deleted triangle.
    pub error_m: f32,
}

/// An edge on the boundary of a cavity: its starting vertex, and its twin outside the cavity.
type CavityEdge = (Vertex, Edge);

pub(super) struct Delaunay {
    pub triangles: Vec<Triangle>,
    /// The triangles that the last insertion or removal made.
    pub new_triangles: Vec<u32>,
    cavity: Vec<CavityEdge>,
    pending: Vec<Edge>,
}

/// Returns twice the triangle's signed area.
#[inline]
pub(super) fn orient2d(a: Vertex, b: Vertex, c: Vertex) -> i64 {
    (b.as_i64vec2() - a.as_i64vec2()).perp_dot(c.as_i64vec2() - a.as_i64vec2())
}

/// Whether `point` is strictly inside the triangle's circumcircle.
#[inline]
pub(super) fn is_in_circle([a, b, c]: [Vertex; 3], point: Vertex) -> bool {
    let from = |corner: Vertex| corner.as_i64vec2() - point.as_i64vec2();
    let (a, b, c) = (from(a), from(b), from(c));
    let term =
        |a: I64Vec2, b: I64Vec2, c: I64Vec2| i128::from(a.length_squared()) * i128::from(b.perp_dot(c));
    term(a, b, c) + term(b, c, a) + term(c, a, b) > 0
}

/// Whether none of `points` is strictly inside the triangle's circumcircle. It does not branch for each
/// point, because such a branch would be unpredictable.
#[inline]
fn is_circle_empty([a, b, c]: [Vertex; 3], points: &[Vertex]) -> bool {
    let (b, c) = (b.as_i64vec2() - a.as_i64vec2(), c.as_i64vec2() - a.as_i64vec2());
    let (area, centre) = (b.perp_dot(c), (b * c.length_squared() - c * b.length_squared()).perp());
    let is_outside = |point: I64Vec2| {
        i128::from(area) * i128::from(point.length_squared())
            >= i128::from(centre.x) * i128::from(point.x) + i128::from(centre.y) * i128::from(point.y)
    };
    points.iter().fold(true, |all, point| all & is_outside(point.as_i64vec2() - a.as_i64vec2()))
}

fn next(edge: Edge) -> Edge {
    if edge & 3 == 2 { edge - 2 } else { edge + 1 }
}

fn previous(edge: Edge) -> Edge {
    if edge & 3 == 0 { edge + 2 } else { edge - 1 }
}

impl Delaunay {
    /// Creates two triangles that cover the rectangle from 0,0 to `last`.
    pub fn new(last: Vertex) -> Self {
        let triangle = |corners, diagonal| Triangle {
            corners,
            twins: [diagonal, OUTSIDE, OUTSIDE],
            worst: last,
            error_m: 0.0,
        };
        let triangles = vec![
            triangle([last, Vertex::ZERO, last.with_y(0)], 4),
            triangle([Vertex::ZERO, last, last.with_x(0)], 0),
        ];
        Self { triangles, new_triangles: vec![0, 1], cavity: Vec::new(), pending: Vec::new() }
    }

    fn start(&self, edge: Edge) -> Vertex {
        self.triangles[edge as usize / 4].corners[edge as usize % 4]
    }

    fn twin(&self, edge: Edge) -> Edge {
        self.triangles[edge as usize / 4].twins[edge as usize % 4]
    }

    /// Returns a triangle that contains `point`, perhaps on an edge, by walking there from `triangle`.
    pub fn locate(&self, point: Vertex, mut triangle: u32) -> u32 {
        loop {
            let Triangle { corners: [a, b, c], twins, .. } = self.triangles[triangle as usize];
            match [(a, b), (b, c), (c, a)].iter().position(|&(from, to)| orient2d(from, to, point) < 0) {
                Some(side) => triangle = twins[side] / 4,
                None => return triangle,
            }
        }
    }

    /// Inserts `point`, which is in `triangle` and is not yet a vertex. The triangles whose circumcircles
    /// contain the point are replaced by a fan around it (Bowyer-Watson).
    pub fn insert(&mut self, point: Vertex, triangle: u32) {
        self.new_triangles.clear();
        self.cavity.clear();
        self.new_triangles.push(triangle);
        self.pending.extend([2, 1, 0].map(|corner| 4 * triangle + corner));
        while let Some(edge) = self.pending.pop() {
            let twin = self.twin(edge);
            if twin != OUTSIDE && is_in_circle(self.triangles[twin as usize / 4].corners, point) {
                self.new_triangles.push(twin / 4);
                self.pending.extend([previous(twin), next(twin)]);
            } else {
                self.cavity.push((self.start(edge), twin));
            }
        }

        // A point on the border leaves the fan open there.
        let count = self.cavity.len();
        let is_flat = |n: usize| {
            self.cavity[n].1 == OUTSIDE
                && orient2d(self.cavity[n].0, self.cavity[(n + 1) % count].0, point) == 0
        };
        let gap = (0..count).find(|&n| is_flat(n));
        self.cavity.rotate_left(gap.map_or(0, |gap| gap + 1));
        let fan_len = count - usize::from(gap.is_some());
        for added in self.triangles.len()..self.triangles.len() + fan_len - self.new_triangles.len() {
            self.new_triangles.push(added as u32);
            self.triangles.push(self.triangles[0]);
        }
        for n in 0..fan_len {
            let (before, after) =
                (if n == 0 { count } else { n } - 1, if n + 1 == count { 0 } else { n + 1 });
            let spoke = |fan_index: usize, corner: u32| {
                self.new_triangles.get(fan_index).map_or(OUTSIDE, |triangle| 4 * triangle + corner)
            };
            let twins = [self.cavity[n].1, spoke(after, 2), spoke(before, 1)];
            let corners = [self.cavity[n].0, self.cavity[after].0, point];
            self.triangles[self.new_triangles[n] as usize] =
                Triangle { corners, twins, worst: point, error_m: 0.0 };
            self.set_twin(twins[0], 4 * self.new_triangles[n]);
        }
    }

    fn set_twin(&mut self, edge: Edge, twin: Edge) {
        if edge != OUTSIDE {
            self.triangles[edge as usize / 4].twins[edge as usize % 4] = twin;
        }
    }

    /// Removes `vertex`, which is a corner of `triangle` but not of the rectangle, and fills the cavity by
    /// ear clipping. Nothing is removed unless `accept` returns an error value for every new triangle.
    /// Returns whether the vertex was removed.
    pub fn remove(
        &mut self,
        vertex: Vertex,
        triangle: u32,
        accept: impl Fn([Vertex; 3]) -> Option<f32>,
    ) -> bool {
        self.find_star(vertex, triangle);
        if self.cavity.len() > MAX_NEIGHBOURS {
            return false;
        }
        // Each ear records the index of its tip in what remains of the ring, its corners and its error.
        let (mut ring, mut ears) =
            ([Vertex::ZERO; MAX_NEIGHBOURS], [(0, [Vertex::ZERO; 3], 0.0); MAX_NEIGHBOURS]);
        ring.iter_mut().zip(&self.cavity).for_each(|(own, cavity)| *own = cavity.0);
        let count = self.cavity.len() - 2;
        for (remaining, ear) in (3..=count + 2).rev().zip(&mut ears) {
            let around = &ring[..remaining];
            let ear_at = |tip: usize| {
                [
                    around[if tip == 0 { remaining } else { tip } - 1],
                    around[tip],
                    around[if tip + 1 == remaining { 0 } else { tip + 1 }],
                ]
            };
            let is_delaunay = |ear @ [a, b, c]: [Vertex; 3]| {
                orient2d(a, b, c) > 0 && (remaining == 3 || is_circle_empty(ear, around))
            };
            let Some(tip) = (0..remaining).find(|&tip| is_delaunay(ear_at(tip))) else { return false };
            let Some(error_m) = accept(ear_at(tip)) else { return false };
            *ear = (tip, ear_at(tip), error_m);
            ring.copy_within(tip + 1..remaining, tip);
        }

        for unused in self.new_triangles.drain(count..) {
            self.triangles[unused as usize].error_m = -1.0;
        }
        for (n, &(tip, corners, error_m)) in ears[..count].iter().enumerate() {
            let (triangle, remaining) = (self.new_triangles[n], self.cavity.len());
            let closing = if remaining == 3 { self.cavity[(tip + 1) % remaining].1 } else { OUTSIDE };
            let twins = [self.cavity[(tip + remaining - 1) % remaining].1, self.cavity[tip].1, closing];
            self.triangles[triangle as usize] = Triangle { corners, twins, worst: corners[0], error_m };
            (0..).zip(twins).for_each(|(corner, twin)| self.set_twin(twin, 4 * triangle + corner));
            self.cavity[(tip + remaining - 1) % remaining].1 = 4 * triangle + 2;
            self.cavity.remove(tip);
        }
        true
    }

    /// Puts the triangles around `vertex` in `new_triangles`, and their boundary in `cavity`.
    fn find_star(&mut self, vertex: Vertex, triangle: u32) {
        let corner = self.triangles[triangle as usize].corners.iter().position(|&corner| corner == vertex);
        let first =
            4 * triangle + corner.expect("a vertex is a corner of the triangle that it is located in") as u32;
        let mut spoke = first;
        self.new_triangles.clear();
        self.cavity.clear();
        loop {
            self.new_triangles.push(spoke / 4);
            self.cavity.push((self.start(next(spoke)), self.twin(next(spoke))));
            spoke = match self.twin(previous(spoke)) {
                OUTSIDE => {
                    // On the rectangle's border, the boundary runs straight past the vertex to the other end
                    // of its fan.
                    self.cavity.push((self.start(previous(spoke)), OUTSIDE));
                    while self.twin(spoke) != OUTSIDE {
                        spoke = next(self.twin(spoke));
                    }
                    spoke
                }
                onward => onward,
            };
            if spoke == first {
                return;
            }
        }
    }
}
