//! Rectangles of samples on an unbounded grid, and arrays of values over them.

use glam::{DVec2, I64Vec2, USizeVec2};

/// A half-open rectangle of samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rect {
    pub first: I64Vec2,
    /// One past the last sample.
    pub end: I64Vec2,
}

impl Rect {
    pub fn square(first: I64Vec2, side: usize) -> Self {
        Self { first, end: first + side as i64 }
    }

    pub fn size(self) -> USizeVec2 {
        (self.end - self.first).max(I64Vec2::ZERO).as_usizevec2()
    }

    pub fn len(self) -> usize {
        self.size().element_product()
    }

    pub fn grown(self, by: i64) -> Self {
        Self { first: self.first - by, end: self.end + by }
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let shared = Self { first: self.first.max(other.first), end: self.end.min(other.end) };
        shared.first.cmplt(shared.end).all().then_some(shared)
    }

    pub fn moved(self, by: I64Vec2) -> Self {
        Self { first: self.first + by, end: self.end + by }
    }

    /// Returns the first and the last sample, as points.
    pub fn area(self) -> (DVec2, DVec2) {
        (self.first.as_dvec2(), (self.end - 1).as_dvec2())
    }

    /// Returns the cells between the rectangle's samples. A cell has the coordinates of its first corner.
    pub fn cells(self) -> Self {
        Self { end: self.end - 1, ..self }
    }

    pub fn centre(self) -> DVec2 {
        self.area().0.midpoint(self.area().1)
    }

    /// Returns the row-major index of `sample` in the rectangle.
    #[inline]
    pub fn index(self, sample: I64Vec2) -> usize {
        (sample - self.first).dot(I64Vec2::new(1, self.end.x - self.first.x)) as usize
    }

    /// The inverse of `index`.
    #[inline]
    pub fn point(self, index: usize) -> I64Vec2 {
        self.first + USizeVec2::new(index % self.size().x, index / self.size().x).as_i64vec2()
    }

    #[inline]
    pub fn contains(self, sample: I64Vec2) -> bool {
        (sample.cmpge(self.first) & sample.cmplt(self.end)).all()
    }

    /// Splits the rectangle along a grid of squares that have this `side` and a corner at `origin`. The parts
    /// come in row-major order.
    pub fn cut_from(self, origin: I64Vec2, side: usize) -> impl Iterator<Item = Self> {
        let index = |sample: I64Vec2| (sample - origin).div_euclid(I64Vec2::splat(side as i64));
        let squares = Self { first: index(self.first), end: index(self.end - 1) + 1 };
        squares
            .points()
            .filter_map(move |index| self.overlap(Self::square(origin + index * side as i64, side)))
    }

    /// Returns the samples in row-major order.
    pub fn points(self) -> impl Iterator<Item = I64Vec2> {
        (self.first.y..self.end.y)
            .flat_map(move |y| (self.first.x..self.end.x).map(move |x| I64Vec2::new(x, y)))
    }

    /// For each row of `part`, returns its range of row-major indices in this rectangle.
    pub fn rows_of(self, part: Self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let (at, columns, size) = ((part.first - self.first).as_usizevec2(), self.size().x, part.size());
        (at.y..at.y + size.y).map(move |y| y * columns + at.x..y * columns + at.x + size.x)
    }
}

/// A value for each sample of a rectangle, in row-major order.
#[derive(Clone)]
pub(crate) struct Field {
    pub rect: Rect,
    pub values: Vec<f32>,
}

impl Field {
    pub fn filled(rect: Rect, value: f32) -> Self {
        Self { rect, values: vec![value; rect.len()] }
    }

    /// Copies out `rect`. Samples outside the field are 0.
    pub fn cut(&self, rect: Rect) -> Self {
        let mut part = Self::filled(rect, 0.0);
        part.combine(self, |_, value| value);
        part
    }

    /// Where the two fields overlap, replaces each value with `merge(value, other's value)`.
    pub fn combine(&mut self, other: &Self, merge: impl Fn(f32, f32) -> f32) {
        let Some(shared) = self.rect.overlap(other.rect) else { return };
        for (own, others) in self.rect.rows_of(shared).zip(other.rect.rows_of(shared)) {
            for (value, &other) in self.values[own].iter_mut().zip(&other.values[others]) {
                *value = merge(*value, other);
            }
        }
    }
}
