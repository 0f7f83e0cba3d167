//! What a TIN needs to know about the heights that it approximates.

use super::delaunay::Vertex;

/// The samples that a TIN is fitted to.
pub(in crate::mesh) trait TinSamples {
    /// Returns the sample with the largest vertical error in a triangle, and that error. The search may stop
    /// at any sample whose error exceeds `stop_above_m`.
    fn worst_sample(&self, corners: [Vertex; 3], stop_above_m: f32) -> (Vertex, f32);

    fn is_in_hole(&self, corners: [Vertex; 3]) -> bool;
}
