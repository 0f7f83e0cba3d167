//! The sky as a disc that the sun is dragged over. It is stereographic, which gives a low sun the most room.

use egui::{Align2, Color32, FontId, Pos2, Sense, Shape, Stroke, Ui, Vec2};

use super::rig::rounded;

/// At the rim.
const LOWEST_DEG: f64 = -12.0;
const SUN: Color32 = Color32::from_rgb(255, 208, 92);

pub(super) struct Dial<'a> {
    /// Azimuth and elevation, as are the points of `path`.
    pub sun_deg: [f64; 2],
    pub path: &'a [[f64; 2]],
    pub bearing_deg: f64,
    pub across_deg: f64,
}

/// On a disc of radius 1, with north up.
pub(super) fn place_of([azimuth_deg, elevation_deg]: [f64; 2]) -> Vec2 {
    let reach = reach_of(elevation_deg.max(LOWEST_DEG)) / reach_of(LOWEST_DEG);
    Vec2::angled((azimuth_deg - 90.0).to_radians() as f32) * reach as f32
}

pub(super) fn angles_at(place: Vec2) -> [f64; 2] {
    let from_zenith = 2.0 * (f64::from(place.length().min(1.0)) * reach_of(LOWEST_DEG)).atan();
    let azimuth_deg = (f64::from(place.angle()).to_degrees() + 90.0).rem_euclid(360.0);
    [rounded(azimuth_deg, 0.1) % 360.0, rounded(90.0 - from_zenith.to_degrees(), 0.1)]
}

fn reach_of(elevation_deg: f64) -> f64 {
    ((90.0 - elevation_deg) / 2.0).to_radians().tan()
}

impl Dial<'_> {
    /// Returns where the sun was dragged to.
    pub fn show(self, ui: &mut Ui) -> Option<[f64; 2]> {
        let radius = 92.0;
        let (response, painter) = ui.allocate_painter(
            Vec2::new(ui.available_width(), 2.0 * radius + 12.0),
            Sense::CLICK | Sense::DRAG,
        );
        let centre = response.rect.center();
        let at = |angles| centre + radius * place_of(angles);
        let ring = |elevation_deg| radius * place_of([0.0, elevation_deg]).length();
        let dragged = response.interact_pointer_pos().map(|cursor| angles_at((cursor - centre) / radius));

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
        let edge =
            (0..=12).map(|n| at([self.bearing_deg + self.across_deg * (f64::from(n) / 12.0 - 0.5), 0.0]));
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
            painter.line_segment(step.map(at), Stroke::new(1.5, SUN.gamma_multiply(0.6)));
        }
        let sun: Pos2 = at(dragged.unwrap_or(self.sun_deg));
        painter.circle_filled(sun, 12.0, SUN.gamma_multiply(0.25));
        painter.circle(sun, 7.0, SUN, Stroke::new(1.0, Color32::WHITE));
        response.on_hover_cursor(egui::CursorIcon::Grab);
        dragged
    }
}
