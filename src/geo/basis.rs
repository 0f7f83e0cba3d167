//! The basis over a whole grid: measured from the CRS on a lattice, and interpolated between.

use glam::{DMat2, DVec2, USizeVec2};

/// Points along a side. Even on a global grid, they give directions and lengths within 1% up to 60°.
pub(crate) const LATTICE_SIDE: usize = 33;

#[derive(Clone, Debug)]
pub(super) struct Lattice {
    extent: DVec2,
    bases: Vec<DMat2>,
}

/// The lattice's points in reading order.
pub(super) fn lattice_points(extent: DVec2) -> impl Iterator<Item = DVec2> {
    let point = move |n| {
        USizeVec2::new(n % LATTICE_SIDE, n / LATTICE_SIDE).as_dvec2() / (LATTICE_SIDE - 1) as f64 * extent
    };
    (0..LATTICE_SIDE * LATTICE_SIDE).map(point)
}

impl Lattice {
    pub fn new(extent: DVec2, measure: impl Fn(DVec2) -> DMat2) -> Self {
        Self { extent, bases: lattice_points(extent).map(measure).collect() }
    }

    /// The basis at the point of the grid nearest to `point`.
    pub fn at(&self, point: DVec2) -> DMat2 {
        let at = (point / self.extent).clamp(DVec2::ZERO, DVec2::ONE) * (LATTICE_SIDE - 1) as f64;
        let cell = at.as_usizevec2().min(USizeVec2::splat(LATTICE_SIDE - 2));
        let (first, within) = (cell.y * LATTICE_SIDE + cell.x, at - cell.as_dvec2());
        let mix = |a: DMat2, b: DMat2, share: f64| a + (b - a) * share;
        let along_row = |first: usize| mix(self.bases[first], self.bases[first + 1], within.x);
        mix(along_row(first), along_row(first + LATTICE_SIDE), within.y)
    }
}

/// A cell's size on the ground along a row and along a column.
pub(crate) fn cell_size_m(basis: DMat2) -> DVec2 {
    let to_metres = basis.inverse();
    DVec2::new(to_metres.x_axis.length(), to_metres.y_axis.length())
}
