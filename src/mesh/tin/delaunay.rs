//! A Delaunay triangulation of samples in a rectangle, which gains and loses them one at a time.
//!
//! Samples lie at whole numbers, so every test is exact, and collinear and cocircular ones are no special case.

use glam::{I64Vec2, U16Vec2};

pub(super) type Vertex = U16Vec2;
/// Four times a triangle's index, plus the corner that the edge starts from.
type Edge = u32;

/// The twin of an edge on the rectangle's border.
const OUTSIDE: Edge = u32::MAX;
/// The work to take a vertex out grows with the cube of its neighbours, so one with more stays.
const MOST_NEIGHBOURS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// In the order that makes `turn` positive.
    pub corners: [Vertex; 3],
    twins: [Edge; 3],
    /// The sample in it that is farthest from it, and how far. One that was taken out has a negative error.
    pub worst: Vertex,
    pub error_m: f32,
}

/// An edge around a cavity: where it starts, and its twin.
type Shore = (Vertex, Edge);

pub(super) struct Delaunay {
    pub triangles: Vec<Triangle>,
    /// The triangles that the last change made.
    pub fresh: Vec<u32>,
    shore: Vec<Shore>,
    pending: Vec<Edge>,
}

/// Twice the triangle's area, signed.
#[inline]
pub(super) fn turn(a: Vertex, b: Vertex, c: Vertex) -> i64 {
    (b.as_i64vec2() - a.as_i64vec2()).perp_dot(c.as_i64vec2() - a.as_i64vec2())
}

/// Strictly.
#[inline]
pub(super) fn is_in_circle([a, b, c]: [Vertex; 3], point: Vertex) -> bool {
    let from = |corner: Vertex| corner.as_i64vec2() - point.as_i64vec2();
    let (a, b, c) = (from(a), from(b), from(c));
    let term =
        |a: I64Vec2, b: I64Vec2, c: I64Vec2| i128::from(a.length_squared()) * i128::from(b.perp_dot(c));
    term(a, b, c) + term(b, c, a) + term(c, a, b) > 0
}

/// With no branch for each point, since none could be foretold.
#[inline]
fn are_outside([a, b, c]: [Vertex; 3], points: &[Vertex]) -> bool {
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
    /// Two triangles, from 0,0 to `last`.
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
        Self { triangles, fresh: vec![0, 1], shore: Vec::new(), pending: Vec::new() }
    }

    fn start(&self, edge: Edge) -> Vertex {
        self.triangles[edge as usize / 4].corners[edge as usize % 4]
    }

    fn twin(&self, edge: Edge) -> Edge {
        self.triangles[edge as usize / 4].twins[edge as usize % 4]
    }

    /// A triangle that `point` is in or on, found by walking there from another.
    pub fn locate(&self, point: Vertex, mut triangle: u32) -> u32 {
        loop {
            let Triangle { corners: [a, b, c], twins, .. } = self.triangles[triangle as usize];
            match [(a, b), (b, c), (c, a)].iter().position(|&(from, to)| turn(from, to, point) < 0) {
                Some(side) => triangle = twins[side] / 4,
                None => return triangle,
            }
        }
    }

    /// Adds a point of `triangle` that is no vertex yet. All the triangles whose circles hold it give way to a fan.
    pub fn insert(&mut self, point: Vertex, triangle: u32) {
        self.fresh.clear();
        self.shore.clear();
        self.fresh.push(triangle);
        self.pending.extend([2, 1, 0].map(|corner| 4 * triangle + corner));
        while let Some(edge) = self.pending.pop() {
            let twin = self.twin(edge);
            if twin != OUTSIDE && is_in_circle(self.triangles[twin as usize / 4].corners, point) {
                self.fresh.push(twin / 4);
                self.pending.extend([previous(twin), next(twin)]);
            } else {
                self.shore.push((self.start(edge), twin));
            }
        }

        // A point on the border leaves the fan open there.
        let count = self.shore.len();
        let is_flat = |n: usize| {
            self.shore[n].1 == OUTSIDE && turn(self.shore[n].0, self.shore[(n + 1) % count].0, point) == 0
        };
        let gap = (0..count).find(|&n| is_flat(n));
        self.shore.rotate_left(gap.map_or(0, |gap| gap + 1));
        let blades = count - usize::from(gap.is_some());
        for added in self.triangles.len()..self.triangles.len() + blades - self.fresh.len() {
            self.fresh.push(added as u32);
            self.triangles.push(self.triangles[0]);
        }
        for n in 0..blades {
            let (before, after) =
                (if n == 0 { count } else { n } - 1, if n + 1 == count { 0 } else { n + 1 });
            let spoke = |blade: usize, corner: u32| {
                self.fresh.get(blade).map_or(OUTSIDE, |triangle| 4 * triangle + corner)
            };
            let twins = [self.shore[n].1, spoke(after, 2), spoke(before, 1)];
            let corners = [self.shore[n].0, self.shore[after].0, point];
            self.triangles[self.fresh[n] as usize] = Triangle { corners, twins, worst: point, error_m: 0.0 };
            self.join(twins[0], 4 * self.fresh[n]);
        }
    }

    fn join(&mut self, edge: Edge, twin: Edge) {
        if edge != OUTSIDE {
            self.triangles[edge as usize / 4].twins[edge as usize % 4] = twin;
        }
    }

    /// Takes out a corner of `triangle` that is no corner of the rectangle, if `judge` gives an error for
    /// each triangle that would then fill its place. Returns whether it did.
    pub fn remove(
        &mut self,
        vertex: Vertex,
        triangle: u32,
        judge: impl Fn([Vertex; 3]) -> Option<f32>,
    ) -> bool {
        self.find_star(vertex, triangle);
        if self.shore.len() > MOST_NEIGHBOURS {
            return false;
        }
        // Each ear is cut at this place in what is left of the ring.
        let (mut ring, mut ears) =
            ([Vertex::ZERO; MOST_NEIGHBOURS], [(0, [Vertex::ZERO; 3], 0.0); MOST_NEIGHBOURS]);
        ring.iter_mut().zip(&self.shore).for_each(|(own, shore)| *own = shore.0);
        let count = self.shore.len() - 2;
        for (left, ear) in (3..=count + 2).rev().zip(&mut ears) {
            let around = &ring[..left];
            let ear_at = |tip: usize| {
                [
                    around[if tip == 0 { left } else { tip } - 1],
                    around[tip],
                    around[if tip + 1 == left { 0 } else { tip + 1 }],
                ]
            };
            let is_delaunay =
                |ear @ [a, b, c]: [Vertex; 3]| turn(a, b, c) > 0 && (left == 3 || are_outside(ear, around));
            let Some(tip) = (0..left).find(|&tip| is_delaunay(ear_at(tip))) else { return false };
            let Some(error_m) = judge(ear_at(tip)) else { return false };
            *ear = (tip, ear_at(tip), error_m);
            ring.copy_within(tip + 1..left, tip);
        }

        for unused in self.fresh.drain(count..) {
            self.triangles[unused as usize].error_m = -1.0;
        }
        for (n, &(tip, corners, error_m)) in ears[..count].iter().enumerate() {
            let (triangle, left) = (self.fresh[n], self.shore.len());
            let closing = if left == 3 { self.shore[(tip + 1) % left].1 } else { OUTSIDE };
            let twins = [self.shore[(tip + left - 1) % left].1, self.shore[tip].1, closing];
            self.triangles[triangle as usize] = Triangle { corners, twins, worst: corners[0], error_m };
            (0..).zip(twins).for_each(|(corner, twin)| self.join(twin, 4 * triangle + corner));
            self.shore[(tip + left - 1) % left].1 = 4 * triangle + 2;
            self.shore.remove(tip);
        }
        true
    }

    /// Leaves the triangles around `vertex` in `fresh`, and their outline in `shore`.
    fn find_star(&mut self, vertex: Vertex, triangle: u32) {
        let corner = self.triangles[triangle as usize].corners.iter().position(|&corner| corner == vertex);
        let first =
            4 * triangle + corner.expect("a vertex is a corner of the triangle that it is located in") as u32;
        let mut spoke = first;
        self.fresh.clear();
        self.shore.clear();
        loop {
            self.fresh.push(spoke / 4);
            self.shore.push((self.start(next(spoke)), self.twin(next(spoke))));
            spoke = match self.twin(previous(spoke)) {
                OUTSIDE => {
                    // On the border, the outline goes straight past the vertex, to the other end of its fan.
                    self.shore.push((self.start(previous(spoke)), OUTSIDE));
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
