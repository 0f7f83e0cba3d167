//! The bilinear surface over one cell.

use glam::DVec2;

/// Four samples in reading order, and the bilinear surface between them.
#[derive(Clone, Copy)]
pub(crate) struct Patch(pub [f32; 4]);

impl Patch {
    /// Whether all four corners have data.
    #[inline]
    pub fn has_data(&self) -> bool {
        !self.0.iter().sum::<f32>().is_nan()
    }

    /// The height at `within`, which runs from 0 to 1 along each axis.
    #[inline]
    pub fn height_m(self, within: DVec2) -> f64 {
        let rise = self.gradient(within.with_y(0.0));
        f64::from(self.0[0]) + rise.dot(within)
    }

    /// The slope at `within`, in metres per column and metres per row.
    #[inline]
    pub fn gradient(self, within: DVec2) -> DVec2 {
        let [a, b, c, _] = self.0.map(f64::from);
        DVec2::new(b - a, c - a) + self.twist() * DVec2::new(within.y, within.x)
    }

    /// The coefficient of the bilinear surface's xy term. It is 0 if the patch is planar.
    #[inline]
    pub fn twist(self) -> f64 {
        let [a, b, c, d] = self.0.map(f64::from);
        a - b - c + d
    }
}
