//! From a grid's points and heights to a mesh's units, with Z up.

use glam::{DAffine2, DVec2, Vec3};

#[derive(Clone, Copy)]
pub(super) struct Units {
    pub from_points: DAffine2,
    /// In a metre along the ground, and in one of height.
    pub per_m: f64,
    pub per_m_up: f64,
    /// The height that becomes 0.
    pub zero_m: f64,
    /// Of any base's bottom.
    pub floor_m: Option<f64>,
}

impl Units {
    pub fn up(&self, height_m: f64) -> f32 {
        ((height_m - self.zero_m) * self.per_m_up) as f32
    }

    pub fn position(&self, point: DVec2, height_m: f64) -> Vec3 {
        self.from_points.transform_point2(point).as_vec2().extend(self.up(height_m))
    }

    /// Whether what turns counter-clockwise on the grid turns clockwise here.
    pub fn is_mirrored(&self) -> bool {
        self.from_points.matrix2.determinant() < 0.0
    }
}

pub(super) fn y_up(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.z, 0.0 - vector.y)
}
