//! A sun path diagram on which the user drags the sun. Its projection is stereographic, which gives the most
//! room to a low sun.

use egui::{Align2, Color32, FontId, Pos2, Sense, Shape, Stroke, Ui, Vec2};

use crate::viewer::rounding::round_to;

/// The elevation at the rim of the dial.
const LOWEST_DEG: f64 = -12.0;
const SUN_COLOR: Color32 = Color32::from_rgb(255, 208, 92);

pub(super) struct Dial<'a> {
    /// The sun's azimuth and elevation.
    pub sun_deg: [f64; 2],
    /// The sun's azimuth and elevation through the day. It is empty unless the sun follows the clock.
    pub path: &'a [[f64; 2]],
    /// The camera's bearing and field of view, which are drawn as a wedge.
    pub bearing_deg: f64,
    pub horizontal_fov_deg: f64,
}

/// Maps an azimuth and an elevation to the unit disc, with north up.
fn project([azimuth_deg, elevation_deg]: [f64; 2]) -> Vec2 {
    let radius = stereographic_radius(elevation_deg.max(LOWEST_DEG)) / stereographic_radius(LOWEST_DEG);
    Vec2::angled((azimuth_deg - 90.0).to_radians() as f32) * radius as f32
}

/// The inverse of `project`, rounded to a tenth of a degree.
fn unproject(position: Vec2) -> [f64; 2] {
    let from_zenith = 2.0 * (f64::from(position.length().min(1.0)) * stereographic_radius(LOWEST_DEG)).atan();
    let azimuth_deg = (f64::from(position.angle()).to_degrees() + 90.0).rem_euclid(360.0);
    [round_to(azimuth_deg, 0.1) % 360.0, round_to(90.0 - from_zenith.to_degrees(), 0.1)]
}

fn stereographic_radius(elevation_deg: f64) -> f64 {
    ((90.0 - elevation_deg) / 2.0).to_radians().tan()
}

impl Dial<'_> {
    /// Draws the dial. Returns the new azimuth and elevation while the user drags the sun.
    pub fn show(self, ui: &mut Ui) -> Option<[f64; 2]> {
        let radius = 92.0;
        let (response, painter) = ui.allocate_painter(
            Vec2::new(ui.available_width(), 2.0 * radius + 12.0),
            Sense::CLICK | Sense::DRAG,
        );
        let centre = response.rect.center();
        let at = |angles| centre + radius * project(angles);
        let ring = |elevation_deg| radius * project([0.0, elevation_deg]).length();
        let dragged = response.interact_pointer_pos().map(|cursor| unproject((cursor - centre) / radius));

        painter.circle_filled(centre, radius, Color32::from_rgb(30, 36, 58));
        painter.circle(
            centre,
            ring(0.0),
            Color32::from_rgb(62, 104, 156),
            Stroke::new(1.5, Color32::from_rgb(232, 168, 120)),
        );
        for elevation_deg in [30.0, 60.0] {
            painter.circle_stroke(
                centre,
                ring(elevation_deg),
                Stroke::new(1.0, Color32::from_white_alpha(36)),
            );
        }
        let edge = (0..=12)
            .map(|n| at([self.bearing_deg + self.horizontal_fov_deg * (f64::from(n) / 12.0 - 0.5), 0.0]));
        painter.add(Shape::convex_polygon(
            [centre].into_iter().chain(edge).collect(),
            Color32::from_white_alpha(28),
            Stroke::NONE,
        ));
        for (letter, azimuth_deg) in [("N", 0.0), ("E", 90.0), ("S", 180.0), ("W", 270.0)] {
            painter.text(
                at([azimuth_deg, -6.5]),
                Align2::CENTER_CENTER,
                letter,
                FontId::proportional(11.0),
                Color32::LIGHT_GRAY,
            );
        }
        for step in self.path.array_windows().filter(|[from, to]| from[1].max(to[1]) > LOWEST_DEG) {
            painter.line_segment(step.map(at), Stroke::new(1.5, SUN_COLOR.gamma_multiply(0.6)));
        }
        let sun: Pos2 = at(dragged.unwrap_or(self.sun_deg));
        painter.circle_filled(sun, 12.0, SUN_COLOR.gamma_multiply(0.25));
        painter.circle(sun, 7.0, SUN_COLOR, Stroke::new(1.0, Color32::WHITE));
        response.on_hover_cursor(egui::CursorIcon::Grab);
        dragged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unproject_inverts_project() {
        for angles in [[0.0, 0.0], [255.0, 6.0], [90.5, -11.0], [180.0, 89.0]] {
            assert_eq!(unproject(project(angles)), angles);
        }
        assert!(project([90.0, 0.0]).x > 0.5 && project([0.0, 0.0]).y < -0.5);
    }
}
