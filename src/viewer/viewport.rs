//! Maps positions in the window to camera rays.

use egui::{Pos2, Rect};
use glam::{DVec2, DVec3};

use super::camera::FreeCamera;

/// The rectangle of the window that shows the picture, and its vertical field of view.
#[derive(Clone, Copy)]
pub(super) struct Viewport {
    pub rect: Rect,
    pub fov_deg: f64,
}

impl Viewport {
    /// The direction of the ray through `cursor`, as a unit vector in (east, north, up).
    pub fn direction(self, camera: &FreeCamera, cursor: Pos2) -> DVec3 {
        let (axes, offset) = (camera.axes(), self.to_heights(cursor - self.rect.center()));
        let image_plane_height = 2.0 * (self.fov_deg / 2.0).to_radians().tan();
        (axes.forward + (axes.right * offset.x - axes.up * offset.y) * image_plane_height).normalize()
    }

    /// Converts a vector from egui's points to multiples of the viewport's height.
    pub fn to_heights(self, points: egui::Vec2) -> DVec2 {
        DVec2::new(points.x.into(), points.y.into()) / f64::from(self.rect.height())
    }
}
