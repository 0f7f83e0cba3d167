//! What changes slowly over a grid, as the basis and the sun do: measured on a lattice, and interpolated between.

use std::ops::{Add, Mul, Sub};

use glam::{DVec2, USizeVec2};

/// Points along a side. Even on a global grid, they give directions and lengths within 1% up to 60°.
pub(crate) const LATTICE_SIDE: usize = 33;

#[derive(Clone, Debug)]
pub(super) struct Lattice<T> {
    extent: DVec2,
    values: Vec<T>,
}

/// The lattice's points in reading order.
pub(super) fn lattice_points(extent: DVec2) -> impl Iterator<Item = DVec2> {
    let point = move |n| {
        USizeVec2::new(n % LATTICE_SIDE, n / LATTICE_SIDE).as_dvec2() / (LATTICE_SIDE - 1) as f64 * extent
    };
    (0..LATTICE_SIDE * LATTICE_SIDE).map(point)
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>> Lattice<T> {
    pub fn new(extent: DVec2, measure: impl Fn(DVec2) -> T) -> Self {
        Self { extent, values: lattice_points(extent).map(measure).collect() }
    }

    /// The value at the point of the grid nearest to `point`.
    pub fn at(&self, point: DVec2) -> T {
        let at = (point / self.extent).clamp(DVec2::ZERO, DVec2::ONE) * (LATTICE_SIDE - 1) as f64;
        let cell = at.as_usizevec2().min(USizeVec2::splat(LATTICE_SIDE - 2));
        let (first, within) = (cell.y * LATTICE_SIDE + cell.x, at - cell.as_dvec2());
        let mix = |a: T, b: T, share: f64| a + (b - a) * share;
        let along_row = |first: usize| mix(self.values[first], self.values[first + 1], within.x);
        mix(along_row(first), along_row(first + LATTICE_SIDE), within.y)
    }
}
