//! A roof that is made of planes, and its height at any point.

use glam::{DVec2, DVec3, I64Vec2};

use crate::geo::cell_of;
use crate::source::Rect;

/// The height at a point is `self.0.dot(point.extend(1.0))`.
#[derive(Clone, Copy)]
pub(super) struct Plane(pub DVec3);

impl Plane {
    pub fn height_m(self, point: DVec2) -> f64 {
        self.0.dot(point.extend(1.0))
    }
}

/// The planes of one building's roof, and which of them each sample is on.
pub(crate) struct PitchedRoof {
    pub(super) samples: Rect,
    pub(super) plane_of: Vec<u32>,
    pub(super) planes: Vec<Plane>,
    /// The cells of level 0 from one sample to the next.
    pub(super) scale: f64,
    /// The roof is no lower than this, however far its planes are extended.
    pub(super) lowest_m: f32,
    pub mean_m: f32,
}

impl PitchedRoof {
    /// The roof's height at a point of the grid, and its rise per cell. Of the planes of the four samples
    /// around the point, the one nearest to their blend is taken. That makes ridges and valleys straight.
    pub fn at(&self, point: DVec2) -> (f32, DVec2) {
        let (first, last) = self.samples.area();
        let point = point / self.scale;
        let inside = point.clamp(first, last - 1e-6);
        let mut blend_m = 0.0;
        let planes = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|corner| {
            let sample = cell_of(inside) + I64Vec2::from(corner);
            let plane = self.planes[self.plane_of[self.samples.index(sample)] as usize];
            blend_m += (1.0 - (sample.as_dvec2() - inside).abs()).element_product()
                * plane.height_m(sample.as_dvec2());
            plane
        });
        let distance_m = |plane: Plane| (plane.height_m(point) - blend_m).abs();
        let nearer = |best, plane| if distance_m(plane) < distance_m(best) { plane } else { best };
        let plane = planes.into_iter().fold(planes[0], nearer);
        ((plane.height_m(point) as f32).max(self.lowest_m), plane.0.truncate() / self.scale)
    }
}
