//! What is told and not set: the readout, the compass, the help, and news of work.

use egui::{
    Align2, Area, Color32, Context, FontId, Frame, Grid, Id, Painter, ProgressBar, Rect, Shape, Stroke, Vec2,
    vec2,
};
use glam::Vec3Swizzles;

use super::controls::HELP;
use super::rig::rounded;
use super::state::{AppState, Message, OpenTerrain};
use crate::Position;
use crate::geo::cell_size_m;
use crate::render::live::PickHit;

/// Of the ground under the cursor.
pub(super) fn readout(site: &mut OpenTerrain, spot: PickHit) -> String {
    let (grid, point) = (site.terrain.pyramid().grid(), spot.point.xy());
    let (xy, cell_m) = (grid.xy(point), cell_size_m(grid.basis(point, Default::default())).x);
    let grain = (cell_m / 4.0).min(1.0) / cell_m * grid.transform().matrix2.x_axis.length();
    let mut parts = vec![Position::Xy(rounded(xy.x, grain), rounded(xy.y, grain)).to_string()];
    let lon_lat =
        grid.crs().and_then(|crs| if crs.is_of_earth() { crs.to_wgs84(xy) } else { grid.lon_lat_deg(point) });
    parts.extend(lon_lat.map(|at| Position::LonLat(rounded(at.x, 1e-5), rounded(at.y, 1e-5)).to_string()));
    if let Some((height_m, slope_deg)) = site.rig.survey(point) {
        parts.extend([format!("height {height_m:.1} m"), format!("slope {slope_deg:.0}°")]);
    }
    parts.push(format!("sees {:.0}% of the sun", 100.0 * spot.visibility));
    parts.join("   ·   ")
}

pub(super) fn compass(painter: &Painter, picture: Rect, bearing_deg: f64) {
    let (centre, north) =
        (picture.right_top() + vec2(-38.0, 38.0), Vec2::angled((-90.0 - bearing_deg).to_radians() as f32));
    painter.circle_filled(centre, 28.0, Color32::from_black_alpha(110));
    for (way, color) in [(north, Color32::from_rgb(240, 96, 80)), (-north, Color32::WHITE)] {
        let corners = vec![centre + 14.0 * way, centre - 4.5 * way.rot90(), centre + 4.5 * way.rot90()];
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

fn card(context: &Context, name: &str, picture: Rect, corner: Align2, body: impl FnOnce(&mut egui::Ui)) {
    let area = Area::new(Id::unique(name)).pivot(corner).fixed_pos(corner.pos_in_rect(&picture.shrink(12.0)));
    area.fade_in(false).show(context, |ui| Frame::popup(ui.style()).inner_margin(12.0).show(ui, body));
}

pub(super) fn help(context: &Context, picture: Rect) {
    card(context, "help", picture, Align2::CENTER_CENTER, |ui| {
        Grid::new("keys").spacing([24.0, 5.0]).show(ui, |ui| {
            for (keys, effect) in HELP {
                ui.strong(keys);
                ui.label(effect);
                ui.end_row();
            }
        });
    });
}

/// Work in progress, and the last message until it is closed.
pub(super) fn news(context: &Context, picture: Rect, state: &mut AppState) {
    let opening = state.opening.iter().map(|task| (&task.label, task.share()));
    let tasks: Vec<_> = opening
        .chain(state.overlaying.iter().map(|task| (&task.label, task.share())))
        .chain(state.saving.iter().map(|task| (&task.label, task.share())))
        .collect();
    let is_hovering = context.input(|input| !input.raw.hovered_files.is_empty());
    if tasks.is_empty() && state.message.is_none() && !is_hovering {
        return;
    }
    card(context, "news", picture, Align2::CENTER_BOTTOM, |ui| {
        ui.set_width(picture.width().clamp(160.0, 560.0) - 60.0);
        if is_hovering {
            ui.strong("Drop to open");
        }
        for (label, share) in tasks {
            ui.add(ProgressBar::new(share).text(format!("{label}: {:.0}%", 100.0 * share)));
        }
        match &state.message {
            Some(Message::Done(text)) => ui.label(text),
            Some(Message::Failed(text)) => ui.colored_label(Color32::from_rgb(255, 140, 120), text),
            None => return,
        };
        if ui.button("Close").clicked() {
            state.message = None;
        }
    });
}
