//! Converts a grid's points and heights to a mesh's coordinates, with Z up.

use glam::{DAffine2, DVec2, Vec3};

#[derive(Clone, Copy)]
pub(super) struct MeshUnits {
    pub from_points: DAffine2,
    /// Units per metre of horizontal distance.
    pub per_m: f64,
    /// Units per metre of height, including the exaggeration.
    pub per_m_up: f64,
    /// The height that becomes 0.
    pub zero_m: f64,
    /// The height of the bottom of the base, if there is one.
    pub floor_m: Option<f64>,
}

impl MeshUnits {
    pub fn z(&self, height_m: f64) -> f32 {
        ((height_m - self.zero_m) * self.per_m_up) as f32
    }

    pub fn position(&self, point: DVec2, height_m: f64) -> Vec3 {
        self.from_points.transform_point2(point).as_vec2().extend(self.z(height_m))
    }

    /// Whether the conversion reverses the winding of triangles.
    pub fn is_mirrored(&self) -> bool {
        self.from_points.matrix2.determinant() < 0.0
    }
}

/// Converts a vector from Z up to Y up.
pub(super) fn y_up(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.z, 0.0 - vector.y)
}
