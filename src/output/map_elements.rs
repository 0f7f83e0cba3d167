//! The north arrow and the scale bar, for charts and for pictures. Their `scale` is 1 at about 1080p.

use glam::DVec2;

use super::{Align, Canvas};

/// The largest of 1, 2 and 5 times a power of ten that is at most `max`.
pub(crate) fn round_down_to_nice(max: f64) -> f64 {
    let power = 10f64.powf(max.log10().floor());
    [5.0, 2.0].into_iter().map(|digit| digit * power).find(|&round| round <= max).unwrap_or(power)
}

/// Draws an arrow around `at`. `north` is a unit vector.
pub(crate) fn draw_north_arrow(canvas: &mut Canvas, at: DVec2, north: DVec2, scale: f64, color: [u8; 3]) {
    let corners = [(18.0, 0.0), (-16.0, 10.0), (-8.0, 0.0), (-16.0, -10.0)];
    canvas.fill(corners.map(|corner| at + scale * north.rotate(corner.into())), color);
    canvas.text("N", at + 32.0 * scale * north, 17.0 * scale, Align::Centre, color);
}

/// Draws a bar of a round length, whose left end is at `at`.
pub(crate) fn draw_scale_bar(canvas: &mut Canvas, at: DVec2, pixels_per_m: f64, scale: f64, color: [u8; 3]) {
    let length_m = round_down_to_nice((300.0 * scale).min(0.4 * f64::from(canvas.size.x)) / pixels_per_m);
    let (end, tick) = (at + DVec2::X * length_m * pixels_per_m, 7.0 * scale * DVec2::Y);
    canvas.line([at - tick, at, end, end - tick], 2.0 * scale, color);
    let label =
        if length_m < 1e3 { format!("{} m", length_m as f32) } else { format!("{} km", length_m / 1e3) };
    canvas.text(&label, end + scale * DVec2::new(12.0, -4.0), 17.0 * scale, Align::Left, color);
}
