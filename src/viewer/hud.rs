//! The heads-up display: the readout of the point under the cursor, the compass, a map's legend, the help,
//! and notifications.

use egui::{
    Align2, Area, Color32, Context, FontId, Frame, Grid, Id, Painter, ProgressBar, Rect, Shape, Stroke, Vec2,
    vec2,
};
use glam::Vec3Swizzles;

use super::loading::LoadedTerrain;
use super::rounding::round_to;
use super::shortcuts::HELP;
use super::state::{AppState, Message};
use crate::Position;
use crate::geo::cell_size_m;
use crate::render::live::PickHit;
use crate::sunlight::ColorScale;

/// Describes the ground under the cursor: its position, height, slope and sun visibility.
pub(super) fn readout(loaded: &mut LoadedTerrain, hit: PickHit) -> String {
    let (grid, point) = (loaded.terrain.pyramid().grid(), hit.point.xy());
    let (xy, cell_m) = (grid.xy(point), cell_size_m(grid.basis(point, Default::default())).x);
    let precision = (cell_m / 4.0).min(1.0) / cell_m * grid.transform().matrix2.x_axis.length();
    let mut parts = vec![Position::Xy(round_to(xy.x, precision), round_to(xy.y, precision)).to_string()];
    let lon_lat =
        grid.crs().and_then(|crs| if crs.is_of_earth() { crs.to_wgs84(xy) } else { grid.lon_lat_deg(point) });
    parts.extend(lon_lat.map(|at| Position::LonLat(round_to(at.x, 1e-5), round_to(at.y, 1e-5)).to_string()));
    if let Some((height_m, slope_deg)) = loaded.camera.height_and_slope(point) {
        parts.extend([format!("height {height_m:.1} m"), format!("slope {slope_deg:.0}°")]);
    }
    parts.push(format!("sees {:.0}% of the sun", 100.0 * hit.visibility));
    parts.join("   ·   ")
}

pub(super) fn compass(painter: &Painter, picture: Rect, bearing_deg: f64) {
    let (centre, north) =
        (picture.right_top() + vec2(-38.0, 38.0), Vec2::angled((-90.0 - bearing_deg).to_radians() as f32));
    painter.circle_filled(centre, 28.0, Color32::from_black_alpha(110));
    for (direction, color) in [(north, Color32::from_rgb(240, 96, 80)), (-north, Color32::WHITE)] {
        let corners = vec![
            centre + 14.0 * direction,
            centre - 4.5 * direction.rot90(),
            centre + 4.5 * direction.rot90(),
        ];
        painter.add(Shape::convex_polygon(corners, color, Stroke::NONE));
    }
    painter.text(
        centre + 21.0 * north,
        Align2::CENTER_CENTER,
        "N",
        FontId::proportional(11.0),
        Color32::WHITE,
    );
}

fn popup(context: &Context, name: &str, picture: Rect, corner: Align2, body: impl FnOnce(&mut egui::Ui)) {
    let area = Area::new(Id::unique(name)).pivot(corner).fixed_pos(corner.pos_in_rect(&picture.shrink(12.0)));
    area.fade_in(false).show(context, |ui| Frame::popup(ui.style()).inner_margin(12.0).show(ui, body));
}

pub(super) fn legend(context: &Context, picture: Rect, scale: &ColorScale) {
    const BANDS: usize = 96;
    popup(context, "legend", picture, Align2::LEFT_TOP, |ui| {
        ui.set_width(320.0);
        ui.strong(scale.title);
        ui.weak(&scale.caption);
        let (_, space) = ui.allocate_space(vec2(320.0, 32.0));
        let bar = space.shrink2(vec2(14.0, 0.0)).with_max_y(space.min.y + 14.0);
        for band in 0..BANDS {
            let (share, width) = (band as f32 / BANDS as f32, bar.width() / BANDS as f32);
            let [red, green, blue] = scale.color_at(share.into());
            let rect =
                Rect::from_min_size(bar.lerp_inside(vec2(share, 0.0)), vec2(width + 1.0, bar.height()));
            ui.painter().rect_filled(rect, 0.0, Color32::from_rgb(red, green, blue));
        }
        for (n, label) in scale.labels.iter().enumerate() {
            let at = bar.lerp_inside(vec2(n as f32 / (scale.labels.len() - 1) as f32, 1.2));
            ui.painter().text(
                at,
                Align2::CENTER_TOP,
                label,
                FontId::proportional(12.0),
                ui.visuals().text_color(),
            );
        }
    });
}

pub(super) fn help(context: &Context, picture: Rect) {
    popup(context, "help", picture, Align2::CENTER_CENTER, |ui| {
        Grid::new("keys").spacing([24.0, 5.0]).show(ui, |ui| {
            for (keys, effect) in HELP {
                ui.strong(keys);
                ui.label(effect);
                ui.end_row();
            }
        });
    });
}

/// Shows the progress of background jobs, and the last message until the user closes it.
pub(super) fn notifications(context: &Context, picture: Rect, state: &mut AppState) {
    let jobs: Vec<_> = state.jobs().map(|(label, progress)| (label.clone(), progress)).collect();
    let is_hovering = context.input(|input| !input.raw.hovered_files.is_empty());
    if jobs.is_empty() && state.message.is_none() && !is_hovering {
        return;
    }
    popup(context, "news", picture, Align2::CENTER_BOTTOM, |ui| {
        ui.set_width(picture.width().clamp(160.0, 560.0) - 60.0);
        if is_hovering {
            ui.strong("Drop to open");
        }
        for (label, progress) in jobs {
            ui.add(ProgressBar::new(progress).text(format!("{label}: {:.0}%", 100.0 * progress)));
        }
        match &state.message {
            Some(Message::Info(text)) => ui.label(text),
            Some(Message::Error(text)) => ui.colored_label(Color32::from_rgb(255, 140, 120), text),
            None => return,
        };
        if ui.button("Close").clicked() {
            state.message = None;
        }
    });
}
