//! Interpolates quantities that vary slowly over a grid, such as the basis and the sun's direction, from a
//! coarse lattice of exact values.

use std::ops::{Add, Mul, Sub};

use glam::{DVec2, USizeVec2};

/// The number of lattice points along a side. Even on a global grid, this gives directions and lengths to
/// within 1% up to latitude 60°.
pub(crate) const LATTICE_SIDE: usize = 33;

/// `SIDE` x `SIDE` values, evenly spaced over the points from 0,0 to `extent`.
#[derive(Clone, Debug)]
pub(crate) struct Lattice<T, const SIDE: usize = LATTICE_SIDE> {
    extent: DVec2,
    values: Vec<T>,
}

/// Returns the points of a lattice in row-major order.
pub(super) fn lattice_points(extent: DVec2, side: usize) -> impl Iterator<Item = DVec2> {
    (0..side * side).map(move |n| USizeVec2::new(n % side, n / side).as_dvec2() / (side - 1) as f64 * extent)
}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>, const SIDE: usize> Lattice<T, SIDE> {
    pub fn new(extent: DVec2, measure: impl Fn(DVec2) -> T) -> Self {
        Self { extent, values: lattice_points(extent, SIDE).map(measure).collect() }
    }

    /// Interpolates bilinearly at `point`, which is first clamped to the grid.
    pub fn at(&self, point: DVec2) -> T {
        let at = (point / self.extent).clamp(DVec2::ZERO, DVec2::ONE) * (SIDE - 1) as f64;
        let cell = at.as_usizevec2().min(USizeVec2::splat(SIDE - 2));
        let (first, within) = (cell.y * SIDE + cell.x, at - cell.as_dvec2());
        let mix = |a: T, b: T, share: f64| a + (b - a) * share;
        let along_row = |first: usize| mix(self.values[first], self.values[first + 1], within.x);
        mix(along_row(first), along_row(first + SIDE), within.y)
    }
}
